// What a profile comes to, in a few sentences. Each is drawn from figures that the report shows.
#ifndef EBPROF_FORMAT_FINDINGS_H
#define EBPROF_FORMAT_FINDINGS_H

#include "format/stalls.h"

struct finding {
    const char *topic;
    const char *text; // Untrusted. It lasts as long as the output.
    bool is_command;  // It must not be wrapped.
};

struct findings {
    struct finding *items;
    size_t count;
};

// Free the list afterwards.
struct findings findings_of(struct output *output);

// What the findings are about. Any of it may be NULL.
struct leads {
    const struct ebprof_row *busiest; // The function, or else the span, with most time of its own.
    const struct ebprof_row *disturbed; // The longest whose time the probes beneath it have spoilt.
    const struct stall *stall;          // The slowest of the kind that took the most time.
    const struct ebprof_heap_site *site; // The largest that keeps growing, or else the largest.
    // From samples of whole threads: a function that matters more than any that was timed.
    const struct ebprof_frame *sampled;
    bool is_blocked; // It is where threads were blocked, and not where they ran.
    bool is_idle;    // The samples found next to nothing running.
};

// The command most worth running next; NULL if there is none.
const char *next_command(struct output *output, const struct leads *leads);

#endif
