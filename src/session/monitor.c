// Targets are read in batches. A batch is concluded, and the next one read, only when the
// reconciler has caught up with it.
#include "session/monitor.h"

#include <string.h>

#include "base/clock.h"
#include "base/counter.h"
#include "base/error.h"
#include "base/text.h"
#include "kernel/control.h"
#include "kernel/rings.h"
#include "session/command.h"
#include "session/feature.h"
#include "session/reconciler.h"
#include "session/retirement.h"
#include "stacks/stacks.h"

enum {
    POLLS_PER_TICK = 32,
    MAX_GAP_WARNINGS = 10,
    REST_FACTOR = 20, // Work that disturbs a target takes at most one part in so many of the time.
};

#define SCAN_PERIOD_NS NS_PER_SECOND
#define CLEANING_PERIOD_NS (20 * NS_PER_MS)
#define YOUNG_NS (500 * NS_PER_MS)
#define REREAD_NS (200 * NS_PER_MS)

struct monitor {
    const struct session *session;
    struct intake *intake;
    struct retirement retirement;
    struct ring *control_events;
    uint64_t lost_control_events;
    struct cgroup cgroup;
    uint64_t next_scan_at, next_cleaning_at;
    size_t poll_turn;
    bool children_need_cleaning; // They have breakpoints that are not for them.

    struct pids batch;
    uint64_t batch_since; // When its new code may have begun to run.
    bool batch_is_stopped;
};

struct monitor *monitor_new(struct intake *intake) {
    struct monitor *monitor = malloc(sizeof *monitor);
    if (monitor)
        *monitor = (struct monitor){
            .session = intake->session, .intake = intake, .retirement = {.intake = intake}};
    return monitor;
}

void monitor_free(struct monitor *monitor) {
    if (!monitor)
        return;
    ring_free(monitor->control_events);
    list_free(&monitor->batch);
    free(monitor->cgroup.path);
    free(monitor);
}

// ---- Control events

static void note_exit(const struct session *session, struct target *target) {
    // Listeners hear of its last calls first.
    ring_drain_all(session->events);
    journal_note_process(session->journal, target->pid, NULL, NULL, true);
    listeners_queue(session->listeners,
                    &(struct ebprof_event){.kind = EBPROF_EVENT_TARGET_EXIT,
                                           .at_ns = run_clock_now(session->clock),
                                           .pid = target->pid,
                                           .tid = target->pid});
    control_remove_process(session->programs, target->pid);
    if (session->stacks)
        stacks_remove_process(session->stacks, target->pid);
    targets_note_exit(session->targets, target);
}

static void note_fork(struct monitor *monitor, const struct control_event *event) {
    struct targets *targets = monitor->session->targets;
    if (!programs_settings(monitor->session->programs)->follow) {
        targets_note_fork(targets);
        monitor->children_need_cleaning = true;
        return;
    }
    struct target *child = targets_add(targets, (int)event->pid);
    const struct target *parent = targets_find(targets, (int)event->detail);
    // It has its parent's code, so reading it can wait until it proves to be more than a passer-by.
    if (child && parent && !parent->watch.stale)
        child->watch.next_read_at = event->at + YOUNG_NS / 5;
}

static void note_new_main_thread(const struct session *session, struct target *target) {
    targets_note_main_thread(session->targets, target, true);
    if (control_is_tracing(session->programs))
        return;
    journal_note_gap(session->journal, GAP_LATE_PROBES);
    warn(session->journal,
         "a thread of process %d executed a program, which ends its probes; calls are missed until "
         "they are put back",
         target->pid);
}

// For a process whose loader may never stop for us. It is then followed like one that is untraced.
static void stop_awaiting_loader(struct target *target) {
    target->watch.stale |= target->starting;
    target->starting = false;
}

static void note_new_code(const struct session *session, const struct control_event *event) {
    struct target *target = targets_add(session->targets, (int)event->pid);
    if (!target)
        return;
    if (event->kind == CONTROL_EXECUTED)
        target->watch.changed_at = target->watch.unchanged_at = event->at;
    if (!control_stops_new_code(session->programs))
        stop_awaiting_loader(target);
    target->watch.stale = true;
    target->watch.next_read_at = 0;
}

static void take_control_event(const void *record, size_t size, void *context) {
    (void)size;
    struct monitor *monitor = context;
    const struct session *session = monitor->session;
    const struct control_event *event = record;
    struct target *target = targets_find(session->targets, (int)event->pid);
    switch ((enum control_event_kind)event->kind) {
    case CONTROL_FORKED:
        note_fork(monitor, event);
        break;
    case CONTROL_EXITED:
        if (event->comm[0])
            journal_note_process(session->journal, (int)event->pid, event->comm, NULL, true);
        if (target) {
            features_call(session->features, process_ended, target, event);
            note_exit(session, target);
        }
        if (event->comm[0])
            journal_note_end(session->journal, (int)event->pid, (int)event->detail,
                             session->command &&
                                 (int)event->pid == launch_pid(command_launch(session->command)));
        break;
    case CONTROL_URETPROBE_FAILED:
        catalog_forbid_uretprobes(session->catalog, (uint32_t)event->detail,
                                  "the trampoline could not see some of its calls");
        break;
    case CONTROL_RETURN_SITE:
        if (target)
            reconciler_learn_return_site(session->reconciler, target, event);
        break;
    case CONTROL_EXECUTED:
        if (event->detail && target && reconciler_is_filtered(session->reconciler))
            note_new_main_thread(session, target);
        // A traced process is read at the stop that follows.
        if (!control_is_tracing(session->programs))
            note_new_code(session, event);
        break;
    case CONTROL_NEW_CALLER:
        targets_note_new_caller(session->targets);
        break;
    case CONTROL_JOINED:
    case CONTROL_NEW_CODE:
        note_new_code(session, event);
    }
}

int monitor_connect(struct monitor *monitor) {
    return ring_new(monitor->session->programs, MAP_CONTROL_EVENTS, take_control_event, monitor,
                    &monitor->control_events);
}

// ---- Polling

int monitor_scan(struct monitor *monitor, struct ebprof_error *error) {
    const struct ebprof_options *options = &monitor->session->request->options;
    int status = options->cgroup && !monitor->cgroup.path
                     ? cgroup_find(options->cgroup, &monitor->cgroup, error)
                     : 0;
    if (status < 0)
        return status;
    struct pids pids = {0};
    status = scan_processes(options->cgroup ? &monitor->cgroup : NULL, options->comm, &pids);
    list_each (pid, &pids)
        if (status == 0 && !targets_add(monitor->session->targets, *pid))
            status = -ENOMEM;
    list_free(&pids);
    // A version 1 cgroup's members are known by this alone.
    monitor->next_scan_at =
        clock_now_ns() + SCAN_PERIOD_NS / (options->cgroup && !monitor->cgroup.id ? 10 : 1);
    return status < 0
               ? fail(error, status, "cannot list the processes (%s); check that /proc is mounted",
                      strerror(-status))
               : 0;
}

uint64_t monitor_cgroup_id(const struct monitor *monitor) {
    return monitor->cgroup.id;
}

// False if it is gone.
static bool poll_target(const struct session *session, struct target *target, uint64_t now) {
    struct process_poll polled;
    int status = process_poll(target->pid, &polled);
    if (target->starting && !control_is_tracing(session->programs))
        stop_awaiting_loader(target);
    // Older kernels free its memory, which may take long, before the event that says how it ended.
    if (status < 0 || target->starting)
        return status != -ESRCH || !process_has_ended(target->pid);
    if (polled.main_thread_gone && !target->main_thread_gone && !session->kernel.multi_links &&
        reconciler_is_filtered(session->reconciler)) {
        warn(session->journal,
             "the main thread of process %d has exited, and this kernel then drops the probes; "
             "calls were missed until they were put back",
             target->pid);
        journal_note_gap(session->journal, GAP_LATE_PROBES);
        targets_note_main_thread(session->targets, target, false);
    }
    target->main_thread_gone = polled.main_thread_gone;
    // The loader is about to stop, and the process is read then.
    if (!target->watch.stale && polled.code_pages != target->watch.code_pages &&
        control_stops_new_code(session->programs))
        target->watch.next_read_at = now + REREAD_NS;
    target->watch.stale |=
        polled.code_pages != target->watch.code_pages ||
        (target->space && (polled.seccomp != target->space->process.seccomp ||
                           polled.cet_shadow_stack > target->space->process.cet_shadow_stack));
    target->watch.code_pages = polled.code_pages;
    if (!target->watch.stale)
        target->watch.unchanged_at = now;
    return true;
}

void monitor_poll(struct monitor *monitor) {
    const struct session *session = monitor->session;
    uint64_t now = clock_now_ns(), lost = control_loss(session->programs, LOSS_CONTROL_EVENTS);
    bool missed_events = lost > monitor->lost_control_events;
    monitor->lost_control_events = lost;
    monitor->children_need_cleaning |= missed_events;
    if (missed_events)
        targets_note_new_caller(session->targets);
    if (request_matches_processes(session->request) && now >= monitor->next_scan_at)
        monitor_scan(monitor, NULL);
    // Processes that have just changed are likely to change again; the others take turns.
    struct pids gone = {0};
    size_t count = targets_count(session->targets), position = monitor->poll_turn;
    each_target (target, session->targets) {
        target->watch.stale |= missed_events;
        if (missed_events && !control_stops_new_code(session->programs))
            stop_awaiting_loader(target);
        if ((position++ % count < POLLS_PER_TICK || now - target->watch.changed_at < YOUNG_NS) &&
            !poll_target(session, target, now) && !list_push(&gone, target->pid))
            break;
    }
    monitor->poll_turn += POLLS_PER_TICK;
    // The events from before an exit may name children.
    if (gone.count)
        ring_drain_all(monitor->control_events);
    list_each (pid, &gone) {
        struct target *target = targets_find(session->targets, *pid);
        if (target)
            note_exit(session, target);
    }
    list_free(&gone);
}

// ---- Catching up

static void note_failed_read(const struct session *session, struct target *target, int status,
                             const struct ebprof_error *error) {
    warn(session->journal, "new code in process %d may lack probes: %s", target->pid,
         error->message);
    if (!target->watch.unread)
        journal_note_gap(session->journal, GAP_FAILED_CHANGE);
    target->watch.stale = target->watch.unread = is_shortage(status);
    target->watch.next_read_at = clock_now_ns() + REREAD_NS;
}

static void add_to_batch(struct monitor *monitor, struct target *target) {
    if (target->watch.unread)
        return;
    target->watch.stale |= !list_push(&monitor->batch, target->pid);
}

static void read_stale(struct monitor *monitor, struct target *target) {
    struct ebprof_error error;
    const struct catalog *catalog = monitor->session->catalog;
    uint64_t began = clock_now_ns(), changes = catalog_changes(catalog).plan,
             changed_at = target->watch.changed_at;
    int status = intake_read(monitor->intake, target, &error);
    if (changes != catalog_changes(catalog).plan)
        monitor->batch_since = counter_min(monitor->batch_since, target->watch.unchanged_at);
    // Reading takes a lock in the target, and a JIT changes its code all the time.
    if (changed_at == target->watch.changed_at)
        target->watch.next_read_at = began + (clock_now_ns() - began) * REST_FACTOR;
    if (status == -E2BIG || is_shortage(status))
        note_failed_read(monitor->session, target, status, &error);
    else
        target->watch.unread = false;
    if (status != -ESRCH)
        add_to_batch(monitor, target);
}

static void read_stopped(struct monitor *monitor, int pid) {
    const struct session *session = monitor->session;
    struct ebprof_error error;
    ring_drain_all(monitor->control_events);
    int status = command_read_stopped(session->command, &error);
    struct target *target = targets_find(session->targets, pid);
    if (target && status < 0 && status != -ESRCH)
        note_failed_read(session, target, status, &error);
    if (target)
        add_to_batch(monitor, target);
}

// Returns whether there was anything to read.
static bool read_batch(struct monitor *monitor, uint64_t deadline_ns) {
    const struct session *session = monitor->session;
    monitor->batch_since = clock_now_ns();
    int stopped = session->command ? command_take_stop(session->command) : 0;
    if ((monitor->batch_is_stopped = stopped)) {
        read_stopped(monitor, stopped);
        return true;
    }
    bool any = false;
    each_target (target, session->targets) {
        if (!target->watch.stale || target->starting || clock_now_ns() < target->watch.next_read_at)
            continue;
        read_stale(monitor, target);
        any = true;
        if (clock_now_ns() >= deadline_ns)
            break;
    }
    return any;
}

static void tell_arrival(const struct monitor *monitor, const struct object *object) {
    const struct session *session = monitor->session;
    const char *name = text_file_name(object_facts(object)->path);
    char gap[32];
    ebprof_format_ns((double)(clock_now_ns() - monitor->batch_since), gap, sizeof gap);
    // A command's library may be seen by a poll first, but a stop comes before any of it runs.
    if (monitor->batch_is_stopped || control_stops_new_code(session->programs))
        inform(session->journal, "%s has been loaded, and its probes are live after a wait of %s",
               name, gap);
    else if (journal_note_gap(session->journal, GAP_LATE_PROBES) < MAX_GAP_WARNINGS)
        warn(session->journal,
             "%s was loaded during the run; calls in the gap of up to %s before its probes were "
             "live are missed",
             name, gap);
}

static void conclude_batch(struct monitor *monitor) {
    const struct session *session = monitor->session;
    struct ebprof_error error;
    list_each (pid, &monitor->batch) {
        struct target *target = targets_find(session->targets, *pid);
        // The probe in its loader may be among those that are missing.
        if (target && reconciler_has_failed(session->reconciler))
            stop_awaiting_loader(target);
        if (target && intake_publish(monitor->intake, target, &error) < 0)
            warn_of_misses(session->journal, "%s", error.message);
    }
    monitor->batch.count = 0;
    if (!reconciler_has_failed(session->reconciler))
        for (const struct object *object; (object = catalog_take_arrival(session->catalog));)
            tell_arrival(monitor, object);
    if (session->command)
        command_release(session->command);
}

static void clean_children(struct monitor *monitor, uint64_t deadline_ns) {
    uint64_t began = clock_now_ns();
    if (!monitor->children_need_cleaning || began < monitor->next_cleaning_at)
        return;
    // Without its main thread, a target would pass for a bystander too.
    each_target (target, monitor->session->targets)
        if (target->main_thread_gone)
            return;
    if (!reconciler_clean_children(monitor->session->reconciler, deadline_ns))
        return;
    monitor->children_need_cleaning = false;
    monitor->next_cleaning_at =
        clock_now_ns() + CLEANING_PERIOD_NS + (clock_now_ns() - began) * REST_FACTOR;
}

// Returns whether a feature has changed the catalog.
static bool review(const struct session *session) {
    uint64_t changes = catalog_changes(session->catalog).plan;
    // After one has, the others wait until the probes have followed.
    list_each (feature, session->features)
        if (feature->table->review && !reconciler_has_failed(session->reconciler) &&
            reconciler_current_plan(session->reconciler))
            feature->table->review(feature->state);
    return changes != catalog_changes(session->catalog).plan;
}

bool monitor_work(struct monitor *monitor) {
    uint64_t deadline_ns = clock_now_ns() + RECONCILER_SLICE_NS;
    ring_drain_all(monitor->control_events);
    // The clock must know of a stop even while an earlier change keeps it waiting.
    if (monitor->session->command)
        command_take_stop(monitor->session->command);
    while (reconciler_run(monitor->session->reconciler, deadline_ns)) {
        conclude_batch(monitor);
        if (clock_now_ns() >= deadline_ns)
            return false;
        if (!retirement_run(&monitor->retirement) && !read_batch(monitor, deadline_ns) &&
            !review(monitor->session)) {
            clean_children(monitor, deadline_ns);
            return true;
        }
    }
    return false;
}

void monitor_finish(struct monitor *monitor) {
    const struct session *session = monitor->session;
    ring_drain_all(monitor->control_events);
    for (const struct object *object; (object = catalog_take_arrival(session->catalog));) {
        journal_note_gap(session->journal, GAP_FAILED_CHANGE);
        warn(session->journal, "the run ended before the probes of %s were live; give it longer",
             text_file_name(object_facts(object)->path));
    }
}
