// What is done as time passes: reading the levels, watching sites grow, and sweeping.
#include <string.h>

#include "base/clock.h"
#include "base/counter.h"
#include "feature/heap/state.h"
#include "format/heap_log.h"
#include "model/histogram.h"
#include "session/request.h"
#include "session/run_clock.h"

enum {
    WATCH_LEAST_MS = 90,
    WATCH_MOST_MS = 10000,
    WATCHES_PER_RUN = 32,
    MEMORY_MS = 100,
    REST_FACTOR = 20, // A walk of a map takes at most one part in so many of the time.
    SWEEP_SHARE = 16, // Blocks of processes that have exited may fill one part in so many.
};

struct heap_counts heap_read_counts(struct heap *heap, unsigned allocator) {
    if (allocator == HEAP_MMAP)
        return heap->mappings.counts;
    bool found = heap->allocators.found >> allocator & 1;
    return found ? heap_maps_counts(heap->session->programs, allocator) : (struct heap_counts){0};
}

struct heap_gauge *heap_gauge_of(struct heap *heap, unsigned allocator) {
    return allocator == HEAP_MMAP ? &heap->mappings.gauge : &heap->shared->gauges[allocator];
}

static bool read_site(const void *key, const void *value, void *context) {
    uint64_t site_key = *(const uint64_t *)key;
    if ((site_key & HEAP_SITE_ALLOCATOR) == HEAP_MMAP)
        return true;
    struct known_site *site = heap_sites_get(context, site_key);
    if (site)
        site->counted = *(const struct heap_site *)value;
    return site != NULL;
}

bool heap_read_sites(struct heap *heap) {
    return heap_maps_each_site(heap->session->programs, read_site, &heap->sites) == 0;
}

static int compare_ended(const void *left, const void *right) {
    const struct ended_process *a = left, *b = right;
    return ORDER_OF(a->serial, b->serial);
}

// What a process leaves at its exit has leaked, and stays in its site. An exec takes it all back.
static bool is_dead_block(const void *key, const void *value, void *context) {
    struct heap *heap = context;
    const struct heap_block *block = value;
    struct ended_process wanted = {.serial = ((const struct heap_block_key *)key)->process};
    const struct ended_process *ended =
        bsearch(&wanted, heap->ended.items, heap->ended.count, sizeof wanted, compare_ended);
    struct known_site *site = ended && ended->by_exec && !(block->site & HEAP_SITE_NONE)
                                  ? heap_sites_get(&heap->sites, block->site)
                                  : NULL;
    if (ended && ended->by_exec)
        heap_parts_drop(&heap->parts, block);
    if (site) {
        uint64_t weight = heap_sample_weight(block->bytes, heap->options->heap_sample_bytes);
        site->dropped.live_blocks += weight;
        site->dropped.live_bytes += weight * block->bytes;
        site->dropped.births_us += weight * (block->born_ns / 1000);
    }
    return ended != NULL;
}

void heap_sweep(struct heap *heap) {
    uint64_t start_ns = clock_now_ns();
    list_sort(&heap->ended, compare_ended);
    if (heap_maps_delete_blocks(heap->session->programs, is_dead_block, heap) == 0)
        heap->ended.count = heap->exited_blocks = heap->executed_blocks = 0;
    heap->next_sweep_ns = start_ns + (clock_now_ns() - start_ns) * REST_FACTOR;
}

static bool targets_may_join(const struct heap *heap) {
    return request_takes_new_processes(heap->session->request);
}

static bool needs_sweep(struct heap *heap) {
    bool needs_room = targets_may_join(heap) || heap_gauge_of(heap, HEAP_WHOLE)->held.blocks;
    return heap->executed_blocks ||
           (needs_room && heap->exited_blocks > heap->limits.blocks / SWEEP_SHARE);
}

static void read_levels(struct heap *heap, uint64_t now_ns) {
    const struct run_clock *clock = heap->session->clock;
    uint64_t peak = 0;
    for (unsigned i = 0; i <= HEAP_WHOLE; i++)
        peak = heap_level_read(&heap->levels[i], heap_gauge_of(heap, i), now_ns,
                               run_clock_is_counting(clock));
    // When the last target has gone, the line ends at what is left, unless that was never all held.
    const struct heap_gauge *whole = heap_gauge_of(heap, HEAP_WHOLE);
    bool shows_leaks = !whole->held.blocks && !targets_may_join(heap) &&
                       whole->leaked.bytes <= heap->levels[HEAP_WHOLE].peak_bytes;
    uint64_t live = shows_leaks ? whole->leaked.bytes : whole->held.bytes;
    timeline_add(&heap->timeline, (struct ebprof_heap_point){run_clock_at(clock, now_ns), live,
                                                             counter_max(peak, live)});
}

// An idle stretch says nothing of growth, so it is no round.
static void watch_growth(struct heap *heap, uint64_t now_ns) {
    uint64_t allocations = 0;
    for (unsigned i = 0; i < HEAP_MAX_ALLOCATORS; i++)
        allocations += heap_read_counts(heap, i).allocations;
    if (allocations == heap->watched_allocations || !heap_read_sites(heap))
        return;
    heap->watched_allocations = allocations;
    heap_sites_watch_growth(&heap->sites);
    if (heap->sites.round == 1)
        heap->first_watch_ns = now_ns;
    uint64_t rest_ns =
        counter_min((now_ns - heap->first_watch_ns) / WATCHES_PER_RUN, WATCH_MOST_MS * NS_PER_MS);
    rest_ns = counter_max(rest_ns, (clock_now_ns() - now_ns) * REST_FACTOR);
    heap->next_watch_ns = now_ns + counter_max(rest_ns, WATCH_LEAST_MS * NS_PER_MS);
}

void heap_read_memory(struct heap *heap, const struct target *target) {
    struct process_memory memory;
    if (target->space && !target->starting &&
        process_read_memory_use(target->space->process.entry, &memory))
        outside_note(&heap->outside, target->pid, memory);
}

static void watch_memory(struct heap *heap) {
    uint64_t start_ns = clock_now_ns();
    each_target (target, heap->session->targets)
        heap_read_memory(heap, target);
    heap->next_memory_ns =
        start_ns + counter_max((clock_now_ns() - start_ns) * REST_FACTOR, MEMORY_MS * NS_PER_MS);
}

// What is allocated during a pause is not counted, so growth is measured from its end.
void heap_switch_counting(void *state, bool on) {
    struct heap *heap = state;
    heap_upkeep(heap);
    if (on)
        outside_forget_all(&heap->outside);
    watch_memory(heap);
    if (!on)
        outside_forget_all(&heap->outside);
}

void heap_freeze(struct heap *heap) {
    heap->frozen_ns = clock_now_ns();
    read_levels(heap, heap->frozen_ns);
}

void heap_upkeep(void *state) {
    struct heap *heap = state;
    if (heap->log)
        heap_log_flush(heap->log);
    if (heap->frozen_ns)
        return;
    uint64_t now_ns = clock_now_ns();
    read_levels(heap, now_ns);
    if (now_ns >= heap->next_watch_ns)
        watch_growth(heap, now_ns);
    if (now_ns >= heap->next_memory_ns && run_clock_is_counting(heap->session->clock))
        watch_memory(heap);
    if (now_ns >= heap->next_sweep_ns && needs_sweep(heap))
        heap_sweep(heap);
}

void heap_reset(void *state) {
    struct heap *heap = state;
    // Its first reset is when it starts, which may be during the run.
    heap->absent_ns = heap->was_reset ? 0 : run_clock_profiled_ns(heap->session->clock);
    heap->was_reset = true;
    uint64_t now_ns = clock_now_ns();
    for (unsigned i = 0; i <= HEAP_WHOLE; i++) {
        struct heap_gauge *gauge = heap_gauge_of(heap, i);
        heap_level_read(&heap->levels[i], gauge, now_ns, false);
        heap->levels[i] = (struct heap_level){gauge->held.bytes, now_ns / 1000, 0, 0};
        if (i < HEAP_WHOLE)
            heap->before_reset[i] = heap_read_counts(heap, i);
    }
    heap_read_sites(heap);
    heap_sites_reset(&heap->sites);
    heap_parts_reset(&heap->parts);
    histogram_clear(&heap->mappings.sizes);
    histogram_clear(&heap->mappings.lifetimes);
    heap_maps_clear_functions(heap->session->programs);
    memset(heap->shared->lost, 0, sizeof heap->shared->lost);
    outside_forget_all(&heap->outside);
    heap->outside.bytes = heap->outside.excused_bytes = heap->next_memory_ns = 0;
    heap->timeline.count = heap->timeline.spacing_ns = heap->next_watch_ns = 0;
}
