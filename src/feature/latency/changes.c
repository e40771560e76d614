#include "feature/latency/changes.h"

#include <string.h>

#include "base/error.h"
#include "session/catalog.h"

static void free_change(struct change *change) {
    free(change->text);
    patterns_free(&change->patterns);
}

void changes_clear(struct changes *changes) {
    list_each (change, &changes->all)
        free_change(change);
    list_free(&changes->all);
}

static bool adds(const struct change *change) {
    return change->kind == CHANGE_ADD || change->kind == CHANGE_ADD_CALLEES;
}

static int select_in(const struct session *session, const struct change *change,
                     const struct address_space *space, struct object *object, bool *matched,
                     struct selection *selection, struct ebprof_error *error) {
    return select_functions(space, object, &change->patterns,
                            adds(change) ? &session->request->excluded : NULL, matched, selection,
                            error);
}

// Each file is searched once, however many of the processes map it.
static int select_everywhere(const struct session *session, const struct change *change,
                             const struct spaces *spaces, bool *matched,
                             struct selection *selection, struct ebprof_error *error) {
    int status = 0;
    list_each (space, spaces) {
        list_each (loaded, &(*space)->objects) {
            const struct address_space **first = spaces->items;
            while (!space_find_object(*first, loaded->object))
                first++;
            if (status == 0 && first == space)
                status =
                    select_in(session, change, *space, loaded->object, matched, selection, error);
        }
    }
    return status;
}

// ---- Checking

static int check_matches(const struct change *change, const struct spaces *spaces,
                         const bool *matched, struct ebprof_error *error) {
    if (!spaces->count)
        return fail(error, -ENOENT, "no process has been found yet in which to look for %s",
                    change->text);
    for (size_t i = 0; i < change->patterns.count; i++)
        if (!matched[i] && !change->patterns.items[i].python)
            return select_explain_miss(spaces->items, spaces->count, &change->patterns.items[i],
                                       NULL, error);
    return 0;
}

static int check_selection(const struct changes *changes, const struct change *change,
                           const struct selection *selection, struct ebprof_error *error) {
    const struct catalog *catalog = changes->session->catalog;
    size_t new_rows = 0, timed = 0;
    list_each (selected, selection) {
        new_rows += catalog_row_of(catalog, selected)->index == NO_ROW;
        timed += catalog_row_of(catalog, selected)->timed;
    }
    bool has_queue = changes->all.count && !changes->all.items[changes->all.count - 1].is_made;
    list_each (pattern, &change->patterns)
        if (pattern->python && !selection->count)
            return 0;
    if (!adds(change))
        return timed || has_queue
                   ? 0
                   : fail(error, -ENOENT, "no function that matches '%s' is being timed",
                          change->text);
    if (!selection->count)
        return fail(error, -ENOENT, "-x leaves out every function that matches '%s'; narrow -x",
                    change->text);
    if (new_rows > catalog_spare_rows(catalog))
        return fail(error, -E2BIG,
                    "%zu new functions match '%s', and this run has room for %zu more; narrow the "
                    "pattern, or start again with it in -f",
                    new_rows, change->text, catalog_spare_rows(catalog));
    return 0;
}

static int check(const struct changes *changes, const struct change *change,
                 struct ebprof_error *error) {
    struct spaces spaces = {0};
    struct selection selection = {0};
    bool *matched = calloc(change->patterns.count + 1, sizeof *matched);
    int status =
        matched && targets_list_spaces(changes->session->targets, false, &spaces)
            ? select_everywhere(changes->session, change, &spaces, matched, &selection, error)
            : fail_memory(error);
    if (status == 0 && matched)
        status = check_matches(change, &spaces, matched, error)
                     ?: check_selection(changes, change, &selection, error);
    selection_free(&selection);
    list_free(&spaces);
    free(matched);
    return status;
}

// Or a program that adds and removes one function all day would fill the list.
static void forget_repeats(struct changes *changes, const struct change *latest) {
    size_t kept = 0;
    list_each (change, &changes->all) {
        if (change->is_made && change->kind == latest->kind && !strcmp(change->text, latest->text))
            free_change(change);
        else
            changes->all.items[kept++] = *change;
    }
    changes->all.count = kept;
}

int changes_queue(struct changes *changes, enum change_kind kind, const char *text,
                  struct ebprof_error *error) {
    struct change change = {kind, .text = strdup(text)};
    if (!change.text)
        return fail_memory(error);
    int status = patterns_parse(text, &change.patterns, error);
    if (status == 0 && kind == CHANGE_ADD_CALLEES)
        status = patterns_refuse_points(&change.patterns, "", error);
    status = status ?: check(changes, &change, error);
    if (status == 0) {
        forget_repeats(changes, &change);
        if (list_push(&changes->all, change))
            return 0;
    }
    free_change(&change);
    return status ?: fail_memory(error);
}

// ---- Making

static int add(struct changes *changes, const struct selected *selected, bool with_callees,
               struct ebprof_error *error) {
    struct catalog *catalog = changes->session->catalog;
    struct want want = want_to_time(selected);
    want.is_late = true;
    want.with_callees = with_callees;
    // Looking beneath a row that ebprof has picked does not take it out of the budget.
    want.is_picked = with_callees && catalog_row_of(catalog, selected)->timed;
    changes->callees->is_used |= with_callees;
    int row = catalog_add(catalog, &want, error);
    return row < 0 ? row : 0;
}

static void take_out(struct changes *changes, const struct selected *selected, bool only_callees) {
    struct catalog *catalog = changes->session->catalog;
    uint32_t row = catalog_row_of(catalog, selected)->index;
    if (row == NO_ROW)
        return;
    (only_callees ? catalog_drop_callees : catalog_stop_timing)(catalog, row);
    callees_release(changes->callees, row);
}

static int apply(struct changes *changes, const struct change *change,
                 const struct selection *selection, struct ebprof_error *error) {
    int status = 0;
    list_each (selected, selection) {
        if (!adds(change))
            take_out(changes, selected, change->kind == CHANGE_REMOVE_CALLEES);
        else if (status == 0)
            status = add(changes, selected, change->kind == CHANGE_ADD_CALLEES, error);
    }
    return status;
}

static int make(struct changes *changes, const struct change *change, struct ebprof_error *error) {
    struct spaces spaces = {0};
    struct selection selection = {0};
    int status = targets_list_spaces(changes->session->targets, false, &spaces)
                     ? select_everywhere(changes->session, change, &spaces, NULL, &selection, error)
                     : fail_memory(error);
    status = status ?: apply(changes, change, &selection, error);
    each_target (target, changes->session->targets)
        if (change->kind == CHANGE_ADD_CALLEES && target->space && !target->starting)
            callees_add_direct(changes->callees, target->space);
    selection_free(&selection);
    list_free(&spaces);
    return status;
}

void changes_make(struct changes *changes) {
    list_each (change, &changes->all) {
        struct ebprof_error error;
        if (!change->is_made && make(changes, change, &error) < 0)
            warn(changes->session->journal, "not all of %s could be changed: %s", change->text,
                 error.message);
        change->is_made = true;
    }
}

int changes_repeat(struct changes *changes, const struct address_space *space,
                   struct object *object, struct ebprof_error *error) {
    int status = 0;
    list_each (change, &changes->all) {
        struct selection selection = {0};
        if (status == 0 && change->is_made)
            status = select_in(changes->session, change, space, object, NULL, &selection, error)
                         ?: apply(changes, change, &selection, error);
        selection_free(&selection);
    }
    return status;
}
