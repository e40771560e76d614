#include "feature/latency/calls.h"

#include <string.h>

#include "base/counter.h"
#include "base/text.h"
#include "feature/latency/explanation.h"
#include "kernel/control.h"
#include "kernel/rows.h"
#include "model/profile.h"
#include "session/catalog.h"
#include "stacks/stacks.h"

enum { SLOW_PER_ROW = 20, SLOW_IN_PROFILE = 200 };

static const struct row_label *label_of(const struct calls *calls, uint32_t row) {
    return &catalog_row(calls->session->catalog, row)->label;
}

static struct ebprof_call describe_call(const struct calls *calls, const struct event *event) {
    return (struct ebprof_call){.pid = (int)event->pid,
                                .tid = (int)event->tid,
                                .at_ns = run_clock_at(calls->session->clock, event->at),
                                .duration_ns = event->duration_ns};
}

// What its row's category does not tell: its key past the limit, or the string behind a shape.
static bool keep_own_key(const struct row_label *label, const struct slow_event *slow,
                         struct ebprof_call *call) {
    if (slow->category == CATEGORY_OTHER && slow->has_key)
        return (call->category = fetch_format_number(&label->by, slow->category_key));
    char **text = slow->category == CATEGORY_OTHER ? &call->category : &call->text;
    return !slow->has_text || (*text = strndup(slow->text, FETCH_TEXT_BYTES));
}

static bool describe_slow_call(struct calls *calls, const struct slow_event *slow,
                               struct ebprof_call *call) {
    *call = describe_call(calls, &slow->event);
    call->has_off_cpu = slow->off_cpu_ns != OFF_CPU_UNKNOWN;
    call->off_cpu_ns = call->has_off_cpu ? slow->off_cpu_ns : 0;
    const struct row_label *label = label_of(calls, slow->event.epoch_row % MAX_ROWS);
    call->has_result =
        label->kind != ROW_OF_SPAN &&
        !catalog_row(calls->session->catalog, slow->event.epoch_row % MAX_ROWS)->is_python;
    call->result = call->has_result ? slow->result : 0;
    // A Python function, or a span that begins at a point, has none in registers.
    call->known_arguments = slow->entry_identity ? (1U << COUNT_OF(call->arguments)) - 1 : 0;
    memcpy(call->arguments, slow->arguments, sizeof call->arguments);
    call->thread_name = strndup(slow->comm, COMM_SIZE);
    return call->thread_name &&
           text_copy(&call->span, label->kind == ROW_OF_SPAN ? label->name : NULL) &&
           stacks_name(calls->session->stacks, slow->stack, &call->stack) &&
           name_parameters(&calls->known, calls->session->catalog, slow, call) &&
           keep_own_key(label, slow, call) && explain_slow_call(calls->session->stacks, slow, call);
}

static int slowest_first(const void *left, const void *right) {
    const struct slow_event *a = left, *b = right;
    return ORDER_OF(b->event.duration_ns, a->event.duration_ns);
}

// Once a row has its fill, the programs stop sending what is no slower than those.
static void keep_slow_call(struct calls *calls, uint32_t row, const struct slow_event *slow) {
    while (calls->slow.count <= row)
        if (!list_push(&calls->slow, (struct slow_events){0}))
            return;
    struct slow_events *kept = &calls->slow.items[row];
    if (!list_push(kept, *slow) || kept->count < SLOW_PER_ROW)
        return;
    list_sort(kept, slowest_first);
    kept->count = SLOW_PER_ROW;
    rows_set_slow_floor(calls->session->programs, row,
                        kept->items[SLOW_PER_ROW - 1].event.duration_ns);
}

static void tell_slow_call(struct calls *calls, const struct slow_event *slow,
                           struct ebprof_event *event) {
    struct listeners *listeners = calls->session->listeners;
    struct ebprof_call *call =
        listeners_kinds(listeners) & EBPROF_EVENT_SLOW_CALL ? calloc(1, sizeof *call) : NULL;
    if (!call)
        return;
    event->kind = EBPROF_EVENT_SLOW_CALL;
    event->slow_call = call;
    if (describe_slow_call(calls, slow, call)) {
        call->function = call->span ? SIZE_MAX
                                    : catalog_function_index(calls->session->catalog,
                                                             slow->event.epoch_row % MAX_ROWS);
        listeners_queue(listeners, event);
    }
    call_free(call);
}

static bool records_calls(const struct calls *calls) {
    const struct ebprof_options *options = &calls->session->request->options;
    return options->record_calls && calls->recorded.count < options->max_calls;
}

void calls_take(struct calls *calls, const struct event *raw, size_t size) {
    const struct session *session = calls->session;
    uint32_t row = raw->epoch_row % MAX_ROWS;
    if (row >= catalog_row_count(session->catalog) ||
        (catalog_row(session->catalog, row)->removed && label_of(calls, row)->kind == ROW_HIDDEN))
        return;
    bool current = raw->epoch_row == EPOCH_ROW(control_epoch(session->programs), row);
    struct ebprof_event event = {.at_ns = run_clock_at(session->clock, raw->at),
                                 .pid = (int)raw->pid,
                                 .tid = (int)raw->tid,
                                 .name = label_of(calls, row)->name,
                                 .duration_ns = raw->duration_ns};
    if (raw->kind == EVENT_MARK && current) {
        journal_add_mark(session->journal,
                         (struct ebprof_mark){(char *)event.name, event.at_ns, raw->live_bytes,
                                              event.pid, event.tid});
    } else if (raw->kind == EVENT_SLOW_CALL) {
        struct slow_event slow = {0};
        memcpy(&slow, raw, counter_min(size, sizeof slow));
        // Nothing was noted at its entry.
        if (raw->at < session->request->switched_on_at[EBPROF_SWITCH_SLOW_CALLS])
            return;
        if (current)
            keep_slow_call(calls, row, &slow);
        tell_slow_call(calls, &slow, &event);
    } else if (raw->kind == EVENT_CALL_START || raw->kind == EVENT_CALL_END) {
        event.kind =
            raw->kind == EVENT_CALL_START ? EBPROF_EVENT_CALL_START : EBPROF_EVENT_CALL_END;
        listeners_queue(session->listeners, &event);
    }
    if (raw->kind == EVENT_CALL_END && current && records_calls(calls) &&
        list_push(&calls->recorded, *raw) && !records_calls(calls))
        calls_choose_events(calls);
}

void calls_choose_events(const struct calls *calls) {
    const struct session *session = calls->session;
    control_listen(session->programs, LISTEN_SLOW,
                   listeners_kinds(session->listeners) & EBPROF_EVENT_SLOW_CALL);
    for (uint32_t row = 0; row < catalog_row_count(session->catalog); row++) {
        if (label_of(calls, row)->kind != ROW_OF_FUNCTION)
            continue;
        unsigned kinds = listeners_of_function(session->listeners, label_of(calls, row)->name);
        rows_set_events(
            session->programs, row,
            (kinds & EBPROF_EVENT_CALL_START ? ROW_TELLS_START : 0) |
                (kinds & EBPROF_EVENT_CALL_END || records_calls(calls) ? ROW_TELLS_END : 0));
    }
}

static bool fill_slow_calls(struct calls *calls, const struct stats *stats,
                            struct ebprof_profile *profile) {
    struct slow_events all = {0};
    bool whole = true;
    list_each (kept, &calls->slow)
        list_each (slow, kept)
            whole = whole && list_push(&all, *slow);
    list_sort(&all, slowest_first);
    for (size_t i = 0; whole && i < all.count && i < SLOW_IN_PROFILE; i++) {
        uint32_t row = all.items[i].event.epoch_row % MAX_ROWS;
        if (stats_function_indices(stats)[row] < 0 && label_of(calls, row)->kind != ROW_OF_SPAN)
            continue;
        struct ebprof_call *call = list_push_new(&profile->slow_calls);
        whole =
            call && describe_slow_call(calls, &all.items[i], call) &&
            (call->category ||
             text_copy(&call->category, stats_category_name(stats, row, all.items[i].category)));
        if (whole)
            call->function = (size_t)stats_function_indices(stats)[row];
    }
    list_free(&all);
    return whole;
}

static bool fill_recorded(const struct calls *calls, const struct stats *stats,
                          struct ebprof_profile *profile) {
    list_each (event, &calls->recorded) {
        int64_t function = stats_function_indices(stats)[event->epoch_row % MAX_ROWS];
        if (function < 0)
            continue;
        struct ebprof_call *call = list_push_new(&profile->calls);
        if (!call)
            return false;
        *call = describe_call(calls, event);
        call->function = (size_t)function;
        // On a timeline, callees must fit inside their caller, probes and all.
        call->duration_ns = event->end - event->at;
    }
    uint64_t timed = 0;
    list_each (row, &profile->functions)
        timed += (*row)->times.count;
    return !profile->has_calls || records_calls(calls) ||
           profile_add_loss(profile, "calls_past_trace_limit",
                            counter_rise(profile->calls.count, timed),
                            "these calls are counted, but are not in the trace; raise --max-calls");
}

bool calls_fill(struct calls *calls, const struct stats *stats, struct ebprof_profile *profile) {
    return fill_slow_calls(calls, stats, profile) && fill_recorded(calls, stats, profile);
}

void calls_clear(struct calls *calls) {
    list_each (kept, &calls->slow)
        list_free(kept);
    list_free(&calls->slow);
    list_free(&calls->recorded);
    known_parameters_free(&calls->known);
}
