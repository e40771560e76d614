// Heap events on their way from the ring to the log and the listeners.
#include <string.h>

#include "api/heap_state.h"
#include "base/counter.h"
#include "format/heap_log.h"
#include "model/profile.h"

struct audience {
    struct heap_profiler *heap;
    uint64_t origin_ns;
    ebprof_listener_fn *tell;
    void *context;
};

static void write_line(struct heap_profiler *heap, const struct ebprof_event *event, uint64_t key) {
    uint64_t id = key & ~(uint64_t)STACK_SPARE_BITS;
    struct known_site *site = id ? heap_sites_get(&heap->sites, key) : NULL;
    struct ebprof_stack stack = {0};
    if (site && !site->label && heap_profiler_stack(heap, id, &stack) && stack.frames.count)
        site->label = strdup(stack.frames.items[0]->function);
    heap_log_write(heap->log, event, key, site ? site->label : NULL, &stack);
    stack_clear(&stack);
}

static void announce(const struct heap_record *news, void *context) {
    static const enum ebprof_heap_action actions[] = {
        [HEAP_ALLOCATED] = EBPROF_HEAP_ALLOCATE,
        [HEAP_FREED] = EBPROF_HEAP_FREE,
        [HEAP_FREED_UNKNOWN] = EBPROF_HEAP_UNKNOWN_FREE,
        [HEAP_FAILED] = EBPROF_HEAP_FAILURE,
    };
    const struct audience *audience = context;
    struct heap_profiler *heap = audience->heap;
    const struct heap_event *from = &news->heap;
    struct ebprof_event event = {
        .kind = EBPROF_EVENT_HEAP,
        .at_ns = counter_rise(audience->origin_ns, news->event.at),
        .pid = (int)news->event.pid,
        .tid = (int)news->event.tid,
        .name = allocator_name(&heap->allocators, from->allocator),
        .duration_ns =
            from->action == HEAP_FREED ? counter_rise(from->since_ns, news->event.at) : 0,
        .heap_action = actions[from->action],
        .address = from->address,
        .bytes = from->bytes,
        .live_bytes = from->live_bytes,
    };
    if (heap->log)
        write_line(heap, &event, from->site);
    if (audience->tell)
        audience->tell(&event, audience->context);
}

static bool is_programs_own(struct heap_profiler *heap, uint64_t key) {
    struct raw_stack *stack = &heap->raw_stack;
    uint64_t id = key & ~(uint64_t)STACK_SPARE_BITS;
    return !id || !unwinder_read_stack(heap->unwinder, id, stack) || stack->depth == 0 ||
           !stack->frames[0].object || !allocators_is_runtime(stack->frames[0]);
}

static bool note_end(struct heap_profiler *heap, const struct heap_event *event) {
    struct ended_process ended = {event->process, event->action == HEAP_EXECUTED};
    *(ended.by_exec ? &heap->executed_blocks : &heap->exited_blocks) += event->bytes;
    return event->bytes == 0 || list_push(&heap->ended, ended);
}

void heap_profiler_take_event(struct heap_profiler *heap, const void *record, size_t size,
                              uint64_t origin_ns, ebprof_listener_fn *tell, void *context) {
    const struct heap_record *news = record;
    struct audience audience = {heap, origin_ns, tell, context};
    if (!heap->maps.shared || size < sizeof *news)
        return;
    if (news->heap.action < HEAP_MAPPED) {
        announce(news, &audience);
        return;
    }
    bool whole = news->heap.action < HEAP_EXITED || note_end(heap, &news->heap);
    heap->mappings.tell = announce;
    heap->mappings.context = &audience;
    if (!heap_mappings_take(&heap->mappings, news, is_programs_own(heap, news->heap.site)) ||
        !whole)
        __atomic_fetch_add(&heap->maps.shared->lost[HEAP_LOST_MAPPING], 1, __ATOMIC_RELAXED);
    heap->mappings.context = NULL;
}
