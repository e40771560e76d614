// The size of the block that strdup() and its kin ask for.
#ifndef EBPROF_BPF_FEATURE_HEAP_STRING_SIZE_H
#define EBPROF_BPF_FEATURE_HEAP_STRING_SIZE_H

#include "bpf/calls/thread.h"

enum { STRING_PIECE_BYTES = 256, MAX_STRING_PIECES = 1 << 20 };

struct string_search {
    char *piece;
    __u64 *length; // Not on the stack, where the verifier would follow it through every round.
    __u64 start, limit;
};

// No piece crosses a page, so one byte brings in all of it. What cannot be read ends the string.
static long string_step(__u32 round, struct string_search *search) {
    (void)round;
    __u64 address = search->start + *search->length;
    __u64 size = STRING_PIECE_BYTES - address % STRING_PIECE_BYTES;
    bpf_copy_from_user(search->piece, 1, (const void *)address);
    long read = bpf_probe_read_user_str(search->piece, size, (const void *)address);
    if (read <= 0)
        return STOP;
    // The helper puts a NUL in place of the last byte, whatever that is.
    char last = 0;
    if ((__u64)read == size)
        read_user(&last, 1, address + size - 1);
    *search->length += read - !last;
    return last && *search->length < search->limit ? GO_ON : STOP;
}

// Leaves it in the thread's scratch space. The unwinder's window is free between walks.
SHARED int find_string_size(struct thread *thread, __u64 start, __u64 limit) {
    if (!settings.heap || !thread)
        return 0;
    _Static_assert(STRING_PIECE_BYTES <= sizeof thread->walk.cursor.window, "it must fit");
    __u64 *length = &thread->scratch[0];
    struct string_search search = {(char *)thread->walk.cursor.window, length, start, limit};
    *length = 0;
    repeat(MAX_STRING_PIECES, string_step, &search);
    *length = start ? (*length < limit ? *length : limit) + 1 : 0;
    return 0;
}

#endif
