// The text report's list of slow calls. Each stall, and each stack, is told once.
#include <inttypes.h>

#include "base/counter.h"
#include "format/stalls.h"
#include "format/text.h"
#include "model/causes.h"
#include "model/profile.h"

enum { KINDS_IN_REPORT = 10, KINDS_IN_SUMMARY = 3, CALLS_OF_A_KIND = 3, SLOW_FRAMES = 32 };

// Small numbers read best in decimal, and the rest are likely pointers or flags.
static struct short_text in_register(uint64_t value) {
    return value + 4096 < 100000000 ? short_format("%" PRId64, (int64_t)value)
                                    : short_format("0x%" PRIx64, value);
}

// Most registers hold no argument, so they are shown only on request.
static void note_arguments(struct table *table, const struct ebprof_call *call) {
    if (text_note_parameters(table, call) || !text_wants_all(table->output))
        return;
    char text[(COUNT_OF(call->arguments) + 1) * 32] = "";
    int used = 0;
    for (size_t i = 0; i < COUNT_OF(call->arguments); i++)
        if (call->known_arguments >> i & 1)
            used += sprintf(text + used, " arg%zu=%s", i + 1, in_register(call->arguments[i]).text);
    if (call->has_result)
        used += sprintf(text + used, " ret=%s", in_register(call->result).text);
    if (used > 0)
        table_note(table, "%s", text + 1);
}

static const char *marks_and_category(struct output *output, const struct ebprof_call *call) {
    const struct ebprof_row *row =
        call->span ? NULL : output->profile->functions.items[call->function];
    // The noise of a row's own probes is nothing beside a slow call.
    const char *mark = !row                    ? " (span)"
                       : row_is_disturbed(row) ? text_marks(row)
                       : row->throttled        ? " ~"
                                               : "";
    return call->category ? output_format(output, "%s [%.300s]", mark, call->category) : mark;
}

static void add_stall(struct table *table, const struct stall *stall) {
    struct output *output = table->output;
    const struct ebprof_call *call = stall->call;
    table_cell(table, "time", in_time((double)call->duration_ns).text);
    table_cell(table, "off CPU", call->has_off_cpu ? in_time((double)call->off_cpu_ns).text : NULL);
    table_cell(table, "at", in_time((double)call->at_ns).text);
    table_count(table, "thread", (uint32_t)call->tid);
    table_name(table, 0, call_name(output->profile, call),
               output_format(output, "%s%s%.64s", marks_and_category(output, call),
                             call->thread_name ? " on " : "", call->thread_name ?: ""));
    if (output->profile->interval)
        return;
    note_arguments(table, call);
    for (size_t i = stall->around.count; i-- > 0;) {
        const struct ebprof_call *outer = stall->around.items[i];
        table_note(table, "within %s%s, of %s",
                   output_name(output, call_name(output->profile, outer)),
                   marks_and_category(output, outer), in_time((double)outer->duration_ns).text);
        note_arguments(table, outer);
    }
}

static bool is_slowest_of_its_row(const struct ebprof_profile *profile, const struct stalls *stalls,
                                  size_t place) {
    const char *name = call_name(profile, stalls->items[place].call);
    for (size_t i = 0; i < place; i++)
        if (name_compare(call_name(profile, stalls->items[i].call), name) == 0)
            return false;
    return true;
}

// The slowest explains itself, and the next few follow it. Returns how many there are.
static size_t add_kind(struct table *table, const struct stalls *stalls, size_t kind) {
    const struct ebprof_profile *profile = table->output->profile;
    const struct ebprof_call *call = stalls->items[kind].call, *quickest = call;
    bool in_full = !profile->interval && is_slowest_of_its_row(profile, stalls, kind);
    add_stall(table, &stalls->items[kind]);
    text_explain_call(table, call, in_full);
    if (!profile->interval && call->has_causes)
        text_note_callers(table, call, in_full);
    else if (!profile->interval)
        text_stack(table, &call->stack, SLOW_FRAMES);
    size_t count = 1, shown = text_brief_limit(table->output, CALLS_OF_A_KIND, 1);
    for (const struct stall *stall = &stalls->items[kind + 1];
         stall < stalls->items + stalls->count; stall++) {
        if (stall->kind != kind)
            continue;
        if (count == 1 && shown > 1)
            table_note(table, "With the same stack:");
        if (count++ < shown)
            add_stall(table, stall);
        quickest = stall->call;
    }
    if (count > shown)
        table_note(table, "... and %zu more with that stack, down to %s", count - shown,
                   in_time((double)quickest->duration_ns).text);
    return count;
}

void text_write_slow_calls(struct output *output) {
    const struct ebprof_profile *profile = output->profile;
    bool timed = profile->functions.count || profile->spans.count;
    if (profile->slow_calls.count == 0 && (profile->slow_ns == 0 || profile->interval || !timed))
        return;
    uint64_t count = 0;
    list_each (row, &profile->functions)
        counter_add(&count, (*row)->slow_calls);
    list_each (row, &profile->spans)
        counter_add(&count, (*row)->slow_calls);
    text_title(output, "Slow calls: %" PRIu64 " took longer than %s%s%s", count,
               in_time((double)profile->slow_ns).text,
               profile_is_throttled(profile) ? " (partial: ~ rows missed calls)" : "",
               profile->slow_calls.count && !profile_has_causes(profile) ? ". The slowest:" : ".");
    struct stalls stalls = stalls_find(output);
    text_contrast_slow_calls(output, &stalls);
    struct table table = {.output = output};
    size_t left = text_limit(output, KINDS_IN_REPORT, KINDS_IN_SUMMARY), told = 0;
    for (size_t i = 0; i < stalls.count && left > 0; i++) {
        if (stalls.items[i].kind == i) {
            told += add_kind(&table, &stalls, i);
            left--;
        }
    }
    if (!profile->interval)
        text_note_rest(&table, stalls.count - told, "that were kept");
    table_end(&table, "function");
    stalls_free(&stalls);
}
