// What a feature gives the session: a table of functions over state of its own. A feature measures
// by adding to the catalog, and never touches a link. Any function but the first two may be NULL.
#ifndef EBPROF_SESSION_FEATURE_H
#define EBPROF_SESSION_FEATURE_H

#include "base/list.h"
#include "bpf/wire/core.h"
#include "session/session.h"

struct address_space;
struct object;
struct stats;
struct target;

// What the programs must have room for, beyond what is in the catalog. Maps cannot grow.
struct capacity {
    size_t rows, probes;
    size_t python_rows; // The programs hand these out.
    uint32_t stacks;
    uint32_t ring_bytes; // Unless the user has said.
};

enum { BUSY_RING_BYTES = 4 << 20, SEARCH_AGAIN_LATER = 1 };

// A feature that asks for a tick this soon is timing something, and upkeep waits for it.
#define URGENT_TICK_NS UINT64_C(1000000)

enum change_kind { CHANGE_ADD, CHANGE_ADD_CALLEES, CHANGE_REMOVE, CHANGE_REMOVE_CALLEES };

struct feature {
    // Checks its options, touching nothing. Leaves `*state` NULL if it has no part in this run;
    // any other is closed, also after a failure. One that has none is asked again when the request
    // has changed.
    int (*open)(const struct session *session, void **state, struct ebprof_error *error);
    void (*close)(void *state);

    // For each object that a target maps, once, unless it returns SEARCH_AGAIN_LATER.
    int (*search)(void *state, const struct target *target, struct object *object,
                  struct ebprof_error *error);
    // After that, whenever a process has been read and its code is new.
    void (*process_came)(void *state, const struct target *target);
    // When a traced process is stopped at its exit, and still has its memory.
    void (*process_leaves)(void *state, const struct target *target);
    // For the CONTROL_EXITED event of a target.
    void (*process_ended)(void *state, const struct target *target,
                          const struct control_event *event);

    // At the start, once the first targets have been searched: fails for what cannot be done.
    int (*check)(void *state, struct ebprof_error *error);
    // Before the programs are loaded, and after.
    void (*configure)(void *state, struct settings *settings, struct capacity *capacity);
    int (*start)(void *state, struct ebprof_error *error);
    // Once every probe runs the programs that were loaded for a changed request.
    int (*reloaded)(void *state, struct ebprof_error *error);

    // Every record of the ring of events goes to every feature.
    void (*record)(void *state, const struct event *event, size_t size);
    // After the listeners or the catalog's rows have changed.
    void (*choose_events)(void *state);

    // Quick work, which returns how long it may wait for the next tick; and slow work, about twenty
    // times a second.
    uint64_t (*tick)(void *state);
    void (*upkeep)(void *state);

    // Whenever the probes are as the catalog has them.  So, unlike at a tick, its functions may be
    // changed.
    void (*review)(void *state);

    // During a run: checks and keeps a change that the user asks for; and makes those that it has
    // kept, when the catalog's functions may be changed.
    int (*queue_change)(void *state, enum change_kind kind, const char *patterns,
                        struct ebprof_error *error);
    void (*make_changes)(void *state);
    // Whether those take other settings than the programs have.
    bool (*needs_reload)(void *state);

    // Just before counting begins or ends; just after a reset; once nothing is recorded any more.
    void (*switch_counting)(void *state, bool on);
    void (*reset)(void *state);
    void (*stop)(void *state);

    // These fail only for want of memory. The first adds the losses that are counted as they
    // happen.
    bool (*add_losses)(void *state, struct ebprof_profile *profile);
    bool (*collect)(void *state, struct stats *stats, struct ebprof_profile *profile);
};

struct active_feature {
    const struct feature *table;
    void *state;
};

// The features of a run, in the order in which they are called.
struct feature_set {
    struct active_feature *items;
    size_t count;
};

// NOLINTBEGIN(bugprone-macro-parentheses): `function` names a member.

#define features_call(set, function, ...) \
    list_each (feature, set)              \
        if (feature->table->function)     \
    feature->table->function(feature->state, ##__VA_ARGS__)

// The same for functions that can fail. It stops at the first result that is not `success`.
#define features_try(set, success, function, ...)                                       \
    ({                                                                                  \
        int feature_result = (success);                                                 \
        list_each (feature, set)                                                        \
            if (feature_result == (success) && feature->table->function)                \
                feature_result = feature->table->function(feature->state, __VA_ARGS__); \
        feature_result;                                                                 \
    })

// NOLINTEND(bugprone-macro-parentheses)

// For a feature that builds on another. NULL if that has no part in this run.
static inline void *feature_state(const struct session *session, const struct feature *table) {
    for (size_t i = 0; i < session->features->count; i++)
        if (session->features->items[i].table == table)
            return session->features->items[i].state;
    return NULL;
}

#endif
