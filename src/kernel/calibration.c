#include "kernel/calibration.h"

#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "arch/specimens.h"
#include "base/clock.h"
#include "base/counter.h"
#include "base/error.h"
#include "base/list.h"
#include "base/thread.h"
#include "kernel/attach.h"
#include "kernel/map.h"
#include "kernel/skeleton.h"
#include "model/histogram.h"

enum {
    // Many short rounds. Interrupts and neighbours only add time, so one in the lower half counts.
    ROUNDS = 61,
    EMULATED_CALLS = 40,
    STEPPED_CALLS = 4,
    DRIFT_CALLS = 8,
    DRIFT_SAMPLES = 5,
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
    uint64_t spread_ns;
    bool measured[TRAP_KINDS];
    // As they were when a call with a uretprobe cost `uretprobe_ns`.
    struct trap_cost costs[TRAP_KINDS];
    uint64_t return_ns, uretprobe_ns;
    uint64_t recent_uretprobe_ns[DRIFT_SAMPLES];
    size_t drift_samples;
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
                                                       &offset, &cookie, 1});
        if (status >= 0 && !list_push(&calibration->links, status)) {
            close(status);
            return fail_memory(error);
        }
    }
    return status < 0 ? fail_attach(error, status, "ebprof's own code") : 0;
}

struct trial {
    const struct calibration *calibration;
    int specimen, calls;
    uint64_t cost_ns;
};

static int compare_times(const void *left, const void *right) {
    uint64_t a = *(const uint64_t *)left, b = *(const uint64_t *)right;
    return (a > b) - (a < b);
}

static uint64_t time_calls(const struct trial *trial, int specimen) {
    void (*function)(void) =
        (void (*)(void))(void *)(trial->calibration->code + (size_t)specimen * SPECIMEN_BYTES);
    uint64_t times[ROUNDS];
    for (int round = 0; round < ROUNDS; round++) {
        uint64_t start = clock_now_ns();
        for (int call = 0; call < trial->calls; call++)
            function();
        times[round] = clock_now_ns() - start;
    }
    qsort(times, ROUNDS, sizeof times[0], compare_times);
    return times[ROUNDS / 3] / (uint64_t)trial->calls;
}

static void *run_trial(void *argument) {
    struct trial *trial = argument;
    volatile struct control *control = trial->calibration->programs->control;
    control->calibrating_tid = (uint32_t)gettid();
    trial->cost_ns =
        counter_rise(time_calls(trial, SPECIMEN_UNPROBED), time_calls(trial, trial->specimen));
    control->calibrating_tid = 0;
    return NULL;
}

// On a thread of its own, so that no thread of the host program is left marked as a target.
static int64_t measure(const struct calibration *calibration, int specimen, int calls,
                       struct ebprof_error *error) {
    struct trial trial = {calibration, specimen, calls, 0};
    pthread_t thread;
    int status = thread_start(&thread, run_trial, &trial);
    if (status < 0)
        return fail(error, status, "cannot start a thread (%s); raise the limit on tasks",
                    strerror(-status));
    pthread_join(thread, NULL);
    return (int64_t)trial.cost_ns;
}

static double drift(const struct calibration *calibration) {
    uint64_t recent[DRIFT_SAMPLES];
    memcpy(recent, calibration->recent_uretprobe_ns, sizeof recent);
    qsort(recent, DRIFT_SAMPLES, sizeof recent[0], compare_times);
    uint64_t median_ns = recent[DRIFT_SAMPLES / 2];
    return calibration->uretprobe_ns && median_ns
               ? (double)median_ns / (double)calibration->uretprobe_ns
               : 1;
}

static void publish(const struct calibration *calibration) {
    volatile struct control *control = calibration->programs->control;
    double scale = drift(calibration);
    control->return_cost_ns = (uint32_t)((double)calibration->return_ns * scale);
    for (int kind = 0; kind < TRAP_KINDS; kind++) {
        const struct trap_cost *cost = &calibration->costs[kind];
        control->costs[kind].hit_ns = (uint32_t)(cost->hit_ns * scale);
        control->costs[kind].bias_ns = (uint32_t)(cost->bias_ns * scale);
        control->costs[kind].uretprobe_bias_ns = (uint32_t)(cost->uretprobe_bias_ns * scale);
    }
}

void calibration_follow_drift(struct calibration *calibration) {
    int64_t uretprobe_ns = measure(calibration, SPECIMEN_URETPROBE, DRIFT_CALLS, NULL);
    if (uretprobe_ns <= 0)
        return;
    calibration->recent_uretprobe_ns[calibration->drift_samples++ % DRIFT_SAMPLES] =
        (uint64_t)uretprobe_ns;
    publish(calibration);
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

// What the programs took for the time of a function that takes none.
static int read_bias(struct calibration *calibration, struct ebprof_error *error) {
    struct ebprof_histogram times[CALIBRATION_ROWS_END] = {0};
    const struct ebprof_histogram *exits = &times[CALIBRATION_ROW_EXITS],
                                  *returns = &times[CALIBRATION_ROW_URETPROBE];
    int status = map_each(calibration->programs->maps[MAP_OCTAVES], add_octave, times);
    bool fired = exits->count && returns->count;
    struct trap_cost *cost = &calibration->costs[TRAP_EMULATED];
    cost->bias_ns = (uint32_t)ebprof_histogram_quantile(exits, 0.4);
    cost->uretprobe_bias_ns = (uint32_t)ebprof_histogram_quantile(returns, 0.4);
    calibration->spread_ns =
        ebprof_histogram_quantile(returns, 0.9) - ebprof_histogram_quantile(returns, 0.1);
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

static int measure_emulated(struct calibration *calibration, struct ebprof_error *error) {
    struct probe exit = {.row = CALIBRATION_ROW_EXITS, .edges = {{.kind = EDGE_EXIT}}};
    struct probe entry = {.row = CALIBRATION_ROW_EXITS, .flags = PROBE_ENTRY};
    struct probe uretprobe = {.row = CALIBRATION_ROW_URETPROBE,
                              .flags = PROBE_ENTRY | PROBE_ENTRY_URETPROBE};
    int status = attach_probe(calibration, SPECIMEN_EXIT_OFFSET, exit, error);
    if (status == 0)
        status = attach_probe(calibration, 0, entry, error);
    if (status == 0)
        status = attach_probe(calibration, (uint64_t)SPECIMEN_URETPROBE * SPECIMEN_BYTES, uretprobe,
                              error);
    int64_t pair_ns =
        status < 0 ? status : measure(calibration, TRAP_EMULATED, EMULATED_CALLS, error);
    int64_t uretprobe_ns =
        pair_ns < 0 ? pair_ns : measure(calibration, SPECIMEN_URETPROBE, EMULATED_CALLS, error);
    if (uretprobe_ns < 0)
        return (int)uretprobe_ns;
    calibration->costs[TRAP_EMULATED].hit_ns = (uint32_t)(pair_ns / 2);
    calibration->return_ns = counter_rise((uint64_t)pair_ns / 2, (uint64_t)uretprobe_ns);
    calibration->uretprobe_ns = (uint64_t)uretprobe_ns;
    for (int i = 0; i < DRIFT_SAMPLES; i++)
        calibration->recent_uretprobe_ns[i] = calibration->uretprobe_ns;
    calibration->measured[TRAP_EMULATED] = true;
    return read_bias(calibration, error);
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
    if (kind == TRAP_REFUSED || calibration->measured[kind])
        return 0;
    struct probe probe = {.row = CALIBRATION_ROW_STEPPED,
                          .flags = PROBE_ENTRY | PROBE_INSTANT,
                          .edges = {{.kind = EDGE_EXIT}}};
    int calls = kind == TRAP_INSTANT ? EMULATED_CALLS : STEPPED_CALLS;
    int status = attach_probe(calibration, (uint64_t)kind * SPECIMEN_BYTES, probe, error);
    int64_t hit_ns = status < 0 ? status : measure(calibration, (int)kind, calls, error);
    if (hit_ns < 0)
        return (int)hit_ns;
    hit_ns = (int64_t)((double)hit_ns / drift(calibration));
    // The step comes after the program has run, so at an entry all of it falls inside the call.
    struct trap_cost *costs = calibration->costs;
    uint32_t step_ns = (uint32_t)counter_rise(costs[TRAP_EMULATED].hit_ns, (uint64_t)hit_ns);
    costs[kind].hit_ns = (uint32_t)hit_ns;
    costs[kind].bias_ns = costs[TRAP_EMULATED].bias_ns + step_ns;
    costs[kind].uretprobe_bias_ns = costs[TRAP_EMULATED].uretprobe_bias_ns + step_ns;
    calibration->measured[kind] = true;
    publish(calibration);
    return 0;
}

uint64_t calibration_resolution(const struct calibration *calibration, enum trap_kind kind) {
    const volatile struct trap_cost *costs = calibration->programs->control->costs;
    uint64_t noise_ns =
        calibration->spread_ns + counter_rise(costs[TRAP_EMULATED].hit_ns, costs[kind].hit_ns) / 4;
    return noise_ns > LEAST_RESOLUTION_NS ? noise_ns : LEAST_RESOLUTION_NS;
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
        if (calibration->measured[kind] &&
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

void calibration_free(struct calibration *calibration) {
    if (!calibration)
        return;
    calibration_detach(calibration);
    if (calibration->code)
        munmap(calibration->code, sizeof specimens);
    if (calibration->file >= 0)
        close(calibration->file);
    free(calibration);
}
