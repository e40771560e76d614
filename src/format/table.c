#include "format/table.h"

#include <string.h>
#include <wchar.h>

#include "base/counter.h"

enum {
    GAP = 2,
    GOOD_NAME_ROOM = 24,
    LEAST_NAME_ROOM = 12,
    NOTE_INDENT = 6,
    WRAP_INDENT = 2,
    MOST_INDENT = 60
};

// How the columns are spaced, and what they leave for the names.
struct fit {
    size_t gap, name_room;
};

// Steps over one character of printable text, and returns the columns that it takes.
static size_t step(const char **text) {
    uint32_t code_point = 0;
    *text += text_decode_utf8(*text, &code_point) ?: 1;
    int width = code_point < 0x80 ? 1 : wcwidth((wchar_t)code_point);
    return width < 0 ? 1 : (size_t)width;
}

static size_t width_of(const char *text) {
    size_t width = 0;
    while (text && *text)
        width += step(&text);
    return width;
}

// Where the longest start of `text` that fits in `room` ends.
static const char *end_within(const char *text, size_t room) {
    size_t width = 0;
    for (const char *next = text; *next && (width += step(&next)) <= room;)
        text = next;
    return text;
}

// Cuts the middle out, since qualified names differ at both ends.
static void put_fitted(FILE *stream, const char *text, size_t room) {
    size_t width = width_of(text);
    if (width <= room) {
        fputs(text, stream);
        return;
    }
    size_t tail_room = (room - 2) / 2;
    const char *head_end = end_within(text, room - 2 - tail_room), *tail = text;
    while (width > tail_room)
        width -= step(&tail);
    fprintf(stream, "%.*s..%s", (int)(head_end - text), text, tail);
}

void table_cell(struct table *table, const char *heading, const char *text) {
    if (table->open.count == TABLE_MOST_COLUMNS)
        return;
    struct table_column *column = &table->columns[table->open.count];
    struct short_text cell = short_format("%s", text ?: "");
    table->output->failed |= !list_push(&table->open, cell);
    table->column_count = counter_max(table->column_count, table->open.count);
    column->heading = heading;
    if (text)
        column->width = counter_max(column->width, counter_max(strlen(heading), strlen(cell.text)));
}

void table_spare(struct table *table, unsigned spare) {
    if (table->open.count > 0)
        table->columns[table->open.count - 1].spare = spare;
}

void table_name(struct table *table, size_t indent, const char *name, const char *remark) {
    struct output *output = table->output;
    struct table_row row = {table->open, counter_min(indent, MOST_INDENT),
                            output_printable(output, output_name(output, name)),
                            output_printable(output, remark), false};
    if (!list_push(&table->rows, row)) {
        output->failed = true;
        list_free(&row.cells);
    }
    table->open = (struct table_cells){0};
}

void table_add_note(struct table *table, const char *text) {
    struct table_row row = {.name = output_printable(table->output, text), .is_note = true};
    table->output->failed |= !list_push(&table->rows, row);
}

static size_t cells_width(const struct table *table, size_t gap) {
    size_t width = 0;
    for (size_t i = 0; i < table->column_count; i++)
        width += table->columns[i].width ? table->columns[i].width + gap : 0;
    return width;
}

static bool drop_column(struct table *table) {
    struct table_column *sparest = NULL;
    for (struct table_column *c = table->columns; c < table->columns + table->column_count; c++)
        if (c->width && c->spare > (sparest ? sparest->spare : 0))
            sparest = c;
    if (sparest)
        sparest->width = 0;
    return sparest;
}

// Turns "1.25 ms" into "1.25ms".
static void close_up_units(struct table *table) {
    for (size_t i = 0; i < table->column_count; i++) {
        struct table_column *column = &table->columns[i];
        column->width = column->width ? strlen(column->heading) : 0;
        list_each (row, &table->rows) {
            if (i >= row->cells.count)
                continue;
            char *text = row->cells.items[i].text, *space = strchr(text, ' ');
            if (space)
                memmove(space, space + 1, strlen(space));
            column->width = counter_max(column->width, strlen(text));
        }
    }
}

// Gives up space before it gives up columns.
static struct fit fit_table(struct table *table, const char *heading) {
    size_t width = table->output->options->width, wanted = strlen(heading);
    if (width == 0)
        return (struct fit){GAP, SIZE_MAX};
    list_each (row, &table->rows)
        if (!row->is_note)
            wanted = counter_max(wanted, row->indent + width_of(row->name) + width_of(row->remark));
    wanted = counter_min(wanted, GOOD_NAME_ROOM);
    size_t least = counter_min(wanted, LEAST_NAME_ROOM);
    size_t gap = cells_width(table, GAP) + wanted <= width ? GAP : 1;
    if (cells_width(table, gap) + wanted > width)
        close_up_units(table);
    while (cells_width(table, gap) + least > width && drop_column(table))
        continue;
    return (struct fit){gap, counter_max(counter_rise(cells_width(table, gap), width), least)};
}

static void put_cells(const struct table *table, const struct table_row *row, size_t gap) {
    for (size_t i = 0; i < table->column_count; i++) {
        const struct table_column *column = &table->columns[i];
        const char *text = !row                   ? column->heading
                           : i < row->cells.count ? row->cells.items[i].text
                                                  : "";
        if (column->width)
            fprintf(table->output->stream, "%*s%*s", (int)column->width, text, (int)gap, "");
    }
}

static void put_row(const struct table *table, const struct table_row *row, struct fit fit) {
    FILE *stream = table->output->stream;
    size_t width = table->output->options->width;
    if (row->is_note) {
        fprintf(stream, "%*s", NOTE_INDENT, "");
        put_fitted(stream, row->name,
                   width > NOTE_INDENT + LEAST_NAME_ROOM ? width - NOTE_INDENT : SIZE_MAX);
        fputc('\n', stream);
        return;
    }
    put_cells(table, row, fit.gap);
    size_t indent = counter_min(row->indent, fit.name_room / 2), remark = width_of(row->remark);
    size_t room = fit.name_room - indent;
    // A remark too long to share the line takes the next one.
    bool apart = remark > room / 2 && width_of(row->name) + remark > room;
    fprintf(stream, "%*s", (int)indent, "");
    put_fitted(stream, row->name, counter_max(apart ? room : room - remark, 4));
    if (apart)
        fprintf(stream, "\n%*s", NOTE_INDENT - 1, "");
    fprintf(stream, "%s\n", row->remark);
}

void table_end(struct table *table, const char *heading) {
    if (table->rows.count > 0 && !table->output->failed) {
        struct fit fit = fit_table(table, heading);
        put_cells(table, NULL, fit.gap);
        fprintf(table->output->stream, "%s\n", heading);
        list_each (row, &table->rows)
            put_row(table, row, fit);
    }
    list_each (row, &table->rows)
        list_free(&row->cells);
    list_free(&table->rows);
    *table = (struct table){.output = table->output};
}

void put_wrapped(struct output *output, const char *text) {
    put_hanging(output, 0, WRAP_INDENT, text);
}

void put_hanging(struct output *output, size_t used, size_t indent, const char *text) {
    size_t width = output->options->width > LEAST_NAME_ROOM ? output->options->width : SIZE_MAX;
    const char *rest = output_printable(output, text);
    for (size_t room = width - used;; room = width - indent) {
        const char *end = end_within(rest, room);
        const char *space = *end ? memrchr(rest + 1, ' ', (size_t)(end - rest)) : NULL;
        end = space ? space : end;
        fprintf(output->stream, "%.*s\n", (int)(end - rest), rest);
        rest = end + strspn(end, " ");
        if (!*rest)
            break;
        fprintf(output->stream, "%*s", (int)indent, "");
    }
}
