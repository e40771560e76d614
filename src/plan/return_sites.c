// Probes just after a call, which see it return whatever it jumped to meanwhile.
#include "plan/planning.h"

enum { MAX_CALLERS = 128, MAX_KEYS = 1 << 13 };

static const struct callers *callers_of(struct planning *planning, struct code_location function) {
    static const struct callers none;
    struct code_index *index = routines_index(planning->input->routines, function.object);
    const struct callers *callers = index ? code_callers_of(index, function.address) : NULL;
    planning->failed |= !callers;
    return callers ? callers : &none;
}

bool callers_are_all_known(struct planning *planning, struct code_location location) {
    const struct callers *callers = callers_of(planning, location);
    return callers->are_all && callers->references.count <= MAX_CALLERS;
}

static int compare_to_call(const void *key, const void *item) {
    elf_address address = *(const elf_address *)key;
    const struct call_site *site = item;
    return (address >= site->return_address) - (address < site->call.address);
}

// The call that holds an address, if decoding finds one there and its return can be probed.
static const struct call_site *call_at(struct planning *planning, struct code_location at) {
    const struct extent *extent = object_extent_at(at.object, at.address);
    struct outline_key key = {.kind = OUTLINE_CALLER, .wants_result = planning->wants_results};
    const struct outline *caller =
        extent ? planning_outline(planning, (struct code_location){at.object, extent->start}, key)
               : NULL;
    return caller && caller->calls.count
               ? bsearch(&at.address, caller->calls.items, caller->calls.count,
                         sizeof(struct call_site), compare_to_call)
               : NULL;
}

static enum return_site_state plan_site(struct planning *planning, struct object *object,
                                        const struct call_site *site, uint32_t row,
                                        bool may_be_jumped_to) {
    struct planned_probe *probe = planning_probe(planning, object, site->return_site, row);
    if (probe) {
        probe->wire.flags |= PROBE_RETURN_SITE;
        probe->wire.return_site_distance = site->return_site.distance - RETURN_ADDRESS_BYTES;
        probe->wire.return_site_bytes = (uint16_t)(probe->location.address - site->return_address);
    }
    // After an exception, a new call from the same place looks like the old one's chain of tail
    // calls coming back to it; or, through a pointer, like its return. A probe on the call tells
    // them apart.
    struct probe_point call = site->call;
    bool is_worth_it =
        call.flow == FLOW_CALL_INDIRECT || (may_be_jumped_to && call.trap == TRAP_EMULATED);
    if (planning->avoid_calls || call.trap == TRAP_REFUSED || !is_worth_it)
        return RETURN_SITE_WATCHED;
    probe_set_edge(planning_probe(planning, object, call, row), false,
                   (struct edge_action){.distance = -RETURN_ADDRESS_BYTES, .kind = EDGE_CALL});
    return RETURN_SITE_AND_CALL_WATCHED;
}

static void add_callers(struct planning *planning, struct code_location function,
                        struct references *references) {
    const struct references *more = &callers_of(planning, function)->references;
    for (size_t i = 0; i < more->count && references->count < MAX_CALLERS && !planning->failed; i++)
        planning_push(planning, references, more->items[i]);
}

// A function that jumps to this one passes on its own callers' return addresses.
static void plan_reference(struct planning *planning, struct reference reference) {
    struct function_plan *function = &planning->function;
    struct caller_search *search = &function->search;
    struct code_location source = {search->object, reference.source};
    const struct extent *jumper =
        reference.kind == FOUND_JUMP ? object_extent_at(source.object, source.address) : NULL;
    if (jumper)
        add_callers(planning, (struct code_location){source.object, jumper->start},
                    &search->references);
    const struct call_site *site = reference.kind == FOUND_CALL ? call_at(planning, source) : NULL;
    if (!site)
        return;
    enum return_site_state state =
        plan_site(planning, source.object, site, function->spec->row, search->may_be_jumped_to);
    list_each (tail, &function->exits.blind_tails)
        if (planning->tail_returns.count < MAX_KEYS)
            planning_push(
                planning, &planning->tail_returns,
                (struct tail_return){*tail, {source.object, site->return_address}, state});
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

bool callers_advance(struct planning *planning) {
    struct caller_search *search = &planning->function.search;
    struct code_location function = planning->function.exits.location;
    if (!search->started) {
        *search = (struct caller_search){true, !callers_are_all_known(planning, function),
                                         .object = function.object};
        add_callers(planning, function, &search->references);
    }
    if (search->callers == MAX_CALLERS)
        return false;
    if (search->next == search->references.count)
        return search_next_importer(planning, function);
    search->callers++;
    plan_reference(planning, search->references.items[search->next++]);
    return true;
}

void plan_requested_site(struct planning *planning, const struct return_site_request *request) {
    struct code_location at = request->location;
    const struct call_site *site =
        call_at(planning, (struct code_location){at.object, at.address - 1});
    if (!site || site->return_address != at.address)
        return;
    enum return_site_state state = plan_site(planning, at.object, site, request->row, true);
    planning_push(planning, &planning->requested_sites,
                  (struct planned_return_site){request->key, state});
}

static void add_key(struct planning *planning, const struct tail_return *pair, uint64_t shift) {
    uint64_t distance = pair->return_address.address - pair->tail->location.address + shift;
    if (planning->plan.return_sites.count < MAX_KEYS)
        planning_push(planning, &planning->plan.return_sites,
                      (struct planned_return_site){{(int64_t)distance, pair->tail->wire.identity},
                                                   pair->state});
}

void list_return_sites(struct planning *planning) {
    planning->plan.return_sites.count = 0;
    list_each (pair, &planning->tail_returns) {
        bool crosses = pair->return_address.object != pair->tail->location.object;
        if (!crosses)
            add_key(planning, pair, 0);
        for (size_t i = 0; crosses && i < planning->input->process_count; i++) {
            const struct address_space *space = safety_space(planning->input->processes[i]);
            const struct loaded_object *from =
                space_find_object(space, pair->tail->location.object);
            const struct loaded_object *to = space_find_object(space, pair->return_address.object);
            if (from && to)
                add_key(planning, pair, to->bias - from->bias);
        }
    }
    list_each (site, &planning->requested_sites)
        planning_push(planning, &planning->plan.return_sites, *site);
}
