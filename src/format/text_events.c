// The text report's call tree and marks.
#include "base/counter.h"
#include "format/text.h"
#include "model/profile.h"

enum {
    NODES_IN_REPORT = 500,

    MARKS_IN_REPORT = 30,
    MARKS_IN_SUMMARY = 5,
};

#define NO_NODE SIZE_MAX

// A tree node's relatives, with children largest first.
struct branch {
    size_t first_child, next_sibling, depth;
    bool wanted;
};

static int compare_nodes(const void *left, const void *right, void *context) {
    const struct ebprof_profile *profile = context;
    size_t a = *(const size_t *)left, b = *(const size_t *)right;
    return ORDER_OF(profile->tree.items[b]->total_ns, profile->tree.items[a]->total_ns)
               ?: ORDER_OF(a, b);
}

// Links the `limit` largest nodes, any as large, and their callers, which have no time yet if they
// have not returned. Returns the first at the top. `order` is room for an index of each node.
static size_t link_branches(const struct ebprof_profile *profile, size_t limit,
                            struct branch *branches, size_t *order) {
    struct ebprof_tree_node *const *nodes = profile->tree.items;
    size_t count = profile->tree.count, top = NO_NODE;
    for (size_t i = 0; i < count; i++) {
        order[i] = i;
        branches[i].first_child = NO_NODE;
        branches[i].depth = nodes[i]->parent < 0 ? 0 : branches[nodes[i]->parent].depth + 1;
    }
    qsort_r(order, count, sizeof *order, compare_nodes, (void *)profile);
    uint64_t least_ns = nodes[order[counter_min(limit, count) - 1]]->total_ns;
    for (size_t i = count; i-- > 0;) {
        branches[i].wanted |= nodes[i]->total_ns >= least_ns;
        if (nodes[i]->parent >= 0)
            branches[nodes[i]->parent].wanted |= branches[i].wanted;
    }
    for (size_t i = count; i-- > 0;) {
        int64_t parent = nodes[order[i]]->parent;
        size_t *first = parent < 0 ? &top : &branches[parent].first_child;
        if (branches[order[i]].wanted) {
            branches[order[i]].next_sibling = *first;
            *first = order[i];
        }
    }
    return top;
}

// Depth first, without recursion: a tree can be as deep as it is large.
static size_t next_node(const struct ebprof_profile *profile, const struct branch *branches,
                        size_t node) {
    if (branches[node].first_child != NO_NODE)
        return branches[node].first_child;
    while (branches[node].next_sibling == NO_NODE && profile->tree.items[node]->parent >= 0)
        node = (size_t)profile->tree.items[node]->parent;
    return branches[node].next_sibling;
}

static void write_tree(struct output *output) {
    const struct ebprof_profile *profile = output->profile;
    if (profile->tree.count == 0)
        return;
    struct branch *branches = calloc(profile->tree.count, sizeof *branches);
    size_t *order = calloc(profile->tree.count, sizeof *order);
    output->failed |= !branches || !order;
    double all_ns = 0;
    list_each (node, &profile->tree)
        all_ns += (*node)->parent < 0 ? (double)(*node)->total_ns : 0;
    struct table table = {.output = output};
    size_t limit = text_limit(output, NODES_IN_REPORT, NODES_IN_REPORT), shown = 0;
    size_t first = branches && order ? link_branches(profile, limit, branches, order) : NO_NODE;
    for (size_t i = first; i != NO_NODE && shown < limit; i = next_node(profile, branches, i)) {
        const struct ebprof_tree_node *node = profile->tree.items[i];
        shown++;
        table_count(&table, "calls", node->calls);
        table_cell(&table, "total", in_time((double)node->total_ns).text);
        table_cell(&table, "self", in_time((double)node->self_ns).text);
        table_cell(&table, "share", in_percent(percent_of((double)node->total_ns, all_ns)).text);
        text_marked_name(&table, branches[i].depth * 2, profile->functions.items[node->function],
                         NULL);
    }
    text_note_rest(&table, profile->tree.count - shown, "paths");
    text_title(output, "Call tree:");
    table_end(&table, "function");
    free(order);
    free(branches);
}

static void write_marks(struct output *output) {
    const struct ebprof_profile *profile = output->profile;
    size_t shown =
        counter_min(profile->marks.count, text_limit(output, MARKS_IN_REPORT, MARKS_IN_SUMMARY));
    if (shown == 0)
        return;
    struct table table = {.output = output};
    for (size_t i = 0; i < shown; i++) {
        const struct ebprof_mark *mark = profile->marks.items[i];
        table_cell(&table, "at", in_time((double)mark->at_ns).text);
        table_cell(&table, "live", profile->heap ? in_bytes((double)mark->live_bytes).text : NULL);
        table_name(&table, 0, mark->name, NULL);
    }
    text_note_rest(&table, profile->marks.count - shown, "marks");
    text_title(output, "Marks:");
    table_end(&table, "mark");
}

void text_write_events(struct output *output) {
    write_tree(output);
    text_write_slow_calls(output);
    write_marks(output);
}
