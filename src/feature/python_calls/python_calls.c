#include "feature/python_calls/python_calls.h"

#include <string.h>

#include "base/clock.h"
#include "base/counter.h"
#include "base/error.h"
#include "base/text.h"
#include "feature/interpreters/interpreters.h"
#include "feature/python_calls/bytecodes.h"
#include "feature/python_calls/misses.h"
#include "feature/python_calls/price.h"
#include "kernel/python_call_maps.h"
#include "kernel/rows.h"
#include "runtime/python/python.h"
#include "session/catalog.h"

#define PATIENCE_NS (2 * NS_PER_SECOND)

// Even a name with no glob may be in many files, and more may be asked for during the run.
enum { FEW_ROWS = 1 << 10, MANY_ROWS = 1 << 15 };
enum { MOST_SOURCE_WARNINGS = 8 };

struct python_calls {
    const struct session *session;
    struct rules rules;
    size_t published_rules;
    uint32_t announcements; // That have been taken.
    unsigned source_warnings;
    bool is_loaded; // The programs have the code for it.
    bool has_interpreter, has_refused, has_told_misses;
    struct price price;
};

static bool is_wanted(const struct python_calls *self) {
    return rules_first_asking(&self->rules);
}

static int open_python_calls(const struct session *session, void **state,
                             struct ebprof_error *error) {
    struct python_calls *self = *state = calloc(1, sizeof *self);
    if (!self)
        return fail_memory(error);
    self->session = session;
    return rules_read(&self->rules, session->request, error);
}

static void close_python_calls(void *state) {
    rules_clear(&((struct python_calls *)state)->rules);
    free(state);
}

// ---- Interpreters

static void warn_of_plain_names(const struct python_calls *self, unsigned minor) {
    list_each (rule, &self->rules)
        if (rule->wire.last_part)
            warn(self->session->journal,
                 "Python 3.%u has no qualified names, so py:%s matches by its last part: every "
                 "function named %s, in any class or module",
                 minor, rule->glob, strrchr(rule->glob, '.') + 1);
}

// The probes do nothing in a process until its layout has been checked, so one that is still being
// loaded may have them. They have the place of a variable, where no function can be.
static int add_interpreter(struct python_calls *self, const struct address_space *space,
                           struct object *object, struct ebprof_error *error) {
    const struct session *session = self->session;
    struct python_process python;
    struct ebprof_error reason;
    unsigned minor = python_minor_version(object);
    const struct bytecode *bytecode = python_bytecode(minor);
    if (python_find(space, &python, &reason) == -ENOTSUP || !bytecode) {
        self->has_refused = true;
        if (session->programs || request_takes_new_processes(session->request))
            warn_of_misses(session->journal, "Python functions are not timed, since %s",
                           reason.message);
        return 0;
    }
    self->has_interpreter = true;
    struct want want = {.location = {object, object_exported(object, "_PyRuntime")},
                        .name = "every Python call",
                        .bytecode = bytecode};
    int status = catalog_add(session->catalog, &want, error);
    const struct symbol *loop = object_symbol_named(object, bytecode->loop);
    if (status < 0 || bytecode->watched[0].action || !loop)
        return status < 0 ? status : 0;
    warn_of_plain_names(self, minor);
    want = (struct want){.location = {object, loop->address},
                         .skipped = "its probes time Python functions"};
    status = catalog_add(session->catalog, &want, error);
    return status < 0 ? status : 0;
}

static int search(void *state, const struct target *target, struct object *object,
                  struct ebprof_error *error) {
    const struct loaded_object *loaded = is_wanted(state) ? python_object(target->space) : NULL;
    if (!loaded || loaded->object != object)
        return 0;
    return target->starting ? SEARCH_AGAIN_LATER
                            : add_interpreter(state, target->space, object, error);
}

// A loop that the JIT has just compiled may run to its end with no probe to tell.
static void process_came(void *state, const struct target *target) {
    const struct loaded_object *loaded = is_wanted(state) ? python_object(target->space) : NULL;
    char *jit = loaded && object_exported(loaded->object, "_Py_Executors_InvalidateAll")
                    ? process_variable(&target->space->process, "PYTHON_JIT")
                    : NULL;
    if (jit && *jit && *jit != '0')
        warn_of_misses(((struct python_calls *)state)->session->journal,
                       "Python's JIT is on, and the calls in its code are not seen; start Python "
                       "with PYTHON_JIT=0");
    free(jit);
}

// Fails unless some target runs a Python that is understood, or may yet.
static int check_targets(const struct session *session, const struct rule *rule, bool may_wait,
                         struct ebprof_error *error) {
    struct ebprof_error reason = {0}, other;
    struct python_process python;
    each_target (target, session->targets) {
        int status = target->space ? python_find(target->space, &python, &other) : -ENOENT;
        if (status == 0 || status == -EAGAIN)
            return 0;
        if (target->space && reason.code != -ENOTSUP)
            reason = other;
    }
    if (reason.code == -ENOTSUP && !request_matches_processes(session->request))
        return fail(error, -ENOTSUP, "%spy:%s cannot be timed: %s; native functions still can be",
                    rule->label, rule->glob, reason.message);
    return may_wait ? 0
                    : fail(error, -ENOENT, "%spy:%s names a Python function, but %s", rule->label,
                           rule->glob, reason.code ? reason.message : "no target runs Python");
}

static int check(void *state, struct ebprof_error *error) {
    const struct python_calls *self = state;
    const struct session *session = self->session;
    if (!is_wanted(self))
        return 0;
    bool may_wait = targets_expect_programs(session->targets, &session->request->options);
    int status = check_targets(session, rules_first_asking(&self->rules), may_wait, error);
    if (status == 0 && !self->has_interpreter)
        inform(session->journal, "waiting for Python to be loaded");
    return status;
}

// ---- The programs

static void configure(void *state, struct settings *settings, struct capacity *capacity) {
    struct python_calls *self = state;
    capacity->python_rows = FEW_ROWS;
    list_each (rule, &self->rules)
        if (rule->label && !rule->wire.is_name)
            capacity->python_rows = MANY_ROWS;
    if (!is_wanted(self))
        return;
    interpreters_require(self->session);
    settings->python = true;
    // Whatever is asked for, an object may turn out to be a string.
    list_each (rule, &self->session->request->fetch_rules)
        settings->strings |= !rule->is_value;
}

static int publish_rules(struct python_calls *self, struct ebprof_error *error) {
    const struct session *session = self->session;
    self->is_loaded = programs_settings(session->programs)->python;
    if (!self->is_loaded || self->published_rules == self->rules.count)
        return 0;
    for (size_t i = self->published_rules; i < self->rules.count; i++)
        if (!python_call_maps_put_rule(session->programs, (uint32_t)i, &self->rules.items[i].wire))
            return fail_memory(error);
    self->published_rules = self->rules.count;
    python_call_maps_use_rules(session->programs, (uint32_t)self->rules.count,
                               session->request->has_changed);
    if (session->request->has_changed)
        catalog_note_python_change(session->catalog);
    for (size_t span = 0; span < session->request->span_names.count; span++) {
        const struct catalog_row *row =
            catalog_row(session->catalog, catalog_span_row(session->catalog, span));
        rows_set_python_sources(session->programs, row->index, python_source_of(row->rules[0]),
                                python_source_of(row->rules[1]));
    }
    return 0;
}

static int start(void *state, struct ebprof_error *error) {
    return publish_rules(state, error);
}

// A listener that wants only some functions may hear of a new one's first calls.
static void choose_events(void *state) {
    const struct session *session = ((struct python_calls *)state)->session;
    unsigned kinds = listeners_kinds(session->listeners);
    python_call_maps_set_events(
        session->programs,
        (kinds & EBPROF_EVENT_CALL_START ? ROW_TELLS_START : 0) |
            (kinds & EBPROF_EVENT_CALL_END || session->request->options.record_calls ? ROW_TELLS_END
                                                                                     : 0));
}

// ---- Rows

static bool name_row(const void *key, const void *value, void *context) {
    struct python_calls *self = context;
    if (self->source_warnings < MOST_SOURCE_WARNINGS)
        self->source_warnings += misses_tell_sources(self->session, value);
    return catalog_name_python_row(self->session->catalog, *(const uint32_t *)key, value);
}

static void take_new_rows(struct python_calls *self) {
    const struct session *session = self->session;
    uint32_t announcements =
        self->is_loaded ? python_call_maps_announcements(session->programs) : 0;
    if (announcements == self->announcements)
        return;
    self->announcements = announcements;
    python_call_maps_take_announcements(session->programs, name_row, self);
    if (listeners_kinds(session->listeners) & (EBPROF_EVENT_CALL_START | EBPROF_EVENT_CALL_END) ||
        session->request->options.record_calls)
        features_call(session->features, choose_events);
}

// The record may be of a row that has no name yet, so this feature comes before those that use it.
static void record(void *state, const struct event *event, size_t size) {
    (void)event, (void)size;
    take_new_rows(state);
}

static void upkeep(void *state) {
    struct python_calls *self = state;
    if (!self->is_loaded)
        return;
    take_new_rows(self);
    price_tell(&self->price, self->session, false);
    if (!self->has_told_misses && run_clock_profiled_ns(self->session->clock) > PATIENCE_NS) {
        self->has_told_misses = true;
        misses_tell(self->session, &self->rules, false);
    }
}

static void stop(void *state) {
    struct python_calls *self = state;
    const struct session *session = self->session;
    if (!self->is_loaded)
        return;
    take_new_rows(self);
    price_tell(&self->price, session, true);
    if (self->has_interpreter)
        misses_tell(session, &self->rules, true);
    else if (is_wanted(self) && !self->has_refused)
        warn_of_misses(
            session->journal, "no Python function was timed, since no target ran Python%s",
            targets_history(session->targets).has_forked && !session->request->options.follow
                ? "; the processes that it started are profiled only with --follow"
                : "");
}

// Listeners hear nothing after the stop.
static void switch_counting(void *state, bool on) {
    struct python_calls *self = state;
    const struct session *session = self->session;
    if (self->is_loaded && on)
        price_tell(&self->price, session, false);
    else if (!targets_count(session->targets) && !request_matches_processes(session->request))
        stop(state);
}

// ---- Changes during the run

static int change_rules(struct python_calls *self, enum change_kind kind, char *glob,
                        struct ebprof_error *error) {
    const uint32_t both = ROW_TIMED | ROW_PICKS_CALLEES;
    if (kind == CHANGE_ADD || kind == CHANGE_ADD_CALLEES)
        return check_targets(self->session, &(struct rule){.glob = glob, .label = ""}, false, error)
                   ?: rules_ask(&self->rules, glob, kind == CHANGE_ADD ? ROW_TIMED : both, error);
    if (!is_wanted(self))
        return fail(error, -ENOENT, "no function that matches 'py:%s' is being timed", glob);
    return rules_take_back(&self->rules, glob, kind == CHANGE_REMOVE ? both : ROW_PICKS_CALLEES,
                           error);
}

static int queue_change(void *state, enum change_kind kind, const char *text,
                        struct ebprof_error *error) {
    struct patterns patterns = {0};
    int status = patterns_parse(text, &patterns, error);
    list_each (pattern, &patterns)
        if (status == 0 && pattern->python)
            status = change_rules(state, kind, pattern->python, error);
    patterns_free(&patterns);
    return status;
}

static bool needs_reload(void *state) {
    return is_wanted(state) && !((struct python_calls *)state)->is_loaded;
}

static void make_changes(void *state) {
    struct python_calls *self = state;
    const struct session *session = self->session;
    struct ebprof_error error;
    if (self->published_rules == self->rules.count)
        return;
    int status = publish_rules(self, &error);
    each_target (target, session->targets) {
        const struct loaded_object *loaded = target->space && self->is_loaded && is_wanted(self)
                                                 ? python_object(target->space)
                                                 : NULL;
        if (status == 0 && loaded)
            status = add_interpreter(self, target->space, loaded->object, &error);
    }
    for (uint32_t index = 0; !is_wanted(self) && index < catalog_row_count(session->catalog);
         index++) {
        if (catalog_row(session->catalog, index)->is_interpreter)
            catalog_remove(session->catalog, index);
        else if (catalog_row(session->catalog, index)->is_python)
            catalog_stop_timing(session->catalog, index);
    }
    if (status < 0)
        warn(session->journal, "the Python functions could not be changed: %s", error.message);
}

const struct feature python_calls_feature = {
    .open = open_python_calls,
    .close = close_python_calls,
    .search = search,
    .process_came = process_came,
    .check = check,
    .configure = configure,
    .start = start,
    .record = record,
    .choose_events = choose_events,
    .upkeep = upkeep,
    .queue_change = queue_change,
    .needs_reload = needs_reload,
    .make_changes = make_changes,
    .switch_counting = switch_counting,
    .stop = stop,
};
