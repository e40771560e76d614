#include "arch/x86_64/depth.h"

#include "binary/frames.h"

// How far SP, and BP if it is the frame pointer, are below the entry's SP.
struct depth {
    int64_t sp, bp;
    bool reached;
};

struct arrival {
    int32_t step;
    struct depth depth;
};

struct search {
    const struct body *body;
    struct depth *depths; // Before each step.
    // A call may never return, so what follows one is reached from there only as a last resort.
    LIST(struct arrival) pending, after_calls;
    struct depth deepest_switch;
    bool failed;
};

// A change by a variable amount is left out: it is undone through BP.
static struct depth depth_after(const struct instruction *instruction, struct depth depth) {
    enum operation operation = instruction->operation;
    bool to_sp = instruction->destination == GPR_SP;
    if (operation == OP_PUSH)
        depth.sp += 8;
    else if (operation == OP_POP)
        depth.sp -= 8;
    else if (operation == OP_LEAVE)
        depth.sp = depth.bp - 8;
    else if (to_sp && operation == OP_SUB)
        depth.sp += instruction->immediate;
    else if (to_sp && operation == OP_ADD)
        depth.sp -= instruction->immediate;
    else if (to_sp && operation == OP_LEA)
        depth.sp = (instruction->base == GPR_BP ? depth.bp : depth.sp) - instruction->displacement;
    else if (to_sp && instruction->source == GPR_BP)
        depth.sp = depth.bp;
    else if (operation == OP_MOVE && instruction->destination == GPR_BP &&
             instruction->source == GPR_SP)
        depth.bp = depth.sp;
    return depth;
}

static void pass(struct search *search, struct arrival arrival) {
    if (arrival.step == NO_STEP || search->depths[arrival.step].reached)
        return;
    search->depths[arrival.step] = arrival.depth;
    const struct step *step = &search->body->steps.items[arrival.step];
    enum flow flow = step->instruction.flow;
    struct depth depth = depth_after(&step->instruction, arrival.depth);
    struct arrival next = {body_step_after(search->body, arrival.step), depth};
    if (flow_is_call(flow))
        search->failed |= !list_push(&search->after_calls, next);
    else
        search->failed |= !list_push(&search->pending, next) ||
                          !list_push(&search->pending, (struct arrival){step->jumps_to, depth});
    if ((flow == FLOW_JUMP_INDIRECT || flow == FLOW_JUMP_TABLE) &&
        depth.sp > search->deepest_switch.sp)
        search->deepest_switch = depth;
}

static void search_from(struct search *search, struct arrival start) {
    pass(search, start);
    while (search->pending.count || search->after_calls.count)
        pass(search, search->pending.count
                         ? search->pending.items[--search->pending.count]
                         : search->after_calls.items[--search->after_calls.count]);
}

static bool is_doubtful(const struct body *body, const struct step *step) {
    return step->leaves &&
           object_frame_rule(body->object, step->instruction.address).base == FRAME_UNKNOWN;
}

bool body_check_tail_jumps(struct body *body) {
    bool has_tail = false;
    list_each (step, &body->steps)
        has_tail |= step->leaves;
    if (!has_tail)
        return true;
    struct search search = {.body = body,
                            .depths = calloc(body->steps.count, sizeof(struct depth)),
                            .deepest_switch = {.reached = true}};
    if (!search.depths)
        return false;
    search_from(&search, (struct arrival){body->entry, search.deepest_switch});
    for (int32_t i = 0; (size_t)i < body->steps.count; i++)
        if (body->steps.items[i].entered_otherwise)
            search_from(&search, (struct arrival){i, search.deepest_switch});
    for (size_t i = 0; i < body->steps.count; i++) {
        struct step *step = &body->steps.items[i];
        step->at_entry_depth = search.depths[i].reached && search.depths[i].sp == 0;
        if (search.depths[i].sp <= 0 || !is_doubtful(body, step))
            continue;
        step->leaves = false;
        if (step->instruction.flow != FLOW_JUMP_INDIRECT)
            body->flaw = "it jumps to other code with its frame still open";
    }
    free(search.depths);
    list_free(&search.pending);
    list_free(&search.after_calls);
    return !search.failed;
}
