// The peak, the mean, the timeline, and which sites are growing.
#include "unit.h"

#include "bpf/wire/heap_gauge.h"
#include "feature/heap/levels.h"
#include "feature/heap/sites.h"
#include "model/profile.h"

#define SECOND UINT64_C(1000000000)

static void the_mean_is_over_counted_time(void **state) {
    (void)state;
    struct heap_level level = {0};
    struct heap_gauge gauge = {0};
    heap_level_read(&level, &gauge, 100 * SECOND, true);
    gauge.recent_peak = gauge_move(&gauge, 4000, 1, 101 * SECOND);
    gauge_move(&gauge, -UINT64_C(3000), 0, 102 * SECOND);
    assert_int_equal(heap_level_read(&level, &gauge, 104 * SECOND, true), 4000);
    assert_int_equal(heap_level_read(&level, &gauge, 900 * SECOND, false), 1000);
    struct ebprof_heap_totals totals = {0};
    heap_level_fill(&level, &gauge, &totals);
    assert_int_equal(totals.mean_bytes, 1500);
    assert_int_equal(totals.peak_bytes, 4000);
    assert_int_equal(totals.live_bytes, 1000);
}

static void a_long_timeline_keeps_its_peak_and_its_ends(void **state) {
    (void)state;
    static struct timeline timeline;
    enum { TICKS = 100000, SPIKE = 777 };
    for (uint64_t tick = 1; tick <= TICKS; tick++)
        timeline_add(&timeline,
                     (struct ebprof_heap_point){tick, tick, tick == SPIKE ? SECOND : tick});
    assert_in_range(timeline.count, TIMELINE_POINTS / 2, TIMELINE_POINTS);
    assert_int_equal(timeline.points[timeline.count - 1].live_bytes, TICKS);
    int spikes = 0;
    for (size_t i = 1; i < timeline.count; i++) {
        assert_in_range(timeline.points[i].at_ns - timeline.points[i - 1].at_ns, 1, TICKS / 200);
        spikes += timeline.points[i].peak_bytes == SECOND;
    }
    assert_int_equal(spikes, 1);
}

static bool no_stack(void *context, uint64_t id, struct ebprof_stack *stack) {
    (void)context, (void)id, (void)stack;
    return true;
}

static const char *one_allocator(void *context, unsigned allocator) {
    (void)context, (void)allocator;
    return "malloc";
}

static void only_a_lasting_rise_is_growth(void **state) {
    (void)state;
    enum { ROUNDS = 40 };
    struct heap_sites sites = {0};
    for (uint64_t round = 1; round <= ROUNDS; round++) {
        uint64_t rising = 1000 * round, warmed_up = 100 * (round < 8 ? round : 8);
        uint64_t levels[] = {rising, warmed_up, 10 * (1 + round % 6), 1};
        for (uint64_t i = 0; i < 4; i++)
            heap_sites_get(&sites, 64 * (i + 1))->counted =
                (struct heap_site){.live_blocks = 1, .live_bytes = levels[i]};
        heap_sites_watch_growth(&sites);
    }
    struct ebprof_heap *heap = calloc(1, sizeof *heap);
    struct site_namer namer = {no_stack, one_allocator, NULL, NULL};
    assert_int_equal(heap_sites_fill(&sites, &namer, 3, SECOND, heap), 1);
    assert_int_equal(heap->sites.count, 4);
    for (size_t i = 0; i < heap->sites.count; i++)
        assert_int_equal(heap->sites.items[i]->growing, i == 0);
    assert_string_equal(heap->sites.items[3]->stack.frames.items[0]->function, "[smaller sites]");
    assert_int_equal(heap->sites.items[3]->live_bytes, 1);
    heap_free(heap);
    heap_sites_clear(&sites);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_mean_is_over_counted_time),
        cmocka_unit_test(a_long_timeline_keeps_its_peak_and_its_ends),
        cmocka_unit_test(only_a_lasting_rise_is_growth),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
