#include "stats/beneath.h"

#include <string.h>

#include "base/counter.h"
#include "base/list.h"
#include "model/items.h"

// A row is not worth naming if it costs this many times less than the costliest.
enum { MOST_NAMED = 3, NEGLIGIBLE = 20 };

static int compare_costs(const void *left, const void *right) {
    const struct costly_row *a = left, *b = right;
    return ORDER_OF(b->cost_ns, a->cost_ns) ?: ORDER_OF(a->index, b->index);
}

void beneath_sort(struct costly_rows *rows) {
    list_sort(rows, compare_costs);
}

static bool is_beneath(const struct costly_row *inner, uint32_t outer_index,
                       const struct row_label *outer) {
    return inner->index != outer_index &&
           may_be_beneath(&inner->label->nesting, &outer->nesting, outer_index);
}

bool beneath_is_throttled(const struct costly_rows *rows, uint32_t outer_index,
                          const struct row_label *outer) {
    list_each (inner, rows)
        if (inner->label->throttled && is_beneath(inner, outer_index, outer))
            return true;
    return false;
}

bool beneath_name_costliest(const struct costly_rows *rows, uint32_t outer_index,
                            const struct row_label *outer, struct ebprof_row *row) {
    uint64_t least_ns = 0;
    list_each (inner, rows) {
        if (row->costliest_beneath.count == MOST_NAMED || inner->cost_ns < least_ns)
            break;
        if (!inner->label->name || !is_beneath(inner, outer_index, outer))
            continue;
        if (!items_adopt(&row->costliest_beneath, strdup(inner->label->name), free))
            return false;
        least_ns = least_ns ?: inner->cost_ns / NEGLIGIBLE;
    }
    return true;
}
