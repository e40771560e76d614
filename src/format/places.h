// Stacks as the text report shows them: those that read alike are one place, and the kernel's
// frames take one line.
#ifndef EBPROF_FORMAT_PLACES_H
#define EBPROF_FORMAT_PLACES_H

#include "format/table.h"
#include "model/lookup.h"

struct place {
    enum ebprof_cause cause;
    const struct ebprof_stack *stack;
    const char *within; // The function at which the stack is ended; may be NULL.
    uint64_t ns;
    const struct ebprof_waker *waker; // May be NULL.
    size_t order;
};

// Starts as {output}.
struct places {
    struct output *output;
    bool by_brief; // Compare only their briefs, as a live summary does.
    struct lookup lookup;
    LIST(struct place) list;
    uint64_t causes[EBPROF_CAUSES];
};

struct place place_of_sample(const struct ebprof_sample *sample);
struct place place_of_wait(const struct ebprof_wait *wait, const char *within);
struct place place_of_waker(const struct ebprof_waker *waker);

// How many frames are left without the outermost ones, which only start the program or the thread.
size_t stack_depth_after_start(const struct ebprof_stack *stack);

// The first of those that read alike stands for all, so add the longest first.
void places_add(struct places *places, struct place place);

// Ends the adding, and puts the longest first. Free the list afterwards.
void places_rank(struct places *places);

// Ends the table's open row with the innermost frame, and gives each further frame a row.
void place_write(struct table *table, const struct place *place, size_t indent, size_t most);

// Whether it has only an address.
bool frame_is_nameless(const struct ebprof_frame *frame);

// The innermost frame of the program's own that -f can name: a Python one if there is any; or NULL.
const struct ebprof_frame *stack_own_frame(const struct ebprof_stack *stack);

// Such as "read < fetch < request".
const char *place_brief(struct output *output, const struct place *place);

// Such as "thread 12 (worker)", with its process unless that is `pid`.
const char *waker_name(struct output *output, const struct ebprof_waker *waker, int pid);

// The same, and where it was.
const char *waker_brief(struct output *output, const struct ebprof_waker *waker, int pid);

#endif
