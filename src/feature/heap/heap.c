// Setting up the heap's part of a run, and following its processes.
#include <string.h>

#include "base/counter.h"
#include "base/error.h"
#include "feature/heap/state.h"
#include "format/heap_log.h"
#include "kernel/control.h"
#include "session/catalog.h"

enum {
    DEFAULT_BLOCKS = 1 << 21,
    MOST_BLOCKS = 1 << 27,
    DEFAULT_SITES = 65000, // With the few that always exist, still within a power of two.
    MOST_SITES = 1 << 22,
    FEWEST_STACKS = 1 << 10,
    LOG_RING_BYTES = 32 << 20,
    MOST_WARNINGS = 8,
};

#define MOST_SAMPLE_BYTES (UINT64_C(1) << 30)

static bool probes_code(const struct ebprof_options *options) {
    return options->functions.count || options->callees.count || options->spans.count ||
           options->groups.count || options->hot;
}

static int open_heap(const struct session *session, void **state, struct ebprof_error *error) {
    const struct ebprof_options *options = &session->request->options;
    if (options->max_blocks > MOST_BLOCKS)
        return fail_usage(error, "--max-blocks can be at most %d", MOST_BLOCKS);
    if (options->max_sites > MOST_SITES)
        return fail_usage(error, "--max-sites can be at most %d", MOST_SITES);
    if (options->heap_sample_bytes > MOST_SAMPLE_BYTES)
        return fail_usage(error, "--heap-sample can be at most 1 GiB");
    if (!options->heap)
        return options->allocators.count || options->heap_log || options->heap_sample_bytes
                   ? fail_usage(error, "--allocator, --heap-log and --heap-sample need --heap")
                   : 0;
    struct heap *heap = *state = calloc(1, sizeof *heap);
    if (!heap)
        return fail_memory(error);
    heap->session = session;
    heap->options = options;
    heap->mappings.sites = &heap->sites;
    heap->outside.probes_code = probes_code(options);
    heap->limits = (struct heap_limits){options->max_blocks ?: DEFAULT_BLOCKS,
                                        options->max_sites ?: DEFAULT_SITES};
    int status = 0;
    list_each (pool, &options->allocators)
        status = status ?: allocators_add_pool(&heap->allocators, *pool, error);
    heap->parts = (struct heap_parts){session, &heap->allocators, options->by.count > 0, NULL};
    list_each (function, &heap->allocators.pool_functions)
        heap->parts.is_on |= function->rules[0] != NULL;
    return status;
}

static void close_heap(void *state) {
    struct heap *heap = state;
    heap_log_close(heap->log);
    heap_mappings_clear(&heap->mappings);
    heap_sites_clear(&heap->sites);
    heap_parts_clear(&heap->parts);
    allocators_clear(&heap->allocators);
    outside_forget_all(&heap->outside);
    list_free(&heap->ended);
    free(heap);
}

static int search(void *state, const struct target *target, struct object *object,
                  struct ebprof_error *error) {
    struct heap *heap = state;
    // Which allocator the program uses is not known until its libraries are there.
    if (target->starting)
        return SEARCH_AGAIN_LATER;
    struct allocator_functions functions = {0};
    int status = allocators_find(&heap->allocators, target->space, object, &functions, error);
    list_each (found, &functions) {
        struct want want = {.location = found->function.location,
                            .name = found->function.name,
                            .heap_role = found->role.bits,
                            .allocator = allocator_name(&heap->allocators, found->role.allocator),
                            .arguments = found->arguments,
                            .wants_result = found->needs_result};
        for (size_t i = 0; found->pool && i < ALLOCATOR_USES; i++)
            want.allocator_rules[i] = found->pool->rules[i];
        if (status >= 0)
            status = catalog_add(heap->session->catalog, &want, error);
    }
    if (functions.may_be_inlined)
        warn(heap->session->journal,
             "%s may have inlined copies of its global allocator, whose blocks and frees are not "
             "seen; mark the methods of its GlobalAlloc with #[inline(never)]",
             object_facts(object)->path);
    allocator_functions_free(&functions);
    return status < 0 ? status : 0;
}

// Otherwise a process whose heap cannot be seen only gets a warning.
static bool is_refused_if_invisible(const struct ebprof_options *options) {
    return options->pid_count && !options->follow && !options->allocators.count &&
           !probes_code(options);
}

static void warn_if_invisible(struct heap *heap, const struct target *target) {
    struct ebprof_error why;
    if (heap->warnings == MOST_WARNINGS)
        return;
    enum heap_visibility visibility = allocators_visibility(target->space, &why);
    bool refused = heap->options->pid_count == 1 && is_refused_if_invisible(heap->options);
    if (visibility == HEAP_PARTLY_VISIBLE ||
        (visibility == HEAP_INVISIBLE && !refused && !allocators_may_arrive(target->space)))
        heap->warnings += warn(heap->session->journal, "%s", why.message);
}

static void process_came(void *state, const struct target *target) {
    struct heap *heap = state;
    warn_if_invisible(heap, target);
    if (target->space->objects.count &&
        object_symbol_named(target->space->objects.items[0].object, "rust_eh_personality"))
        heap->outside.has_rust = true;
    if (run_clock_is_counting(heap->session->clock))
        heap_read_memory(heap, target);
}

// Fails if a pool's function is missing, or if there is no known allocator and nothing else to do.
static int explain_miss(const struct heap *heap, const struct spaces *spaces,
                        struct ebprof_error *error) {
    struct ebprof_error why = {0};
    bool any_visible = false;
    list_each (space, spaces) {
        if (heap->session->command && allocators_may_arrive(*space))
            return 0;
        any_visible = any_visible || allocators_visibility(*space, &why) != HEAP_INVISIBLE;
    }
    if (heap->options->allocators.count)
        return allocators_check_pools(&heap->allocators, spaces->items, spaces->count, error);
    return any_visible || !is_refused_if_invisible(heap->options)
               ? 0
               : fail(error, why.code, "%s", why.message);
}

static int check_targets(const struct heap *heap, struct ebprof_error *error) {
    struct spaces spaces = {0};
    int status =
        targets_list_spaces(heap->session->targets, false, &spaces) ? 0 : fail_memory(error);
    if (status == 0 && spaces.count && !request_takes_new_processes(heap->session->request))
        status = explain_miss(heap, &spaces, error);
    list_free(&spaces);
    return status;
}

static int check(void *state, struct ebprof_error *error) {
    const struct heap *heap = state;
    return targets_expect_programs(heap->session->targets, heap->options)
               ? 0
               : check_targets(heap, error);
}

static void configure(void *state, struct settings *settings, struct capacity *capacity) {
    const struct heap *heap = state;
    settings->heap = true;
    heap_maps_configure(
        heap->session->programs, heap->limits,
        (struct heap_settings){heap->options->heap_sample_bytes, heap->parts.is_on});
    list_each (function, &heap->allocators.pool_functions)
        for (size_t i = 0; i < ALLOCATOR_USES; i++)
            if (function->rules[i])
                source_configure(&function->rules[i]->source, function->rules[i]->is_value,
                                 settings);
    capacity->stacks += counter_max(heap->limits.sites, FEWEST_STACKS);
    capacity->ring_bytes = counter_max(capacity->ring_bytes,
                                       heap->options->heap_log ? LOG_RING_BYTES : BUSY_RING_BYTES);
}

// A server's master has the allocator of its workers, and hardly uses it.
static void warn_of_children(const struct session *session) {
    if (!request_takes_new_processes(session->request) &&
        targets_have_had_other_children(session->targets))
        warn(session->journal,
             "the target started other processes, whose heaps are seen only with --follow");
}

static int start(void *state, struct ebprof_error *error) {
    struct heap *heap = state;
    heap->shared = heap_maps_shared(heap->session->programs);
    int status = heap_maps_start(heap->session->programs);
    if (status < 0)
        return fail(error, status, "cannot set up the heap's maps: %s", strerror(-status));
    warn_of_children(heap->session);
    return heap->options->heap_log ? heap_log_open(heap->options->heap_log, &heap->log, error) : 0;
}

static void choose_events(void *state) {
    const struct heap *heap = state;
    control_listen(heap->session->programs, LISTEN_HEAP,
                   heap->options->heap_log ||
                       listeners_kinds(heap->session->listeners) & EBPROF_EVENT_HEAP);
}

static void stop(void *state) {
    struct heap *heap = state;
    struct ebprof_error miss;
    heap_freeze(heap);
    warn_of_children(heap->session);
    if (check_targets(heap, &miss) < 0)
        warn(heap->session->journal, "%s", miss.message);
}

const struct feature heap_feature = {
    .open = open_heap,
    .close = close_heap,
    .search = search,
    .process_came = process_came,
    .check = check,
    .configure = configure,
    .start = start,
    .record = heap_record,
    .choose_events = choose_events,
    .upkeep = heap_upkeep,
    .switch_counting = heap_switch_counting,
    .reset = heap_reset,
    .stop = stop,
    .add_losses = heap_add_losses,
    .collect = heap_collect,
};
