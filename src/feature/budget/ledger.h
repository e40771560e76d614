// What the probes have cost, row by row, and what a budget still allows.
//
// A budget is a bucket that fills with the targets' time and drains by the probes' cost. When it is
// empty, the costliest rows are throttled: their probes go in only for short windows, which a
// second bucket pays for. That one goes on filling during a debt, at half the rate, since estimates
// need it.
#ifndef EBPROF_FEATURE_BUDGET_LEDGER_H
#define EBPROF_FEATURE_BUDGET_LEDGER_H

#include "feature/budget/work_meter.h"
#include "session/catalog.h"

#define MEMORY_NS 5e8      // How long a row's cost is remembered, and how much the bucket holds.
#define WINDOW_COST_NS 3e6 // What the second must hold for the probes to go back in.
#define UNSEEN_COST 1.25   // Attaching, detaching and cold caches cost the target too.

struct row_account {
    uint64_t cost_ns, entries; // At the last reading.
    double recent_cost_ns;
    double latest_calls; // Since `earlier_work`.
    double unseen_in_skipped_loops;
    uint64_t gaps;            // How often its probes have been taken out.
    struct estimate estimate; // Of a throttled row.
};

// Starts as zeros, but for the first two.
struct ledger {
    const struct session *session;
    double budget; // A share of the targets' time; 0 for none.
    LIST(struct row_account) rows;
    double recent_ns; // The targets' time, fading as `recent_cost_ns` does.
    double credit_ns, window_credit_ns, total_cost_ns, total_ns;
    // The probes of a newly throttled row take a while to come out. What they cost meanwhile drains
    // the first bucket alone, and is not in this copy of it.
    double credit_before_removals_ns;
    bool is_removing;
    struct work_meter meter;
    struct work earlier_work; // At the reading before the meter's latest.
    // Up to the latest reading, the exact rows cost more than the budget; the throttled ones did
    // more than a quarter of it.
    bool exact_overspend, throttled_overspend;
    bool has_warned;
};

// Brings the accounts up to now.
void ledger_read(struct ledger *ledger);

// Lets the next few readings outweigh all that is remembered.
void ledger_shorten_memory(struct ledger *ledger);

// For when the rows' counters are back at zero.
void ledger_reset(struct ledger *ledger);

// The costliest row that is not throttled, and costs less than `below_ns`; NO_ROW if none does.
// Also sums the recent cost of all rows that are not throttled.
enum row_choice { ANY_ROWS, INESSENTIAL_ROWS, BUDGETED_ROWS };
uint32_t ledger_costliest(const struct ledger *ledger, enum row_choice among, double below_ns,
                          double *sum_ns);

// Warns, once, when the probes that no budget holds take much of the targets' time.
void ledger_warn_of_cost(struct ledger *ledger);

static inline bool uses_interpreter(const struct catalog_row *row) {
    return row->is_interpreter || row->is_python;
}

// Throttles the Python functions that were first seen in a window, and returns how many.
size_t ledger_follow_interpreter(struct ledger *ledger);

// A budget that the user did not set is only for the functions that ebprof has picked.
static inline bool is_budgeted(const struct ledger *ledger, const struct catalog_row *row) {
    return ledger->budget && !row->essential &&
           (ledger->session->request->options.budget_percent > 0 || row->picked);
}

static inline bool is_throttled(const struct ledger *ledger, uint32_t row) {
    return catalog_row(ledger->session->catalog, row)->was_suspended;
}

#endif
