// What the command line asks for.
#ifndef EBPROF_CLI_REQUEST_H
#define EBPROF_CLI_REQUEST_H

#include "ebprof.h"
#include "quantity.h"

enum action {
    ACTION_PROFILE,
    ACTION_LIST,
    ACTION_REPORT,
    ACTION_DIFF,
    ACTION_MERGE,
    ACTION_DOCTOR,
    ACTION_COUNT,
};

enum { FORMAT_NOT_GIVEN = -1 };

// Its strings are those of argv.
struct request {
    enum action action;
    struct ebprof_strings operands;
    struct ebprof_options profiler;

    uint64_t interval_ns; // 0 for no live summaries.
    uint64_t duration_ns; // 0 for no end.
    struct endpoint listen;
    bool plain, json_lines, verbose;

    struct ebprof_strings outputs;
    int format; // An enum ebprof_format, or FORMAT_NOT_GIVEN.
    enum ebprof_column sort;
    uint32_t top; // 0 when not given.
    bool heap_stacks, full_names;

    bool names_only;
    double fail_over_percent; // Below 0 when not given.
    bool help, version;
};

// `arguments` are those after the program's name. Free the request even if this fails.
int request_parse(struct ebprof_strings arguments, struct request *request,
                  struct ebprof_error *error);
void request_free(struct request *request);

#endif
