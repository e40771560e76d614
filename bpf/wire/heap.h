// What the heap's maps and ring hold. Shared by BPF and user space.
#ifndef EBPROF_BPF_WIRE_HEAP_H
#define EBPROF_BPF_WIRE_HEAP_H

#include "base/heap_role.h"
#include "bpf/wire/core.h"
#include "bpf/wire/unwind.h"

enum {
    HEAP_SHORT_LIVED_NS = 1000000,
    HEAP_WHOLE = HEAP_MAX_ALLOCATORS, // The gauge of all that make up the heap.
    // A site's key is a stack's ID with the allocator in these bits. The allocator alone is the
    // key of a site that always exists, and takes what finds no room.
    HEAP_SITE_ALLOCATOR = 31,
    HEAP_SITE_NONE = 32, // In a block whose stack was not sampled.
};

// A pool may hand out the very address that it has from malloc, so each has an arena of its own.
struct heap_block_key {
    __u64 address;
    __u32 process, arena;
};
_Static_assert(sizeof(struct heap_block_key) == sizeof(__u64) + 2 * sizeof(__u32), "no padding");

// All that make up the heap share one, so that `free` matches `new`.
INLINE __u32 heap_arena(__u32 allocator) {
    return allocator < HEAP_MMAP ? 0 : allocator;
}

struct heap_block {
    __u64 bytes, born_ns, site;
    // The map has room for these only with `has_parts`. Each is 0 for none.
    __u64 label;  // The key of a part.
    __u64 inside; // The key of a link.
};

// A site's key is also XORed with that of its label, which has none of these bits.
#define HEAP_NOT_IN_LABEL (1ULL << 63 | STACK_SPARE_BITS)

enum { HEAP_MAX_LINKS = 16 };

// The blocks with one label, or those allocated inside one category of a function.
struct heap_part {
    __u64 allocations, allocated_bytes, frees, lifetimes_ns, longest_ns, peak_bytes;
    __u64 live_blocks, live_bytes;
    __u64 value;    // What its source read, or the hash of that.
    __u32 epoch;    // Of the first six members. A label outlasts a reset, and a category does not.
    __u32 row;      // Of the function, or the allocator's function. It is set last.
    __u16 category; // For a label, CATEGORY_NONE unless its source could not be read.
    __u8 arena;
    __u8 is_label;
    __u32 unused;
};

// One of the categories that a block was allocated inside, from the outermost inwards. Blocks with
// the same ones share their links.
struct heap_link {
    __u64 part, next;
    __u64 innermost_part;
    __u64 epoch;
};

// Under sampling, a block's stack is taken once in so many times, and stands for so many blocks.
INLINE __u64 heap_sample_weight(__u64 bytes, __u64 sample_bytes) {
    return bytes >= sample_bytes ? 1 : sample_bytes / (bytes ? bytes : 1);
}

// An allocator call, from entry to return.
struct heap_call {
    __u64 bytes, pointer;
    __u64 slot;            // Where an indirect call stores its block.
    struct heap_block old; // Taken from the accounting; `born_ns` is 0 if there was none.
    __u64 new_bytes;       // What the `new` around it, or this one, is after; otherwise 0.
    __u32 within;          // A bit for each arena that has a call under way, this one's too.
    bool counts;
};

// With the heap probed, this follows each frame of an open call in its maps.
struct heap_frame {
    struct heap_call call;
    __u64 site;
    __u64 outer_function; // The key of the nearest caller that is the outermost call of its row.
    __u64 label, inside;
    __u32 fetch_set;
    bool is_shadowed; // A search for categories has met an inner call of its row.
    bool outermost_of_row;
    __u8 mapping_flags;
    bool reserves;
};

struct heap_site {
    __u64 allocations, allocated_bytes, live_blocks, live_bytes, short_lived;
    __u64 births_us; // The sum over its live blocks; it wraps.
    __u64 label;
};

// For each CPU and allocator.
struct heap_counts {
    __u64 allocations, allocated_bytes, frees, freed_bytes, unknown_frees, failed;
};

struct heap_amount {
    __u64 bytes, blocks;
};

// Shared by all CPUs, since their peaks would not add up.
struct heap_gauge {
    struct heap_amount held;   // By processes that run.
    struct heap_amount leaked; // By processes that have exited.
    __u64 moved_us;
    // Of the bytes held. User space takes these, and leaves 0.
    __u64 recent_peak, recent_area; // The area is in bytes times microseconds.
    __u64 padding;
};

// A process from one exec to the next.
struct heap_process {
    __u64 serial;
    __u64 all_blocks; // Summed when it ends.
    struct heap_amount held[HEAP_MAX_ALLOCATORS];
};

enum heap_loss {
    HEAP_LOST_BLOCK,
    HEAP_LOST_STACK,
    HEAP_LOST_CODE,
    HEAP_LOST_FREE,
    HEAP_LOST_CALL,
    HEAP_LOST_FREE_ALL,
    HEAP_LOST_SOURCE,
    HEAP_LOST_PART,
    HEAP_LOST_EVENT,
    HEAP_LOST_MAPPING,
    HEAP_LOSSES,
};

// Fixed before loading.
struct heap_settings {
    __u64 sample_bytes;
    __u64 has_parts; // Some allocator has a label, or some function categories.
};

// Mapped into user space.
struct heap_shared {
    struct heap_gauge gauges[HEAP_WHOLE + 1];
    __u64 lost[HEAP_LOSSES];
    __u64 last_serial;
};

// The histograms are categories of the row NO_ROW: these two for each allocator in turn.
enum heap_histogram { HEAP_SIZES, HEAP_LIFETIMES, HEAP_HISTOGRAMS };

enum heap_action {
    HEAP_ALLOCATED,
    HEAP_FREED,
    HEAP_FREED_UNKNOWN,
    HEAP_FAILED,
    // User space keeps the account of mappings, since it takes a search by range.
    HEAP_MAPPED,
    HEAP_UNMAPPED,
    HEAP_REMAPPED,
    HEAP_MAP_FAILED,
    HEAP_REMAP_FAILED,
    // With the process's live blocks in `bytes`.
    HEAP_EXITED,
    HEAP_EXECUTED,
};

struct heap_event {
    __u8 action, allocator;
    __u8 paused : 1, anonymous : 1, keeps_old : 1; // Of a mapping.
    __u8 lays_out : 1; // It only reserves addresses, or is put at a fixed one.
    __u32 process;
    __u64 since_ns; // When a freed block was born, or mremap was entered.
    __u64 address, bytes, site;
    union {
        __u64 live_bytes;
        __u64 old_bytes;
    };
    union {
        __u64 old_address;
        __u64 anonymous_pages; // At an exit, as are the next; 0 if the kernel has let go of them.
    };
    __u32 code_pages, stack_pages;
};

struct heap_record {
    struct event event;
    struct heap_event heap;
};

// With `has_parts`, this follows each record.
struct heap_event_parts {
    struct heap_event_part {
        __u64 key, live_bytes, peak_bytes;
    } label, category; // The innermost.
};

#endif
