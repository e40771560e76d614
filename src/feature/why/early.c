#include "feature/why/early.h"

#include "base/counter.h"
#include "kernel/calibration.h"
#include "kernel/programs.h"

static bool note_octave(const void *key, const void *value, void *context) {
    struct early_time *early = context;
    const struct octave_key *where = key;
    const struct octave *octave = value;
    uint64_t ns = counter_rise(octave->recursive_ns, octave->sum);
    for (int cause = FIRST_WAIT; cause < CAUSES; cause++)
        ns = counter_rise(octave->waited[cause], ns);
    if (!ns || where->octave >= GROUP_TOTAL_OCTAVE ||
        where->epoch_row % MAX_ROWS < CALIBRATION_ROWS_END)
        return true;
    for (size_t i = 0; i < BUCKETS_PER_OCTAVE; i++)
        early->calls += octave->counts[i];
    return list_push(&early->octaves, (struct early_octave){*where, ns});
}

bool early_time_read(struct early_time *early, const struct session *session) {
    early_time_clear(early);
    return programs_each(session->programs, MAP_OCTAVES, note_octave, early) == 0;
}

void early_time_add(const struct early_time *early, struct stats *stats) {
    list_each (octave, &early->octaves)
        stats_add_unexplained(stats, &octave->key, octave->ns);
}

void early_time_clear(struct early_time *early) {
    list_free(&early->octaves);
    early->calls = 0;
}
