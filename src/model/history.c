#include "model/history.h"

#include <inttypes.h>
#include <string.h>

#include "base/counter.h"
#include "base/table.h"
#include "base/text.h"
#include "model/histogram.h"
#include "model/track.h"

// The rows with the most time have the most points, and the others share the spare ones.
enum { MOST_POINTS = 128, FEWEST_POINTS = 4, FAVOURED_ROWS = 32, SPARE_POINTS = 8192 };

struct followed_row {
    char *key;
    struct ebprof_row *row; // In the snapshot that is being noted; NULL if that lacks it.
    struct ebprof_histogram seen;
    uint64_t recorded_ns;
    struct track track;
    UT_hash_handle hh;
};

struct history {
    uint64_t started_unix_ns, duration_ns;
    struct track all;
    struct followed_row *rows;
};

// What one snapshot adds to the one before.
struct step {
    uint64_t duration_ns, length_ns, end_ns;
    struct ebprof_histogram of_functions;
    LIST(struct followed_row *) rows;
};

struct history *history_new(void) {
    return calloc(1, sizeof(struct history));
}

static void followed_free(struct followed_row *followed) {
    histogram_clear(&followed->seen);
    track_clear(&followed->track);
    free(followed->key);
    free(followed);
}

static void history_clear(struct history *history) {
    track_clear(&history->all);
    table_free(history->rows, followed_free);
    *history = (struct history){0};
}

void history_free(struct history *history) {
    if (history)
        history_clear(history);
    free(history);
}

// Rows come and go, so each is known by its name, under the key of its list or of its owner.
static struct followed_row *follow(struct history *history, const char *under,
                                   const struct ebprof_row *row) {
    struct followed_row *followed;
    char *key = NULL;
    size_t namesakes = 0;
    do {
        free(key);
        key = text_format("%s\n%s:%" PRIu64 "\n%zu %s", under, row->object ?: "", row->line,
                          namesakes++, row->name);
        if (!key)
            return NULL;
        HASH_FIND_STR(history->rows, key, followed);
    } while (followed && followed->row);
    if (followed || !(followed = calloc(1, sizeof *followed))) {
        free(key);
        return followed;
    }
    followed->key = key;
    HASH_ADD_KEYPTR(hh, history->rows, key, strlen(key), followed);
    if (table_added(followed))
        return followed;
    followed_free(followed);
    return NULL;
}

// A category was recorded whenever its `owner` was; any other row is its own. `sum` may be NULL.
static bool note_row(const struct history *history, struct step *step,
                     struct followed_row *followed, const struct ebprof_row *owner,
                     struct ebprof_histogram *sum) {
    uint64_t recorded_ns = counter_rise(owner->absent_ns, step->duration_ns);
    uint64_t length_ns =
        counter_min(counter_rise(followed->recorded_ns, recorded_ns), step->length_ns);
    followed->recorded_ns = recorded_ns;
    if (followed->track.count == 0 &&
        !track_begin_idle(&followed->track, &history->all, recorded_ns - length_ns))
        return false;
    uint64_t at_ns = step->end_ns - (owner->removed ? step->length_ns : length_ns);
    const struct ebprof_histogram *now = &followed->row->times;
    struct ebprof_histogram rise = {0};
    bool ok = histogram_subtract(&rise, &followed->seen, now) &&
              track_add(&followed->track, at_ns, length_ns, &rise) &&
              (!sum || histogram_add(sum, &rise)) && list_push(&step->rows, followed);
    histogram_clear(&rise);
    if (now->count == followed->seen.count)
        return ok;
    histogram_clear(&followed->seen);
    return ok && histogram_add(&followed->seen, now);
}

static bool note_categories(struct history *history, struct step *step,
                            const struct followed_row *owner) {
    list_each (category, &owner->row->categories) {
        if ((*category)->times.count == 0)
            continue;
        struct followed_row *followed = follow(history, owner->key, *category);
        if (!followed)
            return false;
        followed->row = *category;
        if (!note_row(history, step, followed, owner->row, NULL))
            return false;
    }
    return true;
}

static bool note_rows(struct history *history, struct step *step, const char *kind,
                      struct ebprof_row *const *rows, size_t count, struct ebprof_histogram *sum) {
    for (size_t i = 0; i < count; i++) {
        if (rows[i]->times.count == 0)
            continue;
        struct followed_row *followed = follow(history, kind, rows[i]);
        if (!followed)
            return false;
        followed->row = rows[i];
        if (!note_row(history, step, followed, rows[i], sum) ||
            !note_categories(history, step, followed))
            return false;
    }
    return true;
}

static int by_falling_total(const void *left, const void *right) {
    const struct followed_row *const *a = left, *const *b = right;
    return ORDER_OF((*b)->row->total_ns, (*a)->row->total_ns);
}

static bool shrink_tracks(struct history *history, struct step *step) {
    size_t others = counter_max(counter_rise(FAVOURED_ROWS, step->rows.count), 1);
    size_t share = counter_min(counter_max(SPARE_POINTS / others, FEWEST_POINTS), MOST_POINTS);
    bool ok = track_shrink(&history->all, MOST_POINTS);
    list_sort(&step->rows, by_falling_total);
    for (size_t i = 0; i < step->rows.count; i++)
        ok &= track_shrink(&step->rows.items[i]->track, i < FAVOURED_ROWS ? MOST_POINTS : share);
    return ok;
}

bool history_note(struct history *history, struct ebprof_profile *snapshot, uint64_t skipped_ns) {
    if (snapshot->started_unix_ns != history->started_unix_ns) {
        history_clear(history);
        history->started_unix_ns = snapshot->started_unix_ns;
    }
    struct step step = {.duration_ns = snapshot->duration_ns,
                        .length_ns = counter_rise(history->duration_ns, snapshot->duration_ns),
                        .end_ns = snapshot->duration_ns + skipped_ns};
    history->duration_ns = snapshot->duration_ns;
    table_each (followed, history->rows)
        followed->row = NULL;
    bool ok =
        note_rows(history, &step, "function", snapshot->functions.items, snapshot->functions.count,
                  &step.of_functions) &&
        note_rows(history, &step, "group", snapshot->groups.items, snapshot->groups.count, NULL) &&
        note_rows(history, &step, "span", snapshot->spans.items, snapshot->spans.count, NULL) &&
        track_add(&history->all, step.end_ns - step.length_ns, step.length_ns,
                  &step.of_functions) &&
        shrink_tracks(history, &step);
    table_remove_if(history->rows, followed, ok && !followed->row, followed_free);
    histogram_clear(&step.of_functions);
    list_free(&step.rows);
    return ok;
}

bool history_fill(struct history *history, struct ebprof_profile *snapshot, uint64_t skipped_ns) {
    bool ok =
        history_note(history, snapshot, skipped_ns) &&
        (snapshot->functions.count == 0 || track_to_points(&history->all, &snapshot->history));
    table_each (followed, history->rows)
        ok = ok && track_to_points(&followed->track, &followed->row->history);
    return ok;
}
