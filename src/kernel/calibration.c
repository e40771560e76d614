#include "kernel/calibration.h"

#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "arch/specimens.h"
#include "base/clock.h"
#include "base/counter.h"
#include "base/error.h"
#include "base/list.h"
#include "base/thread.h"
#include "kernel/attach.h"
#include "kernel/cost_series.h"
#include "kernel/map.h"
#include "kernel/skeleton.h"
#include "model/histogram.h"

// The specimens run in a tight loop, with every cache warm. Among a program's own work a probe
// costs more, by up to about these fractions.
#define OWN_ERROR 0.25
#define BENEATH_ERROR 0.6

enum {
    // A pass has many short rounds, of which an interrupt or a preemption spoils only some.
    ROUNDS = 15,
    EMULATED_CALLS = 8,
    STEPPED_CALLS = 2,
    // A neighbour on the same core can slow every trap by half, for milliseconds on end.
    SETTLING_PASSES = 3,
    SETTLING_PAUSE_US = 8000,
    LEAST_RESOLUTION_NS = 100,
    // Specimens' probes take their costs from here, which stays at zero.
    UNCORRECTED = TRAP_REFUSED,
};

struct calibration {
    struct programs *programs;
    int file;
    uint8_t *code;
    LIST(int) links;
    uint32_t probes;
    bool attached[TRAP_KINDS];                 // By specimen.
    struct cost_series call_costs[TRAP_KINDS]; // The same.
    // These are measured once, as multiples of an emulated hit, and follow its drift.
    double bias, uretprobe_bias, uretprobe_return, noise;
    double rivals_sum; // Over the passes.
};

// The probes go in a file of their own, so they touch no other process and no other profiler.
static int map_specimens(struct calibration *calibration, struct ebprof_error *error) {
    calibration->file = memfd_create("ebprof-calibration", MFD_CLOEXEC);
    if (calibration->file < 0)
        calibration->file = open("/tmp", O_TMPFILE | O_RDWR | O_CLOEXEC, 0600);
    void *code = MAP_FAILED;
    if (calibration->file >= 0 &&
        write(calibration->file, specimens, sizeof specimens) == sizeof specimens)
        code =
            mmap(NULL, sizeof specimens, PROT_READ | PROT_EXEC, MAP_PRIVATE, calibration->file, 0);
    if (code == MAP_FAILED)
        return fail(error, -errno,
                    "cannot map the code that calibrates the probes (%s); allow ebprof to execute "
                    "memory files",
                    strerror(errno));
    calibration->code = code;
    return 0;
}

static int attach_probe(struct calibration *calibration, uint64_t offset, struct probe probe,
                        struct ebprof_error *error) {
    const struct programs *programs = calibration->programs;
    uint32_t index = calibration->probes++;
    uint64_t cookie = PROBE_COOKIE(index, 0);
    probe.trap = UNCORRECTED;
    int status = map_put(programs->maps[MAP_PROBES], &index, &probe);
    bool uretprobe = probe.flags & PROBE_URETPROBE,
         session = uretprobe && programs->features.session_probes;
    enum handler last = session ? HANDLER_SESSION : HANDLER_PROBE;
    for (enum handler handler = uretprobe && !session ? HANDLER_RETURN : last;
         status >= 0 && handler <= last; handler++) {
        status = attach(programs, &(struct attachment){handler, calibration->file, getpid(),
                                                       &offset, &cookie, 1, NULL});
        if (status >= 0 && !list_push(&calibration->links, status)) {
            close(status);
            return fail_memory(error);
        }
    }
    return status < 0 ? fail_attach(error, status, "ebprof's own code") : 0;
}

static int compare_times(const void *left, const void *right) {
    uint64_t a = *(const uint64_t *)left, b = *(const uint64_t *)right;
    return (a > b) - (a < b);
}

static uint64_t time_calls(const struct calibration *calibration, int specimen, int calls) {
    void (*function)(void) =
        (void (*)(void))(void *)(calibration->code + (size_t)specimen * SPECIMEN_BYTES);
    uint64_t times[ROUNDS];
    for (int round = 0; round < ROUNDS; round++) {
        uint64_t start = clock_now_ns();
        for (int call = 0; call < calls; call++)
            function();
        times[round] = clock_now_ns() - start;
    }
    qsort(times, ROUNDS, sizeof times[0], compare_times);
    return times[ROUNDS / 3] / (uint64_t)calls;
}

static void *run_pass(void *argument) {
    struct calibration *calibration = argument;
    volatile struct control *control = calibration->programs->control;
    control->calibrating_tid = (uint32_t)gettid();
    for (int specimen = 0; specimen < TRAP_KINDS; specimen++) {
        if (!calibration->attached[specimen])
            continue;
        bool is_quick = !trap_is_stepped(specimen) || specimen == SPECIMEN_URETPROBE;
        int calls = is_quick ? EMULATED_CALLS : STEPPED_CALLS;
        uint64_t unprobed_ns = time_calls(calibration, SPECIMEN_UNPROBED, calls);
        uint64_t cost_ns = counter_rise(unprobed_ns, time_calls(calibration, specimen, calls));
        cost_series_add(&calibration->call_costs[specimen], (uint32_t)cost_ns);
    }
    control->calibrating_tid = 0;
    return NULL;
}

// With how many other threads one may have to share its CPU just now.
static double count_rivals(void) {
    char text[128] = "";
    int file = open("/proc/loadavg", O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return 0;
    const char *slash = read(file, text, sizeof text - 1) > 0 ? strchr(text, '/') : NULL;
    close(file);
    const char *runnable = slash ? memrchr(text, ' ', (size_t)(slash - text)) : NULL;
    return runnable ? ceil(strtod(runnable, NULL) / (double)sysconf(_SC_NPROCESSORS_ONLN)) - 1 : 0;
}

// Each pass has a thread of its own, so that no thread of the host program is left marked as a
// target, and so that the passes can fall on different CPUs.
static int measure(struct calibration *calibration, struct ebprof_error *error) {
    calibration->rivals_sum += count_rivals();
    pthread_t thread;
    int status = thread_start(&thread, run_pass, calibration);
    if (status < 0)
        return fail(error, status, "cannot start a thread (%s); raise the limit on tasks",
                    strerror(-status));
    pthread_join(thread, NULL);
    return 0;
}

// The emulated specimen has a probe at its exit too.
static uint32_t hits_per_call(enum trap_kind kind) {
    return kind == TRAP_EMULATED ? 2 : 1;
}

static uint32_t measured_hit_ns(const struct calibration *calibration, enum trap_kind kind) {
    return cost_series_cost(&calibration->call_costs[kind]) / hits_per_call(kind);
}

static bool is_measured(const struct calibration *calibration, enum trap_kind kind) {
    return kind != TRAP_REFUSED && calibration->call_costs[kind].count;
}

static void publish(const struct calibration *calibration) {
    volatile struct control *control = calibration->programs->control;
    uint32_t emulated_ns = measured_hit_ns(calibration, TRAP_EMULATED);
    control->return_cost_ns = (uint32_t)(calibration->uretprobe_return * emulated_ns);
    for (int kind = 0; kind < TRAP_KINDS; kind++) {
        if (!is_measured(calibration, kind))
            continue;
        volatile struct trap_cost *cost = &control->costs[kind];
        cost->hit_ns = measured_hit_ns(calibration, kind);
        // The step comes after the program has run, so at an entry all of it falls inside the call.
        double step_ns = (double)counter_rise(emulated_ns, cost->hit_ns);
        cost->bias_ns = (uint32_t)(calibration->bias * emulated_ns + step_ns);
        cost->uretprobe_bias_ns = (uint32_t)(calibration->uretprobe_bias * emulated_ns + step_ns);
    }
    control->step_ns = (uint32_t)counter_rise(control->costs[TRAP_PERFORMED_RETURN].hit_ns,
                                              control->costs[TRAP_RETURN].hit_ns);
}

void calibration_follow_drift(struct calibration *calibration) {
    if (measure(calibration, NULL) == 0)
        publish(calibration);
}

void calibration_settle(struct calibration *calibration) {
    for (int pass = 0; pass < SETTLING_PASSES; pass++) {
        if (pass)
            usleep(SETTLING_PAUSE_US);
        calibration_follow_drift(calibration);
    }
}

static bool add_octave(const void *key, const void *value, void *context) {
    const struct octave_key *octave_key = key;
    const struct octave *octave = value;
    struct ebprof_histogram *times = context;
    uint32_t row = octave_key->epoch_row % MAX_ROWS;
    return row >= CALIBRATION_ROWS_END ||
           histogram_add_octave(&times[row], octave_key->octave, (const uint64_t *)octave->counts,
                                octave->sum, ~octave->inverted_min, octave->max);
}

// What the programs took for the time of a function that takes none. The pass that gave these
// times gave the costs too, so a slow spell is in both.
static int read_bias(struct calibration *calibration, struct ebprof_error *error) {
    struct ebprof_histogram times[CALIBRATION_ROWS_END] = {0};
    int status = map_each(calibration->programs->maps[MAP_OCTAVES], add_octave, times);
    bool has_uretprobe = calibration->attached[SPECIMEN_URETPROBE];
    const struct ebprof_histogram *exits = &times[CALIBRATION_ROW_EXITS],
                                  *returns =
                                      has_uretprobe ? &times[CALIBRATION_ROW_URETPROBE] : exits;
    bool fired = exits->count && returns->count;
    double hit_ns = measured_hit_ns(calibration, TRAP_EMULATED);
    calibration->bias = ratio_of((double)ebprof_histogram_quantile(exits, 0.5), hit_ns);
    calibration->uretprobe_bias = ratio_of((double)ebprof_histogram_quantile(returns, 0.5), hit_ns);
    calibration->noise = ratio_of(
        (double)(ebprof_histogram_quantile(exits, 0.9) - ebprof_histogram_quantile(exits, 0.1)),
        hit_ns);
    double call_ns = cost_series_cost(&calibration->call_costs[SPECIMEN_URETPROBE]);
    calibration->uretprobe_return = has_uretprobe ? fmax(ratio_of(call_ns, hit_ns) - 1, 0) : 1;
    for (size_t i = 0; i < COUNT_OF(times); i++)
        histogram_clear(&times[i]);
    publish(calibration);
    if (status < 0)
        return fail_memory(error);
    return fired ? 0
                 : fail(error, -EIO,
                        "probes on ebprof's own code did not fire, so they would not on the "
                        "target's; run `ebprof doctor`");
}

static int attach_specimen(struct calibration *calibration, int specimen, struct probe probe,
                           struct ebprof_error *error) {
    int status = attach_probe(calibration, (uint64_t)specimen * SPECIMEN_BYTES, probe, error);
    calibration->attached[specimen] = status == 0;
    return status;
}

// In a run that uses none, or where a filter of ebprof's own could kill it for one, a uretprobe is
// taken to cost what a plain probe does.
static int attach_uretprobe(struct calibration *calibration, struct ebprof_error *error) {
    if (!programs_take_uretprobes(calibration->programs) ||
        (calibration->programs->features.seccomp_blocks_uretprobes && prctl(PR_GET_SECCOMP) != 0))
        return 0;
    struct probe uretprobe = {.row = CALIBRATION_ROW_URETPROBE,
                              .flags = PROBE_ENTRY | PROBE_URETPROBE};
    return attach_specimen(calibration, SPECIMEN_URETPROBE, uretprobe, error);
}

static int measure_emulated(struct calibration *calibration, struct ebprof_error *error) {
    struct probe exit = {.row = CALIBRATION_ROW_EXITS, .edges = {{.kind = EDGE_EXIT}}};
    struct probe entry = {.row = CALIBRATION_ROW_EXITS, .flags = PROBE_ENTRY};
    int status = attach_probe(calibration, SPECIMEN_EXIT_OFFSET, exit, error)
                     ?: attach_specimen(calibration, TRAP_EMULATED, entry, error)
                     ?: attach_uretprobe(calibration, error)
                     ?: measure(calibration, error) ?: read_bias(calibration, error);
    calibration->attached[SPECIMEN_URETPROBE] = false;
    return status;
}

int calibration_start(struct programs *programs, struct calibration **calibration,
                      struct ebprof_error *error) {
    if (!(*calibration = calloc(1, sizeof **calibration)))
        return fail_memory(error);
    (*calibration)->programs = programs;
    for (uint32_t row = NO_ROW + 1; row < CALIBRATION_ROWS_END; row++)
        programs->rows[row].flags = ROW_TIMED | ROW_CALIBRATION;
    int status = map_specimens(*calibration, error);
    return status < 0 ? status : measure_emulated(*calibration, error);
}

int calibration_include(struct calibration *calibration, enum trap_kind kind,
                        struct ebprof_error *error) {
    if (kind == TRAP_REFUSED || calibration->attached[kind])
        return 0;
    struct probe probe = {.row = CALIBRATION_ROW_STEPPED,
                          .flags = PROBE_ENTRY | PROBE_INSTANT,
                          .edges = {{.kind = EDGE_EXIT}}};
    if (kind == TRAP_PYTHON)
        probe = (struct probe){
            .flags = PROBE_PYTHON,
            .python = {CALIBRATION_ROW_STEPPED, .edges = {{.kind = PYTHON_REHEARSES}}}};
    int status = 0;
    if (kind == TRAP_PERFORMED_RETURN) {
        // Any hit may be stepped after all.
        if (!calibration->attached[TRAP_RETURN])
            status = attach_specimen(calibration, TRAP_RETURN, probe, error);
        probe.flags |= PROBE_PERFORMS_RETURN;
    }
    status = status ?: attach_specimen(calibration, (int)kind, probe, error) ?: measure(calibration, error);
    publish(calibration);
    return status;
}

static double relative_spread(const struct calibration *calibration, enum trap_kind kind) {
    const struct cost_series *series = &calibration->call_costs[kind];
    return ratio_of(cost_series_spread(series), cost_series_cost(series));
}

struct probe_error calibration_error(const struct calibration *calibration, enum trap_kind entry) {
    const volatile struct trap_cost *costs = calibration->programs->control->costs;
    uint32_t emulated_ns = costs[TRAP_EMULATED].hit_ns;
    uint64_t noise_ns = (uint64_t)(calibration->noise * emulated_ns) +
                        counter_rise(emulated_ns, costs[entry].hit_ns) / 4;
    noise_ns = counter_max(noise_ns, LEAST_RESOLUTION_NS);
    // With --raw, all of the cost is an error.
    double left_in = calibration->programs->settings->raw;
    double spread = relative_spread(calibration, TRAP_EMULATED);
    double own_ns =
        (double)noise_ns + OWN_ERROR * costs[TRAP_EMULATED].bias_ns +
        (left_in + fmax(spread, relative_spread(calibration, entry))) * costs[entry].bias_ns;
    return (struct probe_error){
        .resolution_ns = noise_ns,
        .own_ns = entry == TRAP_INSTANT ? noise_ns : (uint64_t)own_ns,
        .beneath_percent = (uint32_t)(100 * (left_in + BENEATH_ERROR + spread)),
        .waiting_percent = (uint32_t)percent_of(
            calibration->rivals_sum, (double)calibration->call_costs[TRAP_EMULATED].count),
    };
}

uint32_t calibration_hit_ns(const struct calibration *calibration, enum trap_kind kind) {
    return calibration->programs->control->costs[kind].hit_ns;
}

uint32_t calibration_return_ns(const struct calibration *calibration) {
    return calibration->programs->control->return_cost_ns;
}

static bool add_cost(struct ebprof_profile *profile, const char *name, uint64_t ns) {
    struct ebprof_cost *cost = list_push_new(&profile->calibration);
    if (cost)
        *cost = (struct ebprof_cost){strdup(name), ns};
    return cost && cost->name;
}

bool calibration_describe(const struct calibration *calibration, struct ebprof_profile *profile) {
    const volatile struct control *control = calibration->programs->control;
    for (int kind = 0; kind < TRAP_KINDS; kind++)
        if (is_measured(calibration, kind) &&
            !add_cost(profile, trap_name(kind), control->costs[kind].hit_ns))
            return false;
    return add_cost(profile, "trampoline_return", control->return_cost_ns) &&
           add_cost(profile, "bias_with_trampoline",
                    control->costs[TRAP_EMULATED].uretprobe_bias_ns) &&
           add_cost(profile, "bias_with_exit_probe", control->costs[TRAP_EMULATED].bias_ns);
}

void calibration_detach(struct calibration *calibration) {
    for (size_t i = 0; calibration && i < calibration->links.count; i++)
        closer_add(calibration->programs->closer, calibration->links.items[i], 1);
    if (calibration)
        list_free(&calibration->links);
}

static void unmap_specimens(struct calibration *calibration) {
    calibration_detach(calibration);
    if (calibration->code)
        munmap(calibration->code, sizeof specimens);
    if (calibration->file >= 0)
        close(calibration->file);
}

// The old probes may linger, but only on specimens that are never run again.
int calibration_renew(struct calibration *calibration, struct ebprof_error *error) {
    unmap_specimens(calibration);
    struct calibration old = *calibration;
    *calibration = (struct calibration){.programs = old.programs};
    int status = map_specimens(calibration, error) ?: measure_emulated(calibration, error);
    for (int kind = 0; status == 0 && kind < TRAP_KINDS; kind++)
        status = old.attached[kind] ? calibration_include(calibration, kind, error) : 0;
    return status;
}

void calibration_free(struct calibration *calibration) {
    if (calibration)
        unmap_specimens(calibration);
    free(calibration);
}
