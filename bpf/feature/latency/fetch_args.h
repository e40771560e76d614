// Reads the arguments and results that --by and --value name.
#ifndef EBPROF_BPF_FEATURE_LATENCY_FETCH_ARGS_H
#define EBPROF_BPF_FEATURE_LATENCY_FETCH_ARGS_H

#include "bpf/calls/thread.h"

// At a function's entry, with the cursor there.
INLINE __u64 read_argument(const struct thread *thread, __u32 index, int go) {
    __u32 in_registers = go ? GO_REGISTER_ARGUMENTS : REGISTER_ARGUMENTS;
    __u64 bounded = index;
    barrier_var(bounded);
    if (bounded < GO_REGISTER_ARGUMENTS && index < in_registers)
        return thread->registers.arguments[bounded];
    return stack_argument(entry_sp(thread), index - in_registers);
}

INLINE __u64 read_fetch_arg(const struct thread *thread, struct fetch_arg fetch_arg, int go) {
    __u64 value = thread->registers.results[0];
    if (fetch_arg.source == FETCH_THREAD)
        return thread->cursor.tid;
    if (fetch_arg.source == FETCH_PROCESS)
        return thread->pid;
    if (fetch_arg.source == FETCH_ARGUMENT)
        value = read_argument(thread, fetch_arg.index, go);
    if (fetch_arg.type == FETCH_I32)
        return (__u64)(__s64)(__s32)value;
    return fetch_arg.type == FETCH_U32 ? (__u32)value : value;
}

// Puts a string in the thread's `category`. A Go string has a length; a C string is given ~0.
SHARED int read_string(struct thread *thread, __u64 address, __u64 length) {
    if (!settings.strings || !thread)
        return 0;
    char *text = thread->category.text;
    if (length != ~0ULL) {
        if (length >= CATEGORY_TEXT_SIZE)
            length = CATEGORY_TEXT_SIZE - 1;
        barrier_var(length);
        return bpf_copy_from_user(text, length % CATEGORY_TEXT_SIZE, (const void *)address) == 0;
    }
    if (bpf_probe_read_user_str(text, CATEGORY_TEXT_SIZE, (const void *)address) > 0)
        return 1;
    // Bring in its pages. It may end before the second, which need not exist.
    char byte;
    if (bpf_copy_from_user(&byte, 1, (const void *)address))
        return 0;
    if (bpf_probe_read_user_str(text, CATEGORY_TEXT_SIZE, (const void *)address) > 0)
        return 1;
    bpf_copy_from_user(&byte, 1, (const void *)(address + CATEGORY_TEXT_SIZE - 1));
    return bpf_probe_read_user_str(text, CATEGORY_TEXT_SIZE, (const void *)address) > 0;
}

// The ID for a value of the frame's row. The thread's `category` has its text.
SHARED int category_of(struct thread *thread, struct frame *frame, __u64 value) {
    struct row *row = thread && frame ? row_at(frame->row) : 0;
    if (!settings.fetch_args || !row)
        return CATEGORY_OTHER;
    struct category_key key = {value, EPOCH_ROW(frame->epoch, frame->row)};
    struct category *category = bpf_map_lookup_elem(&categories, &key);
    if (category)
        return (int)category->id;
    if (row->category_tickets >= settings.max_categories)
        return CATEGORY_OTHER;
    __u32 ticket = __sync_fetch_and_add(&row->category_tickets, 1);
    thread->category.id = CATEGORY_FIRST + ticket;
    if (row->by.source == FETCH_THREAD)
        bpf_get_current_comm(thread->category.text, COMM_SIZE);
    if (row->by.source == FETCH_PROCESS)
        read_process_comm(thread->category.text);
    // Linux 6.1 takes a value from a map's memory, but not through a function's argument.
    struct thread *stored = bpf_task_storage_get(&threads, bpf_get_current_task_btf(), 0, 0);
    if (stored && ticket < settings.max_categories)
        bpf_map_update_elem(&categories, &key, &stored->category, BPF_NOEXIST);
    category = bpf_map_lookup_elem(&categories, &key);
    return category ? (int)category->id : CATEGORY_OTHER;
}

INLINE __u16 read_category(struct thread *thread, struct frame *frame, struct fetch_arg by) {
    int go = frame->flags & FRAME_GO;
    __u64 value = read_fetch_arg(thread, by, go);
    if (!settings.strings || by.type != FETCH_STRING)
        return category_of(thread, frame, value);

    __u64 length = ~0ULL;
    if (go)
        length = by.source == FETCH_RESULT ? thread->registers.results[1]
                                           : read_argument(thread, by.index + 1, go);
    if (!value && !go)
        return CATEGORY_NULL;
    __u64 *words = (__u64 *)thread->category.text;
    for (__u32 i = 0; i < CATEGORY_TEXT_SIZE / 8; i++)
        words[i] = 0;
    if (!read_string(thread, value, length))
        return CATEGORY_BAD_POINTER;
    __u64 hash = 0;
    for (__u32 i = 0; i < CATEGORY_TEXT_SIZE / 8; i++)
        hash = mix(hash + i, words[i]);
    return category_of(thread, frame, hash);
}

// Sets the frame's category and value: those from the result at its exit, the others at its entry.
SHARED int read_fetch_args(struct thread *thread, struct frame *frame, int at_exit) {
    struct row *row = thread && frame ? row_at(frame->row) : 0;
    if (!settings.fetch_args || !row)
        return 0;
    if (!at_exit)
        frame->category = frame->value = 0;
    struct fetch_arg by = row->by, value = row->value;
    if (value.source != FETCH_NONE && (value.source == FETCH_RESULT) == at_exit)
        frame->value = read_fetch_arg(thread, value, frame->flags & FRAME_GO);
    if (by.source != FETCH_NONE && (by.source == FETCH_RESULT) == at_exit) {
        begin_work(thread);
        frame->category = read_category(thread, frame, by);
        end_work(thread);
    }
    return 0;
}

#endif
