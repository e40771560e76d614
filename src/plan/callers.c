// Finds the direct calls to a function, one at a time.
#include "binary/symbols.h"
#include "plan/planning.h"

enum { MAX_KNOWN_CALLERS = 128 };

static const struct callers *callers_of(struct planning *planning, struct code_location function) {
    static const struct callers none;
    struct code_index *index = routines_index(planning->input->routines, function.object);
    const struct callers *callers = index ? code_callers_of(index, function.address) : NULL;
    planning->failed |= !callers;
    return callers ? callers : &none;
}

bool callers_are_all_known(struct planning *planning, struct code_location location) {
    const struct callers *callers = callers_of(planning, location);
    return callers->are_all && callers->references.count <= MAX_KNOWN_CALLERS;
}

static int compare_to_call(const void *key, const void *item) {
    elf_address address = *(const elf_address *)key;
    const struct call_site *site = item;
    return (address >= site->return_address) - (address < site->call.address);
}

const struct call_site *call_at(struct planning *planning, struct code_location at,
                                bool wants_result) {
    const struct extent *extent = object_extent_at(at.object, at.address);
    struct outline_key key = {.kind = OUTLINE_CALLER, .wants_result = wants_result};
    const struct outline *caller =
        extent ? planning_outline(planning, (struct code_location){at.object, extent->start}, key)
               : NULL;
    return caller && caller->calls.count
               ? bsearch(&at.address, caller->calls.items, caller->calls.count,
                         sizeof(struct call_site), compare_to_call)
               : NULL;
}

static void queue_callers(struct planning *planning, struct code_location function) {
    struct caller_search *search = &planning->function.search;
    list_each (reference, &callers_of(planning, function)->references)
        if (search->references.count < search->limit)
            planning_push(planning, &search->references, *reference);
}

void callers_begin(struct planning *planning, size_t limit) {
    struct code_location function = planning->function.spec->location;
    planning->function.search = (struct caller_search){limit, .object = function.object};
    queue_callers(planning, function);
}

// Queues the references of the next object that may import the function. False when none is left.
static bool search_next_importer(struct planning *planning, struct code_location function) {
    struct caller_search *search = &planning->function.search;
    const struct symbol *symbol = object_symbol_at(function.object, function.address);
    if (!symbol || !symbol->exported)
        return false;
    struct locations importers = planning_ask(planning, (struct question){function, ASK_IMPORTERS});
    if (search->importers_searched == importers.count)
        return false;
    search->object = importers.items[search->importers_searched].object;
    if (!outlines_prepare(planning, search->object))
        return true;
    search->importers_searched++;
    search->references.count = search->next = 0;
    struct code_index *index = routines_index(planning->input->routines, search->object);
    planning->failed |=
        !index || !code_references_to_import(index, symbol->raw_name, &search->references);
    return true;
}

bool callers_next(struct planning *planning, struct code_location *call) {
    struct caller_search *search = &planning->function.search;
    *call = (struct code_location){0};
    if (search->taken == search->limit)
        return false;
    if (search->next == search->references.count)
        return search_next_importer(planning, planning->function.spec->location);
    search->taken++;
    struct reference reference = search->references.items[search->next++];
    const struct extent *jumper =
        reference.kind == FOUND_JUMP ? object_extent_at(search->object, reference.source) : NULL;
    // A function that jumps to this one passes on its own callers' return addresses.
    if (jumper)
        queue_callers(planning, (struct code_location){search->object, jumper->start});
    if (reference.kind == FOUND_CALL)
        *call = (struct code_location){search->object, reference.source};
    return true;
}
