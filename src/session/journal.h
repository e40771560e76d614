// What a run keeps besides its stats, in bounded memory: warnings, marks, its processes, and the
// losses of user space. Listeners hear of each.
#ifndef EBPROF_SESSION_JOURNAL_H
#define EBPROF_SESSION_JOURNAL_H

#include "session/listeners.h"
#include "session/run_clock.h"

struct journal;

// NULL when out of memory.
struct journal *journal_new(struct listeners *listeners, const struct run_clock *clock);
void journal_free(struct journal *journal);

// A warning, which is also kept, or a message of another kind. The arguments may be untrusted.
// False for a warning that was given before.
bool journal_say(struct journal *journal, enum ebprof_event_kind kind, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

#define warn(journal, ...) journal_say(journal, EBPROF_EVENT_WARNING, __VA_ARGS__)
// A warning that calls may be missed, where nothing can count them as a loss.
#define warn_of_misses(journal, ...) (journal_note_misses(journal), warn(journal, __VA_ARGS__))
void journal_note_misses(struct journal *journal);
#define inform(journal, ...) journal_say(journal, EBPROF_EVENT_STATUS, __VA_ARGS__)

void journal_add_mark(struct journal *journal, struct ebprof_mark mark);

// For a process that has been read, or has exited. `executable` is NULL if it never was read, and
// `comm` too if it is only to be marked as exited.
void journal_note_process(struct journal *journal, int pid, const char *comm,
                          const char *executable, bool exited);

// For a process that has ended with this status, as waitpid() gives it. A signal gets a warning if
// it killed the command, or may have come from a breakpoint.
void journal_note_end(struct journal *journal, int pid, int status, bool is_command);

enum gap { GAP_SKIPPED_FUNCTION, GAP_LATE_PROBES, GAP_FAILED_CHANGE, GAP_KINDS };

// Counts a loss, and returns how many there were before.
uint64_t journal_note_gap(struct journal *journal, enum gap gap);

// These two return false when out of memory.
bool journal_add_losses(const struct journal *journal, struct ebprof_profile *profile);
bool journal_fill(const struct journal *journal, struct ebprof_profile *profile);

// Tells listeners how far each of a profile's losses is above what they have been told.
void journal_tell_losses(struct journal *journal, const struct ebprof_profile *profile);

// Forgets marks and passing losses. Then give journal_retell() the losses that outlast the reset.
void journal_reset(struct journal *journal);
void journal_retell(struct journal *journal, const struct ebprof_profile *lasting);

#endif
