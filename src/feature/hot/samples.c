#include "feature/hot/samples.h"

#include <math.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/counter.h"
#include "base/error.h"
#include "kernel/sampler.h"
#include "runtime/hosted.h"
#include "session/journal.h"
#include "session/request.h"
#include "session/targets.h"
#include "target/process_scan.h"

enum { STEP_US = 10000, LEAST_SAMPLES = 5, SAMPLES_WORTH_RULES = 3 };

// Children's time comes in ticks of 10 ms, so less than this may be rounding.
#define LEAST_CHILD_CPUS 0.025

struct sampling {
    const struct session *session;
    struct stacks *stacks;
    struct pids without_rules; // 0 in place of each that has got them.
    struct hot_graph *graph;
    uint64_t samples, duration_ns;
    double child_cpus; // The CPUs that were kept busy by children that are no targets.
};

static bool load_rules(struct sampling *sampling, int *pid) {
    const struct target *target = targets_find(sampling->session->targets, *pid);
    *pid = 0;
    return stacks_add_process(sampling->stacks, target->space);
}

static bool load_rules_if_busy(const void *key, const void *count, void *context) {
    struct sampling *sampling = context;
    const struct sample_key *sample = key;
    if (!sample->stack && *(const uint64_t *)count >= SAMPLES_WORTH_RULES)
        list_each (pid, &sampling->without_rules)
            if (*pid && *pid == (int)sample->pid)
                return load_rules(sampling, pid);
    return true;
}

// Of a whole machine's processes most are idle, so each gets its unwind rules once it has been seen
// to run. Sampling pauses meanwhile, or the others would gain on it.
static bool count_samples(struct sampling *sampling) {
    struct programs *programs = sampling->session->programs;
    bool whole = true;
    if (!request_matches_processes(sampling->session->request))
        list_each (pid, &sampling->without_rules)
            whole = whole && load_rules(sampling, pid);
    while (whole && sampling->duration_ns < NS_PER_SECOND) {
        uint64_t start = clock_now_ns();
        sampler_switch(programs, true);
        usleep(STEP_US);
        sampler_switch(programs, false);
        sampling->duration_ns += clock_now_ns() - start;
        whole = programs_each(programs, MAP_SAMPLES, load_rules_if_busy, sampling) == 0;
    }
    return whole;
}

static uint64_t unfollowed_cpu_ns(const struct session *session) {
    uint64_t sum = 0;
    if (session->request->options.follow || request_matches_processes(session->request))
        return 0;
    each_target (target, session->targets)
        sum += scan_descendants_cpu_ns(target->pid);
    return sum;
}

static int sample_threads(struct sampling *sampling, struct ebprof_error *error) {
    struct pids threads = {0};
    struct sampler sampler = {0};
    bool listed = true;
    each_target (target, sampling->session->targets)
        if (listed && target->space)
            listed = list_push(&sampling->without_rules, target->pid) &&
                     scan_threads(target->pid, &threads) == 0;
    int status = listed ? sampler_open(&sampler, sampling->session->programs, threads.items,
                                       threads.count, error)
                        : fail_memory(error);
    uint64_t start = clock_now_ns(), children_ns = unfollowed_cpu_ns(sampling->session);
    if (status == 0 && !count_samples(sampling))
        status = fail_memory(error);
    children_ns = counter_rise(children_ns, unfollowed_cpu_ns(sampling->session));
    sampling->child_cpus = (double)children_ns / (double)(clock_now_ns() - start);
    sampler_close(&sampler);
    list_free(&threads);
    return status;
}

static bool is_generated(const struct stack_frame *frame, const struct address_space *space) {
    struct code_location at = frame->location;
    if (at.object)
        return hosted_code_at(at.object, at.address);
    return frame->kind == STACK_FRAME_UNKNOWN && space && space->process.generated_code &&
           (at.address < space->process.vdso_start.value ||
            at.address >= space->process.vdso_end.value);
}

// Code that is no function (the vDSO, a PLT) is left out, and so counts for its caller. What has
// called generated code is left out too: it only started a program that is not its own.
static bool add_to_graph(const void *key, const void *value, void *context) {
    struct sampling *sampling = context;
    const struct sample_key *sample = key;
    const struct target *target = targets_find(sampling->session->targets, (int)sample->pid);
    uint64_t count = *(const uint64_t *)value;
    sampling->samples += count;
    if (!sample->stack || !target)
        return true;
    const struct stack *stack = stacks_read(sampling->stacks, sample->stack);
    struct hot_stack functions = {.complete = stack->complete};
    for (size_t i = 0; i < stack->depth; i++) {
        if (is_generated(&stack->frames[i], target->space)) {
            functions.generated = true;
            functions.complete = false;
            break;
        }
        struct code_location at = stack->frames[i].location;
        const struct extent *extent = at.object ? object_extent_at(at.object, at.address) : NULL;
        if (extent)
            functions.starts[functions.depth++] = (struct code_location){at.object, extent->start};
    }
    return hot_graph_add(sampling->graph, target->space, &functions, count);
}

#define OFFER_FOLLOW "children do the work, on %.2f CPUs; add --follow to profile them"

static int read_samples(struct sampling *sampling, double *busy_cpus, struct ebprof_error *error) {
    const struct session *session = sampling->session;
    if (programs_each(session->programs, MAP_SAMPLES, add_to_graph, sampling) < 0)
        return fail_memory(error);
    uint64_t lost = sampler_losses(session->programs), all = sampling->samples + lost;
    *busy_cpus = (double)all * SAMPLER_PERIOD_NS / (double)sampling->duration_ns;
    bool children_work = sampling->child_cpus > fmax(*busy_cpus, LEAST_CHILD_CPUS);
    if (children_work && all < LEAST_SAMPLES)
        return fail(error, -ENODATA, "the target is idle, and its " OFFER_FOLLOW,
                    sampling->child_cpus);
    if (children_work)
        warn(session->journal, "the target's " OFFER_FOLLOW, sampling->child_cpus);
    if (all < LEAST_SAMPLES)
        return fail(error, -ENODATA,
                    "the target was idle during the CPU sample, so no function stands out; try "
                    "again under load, see where it waits with --sample, or name functions with -f "
                    "(see `ebprof list`)");
    // Fewer cannot move a share by a whole percent.
    if (lost * 100 >= all)
        warn(session->journal,
             "%.0f%% of the CPU samples found no room, so functions were chosen by the rest; "
             "sample fewer processes, or name functions with -f",
             100.0 * (double)lost / (double)all);
    if (stacks_refusals(sampling->stacks))
        warn(session->journal, "some unwind rules found no room, so functions were chosen by cut "
                               "stacks; sample fewer processes, or name functions with -f");
    return 0;
}

// A run whose probes take no stacks has the store for this second only.
int hot_sample(const struct session *session, struct hot_graph *graph, double *busy_cpus,
               struct ebprof_error *error) {
    struct sampling sampling = {.session = session,
                                .stacks = session->stacks ?: stacks_new(session->programs),
                                .graph = graph};
    if (!sampling.stacks)
        return fail_memory(error);
    int status = sample_threads(&sampling, error) ?: read_samples(&sampling, busy_cpus, error);
    list_free(&sampling.without_rules);
    if (!session->stacks) {
        stacks_free(sampling.stacks);
        stack_maps_empty(session->programs);
    }
    return status;
}
