// An aligned table of text. Numbers come first and the name last, so a long name disturbs nothing.
#ifndef EBPROF_FORMAT_TABLE_H
#define EBPROF_FORMAT_TABLE_H

#include "format/output.h"

enum { TABLE_MOST_COLUMNS = 20 };

struct table_cells {
    struct short_text *items;
    size_t count;
};

struct table_row {
    struct table_cells cells;
    size_t indent;
    const char *name, *remark;
    bool is_note;
};

// Starts as {output}. Cells are given under their headings, in the same order in every row; a
// column in which no row has a cell is not shown.
struct table {
    struct output *output;
    struct table_column {
        const char *heading;
        unsigned spare; // On a narrow terminal, columns go in falling order of this; 0 stays.
        size_t width;   // 0 while it has no cell.
    } columns[TABLE_MOST_COLUMNS];
    size_t column_count;
    LIST(struct table_row) rows;
    struct table_cells open; // Of the row that is being made.
};

// Text of our own making, in ASCII. NULL leaves the cell blank.
void table_cell(struct table *table, const char *heading, const char *text);
#define table_count(table, heading, count) table_cell(table, heading, in_count(count).text)

// Lets the column of the last cell go when the terminal is too narrow.
void table_spare(struct table *table, unsigned spare);

// Ends a row. The name may be shortened, and cut to fit; the remark, which may be NULL, is not.
// Both are untrusted.
void table_name(struct table *table, size_t indent, const char *name, const char *remark);

// A line of untrusted text under the last row.
#define table_note(table, ...) table_add_note(table, output_format((table)->output, __VA_ARGS__))
void table_add_note(struct table *table, const char *text);

// Writes the table, with `heading` over the names, and empties it. Without rows it writes nothing.
void table_end(struct table *table, const char *heading);

// Writes a line whose arguments may be untrusted, wrapped to the terminal.
#define put_line(output, ...) put_wrapped(output, output_format(output, __VA_ARGS__))
void put_wrapped(struct output *output, const char *text);

// The same for a line of which `used` columns are written, and whose rest is indented.
void put_hanging(struct output *output, size_t used, size_t indent, const char *text);

#endif
