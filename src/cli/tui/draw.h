// Putting text on the screen. All text is treated as untrusted, and cut to the room that it has.
#ifndef EBPROF_CLI_TUI_DRAW_H
#define EBPROF_CLI_TUI_DRAW_H

#include <ebprof.h>

#include "base/list.h"
#include "base/text.h"

enum style {
    STYLE_PLAIN,
    STYLE_FAINT,
    STYLE_STRONG,
    STYLE_ACCENT,
    STYLE_GOOD,
    STYLE_WARNING,
    STYLE_BAD,
    STYLE_BAR,
    STYLE_HEADING,
    STYLE_SORTED,
    STYLE_SELECTED,
    STYLE_FOCUS,
    STYLE_CAUSES, // One for each cause, in their order.
    STYLE_COUNT = STYLE_CAUSES + EBPROF_CAUSES,
};

enum unit { UNIT_COUNT, UNIT_NS, UNIT_BYTES, UNIT_PERCENT, UNIT_ID, UNIT_CLOCK };

// Writes along one line, from `x` up to `end`. With a negative `y` it draws nothing.
struct pen {
    int y, x, end;
    bool selected; // Everything is drawn as STYLE_SELECTED.
};

// A rectangle that is filled line by line. Lines outside it are counted, and not drawn.
struct sheet {
    int top, left, height, width;
    int scroll; // Lines skipped at the top.
    int used;
};

// Chooses colours and characters for this terminal and locale.
void draw_start(void);
bool draw_has_colour(void);

// The first in a UTF-8 locale, the second in any other.
const char *glyph(const char *unicode, const char *ascii);

// NAN gives a dash.
struct short_text format_value(enum unit unit, double value);

int text_columns(const char *text);

void pen_text(struct pen *pen, enum style style, const char *text);
void pen_format(struct pen *pen, enum style style, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

// These take exactly `width` columns.
void pen_left(struct pen *pen, int width, enum style style, const char *text);
void pen_right(struct pen *pen, int width, enum style style, const char *text);

// Repeats a one-column character up to column `end`.
void pen_fill(struct pen *pen, int end, enum style style, const char *character);

// "label value", left out if it does not fit whole.
void pen_fact(struct pen *pen, const char *label, enum unit unit, double value);

struct pen sheet_line(struct sheet *sheet);
int sheet_room(const struct sheet *sheet);
void sheet_paragraph(struct sheet *sheet, int indent, enum style style, const char *text);
void sheet_rule(struct sheet *sheet, const char *title);

#endif
