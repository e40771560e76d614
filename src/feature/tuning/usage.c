#include "feature/tuning/usage.h"

#include "base/counter.h"

// Fewer sampled hits than this could be chance.
enum { LEAST_OVERHITS = 32 * HITS_PER_SAMPLE };

struct use {
    const struct planned_probe *probe;
    uint32_t row;
    struct probe_usage usage;
};

static int compare_uses(const void *left, const void *right) {
    const struct use *a = left, *b = right;
    return ORDER_OF((uintptr_t)a->probe, (uintptr_t)b->probe) ?: ORDER_OF(a->row, b->row);
}

static bool is_first_of_row(const struct use *use, const struct use *first) {
    return use == first || use[-1].row != use->row;
}

// For the uses of one probe.
static void share_out(const struct use *first, const struct use *end, struct row_usage *rows) {
    const struct probe *wire = &first->probe->wire;
    uint64_t served = 0;
    for (const struct use *use = first; use < end; use++)
        served += is_first_of_row(use, first) ? rows[use->row].calls : 0;
    double cost_ns = (double)first->usage.hits * first->usage.hit_ns;
    bool overhit =
        first->usage.hits >= LEAST_OVERHITS && first->usage.hits > MOST_HITS_PER_CALL * served;
    bool stays = (wire->flags & PROBE_ENTRY) || wire->edges[0].kind == EDGE_LOOP ||
                 wire->edges[1].kind == EDGE_LOOP;
    for (const struct use *use = first; use < end; use++) {
        struct row_usage *row = &rows[use->row];
        if (!is_first_of_row(use, first) || (stays && use->row != wire->row))
            continue;
        row->overhit_ns += overhit ? cost_ns : 0;
        row->overhit_loop_ns += overhit && stays ? cost_ns : 0;
        row->return_ns += stays ? 0 : cost_ns;
        row->own_return_ns += stays || !served ? 0 : cost_ns * (double)row->calls / (double)served;
    }
}

bool usage_measure(const struct plan *plan, probe_usage_fn *usage_of, void *context,
                   struct row_usage *rows) {
    LIST(struct use) uses = {0};
    bool whole = true;
    list_each (use, &plan->uses) {
        struct probe_usage usage = usage_of(use->probe, context);
        // It comes out by itself if it is busy.
        if (use->probe->wire.flags & PROBE_POINTER_CALL)
            continue;
        whole =
            whole && (!usage.hits || list_push(&uses, (struct use){use->probe, use->row, usage}));
    }
    list_sort(&uses, compare_uses);
    for (size_t first = 0, end = 0; whole && first < uses.count; first = end) {
        while (end < uses.count && uses.items[end].probe == uses.items[first].probe)
            end++;
        share_out(uses.items + first, uses.items + end, rows);
    }
    list_free(&uses);
    return whole;
}
