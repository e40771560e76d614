// Gives the reconciler what is to be planned.
#include "session/catalog_state.h"

struct catalog_changes catalog_changes(const struct catalog *catalog) {
    return catalog->changes;
}

// Fills in what the planner must keep readable for a function, going by its row.
static void settle_needs(const struct catalog *catalog, struct probe_spec *spec) {
    const struct catalog_row *row = catalog->rows.items[spec->row];
    spec->entry_only = !row->timed && !spec->heap_row;
    spec->no_uretprobe = row->no_uretprobe;
    spec->watches_pointers = row->with_callees;
    // A row's other functions have not had their callers learnt.
    spec->way = way_is_sites(row->way) && !spec->is_movable ? WAY_EXITS : row->way;
    spec->caller_limit = row->caller_limit;
    if ((row->timed || row->spans_begun) && catalog->request->options.slow_ns) {
        spec->arguments |= (1U << REGISTER_ARGUMENTS) - 1;
        spec->wants_result |= row->timed;
    }
}

static bool list_specs(struct catalog *catalog, bool of_points, struct specs *specs) {
    table_each (function, catalog->functions) {
        if (of_points != (function->spec.point.kind != POINT_NONE))
            continue;
        settle_needs(catalog, &function->spec);
        const struct probe_spec *spec = &function->spec;
        function->unusable = function->unusable ?: catalog->halted ?: object_why_function_off_limits(spec->location.object, spec->location.address);
        bool has_use = (spec->row != NO_ROW && !catalog->rows.items[spec->row]->removed) ||
                       spec->stops_for_loader || spec->is_unwinder;
        if (has_use && !function->unusable && !list_push(specs, &function->spec))
            return false;
    }
    return true;
}

// Points come last, so that a probe which they share with a function is that one's.
bool catalog_list_specs(struct catalog *catalog, struct specs *specs) {
    return catalog_settle_sources(catalog) && list_specs(catalog, false, specs) &&
           list_specs(catalog, true, specs);
}
