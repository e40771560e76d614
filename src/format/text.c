// The text report: its order, its heading, and what its parts share.
#include "format/text.h"

#include <inttypes.h>

#include "base/counter.h"
#include "format/findings.h"
#include "model/causes.h"
#include "model/profile.h"

enum { MOST_TARGETS_NAMED = 3, TOPIC_WIDTH = 8 };

size_t text_limit(const struct output *output, size_t in_report, size_t in_summary) {
    return output->options->top ?: output->profile->interval ? in_summary : in_report;
}

size_t text_brief_limit(const struct output *output, size_t in_report, size_t in_summary) {
    size_t limit = text_limit(output, in_report, in_summary);
    return output->profile->interval ? counter_min(limit, in_summary) : limit;
}

bool text_wants_all(const struct output *output) {
    return output->options->top && !output->profile->interval;
}

void text_note_rest(struct table *table, size_t rest, const char *what) {
    if (rest > 0)
        table_note(table, "... and %zu more %s (--top N shows more)", rest, what);
}

void text_stack(struct table *table, const struct ebprof_stack *stack, size_t most) {
    for (size_t i = 0; i < stack->frames.count && i < most; i++) {
        const struct ebprof_frame *frame = stack->frames.items[i];
        const char *name = output_name(table->output, frame->function);
        if (frame->file && frame->line)
            table_note(table, "%s  %s:%" PRIu32, name, frame->file, frame->line);
        else if (frame->object)
            table_note(table, "%s  (%s)", name, object_name(frame->object));
        else
            table_note(table, "%s", name);
    }
    if (stack->frames.count > most)
        table_note(table, "... %zu more frames in the JSON report", stack->frames.count - most);
    else if (!stack->complete)
        table_note(table, stack->frames.count ? "... (stack cut short)" : "(no stack)");
}

bool text_losses(struct output *output, bool of_heap) {
    bool any = false;
    list_each (item, &output->profile->lost) {
        const struct ebprof_loss *loss = *item;
        if ((output->profile->heap && loss_touches_heap(loss)) != of_heap)
            continue;
        put_line(output, "Lost: %" PRIu64 " %s%s%s", loss->count, loss->reason,
                 loss->advice ? ": " : "", loss->advice ? loss->advice : "");
        any = true;
    }
    return any;
}

static const char *describe_targets(struct output *output) {
    const struct ebprof_profile *profile = output->profile;
    if (profile->targets.count > MOST_TARGETS_NAMED)
        return output_format(output, " of %zu processes", profile->targets.count);
    const char *text = "";
    char comm[64];
    list_each (target, &profile->targets)
        text = output_format(output, "%s%s %s (%d)", text, *text ? "," : " of",
                             ebprof_printable((*target)->comm, comm, sizeof comm), (*target)->pid);
    return text;
}

static void write_heading(struct output *output) {
    const struct ebprof_profile *profile = output->profile;
    struct short_text duration = in_time((double)profile->duration_ns);
    if (profile->interval) {
        put_line(output, "--- last %s ---", duration.text);
        return;
    }
    put_line(output, "Profile%s: %s profiled%s", describe_targets(output), duration.text,
             profile->runs > 1 ? short_format(" in %" PRIu32 " runs", profile->runs).text : "");
    if (profile->host && profile->kernel)
        put_line(output, "Host %s, kernel %s, started %s", profile->host, profile->kernel,
                 in_date(profile->started_unix_ns).text);
}

static void write_cost(struct output *output) {
    const struct ebprof_profile *profile = output->profile;
    double cost_ns = (double)profile->probe_cost_ns;
    bool by_cpu = profile->target_cpu_ns > 0;
    // The cost is an estimate, and cannot be more than the CPU time that holds it.
    double percent = by_cpu ? fmin(percent_of(cost_ns, (double)profile->target_cpu_ns), 100)
                            : percent_of(cost_ns, (double)profile->duration_ns);
    bool only_sampled = profile->has_samples && !profile->heap && profile->functions.count == 0 &&
                        profile->probe_cost_ns == 0;
    if (!only_sampled)
        put_line(output, "Probes cost the target %s (%s of %s), %s.", in_time(cost_ns).text,
                 in_percent(percent).text, by_cpu ? "its CPU time" : "one CPU",
                 profile->raw ? "left in the times (--raw)" : "taken out of the times");
    text_losses(output, false);
    if (profile->lost.count == 0 && !profile->interval)
        put_line(output, "%s", text_for_no_losses(profile->may_miss_calls));
}

static void put_findings(struct output *output, bool apart) {
    struct findings findings = findings_of(output);
    if (findings.count > 0 && apart)
        fputc('\n', output->stream);
    list_each (finding, &findings) {
        fprintf(output->stream, "%-*s", TOPIC_WIDTH, short_format("%s:", finding->topic).text);
        if (finding->is_command)
            fprintf(output->stream, "%s\n", output_printable(output, finding->text));
        else
            put_hanging(output, TOPIC_WIDTH, TOPIC_WIDTH, finding->text);
    }
    list_free(&findings);
}

void findings_write(struct output *output) {
    output_shorten_names(output);
    put_findings(output, false);
}

void text_write(struct output *output) {
    const struct ebprof_profile *profile = output->profile;
    bool timed = profile->functions.count || profile->groups.count || profile->spans.count;
    bool cpu_first = profile->has_samples && (!timed || !profile_has_causes(profile) ||
                                              profile_has_outside_samples(profile));
    output_shorten_names(output);
    write_heading(output);
    if (!profile->interval)
        put_findings(output, true);
    if (cpu_first)
        text_write_cpu(output);
    if (timed) {
        text_write_rows(output);
        write_cost(output);
        text_write_causes(output);
        text_write_stacks_inside(output);
        if (profile->has_samples && !cpu_first && !profile->interval)
            text_write_cpu(output);
        text_write_detail(output);
    }
    text_write_events(output);
    text_write_heap(output);
    text_write_stacks_outside(output);
    if (!timed) {
        if (!profile->interval)
            fputc('\n', output->stream);
        write_cost(output);
    }
    if (profile->warnings.count > 0 && !profile->interval) {
        fputc('\n', output->stream);
        list_each (warning, &profile->warnings)
            put_line(output, "Warning: %s", *warning);
    }
}
