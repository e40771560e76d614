// The structs that released programs hold by value. scripts/check-abi compares all the others too.
#include "ebprof.h"

#define FROZEN(type, size, last, offset)                                 \
    _Static_assert(sizeof(struct ebprof_##type) == (size) &&             \
                       offsetof(struct ebprof_##type, last) == (offset), \
                   "the struct is frozen")

FROZEN(strings, 16, count, 8);
FROZEN(error, 1032, message, 5);
FROZEN(bucket, 16, count, 8);
FROZEN(histogram, 48, buckets, 32);
FROZEN(stack, 24, complete, 16);
FROZEN(heap_totals, 176, lifetimes, 128);
