#include "feature/interpreters/interpreters.h"

#include "base/error.h"
#include "base/text.h"
#include "kernel/python_maps.h"
#include "model/profile.h"
#include "runtime/python/python.h"
#include "session/journal.h"
#include "session/request.h"
#include "session/targets.h"

// How often a process is looked at again while its loader is at work; at every upkeep.
enum { MOST_ATTEMPTS = 200 };

struct loading {
    int pid;
    unsigned attempts;
    UT_hash_handle hh;
};

struct interpreters {
    const struct session *session;
    bool is_required;
    struct loading *loading;
};

static int open_interpreters(const struct session *session, void **state,
                             struct ebprof_error *error) {
    struct interpreters *interpreters = *state = calloc(1, sizeof *interpreters);
    if (!interpreters)
        return fail_memory(error);
    interpreters->session = session;
    return 0;
}

static void close_interpreters(void *state) {
    struct interpreters *interpreters = state;
    table_free(interpreters->loading, free);
    free(interpreters);
}

void interpreters_require(const struct session *session) {
    ((struct interpreters *)feature_state(session, &interpreters_feature))->is_required = true;
}

static int publish(const struct session *session, const struct address_space *space,
                   struct ebprof_error *error) {
    struct python_process python;
    int pid = space->process.pid, status = python_find(space, &python, error);
    if (status == -ENOENT)
        python_maps_remove_process(session->programs, pid);
    if (status == 0 && !python_maps_put_process(session->programs, pid, &python))
        return fail(error, -ENOSPC, "there are too many processes; narrow the targets");
    return status;
}

void interpreters_add_bystander(const struct session *session, const struct address_space *space) {
    publish(session, space, NULL);
}

static void warn_of_small_objects(const struct session *session, const struct process *process) {
    char *allocator = process_variable(process, "PYTHONMALLOC");
    if (!allocator || !text_starts_with(allocator, "malloc"))
        warn(session->journal,
             "Python cuts its small objects, of up to 512 bytes, from arenas of its own, so they "
             "are not in the heap's figures: only each new arena shows, under mmap, at the line "
             "that needed it. Start Python with PYTHONMALLOC=malloc to see every object");
    free(allocator);
}

// Returns whether to try again.
static bool add_target(const struct session *session, const struct target *target,
                       bool may_try_again) {
    if (!target || !target->space)
        return false;
    struct ebprof_error reason;
    int status = publish(session, target->space, &reason);
    if (status == 0 && session->request->options.heap)
        warn_of_small_objects(session, &target->space->process);
    if (status == -EAGAIN && may_try_again)
        return true;
    if (status < 0 && status != -ENOENT && session->stacks)
        warn(session->journal, "stacks have no Python frames, since %s", reason.message);
    return false;
}

static void process_came(void *state, const struct target *target) {
    struct interpreters *interpreters = state;
    const struct session *session = interpreters->session;
    int pid = target->pid;
    if (session->events && (session->stacks || interpreters->is_required) &&
        add_target(session, target, true))
        (void)table_find_or_add(interpreters->loading, pid, pid);
}

static int start(void *state, struct ebprof_error *error) {
    (void)error;
    each_target (target, ((struct interpreters *)state)->session->targets)
        process_came(state, target);
    return 0;
}

static void upkeep(void *state) {
    struct interpreters *interpreters = state;
    const struct session *session = interpreters->session;
    table_remove_if(interpreters->loading, process,
                    !add_target(session, targets_find(session->targets, process->pid),
                                ++process->attempts < MOST_ATTEMPTS),
                    free);
}

static bool add_losses(void *state, struct ebprof_profile *profile) {
    const struct session *session = ((struct interpreters *)state)->session;
    return profile_add_loss(profile, "python_names_full",
                            python_maps_refused_names(session->programs),
                            "these frames show as [Python function], since there was no room for "
                            "more names; profile fewer programs at once");
}

const struct feature interpreters_feature = {
    .open = open_interpreters,
    .close = close_interpreters,
    .process_came = process_came,
    .start = start,
    .reloaded = start,
    .upkeep = upkeep,
    .add_losses = add_losses,
};
