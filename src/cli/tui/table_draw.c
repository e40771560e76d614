// Fits a table's columns to the screen, and draws its lines.
#include <sys/param.h>

#include "causes.h"
#include "chart.h"
#include "pane.h"
#include "table.h"

#define SHORT_TREND 8
#define TREND_RANK 3 // The causes and the trend get their room before the columns of this rank.
#define CAUSES_WIDTH 11

struct layout {
    int widths[MAX_COLUMNS]; // 0 for a column that is left out.
    int causes_width, trend_width;
    enum trend_measure trend;
};

static int column_width(const struct column *column) {
    static const int by_unit[] = {[UNIT_COUNT] = 8,   [UNIT_NS] = 9, [UNIT_BYTES] = 10,
                                  [UNIT_PERCENT] = 7, [UNIT_ID] = 8, [UNIT_CLOCK] = 9};
    return MAX(text_columns(column->title) + 2, by_unit[column->unit]);
}

static bool has_causes(const struct table *table) {
    list_each (entry, table)
        if (entry->causes)
            return true;
    return false;
}

// The sorted column always shows, and names keep a fair part of the screen.
static struct layout fit(const struct table *table, int width, enum trend_measure trend) {
    struct layout layout = {.trend = trend};
    int name_share = trend == TREND_MEASURES ? width * 2 / 5 : width / 4;
    int least_name = name_share > 16 ? name_share : MIN(16, width / 2);
    int room = width - least_name;
    for (int rank = 0; rank < MAX_COLUMNS; rank++) {
        if (rank == TREND_RANK && room > CAUSES_WIDTH && has_causes(table)) {
            layout.causes_width = CAUSES_WIDTH;
            room -= CAUSES_WIDTH;
        }
        if (rank == TREND_RANK && trend != TREND_MEASURES && room > SHORT_TREND) {
            layout.trend_width = SHORT_TREND + 1;
            room -= layout.trend_width;
        }
        for (int i = NAME_COLUMN + 1; i < table->column_count; i++) {
            int wanted = column_width(&table->columns[i]);
            if ((i == table->sort ? 0 : table->columns[i].rank) == rank && wanted <= room) {
                layout.widths[i] = wanted;
                room -= wanted;
            }
        }
    }
    int longer_trend = layout.trend_width ? MIN(room, TREND_LENGTH - SHORT_TREND) : 0;
    layout.trend_width += longer_trend;
    layout.widths[NAME_COLUMN] = least_name + room - longer_trend;
    return layout;
}

static void draw_heading(const struct table *table, const struct layout *layout, struct pen pen) {
    static const char *const trends[] = {"calls", "time", "p99"};
    bool rising = table->reversed != (table->sort == NAME_COLUMN);
    const char *arrow = rising ? glyph("▲", "^") : glyph("▼", "v");
    for (int i = 0; i < table->column_count; i++) {
        enum style style = i == table->sort ? STYLE_SORTED : STYLE_HEADING;
        struct short_text title =
            short_format(" %s%s", table->columns[i].title, i == table->sort ? arrow : "");
        if (layout->widths[i])
            (i == NAME_COLUMN ? pen_left : pen_right)(&pen, layout->widths[i], style, title.text);
    }
    pen_left(&pen, layout->causes_width, STYLE_HEADING, " causes");
    if (!layout->trend_width)
        return;
    bool wide = layout->trend_width > (int)sizeof("trend of calls ");
    pen_right(&pen, layout->trend_width, STYLE_HEADING,
              short_format("%s%s ", wide ? "trend of " : "~", trends[layout->trend]).text);
}

static void draw_name(struct pen *line, int width, const struct entry *entry,
                      const struct short_names *names) {
    struct pen pen = *line;
    pen.end = line->x = pen.x + width;
    pen_fill(&pen, pen.x + 1 + MIN(entry->depth * 2, width / 2), STYLE_PLAIN, " ");
    if (entry->first_child != NO_ENTRY)
        pen_text(&pen, STYLE_ACCENT, entry->folded ? glyph("▸ ", "+ ") : glyph("▾ ", "- "));
    else if (entry->depth > 0)
        pen_text(&pen, STYLE_PLAIN, "  ");
    int tag_width = entry->tag ? MIN(text_columns(entry->tag) + 3, (pen.end - pen.x) / 2) : 0;
    tag_width += 2 * (entry->doubtful + entry->throttled);
    pen.end -= tag_width;
    pen_text(&pen, STYLE_PLAIN, short_name(names, entry->name));
    if (entry->place && pen.x + 1 + text_columns(entry->place) <= pen.end)
        pen_format(&pen, STYLE_FAINT, " %s", entry->place);
    const struct ebprof_stack *callers = entry->names_callers ? entry->stack : NULL;
    for (size_t i = callers ? first_shown_frame(callers) + 1 : 0;
         callers && i < callers->frames.count; i++)
        if (!callers->frames.items[i]->in_interpreter)
            pen_format(&pen, STYLE_FAINT, " < %s",
                       short_name(names, callers->frames.items[i]->function));
    pen.end += tag_width;
    if (entry->throttled)
        pen_text(&pen, STYLE_WARNING, " ~");
    if (entry->doubtful)
        pen_text(&pen, STYLE_WARNING, " ?");
    if (entry->tag)
        pen_format(&pen, STYLE_WARNING, " [%s]", entry->tag);
    pen_fill(&pen, pen.end, STYLE_PLAIN, " ");
}

static void draw_line(const struct table *table, const struct layout *layout, struct pen pen,
                      const struct entry *entry) {
    draw_name(&pen, layout->widths[NAME_COLUMN], entry, &table->short_names);
    for (int i = NAME_COLUMN + 1; i < table->column_count; i++) {
        enum style style = i == table->sort ? STYLE_STRONG : STYLE_PLAIN;
        if (layout->widths[i])
            pen_right(&pen, layout->widths[i], entry->cells[i] > 0 ? style : STYLE_FAINT,
                      format_value(table->columns[i].unit, entry->cells[i]).text);
    }
    if (layout->causes_width) {
        static const uint64_t none[EBPROF_CAUSES];
        pen_text(&pen, STYLE_PLAIN, " ");
        draw_cause_bar(&pen, layout->causes_width - 1, entry->causes ? entry->causes : none);
    }
    if (layout->trend_width && entry->trend) {
        pen_text(&pen, STYLE_PLAIN, " ");
        pen.selected = false; // Inverted, the chart would read upside down.
        chart_sparkline(&pen, layout->trend_width - 1, entry->trend->values[layout->trend],
                        entry->trend->count);
    }
    pen_fill(&pen, pen.end, STYLE_PLAIN, " ");
}

static void scroll_to_cursor(struct table *table, size_t height) {
    if (table->scroll + height > table->line_count)
        table->scroll = table->line_count > height ? table->line_count - height : 0;
    if (table->cursor >= table->scroll + height)
        table->scroll = table->cursor + 1 - height;
    if (table->cursor < table->scroll)
        table->scroll = table->cursor;
}

void table_draw(struct table *table, struct sheet *sheet, enum trend_measure trend) {
    struct layout layout = fit(table, sheet->width, trend);
    draw_heading(table, &layout, sheet_line(sheet));
    if (sheet_room(sheet) <= 0)
        return;
    scroll_to_cursor(table, (size_t)sheet_room(sheet));
    for (size_t i = table->scroll; i < table->line_count && sheet_room(sheet) > 0; i++) {
        struct pen pen = sheet_line(sheet);
        pen.selected = i == table->cursor;
        draw_line(table, &layout, pen, &table->items[table->lines[i]]);
    }
}
