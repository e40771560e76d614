// How Go spells names and passes arguments. Its function table is read in src/binary.
#include <ctype.h>
#include <string.h>

#include "base/text.h"
#include "binary/names.h"
#include "runtime/runtime.h"

// The linker writes this for a dot in the last element of an import path.
#define DOT "%2e"

struct span {
    const char *start, *end;
};

static bool cut_start(struct span *span, const char *prefix) {
    size_t length = strlen(prefix);
    bool cut = (size_t)(span->end - span->start) > length && text_starts_with(span->start, prefix);
    span->start += cut ? length : 0;
    return cut;
}

static bool cut_end(struct span *span, const char *suffix) {
    size_t length = strlen(suffix);
    bool cut =
        (size_t)(span->end - span->start) > length && text_starts_with(span->end - length, suffix);
    span->end -= cut ? length : 0;
    return cut;
}

static bool cut_version(struct span *span, const char *lead) {
    struct span rest = *span;
    while (rest.end > rest.start && isdigit((unsigned char)rest.end[-1]))
        rest.end--;
    bool cut = rest.end < span->end && cut_end(&rest, lead);
    span->end = cut ? rest.end : span->end;
    return cut;
}

static const char *last_element(struct span path) {
    const char *slash = memrchr(path.start, '/', (size_t)(path.end - path.start));
    return slash ? slash + 1 : path.start;
}

// "/pgx.Connect" for "github.com/jackc/pgx/v5.Connect": a package's own name is not in the symbols,
// but follows from its path by custom. The slash keeps it from fitting better than other packages.
static bool spell_package(const char *name, struct spelling *spelt) {
    struct span package = {name, name + strcspn(name, "([<: ")};
    const char *element = last_element(package);
    const char *dot = memchr(element, '.', (size_t)(package.end - element));
    if (!dot)
        return false;
    package.end = dot;
    // A module's versions start at 2; "core/v1" is a package called v1.
    bool cut = !text_starts_with(element, "v1.") && cut_version(&package, "/v");
    package.start = last_element(package);
    cut |= cut_version(&package, DOT "v") || cut_version(&package, ".v");
    cut |= cut_start(&package, "go-") || cut_start(&package, "golang-") ||
           cut_end(&package, "-go") || cut_end(&package, DOT "go") || cut_end(&package, ".go");
    if (!cut)
        return false;
    *spelt->text = '/';
    stpcpy(mempcpy(spelt->text + 1, package.start, (size_t)(package.end - package.start)), dot);
    return true;
}

// "gopkg.in/yaml.v3.Marshal" for "gopkg.in/yaml%2ev3.Marshal".
static bool spell_import_path(const char *name, struct spelling *spelt) {
    char *out = spelt->text;
    for (const char *dot; (dot = strstr(name, DOT)); name = dot + strlen(DOT)) {
        out = mempcpy(out, name, (size_t)(dot - name));
        *out++ = '.';
    }
    if (out == spelt->text)
        return false;
    stpcpy(out, name);
    return true;
}

// "main.(*List).Push" for "main.(*List[go.shape.int]).Push".
static bool spell_receiver(const char *name, struct spelling *spelt) {
    const char *receiver = strstr(name, ".(*");
    const char *arguments = receiver ? strpbrk(receiver, "[)") : NULL;
    if (!arguments || *arguments != '[')
        return false;
    struct name_walk walk = {.at = arguments};
    name_walk_skip_group(&walk);
    if (walk.closes)
        stpcpy(mempcpy(spelt->text, name, (size_t)(arguments - name)), walk.at + 1);
    return walk.closes;
}

// "main.Map[int]" for "main.Map[go.shape.int]", and for the "go.shape.int_0" of older compilers.
static bool spell_shapes(const char *name, struct spelling *spelt) {
    static const char shape[] = "go.shape.";
    if (!strstr(name, shape))
        return false;
    char *out = spelt->text;
    for (const char *at = name; *at;) {
        size_t digits = *at == '_' ? strspn(at + 1, "0123456789") : 0;
        if (text_starts_with(at, shape))
            at += strlen(shape);
        else if (digits && (at[1 + digits] == ',' || at[1 + digits] == ']'))
            at += 1 + digits;
        else
            *out++ = *at++;
    }
    *out = '\0';
    return true;
}

static bool owns(const struct object *object) {
    return object_facts(object)->go;
}

// Before Go 1.17, arguments lie on the stack at offsets that their types decide.
static const char *why_no_arguments(const struct object *object) {
    return object_facts(object)->go_register_abi ? NULL : "build it with Go 1.17 or later";
}

static bool compiled(struct object *object) {
    return owns(object);
}

const struct runtime go_runtime = {
    .respellings =
        (respell_fn *const[]){spell_package, spell_import_path, spell_receiver, spell_shapes, NULL},
    .compiled = compiled,
    .noinline = "//go:noinline",
    .owns = owns,
    .why_no_arguments = why_no_arguments,
};
