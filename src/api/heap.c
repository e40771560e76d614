// Setting up the heap's part of a run, and following its processes.
#include <string.h>

#include "api/heap_state.h"
#include "base/error.h"
#include "format/heap_log.h"

enum {
    DEFAULT_BLOCKS = 1 << 21,
    MOST_BLOCKS = 1 << 27,
    DEFAULT_SITES = 65000, // With the few that always exist, still within a power of two.
    MOST_SITES = 1 << 22,
    FEWEST_STACKS = 1 << 10,
    SLOW_STACKS = 1 << 14,
    MOST_WARNINGS = 8,
};

#define MOST_SAMPLE_BYTES (UINT64_C(1) << 30)

static int read_options(struct heap_profiler *heap, struct ebprof_error *error) {
    const struct ebprof_options *options = heap->options;
    if (options->max_blocks > MOST_BLOCKS)
        return fail_usage(error, "--max-blocks can be at most %d", MOST_BLOCKS);
    if (options->max_sites > MOST_SITES)
        return fail_usage(error, "--max-sites can be at most %d", MOST_SITES);
    if (options->heap_sample_bytes > MOST_SAMPLE_BYTES)
        return fail_usage(error, "--heap-sample can be at most 1 GiB");
    if (!options->heap &&
        (options->allocators.count || options->heap_log || options->heap_sample_bytes))
        return fail_usage(error, "--allocator, --heap-log and --heap-sample need --heap");
    struct heap_limits *limits = &heap->limits;
    if (options->heap) {
        limits->blocks = options->max_blocks ?: DEFAULT_BLOCKS;
        limits->sites = options->max_sites ?: DEFAULT_SITES;
        limits->stacks = limits->sites < FEWEST_STACKS ? FEWEST_STACKS : limits->sites;
    }
    if (options->slow_ns)
        limits->stacks += SLOW_STACKS;
    int status = 0;
    for (size_t i = 0; !status && i < options->allocators.count; i++)
        status = allocators_add_pool(&heap->allocators, options->allocators.items[i], error);
    return status;
}

int heap_profiler_new(const struct ebprof_options *options, struct heap_profiler **heap,
                      struct ebprof_error *error) {
    if (!(*heap = calloc(1, sizeof **heap)))
        return fail_memory(error);
    (*heap)->options = options;
    (*heap)->mappings.sites = &(*heap)->sites;
    int status = read_options(*heap, error);
    if (status) {
        heap_profiler_free(*heap);
        *heap = NULL;
    }
    return status;
}

void heap_profiler_free(struct heap_profiler *heap) {
    if (!heap)
        return;
    heap_log_close(heap->log);
    heap_mappings_clear(&heap->mappings);
    heap_sites_clear(&heap->sites);
    heap_maps_close(&heap->maps);
    symbolizer_free(heap->symbolizer);
    unwinder_free(heap->unwinder);
    allocator_functions_free(&heap->functions);
    allocators_clear(&heap->allocators);
    list_each (warning, &heap->warnings)
        free(*warning);
    list_free(&heap->warnings);
    list_free(&heap->searched);
    list_free(&heap->ended);
    free(heap);
}

static int search_object(struct heap_profiler *heap, const struct address_space *space,
                         struct object *object, struct ebprof_error *error) {
    list_each (searched, &heap->searched)
        if (*searched == object)
            return 0;
    int status = allocators_find(&heap->allocators, space, object, &heap->functions, error);
    return status ?: list_push(&heap->searched, object) ? 0 : fail_memory(error);
}

int heap_profiler_find(struct heap_profiler *heap, const struct address_space *space,
                       struct heap_probes *probes, struct ebprof_error *error) {
    if (!heap->options->heap)
        return 0;
    list_each (loaded, &space->objects) {
        int status = search_object(heap, space, loaded->object, error);
        if (status)
            return status;
    }
    list_each (found, &heap->functions) {
        struct heap_probe probe = {found->function.location, found->function.name, found->role.bits,
                                   (uint8_t)found->arguments, found->needs_result};
        if (space_find_object(space, probe.location.object) && !list_push(probes, probe))
            return fail_memory(error);
    }
    return 0;
}

// Whether processes may yet come that have not been searched.
static bool expects_others(const struct ebprof_options *options) {
    return options->all || options->cgroup || options->comm || options->follow;
}

// Otherwise a process whose heap cannot be seen only gets a warning.
static bool is_refused_if_invisible(const struct ebprof_options *options) {
    return options->pid_count && !options->follow && !options->allocators.count &&
           !options->functions.count && !options->spans.count && !options->groups.count &&
           !options->hot;
}

int heap_profiler_explain_miss(struct heap_profiler *heap,
                               const struct address_space *const *spaces, size_t count,
                               struct ebprof_error *error) {
    const struct ebprof_options *options = heap->options;
    if (!options->heap || count == 0 || expects_others(options))
        return 0;
    struct ebprof_error why = {0};
    bool any_visible = false;
    for (size_t i = 0; i < count; i++) {
        if (options->command.count && allocators_may_arrive(spaces[i]))
            return 0;
        any_visible = any_visible || allocators_visibility(spaces[i], &why) != HEAP_INVISIBLE;
    }
    if (options->allocators.count)
        return allocators_check_pools(&heap->allocators, spaces, count, error);
    if (any_visible || !is_refused_if_invisible(options))
        return 0;
    return fail(error, why.code, "%s", why.message);
}

void heap_profiler_configure(struct heap_profiler *heap, struct programs *programs) {
    struct heap_settings settings = {.sample_bytes = heap->options->heap_sample_bytes};
    heap_maps_configure(programs, heap->limits, settings);
}

int heap_profiler_start(struct heap_profiler *heap, struct programs *programs,
                        struct ebprof_error *error) {
    heap->programs = programs;
    if (!heap->limits.stacks)
        return 0;
    heap->unwinder = unwinder_new(heap_maps_program(programs));
    heap->symbolizer = symbolizer_new();
    if (!heap->unwinder || !heap->symbolizer)
        return fail_memory(error);
    int status = heap->options->heap ? heap_maps_open(&heap->maps, programs) : 0;
    if (status)
        return fail(error, status, "cannot set up the heap's maps: %s", strerror(-status));
    return heap->options->heap_log ? heap_log_open(heap->options->heap_log, &heap->log, error) : 0;
}

const char *heap_profiler_warning(struct heap_profiler *heap, const struct address_space *space) {
    struct ebprof_error why;
    if (!heap->options->heap || heap->warnings.count == MOST_WARNINGS)
        return NULL;
    enum heap_visibility visibility = allocators_visibility(space, &why);
    bool refused = heap->options->pid_count == 1 && is_refused_if_invisible(heap->options);
    if (visibility == HEAP_VISIBLE ||
        (visibility == HEAP_INVISIBLE && (refused || allocators_may_arrive(space))))
        return NULL;
    list_each (warning, &heap->warnings)
        if (strcmp(*warning, why.message) == 0)
            return NULL;
    char *warning = strdup(why.message);
    if (warning && list_push(&heap->warnings, warning))
        return warning;
    free(warning);
    return NULL;
}

int heap_profiler_add_image(struct heap_profiler *heap, const struct address_space *space,
                            struct ebprof_error *error) {
    return heap->unwinder ? unwinder_follow(heap->unwinder, space, error) : 0;
}

void heap_profiler_remove_process(struct heap_profiler *heap, int pid) {
    if (heap->unwinder)
        unwinder_forget(heap->unwinder, pid);
}

const char *heap_profiler_allocator(const struct heap_profiler *heap, uint32_t role) {
    return allocator_name(&heap->allocators, (union heap_role){.bits = role}.allocator);
}

bool heap_profiler_stack(struct heap_profiler *heap, uint64_t id, struct ebprof_stack *stack) {
    struct raw_stack *raw = &heap->raw_stack;
    if (!heap->unwinder || !id || !unwinder_read_stack(heap->unwinder, id, raw))
        return true;
    stack->complete = raw->complete;
    bool named = true;
    for (size_t i = 0; named && i < raw->depth; i++)
        named = raw->unread_files[i]
                    ? symbolize_unread(raw->unread_files[i], raw->frames[i].address, stack)
                    : symbolize(heap->symbolizer, raw->frames[i], stack);
    return named;
}

uint64_t heap_profiler_live_bytes(const struct heap_profiler *heap) {
    return heap->maps.shared ? heap->maps.shared->gauges[HEAP_WHOLE].held.bytes : 0;
}
