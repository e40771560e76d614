#include "feature/budget/ledger.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#include "base/counter.h"
#include "base/text.h"
#include "kernel/rows.h"

#define WARNING_SHARE 0.10
#define LEAST_JUDGED_NS 2e7 // Any less time says little about a share.

enum { NAMED_ROWS = 3 };

// Returns what the row has cost since the last reading.
static double read_row(struct ledger *ledger, uint32_t row, double fading) {
    struct row_account *account = &ledger->rows.items[row];
    struct counters counters = rows_counters(ledger->session->programs, row);
    double cost_ns = (double)(counters.cost_ns - account->cost_ns);
    uint64_t entries = counters.entries + counters.warmup_calls;
    account->recent_cost_ns = account->recent_cost_ns * fading + cost_ns;
    account->latest_calls = (double)(entries - account->entries);
    account->estimate.window_calls += account->latest_calls;
    account->cost_ns = counters.cost_ns;
    account->entries = entries;
    return cost_ns;
}

static void fill_buckets(struct ledger *ledger, double time_ns, double exact_ns,
                         double throttled_ns) {
    double allowed_ns = ledger->budget * time_ns;
    double most_ns = fmax(ledger->budget * MEMORY_NS, 3 * WINDOW_COST_NS);
    double windows_ns = ledger->is_removing ? 0 : throttled_ns;
    ledger->credit_ns = fmin(ledger->credit_ns + allowed_ns - exact_ns - throttled_ns, most_ns);
    ledger->credit_before_removals_ns =
        fmin(ledger->credit_before_removals_ns + allowed_ns - exact_ns - windows_ns, most_ns);
    double for_windows_ns = ledger->credit_ns < 0 ? allowed_ns / 2 : allowed_ns;
    ledger->window_credit_ns =
        fmin(ledger->window_credit_ns + for_windows_ns - windows_ns, WINDOW_COST_NS);
    ledger->exact_overspend = exact_ns > allowed_ns;
    ledger->throttled_overspend = throttled_ns > allowed_ns / 4;
}

// A target that mostly waits is slowed by the cost over the wall time.
void ledger_read(struct ledger *ledger) {
    const struct session *session = ledger->session;
    while (ledger->rows.count < catalog_row_count(session->catalog))
        if (!list_push(&ledger->rows, (struct row_account){0}))
            break;
    double wall_ns = (double)run_clock_profiled_ns(session->clock) - ledger->meter.latest.wall_ns;
    double fading = exp(-wall_ns / MEMORY_NS), budgeted_ns = 0, throttled_ns = 0;
    for (uint32_t index = CALIBRATION_ROWS_END; index < ledger->rows.count; index++) {
        const struct catalog_row *row = catalog_row(session->catalog, index);
        double cost_ns = row->label.kind == ROW_OF_GROUP ? 0 : read_row(ledger, index, fading);
        ledger->total_cost_ns += cost_ns;
        budgeted_ns += is_budgeted(ledger, row) ? cost_ns : 0;
        throttled_ns += is_throttled(ledger, index) ? cost_ns : 0;
    }
    double earlier_cpu_ns = ledger->meter.clock_ns;
    ledger->earlier_work = ledger->meter.latest;
    work_meter_read(&ledger->meter, session, ledger->total_cost_ns);
    double time_ns = fmax(ledger->meter.latest.wall_ns - ledger->earlier_work.wall_ns,
                          ledger->meter.clock_ns - earlier_cpu_ns);
    ledger->recent_ns = ledger->recent_ns * fading + time_ns;
    ledger->total_ns += time_ns;
    fill_buckets(ledger, time_ns, (budgeted_ns - throttled_ns) * UNSEEN_COST,
                 throttled_ns * UNSEEN_COST);
}

void ledger_shorten_memory(struct ledger *ledger) {
    double fading = fmin(ratio_of(LEAST_JUDGED_NS, ledger->recent_ns), 1);
    ledger->recent_ns *= fading;
    list_each (account, &ledger->rows)
        account->recent_cost_ns *= fading;
}

void ledger_reset(struct ledger *ledger) {
    list_each (account, &ledger->rows)
        *account = (struct row_account){0};
    ledger->credit_ns = ledger->credit_before_removals_ns = ledger->budget * MEMORY_NS;
    ledger->total_cost_ns = ledger->total_ns = ledger->recent_ns = 0;
}

static bool is_among(const struct ledger *ledger, uint32_t index, enum row_choice among) {
    const struct catalog_row *row = catalog_row(ledger->session->catalog, index);
    return among == BUDGETED_ROWS ? is_budgeted(ledger, row) : among == ANY_ROWS || !row->essential;
}

uint32_t ledger_costliest(const struct ledger *ledger, enum row_choice among, double below_ns,
                          double *sum_ns) {
    uint32_t best = NO_ROW;
    double best_ns = 0;
    *sum_ns = 0;
    for (uint32_t row = CALIBRATION_ROWS_END; row < ledger->rows.count; row++) {
        double cost_ns = ledger->rows.items[row].recent_cost_ns;
        if (is_throttled(ledger, row) || !is_among(ledger, row, among))
            continue;
        *sum_ns += cost_ns;
        if (cost_ns > best_ns && cost_ns < below_ns)
            best = row, best_ns = cost_ns;
    }
    return best;
}

static void name_costliest(const struct ledger *ledger, char *names, size_t size) {
    double sum_ns, below_ns = INFINITY;
    for (size_t i = 0, used = 0; i < NAMED_ROWS && used < size; i++) {
        uint32_t index = ledger_costliest(ledger, ANY_ROWS, below_ns, &sum_ns);
        below_ns = ledger->rows.items[index].recent_cost_ns;
        if (index == NO_ROW || (i && below_ns < sum_ns / 20))
            break;
        const struct catalog_row *row = catalog_row(ledger->session->catalog, index);
        used += (size_t)snprintf(names + used, size - used, "%s%.100s%s", i ? ", " : "",
                                 row->label.name, strlen(row->label.name) > 100 ? "..." : "");
        // Every allocator has functions of the same names.
        if (row->essential && row->label.path && used < size)
            used += (size_t)snprintf(names + used, size - used, " [%.40s]",
                                     text_file_name(row->label.path));
    }
}

void ledger_warn_of_cost(struct ledger *ledger) {
    if (ledger->has_warned || ledger->recent_ns < LEAST_JUDGED_NS)
        return;
    double sum_ns, throttleable_ns, budgeted_ns;
    uint32_t costliest = ledger_costliest(ledger, ANY_ROWS, INFINITY, &sum_ns);
    ledger_costliest(ledger, INESSENTIAL_ROWS, INFINITY, &throttleable_ns);
    ledger_costliest(ledger, BUDGETED_ROWS, INFINITY, &budgeted_ns);
    if (sum_ns - budgeted_ns <= WARNING_SHARE * ledger->recent_ns)
        return;
    ledger->has_warned = true;
    char names[400] = "";
    name_costliest(ledger, names, sizeof names);
    warn(ledger->session->journal,
         "the probes take over 10%% of the target's time, most of it in %s; %s", names,
         throttleable_ns * 2 < sum_ns
             ? "--budget leaves the heap exact, but --heap-sample makes its stacks cheaper"
         : catalog_row(ledger->session->catalog, costliest)->is_interpreter
             ? "--budget 2 would hold that to 2%, and --sample needs no probes"
             : "--budget 2 would hold that to 2%, or leave them out with -x");
}

// It has had the interpreter's windows, and no calls in any but the last.
static void follow(struct ledger *ledger, uint32_t index, const struct catalog_row *interpreter) {
    struct row_account *account = &ledger->rows.items[index];
    const struct row_account *leader = &ledger->rows.items[interpreter->index];
    double calls = (double)account->entries;
    catalog_suspend(ledger->session->catalog, index, true);
    catalog_suspend(ledger->session->catalog, index, interpreter->suspended);
    account->gaps = leader->estimate.out;
    account->estimate = leader->estimate;
    account->estimate.settled_calls = 0;
    account->estimate.window_calls = calls;
    account->estimate.last_window_calls = leader->estimate.out ? calls : 0;
}

size_t ledger_follow_interpreter(struct ledger *ledger) {
    const struct catalog *catalog = ledger->session->catalog;
    const struct catalog_row *interpreter = NULL;
    size_t count = 0;
    for (uint32_t index = 0; index < ledger->rows.count; index++) {
        const struct catalog_row *row = catalog_row(catalog, index);
        if (row->is_interpreter && is_throttled(ledger, index))
            interpreter = row;
        if (!interpreter || !row->is_python || is_throttled(ledger, index))
            continue;
        follow(ledger, index, interpreter);
        count++;
        for (uint32_t span = 0; span < MAX_SPANS; span++) {
            uint32_t span_row = catalog_span_row(catalog, span);
            if (!((row->spans_begun | row->spans_ended) >> span & 1) ||
                is_throttled(ledger, span_row))
                continue;
            follow(ledger, span_row, interpreter);
            count++;
        }
    }
    return count;
}
