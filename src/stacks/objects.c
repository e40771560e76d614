#include "stacks/objects.h"

#include <sys/stat.h>

#include "runtime/python/python.h"
#include "stacks/unwind_rules.h"

struct loader {
    const struct programs *programs;
    struct numbered_object *numbered; // Its `rows` counts those in the map.
    struct unwind_page page;
    uint32_t filled;
};

static bool flush_page(struct loader *loader) {
    struct unwind_key key = {loader->numbered->number, loader->numbered->rows / UNWIND_PAGE_ROWS};
    if (loader->filled && !stack_map_put(loader->programs, STACK_MAP_PAGES, &key, &loader->page))
        return false;
    loader->numbered->rows += loader->filled;
    loader->filled = 0;
    return true;
}

static bool add_row(elf_address start, union unwind_rule rule, void *context) {
    struct loader *loader = context;
    struct numbered_object *numbered = loader->numbered;
    if (numbered->rows + loader->filled == 0)
        numbered->first_row = start;
    if (start - numbered->first_row > UINT32_MAX || numbered->rows >= 1U << UNWIND_ROW_BITS)
        return false;
    loader->page.starts[loader->filled] = (uint32_t)(start - numbered->first_row);
    loader->page.rules[loader->filled++] = rule;
    return loader->filled < UNWIND_PAGE_ROWS || flush_page(loader);
}

static void unload_rules(const struct programs *programs, struct numbered_object *numbered) {
    for (uint32_t page = 0; page * UNWIND_PAGE_ROWS < numbered->rows; page++)
        stack_map_delete(programs, STACK_MAP_PAGES, &(struct unwind_key){numbered->number, page});
    numbered->rows = 0;
}

// Lets the programs use the rules in any process that maps the file. If this fails the file passes
// for unread, and that is counted.
static void publish_file(struct numbered_objects *objects, struct numbered_object *numbered) {
    struct stat status;
    if (fstat(object_facts(numbered->object)->fd, &status) != 0)
        return;
    uint64_t file_id =
        unwind_file_id((uint32_t)status.st_ino, (uint64_t)status.st_size,
                       (uint64_t)status.st_mtim.tv_sec, (uint64_t)status.st_mtim.tv_nsec);
    // A closed copy of a file that is opened again can name only the frames that it had met.
    struct numbered_object *earlier = objects_of_file(objects, file_id);
    if (earlier && !earlier->object)
        earlier->file_id = 0;
    numbered->file_id = file_id;
    // In nearly all files, the first run is the whole of the code.
    struct code_run run = lay_out_code(numbered->object).runs[0];
    numbered->shift = run.shift;
    struct unwind_mapping mapping = {.start = run.start - run.shift,
                                     .end = run.end - run.shift,
                                     .bias = -run.shift,
                                     .first_row = numbered->first_row,
                                     .object = numbered->number,
                                     .rows = numbered->rows};
    stack_map_put(objects->programs, STACK_MAP_FILES, &numbered->file_id, &mapping);
}

struct numbered_object *objects_find(const struct numbered_objects *objects,
                                     const struct object *object) {
    struct numbered_object *numbered;
    HASH_FIND_PTR(objects->open, &object, numbered);
    return numbered;
}

const struct numbered_object *objects_add(struct numbered_objects *objects, struct object *object) {
    struct numbered_object *numbered = objects_find(objects, object);
    if (numbered)
        return numbered;
    size_t slot = 0;
    while (slot < objects->by_number.count && objects->by_number.items[slot])
        slot++;
    if (slot == FRAME_MAX_OBJECTS ||
        (slot == objects->by_number.count && !list_push(&objects->by_number, NULL)) ||
        // NOLINTNEXTLINE(bugprone-sizeof-expression): the key is the pointer.
        !(numbered = table_find_or_add(objects->open, object, object))) {
        objects->refusals++;
        return NULL;
    }
    objects->by_number.items[slot] = numbered;
    numbered->number = (uint32_t)slot + 1;
    numbered->is_interpreter = python_is_interpreter(object);
    struct loader loader = {.programs = objects->programs, .numbered = numbered};
    if (!unwind_rules_each(object, add_row, &loader) || !flush_page(&loader)) {
        // The last row would be taken for all the code after it.
        unload_rules(objects->programs, numbered);
        objects->refusals++;
    }
    publish_file(objects, numbered);
    return numbered;
}

struct numbered_object *objects_at(const struct numbered_objects *objects, uint64_t number) {
    return number - 1 < objects->by_number.count ? objects->by_number.items[number - 1] : NULL;
}

struct numbered_object *objects_of_file(const struct numbered_objects *objects, uint64_t file_id) {
    list_each (numbered, &objects->by_number)
        if (*numbered && (*numbered)->file_id == file_id)
            return *numbered;
    return NULL;
}

void objects_close(struct numbered_objects *objects, struct numbered_object *numbered) {
    stack_map_delete(objects->programs, STACK_MAP_FILES, &numbered->file_id);
    unload_rules(objects->programs, numbered);
    HASH_DEL(objects->open, numbered);
    numbered->object = NULL;
    numbered->closing = false;
    if (numbered->in_stacks)
        return;
    objects->by_number.items[numbered->number - 1] = NULL;
    free(numbered);
}

void objects_clear(struct numbered_objects *objects) {
    HASH_CLEAR(hh, objects->open);
    list_each (numbered, &objects->by_number)
        free(*numbered);
    list_free(&objects->by_number);
}
