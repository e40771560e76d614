// Operands in the A64 syntax: x3, w3, 5, [sp, 16], [x0, x1, lsl 2].
#include <ctype.h>
#include <string.h>

#include "arch/usdt_operands.h"
#include "base/text.h"

enum { LAST_NUMBERED = 30, SP = 31, LARGEST_SHIFT = 3 };

static bool take_word(const char **at, const char *word) {
    *at += strspn(*at, " ");
    if (!text_starts_with(*at, word))
        return false;
    *at += strlen(word);
    return true;
}

static bool take_number(const char **at, int64_t *number) {
    take_word(at, "#");
    bool negative = operand_take(at, '-');
    if (!isdigit((unsigned char)**at))
        return false;
    char *end;
    uint64_t value = strtoull(*at, &end, 0);
    *number = (int64_t)(negative ? -value : value);
    *at = end;
    return true;
}

static bool take_register(const char **at, const char *prefix, int *number) {
    int64_t value;
    if (!take_word(at, prefix) || !take_number(at, &value) || value < 0 || value > LAST_NUMBERED)
        return false;
    *number = (int)value;
    return true;
}

static bool take_base(const char **at, int *number) {
    *number = SP;
    return take_word(at, "sp") || take_register(at, "x", number);
}

static bool take_address(const char **at, struct fetch_operand *operand) {
    if (!take_base(at, &operand->base))
        return false;
    if (!take_word(at, ",") || take_number(at, &operand->displacement))
        return true;
    int64_t shift = 0;
    if (!take_register(at, "x", &operand->index) ||
        (take_word(at, ",") && !(take_word(at, "lsl") && take_number(at, &shift))) || shift < 0 ||
        shift > LARGEST_SHIFT)
        return false;
    operand->scale = 1U << shift;
    return true;
}

const char *usdt_read_operand(struct object *object, const char *text,
                              struct fetch_operand *operand) {
    (void)object;
    const char *at = text;
    bool is_known;
    if ((operand->in_memory = operand_take(&at, '[')))
        is_known = take_address(&at, operand) && take_word(&at, "]");
    else if (take_word(&at, "xzr") || take_word(&at, "wzr"))
        is_known = true;
    else if (*at == 'w')
        is_known = take_register(&at, "w", &operand->base);
    else if (*at == 'x' || *at == 's')
        is_known = take_base(&at, &operand->base);
    else
        is_known = take_number(&at, &operand->displacement);
    return is_known && !*at ? NULL : UNKNOWN_OPERAND;
}
