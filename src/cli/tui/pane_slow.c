// The slowest calls of the run.
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "causes.h"
#include "pane.h"

enum { DURATION = 1, OFF_CPU, AT, PID, TID, COLUMNS };

static const struct column columns[COLUMNS] = {
    {.title = "function"},
    [DURATION] = {"took", UNIT_NS, 1},
    [OFF_CPU] = {"off CPU", UNIT_NS, 2},
    [AT] = {"at", UNIT_CLOCK, 3},
    [PID] = {"pid", UNIT_ID, 5},
    [TID] = {"thread", UNIT_ID, 4},
};

static void fill(struct table *table, const struct pane_source *source) {
    const struct ebprof_profile *profile = source->profile;
    for (size_t i = 0; i < profile->slow_calls.count; i++) {
        const struct ebprof_call *call = profile->slow_calls.items[i];
        const struct ebprof_row *row = call->span ? NULL : profile->functions.items[call->function];
        struct entry entry = {
            .id = id_mix(id_mix(call->at_ns, (uint64_t)call->tid), call->function),
            .subject = call,
            .name = row ? row->name : call->span,
            .place = row ? NULL : "span",
            .object = row ? row->object : NULL,
            .causes = call->has_causes ? call->causes : NULL,
            .tag = call->category,
            .throttled = row && row->throttled,
            .doubtful = row && row->doubtful && row->costliest_beneath.count,
            .stack = &call->stack,
            .parent = NO_ENTRY,
            .cells[DURATION] = (double)call->duration_ns,
            .cells[OFF_CPU] = call->has_off_cpu ? (double)call->off_cpu_ns : NAN,
            .cells[AT] = (double)call->at_ns,
            .cells[PID] = call->pid,
            .cells[TID] = call->tid,
        };
        if (!table_add(table, &entry))
            return;
    }
}

static const char *why_empty(const struct ebprof_profile *profile) {
    return profile->slow_ns ? "No call has been that slow."
                            : "Slow calls are not being recorded. Press o to start.";
}

static void draw_summary(struct sheet *sheet, const struct pane_source *source) {
    const struct ebprof_profile *profile = source->profile;
    if (!profile->slow_ns)
        return;
    double count = 0;
    bool partial = false;
    for (size_t i = 0, functions = profile->functions.count; i < functions + profile->spans.count;
         i++) {
        const struct ebprof_row *row =
            i < functions ? profile->functions.items[i] : profile->spans.items[i - functions];
        count += (double)row->slow_calls;
        partial |= row->throttled;
    }
    struct pen pen = sheet_line(sheet);
    pen_fact(&pen, "over", UNIT_NS, (double)profile->slow_ns);
    pen_fact(&pen, "calls", UNIT_COUNT, count);
    pen_fact(&pen, "kept", UNIT_COUNT, (double)profile->slow_calls.count);
    if (partial)
        pen_text(&pen, STYLE_WARNING, "~ partial");
}

static void draw_registers(struct sheet *sheet, const struct ebprof_call *call) {
    struct pen pen = sheet_line(sheet);
    for (size_t i = 0; i < COUNT_OF(call->arguments); i++) {
        if (!(call->known_arguments & 1U << i))
            continue;
        if (pen.end - pen.x < (int)sizeof("arg1 0x0123456789abcdef"))
            pen = sheet_line(sheet);
        pen_format(&pen, STYLE_ACCENT, "arg%zu ", i + 1);
        pen_format(&pen, STYLE_PLAIN, "%#" PRIx64 " ", call->arguments[i]);
    }
}

static void draw_parameters(struct sheet *sheet, const struct ebprof_call *call) {
    struct pen pen = sheet_line(sheet);
    for (size_t i = 0; i < call->parameters.count; i++) {
        const struct ebprof_parameter *parameter = call->parameters.items[i];
        if (i && pen.end - pen.x < (int)(strlen(parameter->name) + strlen(parameter->value) + 2))
            pen = sheet_line(sheet);
        pen_format(&pen, STYLE_ACCENT, "%s ", parameter->name);
        pen_format(&pen, STYLE_PLAIN, "%s ", parameter->value);
    }
}

static void draw_details(struct sheet *sheet, const struct entry *entry,
                         const struct pane_source *source) {
    const struct ebprof_call *call = entry->subject;
    if (call->has_causes)
        draw_causes(sheet, call->causes);
    if (!source->zoomed)
        draw_waits(sheet, call, false);
    struct pen pen = sheet_line(sheet);
    pen_text(&pen, STYLE_ACCENT, "thread ");
    pen_format(&pen, STYLE_STRONG, "%d %s  ", call->tid,
               call->thread_name ? call->thread_name : "");
    if (call->has_result) {
        pen_text(&pen, STYLE_ACCENT, "returned ");
        pen_format(&pen, STYLE_STRONG, "%#" PRIx64, call->result);
    }
    if (call->text) {
        pen = sheet_line(sheet);
        pen_text(&pen, STYLE_PLAIN, call->text);
    }
    if (call->parameters.count)
        draw_parameters(sheet, call);
    else if (call->known_arguments)
        draw_registers(sheet, call);
    draw_stack(sheet, &call->stack);
    if (source->zoomed)
        draw_waits(sheet, call, true);
}

const struct pane slow_pane = {
    .title = "Slow calls",
    .columns = columns,
    .column_count = COLUMNS,
    .first_sort = DURATION,
    .feature = EBPROF_SWITCH_SLOW_CALLS,
    .fill = fill,
    .why_empty = why_empty,
    .draw_summary = draw_summary,
    .draw_details = draw_details,
};
