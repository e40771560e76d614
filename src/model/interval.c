// What happened between two snapshots of one run.
#include "base/counter.h"
#include "base/list.h"
#include "model/combine.h"
#include "model/profile.h"
#include "model/record.h"

// Only the sites and parts that hold the most are carried over, since a summary shows no more.
enum { MOST_SITES = 10, MOST_PARTS = 100 };

// The record as it was in the earlier snapshot; `none` if it is new.
static const void *earlier_self(struct index *earlier, const void *record, const void *none) {
    size_t place = index_find(earlier, record);
    return place == LOOKUP_NONE ? none : pointers_at(earlier->list).items[place];
}

// Rows seldom move, and their place tells namesakes in one object apart.
static const struct ebprof_row *earlier_row(struct index *earlier, const struct ebprof_row *row,
                                            size_t place) {
    static const struct ebprof_row none;
    struct pointers rows = pointers_at(earlier->list);
    const struct ebprof_row *same = place < rows.count ? rows.items[place] : NULL;
    if (same && name_compare(same->name, row->name) == 0 &&
        name_compare(same->object, row->object) == 0)
        return same;
    return earlier_self(earlier, row, &none);
}

// Appends the difference to a list, and returns it; NULL when out of memory.
static void *push_difference(const struct layout *layout, void *list, const void *earlier,
                             const void *later) {
    void *record = records_push(layout, list);
    return record && record_subtract(layout, record, earlier, later) ? record : NULL;
}

static bool subtract_shares(struct ebprof_row *row, const struct ebprof_row *earlier,
                            const struct ebprof_row *later) {
    static const struct ebprof_share none;
    struct index index = INDEX(&share_layout, &earlier->processes, KEY_IN_RUN);
    bool ok = true;
    list_each (share, &later->processes) {
        const struct ebprof_share *before = earlier_self(&index, *share, &none);
        if ((*share)->calls > before->calls)
            ok = ok && push_difference(&share_layout, &row->processes, before, *share);
    }
    return index_end(&index, NULL) && ok;
}

static bool subtract_rows(void *list, const void *earlier, const void *later);

static bool subtract_row(void *list, const struct ebprof_row *earlier,
                         const struct ebprof_row *later) {
    struct ebprof_row *row = push_difference(&row_layout, list, earlier, later);
    if (!row)
        return false;
    row->last_ns = row->times.count ? later->last_ns : 0;
    row->estimated_calls = counter_max(row->estimated_calls, row->times.count);
    row->estimated_total_ns = counter_max(
        counter_rise(row_true_total_ns(earlier), row_true_total_ns(later)), row->total_ns);
    return subtract_rows(&row->categories, &earlier->categories, &later->categories) &&
           subtract_shares(row, earlier, later);
}

// Each argument is the address of a list of rows.
static bool subtract_rows(void *list, const void *earlier, const void *later) {
    struct index index = INDEX(&row_layout, earlier, KEY_IN_RUN);
    struct pointers rows = pointers_at(later);
    bool ok = true;
    for (size_t i = 0; ok && i < rows.count; i++)
        ok = subtract_row(list, earlier_row(&index, rows.items[i], i), rows.items[i]);
    return index_end(&index, NULL) && ok;
}

// A row that the earlier snapshot lacks was absent for all of that one's time.
static void settle_absences(struct ebprof_profile *profile, const struct ebprof_profile *earlier) {
    for (size_t i = earlier->functions.count; i < profile->functions.count; i++) {
        struct ebprof_row *row = profile->functions.items[i];
        row->absent_ns = counter_rise(earlier->duration_ns, row->absent_ns);
    }
    if (profile->heap && !earlier->heap)
        profile->heap->absent_ns = counter_rise(earlier->duration_ns, profile->heap->absent_ns);
}

static bool subtract_site(struct ebprof_heap *heap, const struct ebprof_heap *earlier,
                          const struct ebprof_heap_site *later) {
    struct ebprof_heap_site before = {0};
    list_each (known, &earlier->sites) {
        if (name_compare((*known)->allocator, later->allocator) == 0 &&
            name_compare((*known)->label, later->label) == 0 &&
            stack_compare(&(*known)->stack, &later->stack) == 0) {
            before = **known;
            break;
        }
    }
    struct ebprof_heap_site *site = push_difference(&site_layout, &heap->sites, &before, later);
    if (site)
        site->mean_age_ns = later->mean_age_ns;
    return site;
}

// Each of the last three is the address of a list.
static bool subtract_parts(const struct layout *layout, void *list, const void *earlier,
                           const void *later) {
    static const struct ebprof_heap_part none;
    struct index index = INDEX(layout, earlier, KEY_IN_RUN);
    struct pointers parts = pointers_at(later);
    bool ok = true;
    for (size_t i = 0; ok && i < parts.count && i < MOST_PARTS; i++)
        ok = push_difference(layout, list, earlier_self(&index, parts.items[i], &none),
                             parts.items[i]);
    return index_end(&index, NULL) && ok;
}

static bool subtract_heap(struct ebprof_profile *profile, const struct ebprof_heap *earlier,
                          const struct ebprof_heap *later) {
    static const struct ebprof_heap none;
    earlier = earlier ? earlier : &none;
    struct ebprof_heap *heap = profile->heap = calloc(1, sizeof *heap);
    bool ok = heap && record_subtract(&heap_layout, heap, earlier, later) &&
              subtract_rows(&heap->latencies, &earlier->latencies, &later->latencies) &&
              subtract_parts(&heap_label_layout, &heap->labels, &earlier->labels, &later->labels) &&
              subtract_parts(&heap_category_layout, &heap->categories, &earlier->categories,
                             &later->categories);
    struct index index = INDEX(&allocator_layout, &earlier->allocators, KEY_IN_RUN);
    list_each (each, &later->allocators)
        ok = ok &&
             push_difference(&allocator_layout, &heap->allocators,
                             earlier_self(&index, *each, &(struct ebprof_allocator){0}), *each);
    for (size_t i = 0; ok && i < later->sites.count && i < MOST_SITES; i++)
        ok = subtract_site(heap, earlier, later->sites.items[i]);
    return index_end(&index, NULL) && ok;
}

// Samples that differ only in their addresses count as one, under the first of them.
static bool subtract_samples(struct ebprof_profile *profile, const struct ebprof_profile *earlier,
                             const struct ebprof_profile *later) {
    struct index index = INDEX(&sample_layout, &later->samples, KEY_ACROSS_RUNS);
    size_t count = later->samples.count;
    uint64_t *rises = calloc(count + 1, sizeof *rises);
    bool ok = rises;
    for (size_t i = 0; ok && i < count; i++) {
        size_t place = index_find(&index, later->samples.items[i]);
        if (place < count)
            counter_add(&rises[place], later->samples.items[i]->ns);
    }
    for (size_t i = 0; ok && i < earlier->samples.count; i++) {
        size_t place = index_find(&index, earlier->samples.items[i]);
        if (place < count)
            rises[place] = counter_rise(earlier->samples.items[i]->ns, rises[place]);
    }
    for (size_t i = 0; ok && i < count; i++) {
        struct ebprof_sample sample = *later->samples.items[i];
        sample.ns = rises[i];
        ok = sample.ns == 0 || records_push_copy(&sample_layout, &profile->samples, &sample);
    }
    free(rises);
    return index_end(&index, NULL) && ok;
}

// After a loss in the heap, live memory stays wrong, so every interval reports the whole count.
static bool subtract_loss(struct ebprof_profile *profile, const struct ebprof_profile *earlier,
                          const struct ebprof_loss *later) {
    uint64_t before = loss_touches_heap(later) ? 0 : profile_lost(earlier, later->reason);
    return profile_add_loss(profile, later->reason, counter_rise(before, later->count),
                            later->advice);
}

// Copies the records of the list `later` that the list `earlier` lacks.
static bool copy_new(const struct layout *layout, void *list, const void *earlier,
                     const void *later) {
    struct index index = INDEX(layout, earlier, KEY_IN_RUN);
    struct pointers records = pointers_at(later);
    bool ok = true;
    list_each (record, &records)
        if (index_find(&index, *record) == LOOKUP_NONE)
            ok = ok && records_push_copy(layout, list, *record);
    return index_end(&index, NULL) && ok;
}

struct ebprof_profile *profile_interval(const struct ebprof_profile *earlier,
                                        const struct ebprof_profile *later) {
    struct ebprof_profile start = {0};
    // After a reset the later snapshot holds only new counts, though its warnings are old.
    if (earlier && earlier->started_unix_ns != later->started_unix_ns) {
        start.warnings = earlier->warnings;
        earlier = NULL;
    }
    earlier = earlier ? earlier : &start;

    struct ebprof_profile *profile = profile_new();
    if (!profile)
        return NULL;
    profile->interval = true;
    bool ok = record_subtract(&profile_layout, profile, earlier, later) &&
              subtract_rows(&profile->functions, &earlier->functions, &later->functions) &&
              subtract_rows(&profile->groups, &earlier->groups, &later->groups) &&
              subtract_rows(&profile->spans, &earlier->spans, &later->spans) &&
              subtract_samples(profile, earlier, later) &&
              (!later->heap || subtract_heap(profile, earlier->heap, later->heap)) &&
              copy_new(&slow_call_layout, &profile->slow_calls, &earlier->slow_calls,
                       &later->slow_calls) &&
              copy_new(&mark_layout, &profile->marks, &earlier->marks, &later->marks) &&
              copy_new(NULL, &profile->warnings, &earlier->warnings, &later->warnings);
    list_each (loss, &later->lost)
        ok = ok && subtract_loss(profile, earlier, *loss);
    list_each (target, &later->targets)
        ok = ok && records_push_copy(&target_layout, &profile->targets, *target);
    if (!ok) {
        profile_free(profile);
        return NULL;
    }
    settle_absences(profile, earlier);
    profile_finish(profile);
    return profile;
}
