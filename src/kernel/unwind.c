#include "kernel/unwind.h"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <string.h>

#include "base/counter.h"
#include "base/error.h"
#include "base/table.h"
#include "kernel/unwind_files.h"
#include "kernel/unwind_rows.h"

enum {
    CHUNKS_PER_STACK = 4,
    // A child that is not yet followed may still use its parent's last space, and a stack with run
    // addresses is read after its process has gone. So this many are kept beyond their use.
    GRACE = 64,
};

struct known_object {
    struct object *object;
    uint32_t number;
    struct unwind_rows rows;
    UT_hash_handle hh;
};

struct code_map {
    uint32_t id;
    size_t users;
    LIST(struct unwind_mapping) mappings; // By address; the key of the table.
    UT_hash_handle hh;
};

struct follower {
    int pid;
    struct code_map *code_map;
    UT_hash_handle hh;
};

struct unwinder {
    int spaces_fd, pages_fd, mappings_fd, chunks_fd;
    struct unwind_files files;
    struct known_object *objects;
    LIST(struct object *) numbered; // Number N is at index N - 1.
    struct code_map *spaces;
    struct follower *followers;
    struct follower retired[GRACE];
    size_t retirements;
    uint32_t last_space;
    uint64_t refusals;
};

int unwinder_configure(struct bpf_object *program, uint32_t max_stacks) {
    static const char *const names[] = {"unwind_spaces", "unwind_pages", "unwind_mappings",
                                        "unwind_cache",  "unwind_files", "unwind_unread",
                                        "stack_chunks"};
    struct bpf_map *map = NULL;
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        map = bpf_object__find_map_by_name(program, names[i]);
        int status = map ? bpf_map__set_autocreate(map, max_stacks > 0) : -ENOENT;
        if (status)
            return status;
    }
    return max_stacks ? bpf_map__set_max_entries(map, max_stacks * CHUNKS_PER_STACK) : 0;
}

struct unwinder *unwinder_new(struct bpf_object *program) {
    struct unwinder *unwinder = calloc(1, sizeof *unwinder);
    if (!unwinder)
        return NULL;
    unwinder->spaces_fd = bpf_object__find_map_fd_by_name(program, "unwind_spaces");
    unwinder->pages_fd = bpf_object__find_map_fd_by_name(program, "unwind_pages");
    unwinder->mappings_fd = bpf_object__find_map_fd_by_name(program, "unwind_mappings");
    unwinder->chunks_fd = bpf_object__find_map_fd_by_name(program, "stack_chunks");
    unwinder->files.known_fd = bpf_object__find_map_fd_by_name(program, "unwind_files");
    unwinder->files.unread_fd = bpf_object__find_map_fd_by_name(program, "unwind_unread");
    return unwinder;
}

static void code_map_free(struct code_map *code_map) {
    list_free(&code_map->mappings);
    free(code_map);
}

void unwinder_free(struct unwinder *unwinder) {
    if (!unwinder)
        return;
    table_free(unwinder->objects, free);
    table_free(unwinder->spaces, code_map_free);
    table_free(unwinder->followers, free);
    list_free(&unwinder->numbered);
    unwind_files_clear(&unwinder->files);
    free(unwinder);
}

uint64_t unwinder_refusals(const struct unwinder *unwinder) {
    return unwinder->refusals;
}

static const struct known_object *know_object(struct unwinder *unwinder, struct object *object) {
    struct known_object *known = NULL;
    HASH_FIND_PTR(unwinder->objects, &object, known);
    if (known)
        return known;
    if (!list_push(&unwinder->numbered, object) || !(known = calloc(1, sizeof *known)))
        return NULL;
    known->object = object;
    known->number = (uint32_t)unwinder->numbered.count;
    HASH_ADD_PTR(unwinder->objects, object, known);
    if (!table_added(known)) {
        free(known);
        return NULL;
    }
    if (known->number <= FRAME_MAX_OBJECTS) {
        known->rows = unwind_rows_load(unwinder->pages_fd, object, known->number);
        if (!unwind_files_add(&unwinder->files, object, known->number, known->rows))
            return NULL;
    }
    unwinder->refusals += known->rows.refused || known->number > FRAME_MAX_OBJECTS;
    return known;
}

static int compare_mappings(const void *left, const void *right) {
    const struct unwind_mapping *a = left, *b = right;
    return ORDER_OF(a->start, b->start);
}

static bool list_mappings(struct unwinder *unwinder, const struct address_space *space,
                          struct code_map *code_map) {
    list_each (loaded, &space->objects) {
        const struct known_object *known = know_object(unwinder, loaded->object);
        if (!known)
            return false;
        struct unwind_mapping mapping = {
            .start = loaded->start.value,
            .end = loaded->end.value,
            .bias = loaded->bias,
            .first_row = known->rows.first,
            .object = known->number,
            .rows = known->rows.count,
            .inode = object_facts(loaded->object)->inode,
        };
        if (known->number <= FRAME_MAX_OBJECTS && !list_push(&code_map->mappings, mapping))
            return false;
    }
    list_sort(&code_map->mappings, compare_mappings);
    return true;
}

static void publish_space(struct unwinder *unwinder, struct code_map *code_map) {
    code_map->id = ++unwinder->last_space;
    for (uint32_t i = 0; i < code_map->mappings.count; i++) {
        if (i >> UNWIND_MAPPING_BITS ||
            !unwind_map_add(unwinder->mappings_fd, code_map->id, i, &code_map->mappings.items[i])) {
            unwinder->refusals++;
            return;
        }
    }
}

// NULL when out of memory.
static struct code_map *acquire_space(struct unwinder *unwinder,
                                      const struct address_space *space) {
    struct code_map *code_map = calloc(1, sizeof *code_map), *same = NULL;
    if (!code_map)
        return NULL;
    if (list_mappings(unwinder, space, code_map)) {
        const void *key = code_map->mappings.count ? (void *)code_map->mappings.items : "";
        size_t size = code_map->mappings.count * sizeof *code_map->mappings.items;
        HASH_FIND(hh, unwinder->spaces, key, size, same);
        if (!same) {
            HASH_ADD_KEYPTR(hh, unwinder->spaces, key, size, code_map);
            same = table_added(code_map) ? code_map : NULL;
        }
    }
    if (same == code_map)
        publish_space(unwinder, code_map);
    else
        code_map_free(code_map);
    if (same)
        same->users++;
    return same;
}

static void release_space(struct unwinder *unwinder, struct code_map *code_map) {
    if (!code_map || --code_map->users)
        return;
    for (uint32_t i = 0; i < code_map->mappings.count; i++) {
        struct unwind_key key = {.table = code_map->id, .index = i};
        bpf_map_delete_elem(unwinder->mappings_fd, &key);
    }
    HASH_DEL(unwinder->spaces, code_map);
    code_map_free(code_map);
}

static void retire(struct unwinder *unwinder, const struct follower *follower) {
    struct follower *oldest = &unwinder->retired[unwinder->retirements++ % GRACE];
    release_space(unwinder, oldest->code_map);
    *oldest = (struct follower){.pid = follower->pid, .code_map = follower->code_map};
}

static struct follower *find_follower(struct unwinder *unwinder, int pid) {
    struct follower *follower = NULL;
    HASH_FIND_INT(unwinder->followers, &pid, follower);
    return follower;
}

int unwinder_follow(struct unwinder *unwinder, const struct address_space *space,
                    struct ebprof_error *error) {
    struct follower *follower = find_follower(unwinder, space->process.pid);
    if (!follower) {
        if (!(follower = calloc(1, sizeof *follower)))
            return fail_memory(error);
        follower->pid = space->process.pid;
        HASH_ADD_INT(unwinder->followers, pid, follower);
        if (!table_added(follower)) {
            free(follower);
            return fail_memory(error);
        }
    }
    struct code_map *present = acquire_space(unwinder, space);
    if (!present)
        return fail_memory(error);
    if (follower->code_map == present)
        present->users--;
    else if (follower->code_map)
        retire(unwinder, follower);
    follower->code_map = present;
    struct unwind_process process = {space->process.code_pages, present->id, 0};
    if (bpf_map_update_elem(unwinder->spaces_fd, &follower->pid, &process, BPF_ANY))
        unwinder->refusals++;
    return 0;
}

void unwinder_forget(struct unwinder *unwinder, int pid) {
    struct follower *follower = find_follower(unwinder, pid);
    if (!follower)
        return;
    bpf_map_delete_elem(unwinder->spaces_fd, &pid);
    retire(unwinder, follower);
    HASH_DEL(unwinder->followers, follower);
    free(follower);
}

static const struct code_map *latest_space(struct unwinder *unwinder, int pid) {
    const struct follower *follower = find_follower(unwinder, pid);
    for (size_t age = 1; !follower && age <= GRACE && age <= unwinder->retirements; age++) {
        const struct follower *retired = &unwinder->retired[(unwinder->retirements - age) % GRACE];
        if (retired->pid == pid)
            follower = retired;
    }
    return follower ? follower->code_map : NULL;
}

// A frame may be in a file that was mapped before its rules were loaded.
static struct code_location location_of(struct unwinder *unwinder, const struct code_map *code_map,
                                        uint64_t frame, const char **unread_file) {
    uint64_t number = frame >> FRAME_ADDRESS_BITS, address = frame & FRAME_ADDRESS_MASK;
    *unread_file = NULL;
    if (number > FRAME_UNREAD)
        return unwind_files_locate(&unwinder->files, number - FRAME_UNREAD, address, unread_file);
    if (number == FRAME_UNREAD)
        number = 0;
    for (size_t i = 0; code_map && !number && i < code_map->mappings.count; i++) {
        const struct unwind_mapping *mapping = &code_map->mappings.items[i];
        if (mapping->start <= address && address < mapping->end) {
            number = mapping->object;
            address -= mapping->bias;
        }
    }
    bool known = number > 0 && number <= unwinder->numbered.count;
    return (struct code_location){known ? unwinder->numbered.items[number - 1] : NULL, address};
}

bool unwinder_read_stack(struct unwinder *unwinder, uint64_t id, struct raw_stack *stack) {
    struct stack_chunk chunk;
    if (bpf_map_lookup_elem(unwinder->chunks_fd, &id, &chunk) || !chunk.ready)
        return false;
    const struct code_map *code_map = latest_space(unwinder, (int)chunk.pid);
    size_t depth = chunk.depth < STACK_MAX_DEPTH ? chunk.depth : STACK_MAX_DEPTH;
    stack->complete = chunk.complete;
    for (stack->depth = 0; stack->depth < depth; stack->depth++) {
        size_t slot = stack->depth % STACK_CHUNK_FRAMES;
        uint64_t key = id + stack->depth / STACK_CHUNK_FRAMES;
        if (slot == 0 && key != id && bpf_map_lookup_elem(unwinder->chunks_fd, &key, &chunk)) {
            stack->complete = false;
            break;
        }
        stack->frames[stack->depth] =
            location_of(unwinder, code_map, chunk.frames[slot], &stack->unread_files[stack->depth]);
    }
    return true;
}
