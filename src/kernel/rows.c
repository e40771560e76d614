#include "kernel/rows.h"

#include <string.h>

#include "base/clock.h"
#include "kernel/skeleton.h"

enum { EVENT_FLAGS = ROW_TELLS_START | ROW_TELLS_END };

void rows_define(struct programs *programs, uint32_t index, const struct row *meaning,
                 bool enabled) {
    volatile struct row *row = &programs->rows[index];
    if (!enabled)
        row->enabled_at = ROW_DISABLED;
    row->flags = (row->flags & EVENT_FLAGS) | meaning->flags;
    row->groups = meaning->groups;
    row->heap_role = meaning->heap_role;
    row->spans_begun = meaning->spans_begun;
    row->spans_ended = meaning->spans_ended;
    if (enabled && row->enabled_at == ROW_DISABLED)
        __atomic_store_n(&row->enabled_at, clock_now_ns(), __ATOMIC_RELEASE);
}

void rows_set_events(struct programs *programs, uint32_t index, uint32_t flags) {
    programs->rows[index].flags = (programs->rows[index].flags & ~(uint32_t)EVENT_FLAGS) | flags;
}

void rows_set_at_sites(struct programs *programs, uint32_t index, bool at_sites) {
    volatile __u32 *flags = &programs->rows[index].flags;
    __atomic_store_n(flags, at_sites ? *flags | ROW_AT_SITES : *flags & ~ROW_AT_SITES,
                     __ATOMIC_RELAXED);
    __atomic_thread_fence(__ATOMIC_SEQ_CST); // The callers are read next: see note_caller().
}

struct row_signs rows_signs(const struct programs *programs, uint32_t index) {
    return (struct row_signs){programs->rows[index].met_unwinder,
                              programs->rows[index].lost_a_caller};
}

struct nesting rows_nesting(const struct programs *programs, uint32_t index) {
    return programs->rows[index].nesting;
}

void rows_set_slow_floor(struct programs *programs, uint32_t index, uint64_t floor_ns) {
    programs->rows[index].slow_floor_ns = floor_ns;
}

void rows_set_python_sources(struct programs *programs, uint32_t index, struct python_source by,
                             struct python_source value) {
    programs->rows[index].python_sources[FETCH_FOR_BY] = by;
    programs->rows[index].python_sources[FETCH_FOR_VALUE] = value;
}

void rows_end_warmup(struct programs *programs, uint32_t index) {
    programs->rows[index].warmup_tickets = programs->settings->warmup;
    if (programs->rows[index].flags & ROW_ROOT)
        programs->control->is_warm = 1;
}

bool rows_are_skipping_loops(const struct programs *programs) {
    return programs->settings->warmup && programs->settings->has_root &&
           !programs->control->is_warm;
}

struct counters rows_counters(const struct programs *programs, uint32_t row) {
    struct counters sum;
    memset(&sum, 0, sizeof sum);
    const volatile struct counters *shard = counter_bank(programs, programs->control->epoch) + row;
    for (uint32_t i = 0; i < programs->settings->shards;
         i++, shard += programs->settings->row_capacity)
        add_words(&sum, shard, sizeof sum);
    return sum;
}
