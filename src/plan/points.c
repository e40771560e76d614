// Plans a point in the code, which has one probe and no return.
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "plan/planning.h"

static bool comes_before(const struct probe_spec *a, const struct probe_spec *b) {
    return (ORDER_OF(a->point.kind, b->point.kind)
                ?: ORDER_OF(a->location.address, b->location.address)
                ?: ORDER_OF(a->point.line, b->point.line)) < 0;
}

static void insert_in_order(struct planned_points *all, const struct probe_spec *spec,
                            struct probe_point at) {
    uint32_t place = all->wire.count++;
    for (; place && comes_before(spec, all->specs[place - 1]); place--) {
        all->specs[place] = all->specs[place - 1];
        all->wire.points[place] = all->wire.points[place - 1];
    }
    all->specs[place] = spec;
    all->wire.points[place] = (struct probed_point){
        spec->row, spec->fetch_set, (uint32_t)(at.address - spec->location.address), at.distance};
}

static bool is_full(const struct plan *plan, struct code_location location) {
    const struct planned_probe *probe;
    HASH_FIND(hh, plan->probes, &location, sizeof location, probe);
    return probe && probe->points && probe->points->wire.count == MAX_POINTS_PER_PROBE;
}

static void describe(struct probe_spec *spec, const struct planned_probe *probe) {
    bool stepped = trap_is_stepped(probe->wire.trap);
    spec->entry_trap = probe->wire.trap;
    spec->entry_address = probe->location.address;
    snprintf(spec->method, sizeof spec->method, "%s: point at 0x%" PRIx64 " (%s)%s",
             stepped ? "stepped point" : "cheap", probe->location.address,
             stepped ? "single-stepped" : "emulated",
             spec->point.kind == POINT_USDT && probe->points->usdt->semaphore
                 ? ", with its semaphore"
                 : "");
}

void plan_point(struct planning *planning, struct probe_spec *spec) {
    struct object *object = spec->location.object;
    bool is_usdt = spec->point.kind == POINT_USDT;
    spec->planned_before = true;
    const struct outline *outline =
        planning_outline(planning, spec->location,
                         (struct outline_key){.kind = is_usdt ? OUTLINE_USDT : OUTLINE_LINE,
                                              .registers = spec->registers,
                                              .keeps = spec->keeps});
    if (!outline || (spec->skipped = outline->skipped))
        return;
    if (is_full(&planning->plan, (struct code_location){object, outline->entry.address})) {
        spec->skipped = "too many other points share its instruction";
        return;
    }
    struct planned_probe *probe = planning_probe(planning, object, outline->entry, spec->row);
    if (!probe || !(probe->points = probe->points ?: calloc(1, sizeof *probe->points))) {
        planning->failed = true;
        return;
    }
    insert_in_order(probe->points, spec, outline->entry);
    if (is_usdt)
        probe->points->usdt = object_usdt_at(object, spec->location.address);
    unsigned digest;
    HASH_VALUE(&probe->points->wire, sizeof probe->points->wire, digest);
    probe->wire.points = digest | 1;
    describe(spec, probe);
}
