#include "plan/placement.h"

#include <errno.h>

enum {

    // Past this many branches to one return, a call may hit more than a single step would cost.
    MAX_PLACES_PER_RETURN = 48,
    MAX_FRAME_BYTES = 1 << 30,
};

static const struct instruction *instruction_at(const struct body *body, int32_t step) {
    return &body->steps.items[step].instruction;
}

// In Go a nil pointer is an ordinary panic, so a call that meets one must enter and not return.
static bool may_panic(const struct body *body, const struct instruction *instruction) {
    return object_facts(body->object)->go && instruction->has_memory && !instruction->target &&
           instruction->operation != OP_LEA && instruction->base != GPR_SP &&
           instruction->base != GPR_R14;
}

static struct effects effects_at(const struct body *body, int32_t step) {
    size_t available = 0;
    const uint8_t *bytes =
        object_bytes(body->object, instruction_at(body, step)->address, &available);
    struct effects effects = instruction_effects(bytes, available);
    effects.brief &= !may_panic(body, instruction_at(body, step));
    return effects;
}

static bool can_probe(const struct instruction *instruction, struct placement_rules rules) {
    return instruction->trap != TRAP_REFUSED &&
           !(rules.avoid_calls && flow_is_call(instruction->flow));
}

// How much an instruction that writes SP adds to it. False if that is no constant.
static bool stack_change(const struct instruction *instruction, int64_t *change) {
    bool to_sp = instruction->destination == GPR_SP;
    if (instruction->operation == OP_PUSH && instruction->source != GPR_NONE)
        *change = -8;
    else if (instruction->operation == OP_POP && instruction->destination != GPR_NONE && !to_sp)
        *change = 8;
    else if (to_sp && instruction->has_immediate && instruction->operation == OP_ADD)
        *change = instruction->immediate;
    else if (to_sp && instruction->has_immediate && instruction->operation == OP_SUB)
        *change = -instruction->immediate;
    else if (to_sp && instruction->operation == OP_LEA && instruction->base == GPR_SP)
        *change = instruction->displacement;
    else
        return false;
    return true;
}

static bool is_frame_sized(int64_t distance) {
    return distance > -MAX_FRAME_BYTES && distance < MAX_FRAME_BYTES;
}

// ---- Entries

static struct entry_place walk_forward(const struct body *body, int32_t step,
                                       struct placement_rules rules, bool may_move_sp) {
    struct entry_place stepped = {NO_STEP, 0};
    int64_t distance = 0;
    for (int skipped = 0; skipped <= MAX_SKIPPED; skipped++) {
        const struct instruction *instruction = instruction_at(body, step);
        if (can_probe(instruction, rules)) {
            struct entry_place here = {step, (int32_t)distance};
            if (instruction->trap == TRAP_EMULATED)
                return here;
            // Where one stepped probe can be both entry and exit, it needs no second.
            if (stepped.step == NO_STEP ||
                (may_move_sp && instruction->flow != FLOW_NEXT && !flow_is_call(instruction->flow)))
                stepped = here;
        }
        // What is slow is passed over only if there is no place before it.
        struct effects effects = effects_at(body, step);
        if (instruction->flow != FLOW_NEXT || (effects.written & rules.intact) ||
            (!effects.brief && stepped.step != NO_STEP))
            break;
        int64_t change = 0;
        if ((effects.written >> GPR_SP & 1) &&
            (!may_move_sp || !stack_change(instruction, &change)))
            break;
        distance -= change;
        step = body_step_after(body, step);
        if (step == NO_STEP || !is_frame_sized(distance) || instruction->operation == OP_SYSCALL ||
            body->steps.items[step].entered_otherwise ||
            body->steps.items[step].first_jump_here != NO_STEP)
            break;
        may_move_sp &= effects.brief;
    }
    return stepped;
}

struct entry_place place_entry(const struct body *body, int32_t start,
                               struct placement_rules rules) {
    return walk_forward(body, start, rules, true);
}

struct entry_place place_entry_past_uretprobes(const struct body *body,
                                               struct placement_rules rules) {
    struct entry_place first = place_entry(body, body->entry, rules);
    if (first.step == NO_STEP || first.distance ||
        instruction_at(body, first.step)->trap != TRAP_EMULATED ||
        instruction_at(body, first.step)->operation != OP_PUSH)
        return first;
    int32_t next = body_step_after(body, first.step);
    if (next == NO_STEP || body->steps.items[next].entered_otherwise ||
        body->steps.items[next].first_jump_here != NO_STEP)
        return first;
    struct entry_place second = place_entry(body, next, rules);
    second.distance += 8;
    return second.step != NO_STEP && instruction_at(body, second.step)->trap == TRAP_EMULATED
               ? second
               : first;
}

struct entry_place place_uretprobe(const struct body *body, struct placement_rules rules) {
    return walk_forward(body, body->entry, rules, false);
}

// ---- Exits

struct exit_search {
    const struct body *body;
    int32_t entry_step;
    struct placement_rules rules;
    struct exit_places *exits;
    size_t first; // The first place for the return at hand.
    bool failed;
};

static bool add_place(struct exit_search *search, struct exit_place place) {
    if (!can_probe(instruction_at(search->body, place.step), search->rules) ||
        search->exits->count - search->first == MAX_PLACES_PER_RETURN)
        return false;
    search->failed |= !list_push(search->exits, place);
    return !search->failed;
}

// Turns a way to find the entry's SP after an instruction into one that holds before it.
static bool step_back(const struct exit_search *search, struct exit_place *place) {
    const struct instruction *instruction = instruction_at(search->body, place->step);
    struct effects effects = effects_at(search->body, place->step);
    if (!effects.brief || (effects.written & search->rules.intact))
        return false;
    if (place->from_bp)
        return !(effects.written >> GPR_BP & 1);
    int64_t change = 0;
    bool to_sp = instruction->destination == GPR_SP;
    if (instruction->operation == OP_LEAVE) {
        place->from_bp = true;
        change = 8;
    } else if (to_sp && instruction->operation == OP_LEA && instruction->base == GPR_BP) {
        place->from_bp = true;
        change = instruction->displacement;
    } else if (to_sp && instruction->operation == OP_MOVE && instruction->source == GPR_BP) {
        place->from_bp = true;
    } else if ((effects.written >> GPR_SP & 1) && !stack_change(instruction, &change)) {
        return false;
    }
    if (!is_frame_sized(place->distance + change))
        return false;
    place->distance += (int32_t)change;
    return true;
}

// A branch in a loop would be hit on every round.
static bool add_edge(struct exit_search *search, struct exit_place place, int32_t from,
                     bool taken) {
    const struct step *step = &search->body->steps.items[from];
    place.step = from;
    place.taken = taken && step->instruction.flow == FLOW_BRANCH;
    return (!step->in_loop || from == search->entry_step) && add_place(search, place);
}

static bool cover(struct exit_search *search, struct exit_place place, int skipped);

// NOLINTNEXTLINE(misc-no-recursion): MAX_SKIPPED bounds the depth.
static bool cover_ways_in(struct exit_search *search, struct exit_place place, int skipped) {
    const struct body *body = search->body;
    const struct step *step = &body->steps.items[place.step];
    if (step->entered_otherwise || place.step == search->entry_step || skipped == MAX_SKIPPED ||
        step->instruction.trap == TRAP_EMULATED)
        return false;
    for (int32_t jump = step->first_jump_here; jump != NO_STEP;
         jump = body->steps.items[jump].next_jump_there)
        if (!add_edge(search, place, jump, true))
            return false;
    int32_t before = body_step_before(body, place.step);
    if (before == NO_STEP)
        return true;
    if (instruction_at(body, before)->flow == FLOW_BRANCH)
        return add_edge(search, place, before, false);
    place.step = before;
    return instruction_at(body, before)->flow == FLOW_NEXT && step_back(search, &place) &&
           cover(search, place, skipped + 1);
}

// Covers every call that reaches a step: on the ways into it, or else on the step itself. So a
// path that has nothing emulated after its last call is stepped, and the other paths are not.
// NOLINTNEXTLINE(misc-no-recursion)
static bool cover(struct exit_search *search, struct exit_place place, int skipped) {
    size_t count = search->exits->count;
    bool covered = cover_ways_in(search, place, skipped);
    bool saves_step = count == search->exits->count;
    for (size_t i = count; i < search->exits->count; i++) {
        int32_t step = search->exits->items[i].step;
        saves_step |=
            step == search->entry_step || instruction_at(search->body, step)->trap == TRAP_EMULATED;
    }
    if (covered &&
        (saves_step || !can_probe(instruction_at(search->body, place.step), search->rules)))
        return true;
    search->exits->count = count;
    return add_place(search, place);
}

int place_exits(const struct body *body, int32_t entry_step, struct placement_rules rules,
                struct exit_places *exits) {
    struct exit_search search = {body, entry_step, rules, exits, 0, false};
    for (int32_t step = 0; (size_t)step < body->steps.count; step++) {
        search.first = exits->count;
        if (instruction_at(body, step)->flow == FLOW_RETURN &&
            !cover(&search, (struct exit_place){.step = step}, 0))
            return search.failed ? -ENOMEM : -ENOTSUP;
    }
    return search.failed ? -ENOMEM : 0;
}

bool is_instant(const struct body *body, int32_t entry_step, struct placement_rules rules) {
    if (body->steps.count > (size_t)3 * MAX_SKIPPED)
        return false;
    // Memory other than the stack may have to be fetched, or paged in.
    list_each (step, &body->steps) {
        const struct instruction *instruction = &step->instruction;
        if (step->leaves || (step - body->steps.items > entry_step && instruction->has_memory &&
                             instruction->operation != OP_LEA && instruction->base != GPR_SP))
            return false;
    }
    struct exit_places exits = {0};
    bool instant = place_exits(body, entry_step, rules, &exits) == 0 && exits.count;
    list_each (exit, &exits)
        instant &= exit->step == entry_step;
    list_free(&exits);
    return instant;
}
