// Walks user stacks by the rules of .eh_frame, and keeps each distinct stack once.
//
// A walk only hashes the frames, and a new stack is walked again to store it. So there is no
// buffer, which preemption would make unsafe to share.
#ifndef EBPROF_BPF_UNWIND_STACKS_H
#define EBPROF_BPF_UNWIND_STACKS_H

#include "bpf/unwind/python.h"

HASH_MAP(unwind_mappings, struct unwind_key, struct unwind_mapping, 1 << 17);
HASH_MAP(unwind_pages, struct unwind_key, struct unwind_page, 1 << 16);
ARRAY_MAP(unwind_cache, struct unwind_cached, 1 << UNWIND_CACHE_BITS, 0);
HASH_MAP(stack_chunks, __u64, struct stack_chunk, 1);

_Static_assert(sizeof(struct stack_chunk) <= sizeof zeros, "find_or_add() copies from `zeros`");

enum {
    MAX_PENDING_URETPROBES = 64,
    START_FRAME_BYTES = 64, // Code with SP this near the process's first has no caller.
};

INLINE __u32 search_candidate(struct stack_walk *walk, int bit) {
    return *(volatile __u32 *)&walk->found | 1U << bit;
}

INLINE struct unwind_mapping *find_mapping(struct stack_walk *walk, __u64 address) {
    struct unwind_key key = {.table = walk->space};
    struct unwind_mapping *mapping;
    walk->found = 0;
    for (int bit = UNWIND_MAPPING_BITS - 1; bit >= 0; bit--) {
        key.index = search_candidate(walk, bit);
        mapping = bpf_map_lookup_elem(&unwind_mappings, &key);
        if (mapping && mapping->start <= address)
            walk->found = key.index;
    }
    key.index = *(volatile __u32 *)&walk->found;
    mapping = bpf_map_lookup_elem(&unwind_mappings, &key);
    return mapping && mapping->start <= address && address < mapping->end ? mapping : NULL;
}

INLINE void find_rule(struct stack_walk *walk, const struct unwind_mapping *mapping, __u64 offset) {
    struct unwind_key key = {.table = mapping->object};
    walk->found = 0;
    for (int bit = UNWIND_ROW_BITS; bit >= 0; bit--) {
        // The first round, whose bit no row has, tries row 0.
        __u32 row = search_candidate(walk, bit) % (1U << UNWIND_ROW_BITS);
        if (row >= mapping->rows)
            continue;
        key.index = row / UNWIND_PAGE_ROWS;
        struct unwind_page *page = bpf_map_lookup_elem(&unwind_pages, &key);
        if (page && page->starts[row % UNWIND_PAGE_ROWS] <= offset) {
            walk->found = row;
            walk->rule = page->rules[row % UNWIND_PAGE_ROWS];
        }
    }
}

INLINE void set_frame(struct stack_walk *walk, __u64 number, __u64 address) {
    walk->frame = number << FRAME_ADDRESS_BITS | (address & FRAME_ADDRESS_MASK);
}

// For an address that no known object holds.
INLINE void set_unknown_frame(struct stack_walk *walk, __u64 address) {
    __u64 number = walk->mapped.busy ? FRAME_UNREAD : 0;
    if (walk->mapped.id)
        number = number_unread_file(walk);
    set_frame(walk, number, number > FRAME_UNREAD ? address - walk->mapped.base : address);
}

// Sets the frame and the rule of the cursor's address, without the cache. What the kernel has said
// of the address goes before the space, which may be out of date.
SHARED int stack_search(struct stack_walk *walk) {
    if (!wants_stacks() || !walk)
        return 0;
    __u64 address = unwind_address(&walk->cursor);
    walk->rule.bits = 0;
    struct unwind_mapping *mapping = bpf_map_lookup_elem(&unwind_files, ON_STACK(walk->mapped.id));
    __u64 offset = address - walk->mapped.base;
    if (mapping && mapping->start <= offset && offset < mapping->end) {
        address = offset;
    } else {
        mapping = find_mapping(walk, address);
        if (!mapping || (walk->mapped.id && (__u32)mapping->inode != walk->mapped.inode)) {
            set_unknown_frame(walk, address);
            return 0;
        }
    }
    address -= mapping->bias;
    set_frame(walk, mapping->object, address);
    if (address >= mapping->first_row)
        find_rule(walk, mapping, address - mapping->first_row);
    return 0;
}

// An entry is not written at once, so it carries a check that a mix of two entries fails.
INLINE void resolve_address(struct stack_walk *walk) {
    __u64 tag = unwind_mix(unwind_mix(1, walk->layout), walk->space);
    tag = unwind_mix(tag, unwind_address(&walk->cursor));
    __u32 index = tag >> (64 - UNWIND_CACHE_BITS);
    volatile struct unwind_cached *cached = bpf_map_lookup_elem(&unwind_cache, &index);
    if (!cached)
        return;
    walk->frame = cached->frame;
    walk->rule.bits = cached->rule.bits;
    if (cached->check == (unwind_mix(tag, walk->frame) ^ walk->rule.bits))
        return;
    find_file(walk);
    stack_search(walk);
    if (walk->mapped.busy)
        return;
    cached->frame = walk->frame;
    cached->rule.bits = walk->rule.bits;
    cached->check = unwind_mix(tag, walk->frame) ^ walk->rule.bits;
}

// Puts back the return address that a uretprobe, ours or another tool's, has replaced. The newest
// record of a slot comes first; older ones are left from a longjmp.
SHARED int stack_see_through_uretprobe(struct unwind_cursor *cursor) {
    if (!wants_stacks() || !cursor)
        return 0;
    if (cursor->ip != trampoline_address())
        return 0;
    const struct task_struct *task = (const void *)bpf_get_current_task();
    struct return_instance *record = BPF_CORE_READ(task, utask, return_instances);
    for (int i = 0; i < MAX_PENDING_URETPROBES && record; i++) {
        if (BPF_CORE_READ(record, stack) == cursor->sp - ARCH_CALL_BYTES) {
            cursor->ip = BPF_CORE_READ(record, orig_ret_vaddr);
            break;
        }
        record = BPF_CORE_READ(record, next);
    }
    return 0;
}

INLINE bool store_frame(struct stack_walk *walk) {
    __u32 depth = walk->depth;
    __u64 key = walk->id + depth / STACK_CHUNK_FRAMES, slot = depth % STACK_CHUNK_FRAMES;
    struct stack_chunk *chunk = find_or_add(&stack_chunks, &key);
    barrier_var(slot);
    if (!chunk || slot >= STACK_CHUNK_FRAMES)
        return false;
    chunk->frames[slot] = walk->frame;
    return true;
}

INLINE bool note_frame(struct stack_walk *walk) {
    if (walk->storing) {
        if (!store_frame(walk))
            return false;
    } else {
        __u64 number = walk->frame >> FRAME_ADDRESS_BITS;
        bool run_address = number == 0 || number == FRAME_UNREAD;
        walk->met_unread |= number >= FRAME_UNREAD;
        walk->hash = unwind_mix(walk->hash + (run_address ? walk->pid : 0), walk->frame);
    }
    walk->depth++;
    return true;
}

// The entry points of the loaders, and musl's _start, have no rule to say that they are outermost.
INLINE bool at_process_start(const struct stack_walk *walk) {
    return bpf_get_current_task_btf()->mm->start_stack - walk->cursor.sp <= START_FRAME_BYTES;
}

// Notes the cursor's frame, and moves to its caller.
INLINE enum unwind_result advance(struct stack_walk *walk) {
    struct unwind_cursor *cursor = &walk->cursor;
    if (cursor->ip % SMALLEST_PAGE == 0)
        stack_see_through_uretprobe(cursor);
    resolve_address(walk);
    if (!ARCH_HAS_LINK_REGISTER && cursor->sp <= walk->entry_sp)
        return unwind_step_within(cursor, walk->rule, walk->entry_sp);
    walk->entry_sp = 0; // A signal frame may lead to a lower stack.
    if (!note_frame(walk))
        return UNWIND_CUT;
    if (walk->rule.base == UNWIND_NO_RULE && at_process_start(walk))
        return UNWIND_COMPLETE;
    return unwind_step(cursor, walk->rule);
}

// Returns whether one was due.
SHARED int stack_note_python(struct stack_walk *walk) {
    if (!wants_stacks() || !walk || !next_python_frame(walk))
        return false;
    if (!note_frame(walk)) {
        walk->result = UNWIND_CUT;
        walk->has_python = false;
    }
    return true;
}

static long walk_step(__u32 round, struct stack_walk **context) {
    (void)round;
    struct stack_walk *walk = *context;
    if (walk->has_python && stack_note_python(walk))
        return GO_ON;
    if (walk->result != UNWIND_MORE)
        return STOP;
    walk->left_ip = unwind_address(&walk->cursor);
    walk->left_sp = walk->cursor.sp;
    walk->result = advance(walk);
    if (++walk->native_steps == STACK_MAX_DEPTH && walk->result == UNWIND_MORE)
        walk->result = UNWIND_CUT;
    return GO_ON;
}

// Another thread's frames can be read only by a program that may sleep, which has listed them.
SHARED int stack_list_python(struct stack_walk *walk) {
    if (wants_stacks() && walk && !walk->cursor.copy.size)
        list_python_frames(walk, bpf_get_current_task_btf(), true);
    return 0;
}

// This takes three of the kernel's eight call frames.
SHARED int stack_run(struct stack_walk *walk, int storing) {
    if (!wants_stacks() || !walk)
        return 0;
    if (!storing) {
        note_layout(walk);
        walk->met_unread = false;
    }
    walk->entry_sp = walk->skipped_sp;
    walk->cursor.ip = walk->ip;
    walk->cursor.sp = walk->sp;
    walk->cursor.fp = walk->fp;
    walk->cursor.fp2 = walk->fp2;
    walk->cursor.fp_saved = walk->cursor.fp2_saved = walk->cursor.sp_is_guess = false;
    walk->cursor.window_at = NO_WINDOW;
    walk->cursor.returning = walk->entry_sp && walk->sp > walk->entry_sp;
    walk->hash = walk->depth = walk->native_steps = 0;
    walk->left_ip = walk->left_sp = ~0ULL;
    walk->result = UNWIND_MORE;
    walk->storing = storing;
    repeat(STACK_MAX_DEPTH + PYTHON_MAX_ENTRIES, walk_step, &walk);
    if (walk->lacks_python)
        walk->result = UNWIND_CUT;
    return 0;
}

// Walks and stores a stack of the current thread. Returns its ID; 0 when there is no room for it.
INLINE __u64 stack_take(struct stack_walk *walk) {
    stack_list_python(walk);
    stack_run(walk, 0);
    walk->id = (unwind_mix(walk->hash, walk->result) | 1ULL << 63) & ~(__u64)STACK_SPARE_BITS;
    struct stack_chunk *head = bpf_map_lookup_elem(&stack_chunks, ON_STACK(walk->id));
    if (head && head->ready)
        return walk->id;
    if (walk->known_only)
        return 0;
    stack_run(walk, 1);
    head = bpf_map_lookup_elem(&stack_chunks, ON_STACK(walk->id));
    if (!head)
        return 0;
    head->pid = walk->pid;
    head->depth = walk->depth;
    head->complete = walk->result == UNWIND_COMPLETE;
    barrier_release();
    head->ready = true;
    return walk->id;
}

// For a call whose stack is not wanted. Only `pid` need be set.
SHARED int stack_skip(struct stack_walk *walk) {
    if (wants_stacks() && walk)
        note_layout(walk);
    return 0;
}

INLINE void stacks_process_forked(__u32 parent, __u32 child) {
    const void *process = wants_stacks() ? bpf_map_lookup_elem(&unwind_spaces, &parent) : 0;
    if (process)
        bpf_map_update_elem(&unwind_spaces, &child, process, BPF_ANY);
    python_process_forked(parent, child);
}

INLINE void stacks_process_ended(__u32 pid) {
    if (wants_stacks())
        bpf_map_delete_elem(&unwind_spaces, &pid);
    python_process_ended(pid);
}

#endif
