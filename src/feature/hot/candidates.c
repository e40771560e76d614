#include "feature/hot/candidates.h"

#include <string.h>

#include "base/counter.h"
#include "base/error.h"
#include "binary/frames.h"
#include "feature/hot/graph.h"
#include "target/process_scan.h"

enum { LEAST_SAMPLES = 5, FEW_CANDIDATES = 3 };

struct sampling {
    const struct hot_request *request;
    struct hot_graph graph;
};

static bool take_sample(const struct sample *sample, void *context) {
    struct sampling *sampling = context;
    for (size_t i = 0; i < sampling->request->space_count; i++) {
        const struct address_space *space = sampling->request->spaces[i];
        if (space->process.pid != sample->pid)
            continue;
        struct hot_stack stack;
        hot_stack_unwind(space, sample, &stack);
        return hot_graph_add(&sampling->graph, space, &stack);
    }
    return true;
}

static int sample_threads(struct sampling *sampling, struct ebprof_error *error) {
    const struct hot_request *request = sampling->request;
    struct pids processes = {0}, threads = {0};
    bool listed = true;
    for (size_t i = 0; listed && i < request->space_count; i++)
        listed = list_push(&processes, request->spaces[i]->process.pid);
    listed = listed && scan_busiest_threads(&processes, sampler_thread_limit(), &threads) == 0;
    struct sampler_request sampler = {threads.items, threads.count, request->duration_ns,
                                      take_sample, sampling};
    int result = listed ? sampler_run(&sampler, error) : fail_memory(error);
    list_free(&processes);
    list_free(&threads);
    return result;
}

// A cold part has an extent too, but starts with its function's frame already made.
static bool is_called(struct code_location location, const struct symbol *symbol) {
    if (symbol &&
        name_clone_kind(symbol->raw_name, object_facts(location.object)->go) == CLONE_COLD)
        return false;
    struct frame_rule rule = object_frame_rule(location.object, location.address);
    return rule.base == FRAME_UNKNOWN ? symbol != NULL : rule.base == FRAME_SP && rule.offset == 8;
}

static bool is_main(const struct symbol *symbol) {
    static const char *const names[] = {
        "main",        "main.main", "runtime.main", "__libc_start_main", "__libc_start_call_main",
        "start_thread"};
    for (size_t i = 0; symbol && i < COUNT_OF(names); i++)
        if (strcmp(symbol->raw_name, names[i]) == 0)
            return true;
    return false;
}

static bool is_excluded(const struct patterns *excluded, const struct hot_node *node,
                        const char *name) {
    for (size_t i = 0; excluded && i < excluded->count; i++) {
        const struct pattern *pattern = &excluded->items[i];
        bool fits = pattern->name ? pattern_fits_name(pattern, name)
                                  : pattern->address == node->location.address;
        if (fits && pattern_fits_loaded(pattern, node->space, node->location.object))
            return true;
    }
    return false;
}

struct candidate {
    const struct hot_node *node;
    double score;
    bool doubtful; // It may never return.
};
struct candidates {
    struct candidate *items;
    size_t count;
};

static int best_first(const void *left, const void *right) {
    const struct candidate *a = left, *b = right;
    if (a->doubtful != b->doubtful)
        return a->doubtful - b->doubtful;
    return ORDER_OF(b->score, a->score);
}

static bool consider(const struct hot_node *node, uint64_t samples, struct candidates *candidates) {
    if (node->total * 200 < samples || (node->total < 2 && samples >= 50))
        return true;
    const struct symbol *symbol = object_symbol_at(node->location.object, node->location.address);
    symbol = symbol && symbol->address == node->location.address ? symbol : NULL;
    bool doubtful = node->lasting && node->self * 4 < node->total;
    if (node->outermost || is_main(symbol) || (doubtful && !node->innermost) ||
        !is_called(node->location, symbol) ||
        !space_find_object(node->space, node->location.object)->probeable)
        return true;
    // A name tells the user more than an address.
    double score = node->interest * (symbol ? 1 : 0.5);
    return list_push(candidates, (struct candidate){node, score, doubtful});
}

static bool pick(const struct sampling *sampling, const struct hot_node *node,
                 struct hot_functions *found) {
    double percent = 100.0 / (double)sampling->graph.samples;
    struct hot_function function = {node->location, select_name_at(node->location),
                                    (double)node->self * percent, (double)node->total * percent};
    if (!function.name)
        return false;
    bool excluded = is_excluded(sampling->request->excluded, node, function.name);
    if (!excluded && list_push(found, function))
        return true;
    free(function.name);
    return excluded;
}

static int choose(struct sampling *sampling, struct hot_functions *found,
                  struct ebprof_error *error) {
    if (sampling->graph.samples < LEAST_SAMPLES)
        return fail(error, -ENODATA,
                    "the target was idle during the CPU sample, so no function stands out; try "
                    "again under load, or name functions with -f (see `ebprof list`)");
    hot_graph_score(&sampling->graph);
    struct candidates candidates = {0};
    bool done = true;
    for (struct hot_node *node = sampling->graph.nodes; node; node = node->hh.next)
        done = done && consider(node, sampling->graph.samples, &candidates);
    list_sort(&candidates, best_first);
    list_each (candidate, &candidates)
        if (done && found->count < sampling->request->limit &&
            (!candidate->doubtful || found->count < FEW_CANDIDATES))
            done = pick(sampling, candidate->node, found);
    list_free(&candidates);
    if (!done)
        return fail_memory(error);
    if (found->count == 0)
        return fail(error, -ENODATA,
                    "the target's time is in no function that can be timed: in main itself, in "
                    "generated code, or in what -x leaves out; name functions with -f");
    return 0;
}

int hot_sample(const struct hot_request *request, struct hot_functions *found,
               struct ebprof_error *error) {
    *found = (struct hot_functions){0};
    struct sampling sampling = {.request = request};
    int result = sample_threads(&sampling, error);
    if (result == 0)
        result = choose(&sampling, found, error);
    found->busy_cpus =
        (double)sampling.graph.samples * SAMPLER_PERIOD_NS / (double)request->duration_ns;
    hot_graph_clear(&sampling.graph);
    if (result < 0)
        hot_functions_free(found);
    return result;
}

void hot_functions_free(struct hot_functions *found) {
    list_each (function, found)
        free(function->name);
    list_free(found);
}
