#include "session/targets.h"

#include <unistd.h>

#include "base/clock.h"
#include "base/counter.h"
#include "base/error.h"
#include "target/process_scan.h"

enum { MAX_TIMED_TARGETS = 256, MAX_UNLOADED = 256 };

enum { BYSTANDERS = 64 };

struct bystander {
    int pid;
    struct address_space *space; // NULL if it could not be read.
};

struct targets {
    struct object_pool *pool;
    struct routines *routines;
    struct target *living; // By PID.
    LIST(struct target *) ended;
    size_t long_ended; // The first so many had ended by the last targets_drop_ended().
    LIST(struct address_space *) files;
    struct bystander bystanders[BYSTANDERS];
    size_t bystanders_read;
    struct target_history history;
    uint64_t cpu_ns;
    struct process_io io;
};

struct targets *targets_new(const struct ebprof_options *options) {
    struct targets *targets = calloc(1, sizeof *targets);
    if (targets && (targets->pool = object_pool_new(options->debug_files, options->debuginfod)) &&
        (targets->routines = routines_new()))
        return targets;
    targets_free(targets);
    return NULL;
}

static void free_target(struct target *target) {
    safety_free(target->analysis);
    space_free(target->space);
    list_free(&target->unloaded);
    free(target);
}

void targets_free(struct targets *targets) {
    if (!targets)
        return;
    table_free(targets->living, free_target);
    list_each (target, &targets->ended)
        free_target(*target);
    list_each (file, &targets->files)
        space_free(*file);
    for (int i = 0; i < BYSTANDERS; i++)
        space_free(targets->bystanders[i].space);
    list_free(&targets->ended);
    list_free(&targets->files);
    routines_free(targets->routines);
    object_pool_free(targets->pool);
    free(targets);
}

struct object_pool *targets_pool(const struct targets *targets) {
    return targets->pool;
}

struct routines *targets_routines(const struct targets *targets) {
    return targets->routines;
}

struct target *targets_first(const struct targets *targets) {
    return targets->living;
}

size_t targets_count(const struct targets *targets) {
    return HASH_COUNT(targets->living);
}

struct target *targets_find(const struct targets *targets, int pid) {
    struct target *target;
    HASH_FIND_INT(targets->living, &pid, target);
    return target;
}

struct target *targets_add(struct targets *targets, int pid) {
    struct target *target = table_find_or_add(targets->living, pid, pid);
    if (target && !target->watch.changed_at) {
        target->watch.stale = true;
        target->watch.changed_at = target->watch.unchanged_at = clock_now_ns();
    }
    return target;
}

static bool has_same_code(const struct address_space *old, const struct address_space *new) {
    if (old->objects.count != new->objects.count || old->copies.count != new->copies.count ||
        old->process.generated_code != new->process.generated_code ||
        old->process.seccomp != new->process.seccomp ||
        old->process.cet_shadow_stack != new->process.cet_shadow_stack)
        return false;
    for (size_t i = 0; i < old->objects.count; i++)
        if (old->objects.items[i].object != new->objects.items[i].object ||
            old->objects.items[i].bias != new->objects.items[i].bias)
            return false;
    return true;
}

bool target_has_unloaded(const struct target *target, const struct object *object) {
    list_each (unloaded, &target->unloaded)
        if (*unloaded == object)
            return true;
    return false;
}

static void note_unloaded(struct target *target, const struct address_space *space) {
    list_each (loaded, &target->space->objects)
        if (!space_find_object(space, loaded->object) &&
            !target_has_unloaded(target, loaded->object) &&
            (target->unloaded.count == MAX_UNLOADED ||
             !list_push(&target->unloaded, loaded->object)))
            return;
}

int targets_read(struct targets *targets, struct target *target, struct ebprof_error *error) {
    struct address_space *space = NULL;
    int status = space_read(targets->pool, target->pid, &space, error);
    bool is_same_program = status == 0 && target->space && !target->starting;
    if (is_same_program && !space_keep_moved(space, target->space)) {
        space_free(space);
        status = fail_memory(error);
    }
    if (is_shortage(status) && !targets->history.has_unread_code) {
        targets->history.has_unread_code = true;
        targets->history.code_changes++;
    }
    if (status < 0)
        return status;
    target->main_thread_gone = space->process.live_thread != target->pid;
    bool anew = target->starting || target->half_read;
    target->half_read = target->starting;
    if (!anew && is_same_program && has_same_code(target->space, space)) {
        target->space->process.code_pages = space->process.code_pages;
        space_free(space);
        return 0;
    }
    if (is_same_program)
        note_unloaded(target, space);
    safety_free(target->analysis);
    space_free(target->space);
    target->analysis = NULL;
    target->space = space;
    targets->history.code_changes++;
    return 1;
}

bool targets_analyse(struct targets *targets, struct target *target, struct kernel_facts kernel) {
    return (target->analysis = safety_new(targets->routines, target->space, kernel));
}

void targets_note_main_thread(struct targets *targets, struct target *target, bool replaced) {
    target->main_threads += replaced;
    targets->history.code_changes++;
}

void targets_note_exit(struct targets *targets, struct target *target) {
    HASH_DEL(targets->living, target);
    targets->history.exits++;
    // Without memory for the list it is leaked, since a plan under way may point at it.
    if (!target->space)
        free(target);
    else if (!list_push(&targets->ended, target))
        return; // NOLINT(clang-analyzer-unix.Malloc)
}

struct target_history targets_history(const struct targets *targets) {
    return targets->history;
}

void targets_note_new_caller(struct targets *targets) {
    targets->history.new_callers++;
}

void targets_note_fork(struct targets *targets) {
    targets->history.has_forked = true;
}

bool targets_have_other_children(const struct targets *targets) {
    bool found = false;
    table_each (target, targets->living) {
        struct pids descendants = {0};
        scan_descendants(target->pid, &descendants);
        list_each (pid, &descendants)
            found |= !targets_find(targets, *pid);
        list_free(&descendants);
        if (found)
            break;
    }
    return found;
}

bool targets_have_had_other_children(const struct targets *targets) {
    return targets->history.has_forked || targets_have_other_children(targets);
}

bool targets_expect_programs(const struct targets *targets, const struct ebprof_options *options) {
    table_each (target, targets->living)
        if (options->command.count && target->analysis &&
            safety_process_traits(target->analysis)->may_get_code)
            return true;
    return options->all || options->follow || options->cgroup || !targets->living;
}

uint64_t targets_cpu_ns(struct targets *targets) {
    size_t asked = 0;
    table_each (target, targets->living) {
        if (!target->analysis || asked++ >= MAX_TIMED_TARGETS)
            continue;
        uint64_t more_ns = counter_rise(target->cpu_ns, process_cpu_ns(target->pid));
        target->cpu_ns += more_ns;
        targets->cpu_ns += more_ns;
    }
    return targets->cpu_ns;
}

void targets_skip_cpu(struct targets *targets) {
    table_each (target, targets->living)
        target->cpu_ns = process_cpu_ns(target->pid);
}

struct process_io targets_io(struct targets *targets) {
    table_each (target, targets->living) {
        struct process_io before = target->io;
        process_read_io(target->pid, &target->io);
        targets->io.bytes += counter_rise(before.bytes, target->io.bytes);
        targets->io.calls += counter_rise(before.calls, target->io.calls);
    }
    return targets->io;
}

int targets_await_file(struct targets *targets, const char *path,
                       const struct address_space **space, struct ebprof_error *error) {
    struct address_space *file = NULL;
    int status = space_of_file(targets->pool, path, &file, error);
    *space = file;
    if (status < 0 || list_push(&targets->files, file))
        return status;
    space_free(file);
    return fail_memory(error);
}

bool targets_await(const struct targets *targets, const struct object *object) {
    list_each (file, &targets->files)
        if (space_find_object(*file, object))
            return true;
    return false;
}

const struct address_space *targets_read_bystander(struct targets *targets, int pid,
                                                   int *forgotten) {
    struct bystander *oldest = &targets->bystanders[targets->bystanders_read++ % BYSTANDERS];
    *forgotten = oldest->pid;
    space_free(oldest->space);
    struct address_space *space = NULL;
    *oldest =
        (struct bystander){pid, space_read(targets->pool, pid, &space, NULL) < 0 ? NULL : space};
    return oldest->space;
}

bool targets_know_process(const struct targets *targets, int pid) {
    for (int i = 0; i < BYSTANDERS; i++)
        if (targets->bystanders[i].pid == pid)
            return true;
    return targets_find(targets, pid);
}

bool targets_list_spaces(const struct targets *targets, bool with_files, struct spaces *spaces) {
    bool whole = true;
    list_each (target, &targets->ended)
        whole = whole && list_push(spaces, (*target)->space);
    table_each (target, targets->living)
        whole = whole && (!target->space || list_push(spaces, target->space));
    list_each (file, &targets->files)
        whole = whole && (!with_files || list_push(spaces, *file));
    return whole;
}

bool targets_list_analyses(const struct targets *targets, struct analyses *analyses) {
    bool whole = true;
    list_each (target, &targets->ended)
        whole = whole && (!(*target)->analysis || list_push(analyses, (*target)->analysis));
    table_each (target, targets->living)
        whole = whole && (!target->analysis || list_push(analyses, target->analysis));
    return whole;
}

void targets_drop_ended(struct targets *targets,
                        bool (*is_needed)(const struct target *target, void *context),
                        void *context) {
    size_t kept = 0;
    list_each (target, &targets->ended) {
        if (target >= targets->ended.items + targets->long_ended || is_needed(*target, context))
            targets->ended.items[kept++] = *target;
        else
            free_target(*target);
    }
    targets->long_ended = targets->ended.count = kept;
}

void targets_mark_objects(const struct targets *targets) {
    table_each (target, targets->living)
        object_pool_mark(targets->pool, target->space);
    for (size_t i = targets->long_ended; i < targets->ended.count; i++)
        object_pool_mark(targets->pool, targets->ended.items[i]->space);
    list_each (file, &targets->files)
        object_pool_mark(targets->pool, *file);
    for (int i = 0; i < BYSTANDERS; i++)
        if (targets->bystanders[i].space)
            object_pool_mark(targets->pool, targets->bystanders[i].space);
}
