// Building a profile. Its lists grow with base/list.h, and it owns every string and item.
#ifndef EBPROF_MODEL_PROFILE_H
#define EBPROF_MODEL_PROFILE_H

#include "ebprof/report.h"

// An empty profile of one run by this version; NULL when out of memory.
struct ebprof_profile *profile_new(void);

// Works out the derived members, and orders categories, shares, sites, samples, slow calls and
// their waits, largest first. Functions keep their order, since indices point at them. Call it
// last.
void profile_finish(struct ebprof_profile *profile);

// These return false when out of memory.

// Adds to the loss of that reason; a count of 0 adds nothing.
bool profile_add_loss(struct ebprof_profile *profile, const char *reason, uint64_t count,
                      const char *advice);
// Unless the profile has that warning already.
bool profile_add_warning(struct ebprof_profile *profile, const char *warning);

uint64_t profile_lost(const struct ebprof_profile *profile, const char *reason);
void profile_clear_losses(struct ebprof_profile *profile);

// Adds the counts, times, values, categories and shares of `from` to `row`.
bool row_add(struct ebprof_row *row, const struct ebprof_row *from);
void row_free(struct ebprof_row *row);

// `copy` starts as zeros.
bool stack_copy(struct ebprof_stack *copy, const struct ebprof_stack *stack);
void stack_clear(struct ebprof_stack *stack);
void stack_drop_innermost(struct ebprof_stack *stack);

// The innermost function that is not an interpreter's own; "" if there is none.
const char *stack_leading_function(const struct ebprof_stack *stack);

// NULL when out of memory.
struct ebprof_call *call_copy(const struct ebprof_call *call);
void call_free(struct ebprof_call *call);
const char *call_name(const struct ebprof_profile *profile, const struct ebprof_call *call);

void profile_free(struct ebprof_profile *profile);
void heap_free(struct ebprof_heap *heap);

// The row that loops are counted by; NULL without one.
const struct ebprof_row *profile_root(const struct ebprof_profile *profile);

// Whether any function or span is.
bool profile_is_throttled(const struct ebprof_profile *profile);

// With what a throttled row missed.
uint64_t row_true_calls(const struct ebprof_row *row);
uint64_t row_true_total_ns(const struct ebprof_row *row);

// How far the probes may have moved its median; 0 without calls. It needs no derived member.
uint64_t row_uncertainty_ns(const struct ebprof_row *row);

// Whether the probes beneath it alone make that enough to be shown.
bool row_is_disturbed(const struct ebprof_row *row);

// Marks a throttled row's categories, and shares its estimate out among them.
void row_estimate_categories(struct ebprof_row *row);

// Whether any call was timed. The row may be NULL.
static inline bool row_was_called(const struct ebprof_row *row) {
    return row && row->times.count > 0;
}

// Whether the row was entered at all.
bool row_is_active(const struct ebprof_row *row);

// Below 0 when `left` comes first in a table.
int row_compare(const struct ebprof_row *left, const struct ebprof_row *right,
                enum ebprof_column column);

// Orders names as they are shown, which a saved report preserves. Either may be NULL.
int name_compare(const char *left, const char *right);

int stack_compare(const struct ebprof_stack *left, const struct ebprof_stack *right);

// The file name by which objects match between runs; "" for NULL.
const char *object_name(const char *path);

// The pool or mmap that a site belongs to; NULL if it is part of the heap's own totals.
const struct ebprof_allocator *site_counted_apart(const struct ebprof_heap *heap,
                                                  const struct ebprof_heap_site *site);

bool loss_touches_heap(const struct ebprof_loss *loss);

#endif
