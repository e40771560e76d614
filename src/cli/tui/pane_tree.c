// The call tree among the probed functions.
#include <math.h>

#include "pane.h"

enum { CALLS = 1, MEAN, TOTAL, SELF, OF_CALLER, COLUMNS };

static const struct column columns[COLUMNS] = {
    {.title = "path"},
    [CALLS] = {"calls", UNIT_COUNT, 1},
    [MEAN] = {"mean", UNIT_NS, 4},
    [TOTAL] = {"total", UNIT_NS, 1},
    [SELF] = {"self", UNIT_NS, 2},
    [OF_CALLER] = {"of caller", UNIT_PERCENT, 3},
};

static void fill(struct table *table, const struct pane_source *source) {
    const struct ebprof_profile *profile = source->profile;
    for (size_t i = 0; i < profile->tree.count; i++) {
        const struct ebprof_tree_node *node = profile->tree.items[i];
        const struct ebprof_row *row = profile->functions.items[node->function];
        const struct entry *parent = node->parent < 0 ? NULL : &table->items[node->parent];
        double total = (double)node->total_ns;
        struct entry entry = {
            .id = id_mix(parent ? parent->id : 0, node->function),
            .subject = row,
            .name = row->name,
            .object = row->object,
            .throttled = row->throttled,
            .doubtful = row->doubtful,
            .parent = parent ? (size_t)node->parent : NO_ENTRY,
            .cells[CALLS] = (double)node->calls,
            .cells[MEAN] = node->calls ? total / (double)node->calls : NAN,
            .cells[TOTAL] = total,
            .cells[SELF] = (double)node->self_ns,
            .cells[OF_CALLER] =
                parent && parent->cells[TOTAL] > 0 ? 100 * total / parent->cells[TOTAL] : NAN,
        };
        if (!table_add(table, &entry))
            return;
    }
}

static const char *why_empty(const struct ebprof_profile *profile) {
    return profile->has_tree ? "No call has returned yet."
                             : "The call tree is not being recorded. Press o to start.";
}

const struct pane tree_pane = {
    .title = "Tree",
    .columns = columns,
    .column_count = COLUMNS,
    .first_sort = TOTAL,
    .feature = EBPROF_SWITCH_TREE,
    .fill = fill,
    .why_empty = why_empty,
    .draw_details = draw_row_details,
};
