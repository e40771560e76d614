// Runs the programs that read sources, and gives IDs to what they find. The cursor must be at the
// call, and the thread's `saved` must hold the registers.
#ifndef EBPROF_BPF_CALLS_FETCH_H
#define EBPROF_BPF_CALLS_FETCH_H

#include "bpf/calls/thread.h"

ARRAY_MAP(fetches, struct fetch, 1, 0);
ARRAY_MAP(fetch_sets, struct fetch_set, 1, 0);

// The verifier wants each access to the context at a constant offset.
INLINE void save_all_registers(struct thread *thread, const struct pt_regs *regs) {
#pragma unroll
    for (int i = 0; i < SAVED_REGISTERS; i++)
        thread->saved.words[i] = ((const volatile __u64 *)regs)[i];
}

// Null if the set has nothing for that use.
INLINE const struct fetch *fetch_for(__u32 set_id, __u64 use) {
    const struct fetch_set *set = bpf_map_lookup_elem(&fetch_sets, &set_id);
    barrier_var(use);
    __u32 id = set && use < FETCH_USES ? set->programs[use] : 0;
    return id ? bpf_map_lookup_elem(&fetches, &id) : 0;
}

INLINE int follow_pointer(struct fetched *fetched, const struct fetch_step *step, __u64 *slot) {
    __u64 operation = step->operation, number = fetched->number;
    __u64 pointer = operation == FETCH_ADD_LOADED ? *slot : number;
    __u64 address = pointer + step->operand;
    if (!pointer)
        return CATEGORY_NULL;
    __u64 loaded = 0; // The kernel checks a copy to the stack far sooner than one to a map.
    if (operation != FETCH_FOLLOW &&
        bpf_copy_from_user(&loaded, ((step->size - 1) & 7) + 1, (const void *)address))
        return CATEGORY_BAD_POINTER;
    if (operation == FETCH_LOAD_ASIDE)
        *slot = loaded;
    else
        fetched->number = loaded + (operation == FETCH_FOLLOW       ? address
                                    : operation == FETCH_ADD_LOADED ? number
                                                                    : 0);
    return CATEGORY_NONE;
}

INLINE int take_step(struct thread *thread, const struct fetch_step *step) {
    struct fetched *fetched = &thread->fetched;
    __u64 number = fetched->number, operation = step->operation, operand = (__s64)step->operand;
    __u64 *slot = &fetched->slots[step->slot % FETCH_SLOTS];
    if (operation >= FETCH_FOLLOW)
        return follow_pointer(fetched, step, slot);
    if (operation == FETCH_ADD_REGISTER) {
        number += saved_word(&thread->saved, operand) * step->size;
    } else if (operation == FETCH_BITS || operation == FETCH_SIGNED_BITS) {
        number = fetch_take_bits(step, number);
    } else if (operation == FETCH_SET_ASIDE) {
        *slot = number;
        number = 0;
    } else if (operation == FETCH_AT_MOST) {
        number = number < operand ? number : operand;
    } else if (operation == FETCH_CHECK_INDEX || operation == FETCH_CHECK_END) {
        if (operand + (operation == FETCH_CHECK_END ? number : 0) >= *slot)
            return CATEGORY_OUT_OF_RANGE;
    } else {
        number += (operand << (step->size & 63)) + (operation == FETCH_ADD_SP ? entry_sp(thread)
                                                    : operation == FETCH_ADD_START
                                                        ? thread->cursor.function
                                                    : operation == FETCH_ADD_KEPT ? fetched->kept
                                                                                  : 0);
    }
    fetched->number = number;
    return CATEGORY_NONE;
}

// Leaves the number in the thread's `fetched`. Returns CATEGORY_NONE, or the category that says why
// there is none; so do fetch_text() and fetch_key().
INLINE int take_steps(struct thread *thread, const struct fetch *fetch) {
    if (fetch->kind == FETCH_UNAVAILABLE)
        return CATEGORY_UNAVAILABLE;
    thread->fetched.number = 0;
#pragma nounroll
    for (__u32 i = 0; i < FETCH_STEPS && i < fetch->step_count; i++) {
        barrier(); // With the number in memory, the verifier sees one state after any step.
        int failure = take_step(thread, &fetch->steps[i]);
        if (failure)
            return failure;
    }
    return CATEGORY_NONE;
}

SHARED int fetch_number(struct thread *thread, const struct fetch *fetch) {
    return settings.fetch_args && thread && fetch ? take_steps(thread, fetch)
                                                  : CATEGORY_UNAVAILABLE;
}

// `size` has room for the NUL.
INLINE bool read_terminated(__u8 *text, __u64 size, __u64 address) {
    if (bpf_probe_read_user_str(text, size, (const void *)address) > 0)
        return true;
    // Bring in its pages. It may end before the second, which need not exist.
    if (bpf_copy_from_user(text, 1, (const void *)address))
        return false;
    if (bpf_probe_read_user_str(text, size, (const void *)address) > 0)
        return true;
    bpf_copy_from_user(text, 1, (const void *)(address + size - 1));
    return bpf_probe_read_user_str(text, size, (const void *)address) > 0;
}

// Copies a text up to its NUL, and returns its hash.
INLINE __u64 copy_text(__u64 *to, const __u64 *from) {
    const __u64 ones = ~0ULL / 0xff;
    __u64 hash = 0;
#pragma nounroll
    for (__u32 i = 0; i < FETCH_TEXT_BYTES / 8; i++) {
        __u64 word = from[i], ends = (word - ones) & ~word & ones << 7;
        word &= (ends & -ends) - 1;
        to[i] = word;
        hash = mix(hash + i, word);
        if (ends)
            break;
    }
    return hash;
}

// Takes the shaper's input as the thread's `category`, and puts its hash in `fetched`.
INLINE void keep_text(struct thread *thread, int shapes) {
    struct shaper *shaper = &thread->fetched.shaper;
    const __u8 *text = shaper->input;
    if (settings.shapes && shapes) {
        shape_text(shaper);
        text = shaper->output;
    }
    thread->fetched.number = copy_text((__u64 *)thread->category.text, (const __u64 *)text);
}

// Reads a string of up to `limit` bytes into the thread's `category`, and its hash into `fetched`.
// One with no length of its own is given ~0. What was read before shaping is the shaper's input.
SHARED int fetch_text(struct thread *thread, __u64 address, __u64 length, __u64 limit, int shapes) {
    if (!settings.strings || !thread)
        return CATEGORY_UNAVAILABLE;
    struct shaper *shaper = &thread->fetched.shaper;
    __u64 size = length < limit ? length : limit;
    barrier_var(size);
    if (size > FETCH_SHAPED_BYTES)
        return CATEGORY_UNAVAILABLE;
    // A length past the limit may be a way to say that there is none.
    if ((length == ~0ULL || bpf_copy_from_user(shaper->input, size, (const void *)address)) &&
        (length <= limit || !read_terminated(shaper->input, size + 1, address)))
        return CATEGORY_BAD_POINTER;
    shaper->input[size] = 0;
    keep_text(thread, shapes);
    return CATEGORY_NONE;
}

// Does nothing for a kind that is not of the task.
INLINE void fetch_task_key(struct thread *thread, __u32 kind) {
    struct fetched *fetched = &thread->fetched;
    if (kind == FETCH_THREAD || kind == FETCH_PROCESS)
        fetched->number = kind == FETCH_THREAD ? thread->cursor.tid : thread->pid;
    if (kind == FETCH_CGROUP)
        fetched->number = current_cgroup_id();
}

// Reads a source of any kind as a key for category_of().
INLINE int fetch_key(struct thread *thread, const struct fetch *fetch) {
    struct fetched *fetched = &thread->fetched;
    __u32 kind = fetch->kind;
    int failure = fetch_number(thread, fetch);
    fetch_task_key(thread, kind);
    if (failure || !settings.strings || kind < FETCH_TERMINATED)
        return failure;
    __u64 address = fetched->number, length = kind == FETCH_TERMINATED ? ~0ULL
                                              : kind == FETCH_ARRAY    ? fetch->text_limit
                                                                    : fetched->slots[SLOT_LENGTH];
    if (!address && (kind != FETCH_SLICE || length))
        return CATEGORY_NULL;
    if (kind == FETCH_LIBCXX_STRING) {
        __u64 *words = (__u64 *)fetched->shaper.input;
        if (bpf_copy_from_user(words, 3 * sizeof *words, (const void *)address))
            return CATEGORY_BAD_POINTER;
        length = words[0] & 1 ? words[1] : (words[0] & 0xff) >> 1;
        address = words[0] & 1 ? words[2] : address + 1;
    }
    return fetch_text(thread, address, length, fetch->text_limit, fetch->shapes);
}

// The ID in a row for the key in the thread's `fetched`, which is of that kind. It is
// CATEGORY_OTHER once the row has its fill.
SHARED int category_of(struct thread *thread, __u32 epoch_row, __u32 kind) {
    if (!settings.fetch_args || !thread)
        return CATEGORY_OTHER;
    struct category_key key = {thread->fetched.number, epoch_row};
    struct category *category = bpf_map_lookup_elem(&categories, &key);
    if (category)
        return (int)category->id;
    struct row *row = row_at(epoch_row % MAX_ROWS);
    if (!row || row->category_tickets >= settings.max_categories)
        return CATEGORY_OTHER;
    __u32 ticket = __sync_fetch_and_add(&row->category_tickets, 1);
    thread->category.id = CATEGORY_FIRST + ticket;
    thread->category.kind = kind;
    if (kind == FETCH_THREAD)
        bpf_get_current_comm(thread->category.text, COMM_SIZE);
    if (kind == FETCH_PROCESS)
        read_process_comm(thread->category.text);
    if (kind == FETCH_CGROUP)
        name_current_cgroup();
    // Linux 6.1 takes a value from a map's memory, but not through a function's argument.
    struct thread *stored = bpf_task_storage_get(&threads, bpf_get_current_task_btf(), 0, 0);
    if (stored && ticket < settings.max_categories)
        bpf_map_update_elem(&categories, &key, &stored->category, BPF_NOEXIST);
    category = bpf_map_lookup_elem(&categories, &key);
    return category ? (int)category->id : CATEGORY_OTHER;
}

// A key keeps its ID for the whole epoch, so each thread remembers some.
INLINE __u16 fetch_category(struct thread *thread, const struct fetch *fetch, __u32 epoch_row) {
    int failure =
        fetch->kind == FETCH_NUMBER ? take_steps(thread, fetch) : fetch_key(thread, fetch);
    if (failure)
        return failure;
    __u64 key = thread->fetched.number, index = mix(key, epoch_row);
    barrier_var(index);
    struct recent_category *recent = &thread->fetched.recent[index % RECENT_CATEGORIES];
    if (recent->key != key || recent->epoch_row != epoch_row || recent->id < CATEGORY_FIRST)
        *recent =
            (struct recent_category){key, epoch_row, category_of(thread, epoch_row, fetch->kind)};
    return recent->id;
}

#endif
