#include "api/load.h"

#include <string.h>
#include <sys/epoll.h>

#include "api/journal.h"
#include "api/targets.h"
#include "api/watch.h"
#include "api/wishes.h"

enum {
    SPARE_ROWS = 2048,
    SITES_PER_ROW = 8,
    SMALL_RING = 1 << 20,
    BUSY_RING = 4 << 20,
    LOG_RING = 32 << 20,
};

static void choose_settings(const struct ebprof *profiler, struct settings *settings) {
    const struct ebprof_options *options = options_of(profiler);
    bool old_cgroup = options->cgroup && !profiler->cgroup.id;
    settings->warmup = options->warmup;
    settings->slow_ns = options->slow_ns;
    settings->cgroup_id = profiler->cgroup.id;
    settings->max_categories = options->max_categories;
    settings->first_group_row = profiler->catalog.first_group_row;
    settings->group_count = (uint32_t)options->groups.count;
    settings->first_span_row = profiler->catalog.first_span_row;
    settings->span_count = (uint32_t)options->spans.count;
    if (options->comm)
        strncpy(settings->comm, options->comm, sizeof settings->comm - 1);
    settings->match = request_matches_processes(&profiler->request) && !old_cgroup;
    settings->follow = options->follow || old_cgroup;
    settings->raw = options->raw;
    settings->tree = options->tree;
    settings->heap = options->heap;
    settings->shares = request_takes_new_processes(&profiler->request) || options->pid_count > 1;
    settings->fetch_args = profiler->request.fetch_rules.count != 0;
    list_each (rule, &profiler->request.fetch_rules)
        settings->strings |= rule->fetch_arg.type == FETCH_STRING;
}

// Maps cannot grow, so they get room for what code that comes later may bring.
static struct program_sizes choose_sizes(const struct ebprof *profiler) {
    const struct ebprof_options *options = options_of(profiler);
    bool many = request_takes_new_processes(&profiler->request), open_globs;
    size_t pending = wishes_pending(profiler, &open_globs);
    list_each (selector, &profiler->request.selectors)
        list_each (pattern, &selector->patterns)
            open_globs |= pattern->glob && (many || profiler->launch);
    size_t rows = profiler->catalog.rows.count + SPARE_ROWS +
                  (open_globs ? SELECT_MAX_FUNCTIONS : 2 * pending);
    rows = rows < MAX_ROWS ? rows : MAX_ROWS;
    uint32_t ring = options->heap_log ? LOG_RING
                    : options->heap || options->record_calls ||
                            (profiler->listeners.kinds & EBPROF_EVENT_CALL_END)
                        ? BUSY_RING
                        : SMALL_RING;
    size_t probes = RESERVED_PROBES + 2 * (size_t)HASH_COUNT(profiler->deployment.plan.probes) +
                    SITES_PER_ROW * rows;
    return (struct program_sizes){(uint32_t)rows, (uint32_t)probes,
                                  options->ring_bytes ? options->ring_bytes : ring, many};
}

static int listen_to(const struct ebprof *profiler, int fd) {
    struct epoll_event event = {.events = EPOLLIN};
    return epoll_ctl(profiler->epoll, EPOLL_CTL_ADD, fd, &event) < 0 ? -errno : 0;
}

static int open_events(struct ebprof *profiler, struct ebprof_error *error) {
    int events = profiler->programs.maps[MAP_EVENTS],
        control_events = profiler->programs.maps[MAP_CONTROL_EVENTS];
    int status = ring_new(events, journal_take_record, profiler, &profiler->events)
                     ?: ring_new(control_events, watch_take_notice, profiler, &profiler->control_events)
                     ?: listen_to(profiler, events) ?: listen_to(profiler, control_events);
    if (status == 0 && profiler->launch)
        status = listen_to(profiler, launch_fd(profiler->launch));
    if (status == 0)
        return 0;
    return fail(error, status, "cannot read the kernel's events (%s); %s", strerror(-status),
                status == -ENOMEM   ? "free some memory, or lower --ring-size"
                : status == -ENOSPC ? "raise the sysctl fs.epoll.max_user_watches"
                : status == -EMFILE || status == -ENFILE ? "raise `ulimit -n`"
                                                         : "run `ebprof doctor`");
}

int load_programs(struct ebprof *profiler, struct ebprof_error *error) {
    struct programs *programs = &profiler->programs;
    int status = programs_open(programs, &profiler->features, error);
    if (status < 0)
        return status;
    choose_settings(profiler, programs->settings);
    heap_profiler_configure(profiler->heap, programs);
    struct program_sizes sizes = choose_sizes(profiler);
    profiler->catalog.row_limit = sizes.rows;
    if ((status = programs_load(programs, &sizes, error)) < 0)
        return status;
    if ((status = open_events(profiler, error)) < 0)
        return status;
    if (!(profiler->deployment.probes = probes_new(programs, profiler->closer)))
        return fail_memory(error);
    atomic_store(&profiler->stop_signals, programs->maps[MAP_STOP_SIGNALS]);
    programs->control->tracing = profiler->holds_command;
    if ((status = heap_profiler_start(profiler->heap, programs, error)) < 0)
        return status;
    profiler->loaded = true;
    each_target (target, profiler)
        if (status == 0 && target->analysis && !target->starting)
            status = heap_profiler_add_image(profiler->heap, target->space, error);
    return status < 0 ? status : calibration_start(programs, &profiler->calibration, error);
}
