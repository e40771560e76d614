// Listeners, and the events that wait for them. Events are queued wherever they arise and handed
// over only by listeners_dispatch(), so a callback never runs in the middle of other work.
#ifndef EBPROF_API_LISTENERS_H
#define EBPROF_API_LISTENERS_H

#include "ebprof/events.h"
#include "select/select.h"

struct listener {
    int id;
    unsigned kinds; // 0 once it has been removed.
    struct patterns functions;
    ebprof_listener_fn *callback;
    void *context;
};

// Starts as zeros.
struct listeners {
    LIST(struct listener) all;
    LIST(struct ebprof_event) queue;
    unsigned kinds; // That anyone listens for.
    int last_id;
    bool dispatching;
    uint64_t dropped;
    volatile uint32_t *library_tid; // Cleared during a callback, which is the program's own work.
};

int listeners_add(struct listeners *listeners, const struct ebprof_listener_options *options,
                  struct ebprof_error *error);
int listeners_remove(struct listeners *listeners, int id);
void listeners_clear(struct listeners *listeners);

// The kinds of event that someone wants of a function.
unsigned listeners_of_function(const struct listeners *listeners, const char *name);

// Copies an event, with its strings and slow call, if someone listens for its kind. The name of a
// function or an allocator is not copied, and must last until the event is dispatched.
void listeners_queue(struct listeners *listeners, const struct ebprof_event *event);
void listeners_dispatch(struct listeners *listeners);

#endif
