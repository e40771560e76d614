#include "api/watch.h"

#include <string.h>

#include "api/deploy.h"
#include "api/journal.h"
#include "api/targets.h"
#include "api/wishes.h"
#include "base/text.h"
#include "binary/linking.h"
#include "kernel/map.h"

enum { PULSES_PER_TICK = 32, MAX_RETURN_SITES = 1024, MAX_GAP_WARNINGS = 10 };

#define CENSUS_PERIOD_NS (1000 * NS_PER_MS)
#define CLEANING_PERIOD_NS (20 * NS_PER_MS)
#define YOUNG_NS (500 * NS_PER_MS)
#define READING_PER_TICK_NS (50 * NS_PER_MS)

// ---- Notices

static void note_fork(struct ebprof *profiler, const struct control_event *control_event) {
    if (!profiler->programs.settings->follow) {
        profiler->has_forked = profiler->children_need_cleaning = true;
        return;
    }
    struct target *child = target_for(profiler, (int)control_event->pid);
    const struct target *parent = target_find(profiler, (int)control_event->detail);
    // It has its parent's code, so reading it can wait until it proves to be more than a passer-by.
    if (child && parent && !parent->stale)
        child->next_read_at = control_event->at + YOUNG_NS / 5;
}

static void note_return_site(struct ebprof *profiler, const struct target *target,
                             const struct control_event *control_event) {
    struct deployment *deployment = &profiler->deployment;
    struct code_location location =
        target->space ? space_locate(target->space, (struct run_address){control_event->address})
                      : (struct code_location){0};
    if (location.object && deployment->return_sites.count < MAX_RETURN_SITES &&
        list_push(&deployment->return_sites,
                  (struct return_site_request){location, control_event->return_site,
                                               (uint32_t)control_event->detail}))
        deployment->outdated = true;
}

static void note_new_main_thread(struct ebprof *profiler, struct target *target) {
    if (profiler->deployment.unfiltered)
        return;
    target->main_threads++;
    profiler->deployment.outdated = true;
    if (profiler->programs.control->tracing)
        return;
    profiler->journal.late_probes++;
    warn(profiler,
         "a thread of process %d executed a program, which ends its probes; calls are missed until "
         "they are put back",
         target->pid);
}

void watch_take_notice(const void *record, size_t size, void *context) {
    (void)size;
    struct ebprof *profiler = context;
    const struct control_event *control_event = record;
    struct target *target = target_find(profiler, (int)control_event->pid);
    if (control_event->kind == CONTROL_EXECUTED && control_event->detail && target)
        note_new_main_thread(profiler, target);
    if (control_event->kind == CONTROL_FORKED) {
        note_fork(profiler, control_event);
    } else if (control_event->kind == CONTROL_EXITED) {
        if (control_event->comm[0] && !(target && target->record))
            journal_note_unread_target(profiler, (int)control_event->pid, control_event->comm);
        if (target)
            target_note_exit(profiler, target);
    } else if (control_event->kind == CONTROL_URETPROBE_FAILED) {
        if (control_event->detail >= CALIBRATION_ROWS_END &&
            control_event->detail < profiler->catalog.rows.count) {
            profiler->catalog.rows.items[control_event->detail]->no_uretprobe =
                "the trampoline could not see some of its calls";
            profiler->deployment.outdated = true;
        }
    } else if (control_event->kind == CONTROL_RETURN_SITE) {
        if (target)
            note_return_site(profiler, target, control_event);
    } else if (control_event->kind == CONTROL_EXECUTED && profiler->launch &&
               profiler->programs.control->tracing) {
        // A hold follows.
    } else if ((target = target_for(profiler, (int)control_event->pid))) {
        if (control_event->kind == CONTROL_EXECUTED)
            target->changed_at = target->unchanged_at = control_event->at;
        target->stale = true;
        target->next_read_at = 0;
    }
}

// ---- Polling

int watch_take_census(struct ebprof *profiler, struct ebprof_error *error) {
    const struct ebprof_options *options = options_of(profiler);
    struct pids pids = {0};
    int status = scan_processes(options->cgroup ? &profiler->cgroup : NULL, options->comm, &pids);
    list_each (pid, &pids)
        if (status == 0 && !target_for(profiler, *pid))
            status = -ENOMEM;
    list_free(&pids);
    // A version 1 cgroup's members are known by this alone.
    profiler->next_census_at =
        clock_now_ns() +
        (options->cgroup && !profiler->cgroup.id ? CENSUS_PERIOD_NS / 10 : CENSUS_PERIOD_NS);
    return status < 0
               ? fail(error, status, "cannot list the processes (%s); check that /proc is mounted",
                      strerror(-status))
               : 0;
}

static void polled(struct ebprof *profiler, struct target *target, uint64_t now) {
    struct process_poll polled;
    int status = process_poll(target->pid, &polled);
    if (status == -ESRCH) {
        // Notices that came before its exit may name children.
        int pid = target->pid;
        ring_drain(profiler->control_events, MAX_CONTROL_EVENTS);
        if ((target = target_find(profiler, pid)))
            target_note_exit(profiler, target);
        return;
    }
    if (status < 0 || target->starting)
        return;
    if (polled.main_thread_gone && !target->main_thread_gone && !profiler->features.multi_links &&
        !profiler->deployment.unfiltered) {
        warn(profiler,
             "the main thread of process %d has exited, and this kernel then drops the probes; "
             "calls were missed until they were put back",
             target->pid);
        profiler->journal.late_probes++;
        profiler->deployment.outdated = true;
    }
    target->main_thread_gone = polled.main_thread_gone;
    target->stale |= polled.code_pages != target->code_pages ||
                     (target->space && polled.seccomp != target->space->process.seccomp);
    target->code_pages = polled.code_pages;
    if (!target->stale)
        target->unchanged_at = now;
}

static void clean_children(struct ebprof *profiler, uint64_t now) {
    if (!profiler->children_need_cleaning || now < profiler->next_cleaning_at ||
        closer_wait(profiler->closer, 0))
        return;
    profiler->children_need_cleaning = false;
    // Without its main thread, a target would pass for a bystander too.
    each_target (target, profiler)
        if (target->main_thread_gone)
            return;
    probes_clean_children(profiler->deployment.probes);
    profiler->next_cleaning_at = clock_now_ns() + CLEANING_PERIOD_NS + (clock_now_ns() - now) * 20;
}

void watch_pulse(struct ebprof *profiler) {
    uint64_t now = clock_now_ns();
    if (request_matches_processes(&profiler->request) && now >= profiler->next_census_at)
        watch_take_census(profiler, NULL);
    // Processes that have just changed are likely to change again; the others take turns.
    struct pids due = {0};
    size_t count = HASH_COUNT(profiler->targets), position = 0;
    each_target (target, profiler)
        if (!target->exited &&
            ((position++ + profiler->pulse_turn) % count < PULSES_PER_TICK ||
             now - target->changed_at < YOUNG_NS) &&
            !list_push(&due, target->pid))
            break;
    profiler->pulse_turn += PULSES_PER_TICK;
    list_each (pid, &due) {
        struct target *target = target_find(profiler, *pid);
        if (target)
            polled(profiler, target, now);
    }
    list_free(&due);
}

// ---- Catching up

static void tell_arrivals(struct ebprof *profiler, size_t first_row, uint64_t since, bool held) {
    const struct catalog *catalog = &profiler->catalog;
    char gap[32];
    ebprof_format_ns((double)(clock_now_ns() - since), gap, sizeof gap);
    for (size_t i = first_row; i < catalog->rows.count; i++) {
        const struct object *object = catalog->rows.items[i]->label.object;
        if (i + 1 < catalog->rows.count && catalog->rows.items[i + 1]->label.object == object)
            continue;
        const char *name = text_file_name(object_facts(object)->path);
        if (held)
            inform(profiler, "%s has been loaded, and its probes are live after a wait of %s", name,
                   gap);
        else if (profiler->journal.late_probes++ < MAX_GAP_WARNINGS)
            warn(profiler,
                 "%s was loaded during the run; calls in the gap of up to %s before its probes "
                 "were live are missed",
                 name, gap);
    }
}

static void warn_of_process(struct ebprof *profiler, int pid, const struct ebprof_error *error) {
    if (text_starts_with(error->message, "process "))
        warn(profiler, "%s", error->message);
    else
        warn(profiler, "process %d: %s", pid, error->message);
}

static void redeploy(struct ebprof *profiler) {
    struct ebprof_error error;
    if (deploy_is_due(profiler) && deploy(profiler, profiler->deployment.coverage, &error) < 0)
        warn(profiler, "some probes are missing: %s", error.message);
}

void watch_catch_up(struct ebprof *profiler) {
    struct ebprof_error error;
    struct pids read = {0};
    clean_children(profiler, clock_now_ns());
    uint64_t began = clock_now_ns(), since = began;
    size_t first_row = profiler->catalog.rows.count;
    each_target (target, profiler) {
        uint64_t now = clock_now_ns(), changes = profiler->catalog.changes,
                 changed_at = target->changed_at;
        if (!target->stale || target->exited || target->starting || now < target->next_read_at ||
            now - began > READING_PER_TICK_NS)
            continue;
        int status = target_read(profiler, target, &error);
        if (status == -E2BIG || status == -ENOMEM)
            warn_of_process(profiler, target->pid, &error);
        if (changes != profiler->catalog.changes && target->unchanged_at < since)
            since = target->unchanged_at;
        // Reading takes a lock in the target, and a JIT changes its code all the time.
        if (changed_at == target->changed_at)
            target->next_read_at = now + (clock_now_ns() - now) * 20;
        if (status != -ESRCH && !list_push(&read, target->pid))
            break;
    }
    redeploy(profiler);
    list_each (pid, &read)
        if (target_publish(profiler, target_find(profiler, *pid), &error) < 0)
            warn(profiler, "%s", error.message);
    list_free(&read);
    // A command's library may be seen here first, but a hold comes before any of it runs.
    const volatile struct control *control = profiler->programs.control;
    tell_arrivals(profiler, first_row, since, control->tracing && !control->missed_a_stop);
}

// ---- Holds

// The sanitizers' leak check traces its own process, and fails it if another tracer is there.
static bool traces_itself(const struct address_space *space) {
    list_each (loaded, &space->objects)
        if (object_symbol_named(loaded->object, "__lsan_do_leak_check"))
            return true;
    return false;
}

// Whether a command will never have more code, and so need not be traced any longer.
static bool is_complete(const struct ebprof *profiler, const struct target *target) {
    bool globs;
    return !options_of(profiler)->follow && !wishes_pending(profiler, &globs) && target->analysis &&
           !safety_process_traits(target->analysis)->may_get_code;
}

// How often the hook is called before the program runs: by glibc's loader before and after it
// loads, by musl's and by a static program only after.
static unsigned holds_to_start(const struct address_space *space) {
    list_each (loaded, &space->objects) {
        const char *soname = object_facts(loaded->object)->soname;
        if (target_loader_hook(space, loaded->object))
            return soname && text_starts_with(soname, "ld-linux") ? 2 : 1;
    }
    return 0;
}

int watch_read_held(struct ebprof *profiler, const struct ptrace_stop *stop,
                    struct ebprof_error *error) {
    struct target *target = target_for(profiler, stop->pid);
    if (!target)
        return fail_memory(error);
    if (stop->reason == STOP_AT_EXEC) {
        target->starting = true;
        target->loader_holds = 0;
    } else if (target->starting) {
        target->loader_holds++;
        if (target->loader_holds < holds_to_start(target->space))
            return 0;
        target->starting = false;
    }
    target->reread = target->starting || target->loader_holds;
    int status = target_read(profiler, target, error);
    if (status == 0 && target->starting && !holds_to_start(target->space)) {
        target->starting = false;
        target->reread = true;
        status = target_read(profiler, target, error);
    }
    if (status < 0 || !target->starting) {
        target->starting = false;
        target->loader_holds = 0;
    }
    if (status == 0 && !target->starting &&
        (traces_itself(target->space) || is_complete(profiler, target)))
        profiler->lets_go = true;
    return status < 0 ? status : !target->starting;
}

void watch_serve_holds(struct ebprof *profiler) {
    struct ptrace_stop stop;
    while (profiler->launch && launch_take_stop(profiler->launch, 0, &stop)) {
        struct ebprof_error error;
        size_t first_row = profiler->catalog.rows.count;
        uint64_t began = clock_now_ns();
        ring_drain(profiler->control_events, MAX_CONTROL_EVENTS);
        int status = watch_read_held(profiler, &stop, &error);
        if (status < 0 && status != -ESRCH)
            warn_of_process(profiler, stop.pid, &error);
        redeploy(profiler);
        const struct target *target = target_find(profiler, stop.pid);
        if (target && target_publish(profiler, target, &error) < 0)
            warn(profiler, "%s", error.message);
        // Hooks that the new code has made unsafe must be gone before it runs.
        if (probes_took_out_hooks(profiler->deployment.probes))
            closer_wait(profiler->closer, -1);
        tell_arrivals(profiler, first_row, began, true);
        if (stop.reason == STOP_AT_LOADER)
            map_put(profiler->programs.maps[MAP_STOP_ENDS], &stop.tid, &(uint64_t){clock_now_ns()});
        launch_release(profiler->launch, &stop);
    }
    if (profiler->lets_go && profiler->programs.control->tracing) {
        profiler->programs.control->tracing = 0;
        launch_let_go(profiler->launch);
    }
}
