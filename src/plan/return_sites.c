#include "plan/return_sites.h"

#include "binary/linking.h"

enum { MAX_CALLERS = 128, MAX_KEYS = 1 << 13, LONGEST_CALL = 8 };

struct search {
    struct planning *planning;
    const struct planned_probes *blind_tails;
    uint32_t row;
    bool may_be_jumped_to;
    size_t callers;
};

struct return_site {
    struct code_location location; // Of the return address; 0 if it has no probe.
    enum return_site_state state;
};

static struct code_index *index_of(struct planning *planning, struct object *object) {
    struct code_index *index = code_index_of(routines_indexes(planning->input->routines), object);
    planning->failed |= !index;
    return index;
}

bool callers_are_all_known(struct planning *planning, struct code_location location) {
    const struct symbol *symbol = object_symbol_at(location.object, location.address);
    struct code_index *index = index_of(planning, location.object);
    struct references references = {0};
    bool known =
        index && !(symbol && symbol->exported) && !code_address_is_taken(index, location.address) &&
        code_callers_of(index, location.address, &references) && references.count <= MAX_CALLERS;
    list_each (reference, &references)
        known &= reference->kind == REFERENCE_CALL;
    list_free(&references);
    return known;
}

// After an exception, a new call from the same place looks like the old one's chain of tail calls
// coming back to it; or, through a pointer, like its return. A probe on the call tells them apart.
static enum return_site_state plan_call(struct planning *planning, const struct body *body,
                                        int32_t step, uint32_t row, bool may_be_jumped_to) {
    const struct instruction *call = &body->steps.items[step].instruction;
    bool is_worth_it =
        call->flow == FLOW_CALL_INDIRECT || (may_be_jumped_to && call->trap == TRAP_EMULATED);
    if (planning->avoid_calls || call->trap == TRAP_REFUSED || !is_worth_it)
        return RETURN_SITE_WATCHED;
    struct planned_probe *probe = planning_probe(planning, body, step, row);
    planning->failed |= !probe;
    if (probe)
        probe_set_edge(probe, false, (struct edge_action){.distance = -8, .kind = EDGE_CALL});
    return RETURN_SITE_AND_CALL_WATCHED;
}

// Probes the return from the call that holds an address, if decoding finds one there.
static struct return_site plan_return_site(struct planning *planning, struct code_location call,
                                           uint32_t row, bool may_be_jumped_to) {
    const struct extent *extent = object_extent_at(call.object, call.address);
    struct body body = {0};
    int32_t step = NO_STEP;
    if (extent &&
        planning_read_body(planning, (struct code_location){call.object, extent->start}, &body))
        for (int back = 0; back < LONGEST_CALL && step == NO_STEP; back++)
            step = body_step_at(&body, call.address - back);
    bool is_call = step != NO_STEP && flow_is_call(body.steps.items[step].instruction.flow) &&
                   instruction_end(&body.steps.items[step].instruction) > call.address;
    int32_t after = is_call ? body_step_after(&body, step) : NO_STEP;
    struct entry_place location = {NO_STEP, 0};
    if (after != NO_STEP)
        location = place_entry(&body, after,
                               planning_exit_rules(planning, call.object, planning->wants_results));
    struct planned_probe *probe =
        location.step == NO_STEP ? NULL : planning_probe(planning, &body, location.step, row);
    struct return_site return_site = {{call.object, 0}, RETURN_SITE_WATCHED};
    if (probe) {
        return_site.location.address = body.steps.items[after].instruction.address;
        probe->wire.flags |= PROBE_RETURN_SITE;
        probe->wire.return_site_distance = location.distance - 8;
        probe->wire.return_site_bytes =
            (uint16_t)(probe->location.address - return_site.location.address);
        return_site.state = plan_call(planning, &body, step, row, may_be_jumped_to);
    }
    body_clear(&body);
    return return_site;
}

static void add_key(struct planning *planning, const struct planned_probe *tail, uint64_t distance,
                    enum return_site_state state) {
    if (planning->plan->return_sites.count < MAX_KEYS)
        planning->failed |= !list_push(
            &planning->plan->return_sites,
            (struct planned_return_site){{(int64_t)distance, tail->wire.identity}, state});
}

static void add_keys(struct planning *planning, const struct planned_probe *tail,
                     struct return_site return_site) {
    uint64_t distance = return_site.location.address - tail->location.address;
    if (return_site.location.object == tail->location.object) {
        add_key(planning, tail, distance, return_site.state);
        return;
    }
    for (size_t i = 0; i < planning->input->process_count; i++) {
        const struct address_space *space = safety_space(planning->input->processes[i]);
        const struct loaded_object *from = space_find_object(space, tail->location.object);
        const struct loaded_object *to = space_find_object(space, return_site.location.object);
        if (from && to)
            add_key(planning, tail, distance + to->bias - from->bias, return_site.state);
    }
}

// A function that jumps to this one passes on its own callers' return addresses.
static void plan_references(struct search *search, struct code_index *index,
                            struct references *references) {
    struct planning *planning = search->planning;
    struct object *object = code_index_object(index);
    for (size_t i = 0; i < references->count && search->callers < MAX_CALLERS;
         i++, search->callers++) {
        struct reference reference = references->items[i];
        const struct extent *jumper = object_extent_at(object, reference.source);
        if (reference.kind == REFERENCE_JUMP && jumper)
            planning->failed |= !code_callers_of(index, jumper->start, references);
        if (reference.kind != REFERENCE_CALL)
            continue;
        struct return_site return_site =
            plan_return_site(planning, (struct code_location){object, reference.source},
                             search->row, search->may_be_jumped_to);
        for (size_t j = 0; return_site.location.address && j < search->blind_tails->count; j++)
            add_keys(planning, search->blind_tails->items[j], return_site);
    }
    list_free(references);
}

static void plan_importers(struct search *search, const struct address_space *space,
                           struct code_location location, const char *name) {
    list_each (loaded, &space->objects) {
        if (loaded->object != location.object && !object_imports(loaded->object, name))
            continue;
        struct code_index *index = index_of(search->planning, loaded->object);
        struct references references = {0};
        if (index && code_references_to_import(index, name, &references))
            plan_references(search, index, &references);
        list_free(&references);
    }
}

void return_sites_plan_for_callers(struct planning *planning, const struct probe_spec *request,
                                   const struct planned_probes *blind_tails) {
    struct code_location location = request->location;
    struct search search = {planning, blind_tails, request->row,
                            !callers_are_all_known(planning, location), 0};
    struct code_index *index = index_of(planning, location.object);
    struct references references = {0};
    if (index && code_callers_of(index, location.address, &references))
        plan_references(&search, index, &references);
    list_free(&references);
    const struct symbol *symbol = object_symbol_at(location.object, location.address);
    for (size_t i = 0; symbol && symbol->exported && i < planning->input->process_count; i++) {
        const struct address_space *space = safety_space(planning->input->processes[i]);
        if (space_find_object(space, location.object))
            plan_importers(&search, space, location, symbol->raw_name);
    }
}

void return_sites_plan_requested(struct planning *planning) {
    for (size_t i = 0; i < planning->input->return_site_count; i++) {
        const struct return_site_request *request = &planning->input->return_sites[i];
        struct code_location call = {request->location.object, request->location.address - 1};
        struct return_site return_site = plan_return_site(planning, call, request->row, true);
        if (return_site.location.address == request->location.address)
            planning->failed |=
                !list_push(&planning->plan->return_sites,
                           (struct planned_return_site){request->key, return_site.state});
    }
}
