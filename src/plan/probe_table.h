// The instructions that a plan probes. One instruction may serve several functions.
#ifndef EBPROF_PLAN_PROBE_TABLE_H
#define EBPROF_PLAN_PROBE_TABLE_H

#include "analysis/body.h"
#include "base/table.h"
#include "bpf/wire/core.h"
#include "target/address_space.h"

struct planned_site {
    struct place place;
    struct file_offset offset;
    struct site wire;
    bool wanted; // See plan_want().
    UT_hash_handle hh;
};

// The site for a step, made for `row` if it is new. NULL when out of memory.
struct planned_site *site_for(struct planned_site **table, const struct body *body, int32_t step,
                              uint32_t row);
struct planned_site *site_find(struct planned_site *table, struct place place);

void site_set_arm(struct planned_site *site, bool taken, struct arm arm);

void site_table_free(struct planned_site **table);

#endif
