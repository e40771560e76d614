// Each row's calls and latency over time, in bounded memory however long the run.
#ifndef EBPROF_MODEL_HISTORY_H
#define EBPROF_MODEL_HISTORY_H

#include "ebprof/profile.h"

struct history;

struct history *history_new(void);
void history_free(struct history *history);

// Notes what has happened since the snapshot before; snapshots are cumulative. `skipped_ns` is the
// time that was not profiled, up to the last moment that was. False when out of memory.
bool history_note(struct history *history, struct ebprof_profile *snapshot, uint64_t skipped_ns);

// The same, and then gives the snapshot and each row with calls their points.
bool history_fill(struct history *history, struct ebprof_profile *snapshot, uint64_t skipped_ns);

#endif
