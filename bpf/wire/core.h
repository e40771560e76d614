// What the BPF programs and user space both read: settings, the plan, stats and events.
#ifndef EBPROF_BPF_WIRE_CORE_H
#define EBPROF_BPF_WIRE_CORE_H

#include "base/bucket.h"
#include "bpf/arch/arch.h"
#include "bpf/wire/causes.h"
#include "bpf/wire/fetch.h"
#include "bpf/wire/nesting.h"
#include "bpf/wire/points.h"
#include "bpf/wire/python_calls.h"

// User space hashes and compares these types as bytes, so implicit padding does not compile.
#pragma GCC diagnostic push
#pragma GCC diagnostic error "-Wpadded"

enum {
    NO_ROW = 0,
    MAX_ROWS = 1 << 17,
    MAX_GROUPS = 64,
    MAX_SHARDS = 32,
    MAX_TREE_DEPTH = 128,
    COMM_SIZE = 16,
};

// ---- Settings

// Fixed before loading, so the verifier removes the code of whatever is off.
struct settings {
    __u64 warmup;
    __u64 has_root;
    __u64 slow_ns;
    __u64 cgroup_id;
    __u64 causes;        // They can be switched on.
    __u32 pid_namespace; // The inode of ebprof's own. Every PID here is as seen from it.
    __u32 own_pid;
    __u32 row_capacity;
    __u32 shards; // A power of two.
    __u32 max_categories;
    __u32 max_sharded_octaves;
    __u32 first_group_row, group_count;
    __u32 first_span_row, span_count;
    __u32 first_python_row; // The programs hand out the rows from here on.
    __u32 python;           // Python functions are timed.
    char comm[COMM_SIZE];
    __u8 match; // Processes join by cgroup and name, or all of them if neither is set.
    __u8 follow;
    __u8 raw;
    __u8 tree;
    __u8 heap;
    __u8 fetch_args;        // Some source is read.
    __u8 strings;           // Some source may be a string.
    __u8 shares;            // Keep each process's part of each row.
    __u32 shapes;           // Some string is folded.
    __u32 performs_returns; // The kernel lets the programs write registers.
};

enum listening {
    LISTEN_SLOW = 1 << 0,
    LISTEN_HEAP = 1 << 1,
};

enum { TRAP_COSTS = 16 }; // Room for every trap_kind, which user space asserts.

// For one kind of probed instruction.
struct trap_cost {
    __u32 hit_ns;
    // How much of an entry's and its exit's cost falls between their two readings of the clock.
    __u32 bias_ns, uretprobe_bias_ns;
};

// Changed by user space during a run.
struct control {
    __u32 counting;
    __u32 epoch;   // Rises at each reset. Stats of other epochs are ignored.
    __u32 version; // Rises whenever a thread's copy of its process's record may be out of date.
    __u32 listening;
    __u32 tracing;       // A launcher is there to take the signals that ask for a ptrace stop.
    __u32 missed_a_stop; // Set by the programs, as when a thread has blocked those signals.
    __u32 calibrating_tid;
    __u32 library_tid;      // Set while a program that profiles itself is polling on that thread.
    __u32 return_cost_ns;   // Of a uretprobe.
    __u32 step_ns;          // What more a `ret` costs when it cannot be performed after all.
    __u32 finished;         // The run is over: nothing is recorded any more.
    __u32 generation;       // Links of later generations do nothing yet.
    __u32 knows_unwinders;  // Every way to leave a call without returning has a probe.
    __u32 disturbed_levels; // Rows at lower levels may have probes beneath them that will not stay.
    struct trap_cost costs[TRAP_COSTS];
    // Set by the programs, where the warm-up goes by the root.
    __u32 skipped_loops, is_warm;
};

// ---- The plan

enum probe_flag {
    PROBE_ENTRY = 1 << 0,
    PROBE_URETPROBE = 1 << 1, // A uretprobe sees the call's return.
    PROBE_LEARNS = 1 << 2,    // It notes where its calls return, so that probes can go there.
    PROBE_MAY_JUMP = 1 << 3,  // The function has tail jumps.
    PROBE_FORCED = 1 << 4,    // The user asked for the uretprobe, safe or not.
    PROBE_GO = 1 << 5,
    PROBE_PART = 1 << 6,             // Of a .part clone, which continues its function's call.
    PROBE_TAIL_TARGET = 1 << 7,      // A probed function may jump here.
    PROBE_TAIL_CYCLE = 1 << 8,       // Its own tail jumps may lead back here.
    PROBE_NO_RETURN = 1 << 9,        // The return is not watched.
    PROBE_BRANCH = 1 << 10,          // `condition` picks the edge.
    PROBE_RETURN_SITE = 1 << 11,     // It follows a call, and sees that return.
    PROBE_LOADER = 1 << 12,          // The dynamic loader's breakpoint for debuggers.
    PROBE_GO_ARGUMENTS = 1 << 13,    // PROBE_GO says only that it may run on a goroutine.
    PROBE_CALLEE_ENTRY = 1 << 14,    // Of a tail callee that is not probed itself.
    PROBE_INSTANT = 1 << 15,         // Every call that enters here returns at once.
    PROBE_DESTRUCTOR = 1 << 16,      // Its forms call each other, for one object.
    PROBE_SURE_SITE = 1 << 17,       // Only the return of a call to one probed function leads here.
    PROBE_UNWINDER = 1 << 18,        // The entry of a throw, a panic or a longjmp.
    PROBE_STEPPED_RETURN = 1 << 19,  // It is single-stepped, and is no entry.
    PROBE_PERFORMS_RETURN = 1 << 24, // It is on a `ret`, which the program may perform.
    PROBE_POINTER_CALL = 1 << 25,    // User space wants to know where `jump` leads.
    PROBE_PYTHON = 1 << 30,          // It has a `python` part.
    PROBE_MAY_CONTINUE = PROBE_PART | PROBE_DESTRUCTOR,
};

enum edge_action_kind {
    EDGE_NONE,
    EDGE_EXIT,        // The call returns.
    EDGE_CALLEE_EXIT, // The same, for calls that came here by a tail jump only.
    EDGE_LOOP,        // Back to the first instruction, which is then no new call.
    EDGE_TAIL,        // A tail jump whose return is watched.
    EDGE_BLIND_TAIL,  // One whose return is watched only at return sites.
    EDGE_CALL,        // The call before a return site: the last call from there is over.
};

// What happens when control goes one way from a probe.
struct edge_action {
    __s32 distance; // From SP, or the frame pointer, to where SP was at the function's entry.
    __u16 kind;
    __u16 from_fp;
};

// What a probe in the interpreter sees. The kind of each edge is an enum python_action.
struct python_probe {
    __u32 row; // It pays for the probe, and is enabled while all of them are in.
    struct word_operand frame;
    struct edge_action edges[2];
};

// A probed instruction. It never changes while it is attached; the cookie holds its index.
struct probe {
    __u32 row;      // Of the entry. Otherwise the row that pays for the probe.
    __u32 heap_row; // Of the entry to an allocator function.
    __u32 identity; // Stays the same from one plan to the next.
    __u32 flags;
    __u32 fetch_set; // Of the entry.
    __u32 points;    // A hash of its point_table; 0 if it has none.
    __s32 entry_distance;
    __s32 return_site_distance;
    __s32 link_offset; // From SP at the entry to where it saves a link register; 0 if unknown.
    struct jump_operand jump;
    struct python_probe python;
    __u16 entry_bytes;           // From the function's start to this instruction.
    __u16 return_site_bytes;     // From the return address to this instruction.
    struct edge_action edges[2]; // Not taken or unconditional; taken.
    __u16 condition;             // Of a branch, as branch_is_taken() reads it.
    __u16 trap;                  // Picks its costs.
};

// A probe's hits and a caller's calls are counted one time in so many.
enum { HITS_PER_SAMPLE = 8 };

// Where two links overlap, only the later generation acts.
#define PROBE_COOKIE(index, generation) ((__u64)(generation) << 32 | (index))

struct return_site_key {
    __s64 distance; // From the probe of a tail jump or an entry to the return address.
    __u64 identity; // Of that probe.
};

#define IDENTITY_OF_ENTRY (1ULL << 32) // One probe can be both.
// With no distance, and the identity that a probe at a return address would have: that is watched
// for any function. Identities within an object differ as addresses do.
#define IDENTITY_OF_POINTER_CALL (1ULL << 33)

enum return_site_state {
    RETURN_SITE_REQUESTED,
    RETURN_SITE_WATCHED,
    RETURN_SITE_AND_CALL_WATCHED,
    RETURN_SITE_SEEN, // It needed no probe then, and will get one if it does.
};

struct return_site {
    __u32 state;
    __u32 calls; // Sampled.
};

enum row_flag {
    ROW_TIMED = 1 << 0,
    ROW_MARK = 1 << 1,
    ROW_TELLS_START = 1 << 2,
    ROW_TELLS_END = 1 << 3,
    ROW_CALIBRATION = 1 << 4,
    ROW_AT_SITES = 1 << 5,       // Its exits have no probes, or may soon have none.
    ROW_PICKS_CALLEES = 1 << 10, // A Python function whose callees are timed too.
    ROW_ROOT = 1 << 11,

    // It changes what its thread runs, which the scheduler does not see.
    ROW_RUNS_GOROUTINE = 1 << 12, // The one that is its first argument.
    ROW_LEAVES_GOROUTINE = 1 << 13,
    ROW_SWAPS_CONTEXT = 1 << 14,
    ROW_SETS_CONTEXT = 1 << 15,
    ROW_SWITCHES = ROW_RUNS_GOROUTINE | ROW_LEAVES_GOROUTINE | ROW_SWAPS_CONTEXT | ROW_SETS_CONTEXT,
};

#define ROW_DISABLED (~0ULL)

struct row {
    __u64 enabled_at; // Since when all its probes are in. Older frames may have missed their exit.
    __u64 groups;     // A bit for each.
    __u64 slow_floor_ns; // Details of calls that are no slower would be thrown away.
    __u64 warmup_tickets;
    __u64 chain_ns; // See calls/overlap.h.
    __u32 category_tickets;
    __u32 flags;
    __u32 heap_role;
    __u16 spans_begun, spans_ended;         // A bit for each.
    struct python_source python_sources[2]; // For its categories and its value.

    // Set by the programs.
    __u64 uretprobe_failed;
    __u32 met_unwinder, lost_a_caller;
    struct nesting nesting;
};

enum process_flag {
    PROCESS_SWITCHES_STACKS = 1 << 0,
    PROCESS_LISTED = 1 << 1,      // A target whatever its name and cgroup.
    PROCESS_UNANNOUNCED = 1 << 2, // An event about it was dropped, so CONTROL_JOINED is to follow.
};

struct process_record {
    __u32 flags;
};

// Addresses that must hold a breakpoint when a process exits. A 0 ends them.
enum { EXIT_CHECK_PROBES = 256 };
struct exit_check {
    __u64 addresses[EXIT_CHECK_PROBES];
};

// ---- Stats

// One for each row, shard and parity of the epoch.
struct counters {
    __u64 entries;
    __u64 untimed;
    __u64 warmup_calls;
    __u64 stepped_returns;
    union {
        __u64 cost_ns;
        __u64 group_total_ns;
    };
};

enum category_id {
    CATEGORY_NONE,
    CATEGORY_OTHER,
    CATEGORY_BAD_POINTER,
    CATEGORY_NULL,
    CATEGORY_UNAVAILABLE,
    CATEGORY_OUT_OF_RANGE,
    CATEGORY_FIRST
};

// From this octave on, one for each group, `sum` is what a member's category adds to its total.
enum { GROUP_TOTAL_OCTAVE = 128 };

// A row in one epoch.
#define EPOCH_ROW(epoch, row) ((__u32)(epoch)*MAX_ROWS + (row))

struct octave_key {
    __u32 epoch_row;
    __u16 category;
    __u8 octave;
    __u8 shard : 7; // 0 is shared by all CPUs, and is all that a quiet row needs.
    __u8 disturbed : 1;
};

// The calls whose times fall within one power of two. Only the octaves in use take memory.
struct octave {
    __u64 sum;
    __u64 inverted_min; // So that zeros are a valid start.
    __u64 max;
    __u64 last, last_at;
    __u64 callees_ns;    // The part of `sum` that is not self time.
    __u64 recursive_ns;  // The part that inner calls of the same row have counted already.
    __u64 beneath_ns;    // The cost of the probes that were hit during these calls.
    __u64 overlapped_ns; // The part that ran beside other calls of the row.
    __u64 value_sum;
    __u64 slow_calls;
    __u64 counts[BUCKETS_PER_OCTAVE];
    __u64 waited[CAUSES]; // Parts of `sum` less `recursive_ns`.
};

struct category_key {
    __u64 value; // The number, or a hash of the string.
    __u64 epoch_row;
};

struct category {
    __u32 id;
    __u32 kind;                             // An enum fetch_kind.
    _Alignas(8) char text[FETCH_TEXT_SIZE]; // The string, or the name of the thread or process.
};

struct share_key {
    __u32 epoch_row;
    __u32 pid : 31;
    __u32 disturbed : 1;
};

struct share {
    __u64 calls, total_ns, self_ns;
    __u64 cgroup; // At its first call.
    char comm[COMM_SIZE];
};

// Keyed by a hash of its path.
struct tree_node {
    __u64 parent; // 0 at the top.
    __u32 epoch_row, unused;
    __u64 calls, total_ns, self_ns;
};

enum loss {
    LOSS_THREAD_STATE,
    LOSS_FRAMES_FULL,
    LOSS_URETPROBE_DEPTH,
    LOSS_NEW_CALLER,
    LOSS_RETURNED_OR_UNWOUND,
    LOSS_SIGNAL_STACK,
    LOSS_UNKNOWN_TAIL_CALL,
    LOSS_TAIL_CHAIN,
    LOSS_NO_EXITS,
    LOSS_HISTOGRAMS_FULL,
    LOSS_TREE_FULL,
    LOSS_SHARES_FULL,
    LOSS_CGROUPS_FULL,
    LOSS_PROCESSES_FULL,
    LOSS_CALL_EVENTS,
    LOSS_SLOW_DETAILS,
    LOSS_MARKS,
    LOSS_CONTROL_EVENTS,
    LOSS_VALUES,
    LOSS_PYTHON_UNREAD,
    LOSS_PYTHON_ROWS,
    LOSS_PYTHON_JIT,
    LOSS_KINDS,
};

// ---- Events

// These come through the ring `events`, which a flood may fill.
enum event_kind {
    EVENT_CALL_START,
    EVENT_CALL_END,
    EVENT_SLOW_CALL,
    EVENT_MARK,
    EVENT_HEAP,
    EVENT_PYTHON_ROW
};

struct event {
    __u32 kind;
    __u32 epoch_row;
    __u32 pid, tid;
    __u64 at;  // For a call, its start.
    __u64 end; // Of a call, by the clock.
    union {
        __u64 duration_ns;
        __u64 live_bytes; // At a mark.
    };
};

#define OFF_CPU_UNKNOWN (~0ULL)

struct slow_event {
    struct event event;
    __u64 arguments[REGISTER_ARGUMENTS];
    __u64 result;
    __u64 off_cpu_ns;
    __u64 stack;
    __u32 category;
    __u32 entry_identity;
    __u64 category_key;
    __u32 has_key, has_text;
    char text[FETCH_TEXT_SIZE]; // The string that was read, if its category does not tell it.
    char comm[COMM_SIZE];
    struct explanation explanation; // Sent only with `settings.causes`.
};

// These ask user space to act, and have a ring of their own.
enum control_event_kind {
    CONTROL_JOINED,
    CONTROL_FORKED,   // `pid` is the child, and `detail` the parent.
    CONTROL_EXECUTED, // `detail` is set if another thread than the main one did it.
    // `detail` is its wait status, and `address` that of a probe which it lacked, or 0. `comm` is
    // empty if it was no target at its end.
    CONTROL_EXITED,
    CONTROL_NEW_CODE,
    CONTROL_NEW_CALLER,       // Of a function whose returns are seen at their sites.
    CONTROL_URETPROBE_FAILED, // `detail` is the row.
    CONTROL_RETURN_SITE,      // `address` is a return address that needs a probe.
};

struct control_event {
    __u32 kind;
    __u32 pid;
    __u64 at;
    __u64 detail;
    __u64 address;
    union {
        struct return_site_key return_site;
        char comm[COMM_SIZE];
    };
};

enum {
    CONTROL_RING_BYTES = 1 << 18,
    MAX_CONTROL_EVENTS = CONTROL_RING_BYTES / sizeof(struct control_event)
};

#pragma GCC diagnostic pop

#endif
