#include "feature/hot/overview.h"

#include "base/counter.h"
#include "select/select.h"

enum { SHOWN = 5, LEAST_PERCENT = 2, TELLING_GENERATED_PERCENT = 20 };

struct spender {
    const struct hot_node *node; // NULL for one that is `hosted`.
    uint64_t samples;
    const char *hosted;
};

static int largest_first(const void *left, const void *right) {
    const struct spender *a = left, *b = right;
    return ORDER_OF(b->samples, a->samples);
}

static bool tell_spender(struct journal *journal, const struct spender *spender, double percent) {
    char *name = spender->node ? select_name_at(spender->node->location) : NULL;
    if (spender->node && !name)
        return false;
    inform(journal, "%5.0f%%  %.100s%s", percent, name ?: spender->hosted,
           spender->node && spender->node->idle == spender->node->total ? " (waiting for work)"
                                                                        : "");
    free(name);
    return true;
}

bool hot_tell_overview(struct journal *journal, const struct hot_graph *graph, double busy_cpus) {
    double percent = 100.0 / (double)counter_max(graph->samples, 1);
    LIST(struct spender) spenders = {0};
    bool whole = true;
    table_each (hosted, graph->hosted)
        whole =
            whole && list_push(&spenders, (struct spender){NULL, hosted->samples, hosted->name});
    table_each (node, graph->nodes)
        whole = whole && list_push(&spenders, (struct spender){node, node->self, NULL});
    list_sort(&spenders, largest_first);
    inform(journal, "%.2f CPUs are busy, most of all in:", busy_cpus);
    for (size_t i = 0; whole && i < spenders.count && i < SHOWN; i++)
        if (i == 0 || (double)spenders.items[i].samples * percent >= LEAST_PERCENT)
            whole = tell_spender(journal, &spenders.items[i],
                                 (double)spenders.items[i].samples * percent);
    list_free(&spenders);
    if ((double)graph->generated * percent >= TELLING_GENERATED_PERCENT)
        warn(journal,
             "%.0f%% of the CPU time is in generated code, such as JavaScript or Java, which has "
             "no functions to time; samples show where it goes",
             (double)graph->generated * percent);
    if ((double)graph->python * percent >= TELLING_GENERATED_PERCENT)
        inform(journal, "%.0f%% of the CPU time is in Python functions, which -f py:NAME times",
               (double)graph->python * percent);
    return whole;
}
