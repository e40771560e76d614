#include "stacks/unwind_rules.h"

#include "binary/frames.h"
#include "bpf/arch/arch.h"

static uint8_t fp2_slot_of(const struct frame_rule *rule) {
    int slot = -rule->fp2_offset / 8;
    return rule->fp2_offset % 8 == 0 && slot < UNWIND_FP2_LOST ? (uint8_t)slot : UNWIND_FP2_LOST;
}

// FP is kept only if it is saved beside the return address, as the calling convention has it.
static union unwind_rule with_saved_link(union unwind_rule packed, const struct frame_rule *rule) {
    int64_t record = (int64_t)rule->return_offset - ARCH_FP_TO_RETURN_SLOT;
    if (rule->saved_fp != FP_UNCHANGED)
        packed.saved_fp = rule->saved_fp == FP_AT_CFA && rule->fp_offset == record
                              ? UNWIND_FP_AT_CFA
                              : UNWIND_FP_LOST;
    packed.fp2_slot = record < INT16_MIN ? UNWIND_LINK_NEAR_BASE : UNWIND_LINK_NEAR_CFA;
    if (record < INT16_MIN)
        record += rule->offset;
    packed.fp_offset = (int16_t)record;
    return packed.fp_offset == record ? packed : (union unwind_rule){.base = UNWIND_NO_RULE};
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
        [FRAME_RECORD] = UNWIND_RECORD,
        [FRAME_CGO_CALL] = UNWIND_CGO_CALL,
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
    union unwind_rule packed = {
        .offset = (int32_t)offset,
        .fp_offset = (int16_t)(fits ? rule->fp_offset : 0),
        .base = bases[rule->base],
        .saved_fp = fits ? saved[rule->saved_fp] : UNWIND_FP_LOST,
        .fp2_slot = fp2_slot_of(rule),
    };
    return ARCH_HAS_LINK_REGISTER && rule->return_offset ? with_saved_link(packed, rule) : packed;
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
