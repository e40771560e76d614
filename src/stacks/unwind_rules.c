#include "stacks/unwind_rules.h"

#include "binary/frames.h"

static uint8_t fp2_slot_of(const struct frame_rule *rule) {
    int slot = -rule->fp2_offset / 8;
    return rule->fp2_offset % 8 == 0 && slot < UNWIND_FP2_LOST ? (uint8_t)slot : UNWIND_FP2_LOST;
}

static union unwind_rule unwind_rule_of(const struct frame_rule *rule) {
    static const uint8_t bases[] = {
        [FRAME_UNKNOWN] = UNWIND_NO_RULE,
        [FRAME_SP] = UNWIND_SP,
        [FRAME_FP] = UNWIND_FP,
        [FRAME_FP_SAVED] = UNWIND_FP_SAVED,
        [FRAME_FP2] = UNWIND_FP2,
        [FRAME_SP_SAVED] = UNWIND_SP_SAVED,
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
    int64_t offset = rule->offset;
    if (rule->base == FRAME_SP_SAVED)
        offset = offset * (1 << UNWIND_ADDEND_BITS) + rule->addend;
    if (offset != (int32_t)offset || rule->addend >> UNWIND_ADDEND_BITS)
        return (union unwind_rule){.base = UNWIND_NO_RULE};
    bool fits = rule->fp_offset >= INT16_MIN && rule->fp_offset <= INT16_MAX;
    return (union unwind_rule){
        .offset = (int32_t)offset,
        .fp_offset = (int16_t)(fits ? rule->fp_offset : 0),
        .base = bases[rule->base],
        .saved_fp = fits ? saved[rule->saved_fp] : UNWIND_FP_LOST,
        .fp2_slot = fp2_slot_of(rule),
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
