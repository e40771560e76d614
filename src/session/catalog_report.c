// Says what a plan has chosen for each function.
#include <stdio.h>
#include <string.h>

#include "base/text.h"
#include "binary/lines.h"
#include "session/catalog_state.h"

// Past so many, functions are summed up and not named; and DWARF, which is slow, is left alone.
enum { MAX_NAMED = 5, MAX_CHECKED_FOR_INLINING = 50 };

struct tally {
    size_t skipped, forced, inlined;
};

static void check_inlining(const struct catalog *catalog, const struct catalog_row *row,
                           struct code_location location, struct tally *tally) {
    bool are_many = HASH_COUNT(catalog->functions) > MAX_CHECKED_FOR_INLINING;
    if (!row->timed || row->label.is_point || (are_many && !object_knows_inlining(location.object)))
        return;
    size_t copies = object_inlined_copies(location.object, location.address);
    if (copies && (!are_many || tally->inlined++ < MAX_NAMED))
        warn_of_misses(catalog->journal,
                       "%s is also inlined in %zu place%s, and those calls are not seen",
                       row->label.name, copies, copies == 1 ? "" : "s");
}

static void tell_function(const struct catalog *catalog, struct catalog_function *function,
                          struct tally *tally) {
    const struct probe_spec *spec = &function->spec;
    const struct catalog_row *row = catalog->rows.items[spec->row];
    const char *skipped = function->unusable ?: spec->skipped, *method = spec->method;
    char excuse[METHOD_SIZE];
    if (skipped) {
        snprintf(excuse, sizeof excuse, "skipped: %s", skipped);
        method = excuse;
    }
    if (function->told && strcmp(method, function->told) == 0)
        return;
    if (!function->told && !skipped)
        check_inlining(catalog, row, spec->location, tally);
    free(function->told);
    function->told = strdup(method);
    journal_say(catalog->journal, EBPROF_EVENT_PLAN, "%s in %s: %s", row->label.name,
                text_file_name(object_facts(spec->location.object)->path), method);
    if (skipped)
        journal_note_gap(catalog->journal, GAP_SKIPPED_FUNCTION);
    if (skipped && tally->skipped++ < MAX_NAMED)
        warn(catalog->journal, "%s is skipped: %s", row->label.name, skipped);
    if (!skipped && spec->forced && tally->forced++ < MAX_NAMED)
        warn(catalog->journal, "--returns trampoline is unsafe for %s, and may kill the target: %s",
             row->label.name, spec->reason);
}

static void describe_row(struct catalog_row *row, const struct catalog_function *function) {
    row->label.method = function->told;
    row->entry_trap = function->spec.entry_trap;
}

void catalog_report_plan(struct catalog *catalog) {
    struct tally tally = {0};
    list_each (row, &catalog->rows)
        (*row)->probed = (*row)->is_movable = (*row)->has_tails = (*row)->follows_tails = false;
    table_each (function, catalog->functions) {
        struct catalog_row *row = catalog->rows.items[function->spec.row];
        if (row->index == NO_ROW || row->removed)
            continue;
        tell_function(catalog, function, &tally);
        if (!row->probed)
            describe_row(row, function);
        row->probed |= !function->unusable && !function->spec.skipped;
        row->is_movable |= function->spec.is_movable;
        row->has_tails |= function->spec.has_tails;
        row->follows_tails |= function->spec.follows_tails;
        if (function->spec.heap_row)
            describe_row(catalog->rows.items[function->spec.heap_row], function);
    }
    if (tally.skipped > MAX_NAMED)
        warn(catalog->journal, "%zu more functions are skipped; -v names them",
             tally.skipped - MAX_NAMED);
    if (tally.inlined > MAX_NAMED)
        warn(catalog->journal, "%zu more functions are also inlined", tally.inlined - MAX_NAMED);
    if (tally.forced > MAX_NAMED)
        warn(catalog->journal,
             "--returns trampoline is unsafe for %zu more functions; -v names them",
             tally.forced - MAX_NAMED);
}
