// The HTML page: one file that holds a report or a comparison as JSON, and the script to draw it.
#include <string.h>

#include "format/diff.h"
#include "format/findings.h"
#include "format/interpreted.h"
#include "format/json.h"
#include "html_assets.h"
#include "model/lookup.h"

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

static void begin_page(FILE *stream) {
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
    fputs(page_body, stream);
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

// Makes a JSON document a part of the page.
static void embed(struct output *output, const char *id, void (*write)(struct output *)) {
    FILE *page = output->stream;
    FILE *escaped = fopencookie(page, "w", (cookie_io_functions_t){.write = write_escaped});
    output->failed |= !escaped;
    if (!escaped)
        return;
    fprintf(page, "<script id=\"%s\" type=\"application/json\">", id);
    output->stream = escaped;
    write(output);
    output->stream = page;
    fclose(escaped);
    fputs("</script>\n", page);
}

// The page does not draw single calls, of which a trace can have a great many.
static void embed_report(struct output *output, const char *id, struct ebprof_profile shown) {
    const struct ebprof_profile *whole = output->profile;
    shown.has_calls = false;
    shown.calls.count = 0;
    output->profile = &shown;
    embed(output, id, json_write);
    output->profile = whole;
}

// ---- The guide: what the text report works out, so that the page tells the same

static json_t *findings_to_json(struct output *output) {
    struct findings findings = findings_of(output);
    json_t *array = json_array();
    list_each (finding, &findings)
        array = with_item(array, with_member(json_pack("{sssb}", "topic", finding->topic,
                                                       "is_command", finding->is_command),
                                             "text", text_to_json(finding->text)));
    list_free(&findings);
    return array;
}

static json_t *place_of_call(struct lookup *places, const struct ebprof_call *call) {
    lookup_key_number(places, (uintptr_t)call);
    return count_to_json(lookup_find(places));
}

// Each call is its place among the report's slow calls.
static json_t *stalls_to_json(struct output *output) {
    struct lookup places = {0};
    for (size_t i = 0; i < output->profile->slow_calls.count; i++) {
        lookup_key_number(&places, (uintptr_t)output->profile->slow_calls.items[i]);
        lookup_place(&places, i);
    }
    struct stalls stalls = stalls_find(output);
    json_t *array = json_array();
    list_each (stall, &stalls) {
        json_t *around = json_array();
        list_each (call, &stall->around)
            around = with_item(around, place_of_call(&places, *call));
        json_t *object = with_member(json_object(), "call", place_of_call(&places, stall->call));
        object = with_member(object, "kind", count_to_json(stall->kind));
        array = with_item(array, with_member(object, "around", around));
    }
    stalls_free(&stalls);
    output->failed |= !lookup_end(&places);
    return array;
}

static void add_short_name(const char *whole, const char *shown, void *context) {
    json_t **pairs = context;
    json_t *pair = with_item(with_item(json_array(), text_to_json(whole)), text_to_json(shown));
    *pairs = with_item(*pairs, pair);
}

static void write_guide(struct output *output) {
    const struct ebprof_write_options *options = output->options;
    bool known = (size_t)options->sort < COUNT_OF(column_titles);
    json_t *guide =
        json_pack("{ss}", "sort", column_titles[known ? options->sort : EBPROF_COLUMN_TOTAL]);
    guide = with_member(guide, "top", count_to_json(options->top));
    output_shorten_names(output);
    json_t *names = json_array();
    short_names_each(&output->short_names, add_short_name, &names);
    guide = with_member(guide, "short_names", names);
    guide = with_member(guide, "findings", output->diff ? json_array() : findings_to_json(output));
    guide = with_member(guide, "stalls", output->diff ? json_array() : stalls_to_json(output));
    json_put(output, guide);
}

// ---- Pages

static void end_page(struct output *output) {
    embed(output, "guide", write_guide);
    fputs("</body>\n</html>\n", output->stream);
}

void html_write(struct output *output) {
    begin_page(output->stream);
    embed_report(output, "report", *output->profile);
    end_page(output);
}

static void embed_side(struct output *output, const char *id, const struct ebprof_profile *side) {
    struct interpreted_view view;
    if (interpreted_view_open(&view, side))
        embed_report(output, id, view.profile);
    else
        output->failed = true;
    interpreted_view_close(&view);
}

void diff_write_html(struct output *output) {
    begin_page(output->stream);
    embed(output, "diff", diff_write_json);
    embed_side(output, "old-report", output->diff->before);
    embed_side(output, "report", output->diff->after);
    end_page(output);
}
