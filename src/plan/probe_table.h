// The instructions that a plan probes. One instruction may serve several functions.
#ifndef EBPROF_PLAN_PROBE_TABLE_H
#define EBPROF_PLAN_PROBE_TABLE_H

#include "analysis/body.h"
#include "base/table.h"
#include "bpf/wire/core.h"
#include "target/address_space.h"

struct planned_probe {
    struct code_location location;
    struct file_offset offset;
    struct probe wire;
    bool wanted; // See plan_want().
    UT_hash_handle hh;
};

// The site for a step, made for `row` if it is new. NULL when out of memory.
struct planned_probe *probe_for(struct planned_probe **table, const struct body *body, int32_t step,
                                uint32_t row);
struct planned_probe *probe_find(struct planned_probe *table, struct code_location location);

void probe_set_edge(struct planned_probe *probe, bool taken, struct edge_action action);

void probe_table_free(struct planned_probe **table);

#endif
