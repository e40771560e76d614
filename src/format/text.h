// The parts of the text report. Each writes nothing when it has nothing to say.
#ifndef EBPROF_FORMAT_TEXT_H
#define EBPROF_FORMAT_TEXT_H

#include "format/stalls.h"
#include "format/table.h"

void text_write_rows(struct output *output);   // Functions, groups and spans: the times.
void text_write_detail(struct output *output); // Their loops, values, categories and processes.
void text_write_events(struct output *output); // The tree, slow calls and marks.
void text_write_slow_calls(struct output *output);
void text_write_heap(struct output *output);
void text_write_causes(struct output *output);         // Of functions, groups and spans.
void text_write_cpu(struct output *output);            // Sampled time by function.
void text_write_stacks_inside(struct output *output);  // Of each probed row.
void text_write_stacks_outside(struct output *output); // Of the threads, outside probed calls.

// What follows a cause's name where the name is not enough; otherwise NULL.
const char *text_cause_meaning(enum ebprof_cause cause);

// A slow call's causes and waits, as notes. `in_full` gives the whole stacks of its longest wait.
void text_explain_call(struct table *table, const struct ebprof_call *call, bool in_full);
// A slow call's own text, and its arguments by name. Returns whether it has such arguments.
bool text_note_parameters(struct table *table, const struct ebprof_call *call);
void text_note_callers(struct table *table, const struct ebprof_call *call, bool in_full);

// What sets each row's slow calls apart from its others.
void text_contrast_slow_calls(struct output *output, const struct stalls *stalls);

// A blank line, unless the report is a live summary, and a title.
#define text_title(output, ...)            \
    do {                                   \
        if (!(output)->profile->interval)  \
            fputc('\n', (output)->stream); \
        put_line(output, __VA_ARGS__);     \
    } while (0)

// The most rows that a table shows: the user's choice, or one of these.
size_t text_limit(const struct output *output, size_t in_report, size_t in_summary);

// The same for a further part, which a summary keeps brief however many rows were asked for.
size_t text_brief_limit(const struct output *output, size_t in_report, size_t in_summary);

// Whether a report is to show even what has little time.
bool text_wants_all(const struct output *output);

// Says how many rows were left out, if any.
void text_note_rest(struct table *table, size_t rest, const char *what);

// The columns from calls to percent.
void text_time_cells(struct table *table, const struct ebprof_row *row);

// The column that follows a median; blank where it does not matter. The row may be NULL.
void text_uncertainty_cell(struct table *table, const struct ebprof_row *row);

// What follows a row's name wherever a time of it is shown: " ~", " ?", both or nothing.
const char *text_marks(const struct ebprof_row *row);

// Ends a table's row with the name of `row`, its marks, and `object` unless that is NULL.
void text_row_name(struct table *table, size_t indent, const struct ebprof_row *row,
                   const char *object);

// The same in a further table: the name, `kind` unless that is NULL, and its marks.
void text_marked_name(struct table *table, size_t indent, const struct ebprof_row *row,
                      const char *kind);

// The frames, as notes under a table's last row.
void text_stack(struct table *table, const struct ebprof_stack *stack, size_t most);

// The losses that touch the heap, or the others. Returns whether there were any.
bool text_losses(struct output *output, bool of_heap);

#endif
