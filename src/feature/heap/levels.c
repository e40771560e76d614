#include "feature/heap/levels.h"

#include "base/counter.h"
#include "base/list.h"
#include "bpf/wire/heap_gauge.h"

uint64_t heap_level_read(struct heap_level *level, struct heap_gauge *gauge, uint64_t now_ns,
                         bool counted) {
    uint64_t held = gauge_move(gauge, 0, 0, now_ns), now_us = now_ns / 1000;
    uint64_t peak =
        counter_max(held, __atomic_exchange_n(&gauge->recent_peak, 0, __ATOMIC_SEQ_CST));
    int64_t area = (int64_t)__atomic_exchange_n(&gauge->recent_area, 0, __ATOMIC_SEQ_CST);
    if (counted && level->read_us) {
        level->area += (double)area;
        level->counted_us += now_us - level->read_us;
    }
    level->read_us = now_us;
    level->peak_bytes = counter_max(level->peak_bytes, peak);
    return peak;
}

void heap_level_fill(const struct heap_level *level, const struct heap_gauge *gauge,
                     struct ebprof_heap_totals *totals) {
    totals->live_bytes = gauge->held.bytes + gauge->leaked.bytes;
    totals->live_blocks = gauge->held.blocks + gauge->leaked.blocks;
    totals->peak_bytes = counter_max(level->peak_bytes, gauge->held.bytes);
    double mean = level->counted_us ? level->area / (double)level->counted_us : 0;
    if (mean >= (double)totals->peak_bytes)
        totals->mean_bytes = totals->peak_bytes;
    else if (mean > 0)
        totals->mean_bytes = (uint64_t)(mean + 0.5);
}

static void absorb(struct ebprof_heap_point *point, struct ebprof_heap_point later) {
    later.peak_bytes = counter_max(later.peak_bytes, point->peak_bytes);
    *point = later;
}

static void halve(struct timeline *timeline) {
    struct ebprof_heap_point *points = timeline->points;
    timeline->count /= 2;
    for (size_t i = 0; i < timeline->count; i++) {
        points[i] = points[2 * i];
        absorb(&points[i], points[2 * i + 1]);
    }
    timeline->spacing_ns = (points[timeline->count - 1].at_ns - points[0].at_ns) / timeline->count;
}

void timeline_add(struct timeline *timeline, struct ebprof_heap_point point) {
    struct ebprof_heap_point *end = timeline->points + timeline->count;
    if (timeline->count > 1 && end[-1].at_ns - end[-2].at_ns < timeline->spacing_ns) {
        absorb(end - 1, point);
        return;
    }
    if (timeline->count > 0 && point.at_ns <= end[-1].at_ns) {
        point.at_ns = end[-1].at_ns;
        absorb(end - 1, point);
        return;
    }
    if (timeline->count == TIMELINE_POINTS)
        halve(timeline);
    timeline->points[timeline->count++] = point;
}

bool timeline_fill(const struct timeline *timeline, struct ebprof_heap *heap) {
    for (size_t i = 0; i < timeline->count; i++) {
        struct ebprof_heap_point *point = list_push_new(&heap->timeline);
        if (!point)
            return false;
        *point = timeline->points[i];
    }
    return true;
}
