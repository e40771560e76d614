// What the text report says of why calls were slow.
#include <inttypes.h>
#include <string.h>

#include "base/counter.h"
#include "format/places.h"
#include "format/text.h"
#include "model/causes.h"
#include "model/profile.h"

enum {
    MOST_WAITS = 3,
    MOST_FRAMES = 14,
    MOST_CALLERS = 32,
    MOST_CONTRASTS = 5,
    LEAST_WAIT_PERCENT = 15
};

const char *text_cause_meaning(enum ebprof_cause cause) {
    static const char *const meanings[EBPROF_CAUSES] = {
        [EBPROF_CAUSE_CPU] = " (running)",
        [EBPROF_CAUSE_CPU_QUEUE] = " (waiting for a CPU)",
        [EBPROF_CAUSE_IO] = " (socket, pipe or poll)",
        [EBPROF_CAUSE_SUSPENDED] = " (on no thread)",
    };
    return meanings[cause];
}

static const char *describe_causes(struct output *output, const uint64_t *causes) {
    enum ebprof_cause order[EBPROF_CAUSES];
    size_t used = causes_rank(causes, order);
    const char *text = "";
    for (size_t i = 0; i < used && causes[order[i]] >= causes_sum(causes) / 100; i++)
        text = output_format(output, "%s%s%s %s", text, i ? ", " : "", cause_name(order[i]),
                             in_time((double)causes[order[i]]).text);
    return text;
}

// The frames as notes, like the call's own stack.
static void note_place(struct table *table, const struct place *place, size_t most) {
    struct table frames = {.output = table->output};
    place_write(&frames, place, 0, most);
    list_each (row, &frames.rows)
        table_note(table, "    %s%s", row->name, row->remark);
    list_free(&frames.rows);
}

static void note_wait(struct table *table, const struct ebprof_call *call,
                      const struct ebprof_wait *wait, bool in_full) {
    struct output *output = table->output;
    struct place place = place_of_wait(wait, call_name(output->profile, call));
    table_note(table, "waited %s (%s) in%s%s", in_time((double)wait->ns).text,
               cause_name(wait->cause), in_full ? ":" : " ",
               in_full ? "" : place_brief(output, &place));
    if (in_full)
        note_place(table, &place, MOST_FRAMES);
    if (wait->waker && in_full) {
        table_note(table, "  until woken by %s in:", waker_name(output, wait->waker, call->pid));
        place = place_of_waker(wait->waker);
        note_place(table, &place, MOST_FRAMES);
    } else if (wait->waker) {
        table_note(table, "  until woken by %s", waker_brief(output, wait->waker, call->pid));
    }
}

void text_explain_call(struct table *table, const struct ebprof_call *call, bool in_full) {
    if (call->has_causes && causes_sum(call->causes) > 0)
        table_note(table, "%s", describe_causes(table->output, call->causes));
    size_t most = table->output->profile->interval ? 1 : MOST_WAITS;
    for (size_t i = 0; i < call->waits.count && i < most; i++)
        if (call->waits.items[i]->ns >= call->duration_ns / 100 * LEAST_WAIT_PERCENT || i == 0)
            note_wait(table, call, call->waits.items[i],
                      in_full && i == 0 && call->waits.items[i]->cause != EBPROF_CAUSE_CPU_QUEUE);
}

bool text_note_parameters(struct table *table, const struct ebprof_call *call) {
    const char *text = "";
    if (call->text)
        table_note(table, "%s", call->text);
    list_each (parameter, &call->parameters)
        text = output_format(table->output, "%.600s %.100s=%.100s", text, (*parameter)->name,
                             (*parameter)->value);
    if (*text)
        table_note(table, "%s", text + 1);
    return *text;
}

void text_note_callers(struct table *table, const struct ebprof_call *call, bool in_full) {
    struct place place = {.cause = EBPROF_CAUSE_CPU, .stack = &call->stack};
    table_note(table, "%s%s%s", call->span ? "ended in" : "called from", in_full ? ":" : " ",
               in_full ? "" : place_brief(table->output, &place));
    if (in_full)
        note_place(table, &place, MOST_CALLERS);
}

static bool is_of_row(const struct ebprof_profile *profile, const struct ebprof_call *call,
                      const struct ebprof_row *row, bool span) {
    if (!call->has_causes || span != (call->span != NULL))
        return false;
    return span ? strcmp(call->span, row->name) == 0
                : profile->functions.items[call->function] == row;
}

// Where the row's slow calls waited longest for that cause, and who ended the longest such wait.
static void write_usual_wait(struct output *output, const struct ebprof_row *row, bool span,
                             enum ebprof_cause cause, uint64_t cause_ns) {
    struct places places = {.output = output};
    int pid = 0;
    list_each (call, &output->profile->slow_calls) {
        if (!is_of_row(output->profile, *call, row, span))
            continue;
        pid = pid ?: (*call)->pid;
        list_each (wait, &(*call)->waits)
            if ((*wait)->cause == cause)
                places_add(&places, place_of_wait(*wait, row->name));
    }
    places_rank(&places);
    const struct place *place = places.list.items;
    if (place && place->ns >= cause_ns / 100 * LEAST_WAIT_PERCENT)
        put_line(output, "  %.0f%% of their %s time is in %s%s%s.",
                 fmin(percent_of((double)place->ns, (double)cause_ns), 100), cause_name(cause),
                 place_brief(output, place), place->waker ? "; the slowest was woken by " : "",
                 place->waker ? waker_brief(output, place->waker, pid) : "");
    list_free(&places.list);
}

// The slow calls that were kept are held against all the row's other calls.
static bool write_contrast(struct output *output, const struct ebprof_row *row, bool span) {
    uint64_t slow[EBPROF_CAUSES] = {0}, kept = 0;
    list_each (call, &output->profile->slow_calls) {
        if (is_of_row(output->profile, *call, row, span)) {
            causes_add(slow, (*call)->causes);
            kept++;
        }
    }
    // A recursive stretch is once in the row's causes, but in those of each of its calls.
    if (kept == 0 || kept >= row->times.count || row->times.sum > row->total_ns / 50 * 51 + 50)
        return false;
    double others = (double)(row->times.count - kept), slow_ns = 0, other_ns = 0;
    struct {
        enum ebprof_cause cause;
        double slow_ns, other_ns;
    } most = {0};
    each_cause (cause) {
        double in_slow = (double)slow[cause] / (double)kept;
        double in_other = (double)counter_rise(slow[cause], row->causes[cause]) / others;
        slow_ns += in_slow;
        other_ns += in_other;
        if (in_slow - in_other > most.slow_ns - most.other_ns)
            most = (__typeof__(most)){cause, in_slow, in_other};
    }
    if (slow_ns <= other_ns)
        return false;
    put_line(output,
             "%.200s: %" PRIu64
             " slow call%s %s, against %s for the other %.0f. The difference is %.0f%% "
             "%s: %s against %s.",
             output_name(output, row->name), kept, kept == 1 ? " took" : "s averaged",
             in_time(slow_ns).text, in_time(other_ns).text, others,
             fmin(percent_of(most.slow_ns - most.other_ns, slow_ns - other_ns), 100),
             cause_name(most.cause), in_time(most.slow_ns).text, in_time(most.other_ns).text);
    if (!output->profile->interval && most.cause != EBPROF_CAUSE_CPU_QUEUE)
        write_usual_wait(output, row, span, most.cause, slow[most.cause]);
    return true;
}

// A row that was only around the stalls would tell them again.
static bool has_own_stall(const struct ebprof_profile *profile, const struct stalls *stalls,
                          const struct ebprof_row *row, bool span) {
    list_each (stall, stalls)
        if (is_of_row(profile, stall->call, row, span))
            return true;
    return false;
}

static void write_contrasts(struct output *output, const struct stalls *stalls, const void *list,
                            bool spans) {
    struct ranking ranking = rank_rows(output, list, output->options->sort);
    size_t left = text_brief_limit(output, MOST_CONTRASTS, 1);
    list_each (item, &ranking)
        if (left > 0 && item->row->has_causes && item->row->slow_calls > 0 &&
            has_own_stall(output->profile, stalls, item->row, spans))
            left -= write_contrast(output, item->row, spans);
    list_free(&ranking);
}

void text_contrast_slow_calls(struct output *output, const struct stalls *stalls) {
    write_contrasts(output, stalls, &output->profile->functions, false);
    write_contrasts(output, stalls, &output->profile->spans, true);
}
