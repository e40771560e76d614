// Turns the entries of the programs' maps into the rows and the tree of a profile.
#ifndef EBPROF_STATS_STATS_H
#define EBPROF_STATS_STATS_H

#include "ebprof/profile.h"
#include "stats/rows.h"

struct stats;

// Every function here that returns a pointer or a truth value fails only for want of memory.
struct stats *stats_new(struct ebprof_profile *profile, uint32_t epoch, size_t row_count);
void stats_free(struct stats *stats);

// `path` gives NULL for an ID that it does not know. Without a namer, none is known.
struct cgroup_namer {
    const char *(*path)(void *context, uint64_t id);
    void *context;
};
void stats_name_cgroups(struct stats *stats, struct cgroup_namer namer);

// First each row, in the order that the profile is to have.
bool stats_add_row(struct stats *stats, uint32_t index, const struct row_label *label);

// Then each row's counters. They are read before the maps, or every call made in between would
// seem not to have returned.
void stats_add_counters(struct stats *stats, uint32_t index, const struct counters *counters);

// Then the entries of the maps, in this order. `context` is the struct stats.
bool stats_add_octave(const void *key, const void *value, void *context);
// Leaves out the calls that throttled rows disturbed, of the functions that have others.
bool stats_end_octaves(struct stats *stats);
bool stats_add_category(const void *key, const void *value, void *context);
bool stats_add_share(const void *key, const void *value, void *context);
bool stats_add_tree_node(const void *key, const void *value, void *context);

// Up to so many of a row's calls were not seen to return only because its probes were taken out.
void stats_excuse_unfinished(struct stats *stats, uint32_t index, uint64_t calls);

// Gives time that an octave had counted before causes were on to the cause `other`.
void stats_add_unexplained(struct stats *stats, const struct octave_key *key, uint64_t ns);

// Last. The allocators' rows go to the profile's heap, if it has one.
bool stats_finish(struct stats *stats);

// After that, reports the calls that found no category of their own.
bool stats_add_category_loss(const struct stats *stats, uint32_t max_categories);

// NULL for a hidden row.
struct ebprof_row *stats_row(const struct stats *stats, uint32_t row);

// For each row, its index among the profile's functions, or -1.
const int64_t *stats_function_indices(const struct stats *stats);

// NULL when the row has no such category.
const char *stats_category_name(const struct stats *stats, uint32_t row, uint32_t id);

#endif
