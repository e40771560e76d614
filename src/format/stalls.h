// Slow calls with their repetition taken out.
#ifndef EBPROF_FORMAT_STALLS_H
#define EBPROF_FORMAT_STALLS_H

#include "format/output.h"

// One stretch in which a thread was slow. Nested functions each have a slow call for it.
struct stall {
    const struct ebprof_call *call;          // The innermost, which knows best where it was.
    LIST(const struct ebprof_call *) around; // Outermost first.
    size_t kind; // The place of the first stall with the same stack, cause and chief wait.
};

struct stalls {
    struct stall *items; // Slowest first.
    size_t count;
};

struct stalls stalls_find(struct output *output);
void stalls_free(struct stalls *stalls);

// The wait that took a good part of a call; NULL if none did.
const struct ebprof_wait *call_chief_wait(const struct ebprof_call *call);

#endif
