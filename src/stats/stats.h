// Turns the entries of the programs' maps into the rows and the tree of a profile.
#ifndef EBPROF_STATS_STATS_H
#define EBPROF_STATS_STATS_H

#include "ebprof/profile.h"
#include "stats/rows.h"

struct figures;

// Every function here that returns a pointer or a truth value fails only for want of memory.
struct figures *figures_new(struct ebprof_profile *profile, uint32_t epoch, size_t row_count);
void figures_free(struct figures *figures);

// First, each row in order.
bool figures_add_row(struct figures *figures, uint32_t index, const struct row_label *label);

// Then each row's counters. They are read before the maps, or every call made in between would
// seem not to have returned.
void figures_add_counters(struct figures *figures, uint32_t index, const struct counters *counters);

// Then the entries of the maps, in this order. The context is the figures.
bool figures_add_octave(const void *key, const void *value, void *context);
bool figures_add_category(const void *key, const void *value, void *context);
bool figures_add_share(const void *key, const void *value, void *context);
bool figures_add_tree_node(const void *key, const void *value, void *context);

// Last. The allocators' rows go to the profile's heap, if it has one.
bool figures_finish(struct figures *figures);

// The calls that found no category of their own.
uint64_t figures_other_calls(const struct figures *figures);

// NULL for a hidden row.
struct ebprof_row *figures_row(const struct figures *figures, uint32_t row);

// For each row, its index among the profile's functions, or -1.
const int64_t *figures_function_indices(const struct figures *figures);

// NULL when the row has no such category.
const char *figures_category_name(const struct figures *figures, uint32_t row, uint32_t id);

#endif
