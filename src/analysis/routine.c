#include "analysis/routine.h"

#include <string.h>

#include "analysis/jumps.h"
#include "arch/x86_64/stack_use.h"
#include "base/table.h"
#include "binary/frames.h"
#include "binary/linking.h"

struct entry {
    struct key {
        struct object *object;
        elf_address start;
    } key;
    struct routine routine;
    UT_hash_handle hh;
};

struct routines {
    struct code_indexes *indexes;
    struct entry *table;
};

struct routines *routines_new(void) {
    struct routines *routines = calloc(1, sizeof *routines);
    if (routines && (routines->indexes = code_indexes_new()))
        return routines;
    free(routines);
    return NULL;
}

static void free_entry(struct entry *entry) {
    list_free(&entry->routine.callees);
    list_free(&entry->routine.pointers);
    free(entry);
}

void routines_free(struct routines *routines) {
    if (!routines)
        return;
    table_free(routines->table, free_entry);
    code_indexes_free(routines->indexes);
    free(routines);
}

void routines_forget(struct routines *routines, const struct object *object) {
    table_remove_if(routines->table, entry, entry->key.object == object, free_entry);
    code_indexes_forget(routines->indexes, object);
}

struct code_indexes *routines_indexes(const struct routines *routines) {
    return routines->indexes;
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
    if (instruction->target >= extent.start && instruction->target < extent.end) {
        if (by_jump)
            return true;
        // A call into its own middle is a way to play with the return address.
        if (instruction->target != extent.start)
            routine->traits |= TRAIT_READS_RETURN | TRAIT_INDIRECT;
    }
    elf_address slot = code_plt_slot(object, instruction->target);
    return add_callee(routine,
                      (struct callee){slot ? slot : instruction->target, slot != 0, by_jump,
                                      by_jump && !slot && !jump_is_tail_call(object, instruction),
                                      code_never_returns(index, instruction->target)});
}

static bool add_pointer(struct object *object, struct routine *routine,
                        const struct instruction *instruction) {
    elf_address address = instruction->target;
    if (instruction->operation == OP_MOVE && instruction->has_immediate &&
        !object_facts(object)->position_independent)
        address = (elf_address)instruction->immediate;
    else if (instruction->operation != OP_LEA)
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
    struct instruction instruction;
    for (elf_address at = extent.start; at < extent.end && code_decode(object, at, &instruction);
         at = instruction_end(&instruction))
        each_table_entry(object, &instruction, &seen, add_cold_case, &search);
    return search.complete;
}

static bool summarise(struct code_index *index, struct extent extent, struct routine *routine) {
    struct object *object = code_index_object(index);
    struct stack_use use = {0};
    struct instruction instruction = {.flow = FLOW_STOP};
    size_t available = 0;
    const uint8_t *bytes = object_bytes(object, extent.start, &available);
    bool runs_on = false, has_computed_jump = false;
    for (elf_address at = extent.start; at < extent.end; at = instruction_end(&instruction)) {
        size_t offset = at - extent.start;
        if (!bytes || offset >= available ||
            !instruction_decode(bytes + offset, available - offset, at, &instruction)) {
            routine->traits |= TRAIT_UNREADABLE;
            return true;
        }
        stack_use_note(&use, object, &instruction);
        if (!add_instruction(index, routine, extent, &instruction))
            return false;
        has_computed_jump |=
            instruction.flow == FLOW_JUMP_INDIRECT || instruction.flow == FLOW_JUMP_TABLE;
        if (instruction.flow != FLOW_NEXT || instruction.operation != OP_OTHER)
            runs_on = instruction.flow == FLOW_NEXT || instruction.flow == FLOW_BRANCH;
    }
    routine->traits |= stack_use_traits(&use);
    if (runs_on)
        routine->traits |= TRAIT_OPAQUE;
    return !has_computed_jump || add_cold_cases(object, extent, routine);
}

const struct routine *routine_at(struct routines *routines, struct object *object,
                                 elf_address address) {
    static const struct routine unreadable = {.traits = TRAIT_UNREADABLE};
    const struct extent *extent = object_extent_at(object, address);
    if (!extent)
        return &unreadable;
    struct key key;
    memset(&key, 0, sizeof key); // It is hashed as bytes.
    key.object = object;
    key.start = extent->start;
    struct entry *entry;
    HASH_FIND(hh, routines->table, &key, sizeof key, entry);
    if (entry)
        return &entry->routine;
    struct code_index *index = code_index_of(routines->indexes, object);
    if (!index || !(entry = calloc(1, sizeof *entry)))
        return NULL;
    entry->key = key;
    if (summarise(index, *extent, &entry->routine)) {
        HASH_ADD(hh, routines->table, key, sizeof key, entry);
        if (table_added(entry))
            return &entry->routine;
    }
    free_entry(entry);
    return NULL;
}
