#include "analysis/routine.h"

#include "analysis/jumps.h"
#include "base/table.h"
#include "binary/linking.h"

struct entry {
    elf_address start;
    bool summarised;
    struct routine routine;
    UT_hash_handle hh;
};

struct object_routines {
    struct object *object;
    struct code_index *index;
    struct entry *entries;
    UT_hash_handle hh;
};

struct routines {
    struct object_routines *objects;
};

struct routines *routines_new(void) {
    return calloc(1, sizeof(struct routines));
}

static void free_entry(struct entry *entry) {
    list_free(&entry->routine.callees);
    list_free(&entry->routine.pointers);
    free(entry);
}

static void free_object(struct object_routines *known) {
    table_free(known->entries, free_entry);
    code_index_free(known->index);
    free(known);
}

void routines_free(struct routines *routines) {
    if (routines)
        table_free(routines->objects, free_object);
    free(routines);
}

void routines_forget(struct routines *routines, const struct object *object) {
    table_remove_if(routines->objects, known, known->object == object, free_object);
}

static struct object_routines *routines_of(struct routines *routines, struct object *object) {
    // NOLINTNEXTLINE(bugprone-sizeof-expression): the key is the pointer.
    struct object_routines *known = table_find_or_add(routines->objects, object, object);
    return known && (known->index || (known->index = code_index_new(object))) ? known : NULL;
}

struct code_index *routines_index(struct routines *routines, struct object *object) {
    struct object_routines *known = routines_of(routines, object);
    return known ? known->index : NULL;
}

bool routines_prepare(struct routines *routines, struct object *object, uint64_t deadline_ns) {
    struct code_index *index = routines_index(routines, object);
    return !index || code_index_prepare(index, deadline_ns);
}

static bool add_callee(struct routine *routine, struct callee callee) {
    enum { RECENT = 16 };
    size_t count = routine->callees.count;
    for (size_t i = count > RECENT ? count - RECENT : 0; i < count; i++)
        if (routine->callees.items[i].address == callee.address &&
            routine->callees.items[i].by_jump == callee.by_jump)
            return true;
    return list_push(&routine->callees, callee);
}

static bool add_direct(struct code_index *index, struct routine *routine, struct extent extent,
                       const struct instruction *instruction) {
    struct object *object = code_index_object(index);
    bool by_jump = instruction->flow != FLOW_CALL;
    if (extent_holds(&extent, instruction->target)) {
        if (by_jump)
            return true;
        // Code calls into its own middle only to read or replace the return address.
        if (instruction->target != extent.start)
            routine->traits |= TRAIT_READS_RETURN | TRAIT_INDIRECT;
    }
    elf_address slot = object_plt_word(object, instruction->target);
    return add_callee(routine,
                      (struct callee){slot ? slot : instruction->target, slot != 0, by_jump,
                                      by_jump && !slot && !jump_is_tail_call(object, instruction),
                                      code_never_returns(index, instruction->target)});
}

static bool add_pointer(struct object *object, struct routine *routine,
                        const struct instruction *instruction) {
    elf_address address = instruction->target;
    if (instruction->copies && instruction->has_immediate &&
        !object_facts(object)->position_independent)
        address = (elf_address)instruction->immediate;
    else if (!instruction->takes_address)
        return true;
    const struct extent *extent = address ? object_extent_at(object, address) : NULL;
    return !extent || extent->start != address || list_push(&routine->pointers, address);
}

static bool add_instruction(struct code_index *index, struct routine *routine, struct extent extent,
                            const struct instruction *instruction) {
    struct object *object = code_index_object(index);
    enum flow flow = instruction->flow;
    if (flow == FLOW_CALL || flow_jumps_directly(flow))
        return add_direct(index, routine, extent, instruction);
    if (flow == FLOW_CALL_SLOT || flow == FLOW_JUMP_SLOT) {
        const struct slot *slot = object_slot_at(object, instruction->target);
        if (slot && slot->got)
            return add_callee(routine, (struct callee){slot->address, true, flow == FLOW_JUMP_SLOT,
                                                       false, false});
    }
    if (flow_is_call(flow) || flow == FLOW_JUMP_SLOT ||
        (flow == FLOW_JUMP_INDIRECT && jump_may_leave(object, instruction)))
        routine->traits |= TRAIT_INDIRECT;
    return add_pointer(object, routine, instruction);
}

struct cold_search {
    struct routine *routine;
    bool complete;
};

static void add_cold_case(elf_address target, bool is_cold, void *context) {
    struct cold_search *search = context;
    if (is_cold)
        search->complete &=
            add_callee(search->routine, (struct callee){target, .by_jump = true, .is_part = true});
}

// A jump table may be the only way into a cold part, where a case that throws would be.
static bool add_cold_cases(struct object *object, struct extent extent, struct routine *routine) {
    struct cold_search search = {routine, true};
    struct tables_read seen = {0};
    struct decoder code = {.object = object};
    struct instruction instruction;
    for (elf_address at = extent.start; at < extent.end && decode(&code, at, &instruction);
         at = instruction_end(&instruction))
        each_table_entry(object, &instruction, &seen, add_cold_case, &search);
    return search.complete;
}

static bool summarise(struct code_index *index, struct extent extent, struct routine *routine) {
    struct object *object = code_index_object(index);
    struct stack_use use = {0};
    struct instruction instruction = {.flow = FLOW_STOP};
    struct decoder code = {.object = object};
    bool runs_on = false, has_computed_jump = false;
    for (elf_address at = extent.start; at < extent.end; at = instruction_end(&instruction)) {
        if (!decode(&code, at, &instruction)) {
            routine->traits |= TRAIT_UNREADABLE;
            return true;
        }
        stack_use_note(&use, object, &instruction);
        if (!add_instruction(index, routine, extent, &instruction))
            return false;
        has_computed_jump |= flow_is_computed(instruction.flow);
        if (instruction.is_modelled)
            runs_on = instruction.flow == FLOW_NEXT || instruction.flow == FLOW_BRANCH;
    }
    routine->traits |= stack_use_traits(&use);
    if (runs_on)
        routine->traits |= TRAIT_UNREADABLE;
    return !has_computed_jump || add_cold_cases(object, extent, routine);
}

const struct routine *routine_at(struct routines *routines, struct object *object,
                                 elf_address address) {
    static const struct routine unreadable = {.traits = TRAIT_UNREADABLE};
    const struct extent *extent = object_extent_at(object, address);
    if (!extent)
        return &unreadable;
    elf_address start = extent->start;
    struct object_routines *known = routines_of(routines, object);
    struct entry *entry = known ? table_find_or_add(known->entries, start, start) : NULL;
    if (entry && !entry->summarised) {
        entry->routine.callees.count = entry->routine.pointers.count = 0;
        entry->summarised = summarise(known->index, *extent, &entry->routine);
    }
    return entry && entry->summarised ? &entry->routine : NULL;
}
