#include "feature/python_calls/price.h"

#include <inttypes.h>

#include "base/clock.h"
#include "base/counter.h"
#include "ebprof/report.h"
#include "kernel/rows.h"
#include "session/catalog.h"

#define LEAST_MEASURED_NS (NS_PER_SECOND / 2)

enum { LEAST_CALLS = 100, HITS_PER_CALL = 2 };

static void tell_cost(const struct session *session) {
    char cost[32];
    ebprof_format_ns(HITS_PER_CALL * (double)calibration_hit_ns(session->calibration, TRAP_PYTHON),
                     cost, sizeof cost);
    inform(
        session->journal,
        "every Python call pays for two probes, about %s here, whether it is chosen or not; that "
        "is %s the times",
        cost, session->request->options.raw ? "left in" : "taken out of");
}

void price_tell(struct price *price, const struct session *session, bool is_over) {
    if (price->has_told_share)
        return;
    uint64_t calls = 0, cost_ns = 0;
    bool is_probed = false;
    for (uint32_t index = 0; index < catalog_row_count(session->catalog); index++) {
        const struct catalog_row *row = catalog_row(session->catalog, index);
        if (!row->is_interpreter)
            continue;
        struct counters counters = rows_counters(session->programs, index);
        calls += counters.entries;
        cost_ns += counters.cost_ns;
        is_probed |= row->probed;
    }
    if (is_probed && !price->has_told_cost) {
        tell_cost(session);
        price->has_told_cost = true;
    }
    if (is_over ? !calls
                : calls < LEAST_CALLS || run_clock_profiled_ns(session->clock) < LEAST_MEASURED_NS)
        return;
    price->has_told_share = true;
    // The kernel counts the time of a process that has ended too late to be read.
    uint64_t cpu_ns = counter_max(run_clock_cpu_ns(session->clock), cost_ns);
    char each[32];
    ebprof_format_ns(ratio_of((double)cost_ns, (double)calls), each, sizeof each);
    inform(session->journal,
           "the probes %s %.1f%% of the target's CPU time: %s for each of %" PRIu64
           " Python calls and resumptions",
           is_over ? "took" : "have so far taken", percent_of((double)cost_ns, (double)cpu_ns),
           each, calls);
}
