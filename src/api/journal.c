#include "api/journal.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "base/counter.h"
#include "base/text.h"
#include "model/profile.h"
#include "stats/losses.h"

enum {
    MAX_WARNINGS = 200,
    MAX_TARGETS = 256,
    MAX_MARKS = 10000,
    SLOW_PER_ROW = 20,
    SLOW_IN_PROFILE = 200
};

static bool is_new_warning(struct journal *journal, const char *message) {
    list_each (warning, &journal->warnings)
        if (strcmp(*warning, message) == 0)
            return false;
    if (journal->warnings.count > MAX_WARNINGS)
        return false;
    char *copy =
        strdup(journal->warnings.count < MAX_WARNINGS ? message : "further warnings were left out");
    if (copy && !list_push(&journal->warnings, copy))
        free(copy);
    return true;
}

static uint64_t now_in_run(const struct ebprof *profiler) {
    return profiler->origin_ns ? since_origin(profiler, clock_now_ns()) : 0;
}

void journal_say(struct ebprof *profiler, enum ebprof_event_kind kind, const char *format, ...) {
    char raw[1024], message[2048];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(raw, sizeof raw, format, arguments);
    va_end(arguments);
    ebprof_printable(raw, message, sizeof message);
    uint64_t at_ns = now_in_run(profiler);
    if (kind != EBPROF_EVENT_WARNING || is_new_warning(&profiler->journal, message))
        listeners_queue(&profiler->listeners,
                        &(struct ebprof_event){.kind = kind, .at_ns = at_ns, .message = message});
}

void journal_add_mark(struct ebprof *profiler, struct ebprof_mark mark) {
    struct journal *journal = &profiler->journal;
    listeners_queue(&profiler->listeners, &(struct ebprof_event){.kind = EBPROF_EVENT_MARK,
                                                                 .at_ns = mark.at_ns,
                                                                 .pid = mark.pid,
                                                                 .tid = mark.tid,
                                                                 .name = mark.name,
                                                                 .live_bytes = mark.live_bytes});
    mark.name = journal->marks.count < MAX_MARKS ? strdup(mark.name) : NULL;
    if (!mark.name || !list_push(&journal->marks, mark)) {
        free(mark.name);
        journal->marks_lost++;
    }
}

void journal_note_target(struct ebprof *profiler, struct target *target) {
    struct journal *journal = &profiler->journal;
    if (!target->record && target->space && journal->targets.count < MAX_TARGETS &&
        list_push(&journal->targets, (struct ebprof_target){.pid = target->pid}))
        target->record = journal->targets.count;
    if (!target->record)
        return;
    struct ebprof_target *record = &journal->targets.items[target->record - 1];
    record->exited = target->exited;
    if (!target->space)
        return;
    free(record->comm);
    free(record->executable);
    text_copy(&record->comm, target->space->process.comm);
    text_copy(&record->executable, target->space->process.executable);
}

void journal_note_unread_target(struct ebprof *profiler, int pid, const char *comm) {
    struct journal *journal = &profiler->journal;
    // A stream of these must leave room for the processes that stay.
    if (journal->targets.count >= MAX_TARGETS / 2)
        return;
    struct ebprof_target record = {.pid = pid, .comm = strndup(comm, COMM_SIZE), .exited = true};
    if (!record.comm || !list_push(&journal->targets, record))
        free(record.comm);
}

// ---- Calls

static struct ebprof_call describe_call(const struct ebprof *profiler, const struct event *event) {
    return (struct ebprof_call){.pid = (int)event->pid,
                                .tid = (int)event->tid,
                                .at_ns = since_origin(profiler, event->at),
                                .duration_ns = event->duration_ns};
}

// `call` starts as zeros.
static bool describe_slow_call(struct ebprof *profiler, const struct slow_event *slow,
                               struct ebprof_call *call) {
    *call = describe_call(profiler, &slow->event);
    call->has_off_cpu = slow->off_cpu_ns != OFF_CPU_UNKNOWN;
    call->off_cpu_ns = call->has_off_cpu ? slow->off_cpu_ns : 0;
    const struct row_label *label =
        &profiler->catalog.rows.items[slow->event.epoch_row % MAX_ROWS]->label;
    call->has_result = label->kind != ROW_OF_SPAN;
    call->result = call->has_result ? slow->result : 0;
    call->known_arguments = (1U << REGISTER_ARGUMENTS) - 1;
    memcpy(call->arguments, slow->arguments, sizeof call->arguments);
    call->thread_name = strndup(slow->comm, COMM_SIZE);
    return call->thread_name &&
           text_copy(&call->span, label->kind == ROW_OF_SPAN ? label->name : NULL) &&
           heap_profiler_stack(profiler->heap, slow->stack, &call->stack);
}

static int slowest_first(const void *left, const void *right) {
    uint64_t a = ((const struct slow_event *)left)->event.duration_ns,
             b = ((const struct slow_event *)right)->event.duration_ns;
    return ORDER_OF(b, a);
}

// Once a row has its fill, the programs stop sending what is no slower than those.
static void keep_slow_call(struct ebprof *profiler, uint32_t row, const struct slow_event *slow) {
    struct journal *journal = &profiler->journal;
    while (journal->slow.count <= row)
        if (!list_push(&journal->slow, (struct slow_calls){0}))
            return;
    struct slow_calls *kept = &journal->slow.items[row];
    if (!list_push(kept, *slow) || kept->count < SLOW_PER_ROW)
        return;
    list_sort(kept, slowest_first);
    kept->count = SLOW_PER_ROW;
    profiler->programs.rows[row].slow_floor_ns = kept->items[SLOW_PER_ROW - 1].event.duration_ns;
}

static void tell_slow_call(struct ebprof *profiler, const struct slow_event *slow,
                           struct ebprof_event *event) {
    struct ebprof_call *call =
        profiler->listeners.kinds & EBPROF_EVENT_SLOW_CALL ? calloc(1, sizeof *call) : NULL;
    if (!call)
        return;
    event->kind = EBPROF_EVENT_SLOW_CALL;
    event->slow_call = call;
    if (describe_slow_call(profiler, slow, call)) {
        for (uint32_t row = 0; row < slow->event.epoch_row % MAX_ROWS; row++)
            call->function += profiler->catalog.rows.items[row]->label.kind == ROW_OF_FUNCTION;
        call->function = call->span ? SIZE_MAX : call->function;
        listeners_queue(&profiler->listeners, event);
    }
    call_free(call);
}

static bool records_calls(const struct ebprof *profiler) {
    return options_of(profiler)->record_calls &&
           profiler->journal.calls.count < options_of(profiler)->max_calls;
}

static void queue_heap_event(const struct ebprof_event *event, void *context) {
    listeners_queue(context, event);
}

void journal_take_record(const void *record, size_t size, void *context) {
    struct ebprof *profiler = context;
    const struct event *raw = record;
    if (raw->kind == EVENT_HEAP) {
        heap_profiler_take_event(profiler->heap, record, size, profiler->origin_ns,
                                 queue_heap_event, &profiler->listeners);
        return;
    }
    uint32_t row = raw->epoch_row % MAX_ROWS;
    if (row >= profiler->catalog.rows.count)
        return;
    bool current = raw->epoch_row == EPOCH_ROW(profiler->programs.control->epoch, row);
    struct ebprof_event event = {.at_ns = since_origin(profiler, raw->at),
                                 .pid = (int)raw->pid,
                                 .tid = (int)raw->tid,
                                 .name = profiler->catalog.rows.items[row]->label.name,
                                 .duration_ns = raw->duration_ns};
    if (raw->kind == EVENT_MARK) {
        if (current)
            journal_add_mark(profiler, (struct ebprof_mark){(char *)event.name, event.at_ns,
                                                            raw->live_bytes, event.pid, event.tid});
    } else if (raw->kind == EVENT_SLOW_CALL) {
        if (current)
            keep_slow_call(profiler, row, record);
        tell_slow_call(profiler, record, &event);
    } else {
        event.kind =
            raw->kind == EVENT_CALL_START ? EBPROF_EVENT_CALL_START : EBPROF_EVENT_CALL_END;
        listeners_queue(&profiler->listeners, &event);
    }
    if (raw->kind == EVENT_CALL_END && current && records_calls(profiler) &&
        list_push(&profiler->journal.calls, *raw) && !records_calls(profiler))
        journal_tune_rows(profiler, 0);
}

void journal_drain(struct ebprof *profiler) {
    ring_drain(profiler->events, profiler->programs.ring_bytes / sizeof(struct event));
}

void journal_tune_rows(struct ebprof *profiler, size_t first_row) {
    if (!profiler->loaded)
        return;
    unsigned kinds = profiler->listeners.kinds;
    profiler->programs.control->listening =
        (kinds & EBPROF_EVENT_SLOW_CALL ? LISTEN_SLOW : 0) |
        (kinds & EBPROF_EVENT_HEAP || options_of(profiler)->heap_log ? LISTEN_HEAP : 0);
    for (size_t i = first_row; i < profiler->deployment.rows_written; i++) {
        const struct catalog_row *row = profiler->catalog.rows.items[i];
        if (row->label.kind != ROW_OF_FUNCTION)
            continue;
        kinds = listeners_of_function(&profiler->listeners, row->label.name);
        uint32_t flags =
            profiler->programs.rows[i].flags & ~(uint32_t)(ROW_TELLS_START | ROW_TELLS_END);
        profiler->programs.rows[i].flags =
            flags | (kinds & EBPROF_EVENT_CALL_START ? ROW_TELLS_START : 0) |
            (kinds & EBPROF_EVENT_CALL_END || records_calls(profiler) ? ROW_TELLS_END : 0);
    }
}

// ---- Losses

static bool add_losses_of_calls(const struct ebprof *profiler, struct ebprof_profile *profile) {
    for (enum loss loss = 0; loss < LOSS_KINDS; loss++) {
        int64_t count = (int64_t)profiler->programs.losses[loss];
        if (count > 0 && !profile_add_loss(profile, loss_label(loss).reason, (uint64_t)count,
                                           loss_label(loss).advice))
            return false;
    }
    return true;
}

static bool add_other_losses(struct ebprof *profiler, struct ebprof_profile *profile) {
    const struct journal *journal = &profiler->journal;
    return heap_profiler_add_losses(profiler->heap, profile) &&
           profile_add_loss(profile, loss_label(LOSS_MARKS).reason, journal->marks_lost,
                            loss_label(LOSS_MARKS).advice) &&
           profile_add_loss(profile, "listener_events", profiler->listeners.dropped,
                            "listeners missed these events; call ebprof_poll() more often") &&
           profile_add_loss(profile, "functions_skipped", journal->skipped_functions,
                            "these functions have no probe; the warnings and -v say why") &&
           profile_add_loss(profile, "late_probes", journal->late_probes,
                            "these files were loaded before their probes were live; the warnings "
                            "give each gap");
}

// All that are counted as they happen.
static bool add_losses(struct ebprof *profiler, struct ebprof_profile *profile) {
    return add_losses_of_calls(profiler, profile) && add_other_losses(profiler, profile);
}

void journal_tell_losses_of(struct ebprof *profiler, const struct ebprof_profile *profile) {
    struct ebprof_profile *told = profiler->journal.told;
    list_each (item, &profile->lost) {
        const struct ebprof_loss *loss = *item;
        uint64_t more = counter_rise(profile_lost(told, loss->reason), loss->count);
        if (more && profile_add_loss(told, loss->reason, more, NULL))
            listeners_queue(&profiler->listeners,
                            &(struct ebprof_event){.kind = EBPROF_EVENT_LOSS,
                                                   .at_ns = now_in_run(profiler),
                                                   .name = loss->reason,
                                                   .message = loss->advice,
                                                   .count = more});
    }
}

void journal_tell_losses(struct ebprof *profiler) {
    struct ebprof_profile now = {0};
    // What there is no memory for is told the next time.
    add_losses(profiler, &now);
    journal_tell_losses_of(profiler, &now);
    profile_clear_losses(&now);
}

// ---- Filling a profile

static bool fill_slow_calls(struct ebprof *profiler, const struct stats *stats,
                            struct ebprof_profile *profile) {
    struct slow_calls all = {0};
    bool whole = true;
    list_each (kept, &profiler->journal.slow)
        list_each (slow, kept)
            whole = whole && list_push(&all, *slow);
    list_sort(&all, slowest_first);
    for (size_t i = 0; whole && i < all.count && i < SLOW_IN_PROFILE; i++) {
        uint32_t row = all.items[i].event.epoch_row % MAX_ROWS;
        if (stats_function_indices(stats)[row] < 0 &&
            profiler->catalog.rows.items[row]->label.kind != ROW_OF_SPAN)
            continue;
        struct ebprof_call *call = list_push_new(&profile->slow_calls);
        whole = call && describe_slow_call(profiler, &all.items[i], call) &&
                text_copy(&call->category, stats_category_name(stats, row, all.items[i].category));
        if (whole)
            call->function = (size_t)stats_function_indices(stats)[row];
    }
    list_free(&all);
    return whole;
}

static bool fill_calls(const struct ebprof *profiler, const struct stats *stats,
                       struct ebprof_profile *profile) {
    list_each (event, &profiler->journal.calls) {
        int64_t function = stats_function_indices(stats)[event->epoch_row % MAX_ROWS];
        struct ebprof_call *call = function < 0 ? NULL : list_push_new(&profile->calls);
        if (function >= 0 && !call)
            return false;
        if (!call)
            continue;
        *call = describe_call(profiler, event);
        call->function = (size_t)function;
        // On a timeline, callees must fit inside their caller, probes and all.
        call->duration_ns = event->end - event->at;
    }
    uint64_t calls = 0;
    list_each (row, &profile->functions)
        calls += (*row)->times.count;
    return !options_of(profiler)->record_calls || records_calls(profiler) ||
           calls < profile->calls.count ||
           profile_add_loss(profile, "calls_past_trace_limit", calls - profile->calls.count,
                            "these calls are counted, but are not in the trace; raise --max-calls");
}

bool journal_fill(struct ebprof *profiler, const struct stats *stats,
                  struct ebprof_profile *profile) {
    const struct journal *journal = &profiler->journal;
    list_each (warning, &journal->warnings)
        if (!profile_add_warning(profile, *warning))
            return false;
    list_each (target, &journal->targets) {
        struct ebprof_target *copy = list_push_new(&profile->targets);
        if (!copy || !text_copy(&copy->comm, target->comm) ||
            !text_copy(&copy->executable, target->executable) ||
            !text_copy(&copy->host, profile->host))
            return false;
        copy->pid = target->pid;
        copy->exited = target->exited;
    }
    list_each (mark, &journal->marks) {
        struct ebprof_mark *copy = list_push_new(&profile->marks);
        if (copy)
            *copy = *mark;
        if (!copy || !text_copy(&copy->name, mark->name))
            return false;
    }
    return fill_slow_calls(profiler, stats, profile) && fill_calls(profiler, stats, profile) &&
           add_losses(profiler, profile);
}

static void forget_events(struct journal *journal) {
    list_each (mark, &journal->marks)
        free(mark->name);
    list_each (kept, &journal->slow)
        list_free(kept);
    list_free(&journal->marks);
    list_free(&journal->calls);
    list_free(&journal->slow);
}

void journal_reset(struct ebprof *profiler) {
    struct journal *journal = &profiler->journal;
    forget_events(journal);
    journal->marks_lost = journal->late_probes = 0;
    // Some losses outlast a reset, and are not to be told again.
    struct ebprof_profile now = {0};
    add_other_losses(profiler, &now);
    list_each (told, &journal->told->lost)
        (*told)->count = counter_min((*told)->count, profile_lost(&now, (*told)->reason));
    profile_clear_losses(&now);
}

void journal_clear(struct journal *journal) {
    forget_events(journal);
    list_each (warning, &journal->warnings)
        free(*warning);
    list_each (target, &journal->targets) {
        free(target->comm);
        free(target->executable);
    }
    list_free(&journal->warnings);
    list_free(&journal->targets);
    history_free(journal->history);
    profile_free(journal->told);
}
