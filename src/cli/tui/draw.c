#include "draw.h"

#include <curses.h>
#include <langinfo.h>
#include <math.h>
#include <stdarg.h>
#include <string.h>
#include <wchar.h>

#define TEXT_LIMIT 2048
#define DEFAULT_COLOUR (-1)

static const struct look {
    short foreground, background;
    attr_t with_colour, without_colour;
} looks[STYLE_COUNT] = {
    [STYLE_PLAIN] = {DEFAULT_COLOUR, DEFAULT_COLOUR, A_NORMAL, A_NORMAL},
    [STYLE_FAINT] = {DEFAULT_COLOUR, DEFAULT_COLOUR, A_DIM, A_DIM},
    [STYLE_STRONG] = {DEFAULT_COLOUR, DEFAULT_COLOUR, A_BOLD, A_BOLD},
    [STYLE_ACCENT] = {COLOR_CYAN, DEFAULT_COLOUR, A_NORMAL, A_NORMAL},
    [STYLE_GOOD] = {COLOR_GREEN, DEFAULT_COLOUR, A_NORMAL, A_NORMAL},
    [STYLE_WARNING] = {COLOR_YELLOW, DEFAULT_COLOUR, A_NORMAL, A_BOLD},
    [STYLE_BAD] = {COLOR_RED, DEFAULT_COLOUR, A_BOLD, A_BOLD},
    [STYLE_BAR] = {COLOR_WHITE, COLOR_BLUE, A_BOLD, A_REVERSE | A_BOLD},
    [STYLE_HEADING] = {COLOR_BLACK, COLOR_GREEN, A_NORMAL, A_UNDERLINE},
    [STYLE_SORTED] = {COLOR_BLACK, COLOR_CYAN, A_NORMAL, A_UNDERLINE | A_BOLD},
    [STYLE_SELECTED] = {COLOR_BLACK, COLOR_CYAN, A_NORMAL, A_REVERSE},
    [STYLE_FOCUS] = {DEFAULT_COLOUR, DEFAULT_COLOUR, A_REVERSE | A_BOLD, A_REVERSE | A_BOLD},
    [STYLE_CAUSES + EBPROF_CAUSE_CPU] = {COLOR_BLACK, COLOR_GREEN, A_NORMAL, A_NORMAL},
    [STYLE_CAUSES + EBPROF_CAUSE_CPU_QUEUE] = {COLOR_BLACK, COLOR_YELLOW, A_NORMAL, A_NORMAL},
    [STYLE_CAUSES + EBPROF_CAUSE_LOCK] = {COLOR_WHITE, COLOR_RED, A_NORMAL, A_NORMAL},
    [STYLE_CAUSES + EBPROF_CAUSE_DISK] = {COLOR_WHITE, COLOR_MAGENTA, A_NORMAL, A_NORMAL},
    [STYLE_CAUSES + EBPROF_CAUSE_IO] = {COLOR_WHITE, COLOR_BLUE, A_NORMAL, A_NORMAL},
    [STYLE_CAUSES + EBPROF_CAUSE_SLEEP] = {COLOR_BLACK, COLOR_CYAN, A_NORMAL, A_NORMAL},
    [STYLE_CAUSES + EBPROF_CAUSE_SUSPENDED] = {COLOR_BLUE, COLOR_WHITE, A_NORMAL, A_NORMAL},
    [STYLE_CAUSES + EBPROF_CAUSE_OTHER] = {COLOR_BLACK, COLOR_WHITE, A_NORMAL, A_NORMAL},
};

static bool has_unicode, has_colour;

// Text whose every character has a known width on this terminal.
struct shown_text {
    wchar_t characters[TEXT_LIMIT];
    int length;
};

void draw_start(void) {
    const char *no_colour = getenv("NO_COLOR");
    has_unicode = strcmp(nl_langinfo(CODESET), "UTF-8") == 0;
    has_colour = !(no_colour && *no_colour) && has_colors() && start_color() == OK &&
                 use_default_colors() == OK;
    for (int style = 0; has_colour && style < STYLE_COUNT; style++)
        init_pair((short)(style + 1), looks[style].foreground, looks[style].background);
}

bool draw_has_colour(void) {
    return has_colour;
}

const char *glyph(const char *unicode, const char *ascii) {
    return has_unicode ? unicode : ascii;
}

static struct short_text format_count(double value) {
    static const char *const suffixes[] = {"", "k", "M", "G", "T", "P", "E"};
    size_t scale = 0;
    if (fabs(value) < 1e7 && value == floor(value))
        return short_format("%.0f", value);
    for (; fabs(value) >= 999.5 && scale + 1 < COUNT_OF(suffixes); scale++)
        value /= 1000;
    return short_format("%.3g%s", value, suffixes[scale]);
}

static struct short_text format_clock(double ns) {
    unsigned long long tenths = (unsigned long long)(ns / 1e8), seconds = tenths / 10;
    if (seconds < 3600)
        return short_format("%llu:%02llu.%llu", seconds / 60, seconds % 60, tenths % 10);
    return short_format("%llu:%02llu:%02llu", seconds / 3600, seconds / 60 % 60, seconds % 60);
}

struct short_text format_value(enum unit unit, double value) {
    struct short_text result = {"-"};
    if (!isfinite(value))
        return result;
    if (unit == UNIT_COUNT)
        return format_count(value);
    if (unit == UNIT_CLOCK)
        return format_clock(value);
    if (unit == UNIT_PERCENT)
        return short_format("%.*f%%", value < 999.95 ? 1 : 0, value);
    if (unit == UNIT_ID)
        return short_format("%.0f", value);
    (unit == UNIT_NS ? ebprof_format_ns : ebprof_format_bytes)(value, result.text,
                                                               sizeof result.text);
    return result;
}

// Terminals disagree on the width of joiners and variation selectors. An accent is safe, once it
// has a letter to sit on.
static bool has_known_width(wchar_t character, bool first) {
    int width = wcwidth(character);
    if (character >= 0x80 && !has_unicode)
        return false;
    return width > 0 || (width == 0 && !first && character < 0x2000);
}

static void convert(const char *text, struct shown_text *shown) {
    char printable[TEXT_LIMIT];
    const char *next = ebprof_printable(text, printable, sizeof(printable));
    shown->length = 0;
    while (*next && shown->length < TEXT_LIMIT - 5) {
        wchar_t *end = &shown->characters[shown->length];
        size_t bytes = mbrtowc(end, next, strnlen(next, MB_CUR_MAX), &(mbstate_t){0});
        if (bytes <= MB_CUR_MAX && has_known_width(*end, shown->length == 0)) {
            shown->length++;
            next += bytes;
        } else {
            shown->length += swprintf(end, 5, L"\\x%02x", (unsigned char)*next++);
        }
    }
}

static int count_fitting(const wchar_t *characters, int length, int columns) {
    int count = 0;
    while (count < length && (columns -= wcwidth(characters[count])) >= 0)
        count++;
    return count;
}

static void put(struct pen *pen, enum style style, const wchar_t *characters, int length) {
    if (pen->selected)
        style = STYLE_SELECTED;
    if (pen->y >= 0 && length > 0) {
        const struct look *look = &looks[style];
        attr_set(has_colour ? look->with_colour : look->without_colour,
                 (short)(has_colour ? style + 1 : 0), NULL);
        mvaddnwstr(pen->y, pen->x, characters, length);
    }
    pen->x += wcswidth(characters, (size_t)length);
}

int text_columns(const char *text) {
    struct shown_text shown;
    convert(text, &shown);
    return wcswidth(shown.characters, (size_t)shown.length);
}

void pen_text(struct pen *pen, enum style style, const char *text) {
    struct shown_text shown;
    int room = pen->end - pen->x;
    if (room <= 0)
        return;
    convert(text, &shown);
    if (count_fitting(shown.characters, shown.length, room) < shown.length) {
        shown.length = count_fitting(shown.characters, shown.length, room - 1);
        shown.characters[shown.length++] = has_unicode ? L'…' : L'~';
    }
    put(pen, style, shown.characters, shown.length);
}

void pen_format(struct pen *pen, enum style style, const char *format, ...) {
    char text[TEXT_LIMIT];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof(text), format, arguments);
    va_end(arguments);
    pen_text(pen, style, text);
}

void pen_fill(struct pen *pen, int end, enum style style, const char *character) {
    struct shown_text shown;
    convert(character, &shown);
    while (shown.length > 0 && pen->x < end && pen->x < pen->end)
        put(pen, style, shown.characters, 1);
}

void pen_left(struct pen *pen, int width, enum style style, const char *text) {
    struct pen cell = *pen;
    if (pen->x + width < pen->end)
        cell.end = pen->x + width;
    pen_text(&cell, style, text);
    pen_fill(&cell, cell.end, style, " ");
    pen->x = cell.x;
}

void pen_right(struct pen *pen, int width, enum style style, const char *text) {
    int end = pen->x + width;
    pen_fill(pen, end - text_columns(text), style, " ");
    pen_left(pen, end - pen->x, style, text);
}

void pen_fact(struct pen *pen, const char *label, enum unit unit, double value) {
    struct short_text shown = format_value(unit, value);
    if (pen->x + text_columns(label) + 1 + text_columns(shown.text) > pen->end)
        return;
    pen_format(pen, STYLE_ACCENT, "%s ", label);
    pen_text(pen, STYLE_STRONG, shown.text);
    pen_fill(pen, pen->x + 2, STYLE_PLAIN, " ");
}

struct pen sheet_line(struct sheet *sheet) {
    int line = sheet->used++ - sheet->scroll;
    return (struct pen){.y = line >= 0 && line < sheet->height ? sheet->top + line : -1,
                        .x = sheet->left,
                        .end = sheet->left + sheet->width};
}

int sheet_room(const struct sheet *sheet) {
    return sheet->height - sheet->used;
}

// Breaks after a space where there is one, and always makes progress.
static int line_length(const wchar_t *characters, int length, int columns) {
    int fitting = count_fitting(characters, length, columns);
    for (int i = fitting; fitting < length && i > fitting / 2; i--)
        if (characters[i - 1] == L' ')
            return i;
    return fitting > 0 ? fitting : 1;
}

void sheet_paragraph(struct sheet *sheet, int indent, enum style style, const char *text) {
    struct shown_text shown;
    convert(text, &shown);
    for (int start = 0; start < shown.length && sheet->width - indent >= 2;) {
        struct pen pen = sheet_line(sheet);
        pen.x += indent;
        int length = line_length(shown.characters + start, shown.length - start, pen.end - pen.x);
        put(&pen, style, shown.characters + start, length);
        start += length;
    }
}

void sheet_rule(struct sheet *sheet, const char *title) {
    struct pen pen = sheet_line(sheet);
    pen_format(&pen, STYLE_FAINT, "%s ", glyph("──", "--"));
    pen_text(&pen, STYLE_STRONG, title);
    pen_text(&pen, STYLE_PLAIN, " ");
    pen_fill(&pen, pen.end, STYLE_FAINT, glyph("─", "-"));
}
