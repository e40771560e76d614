#include "stats/stats.h"

#include <string.h>

#include "base/counter.h"
#include "base/table.h"
#include "base/text.h"
#include "model/histogram.h"
#include "model/profile.h"
#include "model/record.h"
#include "stats/beneath.h"
#include "stats/groups.h"
#include "stats/tree.h"

// A call that the probes make so much longer is likely to use up its turn on a busy CPU.
enum { PREEMPTED_NS = 500000 };

struct tally {
    struct ebprof_row *row;
    uint64_t last_at;
    uint64_t callees_ns, recursive_ns;
};

struct slot {
    struct tally tally;
    struct row_label label;
    uint64_t entries, cost_ns;
    bool leaves_out_disturbed;
    uint64_t left_out_calls;
    LIST(struct ebprof_share *) disturbed_shares;
};

struct kept_octave {
    struct octave_key key;
    struct octave octave;
};

struct category_slot {
    uint64_t key;
    struct tally tally;
    UT_hash_handle hh;
};

struct stats {
    struct ebprof_profile *profile;
    uint32_t epoch;
    size_t row_count;
    struct slot *slots;
    int64_t *function_indices;
    struct category_slot *categories;
    struct costly_rows costly;
    LIST(struct kept_octave) disturbed;
    struct group_parts group_parts;
    struct raw_tree tree;
    struct cgroup_namer cgroups;
};

struct stats *stats_new(struct ebprof_profile *profile, uint32_t epoch, size_t row_count) {
    struct stats *stats = calloc(1, sizeof *stats);
    if (!stats)
        return NULL;
    *stats = (struct stats){.profile = profile,
                            .epoch = epoch,
                            .row_count = row_count,
                            .slots = calloc(row_count, sizeof(struct slot)),
                            .function_indices = calloc(row_count, sizeof(int64_t))};
    if (stats->slots && stats->function_indices)
        return stats;
    stats_free(stats);
    return NULL;
}

void stats_free(struct stats *stats) {
    if (!stats)
        return;
    for (size_t i = 0; stats->slots && i < stats->row_count; i++) {
        if (stats->slots[i].label.kind == ROW_OF_ALLOCATOR && stats->slots[i].tally.row)
            row_free(stats->slots[i].tally.row);
        records_free(&share_layout, &stats->slots[i].disturbed_shares);
    }
    list_free(&stats->costly);
    list_free(&stats->disturbed);
    table_free(stats->categories, free);
    list_free(&stats->group_parts);
    list_free(&stats->tree);
    free(stats->slots);
    free(stats->function_indices);
    free(stats);
}

bool stats_add_row(struct stats *stats, uint32_t index, const struct row_label *label) {
    struct ebprof_profile *profile = stats->profile;
    stats->function_indices[index] =
        label->kind == ROW_OF_FUNCTION ? (int64_t)profile->functions.count : -1;
    stats->slots[index].label = *label;
    if (label->kind == ROW_HIDDEN)
        return true;
    struct ebprof_row *row = label->kind == ROW_OF_FUNCTION ? list_push_new(&profile->functions)
                             : label->kind == ROW_OF_GROUP  ? list_push_new(&profile->groups)
                             : label->kind == ROW_OF_SPAN   ? list_push_new(&profile->spans)
                                                            : calloc(1, sizeof *row);
    stats->slots[index].tally.row = row;
    if (!row)
        return false;
    row->is_point = label->is_point;
    row->is_sampled = label->is_sampled;
    row->resolution_ns = label->resolution_ns;
    row->absent_ns = label->absent_ns;
    row->since_ns = label->since_ns;
    row->removed = label->removed;
    row->line = label->line;
    row->has_value = label->value.style != STYLE_NONE;
    row->named = label->named;

    return text_copy(&row->name, label->name) && text_copy(&row->method, label->method) &&
           text_copy(&row->allocator, label->allocator) && text_copy(&row->object, label->path) &&
           text_copy(&row->build_id, label->build_id);
}

// NULL for a hidden row, or one of another epoch.
static struct slot *slot_of(const struct stats *stats, uint32_t epoch_row) {
    uint32_t index = epoch_row - EPOCH_ROW(stats->epoch, 0);
    return index < stats->row_count && stats->slots[index].tally.row ? &stats->slots[index] : NULL;
}

static struct category_slot *find_category(const struct stats *stats, const struct slot *slot,
                                           uint32_t id) {
    uint64_t key = (uint64_t)(slot - stats->slots) << 32 | id;
    struct category_slot *category;
    HASH_FIND(hh, stats->categories, &key, sizeof key, category);
    return category;
}

static struct tally *category_tally(struct stats *stats, struct slot *slot, uint32_t id) {
    struct category_slot *category = find_category(stats, slot, id);
    if (category)
        return &category->tally;
    struct ebprof_row *owner = slot->tally.row, *row = list_push_new(&owner->categories);
    if (!row || !text_copy(&row->name, fixed_category_name(id)) ||
        !(category = calloc(1, sizeof *category)))
        return NULL;
    row->has_value = owner->has_value;
    row->is_point = owner->is_point;
    row->resolution_ns = owner->resolution_ns;
    category->key = (uint64_t)(slot - stats->slots) << 32 | id;
    category->tally.row = row;
    HASH_ADD(hh, stats->categories, key, sizeof category->key, category);
    if (table_added(category))
        return &category->tally;
    free(category);
    return NULL;
}

static bool tally_octave(struct tally *tally, unsigned number, const struct octave *octave,
                         const struct row_label *label) {
    struct ebprof_row *row = tally->row;
    tally->callees_ns += octave->callees_ns;
    tally->recursive_ns += octave->recursive_ns;
    row->probe_cost_beneath_ns += octave->beneath_ns;
    row->overlapped_ns += octave->overlapped_ns;
    row->slow_calls += octave->slow_calls;
    for (int cause = FIRST_WAIT; cause < CAUSES; cause++)
        row->causes[cause] += octave->waited[cause];
    row->value_sum += label->value.style == STYLE_SIGNED ? (double)(int64_t)octave->value_sum
                                                         : (double)octave->value_sum;
    if (octave->last_at > tally->last_at) {
        tally->last_at = octave->last_at;
        row->last_ns = octave->last;
    }
    if (!histogram_add_octave(&row->times, number, (const uint64_t *)octave->counts, octave->sum,
                              ~octave->inverted_min, octave->max))
        return false;
    row->total_ns = counter_rise(tally->recursive_ns, row->times.sum);
    row->self_ns =
        counter_rise(counter_max(tally->callees_ns, tally->recursive_ns), row->times.sum);
    bool is_preempted = row->probe_cost_beneath_ns > row->times.count * PREEMPTED_NS;
    row->own_uncertainty_ns = label->own_uncertainty_ns;
    row->probe_cost_error_percent =
        label->cost_error_percent + (is_preempted ? label->waiting_percent : 0);
    return true;
}

static bool add_group_part(struct stats *stats, struct slot *member, const struct octave_key *key,
                           const struct octave *octave) {
    const struct tally *category = category_tally(stats, member, key->category);
    return category &&
           list_push(&stats->group_parts, (struct group_part){key->octave - GROUP_TOTAL_OCTAVE,
                                                              category->row, octave->sum});
}

static bool add_octave(struct stats *stats, struct slot *slot, const struct octave_key *key,
                       const struct octave *octave) {
    if (key->category != CATEGORY_NONE) {
        struct tally *category = category_tally(stats, slot, key->category);
        if (!category || !tally_octave(category, key->octave, octave, &slot->label))
            return false;
    }
    return tally_octave(&slot->tally, key->octave, octave, &slot->label);
}

bool stats_add_octave(const void *key, const void *value, void *context) {
    struct stats *stats = context;
    const struct octave_key *octave_key = key;
    const struct octave *octave = value;
    struct slot *slot = slot_of(stats, octave_key->epoch_row);
    if (!slot)
        return true;
    if (octave_key->octave >= GROUP_TOTAL_OCTAVE)
        return add_group_part(stats, slot, octave_key, octave);
    return octave_key->disturbed
               ? list_push(&stats->disturbed, (struct kept_octave){*octave_key, *octave})
               : add_octave(stats, slot, octave_key, octave);
}

// Their details may have been sent, so the slow ones still count as such.
static void leave_out(struct slot *slot, const struct octave *octave) {
    for (size_t i = 0; i < BUCKETS_PER_OCTAVE; i++)
        slot->left_out_calls += octave->counts[i];
    slot->tally.row->slow_calls += octave->slow_calls;
}

bool stats_end_octaves(struct stats *stats) {
    for (uint32_t index = 0; index < stats->row_count; index++) {
        const struct slot *slot = &stats->slots[index];
        if (slot->cost_ns &&
            !list_push(&stats->costly, (struct costly_row){index, slot->cost_ns, &slot->label}))
            return false;
    }
    beneath_sort(&stats->costly);
    for (uint32_t index = 0; index < stats->row_count; index++) {
        struct slot *slot = &stats->slots[index];
        slot->leaves_out_disturbed = slot->label.kind == ROW_OF_FUNCTION &&
                                     slot->label.nesting.was_disturbed &&
                                     row_was_called(slot->tally.row) &&
                                     beneath_is_throttled(&stats->costly, index, &slot->label);
    }
    list_each (kept, &stats->disturbed) {
        struct slot *slot = slot_of(stats, kept->key.epoch_row);
        if (slot->leaves_out_disturbed)
            leave_out(slot, &kept->octave);
        else if (!add_octave(stats, slot, &kept->key, &kept->octave))
            return false;
    }
    return true;
}

void stats_name_cgroups(struct stats *stats, struct cgroup_namer namer) {
    stats->cgroups = namer;
}

static const char *cgroup_path(const struct stats *stats, uint64_t id) {
    return stats->cgroups.path ? stats->cgroups.path(stats->cgroups.context, id) : NULL;
}

bool stats_add_category(const void *key, const void *value, void *context) {
    const struct category_key *category_key = key;
    const struct category *entry = value;
    const struct slot *slot = slot_of(context, (uint32_t)category_key->epoch_row);
    const struct category_slot *category = slot ? find_category(context, slot, entry->id) : NULL;
    if (!category)
        return true;
    const char *path =
        entry->kind == FETCH_CGROUP ? cgroup_path(context, category_key->value) : NULL;
    char *name =
        path ? strdup(path) : fetch_format_category(&slot->label.by, category_key->value, entry);
    if (!name)
        return false;
    free(category->tally.row->name);
    category->tally.row->name = name;
    return true;
}

bool stats_add_share(const void *key, const void *value, void *context) {
    const struct share_key *share_key = key;
    const struct share *entry = value;
    struct slot *slot = slot_of(context, share_key->epoch_row);
    if (!slot)
        return true;
    if (share_key->disturbed && slot->leaves_out_disturbed)
        return true;
    struct ebprof_share *share = share_key->disturbed ? list_push_new(&slot->disturbed_shares)
                                                      : list_push_new(&slot->tally.row->processes);
    if (share)
        *share = (struct ebprof_share){
            (int)share_key->pid,           strndup(entry->comm, COMM_SIZE), entry->calls,
            not_negative(entry->total_ns), not_negative(entry->self_ns),    NULL};
    return share && share->comm && text_copy(&share->cgroup, cgroup_path(context, entry->cgroup));
}

bool stats_add_tree_node(const void *key, const void *value, void *context) {
    struct stats *stats = context;
    const struct tree_node *node = value;
    const struct slot *slot = slot_of(stats, node->epoch_row);
    int64_t function = slot ? stats->function_indices[slot - stats->slots] : -1;
    return function < 0 || list_push(&stats->tree, (struct raw_node){*(const uint64_t *)key,
                                                                     (size_t)function, *node});
}

void stats_add_counters(struct stats *stats, uint32_t index, const struct counters *counters) {
    struct slot *slot = &stats->slots[index];
    struct ebprof_row *row = slot->tally.row;
    if (slot->label.kind == ROW_OF_GROUP) {
        row->total_ns = counters->group_total_ns;
        return;
    }
    stats->profile->probe_cost_ns += slot->cost_ns = counters->cost_ns;
    if (!row)
        return;
        // A count can be added on one CPU and taken back on another, mid-reading.
#define FIELD(...)
#define COUNTER(member, source, description) row->member = not_negative(counters->source);
#include "model/row_fields.h"
    slot->entries = counters->entries;
}

void stats_excuse_unfinished(struct stats *stats, uint32_t index, uint64_t calls) {
    stats->slots[index].entries = counter_rise(calls, stats->slots[index].entries);
}

void stats_add_unexplained(struct stats *stats, const struct octave_key *key, uint64_t ns) {
    const struct slot *slot = slot_of(stats, key->epoch_row);
    if (!slot || (key->disturbed && slot->leaves_out_disturbed))
        return;
    slot->tally.row->causes[EBPROF_CAUSE_OTHER] += ns;
    const struct category_slot *category = find_category(stats, slot, key->category);
    if (category)
        category->tally.row->causes[EBPROF_CAUSE_OTHER] += ns;
}

// Calls may have been made since the counters were read.
static void settle_counts(const struct slot *slot) {
    struct ebprof_row *row = slot->tally.row;
    uint64_t returned = row->times.count + slot->left_out_calls;
    row->unfinished = counter_rise(returned + row->untimed, slot->entries);
    row->throttled |= slot->left_out_calls > 0;
    row->estimated_calls = counter_max(row->estimated_calls, returned);
    row_estimate_categories(row);
}

static bool finish_row(const struct stats *stats, uint32_t index) {
    const struct slot *slot = &stats->slots[index];
    struct ebprof_row *row = slot->tally.row;
    settle_counts(slot);
    return records_add(&share_layout, &row->processes, &slot->disturbed_shares, record_add, NULL) &&
           (slot->label.kind != ROW_OF_FUNCTION || !row_is_disturbed(row) ||
            beneath_name_costliest(&stats->costly, index, &slot->label, row));
}

static bool fill_group(const struct stats *stats, struct ebprof_row *group, size_t number) {
    struct group_members members = {0};
    bool ok = true;
    for (const struct slot *slot = stats->slots; slot < stats->slots + stats->row_count; slot++)
        if (slot->label.kind == ROW_OF_FUNCTION && slot->label.groups >> number & 1)
            ok = ok && list_push(&members, slot->tally.row);
    ok = ok && group_fill(group, number, &members, &stats->group_parts);
    list_free(&members);
    return ok;
}

bool stats_finish(struct stats *stats) {
    struct ebprof_profile *profile = stats->profile;
    for (uint32_t i = 0; i < stats->row_count; i++)
        if (stats->slots[i].label.kind != ROW_HIDDEN && !finish_row(stats, i))
            return false;
    for (size_t i = 0; i < profile->groups.count; i++)
        if (!fill_group(stats, profile->groups.items[i], i))
            return false;
    for (size_t i = 0; profile->heap && i < stats->row_count; i++) {
        struct slot *slot = &stats->slots[i];
        if (slot->label.kind != ROW_OF_ALLOCATOR ||
            !(slot->tally.row->times.count + slot->tally.row->untimed))
            continue;
        if (!list_push(&profile->heap->latencies, slot->tally.row))
            return false;
        slot->tally.row = NULL;
    }
    return tree_fill(&stats->tree, profile);
}

bool stats_add_category_loss(const struct stats *stats, uint32_t max_categories) {
    uint64_t calls = 0;
    for (const struct category_slot *each = stats->categories; each; each = each->hh.next)
        if ((uint32_t)each->key == CATEGORY_OTHER)
            calls += each->tally.row->times.count;
    char advice[160];
    snprintf(advice, sizeof advice,
             "these calls are counted under \"other\", since a row has at most %u categories; "
             "raise --max-categories",
             max_categories);
    return profile_add_loss(stats->profile, "calls_past_category_limit", calls, advice);
}

struct ebprof_row *stats_row(const struct stats *stats, uint32_t row) {
    return stats->slots[row].tally.row;
}

const int64_t *stats_function_indices(const struct stats *stats) {
    return stats->function_indices;
}

const char *stats_category_name(const struct stats *stats, uint32_t row, uint32_t id) {
    const struct category_slot *category = find_category(stats, &stats->slots[row], id);
    return category ? category->tally.row->name : NULL;
}
