// Chooses the instructions that stand for a function's entry and exits: emulated ones, wherever
// they run exactly when the real entry or exit does.
#ifndef EBPROF_PLAN_PLACEMENT_H
#define EBPROF_PLAN_PLACEMENT_H

#include "analysis/body.h"

// How many instructions a probe may leave out of a time: some ten nanoseconds' worth.
enum { MAX_SKIPPED = 32 };

struct placement_rules {
    uint32_t intact;  // Registers that must hold what they do at the real entry or exit.
    bool avoid_calls; // A probe on a call breaks a process that has a CET shadow stack.
    bool is_far;
    uint8_t keeps;      // The same as `intact`, for enum memory_kept.
    bool ignores_loops; // An exit may go on a branch that could run many times in a call.
};

// An instruction that may get a probe.
struct probe_point {
    elf_address address;
    int32_t vertex;   // NO_VERTEX when there is none.
    int32_t distance; // From SP there, or FP, to SP at the start.
    uint16_t condition;
    uint8_t trap, flow;
    bool taken; // Of a branch: which way leads out.
    bool from_fp;
};
struct probe_points {
    struct probe_point *items;
    size_t count;
};

struct probe_point point_at(const struct body *body, int32_t vertex, int32_t distance);

// The cheapest instruction that runs once each time that control passes `start`.
struct probe_point place_entry(const struct body *body, int32_t start,
                               struct placement_rules rules);

// The same, if it may also run at other times, or not at all after a nil pointer in Go.
struct probe_point place_far(const struct body *body, int32_t start, struct placement_rules rules);

// The same as the first, but after SP has moved if that costs no more. The kernel runs every tool's
// uretprobe at an instruction in any process that traps there, and none can be at such a point.
struct probe_point place_entry_past_uretprobes(const struct body *body,
                                               struct placement_rules rules);

// The same, before SP moves or the link register is used, as a uretprobe needs.
struct probe_point place_uretprobe(const struct body *body, struct placement_rules rules);

// Appends points such that each call that returns from the body passes exactly one, and none before
// `entry_vertex`. Returns 0, -ENOMEM, or -ENOTSUP when some return has no point.
int place_exits(const struct body *body, int32_t entry_vertex, struct placement_rules rules,
                struct probe_points *exits);

// Whether one probe can stand for a whole call: from the entry's vertex, every way leads straight
// to a return, through nothing that could take a measurable time.
bool is_instant(const struct body *body, int32_t entry_vertex, struct placement_rules rules);

#endif
