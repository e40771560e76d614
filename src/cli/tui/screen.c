// Lays the view out: three lines of status, the present tab, and a line of keys.
#include <curses.h>
#include <math.h>
#include <string.h>

#include "flame.h"
#include "view.h"

#define LEAST_HEIGHT_FOR_DETAILS 14
#define LEAST_DETAILS_HEIGHT 7
#define MOST_MESSAGE_LINES 3
#define COSTLY_PERCENT 10

static void draw_title(const struct view *view, struct pen pen) {
    const struct ebprof_profile *shown = view_source(view).profile;
    char state[128] = "starting ";
    if (shown && shown == view->interval)
        snprintf(state, sizeof(state), " last %s of %s ",
                 format_value(UNIT_NS, (double)shown->duration_ns).text,
                 format_value(UNIT_CLOCK, (double)view->whole->duration_ns).text);
    else if (shown)
        snprintf(state, sizeof(state), " %swhole run, %s ", view->paused ? "PAUSED  " : "",
                 format_value(UNIT_CLOCK, (double)shown->duration_ns).text);
    pen_text(&pen, STYLE_BAR, " ebprof  ");
    pen_left(&pen, pen.end - pen.x - text_columns(state), STYLE_BAR, view->title);
    pen_text(&pen, STYLE_BAR, state);
}

static void draw_cost(struct pen *pen, const struct ebprof_profile *profile) {
    bool knows_cpu = profile->target_cpu_ns > 0;
    double base_ns = (double)(knows_cpu ? profile->target_cpu_ns : profile->duration_ns);
    double percent = base_ns > 0 ? 100 * (double)profile->probe_cost_ns / base_ns : 0;
    pen_text(pen, STYLE_ACCENT, "probes cost ");
    pen_text(pen, percent >= COSTLY_PERCENT ? STYLE_BAD : STYLE_GOOD,
             format_value(UNIT_PERCENT, percent).text);
    pen_text(pen, STYLE_PLAIN, knows_cpu ? " of its CPU time  " : " of a CPU  ");
}

// Losses come first, so that they outlast everything else on a narrow screen.
static void draw_status(const struct view *view, struct pen pen) {
    const struct ebprof_profile *whole = view->whole, *shown = view_source(view).profile;
    if (!whole)
        return;
    double lost = 0, calls = 0;
    for (size_t i = 0; i < whole->lost.count; i++)
        lost += (double)whole->lost.items[i]->count;
    for (size_t i = 0; i < shown->functions.count; i++)
        calls += (double)shown->functions.items[i]->times.count;
    pen_text(&pen, STYLE_ACCENT, " lost ");
    pen_format(&pen, lost > 0 ? STYLE_BAD : STYLE_GOOD, "%s  ",
               format_value(UNIT_COUNT, lost).text);
    draw_cost(&pen, shown);
    if (whole->raw)
        pen_text(&pen, STYLE_WARNING, "raw times  ");
    if (shown->functions.count && shown->duration_ns)
        pen_fact(&pen, "calls/s", UNIT_COUNT, round(calls * 1e9 / (double)shown->duration_ns));
    if (whole->heap)
        pen_fact(&pen, "heap", UNIT_BYTES, (double)whole->heap->totals.live_bytes);
}

static void draw_tabs(struct view *view, struct pen pen) {
    size_t notes = view->whole ? view->whole->lost.count + view->whole->warnings.count : 0;
    for (enum tab tab = 0; tab < TAB_COUNT; tab++) {
        const char *title = view_pane(tab) ? view_pane(tab)->title : "Notes";
        bool present = tab == view->tab;
        pen_format(&pen, present ? STYLE_BAR : STYLE_ACCENT, " %d", tab + 1);
        if (present || pen.end >= 76)
            pen_format(&pen, present ? STYLE_BAR : STYLE_PLAIN, " %s ", title);
    }
    if (notes)
        pen_format(&pen, STYLE_WARNING, "(%zu) ", notes);
    if (view->filter[0])
        pen_format(&pen, STYLE_WARNING, " /%s", view->filter);
    if (view->trail.count)
        pen_format(&pen, STYLE_WARNING, " %s %s", glyph("↓", "in"), trail_last(&view->trail)->name);
    const struct table *table = view_table(view);
    char place[64];
    if (table && table->line_count && !view_pane(view->tab)->is_flame) {
        snprintf(place, sizeof(place), " %zu/%zu ", table->cursor + 1, table->line_count);
        if (text_columns(place) <= pen.end - pen.x)
            pen_right(&pen, pen.end - pen.x, STYLE_FAINT, place);
    }
}

static void draw_prompt(const struct view *view, struct pen pen) {
    static const char *const labels[] = {[PROMPT_FILTER] = " Filter: ",
                                         [PROMPT_MARK] = " Mark: ",
                                         [PROMPT_SAVE] = " Save as: ",
                                         [PROMPT_ADD] = " Time function: "};
    const char *tail = view->input;
    pen_text(&pen, STYLE_SORTED, labels[view->prompt]);
    pen_text(&pen, STYLE_PLAIN, " ");
    while (*tail && (text_columns(tail) >= pen.end - pen.x || (*tail & 0xc0) == 0x80))
        tail++;
    pen_text(&pen, STYLE_STRONG, tail);
    pen_text(&pen, STYLE_SELECTED, " ");
    if (!view->input[0])
        pen_text(&pen, STYLE_FAINT, view->suggestion);
}

static void draw_keys(const struct view *view, struct pen pen) {
    const struct {
        const char *key, *action;
    } keys[] = {
        {"?", view->helping ? "Back" : "Help"},
        {"q", "Quit"},
        {"c", "Callees"},
        {"b", view->trail.count ? "Back" : NULL},
        {"a", "Add"},
        {"/", "Filter"},
        {"<>", view->tab == TAB_SAMPLES ? NULL : "Sort"},
        {"i", view->whole_run ? "Interval" : "Whole"},
        {"p", view->paused ? "Resume" : "Pause"},
        {"r", "Reset"},
        {"m", "Mark"},
        {"s", "Save"},
        {"Enter", view->zoomed ? "Back" : "Details"},
        {"t", "Trend"},
    };
    int gap = pen.end >= 100 ? 2 : 1;
    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        if (!keys[i].action)
            continue;
        if ((int)(strlen(keys[i].key) + 1 + strlen(keys[i].action)) > pen.end - pen.x)
            break;
        pen_text(&pen, STYLE_STRONG, keys[i].key);
        pen_format(&pen, STYLE_SORTED, " %s", keys[i].action);
        pen_fill(&pen, pen.x + gap, STYLE_PLAIN, " ");
    }
}

// Takes lines from the bottom of `area`.
static struct sheet take_bottom(struct sheet *area, int height) {
    struct sheet part = *area;
    part.height = height < area->height ? height : area->height;
    area->height -= part.height;
    part.top += area->height;
    return part;
}

static void draw_message(struct sheet *area, const char *message) {
    struct sheet trial = {.width = area->width};
    sheet_paragraph(&trial, 1, STYLE_WARNING, message);
    int most = area->height >= LEAST_HEIGHT_FOR_DETAILS ? MOST_MESSAGE_LINES : 1;
    struct sheet sheet = take_bottom(area, trial.used < most ? trial.used : most);
    sheet_paragraph(&sheet, 1, STYLE_WARNING, message);
}

static void draw_details(struct view *view, struct sheet *sheet) {
    const struct entry *entry = table_selected(view_table(view));
    struct pane_source source = view_source(view);
    sheet_rule(sheet, entry->name);
    sheet->left++;
    sheet->width -= 2;
    view_pane(view->tab)->draw_details(sheet, entry, &source);
}

// Says at the right of line `y` that the sheet has more than it shows.
static void draw_overflow(const struct sheet *sheet, int y, const char *hint) {
    int end = sheet->left + sheet->width, width = text_columns(hint);
    struct pen pen = {.y = y, .x = end - width, .end = end};
    if (sheet->used - sheet->scroll > sheet->height && sheet->height > 1 && pen.x > width)
        pen_text(&pen, STYLE_SORTED, hint);
}

static void draw_pane(struct view *view, struct sheet area) {
    const struct pane *pane = view_pane(view->tab);
    struct table *table = view_table(view);
    struct pane_source source = view_source(view);
    bool roomy = area.height >= LEAST_HEIGHT_FOR_DETAILS;
    struct sheet summary = {.top = area.top, .left = 1, .width = area.width - 2};
    summary.height = roomy ? area.height / 4 : area.height > 4;
    if (source.profile && pane->draw_summary && summary.height)
        pane->draw_summary(&summary, &source);
    area.top += summary.used;
    area.height -= summary.used;

    if (roomy && !view->hides_details && table->line_count) {
        int height = (int)fmax(LEAST_DETAILS_HEIGHT, area.height * 0.4);
        int spare = area.height - (int)fmin((double)table->count + 2, area.height);
        struct sheet details = take_bottom(&area, (int)fmax(height, fmin(spare, 16)));
        draw_details(view, &details);
        draw_overflow(&details, details.top, " Enter: more ");
    }
    view->page = area.height > 2 ? area.height - 1 : 1;
    if (pane->is_flame)
        flame_draw(table, &area);
    else
        table_draw(table, &area, pane->has_trends ? view->trend : TREND_MEASURES);
    if (table->line_count)
        return;
    sheet_line(&area);
    sheet_paragraph(&area, 2, STYLE_PLAIN,
                    !source.profile ? "Waiting for the first figures."
                    : table->count  ? "Nothing matches the filter. Esc clears it."
                                    : pane->why_empty(source.profile));
}

static void draw_text(struct view *view, struct sheet *sheet) {
    if (view->helping)
        draw_help(sheet);
    else if (view->tab == TAB_NOTES)
        draw_notes(sheet, view);
    else
        draw_details(view, sheet);
}

static void draw_scrolled_text(struct view *view, struct sheet area) {
    struct sheet trial = {.width = area.width};
    draw_text(view, &trial);
    if (view->text_scroll > trial.used - area.height)
        view->text_scroll = trial.used > area.height ? trial.used - area.height : 0;
    view->page = area.height > 1 ? area.height - 1 : 1;
    area.scroll = view->text_scroll;
    draw_text(view, &area);
    draw_overflow(&area, area.top + area.height - 1, glyph(" more ↓ ", " more v "));
}

void view_draw(struct view *view) {
    struct sheet area = {.height = LINES, .width = COLS};
    erase();
    if (view->prompt != PROMPT_NONE || area.height > 5) {
        struct sheet footer = take_bottom(&area, 1);
        (view->prompt != PROMPT_NONE ? draw_prompt : draw_keys)(view, sheet_line(&footer));
    }
    if (view_message(view) && area.height > 1)
        draw_message(&area, view_message(view));
    draw_title(view, sheet_line(&area));
    draw_status(view, sheet_line(&area));
    if (area.height > 6)
        draw_tabs(view, sheet_line(&area));

    struct sheet body = {.top = area.used, .height = sheet_room(&area), .width = area.width};
    const struct table *table = view_table(view);
    if (table && table->line_count == 0)
        view->zoomed = false;
    if (body.height > 0 && (!table || view->helping || view->zoomed))
        draw_scrolled_text(view, body);
    else if (body.height > 0)
        draw_pane(view, body);
}
