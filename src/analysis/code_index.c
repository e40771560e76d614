#include "analysis/code_index.h"

#include <string.h>

#include "analysis/jumps.h"
#include "base/clock.h"
#include "base/table.h"
#include "binary/linking.h"
#include "binary/symbols.h"

enum { PAGE_BITS = 6, MAX_INDEXED_BYTES = 1 << 30, SCAN_STEP_BYTES = 1 << 18 };

// Addresses count from the index's `base`.
struct packed_reference {
    uint32_t source, target;
    uint32_t next : 30; // The one before it whose target is in the same page, counted from 1.
    uint32_t kind : 2;
};

struct page {
    uint64_t entered, taken, final; // A bit for each address.
    uint32_t last_reference;
};

struct slot_use {
    elf_address slot;
    struct reference reference;
};

struct import {
    LIST(struct slot_use) uses;
    UT_hash_handle hh; // By name.
};

struct known_callers {
    elf_address function;
    bool found;
    struct callers callers;
    UT_hash_handle hh;
};

struct code_index {
    struct object *object;
    bool scanned, incomplete;
    elf_address base;
    uint64_t size;
    elf_address scanned_to;
    LIST(struct packed_reference) references;
    struct page *pages;
    struct import *imports;
    struct known_callers *callers;
    LIST(struct extent) stack_loaders;
    const struct extent *scanning; // The extent of the last finding.
};

struct code_index *code_index_new(struct object *object) {
    struct code_index *index = calloc(1, sizeof *index);
    if (index)
        index->object = object;
    return index;
}

static void free_import(struct import *import) {
    list_free(&import->uses);
    free(import);
}

static void free_callers(struct known_callers *known) {
    list_free(&known->callers.references);
    free(known);
}

void code_index_free(struct code_index *index) {
    if (!index)
        return;
    table_free(index->imports, free_import);
    table_free(index->callers, free_callers);
    list_free(&index->references);
    list_free(&index->stack_loaders);
    free(index->pages);
    free(index);
}

struct object *code_index_object(const struct code_index *index) {
    return index->object;
}

// NULL outside the code.
static struct page *page_at(const struct code_index *index, elf_address address) {
    return address - index->base < index->size ? &index->pages[(address - index->base) >> PAGE_BITS]
                                               : NULL;
}

static uint64_t bit_of(const struct code_index *index, elf_address address) {
    return UINT64_C(1) << (address - index->base) % (1 << PAGE_BITS);
}

static const struct extent *extent_of_finding(struct code_index *index, elf_address address) {
    if (!extent_holds(index->scanning, address))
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

static bool note_slot_use(struct code_index *index, struct slot_use use) {
    const struct slot *slot = object_slot_at(index->object, use.slot);
    if (!slot || !slot->symbol)
        return true;
    struct import *import;
    HASH_FIND_STR(index->imports, slot->symbol, import);
    if (!import && (import = calloc(1, sizeof *import))) {
        HASH_ADD_KEYPTR(hh, index->imports, slot->symbol, strlen(slot->symbol), import);
        if (!table_added(import)) {
            free(import);
            return false;
        }
    }
    return import && list_push(&import->uses, use);
}

static bool note_finding(const struct finding *finding, void *context) {
    struct code_index *index = context;
    if (finding->kind == FOUND_STACK_LOAD)
        return note_stack_loader(index, finding->source);
    if (finding->through_slot)
        return note_slot_use(index,
                             (struct slot_use){finding->target, {finding->source, finding->kind}});
    struct page *page = page_at(index, finding->target);
    const struct extent *extent = page ? extent_of_finding(index, finding->source) : NULL;
    if (!page || (finding->kind == FOUND_JUMP && extent_holds(extent, finding->target)))
        return true;
    uint64_t bit = bit_of(index, finding->target);
    page->entered |= bit;
    if (finding->kind == FOUND_ADDRESS)
        page->taken |= bit;
    if (finding->kind == FOUND_CALL && extent && extent->end == finding->source + DIRECT_CALL_BYTES)
        page->final |= bit;
    struct packed_reference reference = {(uint32_t)(finding->source - index->base),
                                         (uint32_t)(finding->target - index->base),
                                         page->last_reference, finding->kind};
    if (!list_push(&index->references, reference))
        return false;
    page->last_reference = (uint32_t)index->references.count;
    return true;
}

// False if the object cannot be indexed.
static bool begin_scan(struct code_index *index, struct extents code) {
    if (!code.count || code.items[code.count - 1].end - code.items[0].start > MAX_INDEXED_BYTES)
        return false;
    uint64_t size = code.items[code.count - 1].end - code.items[0].start;
    if (!(index->pages = calloc((size >> PAGE_BITS) + 1, sizeof *index->pages)))
        return false;
    index->base = code.items[0].start;
    index->size = size;
    struct slots slots = object_slots(index->object);
    list_each (slot, &slots) {
        struct page *page = slot->target ? page_at(index, slot->target) : NULL;
        if (page)
            page->taken |= bit_of(index, slot->target);
    }
    return true;
}

bool code_index_prepare(struct code_index *index, uint64_t deadline_ns) {
    if (index->scanned)
        return true;
    struct extents code = object_code(index->object);
    index->incomplete = !index->pages && !begin_scan(index, code);
    list_each (section, &code) {
        while (!index->incomplete && index->scanned_to < section->end) {
            elf_address start = counter_max(index->scanned_to, section->start);
            index->scanned_to = start + counter_min(section->end - start, SCAN_STEP_BYTES);
            index->incomplete = !scan_code(index->object, (struct extent){start, index->scanned_to},
                                           note_finding, index);
            if (!index->incomplete && clock_now_ns() > deadline_ns)
                return false;
        }
    }
    return index->scanned = true;
}

static const struct page *scanned_page(struct code_index *index, elf_address address) {
    static const struct page empty;
    code_index_prepare(index, UINT64_MAX);
    const struct page *page = page_at(index, address);
    return page ? page : &empty;
}

bool code_references_to(struct code_index *index, elf_address target, struct references *found) {
    for (uint32_t number = scanned_page(index, target)->last_reference; number;) {
        const struct packed_reference *at = &index->references.items[number - 1];
        if (at->target == target - index->base &&
            !list_push(found, (struct reference){index->base + at->source, at->kind}))
            return false;
        number = at->next;
    }
    return true;
}

struct jump_search {
    struct object *object;
    struct known_callers *known;
};

static bool note_short_jump(const struct finding *jump, void *context) {
    struct jump_search *search = context;
    return jump->target != search->known->function || !is_jump(search->object, jump) ||
           list_push(&search->known->callers.references,
                     (struct reference){jump->source, FOUND_JUMP});
}

const struct callers *code_callers_of(struct code_index *index, elf_address function) {
    struct known_callers *known = table_find_or_add(index->callers, function, function);
    if (!known || known->found)
        return known ? &known->callers : NULL;
    struct object *object = index->object;
    struct callers *callers = &known->callers;
    const struct extent *own = object_extent_at(object, function);
    callers->references.count = 0;
    if (!code_references_to(index, function, &callers->references) ||
        (own &&
         !scan_short_jumps(object, *own, note_short_jump, &(struct jump_search){object, known})))
        return NULL;
    const struct symbol *symbol = object_symbol_at(object, function);
    // Without relocations, a pointer in the data looks like any number.
    callers->are_all = !(symbol && symbol->exported) && !index->incomplete &&
                       object_facts(object)->position_independent &&
                       !(scanned_page(index, function)->taken & bit_of(index, function));
    list_each (reference, &callers->references)
        callers->are_all &= reference->kind == FOUND_CALL;
    known->found = true;
    return callers;
}

bool code_references_to_import(struct code_index *index, const char *name,
                               struct references *found) {
    code_index_prepare(index, UINT64_MAX);
    struct import *import;
    HASH_FIND_STR(index->imports, name, import);
    for (size_t i = 0; import && i < import->uses.count; i++) {
        const struct slot_use *use = &import->uses.items[i];
        elf_address source = use->reference.source;
        if (!object_in_plt(index->object, source) && !list_push(found, use->reference))
            return false;
        for (elf_address stub = source - LONGEST_PLT_PREAMBLE; stub <= source; stub++)
            if (stub % PLT_ALIGNMENT == 0 && object_plt_word(index->object, stub) == use->slot &&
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

bool code_is_entered_at(struct code_index *index, elf_address address) {
    const struct page *page = scanned_page(index, address);
    return index->incomplete || ((page->entered | page->taken) & bit_of(index, address));
}

bool code_never_returns(struct code_index *index, elf_address function) {
    const struct page *page = scanned_page(index, function);
    return page->final & bit_of(index, function);
}

struct extents code_stack_loaders(struct code_index *index) {
    code_index_prepare(index, UINT64_MAX);
    if (index->incomplete)
        return object_code(index->object);
    return (struct extents){index->stack_loaders.items, index->stack_loaders.count};
}
