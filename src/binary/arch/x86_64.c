#include <dwarf.h>

#include "binary/arch/arch.h"

static bool skip_bytes(struct cursor *code, const char *bytes) {
    size_t size = strlen(bytes);
    return cursor_left(code) >= size && memcmp(code->at, bytes, size) == 0 &&
           !cursor_take(code, size).failed;
}

elf_address abi_plt_word(const struct object *object, elf_address address) {
    uint8_t bytes[24];
    struct cursor code = cursor_over(bytes, object_read(object, address, bytes, sizeof bytes));
    skip_bytes(&code, "\xf3\x0f\x1e\xfa"); // endbr64
    skip_bytes(&code, "\x41\x53");         // push %r11, in mold's header
    if (skip_bytes(&code, "\x41\xbb"))     // mov $index, %r11d, in its entries
        cursor_take(&code, 4);
    skip_bytes(&code, "\xf2");                                            // bnd
    if (!skip_bytes(&code, "\xff\x25") && !skip_bytes(&code, "\xff\x35")) // jmp or push
        return 0;
    int32_t distance = (int32_t)cursor_number(&code, 4);
    return code.failed ? 0 : address + (uint64_t)(code.at - bytes) + (uint64_t)distance;
}

bool abi_is_plt_expression(struct cursor expression) {
    // SP + 8 + ((IP & 15) >= 11) * 8
    static const uint8_t plt[] = {DW_OP_breg7, 8,         DW_OP_breg16, 0,
                                  DW_OP_lit15, DW_OP_and, DW_OP_lit11,  DW_OP_ge,
                                  DW_OP_lit3,  DW_OP_shl, DW_OP_plus};
    return cursor_left(&expression) == sizeof plt && memcmp(expression.at, plt, sizeof plt) == 0;
}

// Linux does not turn on indirect branch tracking for user code.
bool abi_has_landing_pads(struct cursor properties) {
    (void)properties;
    return false;
}

// The caller's BP is just below the return address, in any function that has a frame.
struct frame_rule abi_go_rule(elf_address start, int32_t depth) {
    if (depth < 0 || depth >= INT32_MAX - 8)
        return (struct frame_rule){.start = start};
    struct frame_rule rule = {start, FRAME_SP, depth + 8, .fp2_offset = FP2_LOST,
                              .return_offset = -8};
    if (depth) {
        rule.saved_fp = FP_AT_CFA;
        rule.fp_offset = -16;
    }
    return rule;
}

// Each atomic operation is one instruction.
bool abi_each_exclusive(struct object *object, extent_visitor *visit, void *context) {
    (void)object, (void)visit, (void)context;
    return true;
}
