#include "stacks/stacks.h"

#include <string.h>

#include "base/counter.h"
#include "kernel/cause_maps.h"
#include "stacks/code_maps.h"
#include "stacks/fileless.h"
#include "stacks/kernel_frames.h"
#include "stacks/python_frames.h"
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
    struct fileless fileless;
    const struct python_names *python_names; // NULL until a frame needs them.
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
    fileless_clear(&stacks->fileless);
    python_maps_unshare_names(stacks->python_names);
    code_maps_clear(&stacks->code_maps);
    objects_clear(&stacks->objects);
    free(stacks);
}

bool stacks_add_process(struct stacks *stacks, const struct address_space *space) {
    return code_maps_put(&stacks->code_maps, space) &&
           fileless_add_process(&stacks->fileless, space);
}

void stacks_remove_process(struct stacks *stacks, int pid) {
    code_maps_remove(&stacks->code_maps, pid);
    fileless_end_process(&stacks->fileless, pid);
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
    if (number == FRAME_PYTHON)
        return (struct stack_frame){.kind = STACK_FRAME_PYTHON, .key = word};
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
        return fileless_frame(&stacks->fileless, pid, address);
    uint64_t key =
        (uint64_t)numbered->number << FRAME_ADDRESS_BITS | (address & FRAME_ADDRESS_MASK);
    return (struct stack_frame){STACK_FRAME_NATIVE, key, {numbered->object, address}, NULL};
}

bool stacks_in_interpreter(const struct stacks *stacks, const struct stack *stack, size_t depth) {
    const struct numbered_object *numbered =
        objects_at(&stacks->objects, stack->frames[depth].key >> FRAME_ADDRESS_BITS);
    return stack->has_python && numbered && numbered->is_interpreter;
}

// The programs put it first. It belongs where the interpreter has called the C library.
static void place_gil_wait(const struct stacks *stacks, struct stack *stack) {
    struct stack_frame first = stack->frames[0];
    if (!stack->has_python || !python_frame_is_gil(first.key))
        return;
    size_t place = 0;
    while (place + 1 < stack->depth && stack->frames[place + 1].kind != STACK_FRAME_PYTHON &&
           !stacks_in_interpreter(stacks, stack, place + 1))
        place++;
    memmove(stack->frames, stack->frames + 1, place * sizeof first);
    stack->frames[place] = first;
}

static const struct stack *read_from(struct stacks *stacks, uint64_t id, struct stack_chunk chunk) {
    struct stack *stack = &stacks->last_read;
    size_t depth = chunk.ready ? counter_min(chunk.depth, COUNT_OF(stack->frames)) : 0;
    stack->has_python = false;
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
        stack->has_python |= stack->frames[stack->depth].kind == STACK_FRAME_PYTHON;
    }
    place_gil_wait(stacks, stack);
    return stack;
}

const struct stack *stacks_read(struct stacks *stacks, uint64_t id) {
    struct stack_chunk head = {0};
    if (id)
        stack_map_get(stacks->programs, STACK_MAP_CHUNKS, &id, &head);
    return read_from(stacks, id, head);
}

bool stacks_name_frame(struct stacks *stacks, const struct stack *stack, size_t depth,
                       struct ebprof_stack *named) {
    const struct stack_frame *frame = &stack->frames[depth];
    if (frame->kind == STACK_FRAME_GENERATED || frame->kind == STACK_FRAME_VDSO)
        return fileless_name(&stacks->fileless, stack->pid, frame, named);
    if (frame->kind == STACK_FRAME_PYTHON) {
        stacks->python_names = stacks->python_names ?: python_maps_share_names(stacks->programs);
        return python_frame_name(stacks->python_names, frame->key, named);
    }
    size_t first = named->frames.count;
    bool whole = symbolize(&stacks->symbolizer, frame, named);
    for (size_t i = first; i < named->frames.count; i++)
        named->frames.items[i]->in_interpreter = stacks_in_interpreter(stacks, stack, depth);
    return whole;
}

bool stacks_name(struct stacks *stacks, uint64_t id, struct ebprof_stack *named) {
    const struct stack *stack = stacks_read(stacks, id);
    named->complete = stack->complete;
    for (size_t i = 0; i < stack->depth; i++)
        if (!stacks_name_frame(stacks, stack, i, named))
            return false;
    return true;
}

bool stacks_name_kernel(struct stacks *stacks, uint64_t id, struct ebprof_stack *named) {
    struct kernel_stack stack;
    return !id || !causes_kernel_stack(stacks->programs, id, &stack) ||
           kernel_frames_name(&stacks->kernel_symbols, &stack, named);
}

bool stacks_add_warnings(const struct stacks *stacks, struct ebprof_profile *profile) {
    return fileless_add_warnings(&stacks->fileless, profile);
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
