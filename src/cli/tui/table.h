// The lines of a pane: filtered, sorted, nested, and with a selection that follows its line.
#ifndef EBPROF_CLI_TUI_TABLE_H
#define EBPROF_CLI_TUI_TABLE_H

#include "base/short_names.h"
#include "draw.h"
#include "trend.h"

#define MAX_COLUMNS 12
#define MAX_FOLDED 256
#define NAME_COLUMN 0
#define NO_ENTRY SIZE_MAX

struct column {
    const char *title;
    enum unit unit;
    int rank; // A narrow screen keeps the lowest ranks.
};

struct entry {
    uint64_t id; // The same from one profile to the next.
    const void *subject;
    const char *name;
    const char *place;                // Tells it from others of its name; may be NULL.
    const char *object;               // The file of a function that can be timed; otherwise NULL.
    const char *tag;                  // A word beside the name; may be NULL.
    bool throttled;                   // A ~ follows the name.
    bool doubtful;                    // A ? does.
    const struct ebprof_stack *stack; // Searched by the filter too; may be NULL.
    bool names_callers;               // The stack's outer frames follow the name.
    const struct trend *trend;        // May be NULL.
    const uint64_t *causes;           // May be NULL.
    enum style style;                 // Of its box in a flame graph.
    double cells[MAX_COLUMNS];
    double activity; // Breaks ties, so that a row that idles for an interval stays in sight.
    size_t parent;   // An earlier entry, or NO_ENTRY.

    // Set by table_arrange().
    size_t first_child, next_sibling;
    int depth;
    bool wanted, folded;
};

struct table {
    const struct column *columns;
    int column_count;
    int sort;
    bool reversed;

    struct entry *items;
    size_t count;
    size_t *lines; // The entries that show, in order.
    size_t line_count;
    struct short_names short_names;

    size_t cursor, scroll;
    bool following; // The cursor keeps to `followed_id`, not to the first line.
    uint64_t followed_id;
    uint64_t folded_ids[MAX_FOLDED];
    size_t folded_count;
};

// Adds to an ID.
uint64_t id_mix(uint64_t id, uint64_t value);
uint64_t id_mix_text(uint64_t id, const char *text);

void table_empty(struct table *table);
void table_free(struct table *table);

// False when out of memory.
bool table_add(struct table *table, const struct entry *entry);

// Works out the lines. `top` limits them unless it is 0.
void table_arrange(struct table *table, const char *filter, size_t top);

// Once it is filled. The details of a line still give its whole name.
void table_shorten_names(struct table *table);

// NULL when there are no lines.
const struct entry *table_selected(const struct table *table);

// Whether the first child that shows outweighs what is the entry's own, in a column that sums.
bool table_has_heavier_child(const struct table *table, size_t index, int column);

void table_move(struct table *table, long distance);
void table_fold(struct table *table, bool folded);

// Fills the sheet. `trend` is TREND_MEASURES for a table without trends.
void table_draw(struct table *table, struct sheet *sheet, enum trend_measure trend);

#endif
