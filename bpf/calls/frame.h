// The frame of an open call. This is plain C, so that tests can run it without a kernel.
//
// A frame is found by its stack and its position on that stack, never by thread or by order,
// because fibers and goroutines return on other threads and unwound calls never return at all.
#ifndef EBPROF_BPF_CALLS_FRAME_H
#define EBPROF_BPF_CALLS_FRAME_H

#include "bpf/helpers/basics.h"
#include "bpf/wire/core.h"

enum { FRAME_SLOTS = 4096, FRAME_TALLIES = 32 };

enum frame_flag {
    FRAME_COUNTED = 1 << 0, // Its entry is in the row's stats.
    FRAME_CALLEE = 1 << 1,  // Its time is not its caller's self time.
    FRAME_HOT = 1 << 2,     // The row is busy enough for histograms of this CPU's own.
    FRAME_PART = 1 << 3,
    FRAME_NODE = 1 << 5,     // `node` is its own, not its caller's.
    FRAME_UNTIMED = 1 << 6,  // Counted as such, for the reason in `loss`, until an exit is seen.
    FRAME_TALLIED = 1 << 14, // A feature wants to know, under `tally`, if it is abandoned.

    FRAME_MET_UNWINDER = 1 << 15,    // A throw, a panic or a longjmp began beneath it.
    FRAME_CLOCKED = 1 << 24,         // It has `clock` and `waited`.
    FRAME_COUNTED_WAITS = 1 << 25,   // It has `counted_waits`.
    FRAME_IN_SKIPPED_LOOP = 1 << 23, // It is, or is inside, a warm-up call of the root.
    FRAME_HAS_KEY = 1 << 4,          // `category_key` is the number that was read.
    FRAME_READS_RESULT = 1 << 29,
    FRAME_HAS_TEXT = 1 << 30, // In `call_texts`.

    FRAME_PYTHON_CALL = 1 << 18, // It has `python`.
    FRAME_SUSPENDED = 1 << 19,
    FRAME_RESUMED = 1 << 20,
    FRAME_DELEGATES = 1 << 21, // What it awaits has just yielded.
    FRAME_PICKS_CALLEES = 1 << 22,

    // Only on the first of the frames that tail calls have put at one position.
    FRAME_URETPROBE = 1 << 7,
    FRAME_TAILED = 1 << 8,
    FRAME_MAY_JUMP = 1 << 16, // The last of them has tail jumps, which may have no probes.
    FRAME_AT_SITES = 1 << 17, // A return site will see them return, and perhaps nothing else.
    FRAME_BLIND = 1 << 9,     // The tail jump's target is unknown.
    FRAME_LOOPING = 1 << 10,
    FRAME_JUMPING = 1 << 12,      // It has yet to arrive where a direct tail jump goes.
    FRAME_PLACEHOLDER = 1 << 11,  // It only carries FRAME_LOOPING.
    FRAME_CALL_WATCHED = 1 << 13, // A new call from the same place would pass an EDGE_CALL.
};

struct suspension {
    __u64 start, ns, stack;
};

struct python_call {
    __u64 frame, code;                  // The interpreter's.
    __u16 previous_offset, code_offset; // Of those two in any such frame.
    __u32 kind;                         // The flag of a code object that can yield; or 0.

    // Only for those. The frame's own sums are of the stretch since it was last resumed.
    __u64 resumed_at, left_at, leaving_cost_ns;
    __u64 earlier_callees_ns, earlier_cost_ns;
    struct suspension longest;
};

struct frame {
    __u64 key;
    __u64 owner; // The address space XOR the key, so that an earlier frame's value matches nothing.
    __u64 parent;   // A key, or 0.
    __u64 above;    // The same, but on its own stack: it differs in a call across cgo.
    __u64 position; // SP at entry; in Go, measured from the top of the stack, which moves.
    __u64 start;
    __u64 callees_ns;
    __u64 cost_ns;      // Of the probes that were hit beneath it.
    __u64 recursive_ns; // Already in the row's total, from inner calls of the same row.
    __u64 outer_rows;   // A Bloom filter of its callers' rows.
    __u64 outer_call;   // The key of the nearest of them with the same row, or 0.
    __u64 return_address;
    __u64 entry_ip;
    __u64 jump_target; // With FRAME_BLIND or FRAME_JUMPING; 0 if it is not known.
    __u32 row, heap_row;
    __u32 tid, epoch;
    __u32 bias_ns;
    __u32 flags;

    // Set only when the setting that needs them is on.
    __u64 groups, outer_groups;
    __u64 node;
    __u64 chain_ns; // Its row's, at its entry.
    __u64 value, category_key, kept;
    __u32 fetch_set, entry_identity;
    __u64 off_cpu_ns, switches;
    __u64 arguments[REGISTER_ARGUMENTS];
    __u16 category;
    __u16 tail_calls; // Always set: how many more frames share its position.
    __u8 depth;
    __u8 loss;
    __u8 tally;
    __u32 clock;
    __s32 link_offset;           // Always set: as its probe's, until it jumps to other code.
    __u64 waited[CAUSES];        // Its clock's, at its entry.
    __u64 counted_waits[CAUSES]; // Already in the row's causes, like `recursive_ns`.
    struct python_call python;
};

// When it was linked to its present caller.
INLINE __u64 last_entry(const struct frame *frame) {
    return frame->flags & FRAME_RESUMED ? frame->python.resumed_at : frame->start;
}

#define PYTHON_FRAME_UNKNOWN (~0ULL)

// A frame goes in the slot that its key picks, or into a hash table if that is taken. In both,
// user space may add room after it for a feature's own state.
struct frame_slot {
    __u64 spilled;
    struct frame frame;
};

enum stack_kind {
    STACK_THREAD,
    STACK_GOROUTINE,
    STACK_SWITCHING, // A thread's own stack, in a process that has fibers.
    STACK_FIBER,
};

// Where a probe was hit, and the thread's innermost frame.
struct cursor {
    __u64 thread_top;
    __u64 address_space; // Names a process, from one exec to the next.
    __u64 stack;         // The address space, or a name for the goroutine.
    __u64 position;
    __u64 origin; // The address of a position, less that position.
    __u64 now;
    __u64 ip;
    __u64 link;         // The link register, where there is one.
    __u64 python_frame; // The interpreter's innermost, or PYTHON_FRAME_UNKNOWN.
    __u64 ending_call;  // The key of a Python call that may have left the interpreter's stack.
    __u64 function;     // At an entry, where the function starts.
    __u32 tid;
    __u32 kind;
    __u32 generation; // Of the link that fired last.

    // For the steps of a loop.
    __u64 key;
    __u64 dead_position;
    __u32 row;

    bool has_strays; // It may have left frames that cannot be reached from `thread_top`.
    bool has_abandoned;
    __u32 abandoned[FRAME_TALLIES][2]; // By tally, and by whether they had FRAME_UNTIMED.
};

// While one link replaces another, both fire, and the kernel runs the newer first. Returns false
// for the older. Its generation is noted even so: if the newer goes first, it fires alone again.
INLINE bool cursor_takes_hit(struct cursor *cursor, __u64 ip, __u32 generation) {
    bool is_repeat = cursor->generation > generation && cursor->ip == ip;
    cursor->generation = generation;
    cursor->ip = ip;
    return !is_repeat;
}

// What a finished call took, with the probes' cost taken out.
struct timing {
    __u64 duration_ns, callees_ns, recursive_ns;
};

#endif
