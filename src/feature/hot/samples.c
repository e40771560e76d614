#include "feature/hot/samples.h"

#include <math.h>

#include "base/clock.h"
#include "base/counter.h"
#include "base/error.h"
#include "feature/why/why.h"
#include "kernel/cause_maps.h"
#include "runtime/hosted.h"
#include "session/journal.h"
#include "session/request.h"
#include "session/targets.h"
#include "target/process_scan.h"

// The rate is out of step with a program's own timers.
enum { HZ = 997, PERIOD_NS = NS_PER_SECOND / HZ, LEAST_SAMPLES = 5 };

// Children's time comes in ticks of 10 ms, so less than this may be rounding.
#define LEAST_CHILD_CPUS 0.025

struct sampling {
    const struct session *session;
    struct hot_graph *graph;
    uint64_t duration_ns;
    double child_cpus; // The CPUs that were kept busy by children that are no targets.
};

static uint64_t unfollowed_cpu_ns(const struct session *session) {
    uint64_t sum = 0;
    if (session->request->options.follow || request_matches_processes(session->request))
        return 0;
    each_target (target, session->targets)
        sum += scan_descendants_cpu_ns(target->pid);
    return sum;
}

static int take_samples(struct sampling *sampling, struct ebprof_error *error) {
    uint64_t start = clock_now_ns(), children_ns = unfollowed_cpu_ns(sampling->session);
    int status = why_sample_ahead(sampling->session, HZ, &sampling->duration_ns, error);
    children_ns = counter_rise(children_ns, unfollowed_cpu_ns(sampling->session));
    sampling->child_cpus = (double)children_ns / (double)(clock_now_ns() - start);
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
static void read_functions(const struct session *session, const struct place *place,
                           struct hot_stack *functions) {
    const struct stack *stack = stacks_read(session->stacks, place->stacks.user);
    const struct target *target = targets_find(session->targets, stack->pid);
    *functions = (struct hot_stack){.complete = stack->complete};
    for (size_t i = 0; i < stack->depth; i++) {
        if (is_generated(&stack->frames[i], target ? target->space : NULL)) {
            functions->generated = true;
            functions->complete = false;
            break;
        }
        struct code_location at = stack->frames[i].location;
        const struct extent *extent = at.object ? object_extent_at(at.object, at.address) : NULL;
        if (extent)
            functions->starts[functions->depth++] =
                (struct code_location){at.object, extent->start};
    }
}

static bool add_wait(const void *key, const void *value, void *context) {
    (void)value;
    const struct sampling *sampling = context;
    const struct place *place = key;
    if (place->cause != CAUSE_IO && place->cause != CAUSE_SLEEP)
        return true;
    struct hot_stack functions;
    read_functions(sampling->session, place, &functions);
    return hot_graph_add_wait(sampling->graph, &functions);
}

static bool add_cpu_time(const void *key, const void *value, void *context) {
    const struct sampling *sampling = context;
    const struct place *place = key;
    uint64_t samples = *(const uint64_t *)value / PERIOD_NS;
    if (place->cause != CAUSE_CPU || !samples)
        return true;
    struct hot_stack functions;
    read_functions(sampling->session, place, &functions);
    return hot_graph_add(sampling->graph, &functions, samples);
}

// A process may have loaded an object since it was read, and then none is found.
static const struct address_space *space_with(const struct session *session,
                                              const struct object *object) {
    each_target (target, session->targets)
        if (target->space && space_find_object(target->space, object))
            return target->space;
    return NULL;
}

#define OFFER_FOLLOW "children do the work, on %.2f CPUs; add --follow to profile them"

static int read_samples(struct sampling *sampling, double *busy_cpus, struct ebprof_error *error) {
    const struct session *session = sampling->session;
    if (causes_each_place(session->programs, add_wait, sampling) < 0 ||
        causes_each_place(session->programs, add_cpu_time, sampling) < 0)
        return fail_memory(error);
    table_each (node, sampling->graph->nodes)
        node->space = space_with(session, node->location.object);
    uint64_t all = sampling->graph->samples,
             lost = causes_loss(session->programs, CAUSE_LOSS_STACKS);
    *busy_cpus = (double)all * PERIOD_NS / (double)sampling->duration_ns;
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
        warn(session->journal, "many samples' stacks found no room, so functions were chosen by "
                               "the rest; sample fewer processes, or name functions with -f");
    if (stacks_refusals(session->stacks))
        warn(session->journal, "some unwind rules found no room, so functions were chosen by cut "
                               "stacks; sample fewer processes, or name functions with -f");
    return 0;
}

int hot_sample(const struct session *session, struct hot_graph *graph, double *busy_cpus,
               struct ebprof_error *error) {
    struct sampling sampling = {.session = session, .graph = graph, .duration_ns = NS_PER_SECOND};
    return take_samples(&sampling, error) ?: read_samples(&sampling, busy_cpus, error);
}
