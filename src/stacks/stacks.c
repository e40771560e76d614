#include "stacks/stacks.h"

#include <string.h>

#include "base/counter.h"
#include "kernel/cause_maps.h"
#include "stacks/code_maps.h"
#include "stacks/kernel_frames.h"
#include "stacks/symbolize.h"

// A file that a walk met before its rules were loaded, by the number that the programs gave it.
struct met_file {
    uint64_t number, id;
    char name[UNWIND_NAME_SIZE + 1];
    UT_hash_handle hh;
};

struct stacks {
    const struct programs *programs;
    struct numbered_objects objects;
    struct code_maps code_maps;
    struct met_file *met_files;
    struct symbolizer symbolizer;
    struct kernel_symbols kernel_symbols;
    struct stack last_read;
};

struct stacks *stacks_new(const struct programs *programs) {
    struct stacks *stacks = calloc(1, sizeof *stacks);
    if (stacks) {
        stacks->programs = stacks->objects.programs = programs;
        stacks->code_maps.objects = &stacks->objects;
    }
    return stacks;
}

void stacks_free(struct stacks *stacks) {
    if (!stacks)
        return;
    symbolizer_clear(&stacks->symbolizer);
    kernel_symbols_clear(&stacks->kernel_symbols);
    table_free(stacks->met_files, free);
    code_maps_clear(&stacks->code_maps);
    objects_clear(&stacks->objects);
    free(stacks);
}

bool stacks_add_process(struct stacks *stacks, const struct address_space *space) {
    return code_maps_put(&stacks->code_maps, space);
}

void stacks_remove_process(struct stacks *stacks, int pid) {
    code_maps_remove(&stacks->code_maps, pid);
}

uint64_t stacks_refusals(const struct stacks *stacks) {
    return stacks->objects.refusals + stacks->code_maps.refusals;
}

static bool note_met_file(const void *key, const void *value, void *context) {
    struct stacks *stacks = context;
    const struct unread_file *unread = value;
    uint64_t number = unread->number;
    struct met_file *file = table_find_or_add(stacks->met_files, number, number);
    if (file) {
        file->id = *(const uint64_t *)key;
        memcpy(file->name, unread->name, sizeof unread->name);
    }
    return file != NULL;
}

static const struct met_file *find_met_file(struct stacks *stacks, uint64_t number) {
    struct met_file *file;
    HASH_FIND(hh, stacks->met_files, &number, sizeof number, file);
    if (!file && stack_map_each(stacks->programs, STACK_MAP_UNREAD, note_met_file, stacks) == 0)
        HASH_FIND(hh, stacks->met_files, &number, sizeof number, file);
    return file;
}

// What the walk could not place may be in an object that has been read since.
static struct stack_frame resolve(struct stacks *stacks, int pid, uint64_t word) {
    uint64_t number = word >> FRAME_ADDRESS_BITS, address = word & FRAME_ADDRESS_MASK;
    const struct numbered_object *numbered = objects_at(&stacks->objects, number);
    if (number > FRAME_UNREAD) {
        const struct met_file *file = find_met_file(stacks, number - FRAME_UNREAD);
        numbered = file ? objects_of_file(&stacks->objects, file->id) : NULL;
        if (file && !numbered)
            return (struct stack_frame){STACK_FRAME_UNREAD_FILE, word, {NULL, address}, file->name};
        address += numbered ? numbered->shift : 0;
    } else if (!numbered) {
        const struct unwind_mapping *mapping = code_maps_find(&stacks->code_maps, pid, address);
        numbered = mapping ? objects_at(&stacks->objects, mapping->object) : NULL;
        address -= numbered ? mapping->bias : 0;
    }
    if (!numbered)
        return (struct stack_frame){STACK_FRAME_UNKNOWN, address, {NULL, address}, NULL};
    uint64_t key =
        (uint64_t)numbered->number << FRAME_ADDRESS_BITS | (address & FRAME_ADDRESS_MASK);
    return (struct stack_frame){STACK_FRAME_NATIVE, key, {numbered->object, address}, NULL};
}

static const struct stack *read_from(struct stacks *stacks, uint64_t id, struct stack_chunk chunk) {
    struct stack *stack = &stacks->last_read;
    size_t depth = chunk.ready ? counter_min(chunk.depth, STACK_MAX_DEPTH) : 0;
    stack->pid = (int)chunk.pid;
    stack->complete = chunk.ready && chunk.complete;
    for (stack->depth = 0; stack->depth < depth; stack->depth++) {
        size_t slot = stack->depth % STACK_CHUNK_FRAMES;
        uint64_t key = id + stack->depth / STACK_CHUNK_FRAMES;
        if (slot == 0 && key != id &&
            !stack_map_get(stacks->programs, STACK_MAP_CHUNKS, &key, &chunk)) {
            stack->complete = false;
            break;
        }
        stack->frames[stack->depth] = resolve(stacks, stack->pid, chunk.frames[slot]);
    }
    return stack;
}

const struct stack *stacks_read(struct stacks *stacks, uint64_t id) {
    struct stack_chunk head = {0};
    if (id)
        stack_map_get(stacks->programs, STACK_MAP_CHUNKS, &id, &head);
    return read_from(stacks, id, head);
}

bool stacks_name(struct stacks *stacks, uint64_t id, struct ebprof_stack *named) {
    const struct stack *stack = stacks_read(stacks, id);
    named->complete = stack->complete;
    for (size_t i = 0; i < stack->depth; i++)
        if (!symbolize(&stacks->symbolizer, &stack->frames[i], named))
            return false;
    return true;
}

bool stacks_name_kernel(struct stacks *stacks, uint64_t id, struct ebprof_stack *named) {
    struct kernel_stack stack;
    return !id || !causes_kernel_stack(stacks->programs, id, &stack) ||
           kernel_frames_name(&stacks->kernel_symbols, &stack, named);
}

static bool name_closing_frames(const void *key, const void *value, void *context) {
    struct stacks *stacks = context;
    const struct stack *stack =
        read_from(stacks, *(const uint64_t *)key, *(const struct stack_chunk *)value);
    for (const struct stack_frame *frame = stack->frames; frame < stack->frames + stack->depth;
         frame++) {
        struct numbered_object *numbered =
            objects_at(&stacks->objects, frame->key >> FRAME_ADDRESS_BITS);
        if (numbered && numbered->closing) {
            numbered->in_stacks = true;
            symbolize(&stacks->symbolizer, frame, NULL);
        }
    }
    return true;
}

void stacks_forget(struct stacks *stacks, struct object *const *objects, size_t count) {
    bool any = false;
    for (size_t i = 0; i < count; i++) {
        struct numbered_object *numbered = objects_find(&stacks->objects, objects[i]);
        if (numbered)
            any = numbered->closing = true;
    }
    bool walked = !any || stack_map_each(stacks->programs, STACK_MAP_CHUNKS, name_closing_frames,
                                         stacks) == 0;
    table_each (numbered, stacks->objects.open) {
        numbered->in_stacks |= numbered->closing && !walked;
        if (numbered->closing)
            objects_close(&stacks->objects, numbered);
    }
}
