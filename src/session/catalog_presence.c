// Rows that come and go during a run: their order in a profile, and how long they were absent.
#include "base/counter.h"
#include "session/catalog_state.h"

static uint64_t profiled_ns(const struct catalog *catalog) {
    return catalog->clock ? run_clock_profiled_ns(catalog->clock) : 0;
}

void catalog_restart(struct catalog *catalog, const struct run_clock *clock) {
    catalog->clock = clock;
    catalog->python_change = (struct absence){0};
    list_each (row, &catalog->rows)
        (*row)->absence = (struct absence){.is_current = (*row)->absence.is_current};
}

void catalog_row_arrive(struct catalog *catalog, struct catalog_row *row, bool is_late) {
    if (row->label.kind == ROW_OF_FUNCTION)
        return;
    row->rank = ++catalog->last_rank;
    row->absence = (struct absence){.is_current = is_late && catalog->clock};
}

void catalog_note_python_change(struct catalog *catalog) {
    catalog->python_change = (struct absence){.earlier_ns = profiled_ns(catalog),
                                              .first_end_at = run_clock_now(catalog->clock)};
}

// It would have been seen at any time since it was asked for.
void catalog_python_row_arrive(struct catalog *catalog, struct catalog_row *row, bool is_late) {
    struct absence *absence = &row->absence;
    if (row->label.kind != ROW_OF_FUNCTION) {
        row->rank = ++catalog->last_rank;
        *absence = is_late ? catalog->python_change : (struct absence){0};
    } else if (absence->is_current) {
        absence->earlier_ns += counter_rise(absence->began_ns, catalog->python_change.earlier_ns);
        absence->is_current = false;
    }
}

void catalog_hide_arrivals(struct catalog *catalog, bool hidden) {
    catalog->hides_arrivals = hidden;
}

void catalog_note_attached(struct catalog *catalog) {
    list_each (each, &catalog->rows) {
        struct absence *absence = &(*each)->absence;
        if (!absence->is_current || !(*each)->timed)
            continue;
        absence->earlier_ns = catalog_absent_ns(catalog, *each);
        absence->is_current = false;
        if (!absence->began_ns && !absence->first_end_at)
            absence->first_end_at = run_clock_now(catalog->clock);
    }
}

void catalog_stop_timing(struct catalog *catalog, uint32_t index) {
    struct catalog_row *row = catalog->rows.items[index];
    if (!row->timed)
        return;
    catalog_drop_callees(catalog, index);
    row->timed = false;
    row->removed =
        !row->marks && !row->spans_begun && !row->spans_ended && !row->essential && !row->switches;
    if (!row->absence.is_current)
        row->absence.began_ns = profiled_ns(catalog);
    row->absence.is_current = true;
    catalog->changes.plan++;
}

uint64_t catalog_absent_ns(const struct catalog *catalog, const struct catalog_row *row) {
    const struct absence *absence = &row->absence;
    return absence->earlier_ns +
           (absence->is_current ? counter_rise(absence->began_ns, profiled_ns(catalog)) : 0);
}

size_t catalog_function_index(const struct catalog *catalog, uint32_t index) {
    size_t earlier = 0;
    list_each (row, &catalog->rows)
        earlier += (*row)->label.kind == ROW_OF_FUNCTION &&
                   (*row)->rank < catalog->rows.items[index]->rank;
    return earlier;
}

// ---- Callees

void catalog_drop_callees(struct catalog *catalog, uint32_t row) {
    catalog->changes.plan += catalog->rows.items[row]->with_callees;
    catalog->rows.items[row]->with_callees = false;
    table_each (function, catalog->functions)
        if (function->spec.row == row)
            list_free(&function->spec.quiet_calls);
}

bool catalog_add_quiet_call(struct catalog *catalog, uint32_t row, struct code_location call) {
    catalog->changes.plan++;
    table_each (function, catalog->functions)
        if (function->spec.row == row && !list_push(&function->spec.quiet_calls, call))
            return false;
    return true;
}
