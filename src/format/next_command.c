// The command that would answer the question that a profile leaves open.
#include <inttypes.h>
#include <string.h>

#include "base/counter.h"
#include "format/findings.h"
#include "format/places.h"
#include "model/causes.h"
#include "model/profile.h"

enum { MOST_PIDS = 8, LONGEST_WORD = 200, COSTLY_PERCENT = 2 };

static const char *setting(const struct ebprof_profile *profile, const char *name) {
    list_each (option, &profile->options)
        if (name_compare((*option)->name, name) == 0)
            return (*option)->value;
    return NULL;
}

// People paste this into a root shell, and the target chose the text.
static const char *quoted(struct output *output, const char *text) {
    static const char plain[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_./:+-";
    if (*text && *text != '-' && strlen(text) <= LONGEST_WORD && !text[strspn(text, plain)])
        return text;
    char word[LONGEST_WORD + 1];
    snprintf(word, sizeof word, "%s", output_printable(output, text));
    // As in a glob, "?" stands for what a shell might not keep within quotes.
    for (char *at = word; (at = strpbrk(at, "'\\!"));)
        *at = '?';
    return output_format(output, "'%s'", word);
}

// As -f takes it. An "@" at its start or after a comma would name a file, and "?" fits it.
static const char *pattern_for(struct output *output, const char *name, const char *source) {
    if (strlen(name) > NAME_SHORT_ENOUGH)
        name = output_keep(output, name_without_arguments(name));
    bool python = source && text_is_python_source(source);
    char pattern[LONGEST_WORD + 2]; // What is too long stays so.
    snprintf(pattern, sizeof pattern, "%s%s", python ? "py:" : "", name);
    for (char *at = pattern; (at = strchr(at, '@'));)
        *at = '?';
    return quoted(output, output_format(output, "%s", pattern));
}

// NULL if the targets cannot be named again.
static const char *with_targets(struct output *output, const char *options) {
    const struct ebprof_profile *profile = output->profile;
    const char *command = setting(profile, "command"), *cgroup = setting(profile, "cgroup");
    const char *comm = setting(profile, "comm"), *targets = setting(profile, "all") ? " -a" : "";
    const char *follow = setting(profile, "follow") ? " --follow" : "";
    if (command)
        return output_format(output, "sudo ebprof%s %s -- %s ...", follow, options,
                             quoted(output, command));
    if (cgroup)
        targets = output_format(output, " --cgroup %s", quoted(output, cgroup));
    if (comm)
        targets = output_format(output, "%s --comm %s", targets, quoted(output, comm));
    bool by_pid = !*targets;
    size_t room = *follow ? 1 : MOST_PIDS;
    list_each (target, &profile->targets) {
        if (by_pid && room > 0 && !(*target)->exited) {
            targets =
                output_format(output, "%s%s%d", targets, *targets ? "," : " -p ", (*target)->pid);
            room--;
        }
    }
    if (!*targets && by_pid)
        targets = " -p PID";
    return output_format(output, "sudo ebprof%s%s %s", targets, follow, options);
}

// A round figure that sets the slowest hundredth apart, or what lies far above the median.
static struct short_text slow_threshold(const struct ebprof_row *row) {
    uint64_t ns = counter_min(counter_max(row->p99_ns, row->median_ns * 2), row->times.max / 2);
    uint64_t scale = 1;
    while (ns / scale >= 10)
        scale *= 10;
    ns = counter_max(ns / scale * scale, 1000);
    return ns >= 1000000 ? short_format("%" PRIu64 "ms", ns / 1000000)
                         : short_format("%" PRIu64 "us", ns / 1000);
}

static const char *ask_why(struct output *output, const struct ebprof_row *row) {
    const struct ebprof_profile *profile = output->profile;
    bool has_outliers = row->times.max / 4 > row->median_ns;
    bool costly =
        row->throttled || row->probe_cost_ns > profile->duration_ns / 100 * COSTLY_PERCENT;
    return output_format(output, "-f %s --why%s%s%s", pattern_for(output, row->name, row->object),
                         has_outliers ? " --slow " : "",
                         has_outliers ? slow_threshold(row).text : "", costly ? " --budget 2" : "");
}

// What was the thread that ended the wait busy with?
static const char *follow_waker(struct output *output, const struct ebprof_call *call) {
    const struct ebprof_wait *wait = call_chief_wait(call);
    return wait && wait->waker && wait->waker->pid > 0
               ? output_format(output, "sudo ebprof -p %d --sample", wait->waker->pid)
               : NULL;
}

static const char *go_on_from_row(struct output *output, const struct ebprof_row *row,
                                  bool explained) {
    enum ebprof_cause order[EBPROF_CAUSES];
    if (!row->has_causes ||
        (!explained && !output->profile->slow_ns && row->times.max / 4 > row->median_ns))
        return ask_why(output, row);
    if (causes_rank(row->causes, order) > 0 && order[0] == EBPROF_CAUSE_CPU_QUEUE)
        return NULL;
    return output_format(output, "--callees %s --why", pattern_for(output, row->name, row->object));
}

// A doubt is worth another run if, at its worst, the row would rival the busiest.
static bool doubt_matters(const struct leads *leads) {
    const struct ebprof_row *row = leads->disturbed;
    if (!row || !row->doubtful)
        return false;
    double most_ns =
        (double)row_true_total_ns(row) + (double)row->uncertainty_ns * (double)row_true_calls(row);
    return !leads->busiest || most_ns >= (double)leads->busiest->self_ns / 2;
}

static bool has_missed_children(const struct ebprof_profile *profile) {
    list_each (warning, &profile->warnings)
        if (strstr(*warning, "--follow") && !setting(profile, "follow"))
            return true;
    return false;
}

const char *next_command(struct output *output, const struct leads *leads) {
    const struct ebprof_profile *profile = output->profile;
    const struct ebprof_call *slow = leads->stall ? leads->stall->call : NULL;
    const struct ebprof_row *row =
        slow && !slow->span ? profile->functions.items[slow->function] : leads->busiest;
    const char *options = "--sample";
    if (profile->runs > 1)
        return NULL;
    if (slow && !profile->targets_exited && follow_waker(output, slow))
        return follow_waker(output, slow);
    if (leads->sampled && !slow)
        options =
            output_format(output, "-f %s --why %s",
                          pattern_for(output, leads->sampled->function, leads->sampled->object),
                          leads->is_blocked ? "--slow 10ms" : "--budget 2");
    else if (doubt_matters(leads))
        options = ask_why(output, leads->disturbed);
    else if (row && row->object)
        options = go_on_from_row(output, row, slow != NULL);
    else if (row)
        options = row->has_causes ? NULL : "--sample";
    else if (leads->site && leads->site->growing)
        options = "--heap-log heap.jsonl";
    else if (has_missed_children(profile))
        options = profile->heap ? "--follow --heap" : "--follow --sample";
    else if (profile->heap)
        options = "--heap -d 1m";
    else if (leads->is_idle)
        return NULL;
    else if (profile->has_samples)
        options = "--hot 10 --why";
    // The machine has too few CPUs: who has them?
    if (!options)
        return row->has_causes && row->object ? "sudo ebprof -a --sample" : NULL;
    return with_targets(output, options);
}
