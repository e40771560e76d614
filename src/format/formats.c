#include "format/formats.h"

#include <locale.h>
#include <string.h>
#include <strings.h>

#include "base/error.h"
#include "format/diff.h"
#include "format/file.h"
#include "format/interpreted.h"
#include "model/causes.h"
#include "model/items.h"
#include "model/profile.h"

// Each word is a name for --format and, after a dot, an ending.
static const struct format {
    const char *words[4];
    void (*write)(struct output *output);
    bool hides_interpreters;
} formats[] = {
    [EBPROF_FORMAT_TEXT] = {{"text", "txt"}, text_write, true},
    [EBPROF_FORMAT_JSON] = {{"json"}, json_write, false},
    [EBPROF_FORMAT_CSV] = {{"csv"}, csv_write, false},
    [EBPROF_FORMAT_HTML] = {{"html", "htm"}, html_write, true},
    [EBPROF_FORMAT_PPROF] = {{"pprof", "pb.gz"}, pprof_write, false},
    [EBPROF_FORMAT_FOLDED] = {{"folded", "collapsed"}, folded_write, true},
    [EBPROF_FORMAT_TRACE] = {{"trace", "trace.json", "perfetto"}, trace_write, true},
    [EBPROF_FORMAT_PROMETHEUS] = {{"prometheus", "prom"}, prometheus_write, false},
    [EBPROF_FORMAT_JSON_LINE] = {{"json-line", "json-lines", "jsonl"}, json_line_write, false},
    [EBPROF_FORMAT_FINDINGS] = {{"findings"}, findings_write, true},
};

int format_named(const char *name, struct ebprof_error *error) {
    for (size_t i = 0; i < COUNT_OF(formats); i++)
        for (const char *const *word = formats[i].words; *word; word++)
            if (strcasecmp(name + (*name == '.'), *word) == 0)
                return (int)i;
    return fail_usage(error,
                      "unknown format '%.100s'; use text, json, csv, html, pprof, folded, trace, "
                      "prometheus, json-line or findings",
                      name);
}

int format_of_path(const char *path, struct ebprof_error *error) {
    // From the first dot on, so that ".trace.json" comes before ".json".
    for (const char *dot = strchr(path, '.'); dot; dot = strchr(dot + 1, '.')) {
        int format = format_named(dot, NULL);
        if (format >= 0)
            return format;
    }
    return fail_usage(error,
                      "cannot tell the format of '%.500s'; end it in .txt, .json, .csv, .html, "
                      ".pb.gz, .folded, .trace.json or .prom, or give --format",
                      path);
}

int column_named(const char *name, struct ebprof_error *error) {
    static const char *const names[] = {
        [EBPROF_COLUMN_TOTAL] = "total",     [EBPROF_COLUMN_NAME] = "name",
        [EBPROF_COLUMN_CALLS] = "calls",     [EBPROF_COLUMN_MIN] = "min",
        [EBPROF_COLUMN_MEDIAN] = "median",   [EBPROF_COLUMN_MEAN] = "mean",
        [EBPROF_COLUMN_P90] = "p90",         [EBPROF_COLUMN_P99] = "p99",
        [EBPROF_COLUMN_MAX] = "max",         [EBPROF_COLUMN_SELF] = "self",
        [EBPROF_COLUMN_PERCENT] = "percent",
    };
    if (strcasecmp(name, "function") == 0)
        return EBPROF_COLUMN_NAME;
    // The keys of the JSON report work too.
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        size_t length = strlen(names[i]);
        if (strncasecmp(name, names[i], length) == 0 &&
            (!name[length] || strcasecmp(name + length, "_ns") == 0))
            return (int)i;
    }
    return fail_usage(error,
                      "unknown column '%.100s'; use name, calls, min, median, mean, p90, p99, max, "
                      "total, self or percent",
                      name);
}

const char *format_lacks(const struct ebprof_profile *profile, enum ebprof_format format) {
    if (profile->functions.count == 0)
        return NULL;
    if ((format == EBPROF_FORMAT_PPROF || format == EBPROF_FORMAT_FOLDED) && !profile->has_tree &&
        !profile->has_samples)
        return "the run recorded no call tree, so each function stands alone; record one with "
               "--tree";
    if (format == EBPROF_FORMAT_TRACE && !profile->has_calls)
        return "the run recorded no single calls, so the trace has only what --slow, --heap and "
               "--mark kept; record them with -o FILE.trace.json";
    return NULL;
}

// Whatever the caller's locale, numbers have a decimal point and characters their UTF-8 widths.
static int run_writer(void (*write)(struct output *), struct output *output,
                      const char *destination, struct ebprof_error *error) {
    locale_t ours = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL) ?: newlocale(LC_ALL_MASK, "C", NULL);
    if (!ours)
        return fail_memory(error);
    locale_t callers = uselocale(ours);
    output->looped = row_was_called(profile_root(output->profile));
    output->with_causes = output->profile->has_samples || profile_has_causes(output->profile);
    errno = 0;
    write(output);
    bool written = fflush(output->stream) == 0 && !ferror(output->stream);
    int code = error_code(-errno);
    items_free(&output->texts, free);
    short_names_clear(&output->short_names);
    uselocale(callers);
    freelocale(ours);
    if (!written)
        return file_fail(destination, code, error);
    return output->failed ? fail_memory(error) : 0;
}

int format_write(const struct ebprof_profile *profile, const struct ebprof_write_options *options,
                 FILE *stream, const char *destination, struct ebprof_error *error) {
    if ((size_t)options->format >= COUNT_OF(formats))
        return fail_usage(error, "unknown format %d", options->format);
    const struct format *format = &formats[options->format];
    struct interpreted_view view = {.profile = *profile};
    struct output output = {.profile = &view.profile, .options = options, .stream = stream};
    int status = !format->hides_interpreters || interpreted_view_open(&view, profile)
                     ? run_writer(format->write, &output, destination, error)
                     : fail_memory(error);
    interpreted_view_close(&view);
    return status;
}

int format_write_diff(const struct ebprof_profile *before, const struct ebprof_profile *after,
                      const struct ebprof_diff_options *options, FILE *stream,
                      const char *destination, struct ebprof_error *error) {
    static void (*const writers[])(struct output *) = {
        [EBPROF_FORMAT_TEXT] = diff_write_text,
        [EBPROF_FORMAT_JSON] = diff_write_json,
        [EBPROF_FORMAT_CSV] = diff_write_csv,
        [EBPROF_FORMAT_HTML] = diff_write_html,
    };
    if ((size_t)options->format >= COUNT_OF(writers))
        return fail_usage(error, "a diff can be written as text, json, csv or html only");
    if (options->has_limit && !(options->limit_percent >= 0))
        return fail_usage(error, "the limit of a diff must be a percentage of 0 or more");
    struct diff diff;
    int status = diff_profiles(&diff, before, after, options, error);
    struct ebprof_write_options tables = {.top = options->top, .full_names = options->full_names};
    struct output output = {
        .profile = diff.after, .diff = &diff, .options = &tables, .stream = stream};
    if (status == 0)
        status =
            run_writer(writers[options->format], &output, destination, error) ?: diff.regressions;
    diff_clear(&diff);
    return status;
}
