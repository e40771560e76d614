#include "feature/hot/samples.h"

#include <math.h>

#include "base/clock.h"
#include "base/counter.h"
#include "base/error.h"
#include "feature/why/why.h"
#include "kernel/cause_maps.h"
#include "model/profile.h"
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

static bool is_generated(const struct stack_frame *frame) {
    struct code_location at = frame->location;
    return at.object ? hosted_code_at(at.object, at.address) : frame->kind == STACK_FRAME_GENERATED;
}

// Code that is no function (the vDSO, a PLT) is left out, and so counts for its caller. What has
// called generated code is left out too: it only started a program that is not its own. So is
// Python's interpreter, unless the run is only to time whatever native code is busy.
static const struct stack *read_functions(const struct session *session, const struct place *place,
                                          struct hot_stack *functions) {
    const struct stack *stack = stacks_read(session->stacks, place->stacks.user);
    bool names_python = stack->has_python && !session->request->needs_hot;
    *functions = (struct hot_stack){.complete = stack->complete};
    for (size_t i = 0; i < stack->depth && functions->depth < STACK_MAX_DEPTH; i++) {
        const struct stack_frame *frame = &stack->frames[i];
        if (is_generated(frame) || (names_python && frame->kind == STACK_FRAME_PYTHON)) {
            functions->generated = true;
            functions->complete = false;
            functions->hosted_at = i;
            break;
        }
        struct code_location at = frame->location;
        const struct extent *extent = at.object ? object_extent_at(at.object, at.address) : NULL;
        if (extent && !(names_python && stacks_in_interpreter(session->stacks, stack, i)))
            functions->starts[functions->depth++] =
                (struct code_location){at.object, extent->start};
    }
    return stack;
}

static bool add_hosted(const struct sampling *sampling, const struct stack *stack, size_t depth,
                       uint64_t samples) {
    // V8's own routines are in a file, and work for the function that called them.
    while (depth + 1 < stack->depth && stack->frames[depth].location.object)
        depth++;
    enum stack_frame_kind kind = stack->frames[depth].kind;
    struct ebprof_stack named = {0};
    bool has_name = kind == STACK_FRAME_PYTHON || kind == STACK_FRAME_GENERATED;
    *(kind == STACK_FRAME_PYTHON ? &sampling->graph->python : &sampling->graph->generated) +=
        samples;
    bool whole =
        (!has_name || stacks_name_frame(sampling->session->stacks, stack, depth, &named)) &&
        hot_graph_add_hosted(sampling->graph,
                             has_name ? stack_leading_function(&named) : GENERATED_CODE, samples);
    stack_clear(&named);
    return whole;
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
    const struct stack *stack = read_functions(sampling->session, place, &functions);
    return hot_graph_add(sampling->graph, &functions, samples) &&
           (functions.depth || !functions.generated ||
            add_hosted(sampling, stack, functions.hosted_at, samples));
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
    if (all < LEAST_SAMPLES && !request_takes_new_processes(session->request) &&
        targets_have_other_children(session->targets))
        return fail(error, -ENODATA,
                    "the target was idle during the CPU sample, but it has children; add --follow "
                    "to profile them, or see where it waits with --sample");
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
