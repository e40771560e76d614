// What the rows that run beneath a row mean for its times.
#ifndef EBPROF_STATS_BENEATH_H
#define EBPROF_STATS_BENEATH_H

#include "ebprof/profile.h"
#include "stats/rows.h"

// The rows whose probes have cost anything.
struct costly_rows {
    struct costly_row {
        uint32_t index;
        uint64_t cost_ns;
        const struct row_label *label;
    } * items;
    size_t count;
};

// The costliest first, as beneath_name_costliest() needs them.
void beneath_sort(struct costly_rows *rows);

bool beneath_is_throttled(const struct costly_rows *rows, uint32_t outer_index,
                          const struct row_label *outer);

// Fills the row's `costliest_beneath`. False when out of memory.
bool beneath_name_costliest(const struct costly_rows *rows, uint32_t outer_index,
                            const struct row_label *outer, struct ebprof_row *row);

#endif
