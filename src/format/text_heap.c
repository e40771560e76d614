// The text report's part on the heap.
#include <inttypes.h>
#include <string.h>

#include "base/counter.h"
#include "format/text.h"
#include "model/histogram.h"
#include "model/layout.h"
#include "model/profile.h"

enum {
    SITES_IN_REPORT = 10,
    SITES_IN_SUMMARY = 3,
    SITE_FRAMES = 16,
    FUNCTIONS_IN_REPORT = 20,
    PARTS_IN_REPORT = 20,
    TIMELINE_ROWS = 10,
    TIMELINE_BAR = 40,
};

static const char *live_word(const struct output *output) {
    return output->profile->targets_exited ? "leaked" : "still live";
}

static void write_totals(struct output *output) {
    const struct ebprof_heap_totals *totals = &output->profile->heap->totals;
    uint64_t ns = counter_rise(output->profile->heap->absent_ns, output->profile->duration_ns);
    text_title(output, "Heap: %s %s in %" PRIu64 " blocks; peak %s, mean %s",
               in_bytes((double)totals->live_bytes).text, live_word(output), totals->live_blocks,
               in_bytes((double)totals->peak_bytes).text,
               in_bytes((double)totals->mean_bytes).text);
    put_line(output, "  %" PRIu64 " allocations (%s/s) of %s (%s/s); %" PRIu64 " frees (%s/s)",
             totals->allocations, in_amount(per_second((double)totals->allocations, ns)).text,
             in_bytes((double)totals->allocated_bytes).text,
             in_bytes(per_second((double)totals->allocated_bytes, ns)).text, totals->frees,
             in_amount(per_second((double)totals->frees, ns)).text);
    if (totals->failed || totals->unknown_frees || !output->profile->interval)
        put_line(output,
                 "  %" PRIu64 " failed; %" PRIu64
                 " frees of unknown blocks (older than the attach, or freed twice)",
                 totals->failed, totals->unknown_frees);
    if (output->profile->runs > 1)
        put_line(output, "  The peak and the mean are the sums of the runs' own.");
    text_losses(output, true);
}

static void add_spread(struct table *table, const struct ebprof_histogram *histogram,
                       struct short_text (*in_unit)(double), const char *name, const char *remark) {
    if (histogram->count == 0)
        return;
    table_count(table, "count", histogram->count);
    table_cell(table, "min", in_unit((double)histogram->min).text);
    table_cell(table, "median", in_unit((double)histogram_quantile(histogram, 0.5)).text);
    table_cell(table, "p99", in_unit((double)histogram_quantile(histogram, 0.99)).text);
    table_cell(table, "max", in_unit((double)histogram->max).text);
    table_name(table, 0, name, remark);
}

static void add_latency(struct table *table, const struct ebprof_row *row) {
    const char *file = row->object ? object_name(row->object) : NULL;
    struct output *output = table->output;
    const char *owner =
        row->allocator && file   ? output_format(output, " [%s in %s]", row->allocator, file)
        : row->allocator || file ? output_format(output, " [%s]", row->allocator ?: file)
                                 : "";
    add_spread(table, &row->times, in_time, row->name,
               output_format(output, " latency%s%s", owner,
                             row->too_short ? " (median too short to resolve)" : ""));
}

static void write_spreads(struct output *output) {
    const struct ebprof_heap *heap = output->profile->heap;
    struct table table = {.output = output};
    add_spread(&table, &heap->totals.sizes, in_bytes, "size", NULL);
    add_spread(&table, &heap->totals.lifetimes, in_time, "lifetime", NULL);
    list_each (allocator, &heap->allocators) {
        const struct ebprof_heap_totals *totals = &(*allocator)->totals;
        if (!(*allocator)->separate)
            continue;
        add_spread(&table, &totals->sizes, in_bytes, (*allocator)->name, " size");
        add_spread(&table, &totals->lifetimes, in_time, (*allocator)->name, " lifetime");
    }
    list_each (row, &heap->latencies)
        add_latency(&table, *row);
    if (table.rows.count > 0)
        fputc('\n', output->stream);
    table_end(&table, "of");
}

static void write_allocators(struct output *output) {
    struct table table = {.output = output};
    bool brief = output->profile->interval;
    list_each (item, &output->profile->heap->allocators) {
        const struct ebprof_heap_totals *totals = &(*item)->totals;
        if (brief && !((*item)->separate && (totals->allocations || totals->frees)))
            continue;
        table_count(&table, "allocations", totals->allocations);
        table_count(&table, "frees", totals->frees);
        table_cell(&table, "allocated", in_bytes((double)totals->allocated_bytes).text);
        table_cell(&table, "live", in_bytes((double)totals->live_bytes).text);
        table_count(&table, "blocks", totals->live_blocks);
        table_spare(&table, 1);
        table_cell(&table, "peak", in_bytes((double)totals->peak_bytes).text);
        table_count(&table, "failed", totals->failed);
        table_spare(&table, 2);
        table_count(&table, "unknown", totals->unknown_frees);
        table_spare(&table, 3);
        table_name(&table, 0, (*item)->name, (*item)->separate ? " (counted apart)" : NULL);
    }
    if (table.rows.count > 0 && !brief)
        fputc('\n', output->stream);
    table_end(&table, "allocator");
}

static void add_site(struct table *table, const struct ebprof_heap_site *site, bool by_live) {
    const struct ebprof_profile *profile = table->output->profile;
    const struct ebprof_allocator *apart = site_counted_apart(profile->heap, site);
    const struct ebprof_heap_totals *whole = apart ? &apart->totals : &profile->heap->totals;
    double share = by_live
                       ? percent_of((double)site->live_bytes, (double)whole->live_bytes)
                       : percent_of((double)site->allocated_bytes, (double)whole->allocated_bytes);
    table_cell(table, by_live ? "live" : "allocated",
               in_bytes((double)(by_live ? site->live_bytes : site->allocated_bytes)).text);
    table_cell(table, "share", in_percent(share).text);
    if (by_live) {
        table_count(table, "blocks", site->live_blocks);
        table_cell(table, "mean age", in_time((double)site->mean_age_ns).text);
    }
    table_count(table, "allocations", site->allocations);
    table_cell(table, by_live ? "allocated" : "live",
               in_bytes((double)(by_live ? site->allocated_bytes : site->live_bytes)).text);
    table_spare(table, 1);
    table_count(table, "short-lived", site->short_lived);
    table_spare(table, by_live ? 2 : 0);
    bool by_frame = profile->interval && site->stack.frames.count > 0;
    const char *name = by_frame ? site->stack.frames.items[0]->function : site->allocator;
    table_name(table, 0,
               site->label ? output_format(table->output, "%s [%s]", name, site->label) : name,
               site->growing ? " (growing)" : NULL);
    if (!profile->interval)
        text_stack(table, &site->stack, SITE_FRAMES);
}

// Sites come largest first by live bytes. One that keeps growing is worth a place further down.
static void write_live_sites(struct output *output) {
    const struct ebprof_profile *profile = output->profile;
    struct table table = {.output = output};
    size_t limit = text_limit(output, SITES_IN_REPORT, SITES_IN_SUMMARY), shown = 0, live = 0;
    list_each (site, &profile->heap->sites) {
        if ((*site)->live_blocks == 0)
            continue;
        live++;
        if (shown < limit || ((*site)->growing && !output->options->top && shown < 2 * limit)) {
            add_site(&table, *site, true);
            shown++;
        }
    }
    if (shown > 0 && !profile->interval) {
        text_note_rest(&table, live - shown, "sites");
        text_title(output, "Sites by bytes %s:", live_word(output));
    }
    table_end(&table, "site");
}

// Takes places in the heap's list, which break ties.
static int compare_allocated(const void *left, const void *right) {
    struct ebprof_heap_site *const *a = pointer_at(left), *const *b = pointer_at(right);
    return ORDER_OF((*b)->allocated_bytes, (*a)->allocated_bytes) ?: ORDER_OF(a, b);
}

// Those that freed nothing are all in the table of live sites.
static void write_busy_sites(struct output *output) {
    const struct ebprof_heap *heap = output->profile->heap;
    LIST(struct ebprof_heap_site **) sites = {0};
    list_each (site, &heap->sites)
        if ((*site)->allocations > (*site)->live_blocks)
            output->failed |= !list_push(&sites, site);
    list_sort(&sites, compare_allocated);
    struct table table = {.output = output};
    size_t shown = counter_min(sites.count, text_limit(output, SITES_IN_REPORT, 0));
    for (size_t i = 0; i < shown; i++)
        add_site(&table, *sites.items[i], false);
    text_note_rest(&table, sites.count - shown, "sites");
    if (shown > 0)
        text_title(output, "Sites whose blocks get freed, by bytes (short-lived: within %s):",
                   in_time((double)heap->short_lived_ns).text);
    table_end(&table, "site");
    list_free(&sites);
}

static void write_functions(struct output *output) {
    const struct ebprof_profile *profile = output->profile;
    const struct ebprof_heap *heap = profile->heap;
    struct table table = {.output = output};
    size_t shown = counter_min(heap->functions.count, text_limit(output, FUNCTIONS_IN_REPORT, 0));
    for (size_t i = 0; i < shown; i++) {
        const struct ebprof_heap_function *inside = heap->functions.items[i];
        const struct ebprof_row *row = profile->functions.items[inside->function];
        double bytes = (double)inside->allocated_bytes;
        table_count(&table, "allocations", inside->allocations);
        table_cell(&table, "allocated", in_bytes(bytes).text);
        table_cell(&table, "share",
                   in_percent(percent_of(bytes, (double)heap->totals.allocated_bytes)).text);
        double entries = (double)row->times.count + (double)row->unfinished + (double)row->untimed;
        table_cell(&table, "per call", entries > 0 ? in_bytes(bytes / entries).text : "-");
        table_name(&table, 0, row->name,
                   row->throttled ? " ~ (partial: only the calls seen)" : NULL);
    }
    text_note_rest(&table, heap->functions.count - shown, "functions");
    if (shown > 0)
        text_title(output, "Allocated inside probed functions:");
    table_end(&table, "function");
}

static void add_part(struct table *table, const struct ebprof_heap_part *part) {
    struct output *output = table->output;
    table_cell(table, "live", in_bytes((double)part->live_bytes).text);
    table_count(table, "blocks", part->live_blocks);
    table_spare(table, 2);
    table_cell(table, "peak", in_bytes((double)part->peak_bytes).text);
    table_count(table, "allocations", part->allocations);
    table_cell(table, "allocated", in_bytes((double)part->allocated_bytes).text);
    table_spare(table, 1);
    table_cell(table, "lifetime", part->frees ? in_time((double)part->mean_lifetime_ns).text : "-");
    table_cell(table, "longest", part->frees ? in_time((double)part->max_lifetime_ns).text : "-");
    table_spare(table, 3);
    table_name(table, 0,
               part->function ? output_format(output, "%s[%s]", part->function, part->key)
                              : part->key,
               part->allocator ? output_format(output, " (%.40s)", part->allocator) : NULL);
}

static void write_parts(struct output *output, const void *list, const char *title,
                        const char *heading) {
    struct pointers parts = pointers_at(list);
    struct table table = {.output = output};
    size_t shown = counter_min(parts.count, text_limit(output, PARTS_IN_REPORT, 0));
    for (size_t i = 0; i < shown; i++)
        add_part(&table, parts.items[i]);
    text_note_rest(&table, parts.count - shown, "rows");
    if (shown > 0)
        text_title(output, "%s", title);
    table_end(&table, heading);
}

static void write_timeline(struct output *output) {
    const struct ebprof_heap *heap = output->profile->heap;
    size_t count = heap->timeline.count, rows = counter_min(count, TIMELINE_ROWS);
    if (count < 2)
        return;
    uint64_t top = 0;
    list_each (point, &heap->timeline)
        top = counter_max(top, counter_max((*point)->peak_bytes, (*point)->live_bytes));
    struct table table = {.output = output};
    for (size_t row = 0; row < rows; row++) {
        size_t end = (row + 1) * count / rows;
        const struct ebprof_heap_point *last = heap->timeline.items[end - 1];
        uint64_t peak = last->live_bytes;
        for (size_t i = row * count / rows; i < end; i++)
            peak = counter_max(peak, heap->timeline.items[i]->peak_bytes);
        char bar[TIMELINE_BAR + 1] = "|";
        memset(bar + 1, '-', (size_t)(ratio_of((double)peak, (double)top) * (TIMELINE_BAR - 1)));
        memset(bar + 1, '#',
               (size_t)(ratio_of((double)last->live_bytes, (double)top) * (TIMELINE_BAR - 1)));
        table_cell(&table, "at", in_time((double)last->at_ns).text);
        table_cell(&table, "live", in_bytes((double)last->live_bytes).text);
        table_cell(&table, "peak", in_bytes((double)peak).text);
        table_name(&table, 0, bar, NULL);
    }
    text_title(output, "Live memory over time:");
    table_end(&table, "# live, - peak");
}

void text_write_heap(struct output *output) {
    const struct ebprof_heap *heap = output->profile->heap;
    if (!heap)
        return;
    write_totals(output);
    write_allocators(output);
    if (output->profile->interval) {
        write_live_sites(output);
        return;
    }
    write_parts(output, &heap->labels, "Memory by label:", "label");
    write_parts(output, &heap->categories, "Memory allocated inside each category:", "category");
    write_spreads(output);
    if (heap->sample_bytes > 0)
        text_title(output, "The sites are estimates, from one stack per %s (--heap-sample).",
                   in_bytes((double)heap->sample_bytes).text);
    write_live_sites(output);
    write_busy_sites(output);
    write_functions(output);
    write_timeline(output);
}
