// Keeps single events for the profile, in bounded memory, and passes them on to listeners.
#ifndef EBPROF_API_JOURNAL_H
#define EBPROF_API_JOURNAL_H

#include "api/state.h"
#include "stats/stats.h"

// A warning, which is also kept, or news of another kind. The arguments may be untrusted.
void journal_say(struct ebprof *profiler, enum ebprof_event_kind kind, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

#define warn(profiler, ...) journal_say(profiler, EBPROF_EVENT_WARNING, __VA_ARGS__)
#define inform(profiler, ...) journal_say(profiler, EBPROF_EVENT_STATUS, __VA_ARGS__)

// Takes a record from the ring of events. The context is the profiler.
void journal_take_record(const void *record, size_t size, void *context);

// Reads all that is in that ring now.
void journal_drain(struct ebprof *profiler);

void journal_add_mark(struct ebprof *profiler, struct ebprof_mark mark);
void journal_note_target(struct ebprof *profiler, struct target *target);
// For one that has exited before it could be read.
void journal_note_unread_target(struct ebprof *profiler, int pid, const char *comm);

// Tells listeners of what has been lost since the last time.
void journal_tell_losses(struct ebprof *profiler);

// The same for a snapshot, which has losses that only it can work out.
void journal_tell_losses_of(struct ebprof *profiler, const struct ebprof_profile *profile);

// Has the programs send what is listened for or recorded, and nothing else.
void journal_tune_rows(struct ebprof *profiler, size_t first_row);

// False when out of memory.
bool journal_fill(struct ebprof *profiler, const struct stats *stats,
                  struct ebprof_profile *profile);

void journal_reset(struct ebprof *profiler);
void journal_clear(struct journal *journal);

#endif
