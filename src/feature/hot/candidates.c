#include "feature/hot/candidates.h"

#include <string.h>

#include "base/counter.h"
#include "base/text.h"
#include "binary/arch/arch.h"

// Which of the functions with a smaller share of the samples come out ahead is chance.
enum { LEAST_PERCENT = 2 };

// A cold part has an extent too, but starts with its function's frame already made.
static bool is_called(struct code_location location, const struct symbol *symbol) {
    if (symbol &&
        name_clone_kind(symbol->raw_name, object_facts(location.object)->go) == CLONE_COLD)
        return false;
    struct frame_rule rule = object_frame_rule(location.object, location.address);
    return rule.base == FRAME_UNKNOWN
               ? symbol != NULL
               : rule.base == FRAME_SP && rule.offset == ABI_RETURN_ADDRESS_SIZE;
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

// Its scheduler never returns, and its collector runs in bursts that no short trial foresees.
static bool is_go_runtime(const struct object *object, const struct symbol *symbol) {
    return symbol && object_facts(object)->go &&
           (text_starts_with(symbol->raw_name, "runtime.") ||
            text_starts_with(symbol->raw_name, "runtime/"));
}

static bool is_excluded(const struct patterns *excluded, const struct hot_node *node,
                        const char *name) {
    list_each (pattern, excluded) {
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
    if (node->waits || !node->space || node->total * 100 < LEAST_PERCENT * samples ||
        (node->total < 2 && samples >= 50))
        return true;
    const struct symbol *symbol = object_symbol_at(node->location.object, node->location.address);
    symbol = symbol && symbol->address == node->location.address ? symbol : NULL;
    // The trial shows whether such a function is called. One that ever waits is an event loop.
    bool doubtful = node->lasting && node->self * 4 < node->total;
    const struct loaded_object *loaded = space_find_object(node->space, node->location.object);
    if (node->outermost || is_main(symbol) || is_go_runtime(node->location.object, symbol) ||
        (doubtful && (node->idle || node->blocked)) || !is_called(node->location, symbol) ||
        !loaded->probeable)
        return true;
    // A name tells the user more than an address.
    double score = node->interest * (symbol ? 1 : 0.5);
    return list_push(candidates, (struct candidate){node, score, doubtful});
}

static bool pick(const struct candidate *candidate, uint64_t samples,
                 const struct patterns *excluded, struct hot_functions *found) {
    const struct hot_node *node = candidate->node;
    double percent = 100.0 / (double)samples;
    struct hot_function function = {node->location,
                                    select_name_at(node->location),
                                    (double)node->self * percent,
                                    (double)node->total * percent,
                                    node,
                                    candidate->doubtful};
    if (!function.name)
        return false;
    bool unwanted = is_excluded(excluded, node, function.name);
    if (!unwanted && list_push(found, function))
        return true;
    free(function.name);
    return unwanted;
}

bool hot_choose(struct hot_graph *graph, const struct patterns *excluded, size_t limit,
                struct hot_functions *found) {
    hot_graph_score(graph);
    struct candidates candidates = {0};
    bool done = true;
    table_each (node, graph->nodes)
        done = done && consider(node, graph->samples, &candidates);
    list_sort(&candidates, best_first);
    list_each (candidate, &candidates)
        if (done && found->count < limit)
            done = pick(candidate, graph->samples, excluded, found);
    list_free(&candidates);
    return done;
}

void hot_functions_free(struct hot_functions *found) {
    list_each (function, found)
        free(function->name);
    list_free(found);
}
