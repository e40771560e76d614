// The outputs of a comparison. The output's profile is the later one.
#ifndef EBPROF_FORMAT_DIFF_H
#define EBPROF_FORMAT_DIFF_H

#include "format/output.h"
#include "model/diff.h"

void diff_write_text(struct output *output);
void diff_write_json(struct output *output);
void diff_write_csv(struct output *output);
void diff_write_html(struct output *output);

// Such as "slower", or of memory "bigger".
const char *verdict_name(enum verdict verdict, bool of_time);

// A category is named "row[key]".
const char *change_name(struct output *output, const struct row_change *change);

#endif
