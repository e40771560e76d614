// What the heap does when a call begins, ends or is abandoned, and when a process ends.
#ifndef EBPROF_BPF_FEATURE_HEAP_HEAP_H
#define EBPROF_BPF_FEATURE_HEAP_HEAP_H

#include "bpf/feature/heap/allocator_calls.h"
#include "bpf/feature/heap/string_size.h"

enum {
    MAP_FIXED = 0x10,
    MAP_ANONYMOUS = 0x20,
    MREMAP_DONTUNMAP = 4,
    PROTECTION_ARGUMENT = 3,
    MAPPING_FLAGS_ARGUMENT = 4,
    OLD_SIZE_ARGUMENT = 2,
};

INLINE union heap_role role_of(__u32 heap_row) {
    const struct row *row = row_at(heap_row);
    return (union heap_role){.bits = row ? row->heap_role : 0};
}

// Arguments count from 1, and 0 is none.
INLINE __u64 heap_argument(const struct thread *thread, __u32 number) {
    __u64 index = number - 1ULL;
    barrier_var(index);
    return index < REGISTER_ARGUMENTS ? thread->registers.arguments[index] : 0;
}

// The same, or what the call's source for that use reads.
INLINE __u64 heap_operand(struct thread *thread, __u32 number, enum fetch_use use) {
    if (!settings.fetch_args || number != HEAP_FROM_SOURCE)
        return heap_argument(thread, number);
    const struct fetch *fetch = fetch_for(thread->fetched.set, use);
    if (fetch && fetch_number(thread, fetch) == CATEGORY_NONE)
        return thread->fetched.number;
    heap_lose(HEAP_LOST_SOURCE);
    return 0;
}

// ---- Mappings

// Passes a call of mmap, munmap or mremap on to user space.
SHARED int heap_send_mapping(struct thread *thread, struct heap_frame *heap, __u32 action,
                             __u64 address) {
    if (!settings.heap || !thread || !heap)
        return 0;
    __u32 process = heap_serial(thread->pid);
    struct heap_record *record =
        heap_record_begin(thread->pid, thread->cursor.tid, thread->cursor.now, action);
    if (!record) {
        heap_lose(HEAP_LOST_MAPPING);
        return 0;
    }
    record->heap.allocator = HEAP_MMAP;
    record->heap.paused = !counts_thread(thread);
    record->heap.anonymous = (heap->mapping_flags & MAP_ANONYMOUS) != 0;
    record->heap.keeps_old = (heap->mapping_flags & MREMAP_DONTUNMAP) != 0;
    record->heap.lays_out = heap->reserves || (heap->mapping_flags & MAP_FIXED);
    record->heap.process = process;
    record->heap.address = address;
    record->heap.bytes = heap->call.bytes;
    record->heap.site = heap->site;
    record->heap.since_ns = heap->call.old.born_ns;
    record->heap.old_address = heap->call.pointer;
    record->heap.old_bytes = heap->call.old.bytes;
    bpf_ringbuf_submit(record, event_wakeup());
    return 0;
}

INLINE void mapping_begin(struct thread *thread, struct heap_frame *heap, union heap_role role) {
    heap->mapping_flags = heap_argument(thread, MAPPING_FLAGS_ARGUMENT);
    heap->reserves = !(__u32)heap_argument(thread, PROTECTION_ARGUMENT);
    heap->call.old.bytes = heap_argument(thread, OLD_SIZE_ARGUMENT);
    heap->call.old.born_ns = thread->cursor.now;
    if (role.kind == HEAP_UNMAP && heap->call.counts && heap->call.bytes &&
        heap->call.pointer % (1ULL << page_bits) == 0)
        heap_send_mapping(thread, heap, HEAP_UNMAPPED, heap->call.pointer);
}

INLINE void mapping_end(struct thread *thread, struct heap_frame *heap, union heap_role role) {
    __u64 address = thread->registers.results[0];
    __u32 action = role.kind == HEAP_MAP ? HEAP_MAPPED : HEAP_REMAPPED;
    if (address == ~0ULL)
        action = role.kind == HEAP_MAP ? HEAP_MAP_FAILED : HEAP_REMAP_FAILED;
    if (role.kind != HEAP_UNMAP)
        heap_send_mapping(thread, heap, action, address);
}

// ---- Allocator calls

// What it means if a call is abandoned. `new` fails by throwing, and so may a pool. Any other call
// but a free may have made a block unseen.
enum { TALLY_HARMLESS, TALLY_LOST, TALLY_FIRST_FAILED };
_Static_assert(TALLY_FIRST_FAILED + HEAP_MAX_ALLOCATORS <= FRAME_TALLIES, "one for each allocator");

INLINE __u8 tally_of(union heap_role role) {
    if (role.kind == HEAP_NEW || (role.kind == HEAP_ALLOCATE && role.allocator >= HEAP_FIRST_POOL))
        return TALLY_FIRST_FAILED + role.allocator;
    return role.kind == HEAP_FREE || role.kind == HEAP_UNMAP ? TALLY_HARMLESS : TALLY_LOST;
}

INLINE __u64 size_asked_for(struct thread *thread, union heap_role role) {
    __u64 size = heap_operand(thread, role.size, FETCH_FOR_SIZE);
    __u64 count = heap_operand(thread, role.count, FETCH_FOR_COUNT);
    if (role.copies_string) {
        find_string_size(thread, size, role.count ? count : ~0ULL);
        return thread->scratch[0];
    }
    if (role.size_is_int)
        size = (__u32)size;
    return role.count ? heap_product(size, count) : size;
}

// Reads the arguments, and takes a block that is to be freed from the accounting. Returns whether
// the call's stack is wanted.
SHARED int heap_begin(struct thread *thread, struct frame *frame) {
    struct heap_frame *heap = settings.heap && frame ? heap_frame_of(frame_find(frame->key)) : 0;
    if (!thread || !heap)
        return 0;
    union heap_role role = role_of(frame->heap_row);
    struct heap_call *call = &heap->call;
    if (role.kind == HEAP_FREE_ALL) {
        heap_lose(HEAP_LOST_FREE_ALL);
        return 0;
    }
    call->bytes = size_asked_for(thread, role);
    call->pointer = heap_operand(thread, role.pointer, FETCH_FOR_POINTER);
    heap_nest(call, role);

    heap->site = role.allocator | HEAP_SITE_NONE;
    if (role.allocator == HEAP_MMAP)
        mapping_begin(thread, heap, role);
    else
        heap_call_begin(&(struct heap_accounts){thread, frame, heap, role.allocator}, call, role);

    frame->tally = tally_of(role);
    frame->flags |= call->counts ? FRAME_TALLIED : 0;
    if (!call->counts || frame->tally == TALLY_HARMLESS)
        return 0;
    // A mapping's stack tells whether it is the program's own, so none is left out.
    if (role.allocator == HEAP_MMAP)
        return 1;
    if (counts_thread(thread) &&
        (!heap_settings.sample_bytes ||
         bpf_get_prandom_u32() % heap_sample_weight(call->bytes, heap_settings.sample_bytes) == 0))
        return 1;
    stack_skip(&thread->walk);
    return 0;
}

SHARED int heap_end(struct thread *thread, struct frame *frame) {
    struct heap_frame *heap = settings.heap && frame ? heap_frame_of(frame_find(frame->key)) : 0;
    if (!thread || !heap)
        return 0;
    union heap_role role = role_of(frame->heap_row);
    if (role.allocator == HEAP_MMAP)
        mapping_end(thread, heap, role);
    else
        heap_call_end(&(struct heap_accounts){thread, frame, heap, role.allocator}, &heap->call,
                      role, thread->registers.results[0]);
    return 0;
}

INLINE void heap_return(struct thread *thread, struct frame *frame) {
    if (!(frame->flags & FRAME_TALLIED))
        return; // It is nested in another, or was taken for abandoned.
    if (counts_thread(thread) && frame->epoch == control.epoch)
        count_call(thread, frame, frame->heap_row);
    if (role_of(frame->heap_row).kind == HEAP_FREE)
        return; // It was done at its entry.
    begin_work(thread);
    if (heap_settings.has_parts)
        heap_read_label(frame, 1);
    heap_end(thread, frame);
    end_work(thread);
}

// For a call whose return will not be seen. A missed free would spoil the live memory for good.
SHARED int heap_enter_blind(struct thread *thread, __u32 heap_row) {
    if (!settings.heap || !thread)
        return 0;
    union heap_role role = role_of(heap_row);
    __u64 address = heap_operand(thread, role.pointer, FETCH_FOR_POINTER);
    struct heap_accounts accounts = {thread, 0, 0, role.allocator};
    if (role.kind != HEAP_FREE)
        heap_lose(HEAP_LOST_CALL);
    else if (address && accounts_take(&accounts, address, stale_block(thread)))
        count_free(thread, stale_block(thread), address);
    return 0;
}

// ---- Frames

static long abandoned_step(__u32 tally, struct cursor **cursor) {
    __u64 index = tally;
    barrier_var(index);
    __u32 *calls = (*cursor)->abandoned[index % FRAME_TALLIES];
    __u64 failed = calls[0], lost = calls[1];
    calls[0] = calls[1] = 0;
    if (tally == TALLY_HARMLESS || !control.counting || !(failed + lost))
        return GO_ON;
    struct heap_counts *counts = heap_counts_of(tally - TALLY_FIRST_FAILED);
    if (counts)
        ADD(counts->failed, failed);
    ADD(heap_shared.lost[HEAP_LOST_CALL], counts ? lost : lost + failed);
    return GO_ON;
}

// At the end of a hit, counts the allocator calls that it found abandoned.
INLINE void heap_count_abandoned(struct cursor *cursor) {
    if (settings.heap && cursor->has_abandoned) {
        cursor->has_abandoned = false;
        repeat(FRAME_TALLIES, abandoned_step, &cursor);
    }
}

// Links a new frame into the chain of functions that an allocation is inside. A recursive function
// is in it once, and a warm-up call is not in it.
INLINE void heap_frame_opened(struct thread *thread, struct frame *frame,
                              const struct frame *parent) {
    struct heap_frame *heap = heap_frame_of(frame_find(frame->key));
    if (!heap)
        return;
    const struct heap_frame *outer = heap_frame_of(parent);
    heap_inherit(&heap->call, 0);
    if (parent && parent->tid == frame->tid)
        heap_inherit(&heap->call, &outer->call);
    heap->outer_function = parent ? innermost_function(parent, outer) : 0;
    heap->outermost_of_row = (frame->flags & FRAME_COUNTED) && !frame->outer_call;
    heap->is_shadowed = false;
    if (!frame->heap_row)
        return;
    heap->label = heap->inside = 0;
    heap->fetch_set = thread->fetched.set;
    // The stack is taken now because a return is handled too deep in the kernel's eight frames.
    begin_work(thread);
    if (heap_begin(thread, frame)) {
        heap->site = (heap->site & HEAP_SITE_ALLOCATOR) | stack_of_caller(thread);
        if (thread->walk.met_unread && counts_thread(thread))
            heap_lose(HEAP_LOST_CODE);
    }
    if (heap_settings.has_parts && (frame->flags & FRAME_TALLIED) &&
        frame->tally != TALLY_HARMLESS && (heap->site & HEAP_SITE_ALLOCATOR) != HEAP_MMAP &&
        counts_thread(thread)) {
        heap_read_label(frame, 0);
        heap_find_categories(frame, heap->site & HEAP_SITE_ALLOCATOR);
    }
    end_work(thread);
}

// ---- Processes

struct ending {
    struct heap_process *process;
    __u64 now;
    int by_exec;
};

INLINE void gauge_release(struct heap_gauge *gauge, const struct heap_amount *held,
                          const struct ending *ending) {
    gauge_move(gauge, -held->bytes, -held->blocks, ending->now);
    if (!ending->by_exec) {
        ADD(gauge->leaked.bytes, held->bytes);
        ADD(gauge->leaked.blocks, held->blocks);
    }
}

static long ending_step(__u32 allocator, struct ending *ending) {
    const struct heap_amount *held = &ending->process->held[bounded_allocator(allocator)];
    if (!held->blocks)
        return GO_ON;
    ending->process->all_blocks += held->blocks;
    gauge_release(&heap_shared.gauges[bounded_allocator(allocator)], held, ending);
    if (allocator < HEAP_MMAP)
        gauge_release(&heap_shared.gauges[HEAP_WHOLE], held, ending);
    return GO_ON;
}

// Its blocks are no longer held. User space clears them out of the map.
// Older kernels take an exiting task's memory away before they tell of the exit.
INLINE void note_last_memory(struct heap_event *event) {
    const struct mm_struct *mm = bpf_get_current_task_btf()->mm;
    if (!mm || !bpf_core_field_exists(mm->rss_stat))
        return;
    __s64 pages = BPF_CORE_READ(mm, rss_stat[MM_ANONPAGES].count) +
                  BPF_CORE_READ(mm, rss_stat[MM_SWAPENTS].count);
    event->anonymous_pages = pages > 0 ? pages : 0;
    event->code_pages = mm->exec_vm;
    event->stack_pages = mm->stack_vm;
}

INLINE void heap_process_ended(__u32 pid, int by_exec) {
    if (!settings.heap || control.finished)
        return;
    struct heap_process *process = bpf_map_lookup_elem(&heap_processes, &pid);
    struct ending ending = {process, bpf_ktime_get_ns(), by_exec};
    if (process)
        repeat(HEAP_MAX_ALLOCATORS, ending_step, &ending);
    struct heap_record *record =
        heap_record_begin(pid, pid, ending.now, by_exec ? HEAP_EXECUTED : HEAP_EXITED);
    if (record) {
        record->heap.process = process ? process->serial : 0;
        record->heap.bytes = process ? process->all_blocks : 0;
        note_last_memory(&record->heap);
        bpf_ringbuf_submit(record, event_wakeup());
    } else if (process) {
        heap_lose(HEAP_LOST_MAPPING);
    }
    bpf_map_delete_elem(&heap_processes, &pid);
}

INLINE __u64 heap_live_bytes(void) {
    return heap_shared.gauges[HEAP_WHOLE].held.bytes;
}

#endif
