// Heap events on their way from the ring to the log and the listeners.
#include <string.h>
#include <unistd.h>

#include "base/counter.h"
#include "feature/heap/state.h"
#include "format/heap_log.h"
#include "model/profile.h"
#include "session/journal.h"
#include "stacks/stacks.h"

static uint64_t stack_of(uint64_t site) {
    return site & ~(uint64_t)STACK_SPARE_BITS;
}

// The key of a site that found no room has no label in it.
static void write_line(struct heap *heap, const struct ebprof_event *event, uint64_t key,
                       uint64_t label) {
    bool has_stack = stack_of(key) && !(key & HEAP_SITE_NONE);
    struct known_site *site = has_stack ? heap_sites_get(&heap->sites, key) : NULL;
    struct ebprof_stack stack = {0};
    if (site && !site->function &&
        stacks_name(heap->session->stacks, stack_of(key ^ label), &stack) && stack.frames.count)
        site->function = strdup(stack_leading_function(&stack));
    heap_log_write(heap->log, event, key, site ? site->function : NULL, &stack);
    stack_clear(&stack);
}

static void add_parts(struct heap *heap, const struct heap_event_parts *parts,
                      struct ebprof_event *event) {
    const struct known_part *label = heap_parts_get(&heap->parts, parts->label.key);
    const struct known_part *category = heap_parts_get(&heap->parts, parts->category.key);
    if (label) {
        event->label = label->name;
        event->label_live_bytes = counter_rise(label->dropped.bytes, parts->label.live_bytes);
        event->label_peak_bytes = parts->label.peak_bytes;
    }
    if (category) {
        event->function = category->function;
        event->category = category->name;
        event->category_live_bytes =
            counter_rise(category->dropped.bytes, parts->category.live_bytes);
        event->category_peak_bytes = parts->category.peak_bytes;
    }
}

static const struct heap_event_parts no_parts;

static void announce(struct heap *heap, const struct heap_record *record,
                     const struct heap_event_parts *parts) {
    static const enum ebprof_heap_action actions[] = {
        [HEAP_ALLOCATED] = EBPROF_HEAP_ALLOCATE,
        [HEAP_FREED] = EBPROF_HEAP_FREE,
        [HEAP_FREED_UNKNOWN] = EBPROF_HEAP_UNKNOWN_FREE,
        [HEAP_FAILED] = EBPROF_HEAP_FAILURE,
    };
    const struct heap_event *from = &record->heap;
    struct ebprof_event event = {
        .kind = EBPROF_EVENT_HEAP,
        .at_ns = run_clock_at(heap->session->clock, record->event.at),
        .pid = (int)record->event.pid,
        .tid = (int)record->event.tid,
        .name = allocator_name(&heap->allocators, from->allocator),
        .duration_ns =
            from->action == HEAP_FREED ? counter_rise(from->since_ns, record->event.at) : 0,
        .heap_action = actions[from->action],
        .address = from->address,
        .bytes = from->bytes,
        .live_bytes = from->live_bytes,
    };
    add_parts(heap, parts, &event);
    if (heap->log)
        write_line(heap, &event, from->site, parts->label.key);
    listeners_queue(heap->session->listeners, &event);
}

static void announce_mapping(const struct heap_record *record, void *heap) {
    announce(heap, record, &no_parts);
}

static bool is_programs_own(struct heap *heap, uint64_t site) {
    const struct stack *stack = stacks_read(heap->session->stacks, stack_of(site));
    return !stack->depth || !stack->frames[0].location.object ||
           !allocators_is_runtime(stack->frames[0].location);
}

static void note_last_memory(struct heap *heap, const struct heap_record *record) {
    const struct heap_event *event = &record->heap;
    uint64_t page = (uint64_t)getpagesize();
    if (event->action == HEAP_EXITED && event->anonymous_pages)
        outside_note(&heap->outside, (int)record->event.pid,
                     (struct process_memory){event->anonymous_pages * page,
                                             event->code_pages * page, event->stack_pages * page,
                                             0});
    outside_forget(&heap->outside, (int)record->event.pid);
}

static bool note_end(struct heap *heap, const struct heap_record *record) {
    const struct heap_event *event = &record->heap;
    note_last_memory(heap, record);
    struct ended_process ended = {event->process, event->action == HEAP_EXECUTED};
    *(ended.by_exec ? &heap->executed_blocks : &heap->exited_blocks) += event->bytes;
    return event->bytes == 0 || list_push(&heap->ended, ended);
}

// Mappings are counted from these records, whoever listens.
void heap_record(void *state, const struct event *event, size_t size) {
    struct heap *heap = state;
    const struct heap_record *record = (const struct heap_record *)event;
    if (event->kind != EVENT_HEAP || size < sizeof *record)
        return;
    if (record->heap.action < HEAP_MAPPED) {
        announce(heap, record,
                 size >= sizeof *record + sizeof no_parts ? (const void *)(record + 1) : &no_parts);
        return;
    }
    bool whole = record->heap.action < HEAP_EXITED || note_end(heap, record);
    heap->mappings.tell = announce_mapping;
    heap->mappings.context = heap;
    bool own = is_programs_own(heap, record->heap.site);
    heap->maps_address_space |= own && record->heap.action == HEAP_MAPPED &&
                                record->heap.anonymous && record->heap.lays_out;
    if (!heap_mappings_take(&heap->mappings, record, own) || !whole)
        __atomic_fetch_add(&heap->shared->lost[HEAP_LOST_MAPPING], 1, __ATOMIC_RELAXED);
}
