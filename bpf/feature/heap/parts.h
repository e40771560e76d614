// Memory by label, and by the categories of the functions that it was allocated inside.
#ifndef EBPROF_BPF_FEATURE_HEAP_PARTS_H
#define EBPROF_BPF_FEATURE_HEAP_PARTS_H

#include "bpf/calls/fetch.h"
#include "bpf/feature/heap/shared.h"

HASH_MAP(heap_parts, __u64, struct heap_part, 1);
HASH_MAP(heap_links, __u64, struct heap_link, 1);
HASH_MAP(heap_label_names, __u64, struct category, 1); // By the key of the part.

// Keys are kept here, since the BPF stack is small and Linux 6.1 takes none through an argument.
INLINE struct thread *stored_thread(void) {
    return bpf_task_storage_get(&threads, bpf_get_current_task_btf(), 0, 0);
}

// ---- Labels

// Gives a call the label that its source reads, if that is to be read now.
SHARED int heap_read_label(struct frame *frame, int at_exit) {
    struct thread *thread = heap_settings.has_parts && frame ? stored_thread() : 0;
    struct heap_frame *heap = thread ? heap_frame_of(frame_find(frame->key)) : 0;
    const struct fetch *fetch = heap ? fetch_for(heap->fetch_set, FETCH_FOR_LABEL) : 0;
    const struct row *row = fetch ? row_at(frame->heap_row) : 0;
    if (!row || fetch->at_exit != at_exit || !heap->call.counts)
        return 0;
    __u64 arena = (union heap_role){.bits = row->heap_role}.allocator;
    __u64 failure = fetch_key(thread, fetch), value = failure ? 0 : thread->fetched.number;
    __u64 *key = &thread->scratch[0];
    *key = mix(mix(failure, arena << 8), value) & ~HEAP_NOT_IN_LABEL;
    struct heap_part *part = find_or_add(&heap_parts, key);
    if (part && !part->row) {
        thread->category.kind = fetch->kind;
        if (fetch->kind == FETCH_THREAD)
            bpf_get_current_comm(thread->category.text, COMM_SIZE);
        if (fetch->kind == FETCH_PROCESS)
            read_process_comm(thread->category.text);
        bpf_map_update_elem(&heap_label_names, key, &thread->category, BPF_NOEXIST);
        part->value = value;
        part->category = failure;
        part->arena = arena;
        part->is_label = true;
        barrier_release();
        part->row = frame->heap_row;
    }
    if (part)
        heap->label = *key;
    else
        heap_lose(HEAP_LOST_PART);
    return 0;
}

// ---- Categories

// It lies in the thread's scratch space.
struct category_search {
    __u64 frame, arena, part, link;
    __u32 links;
    bool is_short;
};

INLINE bool add_link(struct category_search *search, const struct frame *frame) {
    __u64 epoch_row = EPOCH_ROW(frame->epoch, frame->row), inner = search->link;
    search->part = mix(epoch_row << 32 | (__u64)frame->category << 8, search->arena) | 1;
    struct heap_part *part = find_or_add(&heap_parts, &search->part);
    if (!part)
        return false;
    if (!part->row) {
        part->value = frame->category_key;
        part->epoch = frame->epoch;
        part->category = frame->category;
        part->arena = search->arena;
        barrier_release();
        part->row = frame->row;
    }
    const struct heap_link *next = bpf_map_lookup_elem(&heap_links, &search->link);
    search->link = mix(inner * 3, search->part) | 1;
    struct heap_link *link = find_or_add(&heap_links, &search->link);
    if (!link) {
        search->link = inner;
        return false;
    }
    if (!link->part) {
        link->next = inner;
        link->innermost_part = next ? next->innermost_part : search->part;
        link->epoch = frame->epoch;
        barrier_release();
        link->part = search->part;
    }
    return true;
}

// Of a recursive function, the innermost call's category counts, as it does for the time.
static long category_step(__u32 round, struct category_search **context) {
    (void)round;
    struct category_search *search = *context;
    const struct frame *frame = frame_find(search->frame);
    struct heap_frame *heap = heap_frame_of(frame);
    if (!heap)
        return STOP;
    search->frame = frame->parent;
    if (!(frame->flags & FRAME_COUNTED) || frame->epoch != control.epoch)
        return GO_ON;
    struct heap_frame *outer = frame->outer_call ? heap_frame_of(frame_find(frame->outer_call)) : 0;
    if (outer)
        outer->is_shadowed = true;
    if (!heap->is_shadowed && frame->category != CATEGORY_NONE)
        search->is_short |= ++search->links > HEAP_MAX_LINKS || !add_link(search, frame);
    heap->is_shadowed = false;
    return GO_ON;
}

// Gives an allocator's call the categories of the calls that are under way, its own too.
SHARED int heap_find_categories(struct frame *frame, __u32 allocator) {
    struct thread *thread = heap_settings.has_parts && frame ? stored_thread() : 0;
    struct heap_frame *heap = thread ? heap_frame_of(frame_find(frame->key)) : 0;
    if (!heap)
        return 0;
    _Static_assert(sizeof(struct category_search) <= sizeof thread->scratch, "it must fit");
    struct category_search *search = (struct category_search *)thread->scratch;
    *search = (struct category_search){.frame = frame->key, .arena = heap_arena(allocator)};
    repeat(MAX_FUNCTIONS_AROUND, category_step, &search);
    if (search->is_short)
        heap_lose(HEAP_LOST_PART);
    heap->inside = search->link;
    return 0;
}

// ---- Counting

enum part_change { PART_ALLOCATED, PART_ALLOCATED_UNTRACKED, PART_FREED };

// Whoever wins takes off what was there before, and so leaves what others have added since.
INLINE void renew_label(struct heap_part *part) {
    __u32 epoch = control.epoch, old = part->epoch;
    if (old == epoch)
        return;
    __u64 allocations = part->allocations, bytes = part->allocated_bytes, frees = part->frees,
          lifetimes_ns = part->lifetimes_ns;
    if (__sync_val_compare_and_swap(&part->epoch, old, epoch) != old)
        return;
    ADD(part->allocations, -allocations);
    ADD(part->allocated_bytes, -bytes);
    ADD(part->frees, -frees);
    ADD(part->lifetimes_ns, -lifetimes_ns);
    part->longest_ns = 0;
    part->peak_bytes = part->live_bytes;
}

INLINE void change_part(struct heap_part *part, const struct heap_block *block, int change,
                        __u64 now) {
    __u64 *highest = &part->peak_bytes, value = 0;
    if (change == PART_FREED) {
        highest = &part->longest_ns;
        value = time_less(now, block->born_ns);
        ADD(part->frees, 1);
        ADD(part->lifetimes_ns, value);
        ADD(part->live_blocks, -1);
        ADD(part->live_bytes, -block->bytes);
    } else {
        ADD(part->allocations, 1);
        ADD(part->allocated_bytes, block->bytes);
    }
    if (change == PART_ALLOCATED) {
        ADD(part->live_blocks, 1);
        value = __sync_fetch_and_add(&part->live_bytes, block->bytes) + block->bytes;
    }
    raise_to(highest, value);
}

SHARED int heap_change_label(struct thread *thread, struct heap_block *block, int change) {
    struct heap_part *part = heap_settings.has_parts && thread && block && block->label
                                 ? bpf_map_lookup_elem(&heap_parts, ON_STACK(block->label))
                                 : 0;
    if (part) {
        renew_label(part);
        change_part(part, block, change, thread->cursor.now);
    }
    return 0;
}

// Changes the part of a link, and leaves the next link in the cursor.
SHARED int heap_change_category(struct thread *thread, struct heap_block *block, int change) {
    if (!heap_settings.has_parts || !thread || !block)
        return 0;
    const struct heap_link *link = bpf_map_lookup_elem(&heap_links, ON_STACK(thread->cursor.key));
    struct heap_part *part = link ? bpf_map_lookup_elem(&heap_parts, &link->part) : 0;
    thread->cursor.key = link ? link->next : 0;
    if (part)
        change_part(part, block, change, thread->cursor.now);
    return 0;
}

// A return is handled too deep in the kernel's eight frames for a callback.
INLINE void change_parts(struct thread *thread, struct heap_block *block, enum part_change change) {
    if (!heap_settings.has_parts)
        return;
    heap_change_label(thread, block, change);
    thread->cursor.key = block->inside;
#pragma nounroll
    for (int i = 0; i < HEAP_MAX_LINKS && thread->cursor.key; i++)
        heap_change_category(thread, block, change);
}

INLINE void tell_part(struct heap_event_part *told, const __u64 *key) {
    const struct heap_part *part = key ? bpf_map_lookup_elem(&heap_parts, key) : 0;
    told->key = part ? *key : 0;
    told->live_bytes = part ? part->live_bytes : 0;
    told->peak_bytes = part ? part->peak_bytes : 0;
}

INLINE void tell_parts(struct heap_event_parts *told, const struct heap_block *block) {
    __u64 key = block->label;
    tell_part(&told->label, &key);
    key = block->inside;
    const struct heap_link *link = bpf_map_lookup_elem(&heap_links, &key);
    tell_part(&told->category, link ? &link->innermost_part : 0);
}

#endif
