#include "flame.h"

#include <math.h>
#include <sys/param.h>

#define LEAST_SELECTED_WIDTH 8
#define LINES_BENEATH 3 // Of the selected frame's callees, that scrolling keeps in sight.

static const struct entry *entry_at(const struct table *table, size_t line) {
    return &table->items[table->lines[line]];
}

// The nearest line at `depth` in one direction, or the cursor's own.
static size_t find_at_depth(const struct table *table, int direction, int depth) {
    for (size_t line = table->cursor; (line += (size_t)direction) < table->line_count;) {
        if (entry_at(table, line)->depth == depth)
            return line;
        if (entry_at(table, line)->depth == 0)
            break;
    }
    return table->cursor;
}

// Follows the heaviest callees, each on the next line, to where most of the time is a frame's own.
// It ends at the last that can be timed.
static size_t find_heaviest_end(const struct table *table) {
    size_t end = table->cursor;
    for (size_t line = end; table_has_heavier_child(table, table->lines[line], FLAME_WEIGHT);)
        if (entry_at(table, ++line)->object)
            end = line;
    return end;
}

void flame_move(struct table *table, enum flame_step step) {
    if (table->line_count == 0)
        return;
    size_t line = table->cursor;
    int depth = entry_at(table, line)->depth;
    if (step == FLAME_CALLER && depth > 0)
        line = find_at_depth(table, -1, depth - 1);
    else if (step == FLAME_CALLEE)
        line += entry_at(table, line)->first_child != NO_ENTRY;
    else if (step == FLAME_LEFT || step == FLAME_RIGHT)
        line = find_at_depth(table, step == FLAME_LEFT ? -1 : 1, depth);
    else if (step == FLAME_HEAVIEST_END)
        line = find_heaviest_end(table);
    table_move(table, (long)line - (long)table->cursor);
}

// The outermost entry that can have the whole width, and leave the selected one enough.
static const struct entry *find_focus(const struct table *table, int width) {
    const struct entry *focus = table_selected(table);
    double most = focus->cells[FLAME_WEIGHT] * width / LEAST_SELECTED_WIDTH;
    while (focus->parent != NO_ENTRY && table->items[focus->parent].cells[FLAME_WEIGHT] <= most)
        focus = &table->items[focus->parent];
    return focus;
}

// Line 0 of the sheet is for the entries at the top, and does not scroll.
static void draw_box(const struct table *table, const struct sheet *sheet,
                     const struct entry *entry, int left, int right) {
    int line = entry->depth ? entry->depth - (int)table->scroll : 0;
    if ((entry->depth && line < 1) || line >= sheet->height || left >= right)
        return;
    bool selected = entry == table_selected(table);
    enum style style = selected ? STYLE_FOCUS : entry->style;
    struct pen pen = {.y = sheet->top + line, .x = sheet->left + left, .end = sheet->left + right};
    pen_text(&pen, style, selected ? glyph("▶", ">") : glyph("▏", "|"));
    if (pen.end - pen.x > 1)
        pen_text(&pen, style, short_name(&table->short_names, entry->name));
    struct short_text weight = format_value(UNIT_NS, entry->cells[FLAME_WEIGHT]);
    if (entry->depth < 2 && text_columns(weight.text) < pen.end - pen.x)
        pen_format(&pen, style, " %s", weight.text);
    pen_fill(&pen, pen.end, style, " ");
}

// The graphs that are not drawn get a box of a fixed width, by which to reach them.
static void draw_tops(const struct table *table, const struct sheet *sheet,
                      const struct entry *shown) {
    int others = -1, other_width = sheet->width * 2 / 5, left = 0;
    for (size_t i = table->lines[0]; i != NO_ENTRY; i = table->items[i].next_sibling)
        others++;
    for (size_t i = table->lines[0]; i != NO_ENTRY; i = table->items[i].next_sibling) {
        const struct entry *top = &table->items[i];
        int width = top == shown ? sheet->width - others * other_width : other_width;
        draw_box(table, sheet, top, left, left + width);
        left += width;
    }
}

// It recurses no deeper than the selected entry's stack, and the sheet's height.
static void draw_callees(const struct table *table, const struct sheet *sheet,
                         const struct entry *caller, double left, double scale) {
    if (caller->depth + 1 - (int)table->scroll >= sheet->height)
        return;
    for (size_t i = caller->first_child; i != NO_ENTRY; i = table->items[i].next_sibling) {
        const struct entry *entry = &table->items[i];
        double right = left + entry->cells[FLAME_WEIGHT] * scale;
        if (lround(right) > lround(left)) {
            draw_box(table, sheet, entry, (int)lround(left), (int)lround(right));
            draw_callees(table, sheet, entry, left, scale);
        }
        left = right;
    }
}

static void scroll_to_selection(struct table *table, int height) {
    const struct entry *selected = table_selected(table);
    int beneath = selected->first_child == NO_ENTRY ? 0 : MIN(LINES_BENEATH, height / 3);
    table->scroll = (size_t)MAX(0, selected->depth + beneath + 1 - height);
}

void flame_draw(struct table *table, struct sheet *sheet) {
    if (table->line_count == 0)
        return;
    scroll_to_selection(table, sheet->height);
    const struct entry *focus = find_focus(table, sheet->width), *top = focus;
    for (; top->parent != NO_ENTRY; top = &table->items[top->parent])
        draw_box(table, sheet, top, 0, sheet->width);
    draw_tops(table, sheet, top);
    if (focus->cells[FLAME_WEIGHT] > 0)
        draw_callees(table, sheet, focus, 0, sheet->width / focus->cells[FLAME_WEIGHT]);
    sheet->used = sheet->height;
}
