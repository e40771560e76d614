// Operands in AT&T's syntax: %eax, $5, -8(%rbp), 16(%rax,%rcx,4), 4+counter(%rip).
#include <ctype.h>
#include <string.h>

#include "arch/usdt_operands.h"
#include "base/text.h"
#include "binary/symbols.h"

enum { LONGEST_SYMBOL = 512, WHOLE_REGISTER = 0, HIGH_BYTE = 4 };

// By DWARF number, and each from its widest name to its narrowest.
static const char *const REGISTERS[][HIGH_BYTE + 1] = {
    {"rax", "eax", "ax", "al", "ah"}, {"rdx", "edx", "dx", "dl", "dh"},
    {"rcx", "ecx", "cx", "cl", "ch"}, {"rbx", "ebx", "bx", "bl", "bh"},
    {"rsi", "esi", "si", "sil"},      {"rdi", "edi", "di", "dil"},
    {"rbp", "ebp", "bp", "bpl"},      {"rsp", "esp", "sp", "spl"},
    {"r8", "r8d", "r8w", "r8b"},      {"r9", "r9d", "r9w", "r9b"},
    {"r10", "r10d", "r10w", "r10b"},  {"r11", "r11d", "r11w", "r11b"},
    {"r12", "r12d", "r12w", "r12b"},  {"r13", "r13d", "r13w", "r13b"},
    {"r14", "r14d", "r14w", "r14b"},  {"r15", "r15d", "r15w", "r15b"},
};

// Returns which of the register's names it is; -1 if there is none.
static int take_register(const char **at, int *number) {
    size_t length = operand_take(at, '%') ? strspn(*at, "abcdefghijklmnopqrstuvwxyz0123456789") : 0;
    for (size_t i = 0; i < COUNT_OF(REGISTERS); i++) {
        for (int form = 0; form <= HIGH_BYTE && REGISTERS[i][form]; form++) {
            if (strlen(REGISTERS[i][form]) == length && text_starts_with(*at, REGISTERS[i][form])) {
                *at += length;
                *number = (int)i;
                return form;
            }
        }
    }
    return -1;
}

struct sum {
    uint64_t number;
    char symbol[LONGEST_SYMBOL]; // Empty if it has none.
};

static bool take_symbol(const char **at, struct sum *sum) {
    size_t length = strcspn(*at, "+-(%@:");
    if (!length || length >= sizeof sum->symbol || *sum->symbol)
        return false;
    memcpy(sum->symbol, *at, length);
    *at += length;
    return true;
}

// Numbers and at most one symbol, up to a bracket or the end.
static bool take_sum(const char **at, struct sum *sum) {
    for (bool first = true; **at && **at != '('; first = false) {
        bool negative = operand_take(at, '-');
        if (!negative && !operand_take(at, '+') && !first)
            return false;
        if (isdigit((unsigned char)**at)) {
            char *end;
            uint64_t number = strtoull(*at, &end, 0);
            sum->number += negative ? -number : number;
            *at = end;
        } else if (negative || !take_symbol(at, sum)) {
            return false;
        }
    }
    return true;
}

static bool take_base_and_index(const char **at, struct fetch_operand *operand) {
    if (**at != ',' && take_register(at, &operand->base) != WHOLE_REGISTER)
        return false;
    if (operand_take(at, ',')) {
        if (take_register(at, &operand->index) != WHOLE_REGISTER)
            return false;
        operand->scale = 1;
        if (operand_take(at, ',') && **at && strchr("1248", **at))
            operand->scale = (unsigned)(*(*at)++ - '0');
    }
    return operand_take(at, ')');
}

const char *usdt_read_operand(struct object *object, const char *text,
                              struct fetch_operand *operand) {
    const char *at = text;
    if (*at == '%') {
        int form = take_register(&at, &operand->base);
        operand->shift = form == HIGH_BYTE ? 8 : 0;
        return form < 0 || *at ? "it is not in a general register or in ordinary memory" : NULL;
    }
    struct sum sum = {0};
    operand->in_memory = !operand_take(&at, '$');
    if (!*at || !take_sum(&at, &sum))
        return UNKNOWN_OPERAND;
    if (operand->in_memory && *sum.symbol && strcmp(at, "(%rip)") == 0)
        at += strlen(at);
    if ((operand->in_memory && operand_take(&at, '(') && !take_base_and_index(&at, operand)) || *at)
        return UNKNOWN_OPERAND;
    elf_address address = 0;
    operand->is_in_object = *sum.symbol;
    if (operand->is_in_object && !object_find_data(object, sum.symbol, &address))
        return "its note names a symbol that the file lacks, or has more than once";
    operand->displacement = (int64_t)(address + sum.number);
    return NULL;
}
