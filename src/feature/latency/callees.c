#include "feature/latency/callees.h"

#include <string.h>

#include "analysis/body.h"
#include "analysis/routine.h"
#include "base/clock.h"
#include "binary/linking.h"
#include "bpf/wire/callees.h"
#include "kernel/programs.h"
#include "session/feature.h"
#include "session/reconciler.h"

#define READING_PERIOD_NS (10 * NS_PER_MS)

enum {
    QUIET_HITS = 2000, // They are single-stepped, so these cost some ten milliseconds.
    MOST_PARTS = 16,
};

void callees_clear(struct callees *callees) {
    list_free(&callees->edges);
    list_free(&callees->borrowed);
    list_free(&callees->sites);
}

// ---- One callee

static bool has_edge(const struct callees *callees, uint32_t caller, uint32_t callee) {
    list_each (edge, &callees->edges)
        if (edge->callee == callee && (caller == NO_ROW || edge->caller == caller))
            return true;
    return false;
}

// Every Go function may call morestack, which starts it again and never returns.
static bool is_worth_timing(const struct selected *callee) {
    return !callee->skipped && strncmp(callee->name, "runtime.morestack", 17) != 0 &&
           !why_not_a_function(callee->location.object, callee->location.address);
}

static bool time_callee(struct callees *callees, uint32_t caller, const struct selected *callee,
                        const char *name) {
    const struct session *session = callees->session;
    bool was_timed = catalog_row_at(session->catalog, callee->location)->timed;
    struct want want = want_to_time(callee);
    want.name = name ?: want.name;
    want.is_picked = true;
    struct ebprof_error error;
    int row = catalog_add(session->catalog, &want, &error);
    if (row < 0)
        warn(session->journal, "some callees of %s are not timed: %s",
             catalog_row(session->catalog, caller)->label.name, error.message);
    return row >= 0 && list_push(&callees->edges, (struct call_edge){caller, (uint32_t)row}) &&
           (was_timed || list_push(&callees->borrowed, (uint32_t)row));
}

// Returns whether it is new. With `name` NULL it has its own.
static bool add_callee(struct callees *callees, uint32_t caller, const struct address_space *space,
                       struct code_location location, const char *name) {
    const struct session *session = callees->session;
    if (!location.object ||
        has_edge(callees, caller, catalog_row_at(session->catalog, location)->index))
        return false;
    struct selection found = {0};
    bool is_new = select_at(space, location, &session->request->excluded, &found, NULL) == 0 &&
                  found.count && is_worth_timing(found.items) &&
                  time_callee(callees, caller, found.items, name);
    selection_free(&found);
    return is_new;
}

// It gets the name that its caller uses: memcpy, and not that of one implementation.
static bool add_import(struct callees *callees, uint32_t caller, const struct address_space *space,
                       struct code_location word) {
    const struct slot *slot = object_slot_at(word.object, word.address);
    char *name = slot && slot->symbol ? name_display(slot->symbol, false) : NULL;
    bool is_new = add_callee(callees, caller, space,
                             space_resolve_slot(space, word.object, word.address), name);
    free(name);
    return is_new;
}

// ---- What the code shows

struct parts {
    elf_address items[MOST_PARTS];
    size_t count;
};

static void add_part(struct parts *parts, struct object *object, elf_address address) {
    const struct extent *extent = object_extent_at(object, address);
    for (size_t i = 0; extent && i < parts->count; i++)
        if (parts->items[i] == extent->start)
            return;
    if (extent && parts->count < MOST_PARTS)
        parts->items[parts->count++] = extent->start;
}

static void add_callees_of(struct callees *callees, const struct address_space *space,
                           struct code_location function, uint32_t row) {
    struct parts parts = {0};
    add_part(&parts, function.object, function.address);
    for (size_t i = 0; i < parts.count; i++) {
        const struct routine *routine = routine_at(targets_routines(callees->session->targets),
                                                   function.object, parts.items[i]);
        for (size_t k = 0; routine && k < routine->callees.count; k++) {
            struct callee callee = routine->callees.items[k];
            struct code_location location = {function.object, callee.address};
            if (callee.is_part)
                add_part(&parts, function.object, callee.address);
            else if (!callee.final && callee.through_slot)
                add_import(callees, row, space, location);
            else if (!callee.final)
                add_callee(callees, row, space, location, NULL);
        }
    }
}

static void warn_of_shadow_stacks(const struct session *session,
                                  const struct address_space *space) {
    if (space->process.cet_shadow_stack ||
        (session->kernel.cet_shadow_stacks && !reconciler_is_filtered(session->reconciler)))
        warn(session->journal,
             "callees that are reached through pointers are not found, since a probe on a call "
             "would break a process that has a CET shadow stack; name them with -f");
}

void callees_add_direct(struct callees *callees, const struct address_space *space) {
    struct specs specs = {0};
    if (callees->is_used)
        catalog_list_specs(callees->session->catalog, &specs);
    list_each (spec, &specs) {
        if (!(*spec)->watches_pointers || !space_find_object(space, (*spec)->location.object))
            continue;
        warn_of_shadow_stacks(callees->session, space);
        add_callees_of(callees, space, (*spec)->location, (*spec)->row);
    }
    list_free(&specs);
}

// ---- Where pointers lead

// NULL when out of memory.
static struct pointer_site *site_at(struct callees *callees, uint32_t row,
                                    struct code_location location) {
    list_each (site, &callees->sites)
        if (site->row == row && memcmp(&site->location, &location, sizeof location) == 0)
            return site;
    return list_push(&callees->sites, (struct pointer_site){location, .row = row})
               ? &callees->sites.items[callees->sites.count - 1]
               : NULL;
}

// In a program that is not position-independent, a pointer to an import is to its PLT entry.
static bool add_pointee(struct callees *callees, uint32_t caller, const struct address_space *space,
                        struct code_location to) {
    elf_address word = to.object && object_in_plt(to.object, to.address)
                           ? object_plt_word(to.object, to.address)
                           : 0;
    return word ? add_import(callees, caller, space, (struct code_location){to.object, word})
                : add_callee(callees, caller, space, to, NULL);
}

static bool take_pointer_call(const void *key, const void *value, void *context) {
    struct callees *callees = context;
    const struct session *session = callees->session;
    const struct pointer_call *call = key;
    const struct target *target = targets_find(session->targets, (int)call->pid);
    if (!target || !target->space || call->row >= catalog_row_count(session->catalog) ||
        !catalog_row(session->catalog, call->row)->with_callees)
        return true;
    bool is_new = add_pointee(callees, call->row, target->space,
                              space_locate(target->space, (struct run_address){call->to}));
    struct pointer_site *site =
        site_at(callees, call->row, space_locate(target->space, (struct run_address){call->from}));
    if (site)
        site->hits = is_new ? 0 : site->hits + *(const uint64_t *)value;
    return true;
}

void callees_learn(struct callees *callees) {
    const struct session *session = callees->session;
    if (!callees->is_used || clock_now_ns() < callees->next_reading_at)
        return;
    callees->next_reading_at = clock_now_ns() + READING_PERIOD_NS;
    size_t known = callees->edges.count;
    catalog_hide_arrivals(session->catalog, true);
    programs_drain(session->programs, MAP_POINTER_CALLS, take_pointer_call, callees);
    catalog_hide_arrivals(session->catalog, false);
    if (known != callees->edges.count) {
        features_call(session->features, choose_events);
    }
    list_each (site, &callees->sites) {
        if (site->is_quiet || site->hits < QUIET_HITS)
            continue;
        site->is_quiet = catalog_add_quiet_call(session->catalog, site->row, site->location);
        warn(session->journal,
             "a busy call through a pointer in %s is no longer watched, so a function that it "
             "first reaches later is not timed; name any such with -f",
             catalog_row(session->catalog, site->row)->label.name);
    }
}

// ---- Letting go

#define keep_if(list, item, condition)           \
    do {                                         \
        size_t kept = 0;                         \
        list_each (item, list)                   \
            if (condition)                       \
                (list)->items[kept++] = *(item); \
        (list)->count = kept;                    \
    } while (0)

// Returns whether it is still borrowed.
static bool settle_loan(const struct callees *callees, uint32_t index) {
    const struct catalog_row *row = catalog_row(callees->session->catalog, index);
    if (!row->picked || !row->timed)
        return false;
    if (row->with_callees || has_edge(callees, NO_ROW, index))
        return true;
    catalog_stop_timing(callees->session->catalog, index);
    return false;
}

void callees_release(struct callees *callees, uint32_t caller) {
    keep_if(&callees->edges, edge, edge->caller != caller);
    keep_if(&callees->sites, site, site->row != caller);
    keep_if(&callees->borrowed, row, settle_loan(callees, *row));
}
