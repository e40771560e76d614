#include "format/findings.h"

#include <inttypes.h>
#include <string.h>

#include "base/counter.h"
#include "base/text.h"
#include "format/interpreted.h"
#include "format/places.h"
#include "format/sampled.h"
#include "model/causes.h"
#include "model/profile.h"

enum { MOST_NAMED = 3, WORTH_A_WORD_PERCENT = 10, MOST_CATEGORY_BYTES = 60 };

// Adds to a text.
#define append(output, text, format, ...) \
    (*(text) = output_format(output, "%s" format, *(text), ##__VA_ARGS__))

static double share_of(uint64_t part, uint64_t whole) {
    return fmin(percent_of((double)part, (double)whole), 100);
}

// ---- Where the time goes

// The commonest of the CPU samples that end in a function, from there outwards.
static const char *usual_callers(struct output *output, const struct ebprof_frame *frame) {
    struct places places = {.output = output, .by_brief = true};
    list_each (item, &output->profile->samples) {
        const struct ebprof_stack *stack = &(*item)->stack;
        if ((*item)->cause == EBPROF_CAUSE_CPU && stack->frames.count > 0 &&
            strcmp(stack->frames.items[0]->function, frame->function) == 0)
            places_add(&places, (struct place){.stack = stack, .ns = (*item)->ns});
    }
    places_rank(&places);
    const char *text = places.list.count ? place_brief(output, places.list.items) : frame->function;
    list_free(&places.list);
    return text;
}

// The Python function of the program's own with the most CPU time in it and its library calls.
static const struct ebprof_frame *busiest_python(struct output *output, uint64_t least_ns) {
    struct sampled own = sampled_by_own_python(output);
    const struct ebprof_frame *frame =
        own.functions.count && own.cpu_ns >= least_ns ? own.functions.items->frame : NULL;
    list_free(&own.functions);
    return frame;
}

static const char *cpu_finding(struct output *output, struct leads *leads) {
    const struct ebprof_profile *profile = output->profile;
    struct sampled sampled = sampled_by_function(output);
    const char *text = "No thread was seen running; the waits say where they are";
    if (sampled.cpu_ns > 0)
        text = output_format(
            output, "%s of one CPU was used",
            in_percent(percent_of((double)sampled.cpu_ns, (double)profile->duration_ns)).text);
    for (size_t i = 0; i < sampled.functions.count && i < MOST_NAMED; i++) {
        const struct sampled_function *function = &sampled.functions.items[i];
        if (function->self_ns > sampled.cpu_ns / 100)
            append(output, &text, "%s %.0f%%%s in %.200s", i ? "," : ":",
                   share_of(function->self_ns, sampled.cpu_ns), i ? "" : " of that",
                   !i && frame_is_nameless(function->frame)
                       ? usual_callers(output, function->frame)
                       : output_name(output, function->frame->function));
    }
    if (share_of(sampled.kernel_ns, sampled.cpu_ns) >= 2 * WORTH_A_WORD_PERCENT)
        append(output, &text, ". %.0f%% was in the kernel",
               share_of(sampled.kernel_ns, sampled.cpu_ns));
    if (sampled.queue_ns > sampled.cpu_ns / 4 && sampled.cpu_ns > 0)
        append(output, &text, ". Threads waited %s for a CPU",
               in_time((double)sampled.queue_ns).text);
    leads->is_idle = sampled.cpu_ns < profile->duration_ns / 100;
    if (!leads->sampled)
        leads->sampled =
            busiest_python(output, leads->busiest ? leads->busiest->causes[EBPROF_CAUSE_CPU] : 0);
    list_free(&sampled.functions);
    return output_format(output, "%s.", text);
}

// No thread waits for work in these, as it may in any other wait.
static bool is_blocked(const struct ebprof_sample *sample) {
    static const char *const locks[] = {"flock", "fcntl_setlk", "pthread_mutex_lock",
                                        "pthread_rwlock_"};
    list_each (frame, &sample->stack.frames)
        for (size_t i = 0; sample->cause == EBPROF_CAUSE_LOCK && i < COUNT_OF(locks); i++)
            if (text_starts_with((*frame)->function + strspn((*frame)->function, "_"), locks[i]))
                return true;
    return sample->cause == EBPROF_CAUSE_DISK;
}

static const char *blocked_finding(struct output *output, struct leads *leads) {
    struct places places = {.output = output, .by_brief = true};
    list_each (sample, &output->profile->samples)
        if (!(*sample)->function && is_blocked(*sample))
            places_add(&places, place_of_sample(*sample));
    places_rank(&places);
    const struct place *place = places.list.items;
    const char *text = NULL;
    if (place && share_of(place->ns, output->profile->duration_ns) >= WORTH_A_WORD_PERCENT / 2.0) {
        text = output_format(output, "Threads were blocked for %s (%s), in %s.",
                             in_time((double)place->ns).text, cause_name(place->cause),
                             place_brief(output, place));
        leads->is_blocked = !leads->busiest || place->ns > row_true_total_ns(leads->busiest);
        leads->sampled = leads->is_blocked ? stack_own_frame(place->stack) : NULL;
        leads->is_blocked = leads->sampled != NULL;
    }
    list_free(&places.list);
    return text;
}

static const char *time_finding(struct output *output, const struct ebprof_row *row) {
    const struct ebprof_profile *profile = output->profile;
    size_t called = 0;
    list_each (other, &profile->functions)
        called += row_was_called(*other) && !(*other)->is_point;
    const char *text = output_format(output, "%.200s", output_name(output, row->name));
    if (called > 1 && row->object)
        append(output, &text, " has %.0f%% of the timed functions' own time", row->percent);
    else
        append(output, &text, " took %s%s", row->throttled ? "about " : "",
               in_time((double)row_true_total_ns(row)).text);
    append(output, &text, ": %s%" PRIu64 " call%s, median %s, max %s.",
           row->throttled ? "about " : "", row_true_calls(row), row_true_calls(row) == 1 ? "" : "s",
           in_time((double)row->median_ns).text, in_time((double)row->times.max).text);
    if (output->looped && row != profile_root(profile))
        append(output, &text, " It takes %s of each loop.", in_time(row->elapsed_ns_per_loop).text);
    struct ranking categories = rank_rows(output, &row->categories, EBPROF_COLUMN_TOTAL);
    if (categories.count > 1)
        append(output, &text, " Its largest category is [%.*s], with %.0f%%.", MOST_CATEGORY_BYTES,
               categories.items[0].row->name,
               share_of(categories.items[0].row->total_ns, row->total_ns));
    list_free(&categories);
    return text;
}

// The commonest stack of one cause inside a row; NULL if it has too little to stand for the cause.
static const char *usual_place(struct output *output, const struct ebprof_row *row,
                               enum ebprof_cause cause) {
    struct places places = {.output = output, .by_brief = true};
    list_each (sample, &output->profile->samples)
        if ((*sample)->cause == cause && name_compare((*sample)->function, row->name) == 0)
            places_add(&places, place_of_sample(*sample));
    places_rank(&places);
    const struct place *place = places.list.items;
    const char *text = NULL;
    // Where a thread was as it lost its CPU is mostly chance.
    if (place && cause != EBPROF_CAUSE_CPU_QUEUE && place->ns >= row->causes[cause] / 5)
        text = output_format(output, "%s in %s",
                             place->ns >= row->causes[cause] / 2 ? "mostly" : "partly",
                             place_brief(output, place));
    list_free(&places.list);
    return text;
}

static const char *cause_finding(struct output *output, const struct ebprof_row *row) {
    enum ebprof_cause order[EBPROF_CAUSES];
    size_t used = row->has_causes ? causes_rank(row->causes, order) : 0;
    const char *text = "";
    for (size_t i = 0; i < used && i < MOST_NAMED; i++) {
        double share = share_of(row->causes[order[i]], causes_sum(row->causes));
        if (share < WORTH_A_WORD_PERCENT)
            break;
        const char *place = usual_place(output, row, order[i]);
        append(output, &text, "%s%.0f%% %s%s%s%s", i ? "; " : "", share, i ? "" : "of its time is ",
               cause_name(order[i]), place ? ", " : "", place ?: "");
    }
    return *text ? output_format(output, "%s.", text) : NULL;
}

// ---- Slow calls

struct kind {
    size_t count, same_category;
    uint64_t ns, off_cpu_ns, causes[EBPROF_CAUSES];
};

static struct kind *sum_kinds(const struct stalls *stalls) {
    struct kind *kinds = calloc(stalls->count + 1, sizeof *kinds);
    for (size_t i = 0; kinds && i < stalls->count; i++) {
        const struct stall *stall = &stalls->items[i];
        struct kind *kind = &kinds[stall->kind];
        const char *category = stalls->items[stall->kind].call->category;
        kind->count++;
        kind->same_category += category && name_compare(category, stall->call->category) == 0;
        counter_add(&kind->ns, stall->call->duration_ns);
        counter_add(&kind->off_cpu_ns, stall->call->off_cpu_ns);
        causes_add(kind->causes, stall->call->causes);
    }
    return kinds;
}

static void explain_stall(struct output *output, const char **text, const struct ebprof_call *call,
                          const struct kind *kind) {
    enum ebprof_cause order[EBPROF_CAUSES];
    const struct ebprof_wait *wait = call_chief_wait(call);
    if (call->has_causes && causes_rank(kind->causes, order) > 0) {
        append(output, text, " %.0f%% of that is %s",
               share_of(kind->causes[order[0]], causes_sum(kind->causes)), cause_name(order[0]));
        if (wait && wait->cause == order[0] && wait->cause != EBPROF_CAUSE_CPU_QUEUE) {
            struct place place = place_of_wait(wait, call_name(output->profile, call));
            append(output, text, ", in %s", place_brief(output, &place));
            if (wait->waker)
                append(output, text, ", until woken by %s",
                       waker_brief(output, wait->waker, call->pid));
        }
        append(output, text, ".");
    } else if (call->has_off_cpu) {
        append(output, text, " %.0f%% of that is off the CPU.",
               share_of(kind->off_cpu_ns, kind->ns));
    }
}

static const char *slow_finding(struct output *output, const struct stalls *stalls,
                                struct leads *leads) {
    struct kind *kinds = sum_kinds(stalls), *chief = kinds;
    output->failed |= !kinds;
    if (!kinds)
        return NULL;
    for (struct kind *kind = kinds; kind < kinds + stalls->count; kind++)
        chief = kind->ns > chief->ns ? kind : chief;
    leads->stall = &stalls->items[chief - kinds];
    const struct ebprof_call *call = leads->stall->call;
    const char *name = output_name(output, call_name(output->profile, call)), *text;
    struct short_text longest = in_time((double)call->duration_ns);
    if (chief->count == 1)
        text = output_format(output, "A call of %.200s took %s", name, longest.text);
    else if (chief->count == stalls->count)
        text =
            output_format(output, "The %zu longest stalls are in %.200s from one stack, up to %s",
                          chief->count, name, longest.text);
    else
        text = output_format(output,
                             "%zu of the %zu longest stalls are in %.200s from one stack, up to %s",
                             chief->count, stalls->count, name, longest.text);
    if (chief->same_category == chief->count)
        append(output, &text, ", %sin [%.*s]", chief->count > 1 ? "all " : "", MOST_CATEGORY_BYTES,
               call->category);
    if (!call->has_causes && !call->span && call->stack.frames.count > 0)
        append(output, &text, ", called from %s",
               place_brief(output, &(struct place){.stack = &call->stack}));
    append(output, &text, ".");
    explain_stall(output, &text, call, chief);
    free(kinds);
    return text;
}

// ---- Memory

static const char *memory_finding(struct output *output, const struct ebprof_heap_site *site) {
    const struct ebprof_profile *profile = output->profile;
    const struct ebprof_frame *own = stack_own_python_frame(&site->stack);
    const char *place = own ? output_format(output, "%.200s (%.200s:%" PRIu32 ")", own->function,
                                            text_file_name(own->file), own->line)
                            : place_brief(output, &(struct place){.stack = &site->stack});
    struct short_text bytes = in_bytes((double)site->live_bytes);
    const char *about = profile->heap->sample_bytes ? "about " : "";
    const struct ebprof_frame *caller = stack_own_frame(&site->stack);
    const char *hint = caller && frame_is_nameless(caller)
                           ? " Debug symbols, or --debuginfod, would name that."
                           : "";
    if (site->growing)
        return output_format(output, "It keeps growing at %s, to %s%s in %" PRIu64 " blocks.%s",
                             place, about, bytes.text, site->live_blocks, hint);
    return output_format(output,
                         "No site was seen to keep growing. The most %s is %s%s, from %s.%s",
                         profile->targets_exited ? "that was never freed" : "that is live", about,
                         bytes.text, place, hint);
}

// ---- What not to trust

static const char *doubt_finding(struct output *output, const struct leads *leads) {
    const struct ebprof_profile *profile = output->profile;
    const char *text = "";
    size_t doubtful = 0, throttled = 0;
    list_each (row, &profile->functions) {
        doubtful += (*row)->doubtful;
        throttled += (*row)->throttled && row_is_active(*row);
    }
    list_each (target, &profile->targets)
        if ((*target)->signal && !*text)
            append(output, &text, " Process %d died of %s.", (*target)->pid,
                   text_for_signal((*target)->signal).text);
    double cost = share_of(profile->probe_cost_ns, profile->target_cpu_ns ?: profile->duration_ns);
    // A target that mostly sleeps is not slowed, whatever share of its CPU time that is.
    if (cost >= WORTH_A_WORD_PERCENT && profile->probe_cost_ns >= profile->duration_ns / 50)
        append(output, &text, " The probes took %.0f%% of %s.", cost,
               profile->target_cpu_ns ? "the target's CPU time" : "one CPU");
    if (doubtful > 0)
        append(output, &text, " The times of %zu row%s with ? may be several times off.", doubtful,
               doubtful == 1 ? "" : "s");
    else if (leads->disturbed)
        append(output, &text, " Probes beneath %.200s may have moved its median by %s.",
               output_name(output, leads->disturbed->name),
               in_time((double)leads->disturbed->uncertainty_ns).text);
    if (leads->busiest && leads->busiest->categories.count == 1 &&
        strcmp(leads->busiest->categories.items[0]->name, "(unavailable)") == 0)
        append(output, &text, " The source of --by was never there to read; check its name.");
    if (throttled > 0)
        append(output, &text, " The counts of %zu row%s with ~ are estimates.", throttled,
               throttled == 1 ? "" : "s");
    for (size_t i = 0; i < profile->lost.count && i < MOST_NAMED; i++)
        append(output, &text, "%s %" PRIu64 " %.60s",
               i ? "," : " Not measured:", profile->lost.items[i]->count,
               profile->lost.items[i]->reason);
    if (profile->lost.count > 0)
        append(output, &text, "%s.", profile->lost.count > MOST_NAMED ? " and more" : "");
    if (profile->warnings.count > 0)
        append(output, &text, " Read the warning%s%s.", profile->warnings.count == 1 ? "" : "s",
               profile->may_miss_calls ? ": calls may have been missed" : "");
    return *text ? text + 1 : NULL;
}

// ---- All of them

// The largest in `column` of the rows that a table shows and that qualify; NULL if none does.
static const struct ebprof_row *largest_row(struct output *output, const void *list,
                                            enum ebprof_column column,
                                            bool (*qualifies)(const struct ebprof_row *)) {
    struct ranking ranking = rank_rows(output, list, output->options->sort);
    const struct ebprof_row *largest = NULL;
    ranking.count = counter_min(ranking.count, output->options->top ?: SIZE_MAX);
    list_each (item, &ranking)
        if (qualifies(item->row) && (!largest || row_compare(item->row, largest, column) < 0))
            largest = item->row;
    list_free(&ranking);
    return largest;
}

static bool has_time(const struct ebprof_row *row) {
    return row_was_called(row) && !row->is_point;
}

static struct leads find_leads(struct output *output) {
    const struct ebprof_profile *profile = output->profile;
    struct leads leads = {
        .busiest = largest_row(output, &profile->functions, EBPROF_COLUMN_PERCENT, has_time)
                       ?: largest_row(output, &profile->spans, EBPROF_COLUMN_TOTAL, row_was_called),
        .disturbed =
            largest_row(output, &profile->functions, EBPROF_COLUMN_TOTAL, row_is_disturbed),
    };
    // Sites come largest first.
    for (size_t i = 0; profile->heap && i < profile->heap->sites.count; i++) {
        const struct ebprof_heap_site *site = profile->heap->sites.items[i];
        if (site->live_bytes > 0 && (!leads.site || (site->growing && !leads.site->growing)))
            leads.site = site;
    }
    return leads;
}

static const char *nothing_timed(const struct ebprof_profile *profile) {
    bool entered = false;
    list_each (row, &profile->functions) {
        if ((*row)->is_sampled || row_was_called(*row))
            return NULL; // It is a point or an estimate, or the user's --top has left it out.
        entered |= row_is_active(*row);
    }
    return entered                    ? "No call was timed from its entry to its return."
           : profile->functions.count ? "No probed function was called."
                                      : NULL;
}

struct findings findings_of(struct output *output) {
    const struct ebprof_profile *profile = output->profile;
    struct leads leads = find_leads(output);
    struct stalls stalls = stalls_find(output);
    bool whole_threads = profile->has_samples &&
                         (!profile_has_causes(profile) || profile_has_outside_samples(profile));
    const char *slow = stalls.count ? slow_finding(output, &stalls, &leads) : NULL;
    const char *blocked = whole_threads ? blocked_finding(output, &leads) : NULL;
    const char *cpu = whole_threads ? cpu_finding(output, &leads) : NULL;
    const struct finding all[] = {
        {"CPU", .text = cpu},
        {"Waits", .text = blocked},
        {"Time",
         .text = leads.busiest ? time_finding(output, leads.busiest) : nothing_timed(profile)},
        {"Why", .text = leads.busiest ? cause_finding(output, leads.busiest) : NULL},
        {"Slow", .text = slow},
        {"Memory", .text = leads.site ? memory_finding(output, leads.site) : NULL},
        {"Beware", .text = doubt_finding(output, &leads)},
        {"Next", next_command(output, &leads), true},
    };
    struct findings findings = {0};
    for (size_t i = 0; i < COUNT_OF(all); i++)
        if (all[i].text)
            output->failed |= !list_push(&findings, all[i]);
    stalls_free(&stalls);
    return findings;
}
