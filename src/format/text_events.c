// The text report's call tree, slow calls and marks.
#include <inttypes.h>

#include "base/counter.h"
#include "format/text.h"
#include "model/causes.h"
#include "model/profile.h"

enum {
    NODES_IN_REPORT = 500,
    SLOW_IN_REPORT = 10,
    SLOW_IN_SUMMARY = 3,
    SLOW_FRAMES = 32,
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

// Small numbers read best in decimal, and the rest are likely pointers or flags.
static struct short_text in_register(uint64_t value) {
    return value + 4096 < 100000000 ? short_format("%" PRId64, (int64_t)value)
                                    : short_format("0x%" PRIx64, value);
}

static void note_registers(struct table *table, const struct ebprof_call *call) {
    char text[(COUNT_OF(call->arguments) + 1) * 32] = "";
    int used = 0;
    for (size_t i = 0; i < COUNT_OF(call->arguments); i++)
        if (call->known_arguments >> i & 1)
            used += sprintf(text + used, " arg%zu=%s", i + 1, in_register(call->arguments[i]).text);
    if (call->has_result)
        used += sprintf(text + used, " ret=%s", in_register(call->result).text);
    if (used > 0)
        table_note(table, "%s", text + 1);
}

static bool is_slowest_of_its_row(const struct ebprof_profile *profile, size_t place) {
    const char *name = call_name(profile, profile->slow_calls.items[place]);
    for (size_t i = 0; i < place; i++)
        if (name_compare(call_name(profile, profile->slow_calls.items[i]), name) == 0)
            return false;
    return true;
}

static void add_slow_call(struct table *table, size_t place) {
    const struct ebprof_profile *profile = table->output->profile;
    const struct ebprof_call *call = profile->slow_calls.items[place];
    table_cell(table, "time", in_time((double)call->duration_ns).text);
    table_cell(table, "off CPU", call->has_off_cpu ? in_time((double)call->off_cpu_ns).text : NULL);
    table_cell(table, "at", in_time((double)call->at_ns).text);
    table_count(table, "thread", (uint32_t)call->tid);
    const struct ebprof_row *row = call->span ? NULL : profile->functions.items[call->function];
    // The noise of a row's own probes is nothing beside a slow call.
    const char *mark = !row                    ? " (span)"
                       : row_is_disturbed(row) ? text_marks(row)
                       : row->throttled        ? " ~"
                                               : "";
    char thread[64], category[128], remark[sizeof thread + sizeof category + 32];
    snprintf(remark, sizeof remark, "%s%s%s%s%s%s", mark, call->category ? " [" : "",
             ebprof_printable(call->category, category, sizeof category), call->category ? "]" : "",
             call->thread_name ? " on " : "",
             ebprof_printable(call->thread_name, thread, sizeof thread));
    table_name(table, 0, call_name(profile, call), remark);
    bool in_full = !profile->interval && is_slowest_of_its_row(profile, place);
    text_explain_call(table, call, in_full);
    if (profile->interval)
        return;
    note_registers(table, call);
    if (call->has_causes)
        text_note_callers(table, call, in_full);
    else
        text_stack(table, &call->stack, SLOW_FRAMES);
}

static void write_slow_calls(struct output *output) {
    const struct ebprof_profile *profile = output->profile;
    bool timed = profile->functions.count || profile->spans.count;
    if (profile->slow_calls.count == 0 && (profile->slow_ns == 0 || profile->interval || !timed))
        return;
    uint64_t count = 0;
    list_each (row, &profile->functions)
        counter_add(&count, (*row)->slow_calls);
    list_each (row, &profile->spans)
        counter_add(&count, (*row)->slow_calls);
    size_t shown =
        counter_min(profile->slow_calls.count, text_limit(output, SLOW_IN_REPORT, SLOW_IN_SUMMARY));
    text_title(output, "Slow calls: %" PRIu64 " took longer than %s%s%s", count,
               in_time((double)profile->slow_ns).text,
               profile_is_throttled(profile) ? " (partial: ~ rows missed calls)" : "",
               shown && !profile_has_causes(profile) ? ". The slowest:" : ".");
    text_contrast_slow_calls(output);
    struct table table = {.output = output};
    for (size_t i = 0; i < shown; i++)
        add_slow_call(&table, i);
    if (!profile->interval)
        text_note_rest(&table, profile->slow_calls.count - shown, "that were kept");
    table_end(&table, "function");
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
    write_slow_calls(output);
    write_marks(output);
}
