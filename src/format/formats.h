// The formats and columns by name, and writing a profile in any format.
#ifndef EBPROF_FORMAT_FORMATS_H
#define EBPROF_FORMAT_FORMATS_H

#include "ebprof/report.h"

// As their namesakes in ebprof/report.h, with options that have been checked.
int format_named(const char *name, struct ebprof_error *error);
int format_of_path(const char *path, struct ebprof_error *error);
int column_named(const char *name, struct ebprof_error *error);
const char *format_lacks(const struct ebprof_profile *profile, enum ebprof_format format);

// `destination` is what a message calls the stream.
int format_write(const struct ebprof_profile *profile, const struct ebprof_write_options *options,
                 FILE *stream, const char *destination, struct ebprof_error *error);

int format_write_diff(const struct ebprof_profile *before, const struct ebprof_profile *after,
                      const struct ebprof_diff_options *options, FILE *stream,
                      const char *destination, struct ebprof_error *error);

#endif
