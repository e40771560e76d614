// How Rust spells names.
#include <string.h>

#include "base/text.h"
#include "binary/names.h"
#include "binary/symbols.h"
#include "runtime/runtime.h"

// Of "<left KEYWORD right>::". Without the keyword, `middle` is `close`.
struct qualifier {
    const char *middle, *close;
};

static bool read_qualifier(const char *open, const char *keyword, struct qualifier *qualifier) {
    const char *middle = NULL;
    if (*open != '<')
        return false;
    struct name_walk walk = {.at = open};
    while (name_walk_next(&walk) && !(walk.closes && walk.depth == 0))
        if (!middle && walk.depth == 1 && text_starts_with(walk.at, keyword))
            middle = walk.at;
    *qualifier = (struct qualifier){middle ? middle : walk.at, walk.at};
    return text_starts_with(walk.at, ">::");
}

static char *put(char *out, const char *start, const char *end) {
    return mempcpy(out, start, (size_t)(end - start));
}

// "<Type as Trait>::f" for "module::<impl Trait for Type>::f", and "<Type>::f" for
// "module::<impl Type>::f": the legacy mangling names an impl by the module that it is in.
static bool spell_impl(const char *name, struct spelling *spelt) {
    if (!strstr(name, "::<impl "))
        return false;
    const char *open = NULL;
    for (struct name_walk walk = {.at = name}; name_walk_next(&walk);)
        if (walk.depth == 0 && text_starts_with(walk.at, "<impl "))
            open = walk.at;
    struct qualifier impl;
    if (!open || !read_qualifier(open, " for ", &impl))
        return false;
    const char *left = open + strlen("<impl ");
    if (impl.middle < left)
        return false;
    char *out = stpcpy(spelt->text, "<");
    if (impl.middle < impl.close)
        out = stpcpy(put(out, impl.middle + strlen(" for "), impl.close), " as ");
    stpcpy(put(out, left, impl.middle), impl.close);
    return true;
}

// "Type<u8>::f" for "<Type<u8>>::f" and "<Type<u8> as Trait>::f".
static bool spell_by_type(const char *name, struct spelling *spelt) {
    struct qualifier type;
    if (!read_qualifier(name, " as ", &type))
        return false;
    stpcpy(put(spelt->text, name + 1, type.middle), type.close + 1);
    return true;
}

// "Trait::f" for "<Type as Trait>::f".
static bool spell_by_trait(const char *name, struct spelling *spelt) {
    struct qualifier type;
    if (!read_qualifier(name, " as ", &type) || type.middle == type.close)
        return false;
    const char *path = type.middle + strlen(" as "), *end = path + strcspn(path, "<>");
    const char *colon = memrchr(path, ':', (size_t)(end - path));
    spelt->trait = colon ? colon + 1 : path;
    spelt->trait_length = (size_t)(end - spelt->trait);
    stpcpy(put(spelt->text, path, type.close), type.close + 1);
    return true;
}

// Both manglings spell core::panicking so.
static bool compiled(struct object *object) {
    struct symbols symbols = object_symbols(object);
    list_each (symbol, &symbols)
        if (strstr(symbol->raw_name, "4core9panicking"))
            return true;
    return false;
}

const struct runtime rust_runtime = {
    .compiled = compiled,
    .noinline = "#[inline(never)]",
    .respellings = (respell_fn *const[]){spell_impl, spell_by_type, spell_by_trait, NULL},
};
