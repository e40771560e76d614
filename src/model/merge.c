// Adding runs together. What lies along one run's clock (history, the heap's timeline) is dropped.
#include "base/counter.h"
#include "base/error.h"
#include "base/list.h"
#include "base/text.h"
#include "model/causes.h"
#include "model/combine.h"
#include "model/profile.h"
#include "model/record.h"

enum { MOST_SLOW_CALLS = 1000, MOST_CALLS = 1000000 };

struct merge {
    struct ebprof_profile *sum;
    LIST(size_t) places; // Where each function of the run in hand went.
    bool overflowed;
};

static bool add(struct merge *merge, const struct layout *layout, void *sum, const void *from) {
    merge->overflowed |= record_overflows(layout, sum, from);
    return record_add(layout, sum, from);
}

// Adds the list `member` of `from` to that of `sum`.
#define MERGE_LIST(merge, sum, from, member, layout, add) \
    records_add(layout, &(sum)->member, &(from)->member, add, &(merge)->overflowed)

// Each name is listed once, although the first run may have had namesakes.
static bool unite_names(void *list, const void *from) {
    struct pointers names = {0};
    bool ok = records_add(NULL, &names, list, record_add, NULL) &&
              records_add(NULL, &names, from, record_add, NULL);
    records_free(NULL, list);
    memcpy(list, &names, sizeof names);
    return ok;
}

static bool add_row(const struct layout *layout, void *sum, const void *other) {
    (void)layout;
    struct ebprof_row *row = sum;
    const struct ebprof_row *from = other;
    if (name_compare(row->build_id, from->build_id) != 0) {
        free(row->build_id);
        row->build_id = NULL;
    }
    return row_add(row, from) && unite_names(&row->members, &from->members) &&
           unite_names(&row->costliest_beneath, &from->costliest_beneath);
}

static bool merge_rows(struct merge *merge, const struct ebprof_profile *run) {
    struct index index = INDEX(&row_layout, &merge->sum->functions, KEY_ACROSS_RUNS);
    bool ok = true;
    merge->places.count = 0;
    for (size_t i = 0; ok && i < run->functions.count; i++) {
        size_t place = index_add(&index, run->functions.items[i], add_row);
        ok = place != LOOKUP_NONE && list_push(&merge->places, place);
    }
    return index_end(&index, &merge->overflowed) && ok &&
           MERGE_LIST(merge, merge->sum, run, groups, &row_layout, add_row) &&
           MERGE_LIST(merge, merge->sum, run, spans, &row_layout, add_row);
}

static bool merge_tree(struct merge *merge, const struct ebprof_profile *run) {
    struct index index = INDEX(&node_layout, &merge->sum->tree, KEY_ACROSS_RUNS);
    size_t *places = calloc(run->tree.count + 1, sizeof *places);
    bool ok = places;
    for (size_t i = 0; ok && i < run->tree.count; i++) {
        struct ebprof_tree_node node = *run->tree.items[i];
        node.parent = node.parent < 0 ? -1 : (int64_t)places[node.parent];
        node.function = merge->places.items[node.function];
        places[i] = index_add(&index, &node, record_add);
        ok = places[i] != LOOKUP_NONE;
    }
    free(places);
    return index_end(&index, &merge->overflowed) && ok;
}

static bool copy_call(const struct merge *merge, void *list, struct ebprof_call call) {
    if (!call.span)
        call.function = merge->places.items[call.function];
    return records_push_copy(&slow_call_layout, list, &call);
}

static bool merge_events(struct merge *merge, const struct ebprof_profile *run) {
    struct ebprof_profile *sum = merge->sum;
    bool ok = true;
    list_each (call, &run->slow_calls)
        ok = ok && copy_call(merge, &sum->slow_calls, **call);
    size_t kept = counter_min(run->calls.count, counter_rise(sum->calls.count, MOST_CALLS));
    for (size_t i = 0; ok && i < kept; i++)
        ok = copy_call(merge, &sum->calls, *run->calls.items[i]);
    list_each (mark, &run->marks)
        ok = ok && records_push_copy(&mark_layout, &sum->marks, *mark);
    return ok && profile_add_loss(sum, "merged_calls", run->calls.count - kept,
                                  "a merged trace keeps a million single calls; counts are whole");
}

static bool add_site(const struct layout *layout, void *sum, const void *other) {
    struct ebprof_heap_site *site = sum;
    const struct ebprof_heap_site *from = other;
    unsigned __int128 blocks = (unsigned __int128)site->live_blocks + from->live_blocks;
    unsigned __int128 ages = (unsigned __int128)site->mean_age_ns * site->live_blocks +
                             (unsigned __int128)from->mean_age_ns * from->live_blocks;
    site->mean_age_ns = blocks ? (uint64_t)(ages / blocks) : 0;
    return record_add(layout, site, from);
}

static bool merge_heap(struct merge *merge, const struct ebprof_heap *from) {
    struct ebprof_heap *heap = merge->sum->heap = merge->sum->heap ?: calloc(1, sizeof *heap);
    if (!heap)
        return false;
    struct index index = INDEX(&heap_function_layout, &heap->functions, KEY_ACROSS_RUNS);
    bool ok = add(merge, &heap_layout, heap, from);
    list_each (item, &from->functions) {
        struct ebprof_heap_function function = **item;
        function.function = merge->places.items[function.function];
        ok = ok && index_add(&index, &function, record_add) != LOOKUP_NONE;
    }
    return index_end(&index, &merge->overflowed) && ok &&
           MERGE_LIST(merge, heap, from, allocators, &allocator_layout, record_add) &&
           MERGE_LIST(merge, heap, from, labels, &heap_label_layout, record_add) &&
           MERGE_LIST(merge, heap, from, categories, &heap_category_layout, record_add) &&
           MERGE_LIST(merge, heap, from, sites, &site_layout, add_site) &&
           MERGE_LIST(merge, heap, from, latencies, &row_layout, add_row);
}

static bool agree_on(char **text, const char *other) {
    if (name_compare(*text, other) == 0)
        return true;
    free(*text);
    return text_copy(text, "several");
}

static bool merge_description(struct merge *merge, const struct ebprof_profile *run) {
    struct ebprof_profile *sum = merge->sum;
    merge->overflowed |= __builtin_add_overflow(sum->runs, run->runs ? run->runs : 1, &sum->runs);
    sum->started_unix_ns = counter_min(sum->started_unix_ns, run->started_unix_ns);
    sum->cpus = (uint32_t)counter_max(sum->cpus, run->cpus);
    sum->sample_hz = (uint32_t)counter_max(sum->sample_hz, run->sample_hz);
    sum->slow_ns = sum->slow_ns ? sum->slow_ns : run->slow_ns;
    sum->has_tree |= run->has_tree;
    sum->has_calls |= run->has_calls;
    sum->targets_exited &= run->targets_exited;
    bool ok = add(merge, &profile_layout, sum, run) && agree_on(&sum->host, run->host) &&
              agree_on(&sum->kernel, run->kernel) &&
              (sum->root || text_copy(&sum->root, run->root));
    list_each (from, &run->targets) {
        struct ebprof_target target = **from;
        target.host = target.host ?: run->host;
        ok = ok && records_push_copy(&target_layout, &sum->targets, &target);
    }
    list_each (loss, &run->lost) {
        merge->overflowed |= counter_overflows(profile_lost(sum, (*loss)->reason), (*loss)->count);
        ok = ok && profile_add_loss(sum, (*loss)->reason, (*loss)->count, (*loss)->advice);
    }
    return ok && MERGE_LIST(merge, sum, run, options, &setting_layout, record_add) &&
           MERGE_LIST(merge, sum, run, warnings, NULL, record_add);
}

static bool warn_of_differences(struct merge *merge, const struct ebprof_profile *first,
                                const struct ebprof_profile *run) {
    const struct {
        bool applies;
        const char *warning;
    } differences[] = {
        {first->raw != run->raw, "only some of the merged runs used --raw, so the times mix "
                                 "figures with and without the probes' cost"},
        {first->slow_ns != run->slow_ns,
         "the merged runs differ in --slow, so slow calls were counted by different limits"},
        {first->has_tree != run->has_tree,
         "only some of the merged runs recorded the call tree, which covers those alone"},
        {profile_has_causes(first) != profile_has_causes(run),
         "only some of the merged runs used --why, and the causes cover those alone"},
        {first->has_samples != run->has_samples,
         "only some of the merged runs sampled stacks, which cover those alone"},
        {!first->heap != !run->heap,
         "only some of the merged runs used --heap, and the heap's figures cover those alone"},
        {first->root && run->root && strcmp(first->root, run->root) != 0,
         "the merged runs differ in --root; the first is used"},
    };
    for (size_t i = 0; i < COUNT_OF(differences); i++)
        if (differences[i].applies && !profile_add_warning(merge->sum, differences[i].warning))
            return false;
    return true;
}

int profile_merge(const struct ebprof_profile *const *profiles, size_t count,
                  struct ebprof_profile **merged, struct ebprof_error *error) {
    struct merge merge = {.sum = profile_new()};
    if (!merge.sum)
        return fail_memory(error);
    merge.sum->runs = 0;
    bool ok = record_copy_labels(&profile_layout, merge.sum, profiles[0]), cpu_known = true;
    list_each (cost, &profiles[0]->calibration)
        ok = ok && records_push_copy(&cost_layout, &merge.sum->calibration, *cost);
    for (size_t i = 0; ok && i < count; i++) {
        const struct ebprof_profile *run = profiles[i];
        cpu_known &= run->target_cpu_ns > 0;
        ok = merge_description(&merge, run) && warn_of_differences(&merge, profiles[0], run) &&
             merge_rows(&merge, run) && merge_tree(&merge, run) && merge_events(&merge, run) &&
             MERGE_LIST(&merge, merge.sum, run, samples, &sample_layout, record_add) &&
             (!run->heap || merge_heap(&merge, run->heap));
    }
    list_free(&merge.places);
    if (!ok || merge.overflowed) {
        profile_free(merge.sum);
        return ok ? fail(error, -EOVERFLOW,
                         "a sum does not fit in 64 bits; merge fewer reports, or look for a "
                         "damaged one")
                  : fail_memory(error);
    }
    if (!cpu_known)
        merge.sum->target_cpu_ns = 0;
    profile_finish(merge.sum);
    while (merge.sum->slow_calls.count > MOST_SLOW_CALLS)
        call_free(merge.sum->slow_calls.items[--merge.sum->slow_calls.count]);
    *merged = merge.sum;
    return 0;
}
