// The line that says what is attached.
#include <stdio.h>
#include <string.h>

#include "session/catalog.h"
#include "session/run_state.h"

static void describe_targets(const struct targets *targets, char *text, size_t size) {
    size_t count = targets_count(targets);
    const struct target *first = targets_first(targets);
    if (count == 1 && first->space)
        snprintf(text, size, "%s (%d)", first->space->process.comm, first->pid);
    else
        snprintf(text, size, "%zu process%s", count, count == 1 ? "" : "es");
}

void run_summarize(const struct run *run, char *line, size_t size) {
    const struct catalog *catalog = run->session.catalog;
    size_t functions = 0, points = 0, awaited = catalog_awaited(catalog);
    for (size_t i = 0; i < catalog_row_count(catalog); i++) {
        const struct catalog_row *row = catalog_row(catalog, i);
        *(row->label.is_point ? &points : &functions) += (row->probed || row->label.is_sampled) &&
                                                         (!row->essential || row->timed) &&
                                                         !row->is_interpreter;
    }
    char what[128] = "", targets[64], waiting[64] = "";
    bool heap = run->request.options.heap, python = request_names_python(&run->request);
    if (functions || !(heap || points || python))
        snprintf(what, sizeof what, "%zu function%s%s", functions, functions == 1 ? "" : "s",
                 heap || points || python ? " and " : "");
    if (points)
        snprintf(what + strlen(what), sizeof what - strlen(what), "%zu point%s%s", points,
                 points == 1 ? "" : "s", heap || python ? " and " : "");
    if (python)
        snprintf(what + strlen(what), sizeof what - strlen(what), "Python functions%s",
                 heap ? " and " : "");
    if (awaited)
        snprintf(waiting, sizeof waiting, ", waiting for %zu name%s", awaited,
                 awaited == 1 ? "" : "s");
    describe_targets(run->session.targets, targets, sizeof targets);
    snprintf(line, size, "%s%s in %s%s%s%s", what, heap ? "the heap" : "", targets,
             request_takes_new_processes(&run->request) ? " and those to come" : "", waiting,
             run->state == EBPROF_STATE_PAUSED ? ", paused" : "");
}
