// The heap's totals, its timeline, and the sites that allocate.
#include <math.h>
#include <string.h>

#include "chart.h"
#include "pane.h"

enum { LIVE = 1, BLOCKS, AGE, ALLOCATIONS, ALLOCATED, SHORT_LIVED, COLUMNS };

static const struct column columns[COLUMNS] = {
    {.title = "site"},
    [LIVE] = {"live", UNIT_BYTES, 1},
    [BLOCKS] = {"blocks", UNIT_COUNT, 3},
    [AGE] = {"age", UNIT_NS, 4},
    [ALLOCATIONS] = {"allocs", UNIT_COUNT, 2},
    [ALLOCATED] = {"allocated", UNIT_BYTES, 2},
    [SHORT_LIVED] = {"brief", UNIT_PERCENT, 5},
};

static uint64_t site_id(const struct ebprof_heap_site *site) {
    uint64_t id = id_mix_text(id_mix_text(0, site->allocator), site->label ?: "");
    list_each (frame, &site->stack.frames)
        id = id_mix(id_mix_text(id, (*frame)->function), (*frame)->address);
    return id;
}

static void fill(struct table *table, const struct pane_source *source) {
    const struct ebprof_heap *heap = source->profile->heap;
    for (size_t i = 0; heap && i < heap->sites.count; i++) {
        const struct ebprof_heap_site *site = heap->sites.items[i];
        double allocations = (double)site->allocations;
        struct entry entry = {
            .id = site_id(site),
            .subject = site,
            .name = site->stack.frames.count
                        ? site->stack.frames.items[first_shown_frame(&site->stack)]->function
                        : "(no stack)",
            .tag = site->label ?: (site->growing ? "growing" : NULL),
            .stack = &site->stack,
            .names_callers = true,
            .parent = NO_ENTRY,
            .cells[LIVE] = (double)site->live_bytes,
            .cells[BLOCKS] = (double)site->live_blocks,
            .cells[AGE] = site->live_blocks ? (double)site->mean_age_ns : NAN,
            .cells[ALLOCATIONS] = allocations,
            .cells[ALLOCATED] = (double)site->allocated_bytes,
            .cells[SHORT_LIVED] =
                site->allocations ? 100 * (double)site->short_lived / allocations : NAN,
        };
        if (!table_add(table, &entry))
            return;
    }
}

static const char *why_empty(const struct ebprof_profile *profile) {
    return profile->heap ? "Nothing has been allocated yet."
                         : "The heap is not being profiled. Press o to start.";
}

static void draw_totals(struct pen *pen, const struct ebprof_heap_totals *totals) {
    pen_fact(pen, "live", UNIT_BYTES, (double)totals->live_bytes);
    pen_fact(pen, "peak", UNIT_BYTES, (double)totals->peak_bytes);
    pen_fact(pen, "allocs", UNIT_COUNT, (double)totals->allocations);
    pen_fact(pen, "frees", UNIT_COUNT, (double)totals->frees);
    if (totals->failed)
        pen_fact(pen, "failed", UNIT_COUNT, (double)totals->failed);
    pen_fact(pen, "allocated", UNIT_BYTES, (double)totals->allocated_bytes);
    pen_fact(pen, "unknown frees", UNIT_COUNT, (double)totals->unknown_frees);
}

static void draw_summary(struct sheet *sheet, const struct pane_source *source) {
    const struct ebprof_heap *heap = source->profile->heap;
    if (!heap)
        return;
    struct pen pen = sheet_line(sheet);
    if (heap->sample_bytes)
        pen_text(&pen, STYLE_WARNING, "sites are estimates  ");
    draw_totals(&pen, &heap->totals);
    for (size_t i = 0; i < heap->allocators.count && sheet_room(sheet) > 0; i++) {
        const struct ebprof_allocator *allocator = heap->allocators.items[i];
        if (!allocator->separate || !allocator->totals.allocations)
            continue;
        pen = sheet_line(sheet);
        pen_format(&pen, STYLE_PLAIN, "%s: ", allocator->name);
        draw_totals(&pen, &allocator->totals);
    }
    chart_heap(sheet, sheet_room(sheet), source->profile);
}

static void draw_label(struct sheet *sheet, const struct ebprof_heap *heap,
                       const struct ebprof_heap_site *site) {
    for (size_t i = 0; i < heap->labels.count; i++) {
        const struct ebprof_heap_part *label = heap->labels.items[i];
        if (strcmp(label->key, site->label) != 0 ||
            strcmp(label->allocator ?: "", site->allocator) != 0)
            continue;
        struct pen pen = sheet_line(sheet);
        pen_format(&pen, STYLE_PLAIN, "all with the label %s: ", label->key);
        pen_fact(&pen, "live", UNIT_BYTES, (double)label->live_bytes);
        pen_fact(&pen, "peak", UNIT_BYTES, (double)label->peak_bytes);
        pen_fact(&pen, "lifetime", UNIT_NS, label->frees ? (double)label->mean_lifetime_ns : NAN);
    }
}

static void draw_details(struct sheet *sheet, const struct entry *entry,
                         const struct pane_source *source) {
    const struct ebprof_heap_site *site = entry->subject;
    struct pen pen = sheet_line(sheet);
    pen_format(&pen, STYLE_STRONG, "%s  ", site->allocator);
    pen_fact(&pen, source->profile->targets_exited ? "leaked" : "still live", UNIT_BYTES,
             entry->cells[LIVE]);
    pen_fact(&pen, "mean size", UNIT_BYTES, entry->cells[ALLOCATED] / entry->cells[ALLOCATIONS]);
    pen_fact(&pen, "mean age", UNIT_NS, entry->cells[AGE]);
    if (site->label)
        draw_label(sheet, source->profile->heap, site);
    draw_stack(sheet, &site->stack);
}

const struct pane heap_pane = {
    .title = "Heap",
    .columns = columns,
    .column_count = COLUMNS,
    .first_sort = LIVE,
    .feature = EBPROF_SWITCH_HEAP,
    .fill = fill,
    .why_empty = why_empty,
    .draw_summary = draw_summary,
    .draw_details = draw_details,
};
