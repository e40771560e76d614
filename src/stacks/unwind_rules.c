#include "stacks/unwind_rules.h"

#include "binary/frames.h"

static union unwind_rule unwind_rule_of(const struct frame_rule *rule) {
    static const uint8_t bases[] = {
        [FRAME_UNKNOWN] = UNWIND_NO_RULE,
        [FRAME_SP] = UNWIND_SP,
        [FRAME_FP] = UNWIND_FP,
        [FRAME_FP_SAVED] = UNWIND_FP_SAVED,
        [FRAME_PLT] = UNWIND_PLT,
        [FRAME_SIGNAL] = UNWIND_SIGNAL,
        [FRAME_OUTERMOST] = UNWIND_OUTERMOST,
    };
    static const uint8_t saved[] = {
        [FP_UNCHANGED] = UNWIND_FP_UNCHANGED,
        [FP_AT_CFA] = UNWIND_FP_AT_CFA,
        [FP_AT_FP] = UNWIND_FP_AT_FP,
        [FP_LOST] = UNWIND_FP_LOST,
    };
    bool fits = rule->fp_offset >= INT16_MIN && rule->fp_offset <= INT16_MAX;
    return (union unwind_rule){
        .offset = rule->offset,
        .fp_offset = (int16_t)(fits ? rule->fp_offset : 0),
        .base = bases[rule->base],
        .saved_fp = fits ? saved[rule->saved_fp] : UNWIND_FP_LOST,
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
