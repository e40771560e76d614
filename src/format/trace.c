// Chrome's trace events, for Perfetto: calls, marks and live memory along the run's clock.
#include "format/trace.h"

#include <inttypes.h>
#include <string.h>

#include "base/counter.h"
#include "model/causes.h"
#include "model/lookup.h"
#include "model/profile.h"

// Slices on a track must nest. One that does not, as with goroutines, goes to a further lane of its
// thread, whose made-up ID is past any real one. So does one past the depth at which Perfetto
// drops slices.
enum { MOST_LANES = 256, MOST_DEPTH = 512, LANE_STRIDE = 1 << 22 };

struct slice {
    const struct ebprof_call *call;
    uint64_t duration_ns;
    size_t place;
    bool slow;
    const struct slice *outer; // The slice that is open around it on its lane.
    size_t depth;              // How many are.
};

struct slices {
    struct slice *items;
    size_t count;
};

static void put_microseconds(struct trace *trace, const char *key, uint64_t ns) {
    fprintf(trace->output->stream, ",\"%s\":%" PRIu64 ".%03" PRIu64, key, ns / 1000, ns % 1000);
}

static void begin_event(struct trace *trace, char phase, const char *name, int pid, int64_t tid,
                        uint64_t at_ns) {
    fprintf(trace->output->stream,
            "%s\n{\"ph\":\"%c\",\"pid\":%d,\"tid\":%" PRId64 ",\"name\":", trace->begun ? "," : "",
            phase, pid, tid);
    json_put(trace->output, text_to_json(name));
    put_microseconds(trace, "ts", at_ns);
    trace->begun = true;
}

static void end_event(struct trace *trace, json_t *arguments) {
    fputs(",\"args\":", trace->output->stream);
    json_put(trace->output, arguments);
    fputc('}', trace->output->stream);
}

void trace_put_name(struct trace *trace, const char *what, int pid, int64_t tid, const char *name) {
    if (!name || !*name) // Perfetto reports an empty name as an error.
        return;
    begin_event(trace, 'M', what, pid, tid, 0);
    end_event(trace, with_member(json_object(), "name", text_to_json(name)));
}

void trace_put_stretch(struct trace *trace, const char *name, int pid, int64_t tid, uint64_t at_ns,
                       uint64_t duration_ns) {
    begin_event(trace, 'X', name, pid, tid, at_ns);
    put_microseconds(trace, "dur", duration_ns);
    fputs(",\"cat\":\"sample\"}", trace->output->stream);
}

static json_t *wait_to_json(const struct ebprof_wait *wait) {
    json_t *object = with_member(json_object(), "cause", json_string(cause_name(wait->cause)));
    object = with_member(object, "ns", count_to_json(wait->ns));
    object = with_member(object, "stack", stack_to_json(&wait->stack));
    if (!wait->waker)
        return object;
    json_t *waker = json_pack("{sisi}", "pid", wait->waker->pid, "tid", wait->waker->tid);
    waker = with_member(waker, "thread_name", text_to_json(wait->waker->thread_name));
    waker = with_member(waker, "stack", stack_to_json(&wait->waker->stack));
    return with_member(object, "waker", waker);
}

static json_t *parameters_to_json(const struct ebprof_call *call) {
    json_t *object = json_object();
    list_each (parameter, &call->parameters) {
        json_t *name = text_to_json((*parameter)->name);
        object = with_member(object, json_string_value(name), text_to_json((*parameter)->value));
        json_decref(name);
    }
    return object;
}

static json_t *details_of(const struct ebprof_call *call) {
    json_t *details = with_member(json_object(), "arguments", arguments_to_json(call));
    if (call->has_result)
        details = with_member(details, "result", hex_to_json(call->result));
    if (call->has_off_cpu)
        details = with_member(details, "off_cpu_ns", count_to_json(call->off_cpu_ns));
    if (call->category)
        details = with_member(details, "category", text_to_json(call->category));
    if (call->text)
        details = with_member(details, "text", text_to_json(call->text));
    if (call->parameters.count > 0)
        details = with_member(details, "parameters", parameters_to_json(call));
    if (call->has_causes)
        details = with_member(details, "causes", causes_to_json(call->causes));
    if (call->waits.count > 0) {
        json_t *waits = json_array();
        list_each (wait, &call->waits)
            waits = with_item(waits, wait_to_json(*wait));
        details = with_member(details, "waits", waits);
    }
    return with_member(details, "stack", stack_to_json(&call->stack));
}

static void put_slice(struct trace *trace, const struct slice *slice, int64_t tid) {
    const struct ebprof_call *call = slice->call;
    begin_event(trace, 'X', call_name(trace->output->profile, call), call->pid, tid, call->at_ns);
    put_microseconds(trace, "dur", slice->duration_ns);
    fprintf(trace->output->stream, ",\"cat\":\"%s\"", slice->slow ? "slow" : "call");
    if (slice->slow)
        end_event(trace, details_of(call));
    else
        fputc('}', trace->output->stream);
}

static void key_call(struct lookup *lookup, const struct ebprof_call *call) {
    lookup_key_number(lookup, call->function);
    lookup_key_number(lookup, (uint64_t)call->tid);
    lookup_key_number(lookup, call->at_ns);
}

static int compare_slices(const void *left, const void *right) {
    const struct slice *first = left, *second = right;
    const struct ebprof_call *a = first->call, *b = second->call;
    return ORDER_OF(a->pid, b->pid)
               ?: ORDER_OF(a->tid, b->tid)
               ?: ORDER_OF(a->at_ns, b->at_ns)
               ?: ORDER_OF(second->duration_ns, first->duration_ns) ?: ORDER_OF(first->place, second->place);
}

static void add_slice(struct output *output, struct slices *slices, const struct ebprof_call *call,
                      bool slow) {
    output->failed |=
        !list_push(slices, (struct slice){call, call->duration_ns, slices->count, slow, NULL, 0});
}

// A slow call may be among the single calls too. It is drawn once, and as long as the single call,
// which includes the cost of its callees' probes and so encloses them.
static struct slices slices_of(struct output *output) {
    struct slices slices = {0};
    struct lookup slow = {0};
    list_each (call, &output->profile->slow_calls) {
        key_call(&slow, *call);
        lookup_place(&slow, slices.count);
        add_slice(output, &slices, *call, true);
    }
    list_each (call, &output->profile->calls) {
        key_call(&slow, *call);
        size_t twin = lookup_find(&slow);
        if (twin < slices.count)
            slices.items[twin].duration_ns = (*call)->duration_ns;
        else
            add_slice(output, &slices, *call, false);
    }
    output->failed |= !lookup_end(&slow);
    list_sort(&slices, compare_slices);
    return slices;
}

static uint64_t end_of(const struct slice *slice) {
    return counter_sum(slice->call->at_ns, slice->duration_ns);
}

static size_t enter_lane(const struct slice *open[MOST_LANES], struct slice *slice) {
    for (size_t lane = 0;; lane++) {
        while (open[lane] && end_of(open[lane]) <= slice->call->at_ns)
            open[lane] = open[lane]->outer;
        slice->depth = open[lane] ? open[lane]->depth + 1 : 0;
        bool nests = !open[lane] || end_of(slice) <= end_of(open[lane]);
        if ((nests && slice->depth < MOST_DEPTH) || lane + 1 == MOST_LANES) {
            slice->outer = open[lane];
            open[lane] = slice;
            return lane;
        }
    }
}

// Writes the slices of one thread, and returns the first of the next.
static struct slice *put_thread(struct trace *trace, struct slice *slice, const struct slice *end) {
    const struct slice *open[MOST_LANES] = {0};
    const char *name = NULL;
    int pid = slice->call->pid, tid = slice->call->tid;
    size_t lanes = 0;
    for (; slice < end && slice->call->pid == pid && slice->call->tid == tid; slice++) {
        size_t lane = enter_lane(open, slice);
        lanes = counter_max(lanes, lane + 1);
        name = name ? name : slice->call->thread_name;
        put_slice(trace, slice, tid + (int64_t)lane * LANE_STRIDE);
    }
    trace_put_name(trace, "thread_name", pid, tid, name);
    for (size_t lane = 1; lane < lanes; lane++)
        trace_put_name(trace, "thread_name", pid, tid + (int64_t)lane * LANE_STRIDE,
                       short_format("more of thread %d", tid).text);
    return slice;
}

static void put_timeline(struct trace *trace) {
    const struct ebprof_profile *profile = trace->output->profile;
    int pid = profile->targets.count == 1 ? profile->targets.items[0]->pid : 0;
    list_each (item, &profile->marks) {
        const struct ebprof_mark *mark = *item;
        begin_event(trace, 'i', mark->name, mark->pid ?: pid, mark->tid ?: pid, mark->at_ns);
        fputs(",\"cat\":\"mark\",\"s\":\"p\"", trace->output->stream);
        end_event(trace, profile->heap ? with_member(json_object(), "live_bytes",
                                                     count_to_json(mark->live_bytes))
                                       : json_object());
    }
    if (!profile->heap)
        return;
    list_each (point, &profile->heap->timeline) {
        begin_event(trace, 'C', "heap", pid, pid, (*point)->at_ns);
        json_t *levels =
            with_member(json_object(), "live_bytes", count_to_json((*point)->live_bytes));
        end_event(trace, with_member(levels, "peak_bytes", count_to_json((*point)->peak_bytes)));
    }
}

static void put_process(struct trace *trace, const struct ebprof_target *target) {
    trace_put_name(trace, "process_name", target->pid, target->pid, target->comm);
    if (!target->cgroup || strcmp(target->cgroup, "/") == 0)
        return;
    begin_event(trace, 'M', "process_labels", target->pid, target->pid, 0);
    end_event(trace, with_member(json_object(), "labels", text_to_json(target->cgroup)));
}

void trace_write(struct output *output) {
    const struct ebprof_profile *profile = output->profile;
    struct trace trace = {.output = output};
    fputs("{\"traceEvents\":[", output->stream);
    list_each (target, &profile->targets)
        put_process(&trace, *target);
    struct slices slices = slices_of(output);
    for (struct slice *next = slices.items; next && next < slices.items + slices.count;)
        next = put_thread(&trace, next, slices.items + slices.count);
    list_free(&slices);
    put_timeline(&trace);
    trace_put_samples(&trace);
    fputs("\n],\"displayTimeUnit\":\"ns\",\"otherData\":", output->stream);
    json_t *about =
        with_member(json_object(), "started", json_string(in_date(profile->started_unix_ns).text));
    json_put(output, with_member(about, "lost", losses_to_json(profile, false)));
    fputs("}\n", output->stream);
}
