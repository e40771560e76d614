#include "stacks/unwind_rules.h"

#include "binary/frames.h"

static union unwind_rule unwind_rule_of(const struct frame_rule *rule) {
    static const uint8_t bases[] = {
        [FRAME_UNKNOWN] = UNWIND_NO_RULE,
        [FRAME_SP] = UNWIND_SP,
        [FRAME_BP] = UNWIND_BP,
        [FRAME_BP_SAVED] = UNWIND_BP_SAVED,
        [FRAME_PLT] = UNWIND_PLT,
        [FRAME_SIGNAL] = UNWIND_SIGNAL,
        [FRAME_OUTERMOST] = UNWIND_OUTERMOST,
    };
    static const uint8_t saved[] = {
        [BP_UNCHANGED] = UNWIND_BP_UNCHANGED,
        [BP_AT_CFA] = UNWIND_BP_AT_CFA,
        [BP_AT_BP] = UNWIND_BP_AT_BP,
        [BP_LOST] = UNWIND_BP_LOST,
    };
    bool fits = rule->bp_offset >= INT16_MIN && rule->bp_offset <= INT16_MAX;
    return (union unwind_rule){
        .offset = rule->offset,
        .bp_offset = (int16_t)(fits ? rule->bp_offset : 0),
        .base = bases[rule->base],
        .saved_bp = fits ? saved[rule->saved_bp] : UNWIND_BP_LOST,
    };
}

struct visitor {
    unwind_rule_fn *visit;
    void *context;
};

static bool pass_on(const struct frame_rule *rule, void *context) {
    const struct visitor *visitor = context;
    return visitor->visit(rule->start, unwind_rule_of(rule), visitor->context);
}

bool unwind_rules_each(struct object *object, unwind_rule_fn *visit, void *context) {
    return object_each_frame_rule(object, pass_on, &(struct visitor){visit, context});
}
