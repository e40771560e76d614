// Adding runs together. What lies along one run's clock (history, the heap's timeline) is dropped.
#include "base/counter.h"
#include "base/error.h"
#include "base/text.h"
#include "model/combine.h"
#include "model/items.h"
#include "model/profile.h"
#include "model/record.h"

enum { MOST_SLOW_CALLS = 1000, MOST_CALLS = 1000000 };

// The kinds of item share one table, so each key begins with its kind.
enum kind {
    FUNCTION,
    GROUP,
    SPAN,
    LATENCY,
    MEMBER,
    TREE_NODE,
    ALLOCATOR,
    SITE,
    HEAP_FUNCTION,
    OPTION,
    WARNING,
};

struct merge {
    struct ebprof_profile *sum;
    struct lookup places;
    LIST(size_t) functions; // Where each function of the run in hand went.
    bool overflowed;
};

static struct lookup *key_named(struct merge *merge, enum kind kind, const char *name,
                                const char *more) {
    lookup_key_number(&merge->places, kind);
    lookup_key_text(&merge->places, name);
    lookup_key_text(&merge->places, more);
    return &merge->places;
}

static struct lookup *key_numbered(struct merge *merge, enum kind kind, uint64_t number,
                                   uint64_t more) {
    lookup_key_number(&merge->places, kind);
    lookup_key_number(&merge->places, number);
    lookup_key_number(&merge->places, more);
    return &merge->places;
}

static bool add(struct merge *merge, const struct layout *layout, void *sum, const void *from) {
    merge->overflowed |= record_overflows(layout, sum, from);
    return record_add(layout, sum, from);
}

// Adds a record to the one in `list` that has the key just built. Gives its place, or LOOKUP_NONE.
static size_t merge_record(struct merge *merge, const struct layout *layout, void *list,
                           struct lookup *key, const void *from) {
    size_t place = records_place(layout, list, key, from);
    return place != LOOKUP_NONE && add(merge, layout, pointers_at(list).items[place], from)
               ? place
               : LOOKUP_NONE;
}

static size_t merge_row(struct merge *merge, enum kind kind, void *list,
                        const struct ebprof_row *from) {
    size_t place = records_place(
        &row_layout, list, key_named(merge, kind, from->name, object_name(from->object)), from);
    if (place == LOOKUP_NONE)
        return place;
    struct ebprof_row *row = pointers_at(list).items[place];
    if (name_compare(row->build_id, from->build_id) != 0) {
        free(row->build_id);
        row->build_id = NULL;
    }
    // Categories and shares are parts of their row, and so overflow no sooner.
    merge->overflowed |= record_overflows(&row_layout, row, from);
    return row_add(row, from) ? place : LOOKUP_NONE;
}

static bool merge_group(struct merge *merge, const struct ebprof_row *from) {
    size_t known = merge->sum->groups.count;
    size_t place = merge_row(merge, GROUP, &merge->sum->groups, from);
    if (place == LOOKUP_NONE)
        return false;
    struct ebprof_row *group = merge->sum->groups.items[place];
    if (place == known)
        items_free(&group->members, free);
    list_each (member, &from->members) {
        size_t next = group->members.count;
        if (lookup_place(key_named(merge, MEMBER, from->name, *member), next) == next &&
            !items_adopt(&group->members, strdup(*member), free))
            return false;
    }
    return true;
}

static bool merge_rows(struct merge *merge, const struct ebprof_profile *run) {
    merge->functions.count = 0;
    list_each (row, &run->functions) {
        size_t place = merge_row(merge, FUNCTION, &merge->sum->functions, *row);
        if (place == LOOKUP_NONE || !list_push(&merge->functions, place))
            return false;
    }
    list_each (row, &run->groups)
        if (!merge_group(merge, *row))
            return false;
    list_each (row, &run->spans)
        if (merge_row(merge, SPAN, &merge->sum->spans, *row) == LOOKUP_NONE)
            return false;
    return true;
}

static bool merge_tree(struct merge *merge, const struct ebprof_profile *run) {
    size_t *places = calloc(run->tree.count + 1, sizeof *places);
    bool ok = places;
    for (size_t i = 0; ok && i < run->tree.count; i++) {
        struct ebprof_tree_node node = *run->tree.items[i];
        node.parent = node.parent < 0 ? -1 : (int64_t)places[node.parent];
        node.function = merge->functions.items[node.function];
        struct lookup *key = key_numbered(merge, TREE_NODE, (uint64_t)node.parent, node.function);
        places[i] = merge_record(merge, &node_layout, &merge->sum->tree, key, &node);
        ok = places[i] != LOOKUP_NONE;
    }
    free(places);
    return ok;
}

static struct ebprof_call *moved_call(const struct merge *merge, const struct ebprof_call *from) {
    struct ebprof_call *call = call_copy(from);
    if (call && !call->span)
        call->function = merge->functions.items[from->function];
    return call;
}

static bool merge_events(struct merge *merge, const struct ebprof_profile *run) {
    struct ebprof_profile *sum = merge->sum;
    bool ok = true;
    list_each (call, &run->slow_calls)
        ok = ok && items_adopt(&sum->slow_calls, moved_call(merge, *call), call_free);
    size_t kept = counter_min(run->calls.count, counter_rise(sum->calls.count, MOST_CALLS));
    for (size_t i = 0; ok && i < kept; i++)
        ok = items_adopt(&sum->calls, moved_call(merge, run->calls.items[i]), call_free);
    list_each (mark, &run->marks)
        ok = ok && records_push_copy(&mark_layout, &sum->marks, *mark);
    return ok && profile_add_loss(sum, "merged_calls", run->calls.count - kept,
                                  "a merged trace keeps a million single calls; counts are whole");
}

static bool merge_allocator(struct merge *merge, const struct ebprof_allocator *from) {
    return merge_record(merge, &allocator_layout, &merge->sum->heap->allocators,
                        key_named(merge, ALLOCATOR, from->name, NULL), from) != LOOKUP_NONE;
}

static bool merge_site(struct merge *merge, const struct ebprof_heap_site *from) {
    struct ebprof_heap *heap = merge->sum->heap;
    lookup_key_number(&merge->places, SITE);
    lookup_key_site(&merge->places, from, true);
    size_t place = records_place(&site_layout, &heap->sites, &merge->places, from);
    if (place >= heap->sites.count)
        return false;
    struct ebprof_heap_site *site = heap->sites.items[place];
    unsigned __int128 blocks = (unsigned __int128)site->live_blocks + from->live_blocks;
    unsigned __int128 ages = (unsigned __int128)site->mean_age_ns * site->live_blocks +
                             (unsigned __int128)from->mean_age_ns * from->live_blocks;
    site->mean_age_ns = blocks ? (uint64_t)(ages / blocks) : 0;
    return add(merge, &site_layout, site, from);
}

static bool merge_heap_function(struct merge *merge, struct ebprof_heap_function from) {
    from.function = merge->functions.items[from.function];
    return merge_record(merge, &heap_function_layout, &merge->sum->heap->functions,
                        key_numbered(merge, HEAP_FUNCTION, from.function, 0), &from) != LOOKUP_NONE;
}

static bool merge_heap(struct merge *merge, const struct ebprof_heap *from) {
    if (!merge->sum->heap)
        merge->sum->heap = calloc(1, sizeof *merge->sum->heap);
    struct ebprof_heap *heap = merge->sum->heap;
    bool ok = heap && add(merge, &heap_layout, heap, from);
    list_each (allocator, &from->allocators)
        ok = ok && merge_allocator(merge, *allocator);
    list_each (site, &from->sites)
        ok = ok && merge_site(merge, *site);
    list_each (row, &from->latencies)
        ok = ok && merge_row(merge, LATENCY, &heap->latencies, *row) != LOOKUP_NONE;
    list_each (function, &from->functions)
        ok = ok && merge_heap_function(merge, **function);
    return ok;
}

static bool merge_option(struct merge *merge, const struct ebprof_setting *from) {
    return records_place(&setting_layout, &merge->sum->options,
                         key_named(merge, OPTION, from->name, from->value), from) != LOOKUP_NONE;
}

static bool merge_warning(struct merge *merge, const char *warning) {
    size_t next = merge->sum->warnings.count;
    return lookup_place(key_named(merge, WARNING, warning, NULL), next) != next ||
           items_adopt(&merge->sum->warnings, strdup(warning), free);
}

static bool merge_loss(struct merge *merge, const struct ebprof_loss *from) {
    merge->overflowed |= counter_overflows(profile_lost(merge->sum, from->reason), from->count);
    return profile_add_loss(merge->sum, from->reason, from->count, from->advice);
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
    list_each (option, &run->options)
        ok = ok && merge_option(merge, *option);
    list_each (loss, &run->lost)
        ok = ok && merge_loss(merge, *loss);
    list_each (warning, &run->warnings)
        ok = ok && merge_warning(merge, *warning);
    return ok;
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
        {!first->heap != !run->heap,
         "only some of the merged runs used --heap, and the heap's figures cover those alone"},
        {first->root && run->root && strcmp(first->root, run->root) != 0,
         "the merged runs differ in --root; the first is used"},
    };
    for (size_t i = 0; i < COUNT_OF(differences); i++)
        if (differences[i].applies && !merge_warning(merge, differences[i].warning))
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
             (!run->heap || merge_heap(&merge, run->heap));
    }
    list_free(&merge.functions);
    ok = lookup_end(&merge.places) && ok;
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
    items_cut(&merge.sum->slow_calls, MOST_SLOW_CALLS, call_free);
    *merged = merge.sum;
    return 0;
}
