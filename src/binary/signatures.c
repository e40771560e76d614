// Writes a function's signature as its language would.
#include <stdarg.h>
#include <stdio.h>

#include "binary/entries.h"

struct line {
    char *text;
    size_t size, used;
    enum language language;
};

__attribute__((format(printf, 2, 3))) static void put(struct line *line, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    if (line->used < line->size)
        line->used +=
            (size_t)vsnprintf(line->text + line->used, line->size - line->used, format, arguments);
    va_end(arguments);
}

static const char *gap(const struct line *line) {
    return line->used && line->used < line->size && strchr("*&", line->text[line->used - 1]) ? ""
                                                                                             : " ";
}

static const char *keyword_of(const struct line *line, int tag) {
    return line->language != LANGUAGE_C     ? ""
           : tag == DW_TAG_structure_type   ? "struct "
           : tag == DW_TAG_union_type       ? "union "
           : tag == DW_TAG_enumeration_type ? "enum "
                                            : "";
}

// NOLINTNEXTLINE(misc-no-recursion): CHAIN_LIMIT bounds the depth.
static void put_type_of(struct line *line, Dwarf_Die *owner, int depth) {
    Dwarf_Die die, target;
    if (depth > CHAIN_LIMIT || !die_follow(owner, DW_AT_type, &die))
        return put(line, "void");
    int tag = dwarf_tag(&die);
    bool has_target = die_follow(&die, DW_AT_type, &target);
    // Go names the types of a generic function's parameters .param0 and so on.
    if (die_name(&die)[0] && die_name(&die)[0] != '.')
        return put(line, "%s%s", keyword_of(line, tag), die_name(&die));
    if (tag == DW_TAG_subroutine_type)
        return put(line, "function");
    const char *sign = tag == DW_TAG_pointer_type            ? "*"
                       : tag == DW_TAG_reference_type        ? "&"
                       : tag == DW_TAG_rvalue_reference_type ? "&&"
                       : tag == DW_TAG_array_type            ? "[]"
                                                             : NULL;
    if (!has_target && !sign && tag != DW_TAG_const_type && tag != DW_TAG_volatile_type)
        return put(line, "%s{...}", keyword_of(line, tag));
    // That a pointer is itself constant is nothing to its caller.
    if (tag == DW_TAG_const_type && !(has_target && dwarf_tag(&target) == DW_TAG_pointer_type))
        put(line, "const ");
    put_type_of(line, &die, depth + 1);
    if (sign)
        put(line, "%s%s", gap(line), sign);
}

static void put_parameter(struct line *line, const struct variable *parameter) {
    Dwarf_Die die = die_of(parameter->entry);
    bool is_name_first = line->language == LANGUAGE_GO || line->language == LANGUAGE_RUST;
    if (is_name_first)
        put(line, "%s%s ", parameter->name[0] ? parameter->name : "_",
            line->language == LANGUAGE_RUST ? ":" : "");
    put_type_of(line, &die, 0);
    if (!is_name_first && parameter->name[0])
        put(line, "%s%s", gap(line), parameter->name);
}

static void put_go_results(struct line *line, Dwarf_Die *function) {
    Dwarf_Die die;
    size_t count = 0;
    each_child (die, function) {
        if (!die_flag(&die, DW_AT_variable_parameter))
            continue;
        put(line, count++ ? ", " : " (");
        put_type_of(line, &die, 0);
    }
    put(line, "%s", count ? ")" : "");
}

void signature_spell(const struct signature *signature, char *text, size_t size) {
    const struct scope_variables *parameters = &signature->parameters;
    struct line line = {text, size, 0, parameters->language};
    Dwarf_Die function = die_of(signature->entry);
    if (line.language == LANGUAGE_GO || line.language == LANGUAGE_RUST) {
        put(&line, line.language == LANGUAGE_GO ? "func(" : "fn(");
    } else {
        put_type_of(&line, &function, 0);
        put(&line, "%s%s(", gap(&line), die_name(&function));
    }
    for (size_t i = 0; i < parameters->count; i++) {
        put(&line, "%s", i ? ", " : "");
        put_parameter(&line, &parameters->items[i]);
    }
    put(&line, ")");
    if (line.language == LANGUAGE_GO)
        put_go_results(&line, &function);
    if (line.language == LANGUAGE_RUST && signature->result.kind != TYPE_VOID) {
        put(&line, " -> ");
        put_type_of(&line, &function, 0);
    }
}
