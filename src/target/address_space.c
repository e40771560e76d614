#include "target/address_space.h"

#include <string.h>

#include "base/counter.h"
#include "base/error.h"
#include "base/text.h"
#include "binary/code_layout.h"
#include "binary/linking.h"
#include "target/object_pool.h"
#include "target/self_check.h"

static uint64_t bias_if_holding(const struct mapping *mapping, const struct code_run *run) {
    return mapping->start.value - mapping->offset.value - run->shift;
}

// How much of the code a mapping holds where this bias would have it.
static uint64_t bytes_at_bias(const struct code_layout *layout, const struct mapping *mapping,
                              uint64_t bias) {
    uint64_t bytes = 0;
    for (const struct code_run *run = layout->runs; run < layout->runs + layout->count; run++) {
        uint64_t start = run->start + bias, end = run->end + bias;
        start = start > mapping->start.value ? start : mapping->start.value;
        end = end < mapping->end.value ? end : mapping->end.value;
        if (bias_if_holding(mapping, run) == bias && start < end)
            bytes += end - start;
    }
    return bytes;
}

// Neighbours among the executable mappings, all of one file.
struct mapping_group {
    struct mapping *items;
    size_t count;
};

// Returns how much code the group holds at that bias.
static uint64_t try_bias(const struct code_layout *layout, struct mapping_group group,
                         struct loaded_object *loaded) {
    uint64_t total = 0;
    loaded->probeable = true;
    list_each (mapping, &group) {
        uint64_t bytes = bytes_at_bias(layout, mapping, loaded->bias);
        if (bytes == 0)
            continue;
        if (total == 0)
            loaded->start = mapping->start;
        loaded->end = mapping->end;
        loaded->probeable &= mapping->probeable;
        total += bytes;
    }
    return total;
}

// Finds the instance of the object that the group's first mapping belongs to. With several runs a
// mapping can be read in several ways, and only a whole object shows which is right.
static bool find_instance(const struct code_layout *layout, struct mapping_group group,
                          struct loaded_object *loaded) {
    for (size_t i = 0; i < layout->count; i++) {
        loaded->bias = bias_if_holding(group.items, &layout->runs[i]);
        if (bytes_at_bias(layout, group.items, loaded->bias) == 0)
            continue;
        if (try_bias(layout, group, loaded) == layout->bytes || layout->count == 1)
            return true;
    }
    return false;
}

static uint64_t span_of(const struct loaded_object *loaded) {
    return loaded->end.value - loaded->start.value;
}

// The fullest instance stands for the object: V8, for one, maps a part of itself a second time.
static bool add_instance(struct address_space *space, struct loaded_object loaded) {
    list_each (known, &space->objects) {
        if (known->object != loaded.object)
            continue;
        struct loaded_object copy = loaded;
        if (span_of(&loaded) >= span_of(known)) {
            copy = *known;
            *known = loaded;
        }
        return list_push(&space->copies, copy);
    }
    return list_push(&space->objects, loaded);
}

static bool add_instances(struct address_space *space, struct object *object,
                          struct mapping_group group) {
    struct code_layout layout = lay_out_code(object);
    struct loaded_object loaded = {.object = object, .inode = group.items->inode};
    for (uint64_t found_to = 0; group.count > 0; group.items++, group.count--) {
        if (group.items->start.value < found_to || !find_instance(&layout, group, &loaded))
            continue;
        found_to = loaded.end.value;
        if (!add_instance(space, loaded))
            return false;
    }
    return true;
}

static int add_file(struct object_pool *pool, struct address_space *space,
                    struct mapping_group group, struct ebprof_error *error) {
    struct object *object;
    struct ebprof_error cause;
    bool foreign;
    int result =
        object_pool_open_mapping(pool, &space->process, group.items, &object, &foreign, &cause);
    if (result == 0)
        return add_instances(space, object, group) ? 0 : fail_memory(error);
    if (result == -ENOMEM || result == -EMFILE || result == -ENFILE)
        return fail(error, result, "%s", cause.message);
    if (foreign) {
        space->process.generated_code = true;
        return 0;
    }
    char *message = strdup(cause.message);
    if (!message || !list_push(&space->unreadable, message)) {
        free(message);
        return fail_memory(error);
    }
    group.items->unreadable = message;
    return 0;
}

static int add_files(struct object_pool *pool, struct address_space *space,
                     struct ebprof_error *error) {
    struct mapping *mappings = space->process.mappings.items;
    size_t count = space->process.mappings.count;
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && mappings[end].device == mappings[first].device &&
               mappings[end].inode == mappings[first].inode)
            end++;
        int result =
            add_file(pool, space, (struct mapping_group){mappings + first, end - first}, error);
        if (result < 0)
            return result;
    }
    return 0;
}

static int by_falling_address(const void *left, const void *right) {
    const struct loaded_object *a = left, *b = right;
    return ORDER_OF(b->start.value, a->start.value);
}

// The executable stays first. Objects that the loader does not list keep the order in which the
// kernel hands out addresses.
static bool sort_as_loader(struct address_space *space) {
    struct loaded_object *objects = space->objects.items;
    size_t count = space->objects.count, placed = 1;
    if (count < 3)
        return true;
    qsort(objects + 1, count - 1, sizeof *objects, by_falling_address);
    struct biases order = {0};
    bool read = process_loader_order(&space->process, &order);
    list_each (bias, &order) {
        size_t i = placed;
        while (i < count && objects[i].bias != *bias)
            i++;
        if (i == count)
            continue;
        struct loaded_object found = objects[i];
        memmove(objects + placed + 1, objects + placed, (i - placed) * sizeof found);
        objects[placed++] = found;
    }
    list_free(&order);
    return read;
}

static bool answers_to(const struct object *object, const char *needed) {
    const struct object_facts *facts = object_facts(object);
    return (facts->soname && strcmp(facts->soname, needed) == 0) ||
           strcmp(text_file_name(facts->path), text_file_name(needed)) == 0;
}

// Preloaded libraries are listed before those that the program needs, and so are counted too.
static size_t count_startup_objects(const struct address_space *space) {
    size_t count = space->objects.count > 0;
    for (size_t i = 0; i < count; i++) {
        struct ebprof_strings needed = object_needed(space->objects.items[i].object);
        list_each (name, &needed) {
            size_t at = 0;
            while (at < space->objects.count && !answers_to(space->objects.items[at].object, *name))
                at++;
            if (at < space->objects.count && at >= count)
                count = at + 1;
        }
    }
    return count;
}

static bool note_moved_program(struct address_space *space) {
    if (!space->process.program_is_moved)
        return true;
    char *message = text_format("%s has moved its code out of its file, as for huge pages, and no "
                                "probe reaches it there; start it with that turned off",
                                space->process.executable);
    if (message && list_push(&space->unreadable, message))
        return true;
    free(message);
    return false;
}

int space_read(struct object_pool *pool, int pid, struct address_space **space,
               struct ebprof_error *error) {
    *space = NULL;
    struct address_space *made = calloc(1, sizeof *made);
    if (!made)
        return fail_memory(error);
    int result = process_read(pid, &made->process, error);
    if (result == 0)
        result = add_files(pool, made, error);
    // Files cannot be opened through a process that has just gone.
    struct process_poll polled;
    if (result == 0 && made->unreadable.count > 0 && process_poll(pid, &polled) == -ESRCH)
        result = fail(error, -ESRCH, "process %d has exited", pid);
    if (result == 0 && !(sort_as_loader(made) && note_moved_program(made)))
        result = fail_memory(error);
    if (result < 0) {
        space_free(made);
        return result;
    }
    made->startup_count = count_startup_objects(made);
    made->checked_code = space_find_checked_code(made);
    *space = made;
    return 0;
}

bool code_resembles(const uint8_t *bytes, const uint8_t *file, size_t size) {
    size_t equal = 0;
    for (size_t i = 0; i < size && equal <= size / 2; i++)
        equal += bytes[i] == file[i];
    return equal > size / 2;
}

static bool is_still_there(const struct process *process, const struct loaded_object *loaded) {
    uint8_t bytes[1024], file[sizeof bytes];
    struct extents code = object_code(loaded->object);
    elf_address start = code.count ? code.items[0].start : 0;
    struct run_address address = {start + loaded->bias};
    list_each (mapping, &process->mappings)
        if (mapping->start.value <= address.value && address.value < mapping->end.value)
            return false;
    size_t size = object_read(loaded->object, start, file, sizeof file);
    return process_read_memory(process, address, bytes, size) && code_resembles(bytes, file, size);
}

bool space_keep_moved(struct address_space *space, const struct address_space *earlier) {
    for (size_t i = 0; space->process.generated_code && i < earlier->objects.count; i++) {
        const struct loaded_object *loaded = &earlier->objects.items[i];
        if (space_find_object(space, loaded->object) || !is_still_there(&space->process, loaded))
            continue;
        size_t place = counter_min(i, space->objects.count);
        if (!list_push(&space->objects, *loaded))
            return false;
        struct loaded_object *slot = space->objects.items + place;
        memmove(slot + 1, slot, (space->objects.count - 1 - place) * sizeof *slot);
        *slot = *loaded;
        space->startup_count = count_startup_objects(space);
    }
    return true;
}

int space_of_file(struct object_pool *pool, const char *path, struct address_space **space,
                  struct ebprof_error *error) {
    *space = NULL;
    struct loaded_object loaded = {.probeable = true};
    int result = object_pool_open(pool, path, &loaded.object, error);
    if (result < 0)
        return result;
    struct extents code = object_code(loaded.object);
    if (code.count > 0) {
        loaded.start.value = code.items[0].start;
        loaded.end.value = code.items[code.count - 1].end;
    }
    struct address_space *made = calloc(1, sizeof *made);
    if (!made || !text_copy(&made->process.executable, object_facts(loaded.object)->path) ||
        !list_push(&made->objects, loaded)) {
        space_free(made);
        return fail_memory(error);
    }
    made->startup_count = 1;
    *space = made;
    return 0;
}

void space_free(struct address_space *space) {
    if (!space)
        return;
    process_clear(&space->process);
    list_free(&space->objects);
    list_free(&space->copies);
    list_each (message, &space->unreadable)
        free(*message);
    list_free(&space->unreadable);
    free(space);
}

const struct loaded_object *space_find_object(const struct address_space *space,
                                              const struct object *object) {
    list_each (loaded, &space->objects)
        if (loaded->object == object)
            return loaded;
    return NULL;
}

static bool holds(const struct loaded_object *loaded, struct run_address address) {
    return loaded->start.value <= address.value && address.value < loaded->end.value;
}

struct code_location space_locate(const struct address_space *space, struct run_address address) {
    list_each (loaded, &space->objects)
        if (holds(loaded, address))
            return (struct code_location){loaded->object, address.value - loaded->bias};
    list_each (loaded, &space->copies)
        if (holds(loaded, address))
            return (struct code_location){loaded->object, address.value - loaded->bias};
    return (struct code_location){0};
}
