#include "analysis/jumps.h"

#include <string.h>

#include "binary/frames.h"
#include "binary/names.h"
#include "binary/symbols.h"

enum { MAX_TABLE_ENTRIES = 1 << 14 };

bool has_open_frame(struct object *object, elf_address address) {
    struct frame_rule rule = object_frame_rule(object, address);
    return rule.base != FRAME_UNKNOWN &&
           (rule.base != FRAME_SP || rule.offset != RETURN_ADDRESS_BYTES);
}

bool rules_may_overstate_frame(const struct object *object) {
    return !RULES_COVER_EPILOGUES && !object_facts(object)->go;
}

static bool surely_has_open_frame(struct object *object, const struct instruction *jump) {
    return !rules_may_overstate_frame(object) && has_open_frame(object, jump->address);
}

bool is_cold_part(struct object *object, elf_address address) {
    const struct symbol *symbol = object_symbol_at(object, address);
    return symbol && name_clone_kind(symbol->raw_name, object_facts(object)->go) == CLONE_COLD;
}

bool jump_is_tail_call(struct object *object, const struct instruction *jump) {
    const struct extent *extent = object_extent_at(object, jump->target);
    return !extent || (extent->start == jump->target && !has_open_frame(object, jump->target) &&
                       !surely_has_open_frame(object, jump) && !is_cold_part(object, jump->target));
}

bool jump_may_leave(struct object *object, const struct instruction *jump) {
    if (jump->flow == FLOW_JUMP_TABLE || surely_has_open_frame(object, jump))
        return false;
    return jump->flow == FLOW_JUMP_SLOT || !jump_is_switch(object, jump);
}

elf_address mentioned_address(const struct object *object, const struct instruction *instruction) {
    if (instruction->has_memory)
        return instruction->target;
    return instruction->has_immediate && !object_facts(object)->position_independent
               ? (elf_address)instruction->immediate
               : 0;
}

// Decodes from the start of an extent to the instruction that holds an address.
static bool decode_through(struct object *object, const struct extent *extent, elf_address address,
                           struct instruction *instruction) {
    struct decoder code = {.object = object};
    for (elf_address at = extent->start; at <= address; at = instruction_end(instruction))
        if (!decode(&code, at, instruction))
            return false;
    return true;
}

static bool begins_instruction(struct object *object, const struct extent *extent,
                               elf_address address) {
    struct instruction before = {0};
    return address == extent->start || (address - extent->start <= MAX_SWITCH_BYTES &&
                                        decode_through(object, extent, address - 1, &before) &&
                                        instruction_end(&before) == address);
}

bool is_jump(struct object *object, const struct finding *finding) {
    const struct extent *extent = object_extent_at(object, finding->source);
    struct instruction jump;
    return extent && decode_through(object, extent, finding->source, &jump) &&
           flow_jumps_directly(jump.flow) && jump.target == finding->target;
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
static void read_table(struct object *object, const struct extent *own, struct jump_table table,
                       table_visit_fn *visit, void *context) {
    bool within_table = true;
    const struct extent *cold = NULL, *extent = NULL;
    struct decoder data = {.object = object};
    for (size_t i = 0; i < MAX_TABLE_ENTRIES; i++) {
        size_t available = 0;
        const uint8_t *bytes =
            decoder_bytes(&data, table.address + i * table.entry_bytes, &available);
        if (!bytes || available < table.entry_bytes)
            return;
        uint64_t entry = 0, sign = (uint64_t)table.is_signed << (8 * table.entry_bytes - 1);
        memcpy(&entry, bytes, table.entry_bytes);
        elf_address target = table.origin + (((entry ^ sign) - sign) << table.shift);
        if (!extent_holds(extent, target) && !(extent = object_extent_at(object, target)))
            return;
        bool is_cold = within_table && extent != own && extent != cold &&
                       may_be_cold_part_of(object, extent, own) &&
                       begins_instruction(object, extent, target);
        cold = is_cold ? extent : cold;
        within_table &= extent == own || extent == cold;
        // Any bytes make a short distance that leads to some code.
        if (!within_table && table.entry_bytes < sizeof(int32_t))
            return;
        visit(target, is_cold, context);
    }
}

// Without its table, a jump may lead to any instruction of its function.
static void read_own_table(struct object *object, const struct instruction *jump,
                           table_visit_fn *visit, void *context) {
    struct jump_table table;
    if (!jump_table_of(object, jump, &table))
        return;
    const struct extent *own = object_extent_at(object, jump->address);
    if (table.address)
        read_table(object, own, table, visit, context);
    else
        for (elf_address at = own->start + jump->length; at < own->end; at += jump->length)
            visit(at, false, context);
}

void each_table_entry(struct object *object, const struct instruction *instruction,
                      struct tables_read *seen, table_visit_fn *visit, void *context) {
    read_own_table(object, instruction, visit, context);
    elf_address table = mentioned_address(object, instruction);
    elf_address *known = &seen->addresses[table / 8 % COUNT_OF(seen->addresses)];
    if (!table || *known == table)
        return;
    *known = table;
    const struct extent *own = object_extent_at(object, instruction->address);
    read_table(object, own, (struct jump_table){table, table, sizeof(int32_t), 0, true}, visit,
               context);
    read_table(object, own, (struct jump_table){table, 0, sizeof(elf_address), 0, false}, visit,
               context);
}
