// The heap's hooks into the shadow stack.
#ifndef EBPROF_BPF_HEAP_H
#define EBPROF_BPF_HEAP_H

#include "bpf/heap_books.h"
#include "bpf/stacks.h"
#include "bpf/x86_64.h"

enum {
    PAGE_BYTES = 4096,
    MAP_ANONYMOUS = 0x20,
    MREMAP_DONTUNMAP = 4,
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
    heap->call.old.bytes = heap_argument(thread, OLD_SIZE_ARGUMENT);
    heap->call.old.born_ns = thread->cursor.now;
    if (role.kind == HEAP_UNMAP && heap->call.counts && heap->call.bytes &&
        heap->call.pointer % PAGE_BYTES == 0)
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

// Reads the arguments, and takes a block that is to be freed from the books. Returns whether the
// call's stack is wanted.
SHARED int heap_begin(struct thread *thread, struct frame *frame) {
    if (!settings.heap || !thread || !frame)
        return 0;
    union heap_role role = role_of(frame->heap_row);
    struct heap_call *call = &frame->heap.call;
    __u64 bytes = heap_argument(thread, role.size);
    if (role.size_is_int)
        bytes = (__u32)bytes;
    call->bytes = role.count ? heap_product(bytes, heap_argument(thread, role.count)) : bytes;
    call->pointer = heap_argument(thread, role.pointer);
    heap_nest(call, role);

    frame->heap.site = role.allocator | HEAP_SITE_NONE;
    if (role.allocator == HEAP_MMAP)
        mapping_begin(thread, &frame->heap, role);
    else
        heap_call_begin(&(struct heap_accounts){thread, frame, role.allocator}, call, role);

    if (!call->counts || role.kind == HEAP_FREE || role.kind == HEAP_UNMAP)
        return 0;
    // A mapping's stack tells whether it is the program's own, so none is left out.
    if (role.allocator == HEAP_MMAP)
        return 1;
    if (counts_thread(thread) &&
        (!heap_settings.sample_bytes ||
         bpf_get_prandom_u32() % heap_sample_weight(call->bytes, heap_settings.sample_bytes) == 0))
        return 1;
    stack_skip(thread);
    return 0;
}

// The stack is taken here because a return is handled too deep in the kernel's eight call frames.
INLINE void heap_enter(struct thread *thread, struct frame *frame) {
    begin_work(thread);
    if (heap_begin(thread, frame)) {
        frame->heap.site = (frame->heap.site & HEAP_SITE_ALLOCATOR) | stack_of_caller(thread);
        if (thread->walk.met_unread && counts_thread(thread))
            heap_lose(HEAP_LOST_CODE);
    }
    end_work(thread);
}

SHARED int heap_end(struct thread *thread, struct frame *frame) {
    if (!settings.heap || !thread || !frame)
        return 0;
    union heap_role role = role_of(frame->heap_row);
    if (role.allocator == HEAP_MMAP)
        mapping_end(thread, &frame->heap, role);
    else
        heap_call_end(&(struct heap_accounts){thread, frame, role.allocator}, &frame->heap.call,
                      role, thread->registers.results[0]);
    return 0;
}

INLINE void heap_return(struct thread *thread, struct frame *frame) {
    if (!frame->heap.call.counts)
        return;
    if (counts_thread(thread) && frame->epoch == control.epoch)
        count_call(thread, frame, frame->heap_row);
    if (role_of(frame->heap_row).kind == HEAP_FREE)
        return; // It was done at its entry.
    begin_work(thread);
    heap_end(thread, frame);
    end_work(thread);
}

// For a call whose return will not be seen. A missed free would spoil the live memory for good.
SHARED int heap_enter_blind(struct thread *thread, __u32 heap_row) {
    if (!settings.heap || !thread)
        return 0;
    union heap_role role = role_of(heap_row);
    __u64 address = heap_argument(thread, role.pointer);
    struct heap_accounts accounts = {thread, 0, role.allocator};
    if (role.kind != HEAP_FREE)
        heap_lose(HEAP_LOST_CALL);
    else if (address && accounts_take(&accounts, address, &thread->stale_block))
        heap_count_free(thread, &thread->stale_block, address);
    return 0;
}

// ---- Frames

// `new` fails by throwing, and so may a pool. Any other call that does not return may have made a
// block unseen.
INLINE void frame_abandoned(struct frame *frame) {
    if (!settings.heap || !frame->heap_row || !frame->heap.call.counts)
        return;
    frame->heap.call.counts = false;
    union heap_role role = role_of(frame->heap_row);
    if (role.kind == HEAP_FREE || role.kind == HEAP_UNMAP || !control.counting)
        return;
    struct heap_counts *counts = heap_counts_of(role.allocator);
    bool throws =
        role.kind == HEAP_NEW || (role.kind == HEAP_ALLOCATE && role.allocator >= HEAP_FIRST_POOL);
    if (counts && throws && !(frame->flags & FRAME_UNTIMED))
        ADD(counts->failed, 1);
    else
        heap_lose(HEAP_LOST_CALL);
}

struct row_search {
    struct frame *frame;
};

static long row_search_step(__u32 round, struct row_search *search) {
    (void)round;
    struct frame *frame = search->frame;
    const struct frame *outer = frame_find(frame->heap.site);
    if (!outer)
        return STOP;
    frame->heap.outermost_of_row = outer->row != frame->row;
    frame->heap.site = outer->heap.outer_function;
    return frame->heap.outermost_of_row ? GO_ON : STOP;
}

// Links the frame into the chain of functions that an allocation is inside. A recursive function
// is in it once, and a warm-up call is not in it.
INLINE void heap_frame_opened(struct frame *frame, const struct frame *parent) {
    heap_inherit(&frame->heap.call, 0);
    if (parent && parent->tid == frame->tid)
        heap_inherit(&frame->heap.call, &parent->heap.call);
    frame->heap.outer_function = parent ? innermost_function(parent) : 0;
    frame->heap.outermost_of_row = (frame->flags & FRAME_COUNTED) != 0;
    __u64 bits = row_bits(frame->row);
    if (frame->heap.outermost_of_row && (frame->outer_rows & bits) == bits) {
        struct row_search search = {frame};
        frame->heap.site =
            frame->heap.outer_function; // Unused so far, it holds the search's place.
        repeat(MAX_FUNCTIONS_AROUND, row_search_step, &search);
    }
}

// ---- Processes

INLINE void heap_process_forked(__u32 parent, __u32 child) {
    stacks_process_forked(parent, child);
}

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
INLINE void heap_process_ended(__u32 pid, int by_exec) {
    stacks_process_ended(pid);
    struct heap_process *process = settings.heap ? bpf_map_lookup_elem(&heap_processes, &pid) : 0;
    if (!process || control.finished)
        return;
    struct ending ending = {process, bpf_ktime_get_ns(), by_exec};
    repeat(HEAP_MAX_ALLOCATORS, ending_step, &ending);
    struct heap_record *record =
        heap_record_begin(pid, pid, ending.now, by_exec ? HEAP_EXECUTED : HEAP_EXITED);
    if (record) {
        record->heap.process = process->serial;
        record->heap.bytes = process->all_blocks;
        bpf_ringbuf_submit(record, event_wakeup());
    } else {
        heap_lose(HEAP_LOST_MAPPING);
    }
    bpf_map_delete_elem(&heap_processes, &pid);
}

INLINE __u64 heap_live_bytes(void) {
    return heap_shared.gauges[HEAP_WHOLE].held.bytes;
}

#endif
