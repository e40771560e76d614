// What a user sees of a run, and does to it, while it lasts.
#include <unistd.h>

#include "console.h"
#include "run.h"

enum { SUMMARY_ROWS = 20 };

static bool is_paused(const struct run *run) {
    return ebprof_get_state(run->profiler) == EBPROF_STATE_PAUSED;
}

static int print_summary(struct run *run, const struct ebprof_profile *interval,
                         struct ebprof_error *error) {
    if (run->request->json_lines) {
        struct ebprof_write_options line = write_options(run->request, EBPROF_FORMAT_JSON_LINE, -1);
        return console_write_profile(STDOUT_FILENO, interval, &line, error);
    }
    struct ebprof_write_options table =
        write_options(run->request, EBPROF_FORMAT_TEXT, run->table_fd);
    if (!table.top)
        table.top = SUMMARY_ROWS;
    int result = console_write_profile(run->table_fd, interval, &table, error);
    outlet_write(console_outlet(run->table_fd), "\n", 1);
    return result;
}

static int summarize(struct run *run, struct ebprof_error *error) {
    struct ebprof_profile *whole = NULL, *interval = NULL;
    int result = ebprof_snapshot(run->profiler, &whole, error);
    if (result >= 0)
        result =
            ebprof_profile_interval(run->was_reset ? NULL : run->whole, whole, &interval, error);
    if (result < 0) {
        ebprof_profile_free(whole);
        return result;
    }
    ebprof_profile_free(run->whole);
    ebprof_profile_free(run->interval);
    run->whole = whole;
    run->interval = interval;
    run->was_reset = false;
    if (!tui_is_open())
        return print_summary(run, interval, error);
    tui_update(whole, interval, is_paused(run));
    return 0;
}

void live_summarize(struct run *run) {
    // A reader that is behind loses nothing: its next summary covers a longer time.
    int fd = run->request->json_lines ? STDOUT_FILENO : run->table_fd;
    if (!tui_is_open() && (is_paused(run) || outlet_backlog(console_outlet(fd))))
        return;
    struct ebprof_error error;
    bool failed = summarize(run, &error) < 0;
    if (failed && !run->summary_failed)
        console_say("warning: no live summary: %s", error.message);
    run->summary_failed = failed;
}

int live_conclude(struct run *run, const struct ebprof_profile *final, struct ebprof_error *error) {
    struct ebprof_profile *interval = NULL;
    int result =
        ebprof_profile_interval(run->was_reset ? NULL : run->whole, final, &interval, error)
            ?: print_summary(run, interval, error);
    ebprof_profile_free(interval);
    return result;
}

void live_open_view(struct run *run) {
    const struct ebprof_options *given = &run->request->profiler;
    bool asked_for_rows = given->functions.count || given->callees.count || given->groups.count ||
                          given->spans.count || given->root || given->hot || given->heap ||
                          given->by.count || given->values.count;
    tui_open(ebprof_summary(run->profiler), run->request->sort, run->request->top, !asked_for_rows,
             run->request->full_names);
    if (tui_is_open())
        live_summarize(run);
}

// Tells the user how a request went, and shows its effect at once.
static void confirm(struct run *run, int result, const char *done,
                    const struct ebprof_error *error) {
    console_say("%s", result < 0 ? error->message : done);
    if (result >= 0 && tui_is_open())
        live_summarize(run);
}

void live_toggle_pause(struct run *run) {
    struct ebprof_error error;
    bool resuming = is_paused(run);
    int result = (resuming ? ebprof_resume : ebprof_pause)(run->profiler, &error);
    confirm(run, result, resuming ? "resumed" : "paused", &error);
}

void live_reset(struct run *run) {
    struct ebprof_error error;
    int result = ebprof_reset(run->profiler, &error);
    run->was_reset |= result >= 0;
    confirm(run, result, "reset", &error);
}

static void mark(struct run *run, const char *name) {
    struct ebprof_error error;
    if (ebprof_mark(run->profiler, name, &error) < 0)
        console_say("%s", error.message);
    else
        console_say("marked '%s'", name);
}

static void save(struct run *run, const char *path) {
    struct ebprof_error error;
    struct ebprof_profile *profile = NULL;
    int format = ebprof_format_of_path(path, &error);
    if (format < 0 || ebprof_snapshot(run->profiler, &profile, &error) < 0) {
        console_say("%s", error.message);
        return;
    }
    struct output output = {path, write_options(run->request, format, -1)};
    if (outputs_save(&(struct outputs){&output, 1}, profile, console_say) == 0)
        console_say("saved %s", path);
    ebprof_profile_free(profile);
}

static void change_functions(struct run *run, enum tui_request request, const char *pattern) {
    struct ebprof_error error;
    const char *done = "went back; the rows keep their figures";
    int result;
    if (request == TUI_ADD) {
        result = ebprof_add_functions(run->profiler, pattern, &error);
        done = "added";
    } else if (request == TUI_ADD_CALLEES) {
        result = ebprof_add_callees(run->profiler, pattern, &error);
        done = "timing its callees; b goes back";
    } else if (request == TUI_REMOVE_CALLEES) {
        result = ebprof_remove_callees(run->profiler, pattern, &error);
    } else {
        result = ebprof_remove_functions(run->profiler, pattern, &error);
    }
    tui_settle(request, result >= 0);
    confirm(run, result, done, &error);
}

static void switch_on(struct run *run) {
    static const char *const done[] = {
        [EBPROF_SWITCH_TREE] = "the call tree is on",
        [EBPROF_SWITCH_SLOW_CALLS] = "slow calls are on",
        [EBPROF_SWITCH_CAUSES] = "causes are on",
        [EBPROF_SWITCH_HEAP] = "the heap is on",
    };
    struct ebprof_error error;
    enum ebprof_switch feature = tui_feature();
    confirm(run, ebprof_switch_on(run->profiler, feature, &error), done[feature], &error);
}

void live_handle_keys(struct run *run) {
    const char *argument;
    enum tui_request request;
    while ((request = tui_handle_input(&argument)) != TUI_NONE && request != TUI_QUIT) {
        if (request == TUI_PAUSE)
            live_toggle_pause(run);
        else if (request == TUI_RESET)
            live_reset(run);
        else if (request == TUI_MARK || request == TUI_SAVE)
            (request == TUI_MARK ? mark : save)(run, argument);
        else if (request == TUI_SWITCH_ON)
            switch_on(run);
        else
            change_functions(run, request, argument);
    }
    run->ending |= request == TUI_QUIT;
}
