// The HTML report: one file that holds the JSON report, and the script that draws it.
#include <string.h>

#include "format/output.h"
#include "html_assets.h"

// The page's title for each column.
static const char *const column_titles[] = {
    [EBPROF_COLUMN_TOTAL] = "Total",   [EBPROF_COLUMN_NAME] = "Function",
    [EBPROF_COLUMN_CALLS] = "Calls",   [EBPROF_COLUMN_MIN] = "Min",
    [EBPROF_COLUMN_MEDIAN] = "Median", [EBPROF_COLUMN_MEAN] = "Mean",
    [EBPROF_COLUMN_P90] = "p90",       [EBPROF_COLUMN_P99] = "p99",
    [EBPROF_COLUMN_MAX] = "Max",       [EBPROF_COLUMN_SELF] = "Self",
    [EBPROF_COLUMN_PERCENT] = "Share",
};

static const char page_body[] =
    "<body>\n"
    "<header>\n"
    "<svg id=\"logo\" width=\"18\" height=\"18\" aria-hidden=\"true\">"
    "<path d=\"M0 9h4v9H0zM5 0h4v18H5zM10 7h4v11h-4zM15 14h3v4h-3z\"/></svg>\n"
    "<strong>ebprof</strong>\n"
    "<nav id=\"contents\" aria-label=\"Sections\"></nav>\n"
    "<div id=\"actions\"></div>\n"
    "</header>\n"
    "<main id=\"main\"><p>Drawing this report takes JavaScript. If nothing appears, open the file "
    "in a browser, not a preview.</p></main>\n"
    "<div id=\"tooltip\" role=\"status\" hidden></div>\n";

static void write_head(FILE *stream) {
    fprintf(stream,
            "<!DOCTYPE html>\n"
            "<html lang=\"en\">\n"
            "<head>\n"
            "<meta charset=\"utf-8\">\n"
            "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; "
            "script-src 'sha256-%s'; style-src 'sha256-%s'; img-src data:; base-uri 'none'; "
            "form-action 'none'\">\n"
            "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
            "<link rel=\"icon\" href=\"data:,\">\n"
            "<title>ebprof</title>\n"
            "<style>%s</style>\n"
            "<script>%s</script>\n"
            "</head>\n",
            page_script_sha256, page_style_sha256, page_style, page_script);
}

// Only a "<" can end a script element, or change how its end is found. JSON has them only inside
// strings, where the escape means the same.
static ssize_t write_escaped(void *stream, const char *bytes, size_t size) {
    for (const char *end = bytes + size; bytes < end;) {
        const char *bracket = memchr(bytes, '<', (size_t)(end - bytes));
        fwrite(bytes, 1, (size_t)((bracket ? bracket : end) - bytes), stream);
        if (!bracket)
            break;
        fputs("\\u003c", stream);
        bytes = bracket + 1;
    }
    return (ssize_t)size;
}

void html_write(struct output *output) {
    const struct ebprof_write_options *options = output->options;
    FILE *stream = output->stream;
    FILE *escaped = fopencookie(stream, "w", (cookie_io_functions_t){.write = write_escaped});
    output->failed |= !escaped;
    if (!escaped)
        return;
    bool known = (size_t)options->sort < COUNT_OF(column_titles);
    write_head(stream);
    fputs(page_body, stream);
    fprintf(stream,
            "<script id=\"report\" type=\"application/json\" data-sort=\"%s\" data-top=\"%zu\">",
            column_titles[known ? options->sort : EBPROF_COLUMN_TOTAL], options->top);
    // The page does not draw single calls, of which a trace can have a great many.
    struct ebprof_profile shown = *output->profile;
    shown.has_calls = false;
    shown.calls.count = 0;
    struct output json = {
        .profile = &shown, .options = options, .stream = escaped, .looped = output->looped};
    json_write(&json);
    fclose(escaped);
    fputs("</script>\n</body>\n</html>\n", stream);
    output->failed |= json.failed;
}
