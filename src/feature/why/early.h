// The time that rows had counted before causes were switched on. It would pass for CPU time, which
// is whatever no wait accounts for.
#ifndef EBPROF_FEATURE_WHY_EARLY_H
#define EBPROF_FEATURE_WHY_EARLY_H

#include "base/list.h"
#include "session/session.h"
#include "stats/stats.h"

struct early_octave {
    struct octave_key key;
    uint64_t ns;
};

struct early_time {
    LIST(struct early_octave) octaves;
    uint64_t calls;
};

// Once every probe runs programs that know of causes. False when out of memory.
bool early_time_read(struct early_time *early, const struct session *session);
void early_time_add(const struct early_time *early, struct stats *stats);
void early_time_clear(struct early_time *early);

#endif
