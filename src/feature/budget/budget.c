// Throttles rows, and opens and closes their windows.
#include "feature/budget/budget.h"

#include <math.h>

#include "base/clock.h"
#include "base/counter.h"
#include "base/error.h"
#include "feature/budget/ledger.h"
#include "kernel/rows.h"
#include "session/reconciler.h"
#include "session/settings_record.h"
#include "stats/stats.h"

#define OVERDRAFT_NS 6e7 // What finding busy rows may cost, beyond the budget of a short run.
#define BUDGET_TICK_NS (5 * NS_PER_MS)

enum window { WINDOW_OPEN, WINDOW_CLOSED, WINDOW_OPENING };

struct budget {
    const struct session *session;
    struct ledger ledger;
    size_t throttled;
    enum window window;
};

static void set_budget(struct budget *budget, double percent) {
    budget->ledger.budget = percent / 100;
    budget->ledger.meter.estimates = true;
    catalog_expect_suspensions(budget->session->catalog);
}

static int open_budget(const struct session *session, void **state, struct ebprof_error *error) {
    struct budget *budget = *state = calloc(1, sizeof *budget);
    if (!budget)
        return fail_memory(error);
    budget->session = budget->ledger.session = session;
    if (session->request->options.budget_percent > 0)
        set_budget(budget, session->request->options.budget_percent);
    return 0;
}

static void close_budget(void *state) {
    struct budget *budget = state;
    work_meter_end_window(&budget->ledger.meter);
    list_free(&budget->ledger.rows);
    free(budget);
}

void budget_impose(const struct session *session, double percent) {
    if (session->request->options.budget_percent == 0)
        set_budget(feature_state(session, &budget_feature), percent);
}

// NOLINTBEGIN(bugprone-macro-parentheses): `row` is declared here.
#define each_throttled(row, ledger)                           \
    for (uint32_t row = 0; row < (ledger)->rows.count; row++) \
        if (is_throttled(ledger, row))
// NOLINTEND(bugprone-macro-parentheses)

// ---- Throttling

static void mark_throttled(struct budget *budget, uint32_t row) {
    struct row_account *account = &budget->ledger.rows.items[row];
    if (is_throttled(&budget->ledger, row))
        return;
    catalog_suspend(budget->session->catalog, row, true);
    budget->throttled++;
    // Only its latest calls say how busy it is now.
    account->estimate = (struct estimate){.just_found = true,
                                          .since = budget->ledger.earlier_work,
                                          .window_calls = account->latest_calls};
}

// A span needs the probes at both of its ends.
static void throttle(struct budget *budget, uint32_t index) {
    const struct catalog *catalog = budget->session->catalog;
    const struct catalog_row *row = catalog_row(catalog, index);
    if (!budget->throttled)
        inform(budget->session->journal,
               "the budget is spent: %s is now probed only part of the time, as may others be",
               row->label.name);
    mark_throttled(budget, index);
    for (uint32_t span = 0; span < MAX_SPANS; span++)
        if ((row->spans_begun | row->spans_ended) >> span & 1)
            mark_throttled(budget, catalog_span_row(catalog, span));
}

// Each busy row costs some milliseconds before it is known to be busy. Where new ones keep coming,
// only the rows that have shown themselves quiet can stay in.
static void throttle_the_unknown(struct budget *budget) {
    size_t before = budget->throttled;
    for (uint32_t index = CALIBRATION_ROWS_END; index < budget->ledger.rows.count; index++) {
        const struct catalog_row *row = catalog_row(budget->session->catalog, index);
        if (row->label.kind == ROW_OF_FUNCTION && !row->essential &&
            !budget->ledger.rows.items[index].entries)
            throttle(budget, index);
    }
    if (budget->throttled != before)
        inform(budget->session->journal,
               "so many functions have been busy that the %zu not yet called are throttled too",
               budget->throttled - before);
}

// Leaves half the budget, at least, for the throttled rows' windows. Returns whether it took any
// more rows.
static bool throttle_more(struct budget *budget, double debt_before_ns) {
    const struct ledger *ledger = &budget->ledger;
    size_t before = budget->throttled;
    double sum_ns;
    for (uint32_t row; (row = ledger_costliest(ledger, false, INFINITY, &sum_ns)) != NO_ROW &&
                       sum_ns * UNSEEN_COST > ledger->budget / 2 * ledger->recent_ns;)
        throttle(budget, row);
    if (budget->throttled != before &&
        debt_before_ns > fmax(OVERDRAFT_NS, ledger->budget * ledger->total_ns))
        throttle_the_unknown(budget);
    return budget->throttled != before;
}

// ---- Windows

static double unseen_calls(const struct ledger *ledger, uint32_t row) {
    return estimate_unseen_calls(&ledger->rows.items[row].estimate, ledger->meter.latest);
}

static void enter_phase(struct budget *budget, enum window window) {
    struct ledger *ledger = &budget->ledger;
    bool out = window == WINDOW_CLOSED;
    budget->window = window;
    ledger_read(ledger);
    each_throttled(row, ledger) {
        struct row_account *account = &ledger->rows.items[row];
        if (account->estimate.out == out)
            continue;
        (out ? estimate_begin_gap : estimate_begin_window)(&account->estimate,
                                                           ledger->meter.latest);
        // The calls of a gap count towards the warm-up too.
        if ((double)account->entries + unseen_calls(ledger, row) >=
            (double)budget->session->request->options.warmup)
            rows_end_warmup(budget->session->programs, row);
    }
}

static void close_window(struct budget *budget) {
    each_throttled(row, &budget->ledger) catalog_suspend(budget->session->catalog, row, true);
    reconciler_disable_rows(budget->session->reconciler);
    enter_phase(budget, WINDOW_CLOSED);
    work_meter_end_window(&budget->ledger.meter);
    reconciler_run(budget->session->reconciler, 0);
}

// Perf events come out slowly and one by one, and cost the target until they have.
static bool can_open_window(const struct budget *budget) {
    const struct session *session = budget->session;
    return budget->ledger.window_credit_ns >= WINDOW_COST_NS &&
           !reconciler_is_busy(session->reconciler) &&
           (session->kernel.multi_links || !programs_wait_detached(session->programs, 0));
}

static void open_window(struct budget *budget) {
    work_meter_begin_window(&budget->ledger.meter, budget->session);
    each_throttled(row, &budget->ledger) catalog_suspend(budget->session->catalog, row, false);
    budget->window = WINDOW_OPENING;
}

static uint64_t tick(void *state) {
    struct budget *budget = state;
    struct ledger *ledger = &budget->ledger;
    struct reconciler *reconciler = budget->session->reconciler;
    if (!run_clock_is_counting(budget->session->clock))
        return UINT64_MAX;
    double debt_before_ns = -ledger->credit_ns;
    ledger_read(ledger);
    ledger_warn_of_cost(ledger);
    if (!ledger->budget)
        return UINT64_MAX;
    if ((ledger->credit_ns < 0 && throttle_more(budget, debt_before_ns)) ||
        (budget->throttled && budget->window != WINDOW_CLOSED && ledger->window_credit_ns < 0))
        close_window(budget);
    else if (budget->window == WINDOW_CLOSED && can_open_window(budget))
        open_window(budget);
    if (budget->window == WINDOW_OPENING &&
        reconciler_run(reconciler, clock_now_ns() + RECONCILER_SLICE_NS) &&
        !reconciler_has_failed(reconciler))
        enter_phase(budget, WINDOW_OPEN);
    bool is_timing = budget->throttled && budget->window != WINDOW_CLOSED &&
                     ledger->window_credit_ns < WINDOW_COST_NS;
    return is_timing ? URGENT_TICK_NS : BUDGET_TICK_NS;
}

// ---- Counting

// Forgets the past, so that a pause is no part of any gap.
static void restart(struct budget *budget) {
    struct ledger *ledger = &budget->ledger;
    work_meter_end_window(&ledger->meter);
    work_meter_read(&ledger->meter, budget->session, ledger->total_cost_ns);
    each_throttled(row, ledger) {
        struct estimate *estimate = &ledger->rows.items[row].estimate;
        estimate->since = ledger->meter.latest;
        estimate->window_calls = 0;
        estimate->out = budget->window != WINDOW_OPEN;
    }
}

static void settle(struct budget *budget) {
    struct ledger *ledger = &budget->ledger;
    ledger_read(ledger);
    ledger_warn_of_cost(ledger);
    work_meter_end_window(&ledger->meter);
    each_throttled(row, ledger) {
        estimate_settle(&ledger->rows.items[row].estimate, ledger->meter.latest);
        if (estimate_is_rough(&ledger->rows.items[row].estimate))
            warn(budget->session->journal,
                 "the throttled calls are shorter than their probes, so their estimates may be "
                 "many times off; for good ones, probe only longer functions");
    }
}

static void switch_counting(void *state, bool on) {
    (on ? restart : settle)(state);
}

static void reset(void *state) {
    ledger_reset(&((struct budget *)state)->ledger);
    restart(state);
}

static bool collect(void *state, struct stats *stats, struct ebprof_profile *profile) {
    const struct ledger *ledger = &((struct budget *)state)->ledger;
    each_throttled(index, ledger) {
        struct ebprof_row *row = stats_row(stats, index);
        struct counters counters = rows_counters(ledger->session->programs, index);
        if (!row)
            continue;
        row->throttled = true;
        row->estimated_calls =
            counters.entries + counter_rise(counter_rise(counters.warmup_calls, profile->warmup),
                                            (uint64_t)unseen_calls(ledger, index));
    }
    return settings_record_number(profile, "budget", ledger->budget * 100);
}

const struct feature budget_feature = {
    .open = open_budget,
    .close = close_budget,
    .tick = tick,
    .switch_counting = switch_counting,
    .reset = reset,
    .collect = collect,
};
