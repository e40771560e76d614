#include "trend.h"

#include <string.h>

#include "base/list.h"

static void append(struct trend *trend, const struct ebprof_row *row, double duration_ns) {
    const double values[TREND_MEASURES] = {
        [TREND_CALLS] = (double)row->times.count / duration_ns,
        [TREND_TIME] = (double)row->total_ns / duration_ns,
        [TREND_P99] = (double)row->p99_ns,
    };
    bool full = trend->count == TREND_LENGTH;
    if (!full)
        trend->count++;
    for (int measure = 0; measure < TREND_MEASURES; measure++) {
        float *series = trend->values[measure];
        if (full)
            memmove(series, series + 1, (TREND_LENGTH - 1) * sizeof(*series));
        series[trend->count - 1] = (float)values[measure];
    }
}

// Out of memory, the newest rows go without a trend.
static void note_rows(struct trend_list *list, struct ebprof_row *const *rows, size_t count,
                      double duration_ns) {
    while (list->count < count && list_push(list, (struct trend){0}))
        continue;
    for (size_t i = 0; i < count && i < list->count; i++)
        append(&list->items[i], rows[i], duration_ns);
}

void trends_note(struct trends *trends, const struct ebprof_profile *whole,
                 const struct ebprof_profile *interval) {
    if (whole->started_unix_ns != trends->started_unix_ns)
        trends_clear(trends);
    trends->started_unix_ns = whole->started_unix_ns;
    if (!interval || interval->duration_ns == 0 || whole->duration_ns == trends->noted_ns)
        return;
    double ns = (double)interval->duration_ns;
    trends->noted_ns = whole->duration_ns;
    note_rows(&trends->functions, interval->functions.items, interval->functions.count, ns);
    note_rows(&trends->groups, interval->groups.items, interval->groups.count, ns);
    note_rows(&trends->spans, interval->spans.items, interval->spans.count, ns);
}

void trends_clear(struct trends *trends) {
    free(trends->functions.items);
    free(trends->groups.items);
    free(trends->spans.items);
    memset(trends, 0, sizeof(*trends));
}
