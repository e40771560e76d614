// Inlined copies by Go's own tables, which outlast stripping. From Go 1.18 on.
#include "binary/private.h"

enum {
    // Where the runtime's description of a module has the base of the functions' data, by release.
    FIRST_BASE_WORD = 38,
    FUNCTIONS_TRIED = 32,
    MOST_CALLS = 1 << 16,
    LONGEST_NAME = 1 << 12,
};

// An entry of a function's tree of inlined calls.
struct tree_entry {
    uint32_t name, position;
};

static bool read_entry(struct object *object, elf_address tree, size_t index,
                       struct tree_entry *entry) {
    bool is_new = object->go.layout == GO_1_20;
    size_t size = is_new ? 16 : 20;
    struct cursor bytes = mirror_view(&object->mirror, tree + index * size, size);
    cursor_take(&bytes, is_new ? 4 : 12);
    entry->name = (uint32_t)cursor_number(&bytes, 4);
    entry->position = (uint32_t)cursor_number(&bytes, 4);
    return !bytes.failed;
}

static bool starts_a_name(const struct go_table *table, uint32_t offset) {
    return offset && offset < table->units - table->names && table->name_strings[offset] &&
           !table->name_strings[offset - 1];
}

static bool is_base(struct object *object, elf_address base) {
    struct go_function function;
    struct go_inline_tree tree;
    struct tree_entry entry;
    size_t tried = 0;
    for (size_t i = 0; tried < FUNCTIONS_TRIED && go_function_in_turn(object, i, &function); i++) {
        if (!go_inline_tree_of(object, &function, &tree))
            continue;
        if (!read_entry(object, base + tree.offset, 0, &entry) ||
            !starts_a_name(&object->go, entry.name) ||
            entry.position >= function.end - function.start)
            return false;
        tried++;
    }
    return tried;
}

static elf_address find_base(struct object *object) {
    uint64_t words[GO_MODULE_WORDS];
    if (object->go.layout < GO_1_18 || !go_read_module(object, words))
        return 0;
    for (size_t i = FIRST_BASE_WORD; i < GO_MODULE_WORDS; i++)
        if (is_base(object, words[i]))
            return words[i];
    return 0;
}

static bool list_names(struct object *object) {
    go_begin_pass(object);
    elf_address base = find_base(object);
    struct go_function function;
    struct go_inline_tree tree;
    struct tree_entry entry;
    for (size_t i = 0; base && go_function_in_turn(object, i, &function); i++) {
        if (!go_inline_tree_of(object, &function, &tree))
            continue;
        object->go.steps += tree.count;
        for (size_t call = 0; call < tree.count && call < MOST_CALLS; call++)
            if (read_entry(object, base + tree.offset, call, &entry) &&
                starts_a_name(&object->go, entry.name) &&
                !list_push(&object->go_inlined, object->go.name_strings + entry.name))
                return false;
    }
    return true;
}

static int compare_names(const void *left, const void *right) {
    return strncmp(*(const char *const *)left, *(const char *const *)right, LONGEST_NAME);
}

size_t go_inlined_copies(struct object *object, const char *name) {
    if (object->go.count && object_first_use(object, PART_GO_INLINED)) {
        object_check(object, list_names(object), "Go function table");
        list_sort(&object->go_inlined, compare_names);
    }
    const char **names = object->go_inlined.items;
    size_t count = object->go_inlined.count;
    size_t first = first_index_past(count, i, compare_names(&names[i], &name) < 0);
    size_t end = first_index_past(count, i, compare_names(&names[i], &name) <= 0);
    return end - first;
}
