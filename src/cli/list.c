// ebprof list
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "actions.h"
#include "base/text.h"
#include "message.h"
#include "options.h"

enum column { NAME, OBJECT, SIZE, COST, SOURCE, SIGNATURE, NOTE, COLUMNS };

enum {
    PAGE_ROWS = 1024, // Rows are aligned a page at a time, so that memory stays flat.
    WIDEST_COLUMN = 48,
};

struct listing {
    bool verbose, failed;
    size_t listed, rows;
    char *cells[PAGE_ROWS][COLUMNS];
    int widths[COLUMNS];
};

static void print_row(char *const cells[COLUMNS], const int widths[COLUMNS]) {
    printf("%-*s  %-*s  %*s  %-*s  ", widths[NAME], cells[NAME], widths[OBJECT], cells[OBJECT],
           widths[SIZE], cells[SIZE], widths[COST], cells[COST]);
    if (*cells[SIGNATURE] || *cells[NOTE])
        printf("%-*s  %s%s%s\n", widths[SOURCE], cells[SOURCE], cells[SIGNATURE],
               *cells[SIGNATURE] && *cells[NOTE] ? "  " : "", cells[NOTE]);
    else
        puts(cells[SOURCE]);
}

static void flush_page(struct listing *listing) {
    for (size_t row = 0; row < listing->rows; row++) {
        if (!listing->failed)
            print_row(listing->cells[row], listing->widths);
        for (int column = 0; column < COLUMNS; column++)
            free(listing->cells[row][column]);
    }
    listing->rows = 0;
}

static void add_row(struct listing *listing, const char *const texts[COLUMNS]) {
    char **cells = listing->cells[listing->rows++];
    for (int column = 0; column < COLUMNS; column++) {
        cells[column] = text_printable(texts[column]);
        listing->failed |= !cells[column];
        int width = cells[column] ? (int)strnlen(cells[column], WIDEST_COLUMN) : 0;
        if (width > listing->widths[column])
            listing->widths[column] = width;
    }
    if (listing->rows == PAGE_ROWS)
        flush_page(listing);
}

static const char *shown_path(const struct listing *listing, const char *path) {
    return listing->verbose ? path : text_file_name(path);
}

static bool add_function(const struct ebprof_listed *function, void *context) {
    static const char *const headings[COLUMNS] = {"FUNCTION", "OBJECT", "SIZE", "COST",
                                                  "SOURCE",   "",       ""};
    static const char *const costs[] = {
        [EBPROF_COST_UNKNOWN] = "-",         [EBPROF_COST_LOW] = "low",
        [EBPROF_COST_MEDIUM] = "medium",     [EBPROF_COST_HIGH] = "high",
        [EBPROF_COST_UNPROBEABLE] = "never",
    };
    struct listing *listing = context;
    if (listing->listed++ == 0)
        add_row(listing, headings);
    const char *path = shown_path(listing, function->object);
    char object[MESSAGE_SIZE], source[MESSAGE_SIZE] = "-";
    struct short_text size =
        function->size ? short_format("%" PRIu64, function->size) : short_format("-");
    if (listing->verbose)
        snprintf(object, sizeof object, "%s:0x%" PRIx64, path, function->address);
    if (function->file)
        snprintf(source, sizeof source, "%s:%" PRIu32, shown_path(listing, function->file),
                 function->line);
    const char *texts[COLUMNS] = {
        function->name,
        listing->verbose ? object : path,
        size.text,
        costs[function->cost],
        source,
        function->signature ?: "",
        function->note ? function->note : "",
    };
    add_row(listing, texts);
    return !listing->failed && !ferror(stdout);
}

static bool print_name(const struct ebprof_listed *function, void *context) {
    struct listing *listing = context;
    char *name = text_printable(function->name);
    listing->listed++;
    listing->failed = !name;
    if (name)
        puts(name);
    free(name);
    return !listing->failed && !ferror(stdout);
}

// Free `options->patterns.items` even if this fails.
static int choose(const struct request *request, struct ebprof_list_options *options,
                  struct ebprof_error *error) {
    const struct ebprof_options *given = &request->profiler;
    *options = (struct ebprof_list_options){
        .size = sizeof *options,
        .excluded = given->excluded,
        .debug_files = given->debug_files,
        .debuginfod = given->debuginfod,
        .names_only = request->names_only,
        .signatures = request->verbose && !request->names_only,
    };
    size_t next = 0;
    if (given->pid_count == 1)
        options->pid = given->pids[0];
    else if (given->pid_count == 0 && request->operands.count)
        options->path = request->operands.items[next++];
    else
        return fail_usage(error, "list needs one process or one file; usage: ebprof list %s",
                          subcommands[ACTION_LIST].synopsis);
    int result = 0;
    while (result == 0 && next < request->operands.count)
        result = strings_append(&options->patterns, request->operands.items[next++], error);
    for (size_t i = 0; result == 0 && i < given->functions.count; i++)
        result = strings_append(&options->patterns, given->functions.items[i], error);
    return result;
}

int action_list(const struct request *request) {
    struct listing listing = {.verbose = request->verbose};
    struct ebprof_list_options options;
    struct ebprof_error error;
    int result = choose(request, &options, &error);
    if (result >= 0)
        result = ebprof_list(&options, request->names_only ? print_name : add_function, &listing,
                             &error);
    flush_page(&listing);
    free((void *)options.patterns.items);
    if (listing.failed)
        result = fail_memory(&error);
    if (result >= 0 && !listing.listed)
        result =
            fail(&error, -ENOENT,
                 "no function to list; try a wider pattern, or --debug-file for a stripped file");
    return result < 0 ? complain(&error) : finish_stdout(STATUS_DONE);
}
