#include "plan/probe_table.h"

struct planned_site *site_find(struct planned_site *table, struct place place) {
    struct planned_site *site;
    HASH_FIND(hh, table, &place, sizeof place, site);
    return site;
}

struct planned_site *site_for(struct planned_site **table, const struct body *body, int32_t step,
                              uint32_t row) {
    const struct instruction *instruction = &body->steps.items[step].instruction;
    struct place place = {body->object, instruction->address};
    struct planned_site *site = site_find(*table, place);
    if (site || !(site = calloc(1, sizeof *site)))
        return site;
    const struct object_facts *facts = object_facts(body->object);
    site->place = place;
    site->wire.probe = instruction->probe;
    site->wire.row = row;
    site->wire.identity = (uint32_t)(facts->inode * 0x9e3779b1U + place.address);
    site->wire.flags = facts->go ? SITE_GO : 0;
    if (instruction->flow == FLOW_BRANCH) {
        site->wire.flags |= SITE_BRANCH;
        site->wire.condition = instruction->condition;
    }
    if (object_offset_of(body->object, place.address, &site->offset)) {
        HASH_ADD(hh, *table, place, sizeof place, site);
        if (table_added(site))
            return site;
    }
    free(site);
    return NULL;
}

void site_set_arm(struct planned_site *site, bool taken, struct arm arm) {
    struct arm *old = &site->wire.arms[taken && (site->wire.flags & SITE_BRANCH)];
    // A function's own exit also ends the calls that jumped to it.
    if (old->kind == ARM_NONE || (old->kind == ARM_CALLEE_EXIT && arm.kind == ARM_EXIT) ||
        arm.kind == ARM_LOOP)
        *old = arm;
}

void site_table_free(struct planned_site **table) {
    table_free(*table, free);
}
