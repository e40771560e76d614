#include "session/retirement.h"

#include "base/clock.h"
#include "base/counter.h"
#include "kernel/control.h"
#include "session/reconciler.h"
#include "stacks/stacks.h"

#define ROUND_NS (100 * NS_PER_MS)

enum {
    REST_FACTOR = 200,
    LOOK_REST_FACTOR = 100,
    // A child that has not been read yet may still map a file.
    LEAST_IDLE_ROUNDS = 3,
    // Short commands map the same libraries again and again.
    KEPT_UNPROBED = 16,
    UNPROBED_ROUNDS = 100,
    // A probed file keeps its probes for the next process, which matters less if that will wait.
    KEPT_PROBED = 256,
    KEPT_PROBED_WHEN_TRACED = 32,
};

struct round {
    struct objects closing;
    struct objects unwitnessed; // Idle and probed, and mapped by no ended target that is kept.
};

static int latest_first(const void *left, const void *right) {
    const struct idle_object *a = left, *b = right;
    return ORDER_OF(a->rounds, b->rounds);
}

static void choose(const struct session *session, struct idle_objects *idle, struct round *round) {
    size_t room[] = {KEPT_UNPROBED, control_stops_new_code(session->programs)
                                        ? KEPT_PROBED_WHEN_TRACED
                                        : KEPT_PROBED};
    list_sort(idle, latest_first);
    list_each (file, idle) {
        bool probed = catalog_has_object(session->catalog, file->object);
        bool stays = file->rounds < LEAST_IDLE_ROUNDS ||
                     (!file->deleted && room[probed] && (probed || file->rounds < UNPROBED_ROUNDS));
        room[probed] -= stays && room[probed];
        if ((!stays || probed) &&
            !list_push(stays ? &round->unwitnessed : &round->closing, file->object))
            return;
    }
}

// Returns whether the address space maps any of the objects, and takes those out of the list.
static bool take_mapped(struct objects *objects, const struct address_space *space) {
    size_t count = objects->count;
    objects->count = 0;
    for (size_t i = 0; i < count; i++)
        if (!space_find_object(space, objects->items[i]))
            objects->items[objects->count++] = objects->items[i];
    return objects->count != count;
}

// A plan follows calls between files through some process that maps them.
static bool is_witness(const struct target *target, void *context) {
    struct round *round = context;
    if (!take_mapped(&round->unwitnessed, target->space))
        return false;
    take_mapped(&round->closing, target->space);
    return true;
}

static void close_objects(struct intake *intake, const struct objects *closing) {
    const struct session *session = intake->session;
    if (session->stacks)
        stacks_forget(session->stacks, closing->items, closing->count);
    list_each (object, closing) {
        catalog_forget(session->catalog, *object);
        reconciler_forget(session->reconciler, *object);
        routines_forget(targets_routines(session->targets), *object);
        intake_forget(intake, *object);
        object_pool_close(targets_pool(session->targets), *object);
    }
}

static bool maps_none(const struct target *target, void *context) {
    list_each (object, (const struct objects *)context)
        if (space_find_object(target->space, *object))
            return false;
    return true;
}

// Their probes would go into the middle of the new contents' instructions. A followed command waits
// at each exit, so what one of its processes has overwritten is closed before the next can run it.
static bool close_rewritten(struct retirement *retirement) {
    const struct session *session = retirement->intake->session;
    uint64_t began = clock_now_ns();
    if (began < retirement->next_look_at && !control_is_tracing(session->programs))
        return false;
    struct objects rewritten = {0};
    catalog_list_rewritten(session->catalog, &rewritten);
    // One that is still in use may only have been touched.
    each_target (target, session->targets)
        if (rewritten.count && target->space)
            take_mapped(&rewritten, target->space);
    size_t count = rewritten.count;
    rewritten.count = 0;
    for (size_t i = 0; i < count; i++)
        if (!targets_await(session->targets, rewritten.items[i]))
            rewritten.items[rewritten.count++] = rewritten.items[i];
    retirement->next_look_at = began + (clock_now_ns() - began) * LOOK_REST_FACTOR;
    bool closes = rewritten.count;
    if (closes) {
        // The first call spares those that have only just ended.
        targets_drop_ended(session->targets, maps_none, &rewritten);
        targets_drop_ended(session->targets, maps_none, &rewritten);
        close_objects(retirement->intake, &rewritten);
        programs_wait_detached(session->programs, -1);
    }
    list_free(&rewritten);
    return closes;
}

bool retirement_run(struct retirement *retirement) {
    const struct session *session = retirement->intake->session;
    struct target_history history = targets_history(session->targets);
    uint64_t began = clock_now_ns(), changes = history.code_changes + history.exits;
    // The last targets stay, to explain the names that were never found.
    bool is_over = !targets_count(session->targets) && !request_matches_processes(session->request);
    if (!is_over && close_rewritten(retirement))
        return true;
    if (began < retirement->next_round_at || is_over ||
        (changes == retirement->changes && !retirement->needs_round))
        return false;
    struct idle_objects idle = {0};
    struct round round = {0};
    targets_mark_objects(session->targets);
    object_pool_list_idle(targets_pool(session->targets), &idle);
    choose(session, &idle, &round);
    targets_drop_ended(session->targets, is_witness, &round);
    close_objects(retirement->intake, &round.closing);
    bool closed = round.closing.count;
    // A file that has come and gone within a round is idle only in the next.
    retirement->needs_round = idle.count || changes != retirement->changes;
    retirement->changes = changes;
    retirement->next_round_at =
        began + counter_min(ROUND_NS + (closed ? 0 : (clock_now_ns() - began) * REST_FACTOR),
                            NS_PER_SECOND);
    list_free(&idle);
    list_free(&round.closing);
    list_free(&round.unwitnessed);
    return closed;
}
