// The layouts that released programs rely on. scripts/check-abi compares every member's too.
#include "ebprof.h"

#define LAST_AT(type, member, offset) \
    _Static_assert(offsetof(struct ebprof_##type, member) == (offset), "add members at the end")
#define FROZEN(type, size, member, offset)                                          \
    _Static_assert(sizeof(struct ebprof_##type) == (size), "the struct is frozen"); \
    LAST_AT(type, member, offset)

FROZEN(strings, 16, count, 8);
FROZEN(error, 1032, message, 5);
FROZEN(bucket, 16, count, 8);
FROZEN(histogram, 48, buckets, 32);
FROZEN(stack, 24, complete, 16);
FROZEN(heap_totals, 176, lifetimes, 128);

// The rest may grow after the member that was last in release 0.1.
LAST_AT(options, ring_bytes, 320);
LAST_AT(listener_options, context, 40);
LAST_AT(list_options, names_only, 73);
LAST_AT(write_options, heap_stacks, 28);
LAST_AT(diff_options, limit_percent, 32);
LAST_AT(event, live_bytes, 88);
LAST_AT(listed, note, 56);
LAST_AT(finding, remedy, 24);
LAST_AT(profile, heap, 304);
LAST_AT(row, allocator, 360);
LAST_AT(point, p99_ns, 40);
LAST_AT(share, self_ns, 32);
LAST_AT(tree_node, self_ns, 32);
LAST_AT(frame, address, 32);
LAST_AT(call, span, 152);
LAST_AT(mark, tid, 28);
LAST_AT(heap, sample_bytes, 264);
LAST_AT(allocator, totals, 16);
LAST_AT(heap_site, growing, 80);
LAST_AT(heap_function, allocated_bytes, 16);
LAST_AT(heap_point, peak_bytes, 16);
LAST_AT(loss, advice, 16);
LAST_AT(target, exited, 32);
LAST_AT(setting, value, 8);
LAST_AT(cost, ns, 8);
