#include "plan/return_sites.h"

#include "binary/linking.h"

enum { MAX_CALLERS = 128, MAX_KEYS = 1 << 13, LONGEST_CALL = 8 };

struct search {
    struct planning *planning;
    const struct planned_sites *blind_tails;
    uint32_t row;
    bool may_be_jumped_to;
    size_t callers;
};

struct landing {
    struct place place; // Of the return address; 0 if it has no probe.
    enum landing_state state;
};

static struct code_index *index_of(struct planning *planning, struct object *object) {
    struct code_index *index = code_index_of(routines_indexes(planning->input->routines), object);
    planning->failed |= !index;
    return index;
}

bool callers_are_all_known(struct planning *planning, struct place place) {
    const struct symbol *symbol = object_symbol_at(place.object, place.address);
    struct code_index *index = index_of(planning, place.object);
    struct references references = {0};
    bool known =
        index && !(symbol && symbol->exported) && !code_address_is_taken(index, place.address) &&
        code_callers_of(index, place.address, &references) && references.count <= MAX_CALLERS;
    list_each (reference, &references)
        known &= reference->kind == REFERENCE_CALL;
    list_free(&references);
    return known;
}

// After an exception, a new call from the same place looks like the old one's chain of tail calls
// coming back to it; or, through a pointer, like its return. A probe on the call tells them apart.
static enum landing_state plan_call(struct planning *planning, const struct body *body,
                                    int32_t step, uint32_t row, bool may_be_jumped_to) {
    const struct instruction *call = &body->steps.items[step].instruction;
    bool is_worth_it =
        call->flow == FLOW_CALL_INDIRECT || (may_be_jumped_to && call->probe == PROBE_EMULATED);
    if (planning->avoid_calls || call->probe == PROBE_REFUSED || !is_worth_it)
        return LANDING_WATCHED;
    struct planned_site *site = planning_site(planning, body, step, row);
    planning->failed |= !site;
    if (site)
        site_set_arm(site, false, (struct arm){.distance = -8, .kind = ARM_CALL});
    return LANDING_AND_CALL_WATCHED;
}

// Probes the return from the call that holds an address, if decoding finds one there.
static struct landing plan_landing(struct planning *planning, struct place call, uint32_t row,
                                   bool may_be_jumped_to) {
    const struct extent *extent = object_extent_at(call.object, call.address);
    struct body body = {0};
    int32_t step = NO_STEP;
    if (extent && planning_read_body(planning, (struct place){call.object, extent->start}, &body))
        for (int back = 0; back < LONGEST_CALL && step == NO_STEP; back++)
            step = body_step_at(&body, call.address - back);
    bool is_call = step != NO_STEP && flow_is_call(body.steps.items[step].instruction.flow) &&
                   instruction_end(&body.steps.items[step].instruction) > call.address;
    int32_t after = is_call ? body_step_after(&body, step) : NO_STEP;
    struct entry_place place = {NO_STEP, 0};
    if (after != NO_STEP)
        place = place_entry(&body, after,
                            planning_exit_rules(planning, call.object, planning->wants_results));
    struct planned_site *site =
        place.step == NO_STEP ? NULL : planning_site(planning, &body, place.step, row);
    struct landing landing = {{call.object, 0}, LANDING_WATCHED};
    if (site) {
        landing.place.address = body.steps.items[after].instruction.address;
        site->wire.flags |= SITE_LANDING;
        site->wire.landing_distance = place.distance - 8;
        site->wire.landing_bytes = (uint16_t)(site->place.address - landing.place.address);
        landing.state = plan_call(planning, &body, step, row, may_be_jumped_to);
    }
    body_clear(&body);
    return landing;
}

static void add_key(struct planning *planning, const struct planned_site *tail, uint64_t distance,
                    enum landing_state state) {
    if (planning->plan->landings.count < MAX_KEYS)
        planning->failed |=
            !list_push(&planning->plan->landings,
                       (struct planned_landing){{(int64_t)distance, tail->wire.identity}, state});
}

static void add_keys(struct planning *planning, const struct planned_site *tail,
                     struct landing landing) {
    uint64_t distance = landing.place.address - tail->place.address;
    if (landing.place.object == tail->place.object) {
        add_key(planning, tail, distance, landing.state);
        return;
    }
    for (size_t i = 0; i < planning->input->judge_count; i++) {
        const struct image *image = judge_image(planning->input->judges[i]);
        const struct loaded_object *from = image_find_object(image, tail->place.object);
        const struct loaded_object *to = image_find_object(image, landing.place.object);
        if (from && to)
            add_key(planning, tail, distance + to->bias - from->bias, landing.state);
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
        struct landing landing = plan_landing(planning, (struct place){object, reference.source},
                                              search->row, search->may_be_jumped_to);
        for (size_t j = 0; landing.place.address && j < search->blind_tails->count; j++)
            add_keys(planning, search->blind_tails->items[j], landing);
    }
    list_free(references);
}

static void plan_importers(struct search *search, const struct image *image, struct place place,
                           const char *name) {
    list_each (loaded, &image->objects) {
        if (loaded->object != place.object && !object_imports(loaded->object, name))
            continue;
        struct code_index *index = index_of(search->planning, loaded->object);
        struct references references = {0};
        if (index && code_references_to_import(index, name, &references))
            plan_references(search, index, &references);
        list_free(&references);
    }
}

void landings_plan_for_callers(struct planning *planning, const struct plan_request *request,
                               const struct planned_sites *blind_tails) {
    struct place place = request->place;
    struct search search = {planning, blind_tails, request->row,
                            !callers_are_all_known(planning, place), 0};
    struct code_index *index = index_of(planning, place.object);
    struct references references = {0};
    if (index && code_callers_of(index, place.address, &references))
        plan_references(&search, index, &references);
    list_free(&references);
    const struct symbol *symbol = object_symbol_at(place.object, place.address);
    for (size_t i = 0; symbol && symbol->exported && i < planning->input->judge_count; i++) {
        const struct image *image = judge_image(planning->input->judges[i]);
        if (image_find_object(image, place.object))
            plan_importers(&search, image, place, symbol->raw_name);
    }
}

void landings_plan_requested(struct planning *planning) {
    for (size_t i = 0; i < planning->input->landing_count; i++) {
        const struct landing_request *request = &planning->input->landings[i];
        struct place call = {request->place.object, request->place.address - 1};
        struct landing landing = plan_landing(planning, call, request->row, true);
        if (landing.place.address == request->place.address)
            planning->failed |= !list_push(&planning->plan->landings,
                                           (struct planned_landing){request->key, landing.state});
    }
}
