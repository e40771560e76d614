#include "api/plan_news.h"

#include <string.h>

#include "api/journal.h"
#include "base/text.h"
#include "binary/lines.h"

// Past so many, functions are summed up and not named; and DWARF, which is slow, is left alone.
enum { MAX_NAMED = 5, MAX_CHECKED_FOR_INLINING = 50 };

struct tally {
    size_t skipped, forced;
};

static void check_inlining(struct ebprof *profiler, const struct catalog_row *row,
                           struct code_location location) {
    if (!row->timed || HASH_COUNT(profiler->catalog.functions) > MAX_CHECKED_FOR_INLINING)
        return;
    size_t copies = object_inlined_copies(location.object, location.address);
    if (copies)
        warn(profiler, "%s is also inlined in %zu place%s, and those calls are not seen",
             row->label.name, copies, copies == 1 ? "" : "s");
}

static void tell_function(struct ebprof *profiler, struct catalog_function *function,
                          struct tally *tally) {
    const struct probe_spec *request = &function->request;
    struct catalog_row *row = profiler->catalog.rows.items[request->row];
    const char *skipped = function->unusable ? function->unusable : request->skipped;
    char *news = skipped ? text_format("skipped: %s", skipped) : strdup(request->method);
    if (!news || (function->told && strcmp(news, function->told) == 0)) {
        free(news);
        return;
    }
    if (!function->told && !skipped)
        check_inlining(profiler, row, request->location);
    free(function->told);
    function->told = news;
    journal_say(profiler, EBPROF_EVENT_PLAN, "%s in %s: %s", row->label.name,
                text_file_name(object_facts(request->location.object)->path), news);
    profiler->journal.skipped_functions += skipped != NULL;
    if (skipped && tally->skipped++ < MAX_NAMED)
        warn(profiler, "%s is skipped: %s", row->label.name, skipped);
    if (!skipped && request->forced && tally->forced++ < MAX_NAMED)
        warn(profiler, "--returns trampoline is unsafe for %s, and may kill the target: %s",
             row->label.name, request->reason);
}

void plan_news_tell(struct ebprof *profiler) {
    struct catalog *catalog = &profiler->catalog;
    struct tally tally = {0};
    list_each (row, &catalog->rows)
        (*row)->probed = false;
    for (struct catalog_function *function = catalog->functions; function;
         function = function->hh.next) {
        struct catalog_row *row = catalog->rows.items[function->request.row];
        if (row->index == NO_ROW || row->dropped)
            continue;
        tell_function(profiler, function, &tally);
        bool probed = !function->unusable && !function->request.skipped;
        if (!row->probed)
            row->first = function;
        row->probed |= probed;
        if (function->request.heap_row)
            catalog->rows.items[function->request.heap_row]->first = function;
    }
    if (tally.skipped > MAX_NAMED)
        warn(profiler, "%zu more functions are skipped; -v names them", tally.skipped - MAX_NAMED);
    if (tally.forced > MAX_NAMED)
        warn(profiler, "--returns trampoline is unsafe for %zu more functions; -v names them",
             tally.forced - MAX_NAMED);
    if (profiler->deployment.unfiltered &&
        options_of(profiler)->returns == EBPROF_RETURNS_TRAMPOLINE)
        warn(profiler,
             "--returns trampoline is not applied, since it would reach processes that are no "
             "targets: %s",
             profiler->deployment.unfiltered);
}
