// What the unwinder's maps hold. Shared by BPF and user space.
#ifndef EBPROF_BPF_WIRE_UNWIND_H
#define EBPROF_BPF_WIRE_UNWIND_H

#include "bpf/helpers/compiler.h"

enum {
    STACK_MAX_DEPTH = 512,   // Of native frames.
    STACK_CHUNK_FRAMES = 55, // With the kernel's header, a chunk fills 512 bytes.
    STACK_SPARE_BITS = 63,   // These are 0 in a stack's ID.
    UNWIND_MAPPING_BITS = 12,
    UNWIND_ROW_BITS = 24,
    UNWIND_PAGE_ROWS = 256,
    UNWIND_CACHE_BITS = 14,
    UNWIND_NAME_SIZE = 64,
};

// How to find the caller's stack pointer (the CFA); binary/frames.h explains each. FP stands for
// the frame pointer, and FP2 for the second register in which code keeps its frame. A processor
// that has a link register has that for FP2.
enum unwind_base {
    UNWIND_NO_RULE,
    UNWIND_SP,
    UNWIND_FP,
    UNWIND_FP_SAVED,
    UNWIND_FP2,
    UNWIND_SP_SAVED,
    UNWIND_PLT,
    UNWIND_RECORD,
    UNWIND_CGO_CALL,
    UNWIND_SIGNAL,
    UNWIND_OUTERMOST,
};

enum unwind_saved_fp { UNWIND_FP_UNCHANGED, UNWIND_FP_AT_CFA, UNWIND_FP_AT_FP, UNWIND_FP_LOST };

// Where the return address is, if calls leave it in a register. Saved, it is the word after the one
// at `fp_offset`, which in a large frame counts from the base and not from the CFA.
enum unwind_link { UNWIND_LINK_UNCHANGED, UNWIND_LINK_NEAR_CFA, UNWIND_LINK_NEAR_BASE };

enum {
    UNWIND_FP2_LOST = 0xff,
    UNWIND_ADDEND_BITS = 12, // With UNWIND_SP_SAVED, the addend is in the low bits of the offset.
};

union unwind_rule {
    struct {
        __s32 offset;
        __s16 fp_offset;
        __u8 base : 4, saved_fp : 4;
        // How many words below the CFA it is saved; 0 if it is unchanged. Or an unwind_link.
        __u8 fp2_slot;
    };
    __u64 bits;
};

// An item of a sorted table that is kept in a hash map, so that it takes only the room it needs.
struct unwind_key {
    __u32 table, index;
};
_Static_assert(sizeof(struct unwind_key) == 2 * sizeof(__u32), "no padding");

// The table is an object's number. Starts count from the object's first row.
struct unwind_page {
    __u32 starts[UNWIND_PAGE_ROWS];
    union unwind_rule rules[UNWIND_PAGE_ROWS];
};

// The table is a space: the code of a process at one time. A space never changes, so nothing that
// was cached of it goes stale. Forked children share their parent's.
struct unwind_mapping {
    __u64 start, end, bias;
    __u64 first_row; // An ELF address.
    __u32 object, rows;
    __u64 inode;
};

struct unwind_process {
    __u64 code_pages; // The kernel's count of its executable pages, when last seen.
    __u32 space;      // 0 until it has been read.
    __u32 layout;     // 0 while its code is just that space's; a new number at each change.
};

// A file that a walk has met before user space had read it.
struct unread_file {
    __u64 number;
    char name[UNWIND_NAME_SIZE];
};

struct unwind_cached {
    __u64 check, frame;
    union unwind_rule rule;
    __u64 padding; // So that no entry spans two cache lines.
};

// A frame is an object's number over an ELF address, and so means the same in every process. With
// the number 0 it is a run address. It points into the call instruction, not past it.
// Numbers past FRAME_UNREAD are those of unread files, over an offset in the file. FRAME_UNREAD
// itself is over a run address whose file could not be told.
enum {
    FRAME_ADDRESS_BITS = 48,
    FRAME_MAX_OBJECTS = 0xbffe,
    FRAME_PYTHON, // See python.h.
    FRAME_UNREAD,
    FRAME_MAX_UNREAD = 0x10000 - FRAME_UNREAD,
};
#define FRAME_ADDRESS_MASK ((1ULL << FRAME_ADDRESS_BITS) - 1)

// Chunk N of a stack has the key ID + N. Only the first has the members before `frames`.
struct stack_chunk {
    __u32 pid; // In which process to look for run addresses.
    __u16 depth;
    __u8 complete;
    __u8 ready; // Set last.
    __u64 frames[STACK_CHUNK_FRAMES];
};

INLINE __u64 unwind_mix(__u64 hash, __u64 value) {
    hash = (hash ^ value) * 0x9e3779b97f4a7c15ULL;
    return hash ^ (hash >> 29);
}

// Never 0. It leaves out the device and the high bits of the inode, which an overlay changes.
INLINE __u64 unwind_file_id(__u32 inode, __u64 size, __u64 modified_s, __u64 modified_ns) {
    return unwind_mix(unwind_mix(unwind_mix(unwind_mix(1, inode), size), modified_s), modified_ns) |
           1;
}

#endif
