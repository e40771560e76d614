#include "ratchet.h"

#include <inttypes.h>

#include "base/counter.h"
#include "base/list.h"
#include "base/table.h"
#include "base/text.h"

enum { MOST_COUNTERS = 6 + EBPROF_CAUSES };

// The counters of one set of labels. Rows with the same labels are served as their sum. A peak
// outlasts its absence from a snapshot, since Prometheus compares across the gap.
struct peak {
    uint64_t most[MOST_COUNTERS], sum[MOST_COUNTERS];
    uint64_t *counters[MOST_COUNTERS]; // Of one of those rows, in the snapshot in hand.
    UT_hash_handle hh;
    char labels[];
};

// Takes over `labels`.
static bool note(struct ratchet *ratchet, char *labels, uint64_t *const counters[MOST_COUNTERS]) {
    struct peak *peak = NULL;
    if (labels)
        HASH_FIND_STR(ratchet->peaks, labels, peak);
    if (labels && !peak && (peak = calloc(1, sizeof *peak + strlen(labels) + 1))) {
        memcpy(peak->labels, labels, strlen(labels) + 1);
        HASH_ADD_STR(ratchet->peaks, labels, peak);
        if (!table_added(peak)) {
            free(peak);
            peak = NULL;
        }
    }
    free(labels);
    for (size_t i = 0; peak && i < MOST_COUNTERS && counters[i]; i++) {
        counter_add(&peak->sum[i], *counters[i]);
        peak->counters[i] = counters[i];
    }
    return peak;
}

#define COUNTERS(...) ((uint64_t *[MOST_COUNTERS]){__VA_ARGS__})
#define OF_CAUSES(first)                                                                   \
    (first), (first) + 1, (first) + 2, (first) + 3, (first) + 4, (first) + 5, (first) + 6, \
        (first) + 7
#define OF_ROW(row)                                                                      \
    COUNTERS(&(row)->times.count, &(row)->total_ns, &(row)->self_ns, &(row)->slow_calls, \
             &(row)->untimed, &(row)->sampled_ns, OF_CAUSES((row)->causes))
#define OF_HEAP(totals)                                                         \
    COUNTERS(&(totals).allocations, &(totals).frees, &(totals).allocated_bytes, \
             &(totals).unknown_frees, &(totals).failed)

static bool note_row(struct ratchet *ratchet, const char *kind, struct ebprof_row *row) {
    const char *object = text_file_name(row->object ?: "");
    bool ok = note(ratchet, text_format("%s/%s:%" PRIu64 "/%s", kind, object, row->line, row->name),
                   OF_ROW(row));
    list_each (category, &row->categories)
        ok = ok && note(ratchet,
                        text_format("category/%s:%" PRIu64 "/%s\n%s", object, row->line, row->name,
                                    (*category)->name),
                        OF_ROW(*category));
    return ok;
}

static bool note_heap_part(struct ratchet *ratchet, struct ebprof_heap_part *part) {
    return note(
        ratchet,
        text_format("part/%s\n%s\n%s", part->allocator ?: "", part->function ?: "", part->key),
        COUNTERS(&part->allocations, &part->allocated_bytes));
}

static bool note_profile(struct ratchet *ratchet, struct ebprof_profile *profile) {
    bool ok =
        note(ratchet, strdup("run"), COUNTERS(&profile->duration_ns, &profile->probe_cost_ns));
    list_each (row, &profile->functions)
        ok = ok && note_row(ratchet, "function", *row);
    list_each (row, &profile->groups)
        ok = ok && note_row(ratchet, "group", *row);
    list_each (row, &profile->spans)
        ok = ok && note_row(ratchet, "span", *row);
    list_each (loss, &profile->lost)
        ok =
            ok && note(ratchet, text_format("lost/%s", (*loss)->reason), COUNTERS(&(*loss)->count));
    list_each (sample, &profile->samples)
        ok = ok &&
             note(ratchet, text_format("sampled/%d", (*sample)->cause), COUNTERS(&(*sample)->ns));
    if (!profile->heap)
        return ok;
    list_each (each, &profile->heap->allocators)
        ok = ok && note(ratchet, text_format("heap/%s", (*each)->name), OF_HEAP((*each)->totals));
    list_each (label, &profile->heap->labels)
        ok = ok && note_heap_part(ratchet, *label);
    list_each (category, &profile->heap->categories)
        ok = ok && note_heap_part(ratchet, *category);
    return ok && note(ratchet, strdup("heap"), OF_HEAP(profile->heap->totals));
}

bool ratchet_apply(struct ratchet *ratchet, struct ebprof_profile *profile) {
    if (ratchet->started_unix_ns != profile->started_unix_ns)
        ratchet_clear(ratchet);
    ratchet->started_unix_ns = profile->started_unix_ns;
    bool ok = note_profile(ratchet, profile);
    table_each (peak, ratchet->peaks)
        for (size_t i = 0; i < MOST_COUNTERS && peak->counters[i]; i++) {
            peak->most[i] = counter_max(peak->most[i], peak->sum[i]);
            *peak->counters[i] += peak->most[i] - peak->sum[i];
            peak->counters[i] = NULL;
            peak->sum[i] = 0;
        }
    return ok;
}

void ratchet_clear(struct ratchet *ratchet) {
    table_free(ratchet->peaks, free);
}
