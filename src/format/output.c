#include "format/output.h"

#include <inttypes.h>
#include <time.h>

#include "base/clock.h"
#include "base/counter.h"
#include "model/diff.h"
#include "model/items.h"
#include "model/profile.h"

static int compare_ranked(const void *left, const void *right) {
    const struct ranked_row *a = left, *b = right;
    return row_compare(a->row, b->row, a->column) ?: ORDER_OF(a->place, b->place);
}

struct ranking rank_rows(struct output *output, const void *list, enum ebprof_column column) {
    struct pointers rows = pointers_at(list);
    struct ranking ranking = {0};
    for (size_t i = 0; i < rows.count; i++)
        output->failed |= !list_push(&ranking, (struct ranked_row){rows.items[i], i, column});
    list_sort(&ranking, compare_ranked);
    return ranking;
}

const char *output_keep(struct output *output, char *text) {
    if (items_adopt(&output->texts, text, free))
        return text;
    output->failed = true;
    return "";
}

static void add_frames(struct short_names *names, const struct ebprof_stack *stack) {
    list_each (frame, &stack->frames)
        short_names_add(names, (*frame)->function);
}

static void add_names(struct short_names *names, const struct ebprof_profile *profile) {
    list_each (row, &profile->functions)
        short_names_add(names, (*row)->name);
    list_each (sample, &profile->samples)
        add_frames(names, &(*sample)->stack);
    list_each (call, &profile->slow_calls) {
        add_frames(names, &(*call)->stack);
        list_each (wait, &(*call)->waits) {
            add_frames(names, &(*wait)->stack);
            if ((*wait)->waker)
                add_frames(names, &(*wait)->waker->stack);
        }
    }
    for (size_t i = 0; profile->heap && i < profile->heap->sites.count; i++)
        add_frames(names, &profile->heap->sites.items[i]->stack);
}

void output_shorten_names(struct output *output) {
    if (output->options->full_names)
        return;
    add_names(&output->short_names, output->profile);
    if (output->diff)
        add_names(&output->short_names, output->diff->before);
    short_names_finish(&output->short_names);
}

struct short_text in_count(uint64_t count) {
    return short_format("%" PRIu64, count);
}

struct unit {
    const char *name;
    double size;
};

// Moves up a unit when the value rounds to four digits and fills it. The smallest is shown whole.
static struct short_text in_units(double value, const struct unit *units, size_t count) {
    size_t chosen = 0;
    while (chosen + 1 < count && fabs(value) / units[chosen].size >= 999.5 &&
           fabs(value) + units[chosen].size / 2 >= units[chosen + 1].size)
        chosen++;
    double scaled = isfinite(value) ? value / units[chosen].size : 0, size = fabs(scaled);
    int decimals = chosen == 0 || size >= 99.95 ? 0 : size >= 9.995 ? 1 : 2;
    return size >= 1e9 ? short_format("%.2e%s", scaled, units[chosen].name)
                       : short_format("%.*f%s", decimals, scaled, units[chosen].name);
}

struct short_text in_time(double ns) {
    static const struct unit units[] = {
        {" ns", 1}, {" us", 1e3}, {" ms", 1e6}, {" s", 1e9}, {" min", 60e9}, {" h", 3600e9},
    };
    return in_units(ns, units, COUNT_OF(units));
}

struct short_text in_bytes(double bytes) {
    static const struct unit units[] = {
        {" B", 1},        {" KiB", 0x1p10}, {" MiB", 0x1p20}, {" GiB", 0x1p30},
        {" TiB", 0x1p40}, {" PiB", 0x1p50}, {" EiB", 0x1p60},
    };
    return in_units(bytes, units, COUNT_OF(units));
}

struct short_text in_amount(double amount) {
    static const struct unit units[] = {
        {"", 1}, {"k", 1e3}, {"M", 1e6}, {"G", 1e9}, {"T", 1e12}, {"P", 1e15}, {"E", 1e18},
    };
    return fabs(amount) < 100 ? short_format("%.3g", amount)
                              : in_units(amount, units, COUNT_OF(units));
}

struct short_text in_percent(double percent) {
    return short_format(fabs(percent) < 1e9 ? "%.1f%%" : "%.2e%%", percent);
}

struct short_text in_date(uint64_t unix_ns) {
    struct short_text shown = {""};
    time_t seconds = (time_t)(unix_ns / NS_PER_SECOND);
    struct tm parts;
    if (gmtime_r(&seconds, &parts))
        strftime(shown.text, sizeof shown.text, "%Y-%m-%dT%H:%M:%SZ", &parts);
    return shown;
}
