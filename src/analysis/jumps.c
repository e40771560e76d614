#include "analysis/jumps.h"

#include <string.h>

#include "binary/frames.h"
#include "binary/names.h"
#include "binary/symbols.h"

enum { MAX_SWITCH_BYTES = 1 << 16, ENTRIES_TRIED = 8, MAX_TABLE_ENTRIES = 1 << 14 };

bool has_open_frame(struct object *object, elf_address address) {
    struct frame_rule rule = object_frame_rule(object, address);
    return rule.base != FRAME_UNKNOWN && (rule.base != FRAME_SP || rule.offset != 8);
}

bool is_cold_part(struct object *object, elf_address address) {
    const struct symbol *symbol = object_symbol_at(object, address);
    return symbol && name_clone_kind(symbol->raw_name, object_facts(object)->go) == CLONE_COLD;
}

bool jump_is_tail_call(struct object *object, const struct instruction *jump) {
    const struct extent *extent = object_extent_at(object, jump->target);
    return !extent ||
           (extent->start == jump->target && !has_open_frame(object, jump->target) &&
            !has_open_frame(object, jump->address) && !is_cold_part(object, jump->target));
}

// The thunk calls past a trap for speculation, drops that return address, and returns.
bool jump_is_return(struct object *object, const struct instruction *jump) {
    struct instruction call, drop, last;
    return jump->flow == FLOW_JUMP && code_decode(object, jump->target, &call) &&
           call.flow == FLOW_CALL && code_decode(object, call.target, &drop) &&
           drop.operation == OP_LEA && drop.destination == GPR_SP && drop.base == GPR_SP &&
           drop.displacement == 8 && code_decode(object, instruction_end(&drop), &last) &&
           last.flow == FLOW_RETURN;
}

static bool table_points_inside(struct object *object, elf_address table, bool relative,
                                const struct extent *extent) {
    for (size_t i = 0; i < ENTRIES_TRIED; i++) {
        int32_t distance = 0;
        elf_address target = 0;
        if (relative &&
            object_read(object, table + i * sizeof distance, &distance, sizeof distance))
            target = table + (uint64_t)(int64_t)distance;
        if (!relative)
            object_read(object, table + i * sizeof target, &target, sizeof target);
        if (target > extent->start && target < extent->end)
            return true;
    }
    return false;
}

// Compilers jump through a table of addresses, or add a distance from a table to the table's own
// address. Either way the table must be seen to point back into the function.
static bool is_switch(struct object *object, const struct instruction *jump) {
    const struct extent *extent = object_extent_at(object, jump->address);
    if (!extent || jump->address - extent->start > MAX_SWITCH_BYTES)
        return false;
    if (jump->has_memory && jump->target)
        return table_points_inside(object, jump->target, false, extent);
    bool has_table = false, has_address_table = false, is_sum = false;
    struct instruction step;
    for (elf_address at = extent->start; at < jump->address && code_decode(object, at, &step);
         at = instruction_end(&step)) {
        if (step.operation == OP_LEA && step.target) {
            has_table = has_table || table_points_inside(object, step.target, true, extent);
            has_address_table =
                object_facts(object)->go && table_points_inside(object, step.target, false, extent);
        }
        if (step.flow != FLOW_NEXT)
            is_sum = false;
        else if (step.destination == jump->source)
            is_sum = step.operation == OP_ADD && step.source != GPR_NONE;
    }
    return jump->has_memory ? has_address_table : has_table && is_sum;
}

bool jump_may_leave(struct object *object, const struct instruction *jump) {
    if (jump->flow == FLOW_JUMP_TABLE || has_open_frame(object, jump->address))
        return false;
    return jump->flow == FLOW_JUMP_SLOT || !is_switch(object, jump);
}

elf_address mentioned_address(const struct object *object, const struct instruction *instruction) {
    if (instruction->has_memory)
        return instruction->target;
    return instruction->has_immediate && !object_facts(object)->position_independent
               ? (elf_address)instruction->immediate
               : 0;
}

static bool begins_instruction(struct object *object, const struct extent *extent,
                               elf_address address) {
    struct instruction instruction;
    elf_address at = extent->start;
    while (at < address && at - extent->start < MAX_SWITCH_BYTES &&
           code_decode(object, at, &instruction))
        at = instruction_end(&instruction);
    return at == address;
}

// By name where there are names: f.cold belongs to the function that has f among its own.
static bool may_be_cold_part_of(struct object *object, const struct extent *part,
                                const struct extent *function) {
    if (!is_cold_part(object, part->start))
        return has_open_frame(object, part->start);
    const char *name = object_symbol_at(object, part->start)->raw_name;
    size_t length = strcspn(name, ".");
    struct symbols symbols = object_symbols(object);
    const struct symbol *first = function ? object_symbol_at(object, function->start) : NULL;
    for (const struct symbol *own = first;
         own && own < symbols.items + symbols.count && own->address == first->address; own++)
        if (strcspn(own->raw_name, ".") == length && strncmp(own->raw_name, name, length) == 0)
            return true;
    return !first;
}

// A table's length is unknown, so it is read for as long as it points at code. The first entry that
// leads to another function is past its end, and no later one brings in a cold part.
static void read_table(struct object *object, const struct extent *own, elf_address table,
                       size_t entry_size, table_visit_fn *visit, void *context) {
    bool within_table = true;
    const struct extent *cold = NULL;
    for (size_t i = 0; i < MAX_TABLE_ENTRIES; i++) {
        size_t available = 0;
        const uint8_t *bytes = object_bytes(object, table + i * entry_size, &available);
        if (!bytes || available < entry_size)
            return;
        int32_t distance;
        memcpy(&distance, bytes, sizeof distance);
        elf_address target = table + (uint64_t)(int64_t)distance;
        if (entry_size == sizeof target)
            memcpy(&target, bytes, sizeof target);
        const struct extent *extent = object_extent_at(object, target);
        if (!extent)
            return;
        bool is_cold = within_table && extent != own && extent != cold &&
                       may_be_cold_part_of(object, extent, own) &&
                       begins_instruction(object, extent, target);
        cold = is_cold ? extent : cold;
        within_table &= extent == own || extent == cold;
        visit(target, is_cold, context);
    }
}

void each_table_entry(struct object *object, const struct instruction *instruction,
                      struct tables_read *seen, table_visit_fn *visit, void *context) {
    elf_address table = mentioned_address(object, instruction);
    elf_address *known = &seen->addresses[table / 8 % COUNT_OF(seen->addresses)];
    if (!table || *known == table)
        return;
    *known = table;
    const struct extent *own = object_extent_at(object, instruction->address);
    read_table(object, own, table, sizeof(int32_t), visit, context);
    read_table(object, own, table, sizeof(elf_address), visit, context);
}
