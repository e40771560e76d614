// What the writers share.
#ifndef EBPROF_FORMAT_OUTPUT_H
#define EBPROF_FORMAT_OUTPUT_H

#include "base/list.h"
#include "base/short_names.h"
#include "base/text.h"
#include "ebprof/report.h"

// A profile on its way to a stream. Writers carry on after a failure, which is checked at the end.
struct output {
    const struct ebprof_profile *profile;
    const struct diff *diff; // NULL unless a comparison is written.
    const struct ebprof_write_options *options;
    FILE *stream;
    bool looped;      // The profile's root has calls.
    bool with_causes; // It has causes or samples.
    struct short_names short_names;
    LIST(char *) texts; // Freed at the end.
    bool failed;        // Memory ran out.
};

// Each output has a file of that name.
void text_write(struct output *output);
void findings_write(struct output *output);
void json_write(struct output *output);
void json_line_write(struct output *output);
void csv_write(struct output *output);
void html_write(struct output *output);
void pprof_write(struct output *output);
void folded_write(struct output *output);
void trace_write(struct output *output);
void prometheus_write(struct output *output);

// A row, with its place in the list that it came from.
struct ranked_row {
    const struct ebprof_row *row;
    size_t place;
    enum ebprof_column column;
};

struct ranking {
    struct ranked_row *items;
    size_t count;
};

// A list of rows in a table's order; free it with list_free.
struct ranking rank_rows(struct output *output, const void *list, enum ebprof_column column);

// Keeps new text until the output ends. For NULL it marks the output as failed, and gives "".
const char *output_keep(struct output *output, char *text);
#define output_format(output, ...) output_keep(output, text_format(__VA_ARGS__))
#define output_printable(output, text) output_keep(output, text_printable(text))

// From now on, output_name() shortens the profile's names, unless the user wants them whole.
void output_shorten_names(struct output *output);
#define output_name(output, name) short_name(&(output)->short_names, name)

struct short_text in_count(uint64_t count);
struct short_text in_time(double ns);
struct short_text in_bytes(double bytes);
struct short_text in_percent(double percent);
struct short_text in_amount(double amount); // Three digits or so, with k, M, G or T.
struct short_text in_date(uint64_t unix_ns);

#endif
