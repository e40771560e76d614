#include "fetch/containers.h"

#include <string.h>

#include "base/text.h"

enum { WORD = 8, DEPTH_LIMIT = 12, MEMBER_BUDGET = 1 << 8 };

// The first member of this name at any depth; with NULL, the first pointer.
// NOLINTNEXTLINE(misc-no-recursion): DEPTH_LIMIT bounds the depth.
static bool search(struct type type, const char *name, struct member *found, int depth,
                   size_t *budget) {
    if (depth > DEPTH_LIMIT || !type_complete(&type))
        return false;
    for (struct member_walk walk = {.of = type}; *budget && member_next(&walk);) {
        --*budget;
        if (name ? strcmp(walk.member.name, name) == 0 : walk.member.type.kind == TYPE_POINTER) {
            *found = walk.member;
            return true;
        }
        if (!walk.member.is_virtual && search(walk.member.type, name, found, depth + 1, budget)) {
            found->offset += walk.member.offset;
            return true;
        }
    }
    return false;
}

static bool find(const struct type *type, const char *name, struct member *found) {
    return search(*type, name, found, 0, &(size_t){MEMBER_BUDGET});
}

static bool has_own(const struct type *type, const char *name) {
    struct member member;
    return search(*type, name, &member, DEPTH_LIMIT, &(size_t){MEMBER_BUDGET});
}

static bool is_byte(const struct type *type) {
    return type->kind == TYPE_INTEGER && type->size == 1;
}

// With no name for the pointer, it is the first. With none for the length, it has none.
static struct container described_by(const struct type *type, enum container_kind kind,
                                     const char *pointer_name, const char *length_name) {
    struct member pointer, length = {0};
    if (!find(type, pointer_name, &pointer) || pointer.type.kind != TYPE_POINTER ||
        (length_name && (!find(type, length_name, &length) || length.type.size != WORD)))
        return (struct container){0};
    struct container container = {kind, pointer.offset, length.offset,
                                  .element = type_target(&pointer.type)};
    container.is_text = kind == CONTAINER_COUNTED && is_byte(&container.element);
    return container;
}

// The library's own units define it, so a program's may only declare it.
static struct container of_std_string(const struct type *type) {
    static const struct type character = {TYPE_INTEGER, "char", .size = 1};
    if (type_is_in_namespace(type, "__1"))
        return (struct container){CONTAINER_LIBCXX_STRING, .is_text = true};
    if (type_is_in_namespace(type, "__cxx11") && strstr(type->name, "std::allocator<char>"))
        return (struct container){CONTAINER_COUNTED, 0, WORD, character, .is_text = true};
    struct container container = described_by(type, CONTAINER_COUNTED, "_M_p", "_M_string_length");
    if (!container.kind)
        container = described_by(type, CONTAINER_POINTER, "_M_p", NULL);
    container.is_text = container.kind;
    return container;
}

// Its counts come before what it shares.
static struct container of_rust_counted(const struct type *type, const char *name) {
    struct container container = described_by(type, CONTAINER_POINTER, NULL, NULL);
    for (struct member_walk walk = {.of = container.element};
         type->size == WORD && member_next(&walk);)
        if (strcmp(walk.member.name, name) == 0)
            return (struct container){CONTAINER_POINTER, container.pointer,
                                      .element = walk.member.type,
                                      .element_offset = walk.member.offset};
    return (struct container){0};
}

// Where None is null.
static struct container of_rust_option(const struct type *type) {
    struct container container = {0};
    for (struct value_walk walk = {.of = *type}; type->size == WORD && value_next(&walk);) {
        struct member only;
        if (!walk.is_default && walk.value)
            return (struct container){0};
        if (walk.is_default && wraps_one_member(walk.variant, &only) &&
            only.type.kind == TYPE_POINTER)
            container = (struct container){CONTAINER_POINTER, .element = type_target(&only.type)};
    }
    return container;
}

static struct container of_rust_vector(const struct type *type) {
    struct container container = described_by(type, CONTAINER_COUNTED, NULL, "len");
    if (text_starts_with(type->name, "Vec<")) {
        container.element = type_target(type);
        container.is_text = is_byte(&container.element);
    }
    return container;
}

static struct container of_rust_slice(const struct type *type) {
    struct container container = described_by(type, CONTAINER_COUNTED, "data_ptr", "length");
    container.is_text |= text_ends_with(type->name, "::Path") ||
                         text_ends_with(type->name, "::OsStr") ||
                         text_ends_with(type->name, "::CStr");
    return container;
}

struct container container_of(struct type type) {
    const char *name = type.name;
    if (type.kind != TYPE_STRUCT)
        return (struct container){0};
    if (text_starts_with(name, "basic_string<char,"))
        return of_std_string(&type);
    if (text_starts_with(name, "basic_string_view<char"))
        return has_own(&type, "_M_str")    ? described_by(&type, CONTAINER_COUNTED, NULL, "_M_len")
               : has_own(&type, "__size_") ? described_by(&type, CONTAINER_COUNTED, NULL, "__size_")
                                           : described_by(&type, CONTAINER_COUNTED, NULL, "__size");
    if (text_starts_with(name, "vector<"))
        return has_own(&type, "__begin_")
                   ? described_by(&type, CONTAINER_RANGE, "__begin_", "__end_")
                   : described_by(&type, CONTAINER_RANGE, "_M_start", "_M_finish");
    if ((text_starts_with(name, "unique_ptr<") && type_complete(&type) && type.size == WORD) ||
        text_starts_with(name, "shared_ptr<"))
        return described_by(&type, CONTAINER_POINTER, NULL, NULL);
    if (text_starts_with(name, "Arc<") || text_starts_with(name, "Rc<"))
        return of_rust_counted(&type, name[0] == 'A' ? "data" : "value");
    if (text_starts_with(name, "Option<"))
        return of_rust_option(&type);
    if ((text_starts_with(name, "Vec<") && has_own(&type, "buf")) ||
        (strcmp(name, "String") == 0 && has_own(&type, "vec")))
        return of_rust_vector(&type);
    if (type.size == 2 * WORD && strpbrk(name, "&*<") && has_own(&type, "data_ptr"))
        return of_rust_slice(&type);
    if (!object_facts(type.object)->go || !has_own(&type, "len"))
        return (struct container){0};
    if (type.size == 2 * WORD && has_own(&type, "str"))
        return described_by(&type, CONTAINER_COUNTED, "str", "len");
    return has_own(&type, "array") && has_own(&type, "cap")
               ? described_by(&type, CONTAINER_COUNTED, "array", "len")
               : (struct container){0};
}

bool wraps_one_member(struct type type, struct member *only) {
    size_t count = 0;
    type_complete(&type);
    for (struct member_walk walk = {.of = type}; count < 2 && member_next(&walk);) {
        if (walk.member.type.size || walk.member.type.is_declared_only) {
            *only = walk.member;
            count++;
        }
    }
    return count == 1 && !only->is_virtual;
}
