// Chooses the instructions that stand for a function's entry and exits: emulated ones, wherever
// they run exactly when the real entry or exit does.
#ifndef EBPROF_PLAN_PLACEMENT_H
#define EBPROF_PLAN_PLACEMENT_H

#include "analysis/body.h"

// How many instructions a probe may leave out of a time: some ten nanoseconds' worth.
enum { MAX_SKIPPED = 32 };

struct placement_rules {
    uint16_t intact;  // Registers that must hold what they do at the real entry or exit.
    bool avoid_calls; // A probe on a call breaks a process that has a shadow stack.
};

struct entry_place {
    int32_t step;     // NO_STEP when there is none.
    int32_t distance; // From SP there to SP at the start.
};

// The cheapest instruction that runs once each time that control passes `start`.
struct entry_place place_entry(const struct body *body, int32_t start,
                               struct placement_rules rules);

// The same, but after SP has moved if that is no dearer. The kernel runs every tool's hook at an
// instruction in any process that traps there, and no hook can be at such a place.
struct entry_place place_entry_past_uretprobes(const struct body *body,
                                               struct placement_rules rules);

// The same, before SP moves, as a trampoline needs.
struct entry_place place_uretprobe(const struct body *body, struct placement_rules rules);

struct exit_place {
    int32_t step;
    bool taken; // Of a branch: which way leads out.
    bool from_bp;
    int32_t distance;
};
struct exit_places {
    struct exit_place *items;
    size_t count;
};

// Appends places such that each call that returns from the body passes exactly one, and none before
// `entry_step`. Returns 0, -ENOMEM, or -ENOTSUP when some return has no place.
int place_exits(const struct body *body, int32_t entry_step, struct placement_rules rules,
                struct exit_places *exits);

// Whether one probe can stand for a whole call: from the entry's step, every way leads straight to
// a return, through nothing that could take a measurable time.
bool is_instant(const struct body *body, int32_t entry_step, struct placement_rules rules);

#endif
