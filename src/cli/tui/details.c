// What the panes show of a selected row or stack.
#include <math.h>
#include <string.h>

#include "causes.h"
#include "chart.h"
#include "pane.h"

#define ZOOMED_CHART_HEIGHT 10
#define VALUE_WIDTH 9
#define LEAST_SPLIT_WIDTH 72

bool is_kernel_frame(const struct ebprof_frame *frame) {
    return frame->object && strcmp(frame->object, EBPROF_KERNEL_OBJECT) == 0;
}

size_t first_shown_frame(const struct ebprof_stack *stack) {
    size_t first = 0;
    while (first + 1 < stack->frames.count && stack->frames.items[first]->in_interpreter)
        first++;
    return first;
}

bool is_in_libc(const char *object) {
    static const char *const prefixes[] = {"libc.", "libc-", "libpthread", "ld-musl"};
    for (size_t i = 0; object && i < COUNT_OF(prefixes); i++)
        if (text_starts_with(text_file_name(object), prefixes[i]))
            return true;
    return false;
}

void draw_stack(struct sheet *sheet, const struct ebprof_stack *stack) {
    for (size_t i = 0; i < stack->frames.count; i++) {
        const struct ebprof_frame *frame = stack->frames.items[i];
        if (frame->in_interpreter)
            continue;
        struct pen pen = sheet_line(sheet);
        pen_format(&pen, STYLE_FAINT, "%3zu ", i);
        pen_text(&pen, STYLE_PLAIN, frame->function);
        if (frame->file)
            pen_format(&pen, STYLE_FAINT, "  %s:%u", text_file_name(frame->file), frame->line);
        else if (frame->object)
            pen_format(&pen, STYLE_FAINT, "  %s", text_file_name(frame->object));
    }
    if (!stack->complete)
        sheet_paragraph(sheet, 4, STYLE_WARNING, "The stack is cut short here.");
}

static void add_count(struct pen *pen, const char *label, uint64_t count) {
    if (count)
        pen_fact(pen, label, UNIT_COUNT, (double)count);
}

static void draw_stats(struct sheet *sheet, const struct ebprof_row *row,
                       const struct ebprof_profile *profile) {
    struct pen pen = sheet_line(sheet);
    if (row->times.count) {
        pen_fact(&pen, "min", UNIT_NS, (double)row->times.min);
        pen_fact(&pen, "median", UNIT_NS, (double)row->median_ns);
        pen_fact(&pen, "+-", UNIT_NS, (double)row->uncertainty_ns);
        pen_fact(&pen, "p99", UNIT_NS, (double)row->p99_ns);
        pen_fact(&pen, "max", UNIT_NS, (double)row->times.max);
        pen_fact(&pen, "mean", UNIT_NS, row->mean_ns);
        pen_fact(&pen, "p90", UNIT_NS, (double)row->p90_ns);
        pen_fact(&pen, "last", UNIT_NS, (double)row->last_ns);
    } else {
        pen_text(&pen, STYLE_FAINT,
                 profile->interval ? "No call returned in this interval."
                                   : "No call has been timed.");
    }

    pen = sheet_line(sheet);
    if (row->since_ns)
        pen_fact(&pen, "since", UNIT_CLOCK, (double)row->since_ns);
    if (row->too_short)
        pen_text(&pen, STYLE_WARNING, "* too short to resolve  ");
    add_count(&pen, "estimated calls", row->throttled ? row->estimated_calls : 0);
    add_count(&pen, "untimed", row->untimed);
    add_count(&pen, "unfinished", row->unfinished);
    add_count(&pen, "warm-up", row->warmup_calls);
    add_count(&pen, "slow", row->slow_calls);
    if (row->has_value) {
        pen_fact(&pen, "value", UNIT_COUNT, row->value_sum);
        pen_fact(&pen, "value/s", UNIT_COUNT, row->value_per_second);
    }
    if (profile->root) {
        pen_fact(&pen, "of root", UNIT_PERCENT, row->root_elapsed_percent);
        pen_fact(&pen, "per loop", UNIT_NS, row->elapsed_ns_per_loop);
        if (row->parallelism > 1)
            pen_fact(&pen, "threads", UNIT_COUNT, row->parallelism);
        pen_fact(&pen, "calls/loop", UNIT_COUNT, row->calls_per_loop);
    }
    pen_fact(&pen, "of wall time", UNIT_PERCENT, row->wall_percent);
    pen_fact(&pen, "probes cost", UNIT_NS, (double)row->probe_cost_ns);
    if (row->costliest_beneath.count) {
        pen = sheet_line(sheet);
        pen_text(&pen, STYLE_WARNING, "For truer times, leave out (-x) what it calls:");
        list_each (name, &row->costliest_beneath)
            pen_format(&pen, STYLE_PLAIN, "  %s", *name);
    }
}

// A name and as many of the values as leave it room.
static void draw_part(struct sheet *sheet, enum style style, const char *name,
                      const struct short_text *values, int count) {
    struct pen pen = sheet_line(sheet);
    if (pen.y < 0)
        return;
    while (count > 1 && sheet->width - count * VALUE_WIDTH < 12)
        count--;
    pen_left(&pen, (int)fmin(sheet->width - count * VALUE_WIDTH, 40), style, name);
    for (int i = 0; i < count; i++)
        pen_right(&pen, VALUE_WIDTH, style, values[i].text);
}

static void draw_categories(struct sheet *sheet, const struct ebprof_row *row) {
    static const struct short_text titles[] = {{"calls"}, {"median"}, {"total"},
                                               {"p99"},   {"max"},    {"value"}};
    int count = (int)COUNT_OF(titles) - !row->has_value;
    if (row->categories.count)
        draw_part(sheet, STYLE_ACCENT, row->throttled ? "category ~" : "category", titles, count);
    for (size_t i = 0; i < row->categories.count; i++) {
        const struct ebprof_row *part = row->categories.items[i];
        bool timed = part->times.count > 0;
        const struct short_text values[] = {
            format_value(UNIT_COUNT, (double)part->times.count),
            format_value(UNIT_NS, timed ? (double)part->median_ns : NAN),
            format_value(UNIT_NS, (double)part->total_ns),
            format_value(UNIT_NS, timed ? (double)part->p99_ns : NAN),
            format_value(UNIT_NS, timed ? (double)part->times.max : NAN),
            format_value(UNIT_COUNT, part->value_sum),
        };
        draw_part(sheet, STYLE_PLAIN, part->name, values, count);
    }
}

static void draw_processes(struct sheet *sheet, const struct ebprof_row *row) {
    static const struct short_text titles[] = {{"pid"}, {"calls"}, {"total"}, {"self"}};
    if (row->processes.count)
        draw_part(sheet, STYLE_ACCENT, row->throttled ? "process ~" : "process", titles,
                  COUNT_OF(titles));
    list_each (share, &row->processes) {
        const struct short_text values[] = {
            format_value(UNIT_ID, (*share)->pid),
            format_value(UNIT_COUNT, (double)(*share)->calls),
            format_value(UNIT_NS, (double)(*share)->total_ns),
            format_value(UNIT_NS, (double)(*share)->self_ns),
        };
        draw_part(sheet, STYLE_PLAIN, (*share)->comm, values, COUNT_OF(values));
    }
}

static void draw_everything(struct sheet *sheet, const struct ebprof_row *row) {
    chart_histogram(sheet, ZOOMED_CHART_HEIGHT, &row->times, UNIT_NS);
    sheet_line(sheet);
    sheet_paragraph(sheet, 0, STYLE_STRONG, row->name);
    sheet_paragraph(sheet, 0, STYLE_FAINT, row->object);
    sheet_paragraph(sheet, 0, STYLE_FAINT, row->method);
    for (size_t i = 0; i < row->members.count; i++)
        sheet_paragraph(sheet, 2, STYLE_PLAIN, row->members.items[i]);
    sheet_line(sheet);
    draw_categories(sheet, row);
    draw_processes(sheet, row);
}

void draw_row_details(struct sheet *sheet, const struct entry *entry,
                      const struct pane_source *source) {
    const struct ebprof_row *row = entry->subject;
    draw_stats(sheet, row, source->profile);
    if (row->has_causes)
        draw_causes(sheet, row->causes);
    if (source->zoomed) {
        draw_everything(sheet, row);
        return;
    }
    struct sheet chart = *sheet, parts = *sheet;
    if ((row->categories.count || row->processes.count) && sheet->width >= LEAST_SPLIT_WIDTH) {
        chart.width = sheet->width / 2 - 2;
        parts.left += sheet->width / 2;
        parts.width -= sheet->width / 2;
        draw_categories(&parts, row);
        draw_processes(&parts, row);
    }
    chart_histogram(&chart, sheet_room(&chart), &row->times, UNIT_NS);
    sheet->used = parts.used > chart.used ? parts.used : chart.used;
}
