// What changed between two profiles, with real shifts told from noise.
#ifndef EBPROF_MODEL_DIFF_H
#define EBPROF_MODEL_DIFF_H

#include "base/list.h"
#include "ebprof/report.h"

// In the order in which a reader wants them.
enum verdict {
    VERDICT_WORSE,
    VERDICT_BETTER,
    VERDICT_NEW,
    VERDICT_GONE,
    VERDICT_UNSURE, // Too few calls to tell, or too many probes beneath them.
    VERDICT_SAME,
};

enum { SHIFT_MEDIAN, SHIFT_P90, SHIFT_P99, SHIFT_COUNT };

struct shift {
    double before, after;
    double percent; // Infinite for a rise from 0.
    enum verdict verdict;
    bool regression;
};

struct row_change {
    const char *kind;                        // "function", "group", "span" or "category"
    const struct ebprof_row *before, *after; // NULL where the profile has no such row.
    const struct ebprof_row *parent;         // Of a category; otherwise NULL.
    struct shift shifts[SHIFT_COUNT];
    size_t deciding; // The shift that gave the verdict.
    enum verdict verdict;
    bool regression;
    // The cause that moved most in the mean call, where both runs have causes and that matters.
    bool has_cause;
    enum ebprof_cause cause;
    double cause_before_ns, cause_after_ns;
};

struct heap_change {
    const char *allocator; // NULL for the heap's own totals.
    const char *key;       // In the JSON report.
    bool in_bytes;
    struct shift shift;
};

// The sites with one allocator and one chain of functions.
struct site_change {
    const struct ebprof_heap_site *site;
    double live_before, live_after, allocated_before, allocated_after;
};

struct diff {
    struct ebprof_profile *before, *after; // Copies, in which rows that match are one.
    LIST(struct row_change) rows;          // Worst first.
    LIST(struct heap_change) heap;
    LIST(struct site_change) sites; // Those that changed, most first.
    LIST(const char *) warnings;
    int regressions;
    double limit_percent; // That they exceed.
};

// Call diff_clear() afterwards, whatever it returns.
int diff_profiles(struct diff *diff, const struct ebprof_profile *before,
                  const struct ebprof_profile *after, const struct ebprof_diff_options *options,
                  struct ebprof_error *error);
void diff_clear(struct diff *diff);

static inline const struct ebprof_row *changed_row(const struct row_change *change) {
    return change->after ? change->after : change->before;
}

#endif
