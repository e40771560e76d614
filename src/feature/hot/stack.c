#include "feature/hot/stack.h"

#include <string.h>

#include "binary/frames.h"

enum { WORD = 8 };

struct registers {
    uint64_t ip, sp, bp;
};

static bool read_word(const struct sample *sample, uint64_t address, uint64_t *word) {
    uint64_t offset = address - sample->sp;
    if (offset >= sample->stack_size || sample->stack_size - offset < WORD)
        return false;
    memcpy(word, sample->stack + offset, WORD);
    return true;
}

// 0 when it cannot be found.
static uint64_t callers_sp(const struct sample *sample, const struct frame_rule *rule,
                           const struct registers *now) {
    uint64_t saved = 0;
    switch (rule->base) {
    case FRAME_SP:
        return now->sp + rule->offset;
    case FRAME_BP:
        return now->bp + rule->offset;
    case FRAME_BP_SAVED:
        read_word(sample, now->bp + rule->offset, &saved);
        return saved;
    case FRAME_PLT:
        return now->sp + (now->ip % 16 >= 11 ? 2 * WORD : WORD);
    default:
        return 0;
    }
}

static bool step_out(const struct sample *sample, struct frame_rule rule, struct registers *now) {
    if (rule.base == FRAME_UNKNOWN) // Try the frame pointer.
        rule = (struct frame_rule){.base = FRAME_BP, .offset = 2 * WORD, .saved_bp = BP_AT_BP};
    uint64_t sp = callers_sp(sample, &rule, now);
    if (sp <= now->sp || !read_word(sample, sp - WORD, &now->ip))
        return false;
    // In an epilogue the saved word lies below SP, and BP has been restored from it.
    if (rule.saved_bp == BP_AT_CFA)
        read_word(sample, sp + rule.bp_offset, &now->bp);
    else if (rule.saved_bp == BP_AT_BP)
        read_word(sample, now->bp + rule.bp_offset, &now->bp);
    now->sp = sp;
    now->ip--; // Within the call, which may be a function's last instruction.
    return true;
}

void hot_stack_unwind(const struct address_space *space, const struct sample *sample,
                      struct hot_stack *stack) {
    struct registers now = {sample->ip, sample->sp, sample->bp};
    struct frame_rule rule;
    stack->depth = 0;
    do {
        rule = (struct frame_rule){.base = FRAME_UNKNOWN};
        struct code_location location = space_locate(space, (struct run_address){now.ip});
        if (!location.object)
            continue;
        rule = object_frame_rule(location.object, location.address);
        const struct extent *extent = object_extent_at(location.object, location.address);
        if (extent)
            stack->functions[stack->depth++] =
                (struct code_location){location.object, extent->start};
    } while (stack->depth < HOT_MAX_DEPTH && step_out(sample, rule, &now));
    stack->complete = rule.base == FRAME_OUTERMOST;
}
