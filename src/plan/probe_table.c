#include "plan/probe_table.h"

struct planned_probe *probe_find(struct planned_probe *table, struct code_location location) {
    struct planned_probe *probe;
    HASH_FIND(hh, table, &location, sizeof location, probe);
    return probe;
}

struct planned_probe *probe_for(struct planned_probe **table, const struct body *body, int32_t step,
                                uint32_t row) {
    const struct instruction *instruction = &body->steps.items[step].instruction;
    struct code_location location = {body->object, instruction->address};
    struct planned_probe *probe = probe_find(*table, location);
    if (probe || !(probe = calloc(1, sizeof *probe)))
        return probe;
    const struct object_facts *facts = object_facts(body->object);
    probe->location = location;
    probe->wire.trap = instruction->trap;
    probe->wire.row = row;
    probe->wire.identity = (uint32_t)(facts->inode * 0x9e3779b1U + location.address);
    probe->wire.flags = facts->go ? PROBE_GO : 0;
    if (instruction->flow == FLOW_BRANCH) {
        probe->wire.flags |= PROBE_BRANCH;
        probe->wire.condition = instruction->condition;
    }
    if (object_offset_of(body->object, location.address, &probe->offset)) {
        HASH_ADD(hh, *table, location, sizeof location, probe);
        if (table_added(probe))
            return probe;
    }
    free(probe);
    return NULL;
}

void probe_set_edge(struct planned_probe *probe, bool taken, struct edge_action action) {
    struct edge_action *old = &probe->wire.edges[taken && (probe->wire.flags & PROBE_BRANCH)];
    // A function's own exit also ends the calls that jumped to it.
    if (old->kind == EDGE_NONE || (old->kind == EDGE_CALLEE_EXIT && action.kind == EDGE_EXIT) ||
        action.kind == EDGE_LOOP)
        *old = action;
}

void probe_table_free(struct planned_probe **table) {
    table_free(*table, free);
}
