// Listeners, and the events that wait for them. Events are queued wherever they arise and handed
// over only by listeners_dispatch(), so a callback never runs in the middle of other work.
#ifndef EBPROF_SESSION_LISTENERS_H
#define EBPROF_SESSION_LISTENERS_H

#include "ebprof/events.h"

struct listeners;
struct programs;

// NULL when out of memory.
struct listeners *listeners_new(void);
void listeners_free(struct listeners *listeners);

int listeners_add(struct listeners *listeners, const struct ebprof_listener_options *options,
                  struct ebprof_error *error);
int listeners_remove(struct listeners *listeners, int id);

// The kinds of event that someone wants; and that someone wants of a function.
unsigned listeners_kinds(const struct listeners *listeners);
unsigned listeners_of_function(const struct listeners *listeners, const char *name);

// Copies an event, with its strings and slow call, if someone listens for its kind. The name of a
// function or an allocator is not copied, and must last until the event is dispatched.
void listeners_queue(struct listeners *listeners, const struct ebprof_event *event);
bool listeners_have_queue(const struct listeners *listeners);
uint64_t listeners_dropped(const struct listeners *listeners);

// In a program that profiles itself, give the programs: a callback's calls count, and the library's
// own do not.
void listeners_dispatch(struct listeners *listeners, struct programs *programs);
bool listeners_are_dispatching(const struct listeners *listeners);

// Dispatches during the start. A callback may stop the run, and this then fails with -ECANCELED.
int listeners_flush(struct listeners *listeners, struct ebprof_error *error);
void listeners_note_stop(struct listeners *listeners);

#endif
