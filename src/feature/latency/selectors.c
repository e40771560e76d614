#include "feature/latency/selectors.h"

#include <string.h>
#include <unistd.h>

#include "analysis/process_traits.h"
#include "base/error.h"
#include "feature/latency/caveats.h"
#include "kernel/rows.h"
#include "session/catalog.h"
#include "target/semaphores.h"

enum { MAX_NAMED = 5 };

static struct selector_state *state_of(const struct selectors *selectors,
                                       const struct selector *selector) {
    return &selectors->states.items[selector - selectors->session->request->selectors.items];
}

// NOLINTBEGIN(bugprone-macro-parentheses): these are declared here.
#define each_unmatched(selector, pattern, selectors)                \
    list_each (selector, &(selectors)->session->request->selectors) \
        list_each (pattern, &selector->patterns)                    \
            if (!pattern->python &&                                 \
                !state_of(selectors, selector)->matched[pattern - selector->patterns.items])
// NOLINTEND(bugprone-macro-parentheses)

static void count_awaited(const struct selectors *selectors) {
    size_t count = 0;
    each_unmatched(selector, pattern, selectors) count++;
    catalog_set_awaited(selectors->session->catalog, count);
}

bool selectors_open(struct selectors *selectors, const struct session *session) {
    *selectors = (struct selectors){.session = session};
    list_each (selector, &session->request->selectors) {
        struct selector_state state = {calloc(selector->patterns.count + 1, sizeof(bool)), false};
        if (!state.matched || !list_push(&selectors->states, state)) {
            free(state.matched);
            return false;
        }
    }
    count_awaited(selectors);
    return true;
}

void selectors_close(struct selectors *selectors) {
    list_each (state, &selectors->states)
        free(state->matched);
    list_free(&selectors->states);
}

// ---- Matching

static struct want want_of(const struct selector *selector, const struct selected *selected) {
    enum purpose purpose = selector->purpose;
    struct want want = want_to_time(selected);
    want.timed =
        purpose != PURPOSE_SPAN_BEGIN && purpose != PURPOSE_SPAN_END && purpose != PURPOSE_MARK;
    want.marks = purpose == PURPOSE_MARK;
    want.is_root = purpose == PURPOSE_ROOT;
    want.with_callees = purpose == PURPOSE_CALLEES;
    want.groups = purpose == PURPOSE_GROUP ? UINT64_C(1) << selector->number : 0;
    want.spans_begun = purpose == PURPOSE_SPAN_BEGIN ? 1U << selector->number : 0;
    want.spans_ended = purpose == PURPOSE_SPAN_END ? 1U << selector->number : 0;
    return want;
}

// The inner functions of system libraries have names that a program's own may have too.
static int add_inlined(struct selectors *selectors, const struct selector *selector,
                       const struct pattern *pattern, const struct address_space *space,
                       struct object *object, struct ebprof_error *error) {
    const struct session *session = selectors->session;
    if (selector->purpose != PURPOSE_TIME || (!pattern->object && is_system_library(object)))
        return 0;
    struct selection selection = {0};
    int status = select_inlined(space, object, pattern, &session->request->excluded, &selection)
                     ? 0
                     : fail_memory(error);
    list_each (selected, &selection)
        status = status ?: catalog_add_sampled(session->catalog, selected, error);
    struct selector_state *state = state_of(selectors, selector);
    state->matched[pattern - selector->patterns.items] |= selection.count > 0;
    state->has_functions |= selection.count > 0;
    selection_free(&selection);
    return status;
}

// Reading DWARF is slow, so of the code that comes later only a command's next program is searched,
// and an object that is named.
static int add_late_inlined(struct selectors *selectors, const struct address_space *space,
                            struct object *object, struct ebprof_error *error) {
    bool is_program = selectors->session->command && object == space->objects.items[0].object;
    int status = 0;
    each_unmatched(selector, pattern, selectors) {
        if (status == 0 && (is_program || pattern->object))
            status = add_inlined(selectors, selector, pattern, space, object, error);
    }
    return status;
}

int selectors_search(struct selectors *selectors, const struct address_space *space,
                     struct object *object, struct ebprof_error *error) {
    static const struct patterns none = {0};
    const struct session *session = selectors->session;
    semaphores_screen(space, object, request_takes_new_processes(session->request));
    int status = 0;
    list_each (selector, &session->request->selectors) {
        struct selector_state *state = state_of(selectors, selector);
        struct selection selection = {0};
        bool excludes = selector->purpose == PURPOSE_TIME || selector->purpose == PURPOSE_CALLEES ||
                        selector->purpose == PURPOSE_GROUP || selector->purpose == PURPOSE_FETCH;
        if (status >= 0 && selector->patterns.count)
            status = select_functions(space, object, &selector->patterns,
                                      excludes ? &session->request->excluded : &none,
                                      state->matched, &selection, error);
        state->has_functions |= selection.count > 0;
        for (size_t i = 0; status >= 0 && i < selection.count; i++) {
            struct want want = want_of(selector, &selection.items[i]);
            // Changing to uretprobes later would lose the calls under way.
            want.no_uretprobe = space->process.pid ? NULL : "it was probed before it was loaded";
            status = catalog_add(session->catalog, &want, error);
        }
        caveats_tell(session, &selection);
        selection_free(&selection);
    }
    if (status >= 0 && selectors->is_checked)
        status = add_late_inlined(selectors, space, object, error);
    count_awaited(selectors);
    if (status >= 0 && catalog_function_count(session->catalog) > SELECT_MAX_FUNCTIONS)
        return fail(error, -E2BIG,
                    "more than %d functions match, which is the limit; narrow -f, name an object "
                    "as in -f 'libfoo:*', or leave some out with -x",
                    SELECT_MAX_FUNCTIONS);
    return status < 0 ? status : 0;
}

size_t selectors_future_rows(const struct selectors *selectors) {
    const struct session *session = selectors->session;
    bool more_may_come = request_takes_new_processes(session->request) || session->command;
    list_each (selector, &session->request->selectors)
        list_each (pattern, &selector->patterns)
            if (pattern->glob && more_may_come)
                return SELECT_MAX_FUNCTIONS;
    each_unmatched(selector, pattern, selectors) if (pattern->glob) return SELECT_MAX_FUNCTIONS;
    return 2 * catalog_awaited(session->catalog);
}

// ---- Checking

static bool is_mapped(const struct spaces *spaces, const struct pattern *pattern) {
    list_each (space, spaces) {
        if (pattern_unreadable_object(pattern, *space))
            return true;
        list_each (loaded, &(*space)->objects)
            if (pattern_fits_loaded(pattern, *space, loaded->object))
                return true;
    }
    return false;
}

static int open_file(struct selectors *selectors, const struct pattern *pattern,
                     struct spaces *spaces, struct ebprof_error *error) {
    if (!pattern->object || !strchr(pattern->object, '/') || is_mapped(spaces, pattern) ||
        access(pattern->object, F_OK) != 0)
        return 0;
    const struct address_space *file = NULL;
    int status = targets_await_file(selectors->session->targets, pattern->object, &file, error);
    if (status < 0)
        return status;
    return list_push(spaces, file)
               ? selectors_search(selectors, file, file->objects.items[0].object, error)
               : fail_memory(error);
}

static int add_all_inlined(struct selectors *selectors, const struct spaces *spaces,
                           struct ebprof_error *error) {
    int status = 0;
    each_unmatched(selector, pattern, selectors) {
        list_each (space, spaces)
            list_each (loaded, &(*space)->objects)
                status =
                    status
                        ?: add_inlined(selectors, selector, pattern, *space, loaded->object, error);
    }
    selectors->is_checked = true;
    count_awaited(selectors);
    return status;
}

// A command in which other names were found is no wrapper. What shapes the report must be there
// too, unless its library is named.
static bool may_wait(const struct session *session, const struct selector *selector) {
    if (!session->command || session->request->options.follow ||
        selector->purpose == PURPOSE_TIME || selector->purpose == PURPOSE_CALLEES ||
        selector->purpose == PURPOSE_MARK)
        return true;
    for (size_t i = 0; i < catalog_row_count(session->catalog); i++) {
        const struct row_label *label = &catalog_row(session->catalog, i)->label;
        if (label->kind == ROW_OF_FUNCTION && !is_system_library(label->object))
            return false;
    }
    return true;
}

static void announce_wait(const struct session *session, const struct spaces *spaces,
                          const struct pattern *pattern, size_t earlier) {
    list_each (space, spaces) {
        if (!(*space)->unreadable.count)
            continue;
        warn_of_misses(session->journal, "%s may be in a file that cannot be read: %s",
                       pattern->text, (*space)->unreadable.items[0]);
        break;
    }
    if (earlier >= MAX_NAMED)
        return;
    struct ebprof_error miss = {0};
    bool is_close = false;
    if (spaces->count && !pattern->object)
        select_explain_miss(spaces->items, spaces->count, pattern, &is_close, &miss);
    // A wrapper lacks every name, which is worth a word only if one is close.
    inform(session->journal, "waiting for %s to be loaded%s%s", pattern->text,
           is_close ? "; so far, " : "", is_close ? miss.message : "");
}

static int check_unmatched(const struct selectors *selectors, const struct spaces *spaces,
                           bool patient, struct ebprof_error *error) {
    size_t awaited = 0;
    each_unmatched(selector, pattern, selectors) {
        struct ebprof_error miss = {0};
        if ((pattern->object ? !is_mapped(spaces, pattern)
                             : patient && may_wait(selectors->session, selector)) &&
            !select_cannot_match_later(spaces->items, spaces->count, pattern)) {
            announce_wait(selectors->session, spaces, pattern, awaited++);
            continue;
        }
        if (spaces->count)
            select_explain_miss(spaces->items, spaces->count, pattern, NULL, &miss);
        return fail(error, -ENOENT, "%s%s", selector->label, miss.message);
    }
    return 0;
}

static int check_exclusions(const struct selectors *selectors, struct ebprof_error *error) {
    list_each (selector, &selectors->session->request->selectors) {
        const struct selector_state *state = state_of(selectors, selector);
        if (selector->patterns.count && !state->has_functions &&
            !memchr(state->matched, false, selector->patterns.count))
            return fail(error, -ENOENT,
                        "%s-x leaves out every function that matches '%s'; narrow -x",
                        selector->label, selector->patterns.items[0].text);
    }
    return 0;
}

static int check_rows(const struct catalog *catalog, struct ebprof_error *error) {
    const char *root = catalog_root(catalog);
    for (size_t i = 0; i < catalog_row_count(catalog); i++) {
        const struct row_label *label = &catalog_row(catalog, i)->label;
        if (catalog_row(catalog, i)->is_root && strcmp(label->name, root) != 0)
            return fail(error, -EINVAL, "--root fits both %s and %s; name one of them in full",
                        root, label->name);
    }
    return 0;
}

int selectors_check(struct selectors *selectors, struct ebprof_error *error) {
    const struct session *session = selectors->session;
    struct spaces spaces = {0};
    int status = targets_list_spaces(session->targets, true, &spaces) ? 0 : fail_memory(error);
    // A command waits until its libraries have their probes, and then they can be cheaper ones.
    list_each (selector, &session->request->selectors)
        list_each (pattern, &selector->patterns)
            if (status == 0 && !session->command)
                status = open_file(selectors, pattern, &spaces, error);
    bool patient = targets_expect_programs(session->targets, &session->request->options);
    status = status ?: add_all_inlined(selectors, &spaces, error) ?: check_unmatched(selectors, &spaces, patient, error);
    // Libraries export such names as `step` and `advance`, and the root is then the program's own.
    catalog_prefer_root(session->catalog, &spaces);
    list_free(&spaces);
    if (status == 0 && !patient)
        status = check_exclusions(selectors, error);
    return status ?: check_rows(session->catalog, error);
}

// A server's master has the code of its workers, and never runs it.
static bool may_leave_calls_to_children(const struct session *session) {
    if (!session->programs || request_takes_new_processes(session->request))
        return false;
    for (uint32_t row = CALIBRATION_ROWS_END; row < catalog_row_count(session->catalog); row++)
        if (rows_counters(session->programs, row).entries)
            return false;
    return targets_have_other_children(session->targets);
}

void selectors_warn_of_misses(const struct selectors *selectors) {
    const struct session *session = selectors->session;
    if (catalog_is_halted(session->catalog))
        return;
    struct spaces spaces = {0};
    bool explains = targets_list_spaces(session->targets, false, &spaces) && spaces.count;
    size_t missed = 0;
    each_unmatched(selector, pattern, selectors) {
        struct ebprof_error miss = {0};
        if (++missed > MAX_NAMED)
            continue;
        if (explains)
            select_explain_miss(spaces.items, spaces.count, pattern, NULL, &miss);
        warn_of_misses(session->journal, "%s%s was never found%s%s", selector->label, pattern->text,
                       explains ? ": " : "", miss.message);
    }
    list_free(&spaces);
    if ((missed && targets_history(session->targets).has_forked) ||
        may_leave_calls_to_children(session))
        warn(session->journal,
             "the target started other processes, which are profiled only with --follow");
    if (missed > MAX_NAMED)
        warn(session->journal, "%zu more names were never found", missed - MAX_NAMED);
}
