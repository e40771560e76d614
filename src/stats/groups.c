#include "stats/groups.h"

#include "base/counter.h"
#include "model/items.h"
#include "model/lookup.h"
#include "model/profile.h"

// Of the time that the members of a group or of its category missed, the part that adds to it.
static uint64_t unseen_ns(const struct ebprof_row *sum, double outermost) {
    return (uint64_t)(outermost * (double)counter_rise(sum->total_ns, sum->estimated_total_ns));
}

// The part of its members' time that overlapped is taken to hold for a group's total too.
static void set_total(struct ebprof_row *sum, uint64_t members_ns, uint64_t total_ns) {
    double kept = ratio_of((double)total_ns, (double)members_ns);
    sum->overlapped_ns = (uint64_t)(kept * (double)sum->overlapped_ns);
    sum->total_ns = total_ns;
}

// The members' own totals would count the nested ones twice.
static bool total_categories(const struct group_parts *parts, struct ebprof_row *group,
                             size_t number, double outermost) {
    struct lookup known = {0};
    for (size_t i = 0; i < group->categories.count; i++) {
        struct ebprof_row *category = group->categories.items[i];
        category->estimated_total_ns = unseen_ns(category, outermost);
        category->total_ns = 0;
        lookup_key_text(&known, category->name);
        lookup_place(&known, i);
    }
    list_each (part, parts) {
        if (part->group != number)
            continue;
        lookup_key_text(&known, part->category->name);
        size_t place = lookup_place(&known, group->categories.count);
        if (place < group->categories.count)
            counter_add(&group->categories.items[place]->total_ns, part->total_ns);
    }
    list_each (category, &group->categories) {
        (*category)->has_causes = false;
        (*category)->total_ns = counter_max((*category)->total_ns, (*category)->self_ns);
        set_total(*category, (*category)->times.sum, (*category)->total_ns);
        counter_add(&(*category)->estimated_total_ns, (*category)->total_ns);
    }
    return lookup_end(&known);
}

bool group_fill(struct ebprof_row *group, size_t number, const struct group_members *members,
                const struct group_parts *parts) {
    // The kernel's total lacks the members that ran inside one that has not returned.
    uint64_t total_ns = group->total_ns, throttled_ns = 0, most_estimated_ns = 0;
    group->total_ns = 0;
    list_each (member, members) {
        const struct ebprof_row *row = *member;
        if (!items_adopt(&group->members, strdup(row->name), free) || !row_add(group, row))
            return false;
        total_ns = counter_max(total_ns, row->total_ns);
        most_estimated_ns = counter_max(most_estimated_ns, row_true_total_ns(row));
        throttled_ns += row->throttled ? row->total_ns : 0;
    }
    // It has the calls that were left out of their rows as disturbed, too.
    if (group->throttled)
        total_ns = counter_min(total_ns, group->total_ns);
    total_ns = counter_max(total_ns, group->self_ns);
    // The nested time is taken to be that of throttled members first, since they are the busiest.
    uint64_t nested_ns = counter_rise(total_ns, group->total_ns);
    double outermost =
        ratio_of((double)counter_rise(nested_ns, throttled_ns), (double)throttled_ns);
    group->estimated_total_ns =
        counter_max(total_ns + unseen_ns(group, outermost), most_estimated_ns);
    set_total(group, group->total_ns, total_ns);
    group->has_causes = false; // Those of nested members would count twice.
    return total_categories(parts, group, number, outermost);
}
