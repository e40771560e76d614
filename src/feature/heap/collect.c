// The heap's part of a snapshot. No block is visited, so its cost does not grow with them.
#include <string.h>

#include "base/clock.h"
#include "base/counter.h"
#include "base/error.h"
#include "base/text.h"
#include "feature/heap/state.h"
#include "format/heap_log.h"
#include "kernel/control.h"
#include "model/histogram.h"
#include "model/profile.h"
#include "session/catalog.h"
#include "stacks/stacks.h"
#include "stats/stats.h"

enum {
    LIVE_FRAMES = 1 << 14,
    FINAL_FRAMES = 1 << 19,
    FRAMES_PER_SITE = 8, // With which --max-sites raises that.
};

struct collection {
    struct heap *heap;
    struct ebprof_heap *result;
    struct ebprof_heap_totals *totals[HEAP_MAX_ALLOCATORS]; // NULL for one that is not shown.
    const int64_t *function_of_row;
    size_t row_count;
};

static void add_counts(struct ebprof_heap_totals *totals, const struct heap_counts *before,
                       const struct heap_counts *now) {
    totals->allocations += now->allocations - before->allocations;
    totals->allocated_bytes += now->allocated_bytes - before->allocated_bytes;
    totals->frees += now->frees - before->frees;
    totals->freed_bytes += now->freed_bytes - before->freed_bytes;
    totals->unknown_frees += now->unknown_frees - before->unknown_frees;
    totals->failed += now->failed - before->failed;
}

// A pool is shown because it was asked for; the others once they have been used.
static bool add_allocator(struct collection *collection, unsigned index) {
    struct heap *heap = collection->heap;
    struct heap_counts now = heap_read_counts(heap, index);
    bool is_pool = index - HEAP_FIRST_POOL < heap->allocators.pool_names.count;
    if (!is_pool && !now.allocations && !now.unknown_frees && !now.failed)
        return true;
    struct ebprof_allocator *allocator = list_push_new(&collection->result->allocators);
    if (!allocator || !text_copy(&allocator->name, allocator_name(&heap->allocators, index)))
        return false;
    struct ebprof_heap_totals *totals = collection->totals[index] = &allocator->totals;
    allocator->separate = index >= HEAP_MMAP;
    add_counts(totals, &heap->before_reset[index], &now);
    if (!allocator->separate)
        add_counts(&collection->result->totals, &heap->before_reset[index], &now);
    heap_level_fill(&heap->levels[index], heap_gauge_of(heap, index), totals);
    return index != HEAP_MMAP || (histogram_add(&totals->sizes, &heap->mappings.sizes) &&
                                  histogram_add(&totals->lifetimes, &heap->mappings.lifetimes));
}

static bool add_octave_to(struct ebprof_heap_totals *totals, const struct octave_key *key,
                          const struct octave *octave) {
    bool sizes = key->category % HEAP_HISTOGRAMS == HEAP_SIZES;
    return histogram_add_octave(sizes ? &totals->sizes : &totals->lifetimes, key->octave,
                                (const uint64_t *)octave->counts, octave->sum,
                                ~octave->inverted_min, octave->max);
}

static bool add_octave(const void *key, const void *value, void *context) {
    struct collection *collection = context;
    const struct octave_key *which = key;
    unsigned allocator = which->category / HEAP_HISTOGRAMS;
    if (which->epoch_row != EPOCH_ROW(control_epoch(collection->heap->session->programs), NO_ROW) ||
        allocator >= HEAP_MAX_ALLOCATORS || !collection->totals[allocator])
        return true;
    return add_octave_to(collection->totals[allocator], which, value) &&
           (allocator >= HEAP_MMAP || add_octave_to(&collection->result->totals, which, value));
}

static bool add_function(const void *key, const void *value, void *context) {
    struct collection *collection = context;
    uint32_t row = *(const uint32_t *)key;
    const struct heap_amount *inside = value;
    if (row >= collection->row_count || collection->function_of_row[row] < 0)
        return true;
    struct ebprof_heap_function *function = list_push_new(&collection->result->functions);
    if (function)
        *function = (struct ebprof_heap_function){(size_t)collection->function_of_row[row],
                                                  inside->blocks, inside->bytes};
    return function != NULL;
}

// The loader calls the allocator through inline functions of the same names.
static bool begins_in_wrapper(const struct ebprof_stack *stack) {
    struct ebprof_frame *const *frames = stack->frames.items;
    if (stack->frames.count < 2 || frames[0]->address != frames[1]->address)
        return false;
    const char *name = frames[0]->function;
    return !strcmp(name, "malloc") || !strcmp(name, "calloc") || !strcmp(name, "realloc");
}

static bool name_stack(void *context, uint64_t id, struct ebprof_stack *stack) {
    if (!stacks_name(((struct heap *)context)->session->stacks, id, stack))
        return false;
    if (begins_in_wrapper(stack))
        stack_drop_innermost(stack);
    return true;
}

static const char *name_allocator(void *context, unsigned allocator) {
    return allocator_name(&((struct heap *)context)->allocators, allocator);
}

static const char *name_label(void *context, uint64_t key) {
    const struct known_part *label = heap_parts_get(&((struct heap *)context)->parts, key);
    return label ? label->name : NULL;
}

static bool add_sites(struct heap *heap, struct ebprof_profile *profile) {
    bool last = heap->frozen_ns != 0;
    if (last && heap->executed_blocks)
        heap_sweep(heap);
    size_t frames = last ? counter_max(FINAL_FRAMES, (size_t)heap->limits.sites * FRAMES_PER_SITE)
                         : LIVE_FRAMES;
    struct site_namer namer = {name_stack, name_allocator, name_label, heap};
    int64_t folded = heap_read_sites(heap)
                         ? heap_sites_fill(&heap->sites, &namer, frames,
                                           heap->frozen_ns ?: clock_now_ns(), profile->heap)
                         : -ENOMEM;
    return folded >= 0 &&
           profile_add_loss(profile, "heap_sites_merged", last ? (uint64_t)folded : 0,
                            "the smallest sites are shown as one, to keep the report small; raise "
                            "--max-sites");
}

bool heap_add_losses(void *state, struct ebprof_profile *profile) {
    const struct heap *heap = state;
    static const struct {
        const char *reason, *advice;
    } losses[HEAP_LOSSES] = {
        [HEAP_LOST_BLOCK] = {"heap_blocks_full",
                             "live, peak and mean memory are too low, and these blocks' frees "
                             "count as unknown; raise --max-blocks"},
        [HEAP_LOST_STACK] = {"heap_sites_full", "these allocations are in the totals, but have no "
                                                "stack; raise --max-sites"},
        [HEAP_LOST_CODE] =
            {"heap_code_not_yet_read",
             "these calls came through a file that had only just been loaded, so their stacks are "
             "cut or lack names; the totals are whole, and `-- COMMAND` has no such gap"},
        [HEAP_LOST_FREE] = {"heap_frees_not_seen",
                            "these blocks counted as live until their address was handed out "
                            "again; name the function that frees them with --allocator"},
        [HEAP_LOST_CALL] = {"heap_returns_not_seen",
                            "these allocator calls were not seen to return, so their blocks are "
                            "missing from every figure; try --returns sites"},
        [HEAP_LOST_FREE_ALL] = {"heap_freed_in_bulk",
                                "these calls freed a whole heap or pool at once, and its blocks "
                                "count as live until their addresses are handed out again"},
        [HEAP_LOST_SOURCE] = {"heap_sources_unread",
                              "the size or ptr of --allocator met a null or bad pointer in these "
                              "calls, or was unavailable, and was taken for 0"},
        [HEAP_LOST_PART] = {"heap_labels_full",
                            "these blocks are in the totals, but lack a label or some categories; "
                            "raise --max-sites, or give --by to fewer nested functions"},
        [HEAP_LOST_EVENT] = {"heap_events_ring_full",
                             "the log and listeners lack these events, "
                             "but the totals are whole; raise --ring-size"},
        [HEAP_LOST_MAPPING] = {"heap_mappings_ring_full",
                               "the figures of mmap lack these calls; raise --ring-size"},
    };
    for (size_t i = 0; i < HEAP_LOSSES; i++)
        if (!profile_add_loss(profile, losses[i].reason, heap->shared->lost[i], losses[i].advice))
            return false;
    return !heap->log || profile_add_loss(profile, "heap_log_lines", heap_log_lost(heap->log),
                                          heap_log_trouble(heap->log));
}

// Takes over `warning`, which is NULL when out of memory.
static bool add_warning(struct ebprof_profile *profile, char *warning) {
    bool added = warning && profile_add_warning(profile, warning);
    free(warning);
    return added;
}

// Reserved addresses are no measure of memory, so then mmap explains nothing.
static struct allocator_use use_of_allocators(const struct heap *heap,
                                              const struct ebprof_heap *result) {
    struct allocator_use use = {0};
    list_each (allocator, &result->allocators) {
        const struct ebprof_heap_totals *totals = &(*allocator)->totals;
        use.allocated_bytes += totals->allocated_bytes;
        use.allocations += totals->allocations;
        use.peak_bytes += totals->peak_bytes;
    }
    if (heap->maps_address_space)
        use.peak_bytes = counter_rise(heap->levels[HEAP_MMAP].peak_bytes, use.peak_bytes);
    return use;
}

static bool warn_of_outside(const struct heap *heap, struct ebprof_profile *profile) {
    // After these losses, which are reported, the peak is too low.
    if (heap->shared->lost[HEAP_LOST_BLOCK] || heap->shared->lost[HEAP_LOST_CALL] ||
        !outside_is_unexplained(&heap->outside, use_of_allocators(heap, profile->heap)))
        return true;
    char grown[32], peak[32];
    return add_warning(
        profile,
        text_format(
            "the memory of process %d grew by %s, which the heap's peak of %s does not "
            "explain. It may be in a runtime's own heap, a static pool, or blocks from "
            "before the attach; name the program's own allocator with --allocator",
            heap->outside.pid,
            ebprof_format_bytes((double)heap->outside.bytes, grown, sizeof grown),
            ebprof_format_bytes((double)profile->heap->totals.peak_bytes, peak, sizeof peak)));
}

static bool add_warnings(struct heap *heap, struct ebprof_profile *profile) {
    if (!heap->frozen_ns)
        return true;
    if (!warn_of_outside(heap, profile))
        return false;
    list_each (function, &heap->allocators.pool_functions)
        if (!function->matched &&
            !add_warning(profile, text_format("--allocator: no function is named %s",
                                              function->patterns.items[0].text)))
            return false;
    uint64_t leaked = heap_gauge_of(heap, HEAP_WHOLE)->leaked.bytes;
    char bytes[32];
    return !leaked || (profile->targets_exited && leaked <= profile->heap->totals.peak_bytes) ||
           add_warning(
               profile,
               text_format("%s of the live memory was left by processes that have "
                           "exited; from then on it is not in the peak, the mean or the timeline",
                           ebprof_format_bytes((double)leaked, bytes, sizeof bytes)));
}

static bool fill_heap(struct collection *collection) {
    struct heap *heap = collection->heap;
    struct ebprof_heap *result = collection->result;
    result->short_lived_ns = HEAP_SHORT_LIVED_NS;
    result->sample_bytes = heap->options->heap_sample_bytes;
    result->absent_ns = heap->absent_ns;
    for (unsigned i = 0; i < HEAP_MAX_ALLOCATORS; i++)
        if (!add_allocator(collection, i))
            return false;
    heap_level_fill(&heap->levels[HEAP_WHOLE], heap_gauge_of(heap, HEAP_WHOLE), &result->totals);
    return timeline_fill(&heap->timeline, result) &&
           programs_each(heap->session->programs, MAP_OCTAVES, add_octave, collection) == 0 &&
           heap_maps_each_function(heap->session->programs, add_function, collection) == 0;
}

bool heap_collect(void *state, struct stats *stats, struct ebprof_profile *profile) {
    struct heap *heap = state;
    heap_upkeep(heap);
    profile->heap = calloc(1, sizeof *profile->heap);
    struct collection collection = {heap,
                                    profile->heap,
                                    {0},
                                    stats_function_indices(stats),
                                    catalog_row_count(heap->session->catalog)};
    return profile->heap && fill_heap(&collection) && add_sites(heap, profile) &&
           heap_parts_fill(&heap->parts, profile->heap) && add_warnings(heap, profile);
}
