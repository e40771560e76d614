// Probes just after a call, which see it return whatever it jumped to meanwhile.
#include "plan/planning.h"

enum { MAX_TAIL_KEYS = 1 << 13 };

static struct planned_probe *plan_site(struct planning *planning, struct object *object,
                                       const struct call_site *site, struct probe_point point,
                                       uint32_t row) {
    struct planned_probe *probe = planning_probe(planning, object, point, row);
    if (probe) {
        probe->wire.flags |= PROBE_RETURN_SITE;
        probe->wire.return_site_distance = point.distance - RETURN_ADDRESS_BYTES;
        probe->wire.return_site_bytes = (uint16_t)(point.address - site->return_address);
    }
    return probe;
}

// ---- For the sake of blind tail jumps

static enum return_site_state plan_tail_site(struct planning *planning, struct object *object,
                                             const struct call_site *site, uint32_t row,
                                             bool may_be_jumped_to) {
    plan_site(planning, object, site, site->return_site, row);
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

void plan_caller_of_tails(struct planning *planning, struct code_location call) {
    struct function_plan *function = &planning->function;
    const struct call_site *site = call_at(planning, call, planning->wants_results);
    if (!site || site->return_site.vertex == NO_VERTEX)
        return;
    enum return_site_state state =
        plan_tail_site(planning, call.object, site, function->spec->row,
                       !callers_are_all_known(planning, function->spec->location));
    list_each (tail, &function->exits.blind_tails)
        if (planning->tail_keys++ < MAX_TAIL_KEYS)
            planning_push(
                planning, &planning->watched,
                (struct watched_site){*tail, {call.object, site->return_address}, state, 0});
}

static const struct call_site *call_before(struct planning *planning,
                                           struct code_location return_address, bool wants_result) {
    struct code_location inside = {return_address.object, return_address.address - 1};
    const struct call_site *site = call_at(planning, inside, wants_result);
    return site && site->return_address == return_address.address ? site : NULL;
}

void plan_requested_site(struct planning *planning, const struct return_site_request *request) {
    const struct call_site *site =
        call_before(planning, request->location, planning->wants_results);
    if (site && site->return_site.vertex != NO_VERTEX)
        planning_push(planning, &planning->keyed_sites,
                      (struct planned_return_site){
                          request->key, plan_tail_site(planning, request->location.object, site,
                                                       request->row, true)});
}

// ---- In place of a function's own exits

// Whether control can reach the site only by the return of a call to this very function.
static bool is_sure(struct planning *planning, const struct probe_spec *spec, struct object *object,
                    const struct call_site *site) {
    struct code_location named = {object, site->target};
    struct locations targets = {&named, 1};
    if (site->through_slot)
        targets = planning_ask(planning, (struct question){named, ASK_SLOT_TARGETS});
    return !site->is_merge && targets.count == 1 &&
           targets.items[0].object == spec->location.object &&
           targets.items[0].address == spec->location.address;
}

struct choice {
    const struct probe_point *point; // NULL if there is none.
    bool is_sure;
};

static struct choice choose(struct planning *planning, const struct probe_spec *spec,
                            struct object *object, const struct call_site *site, bool any_site) {
    if (!site)
        return (struct choice){0};
    bool has_near = site->return_site.vertex != NO_VERTEX;
    if (!has_near || (any_site && site->return_site.trap != site->far_site.trap &&
                      site->far_site.trap == TRAP_EMULATED))
        return (struct choice){any_site ? &site->far_site : NULL, false};
    bool sure = is_sure(planning, spec, object, site);
    return (struct choice){sure || any_site ? &site->return_site : NULL, sure};
}

enum trap_kind trap_of_return_site(struct planning *planning, const struct probe_spec *spec,
                                   struct code_location return_address, bool any_site) {
    const struct call_site *site = call_before(planning, return_address, spec->wants_result);
    struct choice choice = choose(planning, spec, return_address.object, site, any_site);
    return choice.point ? planning_trap(planning, return_address.object, *choice.point)
                        : TRAP_REFUSED;
}

void plan_caller(struct planning *planning, struct code_location call, bool was_seen) {
    struct function_plan *function = &planning->function;
    const struct probe_spec *spec = function->spec;
    const struct call_site *site = call_at(planning, call, spec->wants_result);
    struct choice choice = choose(planning, spec, call.object, site, spec->way == WAY_ANY_SITES);
    // Where paths merge, a call that may never be made could cost a trap on each of the others.
    if (!was_seen && choice.point && (site->is_merge || choice.point == &site->far_site))
        return;
    struct planned_probe *probe =
        choice.point ? plan_site(planning, call.object, site, *choice.point, spec->row) : NULL;
    if (!probe)
        return;
    probe->wire.flags |= choice.is_sure ? PROBE_SURE_SITE : 0;
    if (!site->target && !planning->input->rows_come_and_go &&
        spec->wants_result == planning->wants_results) {
        uint32_t identity = probe->wire.identity - probe->wire.return_site_bytes;
        planning_push(planning, &planning->keyed_sites,
                      (struct planned_return_site){{0, IDENTITY_OF_POINTER_CALL | identity},
                                                   RETURN_SITE_WATCHED});
    }
    planning_push(planning, &planning->watched,
                  (struct watched_site){function->entry,
                                        {call.object, site->return_address},
                                        RETURN_SITE_WATCHED,
                                        IDENTITY_OF_ENTRY});
}

// ---- Keys

static void add_key(struct planning *planning, const struct watched_site *site, uint64_t shift) {
    uint64_t distance = site->return_address.address - site->from->location.address + shift;
    planning_push(
        planning, &planning->plan.return_sites,
        (struct planned_return_site){
            {(int64_t)distance, site->from->wire.identity | site->identity_bits}, site->state});
}

void list_return_sites(struct planning *planning) {
    planning->plan.return_sites.count = 0;
    list_each (site, &planning->watched) {
        bool crosses = site->return_address.object != site->from->location.object;
        if (!crosses)
            add_key(planning, site, 0);
        uint64_t last_shift = 0;
        for (size_t i = 0; crosses && i < planning->input->process_count; i++) {
            const struct address_space *space = safety_space(planning->input->processes[i]);
            const struct loaded_object *from =
                space_find_object(space, site->from->location.object);
            const struct loaded_object *to = space_find_object(space, site->return_address.object);
            // Forked workers have one layout.
            if (from && to && to->bias - from->bias != last_shift)
                add_key(planning, site, last_shift = to->bias - from->bias);
        }
    }
    list_each (site, &planning->keyed_sites)
        planning_push(planning, &planning->plan.return_sites, *site);
}
