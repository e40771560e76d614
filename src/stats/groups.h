// A group's row: the sum of its members, in which the time of nested members counts once.
#ifndef EBPROF_STATS_GROUPS_H
#define EBPROF_STATS_GROUPS_H

#include "ebprof/profile.h"

struct group_members {
    const struct ebprof_row **items;
    size_t count;
};

// What each category of each member adds to the total of a group.
struct group_parts {
    struct group_part {
        size_t group;
        const struct ebprof_row *category;
        uint64_t total_ns;
    } * items;
    size_t count;
};

// `group->total_ns` holds the total that the kernel kept. False when out of memory.
bool group_fill(struct ebprof_row *group, size_t number, const struct group_members *members,
                const struct group_parts *parts);

#endif
