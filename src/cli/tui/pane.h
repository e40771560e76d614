// A pane turns one part of a profile into a table, and says more about the selected line.
#ifndef EBPROF_CLI_TUI_PANE_H
#define EBPROF_CLI_TUI_PANE_H

#include <ebprof.h>

#include "table.h"

struct pane_source {
    const struct ebprof_profile *profile;
    const struct trends *trends;
    const struct table *table; // NULL for the notes.
    bool zoomed;               // The details have the whole screen, and can scroll.
};

struct pane {
    const char *title;
    const struct column *columns;
    int column_count, first_sort;
    bool has_intervals, has_trends;
    bool is_flame;              // Its table is drawn as a flame graph.
    enum ebprof_switch feature; // What it can switch on.

    void (*fill)(struct table *table, const struct pane_source *source);
    const char *(*why_empty)(const struct ebprof_profile *profile);
    // What goes above the table; may be NULL.
    void (*draw_summary)(struct sheet *sheet, const struct pane_source *source);
    void (*draw_details)(struct sheet *sheet, const struct entry *entry,
                         const struct pane_source *source);
};

extern const struct pane functions_pane, tree_pane, slow_pane, heap_pane, samples_pane;

// The column of the functions pane that stands for `column`.
int functions_pane_column(enum ebprof_column column);

// For an entry whose subject is a row.
void draw_row_details(struct sheet *sheet, const struct entry *entry,
                      const struct pane_source *source);
bool is_kernel_frame(const struct ebprof_frame *frame);
size_t first_shown_frame(const struct ebprof_stack *stack); // An interpreter's own are not shown.
// A line has no room for the C library's calls to itself, which would push out the program's.
bool is_in_libc(const char *object);
void draw_stack(struct sheet *sheet, const struct ebprof_stack *stack);

#endif
