/* Reading, writing and comparing profiles. None of this needs privilege. */
#ifndef EBPROF_REPORT_H
#define EBPROF_REPORT_H

#include <stdio.h>

#include "profile.h"

enum ebprof_format {
    EBPROF_FORMAT_TEXT,
    EBPROF_FORMAT_JSON,
    EBPROF_FORMAT_CSV,
    EBPROF_FORMAT_HTML,
    EBPROF_FORMAT_PPROF,
    EBPROF_FORMAT_FOLDED,
    EBPROF_FORMAT_TRACE,
    EBPROF_FORMAT_PROMETHEUS,
    EBPROF_FORMAT_JSON_LINE, /**< A summary without histograms, on one line. */
    EBPROF_FORMAT_FINDINGS,  /**< Only the few lines with which a text report begins. */
};

enum ebprof_column {
    EBPROF_COLUMN_TOTAL,
    EBPROF_COLUMN_NAME,
    EBPROF_COLUMN_CALLS,
    EBPROF_COLUMN_MIN,
    EBPROF_COLUMN_MEDIAN,
    EBPROF_COLUMN_MEAN,
    EBPROF_COLUMN_P90,
    EBPROF_COLUMN_P99,
    EBPROF_COLUMN_MAX,
    EBPROF_COLUMN_SELF,
    EBPROF_COLUMN_PERCENT,
};

struct ebprof_write_options {
    size_t size;
    enum ebprof_format format;
    enum ebprof_column sort; /**< Largest first; names from A to Z. */
    size_t top;              /**< The most rows in a table; 0 for the format's default. */
    unsigned width;          /**< The terminal's columns, to which text is fitted; 0 for any. */
    bool heap_stacks;        /**< Folded output weighs the heap's stacks, not time. */
    EBPROF_END_OF_OPTIONS;

    bool full_names; /**< Text and HTML do not shorten long names. */
    EBPROF_END_OF_OPTIONS;
};

/** The format called `name` ("json", "pprof"), or -EINVAL with the list of names. */
EBPROF_API int ebprof_format_named(const char *name, struct ebprof_error *error);

/** The format that a file name's ending stands for, or -EINVAL with the list of endings. */
EBPROF_API int ebprof_format_of_path(const char *path, struct ebprof_error *error);

/** The column called `name`, or -EINVAL with the list of names. */
EBPROF_API int ebprof_column_named(const char *name, struct ebprof_error *error);

/** Orders two rows as tables do: below 0 when `left` comes first. */
EBPROF_API int ebprof_row_compare(const struct ebprof_row *left, const struct ebprof_row *right,
                                  enum ebprof_column column);

/** Says what `format` would show and this profile did not record, with the option that records
 * it. Returns NULL when nothing is missing. */
EBPROF_API const char *ebprof_format_lacks(const struct ebprof_profile *profile,
                                           enum ebprof_format format);

/** Writes a profile to a stream. */
EBPROF_API int ebprof_profile_write(const struct ebprof_profile *profile,
                                    const struct ebprof_write_options *options, FILE *stream,
                                    struct ebprof_error *error);

/** Writes a profile to a file, which appears whole or not at all. Under sudo, a new file belongs
 * to the user who called it. */
EBPROF_API int ebprof_profile_save(const struct ebprof_profile *profile,
                                   const struct ebprof_write_options *options, const char *path,
                                   struct ebprof_error *error);

/** Checks, before a run, that ebprof_profile_save() could write `path`. Changes nothing. */
EBPROF_API int ebprof_check_writable(const char *path, struct ebprof_error *error);

/** Reads a saved JSON report; "-" is standard input. The file is treated as untrusted. */
EBPROF_API int ebprof_profile_load(const char *path, struct ebprof_profile **profile,
                                   struct ebprof_error *error);

struct ebprof_diff_options {
    size_t size;
    enum ebprof_format format; /**< Text, JSON, CSV or HTML. */
    size_t top;
    bool has_limit;
    double limit_percent; /**< With `has_limit`: a real rise beyond this is a regression. */
    EBPROF_END_OF_OPTIONS;

    bool full_names; /**< Text and HTML do not shorten long names. */
    EBPROF_END_OF_OPTIONS;
};

/** Writes what changed between two profiles, and returns the number of regressions. */
EBPROF_API int ebprof_profile_diff(const struct ebprof_profile *before,
                                   const struct ebprof_profile *after,
                                   const struct ebprof_diff_options *options, FILE *stream,
                                   struct ebprof_error *error);

/** The same to a file, as ebprof_profile_save() writes one. */
EBPROF_API int ebprof_profile_save_diff(const struct ebprof_profile *before,
                                        const struct ebprof_profile *after,
                                        const struct ebprof_diff_options *options, const char *path,
                                        struct ebprof_error *error);

#endif
