#include "causes.h"

#include <math.h>
#include <string.h>

#include "pane.h"

static const char *const letters[EBPROF_CAUSES] = {
    [EBPROF_CAUSE_CPU] = "C",       [EBPROF_CAUSE_CPU_QUEUE] = "Q", [EBPROF_CAUSE_LOCK] = "L",
    [EBPROF_CAUSE_DISK] = "D",      [EBPROF_CAUSE_IO] = "I",        [EBPROF_CAUSE_SLEEP] = "S",
    [EBPROF_CAUSE_SUSPENDED] = "P", [EBPROF_CAUSE_OTHER] = "O",
};

enum style cause_style(enum ebprof_cause cause) {
    return (enum style)(STYLE_CAUSES + (int)cause);
}

static double total_of(const uint64_t causes[EBPROF_CAUSES]) {
    double total = 0;
    for (int cause = 0; cause < EBPROF_CAUSES; cause++)
        total += (double)causes[cause];
    return total;
}

// The edges are rounded, not the widths, so that the parts always fill the bar.
void draw_cause_bar(struct pen *pen, int width, const uint64_t causes[EBPROF_CAUSES]) {
    struct pen bar = *pen;
    double total = total_of(causes), sum = 0;
    bar.selected = false;
    for (int cause = 0; total > 0 && cause < EBPROF_CAUSES; cause++) {
        sum += (double)causes[cause];
        int end = pen->x + (int)lround(width * sum / total);
        if (bar.x < end)
            pen_text(&bar, cause_style(cause), letters[cause]);
        pen_fill(&bar, end, cause_style(cause), draw_has_colour() ? " " : letters[cause]);
    }
    int end = pen->x + width;
    pen->x = bar.x;
    pen_fill(pen, end, STYLE_PLAIN, " ");
}

// Goes on to a new line if the name and `figures` do not fit on this one.
static void draw_key(struct sheet *sheet, struct pen *pen, enum ebprof_cause cause,
                     const char *figures) {
    const char *name = ebprof_cause_name(cause);
    if (pen->x > sheet->left && pen->x + 3 + text_columns(name) + text_columns(figures) > pen->end)
        *pen = sheet_line(sheet);
    pen_text(pen, cause_style(cause), letters[cause]);
    pen_format(pen, STYLE_ACCENT, " %s ", name);
    pen_text(pen, STYLE_STRONG, figures);
    pen_fill(pen, pen->x + 2, STYLE_PLAIN, " ");
}

void draw_causes(struct sheet *sheet, const uint64_t causes[EBPROF_CAUSES]) {
    double total = total_of(causes);
    if (total == 0)
        return;
    uint64_t left[EBPROF_CAUSES];
    memcpy(left, causes, sizeof(left));
    for (struct pen pen = sheet_line(sheet);;) {
        int most = 0;
        for (int cause = 1; cause < EBPROF_CAUSES; cause++)
            most = left[cause] > left[most] ? cause : most;
        if (!left[most])
            return;
        double ns = (double)left[most];
        struct short_text figures = short_format("%s %s", format_value(UNIT_NS, ns).text,
                                                 format_value(UNIT_PERCENT, 100 * ns / total).text);
        draw_key(sheet, &pen, most, figures.text);
        left[most] = 0;
    }
}

void draw_cause_key(struct sheet *sheet) {
    struct pen pen = sheet_line(sheet);
    for (int cause = 0; cause < EBPROF_CAUSES; cause++)
        draw_key(sheet, &pen, cause, "");
}

// The program's part of a stack, along the rest of a line.
static void draw_callers(struct pen *pen, const struct ebprof_stack *stack) {
    const char *joint = "in";
    list_each (frame, &stack->frames) {
        bool has_caller = frame + 1 < stack->frames.items + stack->frames.count;
        if (is_kernel_frame(*frame) || (*frame)->in_interpreter ||
            (has_caller && is_in_libc(frame[0]->object) && is_in_libc(frame[1]->object)))
            continue;
        pen_format(pen, STYLE_FAINT, "%s ", joint);
        pen_text(pen, STYLE_PLAIN, (*frame)->function);
        joint = " <";
    }
}

static void draw_place(struct sheet *sheet, struct pen *pen, const struct ebprof_stack *stack,
                       bool whole) {
    if (whole)
        draw_stack(sheet, stack);
    else
        draw_callers(pen, stack);
}

void draw_waits(struct sheet *sheet, const struct ebprof_call *call, bool whole) {
    list_each (each, &call->waits) {
        const struct ebprof_wait *wait = *each;
        const struct ebprof_waker *waker = wait->waker;
        if (whole)
            sheet_line(sheet);
        struct pen pen = sheet_line(sheet);
        pen_format(&pen, STYLE_ACCENT, "waited ");
        pen_format(&pen, STYLE_STRONG, "%s ", format_value(UNIT_NS, (double)wait->ns).text);
        pen_text(&pen, cause_style(wait->cause), ebprof_cause_name(wait->cause));
        pen_text(&pen, STYLE_PLAIN, " ");
        draw_place(sheet, &pen, &wait->stack, whole);
        if (!waker)
            continue;
        pen = sheet_line(sheet);
        pen_text(&pen, STYLE_ACCENT, "  woken by ");
        pen_format(&pen, STYLE_STRONG, "%s %d/%d ", waker->thread_name ? waker->thread_name : "",
                   waker->pid, waker->tid);
        draw_place(sheet, &pen, &waker->stack, whole);
    }
}
