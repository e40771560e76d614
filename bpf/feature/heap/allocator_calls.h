// What a call of an allocator function means for the heap. Compiles as ordinary C too.
//
// A block is forgotten on entry to the call that frees it, and recorded on return from the one that
// makes it. Otherwise another thread could be given its address in between.
#ifndef EBPROF_BPF_FEATURE_HEAP_ALLOCATOR_CALLS_H
#define EBPROF_BPF_FEATURE_HEAP_ALLOCATOR_CALLS_H

#include "bpf/wire/heap.h"

#ifdef __bpf__ // A test includes a platform of its own first.
#include "bpf/feature/heap/accounting.h"
#endif

// An overflow must not pass for a small size, least of all for 0.
INLINE __u64 heap_product(__u64 size, __u64 count) {
    __u64 cross = (size >> 32) * (__u32)count + (count >> 32) * (__u32)size;
    __u64 carry = ((__u64)(__u32)size * (__u32)count) >> 32;
    return (size >> 32 && count >> 32) || (cross + carry) >> 32 ? ~0ULL : size * count;
}

// Every frame takes this from its caller, which may be NULL.
INLINE void heap_inherit(struct heap_call *call, const struct heap_call *outer) {
    call->within = outer ? outer->within : 0;
    call->new_bytes = outer ? outer->new_bytes : 0;
    call->counts = false;
}

// Only an arena's outermost call counts, and the heap's own calls of mmap do not.
INLINE void heap_nest(struct heap_call *call, union heap_role role) {
    __u32 own = 1U << heap_arena(role.allocator);
    __u32 hiding = role.allocator == HEAP_MMAP ? own | 1U << heap_arena(HEAP_GLIBC) : own;
    // A smaller block cannot be the one that `new` is after. It is the exception that `new` is
    // about to throw, or its handler's, and will be freed outside.
    bool aside = role.size && role.allocator < HEAP_MMAP && call->bytes < call->new_bytes;
    call->counts = aside || !(call->within & hiding);
    call->within |= own;
    call->new_bytes = role.kind == HEAP_NEW ? call->bytes : 0;
}

INLINE void heap_call_begin(struct heap_accounts *accounts, struct heap_call *call,
                            union heap_role role) {
    call->old.born_ns = 0;
    call->slot = call->pointer;
    if (role.indirect)
        call->pointer = user_word(call->slot);
    // A nested free is followed too: a handler that `new` calls may free the program's blocks.
    bool frees = role.kind == HEAP_FREE;
    bool replaces = call->counts && (role.kind == HEAP_REALLOCATE || role.kind == HEAP_RESIZE);
    if (!call->pointer || !(frees || replaces))
        return;
    bool known = accounts_take(accounts, call->pointer, &call->old);
    if (frees && known)
        accounts_freed(accounts, call->pointer, &call->old);
    else if (frees && call->counts)
        accounts_freed_unknown(accounts, call->pointer);
}

// The block that the call has made, or 0.
INLINE __u64 heap_call_result(const struct heap_call *call, union heap_role role, __u64 result) {
    if (role.kind == HEAP_ALLOCATE_INTO || role.indirect)
        return (__u32)result ? 0 : user_word(call->slot);
    if (role.kind == HEAP_RESIZE)
        return result >= call->bytes ? call->pointer : 0;
    return result;
}

// `result` is 0 for a call that was unwound.
INLINE void heap_call_end(struct heap_accounts *accounts, struct heap_call *call,
                          union heap_role role, __u64 result) {
    if (!call->counts || role.kind == HEAP_FREE)
        return;
    __u64 address = heap_call_result(call, role, result);
    // Asking for nothing may give nothing, and then realloc has freed its block.
    bool failed = !address && call->bytes;
    bool replaces = call->pointer && (role.kind == HEAP_REALLOCATE || role.kind == HEAP_RESIZE);
    if (failed && call->old.born_ns && !role.frees_if_failed)
        accounts_put_back(accounts, call->pointer, &call->old);
    else if (call->old.born_ns)
        accounts_freed(accounts, call->pointer, &call->old);
    else if (replaces && !failed)
        accounts_freed_unknown(accounts, call->pointer);
    if (address)
        accounts_allocated(accounts, address, call->bytes);
    else if (failed && role.kind != HEAP_RESIZE)
        accounts_failed(accounts, call->bytes);
}

#endif
