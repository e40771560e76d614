#include "analysis/code_index.h"

#include <string.h>

#include "arch/x86_64/scan.h"
#include "base/table.h"
#include "binary/linking.h"
#include "binary/symbols.h"

enum { PAGE_BITS = 10, MAX_INDEXED_BYTES = 1 << 30 };

// Addresses count from the index's `base`.
struct packed_reference {
    uint32_t source, target;
    uint32_t next : 30; // The one before it whose target is in the same page, counted from 1.
    uint32_t kind : 2;
};

struct code_index {
    struct object *object;
    bool scanned, incomplete;
    elf_address base;
    uint64_t size;
    LIST(struct packed_reference) references;
    uint32_t *pages;
    LIST(struct slot_use) slot_calls;
    LIST(struct extent) stack_loaders;
    bool has_finals, has_pointers;
    LIST(elf_address) finals, pointers;
    const struct extent *scanning; // The extent of the last finding.
    UT_hash_handle hh;
};

struct slot_use {
    elf_address slot;
    struct reference reference;
};

struct code_indexes {
    struct code_index *table;
};

struct code_indexes *code_indexes_new(void) {
    return calloc(1, sizeof(struct code_indexes));
}

static void free_index(struct code_index *index) {
    list_free(&index->references);
    list_free(&index->slot_calls);
    list_free(&index->stack_loaders);
    list_free(&index->finals);
    list_free(&index->pointers);
    free(index->pages);
    free(index);
}

void code_indexes_free(struct code_indexes *indexes) {
    if (indexes)
        table_free(indexes->table, free_index);
    free(indexes);
}

void code_indexes_forget(struct code_indexes *indexes, const struct object *object) {
    table_remove_if(indexes->table, index, index->object == object, free_index);
}

struct code_index *code_index_of(struct code_indexes *indexes, struct object *object) {
    // NOLINTNEXTLINE(bugprone-sizeof-expression): the key is the pointer.
    return table_find_or_add(indexes->table, object, object);
}

struct object *code_index_object(const struct code_index *index) {
    return index->object;
}

bool code_decode(struct object *object, elf_address address, struct instruction *instruction) {
    size_t available = 0;
    const uint8_t *bytes = object_bytes(object, address, &available);
    return instruction_decode(bytes, available, address, instruction);
}

elf_address code_plt_slot(struct object *object, elf_address address) {
    if (!object_in_plt(object, address))
        return 0;
    // Linkers put at most an endbr64 and a mov before the jump.
    struct instruction instruction;
    for (int i = 0; i < 3 && code_decode(object, address, &instruction); i++) {
        if (instruction.flow != FLOW_NEXT)
            return instruction.flow == FLOW_JUMP_SLOT ? instruction.target : 0;
        address = instruction_end(&instruction);
    }
    return 0;
}

static bool holds(const struct extent *extent, elf_address address) {
    return extent && address >= extent->start && address < extent->end;
}

static const struct extent *extent_of_finding(struct code_index *index, elf_address address) {
    if (!holds(index->scanning, address))
        index->scanning = object_extent_at(index->object, address);
    return index->scanning;
}

static bool note_stack_loader(struct code_index *index, elf_address source) {
    // Without bounds there is only the instruction itself to go by.
    const struct extent *extent = extent_of_finding(index, source);
    struct extent loader = extent ? *extent : (struct extent){source, source + 1};
    size_t count = index->stack_loaders.count;
    return (count && index->stack_loaders.items[count - 1].start == loader.start) ||
           list_push(&index->stack_loaders, loader);
}

static bool note_finding(const struct finding *finding, void *context) {
    struct code_index *index = context;
    if (finding->kind == FOUND_STACK_LOAD)
        return note_stack_loader(index, finding->source);
    enum reference_kind kind = finding->kind == FOUND_CALL   ? REFERENCE_CALL
                               : finding->kind == FOUND_JUMP ? REFERENCE_JUMP
                                                             : REFERENCE_ADDRESS;
    if (finding->through_slot)
        return !object_slot_at(index->object, finding->target) ||
               list_push(&index->slot_calls,
                         (struct slot_use){finding->target, {finding->source, kind}});
    uint64_t target = finding->target - index->base;
    if (target >= index->size ||
        (kind == REFERENCE_JUMP &&
         holds(extent_of_finding(index, finding->source), finding->target)))
        return true;
    uint32_t *page = &index->pages[target >> PAGE_BITS];
    struct packed_reference reference = {(uint32_t)(finding->source - index->base),
                                         (uint32_t)target, *page, kind};
    if (!list_push(&index->references, reference))
        return false;
    *page = (uint32_t)index->references.count;
    return true;
}

static void scan(struct code_index *index) {
    if (index->scanned)
        return;
    index->scanned = index->incomplete = true;
    struct extents code = object_code(index->object);
    if (!code.count || code.items[code.count - 1].end - code.items[0].start > MAX_INDEXED_BYTES)
        return;
    uint64_t size = code.items[code.count - 1].end - code.items[0].start;
    if (!(index->pages = calloc((size >> PAGE_BITS) + 1, sizeof *index->pages)))
        return;
    index->base = code.items[0].start;
    index->size = size;
    list_each (section, &code)
        if (!scan_code(index->object, *section, note_finding, index))
            return;
    index->incomplete = false;
}

static const struct packed_reference *next_reference(const struct code_index *index,
                                                     const struct packed_reference *after,
                                                     elf_address address) {
    uint64_t target = address - index->base;
    if (target >= index->size)
        return NULL;
    uint32_t number = after ? after->next : index->pages[target >> PAGE_BITS];
    while (number && index->references.items[number - 1].target != target)
        number = index->references.items[number - 1].next;
    return number ? &index->references.items[number - 1] : NULL;
}

static bool is_instruction_start(struct object *object, elf_address address) {
    const struct extent *extent = object_extent_at(object, address);
    elf_address at = extent ? extent->start : UINT64_MAX;
    for (struct instruction instruction; at < address && code_decode(object, at, &instruction);)
        at = instruction_end(&instruction);
    return at == address;
}

// Two bytes look like a short jump too often to be indexed, but they can only be close by.
static bool add_short_jumps(struct object *object, elf_address target, struct references *found) {
    const struct extent *own = object_extent_at(object, target);
    for (int distance = INT8_MIN; distance <= INT8_MAX; distance++) {
        elf_address source = target - 2 - (uint64_t)(int64_t)distance;
        size_t available = 0;
        const uint8_t *bytes = holds(own, source) ? NULL : object_bytes(object, source, &available);
        if (bytes && available >= 2 && (int8_t)bytes[1] == distance &&
            (bytes[0] == 0xeb || bytes[0] >> 4 == 7) && is_instruction_start(object, source) &&
            !list_push(found, (struct reference){source, REFERENCE_JUMP}))
            return false;
    }
    return true;
}

bool code_callers_of(struct code_index *index, elf_address function, struct references *found) {
    return code_references_to(index, function, found) &&
           add_short_jumps(index->object, function, found);
}

bool code_references_to(struct code_index *index, elf_address target, struct references *found) {
    scan(index);
    for (const struct packed_reference *at = NULL; (at = next_reference(index, at, target));)
        if (!list_push(found, (struct reference){index->base + at->source, at->kind}))
            return false;
    return true;
}

static bool slot_is_named(struct object *object, elf_address address, const char *name) {
    const struct slot *slot = address ? object_slot_at(object, address) : NULL;
    return slot && slot->symbol && strcmp(slot->symbol, name) == 0;
}

bool code_references_to_import(struct code_index *index, const char *name,
                               struct references *found) {
    enum { LONGEST_PLT_PREAMBLE = 11 };
    scan(index);
    list_each (use, &index->slot_calls) {
        if (!slot_is_named(index->object, use->slot, name))
            continue;
        elf_address source = use->reference.source;
        if (!object_in_plt(index->object, source) && !list_push(found, use->reference))
            return false;
        for (elf_address stub = source - LONGEST_PLT_PREAMBLE; stub <= source; stub++)
            if (stub % 8 == 0 && code_plt_slot(index->object, stub) == use->slot &&
                !code_references_to(index, stub, found))
                return false;
    }
    return true;
}

bool code_references_to_names(struct code_index *index, const char *const *names,
                              struct references *found) {
    for (; *names; names++) {
        const struct symbol *own = object_symbol_named(index->object, *names);
        if (!code_references_to_import(index, *names, found) ||
            (own && !code_references_to(index, own->address, found)))
            return false;
    }
    return true;
}

static bool is_listed(const elf_address *sorted, size_t count, elf_address address) {
    return count && bsearch(&address, sorted, count, sizeof address, compare_addresses);
}

static bool is_pointed_at(struct code_index *index, elf_address address) {
    if (!index->has_pointers) {
        index->has_pointers = true;
        struct slots slots = object_slots(index->object);
        list_each (slot, &slots)
            if (slot->target && !list_push(&index->pointers, slot->target))
                index->incomplete = true;
        list_sort(&index->pointers, compare_addresses);
    }
    return is_listed(index->pointers.items, index->pointers.count, address);
}

bool code_is_entered_at(struct code_index *index, elf_address address) {
    scan(index);
    return is_pointed_at(index, address) || index->incomplete ||
           next_reference(index, NULL, address);
}

bool code_address_is_taken(struct code_index *index, elf_address address) {
    scan(index);
    for (const struct packed_reference *at = NULL; (at = next_reference(index, at, address));)
        if (at->kind == REFERENCE_ADDRESS)
            return true;
    // Without relocations, a pointer in the data looks like any number.
    return is_pointed_at(index, address) || index->incomplete ||
           !object_facts(index->object)->position_independent;
}

bool code_never_returns(struct code_index *index, elf_address function) {
    enum { CALL_LENGTH = 5 };
    if (!index->has_finals) {
        index->has_finals = true;
        scan(index);
        list_each (reference, &index->references) {
            elf_address source = index->base + reference->source;
            const struct extent *extent =
                reference->kind == REFERENCE_CALL ? extent_of_finding(index, source) : NULL;
            if (extent && extent->end == source + CALL_LENGTH &&
                !list_push(&index->finals, index->base + reference->target))
                break;
        }
        list_sort(&index->finals, compare_addresses);
    }
    return is_listed(index->finals.items, index->finals.count, function);
}

struct extents code_stack_loaders(struct code_index *index) {
    scan(index);
    if (index->incomplete)
        return object_code(index->object);
    return (struct extents){index->stack_loaders.items, index->stack_loaders.count};
}
