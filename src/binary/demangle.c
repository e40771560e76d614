#include "binary/demangle.h"

#include <libiberty/demangle.h>
#include <setjmp.h>
#include <stdlib.h>
#include <string.h>

#include "base/list.h"
#include "base/text.h"

#define BASE_36 "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"
#define BASE_62 BASE_36 "abcdefghijklmnopqrstuvwxyz"

enum {
    CPLUSPLUS_LIMIT = DEMANGLE_RECURSION_LIMIT / 2, // libiberty's own.
    RUST_LIMIT = 1 << 13,
    TREE_LIMIT = 1 << 14,
    PATHS_LIMIT = 1 << 16,
    MOST_CUTS = 64,
};

struct output {
    char *text;
    size_t length;
    jmp_buf full;
};

static void append(const char *piece, size_t length, void *context) {
    struct output *output = context;
    // The demanglers have no other way to be stopped.
    if (length >= DEMANGLED_LIMIT - output->length)
        longjmp(output->full, 1);
    if (length)
        memcpy(output->text + output->length, piece, length);
    output->length += length;
}

// A decoded identifier is in allocated memory, so the jump waits for the punctuation after it.
static void append_rust(const char *piece, size_t length, void *context) {
    struct output *output = context;
    if (length >= DEMANGLED_LIMIT - output->length && (!length || !strchr(":<>, ", piece[0])))
        output->length = DEMANGLED_LIMIT;
    else
        append(piece, length, context);
}

typedef int demangler(const char *name, int options, demangle_callbackref emit, void *context);

static bool run(demangler *demangle, demangle_callbackref emit, const char *name, int options,
                char *text) {
    struct output output;
    output.text = text;
    output.length = 0;
    if (setjmp(output.full))
        return false;
    if (!demangle(name, options, emit, &output) || output.length == DEMANGLED_LIMIT)
        return false;
    text[output.length] = '\0';
    return output.length != 0;
}

// In Rust's v0 names, "FG" or "DG" and a number declare that many lifetimes, and the demangler
// counts to it even where it prints nothing. Real numbers there have one digit, but the same
// letters occur in identifiers and hashes.
static char *next_long_binder(char *name) {
    for (char *at = name; (at = strchr(at + 1, 'G'));)
        if ((at[-1] == 'F' || at[-1] == 'D') && strspn(at + 1, BASE_62) > 1)
            return at;
    return NULL;
}

// Swaps each such G for a letter that is in neither the name nor the grammar: a real binder is then
// an error, and an identifier is mended afterwards.
static bool demangle_rust_v0(const char *name, char *text) {
    char copy[RUST_LIMIT];
    size_t length = strnlen(name, RUST_LIMIT);
    if (length == RUST_LIMIT)
        return false;
    memcpy(copy, name, length + 1);
    const char *spare = "HJVWZ";
    spare += strspn(spare, name);
    char *binder = next_long_binder(copy);
    bool swapped = binder != NULL;
    if (swapped && !*spare)
        return false;
    for (; binder; binder = next_long_binder(binder))
        *binder = *spare;
    if (!run(rust_demangle_callback, append_rust, copy, 0, text))
        return false;
    for (char *at = text; swapped && (at = strchr(at, *spare));)
        *at = 'G';
    return true;
}

// The length of the legacy escape at `text`, with what it stands for; 0 if it is none, or a
// control.
static size_t read_escape(const char *text, uint32_t *code_point) {
    static const struct {
        const char *escape;
        uint8_t sign;
    } signs[] = {{"$SP$", '@'}, {"$BP$", '*'}, {"$RF$", '&'}, {"$LT$", '<'},
                 {"$GT$", '>'}, {"$LP$", '('}, {"$RP$", ')'}, {"$C$", ','}};
    for (size_t i = 0; i < COUNT_OF(signs); i++) {
        *code_point = signs[i].sign;
        if (text_starts_with(text, signs[i].escape))
            return strlen(signs[i].escape);
    }
    size_t digits = text_starts_with(text, "$u") ? strspn(text + 2, "0123456789abcdef") : 0;
    if (digits == 0 || digits > 6 || text[2 + digits] != '$')
        return 0;
    uint32_t value = *code_point = (uint32_t)strtoul(text + 2, NULL, 16);
    bool control = value < ' ' || (value >= 0x7f && value < 0xa0);
    bool valid = value <= 0x10ffff && (value < 0xd800 || value > 0xdfff);
    return valid && !control ? digits + strlen("$u$") : 0;
}

// libiberty knows only the escapes for ASCII, and from any other on leaves an identifier as it is.
static void finish_unescaping(char *text) {
    char *out = strchrnul(text, '$');
    for (const char *at = out; *at;) {
        uint32_t code_point;
        size_t length = *at == '$' ? read_escape(at, &code_point) : 0;
        if (length) {
            out = text_encode_utf8(out, code_point);
            at += length;
        } else if (text_starts_with(at, "..")) {
            out = mempcpy(out, "::", 2);
            at += 2;
        } else {
            *out++ = *at++;
        }
    }
    *out = '\0';
}

bool demangle_rust(const char *name, char text[DEMANGLED_LIMIT]) {
    if (text_starts_with(name, "_R"))
        return demangle_rust_v0(name, text);
    // A legacy name has a hash, which is quicker to look for than the name is to parse.
    if (!strstr(name, "17h") || !run(rust_demangle_callback, append_rust, name, 0, text))
        return false;
    finish_unescaping(text);
    return true;
}

// Whether the tree is within the budget when each shared branch counts as often as it is used.
static bool tree_fits(const struct demangle_component *node, size_t *budget) {
    if (!node)
        return true;
    if (*budget == 0)
        return false;
    --*budget;
    switch (node->type) {
    case DEMANGLE_COMPONENT_NAME:
    case DEMANGLE_COMPONENT_OPERATOR:
    case DEMANGLE_COMPONENT_BUILTIN_TYPE:
    case DEMANGLE_COMPONENT_EXTENDED_BUILTIN_TYPE:
    case DEMANGLE_COMPONENT_FIXED_TYPE:
    case DEMANGLE_COMPONENT_SUB_STD:
    case DEMANGLE_COMPONENT_TEMPLATE_PARAM:
    case DEMANGLE_COMPONENT_FUNCTION_PARAM:
    case DEMANGLE_COMPONENT_CHARACTER:
    case DEMANGLE_COMPONENT_NUMBER:
    case DEMANGLE_COMPONENT_UNNAMED_TYPE:
        return true;
    case DEMANGLE_COMPONENT_EXTENDED_OPERATOR:
        return tree_fits(node->u.s_extended_operator.name, budget);
    case DEMANGLE_COMPONENT_CTOR:
        return tree_fits(node->u.s_ctor.name, budget);
    case DEMANGLE_COMPONENT_DTOR:
        return tree_fits(node->u.s_dtor.name, budget);
    case DEMANGLE_COMPONENT_LAMBDA:
    case DEMANGLE_COMPONENT_DEFAULT_ARG:
        return tree_fits(node->u.s_unary_num.sub, budget);
    default:
        return tree_fits(node->u.s_binary.left, budget) &&
               tree_fits(node->u.s_binary.right, budget);
    }
}

// A bound on how many ways lead to any one branch: each use of a substitution, as in "S1_", is one
// more way into it.
static bool has_few_paths(const char *name) {
    uint16_t uses[CPLUSPLUS_LIMIT + 1] = {0};
    uint64_t paths = 1;
    for (const char *at = name; paths <= PATHS_LIMIT && (at = strchr(at, 'S'));) {
        size_t digits = strspn(++at, BASE_36);
        if (at[digits] != '_')
            continue;
        unsigned long number = digits ? strtoul(at, NULL, 36) : 0;
        if (number < CPLUSPLUS_LIMIT) {
            uint16_t *count = &uses[digits ? number + 1 : 0];
            paths = paths / (*count + 1) * (*count + 2);
            ++*count;
        }
    }
    return paths <= PATHS_LIMIT;
}

// "sr" has two grammars, and libiberty builds trees by either, as an unset variable decides.
static bool has_ambiguous_scope(const char *name) {
    for (const char *at = name; (at = strstr(at + 1, "sr"));)
        if (!strchr("NST", at[2]))
            return true;
    return false;
}

// To expand a parameter pack, the demangler searches a whole tree before it prints anything.
static bool packs_are_bounded(const char *name, int options) {
    if (!strstr(name, "Dp") && !strstr(name, "sp") && !strstr(name, "sZ") && !strstr(name, "sP"))
        return true;
    if (has_ambiguous_scope(name))
        return has_few_paths(name);
    void *memory = NULL;
    size_t budget = TREE_LIMIT;
    const struct demangle_component *tree = cplus_demangle_v3_components(name, options, &memory);
    bool fits = tree && tree_fits(tree, &budget);
    free(memory);
    return fits;
}

static bool demangle_known(const char *name, enum detail detail, char *text) {
    static const int options[] = {
        [DETAIL_NAME] = DMGL_ANSI, [DETAIL_PARAMETERS] = DMGL_ANSI | DMGL_PARAMS | DMGL_RET_DROP};
    return packs_are_bounded(name, options[detail]) &&
           run(cplus_demangle_v3_callback, append, name, options[detail], text);
}

// Since C++20 a name may hold constraints (Q) and declarations of template parameters (Tk and its
// kin), which libiberty does not read.
static bool may_have_constraints(const char *name) {
    for (const char *at = name; (at = strpbrk(at + 1, "QT"));)
        if (at[1] && (*at == 'Q' ? at[1] != '_' : strchr("knpty", at[1]) != NULL))
            return true;
    return false;
}

// Reads as far as the last list of template arguments that has only known things before it.
static bool demangle_up_to_arguments(char *name, char *text) {
    bool nested = text_starts_with(name, "_ZN");
    char *cut = name + strlen(name);
    for (int tries = 0; tries < MOST_CUTS && (cut = memrchr(name, 'I', (size_t)(cut - name)));
         tries++) {
        memcpy(cut, nested ? "E" : "", nested + 1U);
        if (demangle_known(name, DETAIL_NAME, text))
            return true;
    }
    return false;
}

static bool add_text(char *text, const char *more) {
    size_t length = strlen(text), size = strlen(more) + 1;
    return length + size <= DEMANGLED_LIMIT && memcpy(text + length, more, size);
}

// What cannot be read is shown as "...".
bool demangle_cplusplus(const char *name, enum detail detail, char text[DEMANGLED_LIMIT]) {
    size_t length = strnlen(name, CPLUSPLUS_LIMIT + 1);
    if (!text_starts_with(name, "_Z") || length > CPLUSPLUS_LIMIT)
        return false;
    char copy[CPLUSPLUS_LIMIT + 1];
    memcpy(copy, name, length + 1);
    // H marks a method whose object is an explicit parameter.
    if (text_starts_with(copy, "_ZNH"))
        memmove(copy + strlen("_ZN"), copy + strlen("_ZNH"), length + 1 - strlen("_ZNH"));
    if (demangle_known(copy, detail, text))
        return true;
    return may_have_constraints(copy) &&
           ((detail != DETAIL_NAME && demangle_known(copy, DETAIL_NAME, text)) ||
            (demangle_up_to_arguments(copy, text) && add_text(text, "<...>"))) &&
           (detail == DETAIL_NAME || add_text(text, "(...)"));
}
