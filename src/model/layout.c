#include "model/layout.h"

// A member of STRUCT under a key of its own, or under its name.
#define KEYED(name, member, kind, how, ...)                                                     \
    {                                                                                           \
        .key = (name), .offset = offsetof(STRUCT, member),                                      \
        .size = sizeof(__typeof__(((STRUCT *)0)->member)), .type = FIELD_##kind, .rule = (how), \
        __VA_ARGS__                                                                             \
    }
#define MEMBER(member, ...) KEYED(#member, member, __VA_ARGS__)
#define LIST_OF(member, of, with) MEMBER(member, RECORDS, NO_RULE, .flags = (with), .layout = &(of))
#define KNOWN(flag) .known = offsetof(STRUCT, flag)
#define FIELDS(...) ((const struct field[]){__VA_ARGS__, {0}})
#define LAYOUT(...)                                                          \
    {                                                                        \
        .size = sizeof(STRUCT), .parts = { {.fields = FIELDS(__VA_ARGS__)} } \
    }

// clang-format off

#define STRUCT struct ebprof_point
const struct layout point_layout = LAYOUT(
    MEMBER(at_ns, U64, NO_RULE),
    MEMBER(length_ns, U64, NO_RULE),
    MEMBER(calls, U64, NO_RULE),
    MEMBER(sum_ns, U64, NO_RULE),
    MEMBER(median_ns, U64, NO_RULE),
    MEMBER(p99_ns, U64, NO_RULE));
#undef STRUCT

#define STRUCT struct ebprof_share
const struct layout share_layout = LAYOUT(
    MEMBER(pid, INT, LABEL, .flags = KEY),
    MEMBER(comm, TEXT, LABEL, .flags = KEY_ACROSS_RUNS),
    MEMBER(cgroup, TEXT, LABEL, .flags = KEY_ACROSS_RUNS),
    MEMBER(calls, U64, SUM),
    MEMBER(total_ns, U64, SUM),
    MEMBER(self_ns, U64, SUM));
#undef STRUCT

#define STRUCT struct ebprof_row
#define FIELD(key, member, kind, how, with, text, ...) \
    KEYED(key, member, kind, how, .flags = (with), .description = (text), __VA_ARGS__),
#define COUNTER(member, source, text) FIELD(#member, member, U64, SUM, 0, text)
static const struct field row_fields[] = {
#include "model/row_fields.h"
    {0},
};

static const struct layout category_layout = {sizeof(STRUCT), {
    {.fields = FIELDS(
        KEYED("key", name, TEXT, LABEL, .flags = REQUIRED),
        MEMBER(name, TEXT, NO_RULE, .flags = DERIVED))},
    {.fields = row_fields},
}};

const struct layout row_layout = {sizeof(STRUCT), {
    {.fields = FIELDS(MEMBER(name, TEXT, LABEL, .flags = REQUIRED | KEY))},
    {.fields = row_fields},
    {.fields = FIELDS(LIST_OF(categories, category_layout, 0))},
}};
#undef STRUCT

#define STRUCT struct ebprof_tree_node
const struct layout node_layout = LAYOUT(
    MEMBER(parent, PARENT, LABEL, .flags = REQUIRED | KEY),
    MEMBER(function, FUNCTION, LABEL, .flags = REQUIRED | KEY),
    KEYED("name", function, FUNCTION_NAME, NO_RULE, .flags = DERIVED),
    MEMBER(calls, U64, SUM),
    MEMBER(total_ns, U64, SUM),
    MEMBER(self_ns, U64, SUM));
#undef STRUCT

#define STRUCT struct ebprof_frame
const struct layout frame_layout = LAYOUT(
    MEMBER(function, TEXT, NO_RULE, .flags = REQUIRED | KEY),
    MEMBER(object, TEXT, NO_RULE, .flags = KEY | PATH),
    MEMBER(file, TEXT, NO_RULE),
    MEMBER(line, U32, NO_RULE, .flags = KEY),
    MEMBER(address, HEX, NO_RULE),
    MEMBER(in_interpreter, BOOL, NO_RULE, .flags = SPARSE));
#undef STRUCT

#define STRUCT struct ebprof_stack
static const struct field stack_fields[] = {
    KEYED("stack_complete", complete, BOOL, LABEL),
    KEYED("stack", frames, RECORDS, LABEL, .flags = KEY_ACROSS_RUNS, .layout = &frame_layout),
    {0},
};
#undef STRUCT

#define STRUCT struct ebprof_sample
const struct layout sample_layout = {sizeof(STRUCT), {
    {.fields = FIELDS(
        MEMBER(function, TEXT, LABEL, .flags = KEY),
        MEMBER(cause, CAUSE, LABEL, .flags = REQUIRED | KEY),
        MEMBER(ns, U64, SUM, .flags = REQUIRED))},
    {stack_fields, offsetof(STRUCT, stack)},
}};
#undef STRUCT

#define STRUCT struct ebprof_waker
const struct layout waker_layout = {sizeof(STRUCT), {
    {.fields = FIELDS(
        MEMBER(pid, INT, NO_RULE),
        MEMBER(tid, INT, NO_RULE),
        MEMBER(thread_name, TEXT, NO_RULE))},
    {stack_fields, offsetof(STRUCT, stack)},
}};
#undef STRUCT

#define STRUCT struct ebprof_wait
const struct layout wait_layout = {sizeof(STRUCT), {
    {.fields = FIELDS(
        MEMBER(cause, CAUSE, NO_RULE, .flags = REQUIRED),
        MEMBER(ns, U64, NO_RULE, .flags = REQUIRED))},
    {stack_fields, offsetof(STRUCT, stack)},
    {.fields = FIELDS(MEMBER(waker, RECORD, NO_RULE, .layout = &waker_layout))},
}};
#undef STRUCT

#define STRUCT struct ebprof_parameter
static const struct layout parameter_layout = LAYOUT(
    MEMBER(name, TEXT, NO_RULE, .flags = REQUIRED),
    MEMBER(value, TEXT, NO_RULE, .flags = REQUIRED));
#undef STRUCT

#define STRUCT struct ebprof_call
static const struct field call_fields[] = {
    MEMBER(pid, INT, NO_RULE),
    MEMBER(tid, INT, NO_RULE, .flags = KEY_IN_RUN),
    MEMBER(at_ns, U64, NO_RULE, .flags = KEY_IN_RUN),
    MEMBER(duration_ns, U64, NO_RULE),
    {0},
};

static const struct layout call_layout = {sizeof(STRUCT), {
    {.fields = FIELDS(MEMBER(function, FUNCTION, NO_RULE, .flags = REQUIRED | DETAIL))},
    {.fields = call_fields},
}};

const struct layout slow_call_layout = {sizeof(STRUCT), {
    {.fields = FIELDS(
        {.key = "name", .type = FIELD_CALL_NAME, .flags = DERIVED},
        MEMBER(span, TEXT, NO_RULE, .flags = SPARSE | KEY_IN_RUN),
        MEMBER(function, FUNCTION, NO_RULE, .flags = REQUIRED | DETAIL | UNLESS_SPAN))},
    {.fields = call_fields},
    {.fields = FIELDS(
        MEMBER(thread_name, TEXT, NO_RULE),
        MEMBER(category, TEXT, NO_RULE),
        MEMBER(off_cpu_ns, U64, NO_RULE, .flags = IF_KNOWN, KNOWN(has_off_cpu)),
        MEMBER(result, HEX, NO_RULE, .flags = IF_KNOWN, KNOWN(has_result)),
        MEMBER(text, TEXT, NO_RULE, .flags = SPARSE),
        LIST_OF(parameters, parameter_layout, SPARSE),
        {.key = "arguments", .type = FIELD_ARGUMENTS})},
    {stack_fields, offsetof(STRUCT, stack)},
    {.fields = FIELDS(
        MEMBER(causes, CAUSES, NO_RULE, .flags = IF_KNOWN, KNOWN(has_causes)),
        LIST_OF(waits, wait_layout, 0))},
}};
#undef STRUCT

#define STRUCT struct ebprof_mark
const struct layout mark_layout = LAYOUT(
    MEMBER(name, TEXT, NO_RULE, .flags = REQUIRED | KEY_IN_RUN),
    MEMBER(at_ns, U64, NO_RULE, .flags = KEY_IN_RUN),
    MEMBER(live_bytes, U64, NO_RULE),
    MEMBER(pid, INT, NO_RULE),
    MEMBER(tid, INT, NO_RULE, .flags = KEY_IN_RUN));
#undef STRUCT

#define STRUCT struct ebprof_heap_totals
static const struct field totals_fields[] = {
    MEMBER(allocations, U64, SUM, .flags = REQUIRED),
    MEMBER(frees, U64, SUM, .flags = REQUIRED),
    MEMBER(allocated_bytes, U64, SUM, .flags = REQUIRED),
    MEMBER(freed_bytes, U64, SUM),
    MEMBER(live_bytes, U64, LEVEL, .flags = REQUIRED),
    MEMBER(live_blocks, U64, LEVEL, .flags = REQUIRED),
    MEMBER(peak_bytes, U64, LEVEL, .flags = REQUIRED),
    MEMBER(mean_bytes, U64, LEVEL),
    MEMBER(unknown_frees, U64, SUM),
    MEMBER(failed, U64, SUM),
    MEMBER(sizes, HISTOGRAM, SUM, .flags = DETAIL),
    MEMBER(lifetimes, HISTOGRAM, SUM, .flags = DETAIL),
    {0},
};
#undef STRUCT

#define STRUCT struct ebprof_allocator
const struct layout allocator_layout = {sizeof(STRUCT), {
    {.fields = FIELDS(
        MEMBER(name, TEXT, LABEL, .flags = REQUIRED | KEY),
        MEMBER(separate, BOOL, LABEL))},
    {totals_fields, offsetof(STRUCT, totals)},
}};
#undef STRUCT

#define STRUCT struct ebprof_heap_site
const struct layout site_layout = {sizeof(STRUCT), {
    {.fields = FIELDS(
        MEMBER(allocator, TEXT, LABEL, .flags = REQUIRED | KEY),
        MEMBER(label, TEXT, LABEL, .flags = KEY),
        MEMBER(allocations, U64, SUM, .flags = REQUIRED),
        MEMBER(allocated_bytes, U64, SUM, .flags = REQUIRED),
        MEMBER(live_bytes, U64, LEVEL, .flags = REQUIRED),
        MEMBER(live_blocks, U64, LEVEL, .flags = REQUIRED),
        MEMBER(short_lived, U64, SUM),
        MEMBER(mean_age_ns, U64, NO_RULE),
        MEMBER(growing, BOOL, EXTREME))},
    {stack_fields, offsetof(STRUCT, stack)},
}};
#undef STRUCT

#define STRUCT struct ebprof_heap_function
const struct layout heap_function_layout = LAYOUT(
    MEMBER(function, FUNCTION, LABEL, .flags = REQUIRED | KEY | DETAIL),
    KEYED("name", function, FUNCTION_NAME, NO_RULE, .flags = DERIVED),
    MEMBER(allocations, U64, SUM),
    MEMBER(allocated_bytes, U64, SUM));
#undef STRUCT

#define STRUCT struct ebprof_heap_part
static const struct field part_fields[] = {
    MEMBER(allocator, TEXT, LABEL, .flags = KEY),
    MEMBER(allocations, U64, SUM),
    MEMBER(allocated_bytes, U64, SUM),
    MEMBER(frees, U64, SUM),
    MEMBER(live_bytes, U64, LEVEL),
    MEMBER(live_blocks, U64, LEVEL),
    MEMBER(peak_bytes, U64, LEVEL),
    MEMBER(total_lifetime_ns, U64, SUM),
    MEMBER(mean_lifetime_ns, U64, NO_RULE, .flags = DERIVED),
    MEMBER(max_lifetime_ns, U64, EXTREME),
    {0},
};

const struct layout heap_label_layout = {sizeof(STRUCT), {
    {.fields = FIELDS(KEYED("label", key, TEXT, LABEL, .flags = REQUIRED | KEY))},
    {.fields = part_fields},
}};

const struct layout heap_category_layout = {sizeof(STRUCT), {
    {.fields = FIELDS(
        MEMBER(function, TEXT, LABEL, .flags = REQUIRED | KEY),
        MEMBER(key, TEXT, LABEL, .flags = REQUIRED | KEY))},
    {.fields = part_fields},
}};
#undef STRUCT

#define STRUCT struct ebprof_heap_point
static const struct layout heap_point_layout = LAYOUT(
    MEMBER(at_ns, U64, NO_RULE),
    MEMBER(live_bytes, U64, NO_RULE),
    MEMBER(peak_bytes, U64, NO_RULE));
#undef STRUCT

#define STRUCT struct ebprof_heap
const struct layout heap_layout = {sizeof(STRUCT), {
    {totals_fields, offsetof(STRUCT, totals)},
    {.fields = FIELDS(
        MEMBER(short_lived_ns, U64, EXTREME),
        MEMBER(sample_bytes, U64, EXTREME),
        MEMBER(absent_ns, U64, SUM),
        MEMBER(allocators, RECORDS, NO_RULE, .layout = &allocator_layout, .most = 256),
        LIST_OF(latencies, row_layout, DETAIL),
        LIST_OF(functions, heap_function_layout, DETAIL),
        LIST_OF(labels, heap_label_layout, SPARSE),
        LIST_OF(categories, heap_category_layout, SPARSE),
        LIST_OF(sites, site_layout, DETAIL),
        LIST_OF(timeline, heap_point_layout, DETAIL))},
}};
#undef STRUCT

#define STRUCT struct ebprof_target
const struct layout target_layout = LAYOUT(
    MEMBER(pid, INT, NO_RULE),
    MEMBER(comm, TEXT, NO_RULE),
    MEMBER(executable, TEXT, NO_RULE),
    MEMBER(host, TEXT, NO_RULE),
    MEMBER(cgroup, TEXT, NO_RULE),
    MEMBER(exited, BOOL, NO_RULE),
    MEMBER(signal, INT, NO_RULE));
#undef STRUCT

#define STRUCT struct ebprof_setting
const struct layout setting_layout = LAYOUT(
    MEMBER(name, TEXT, LABEL, .flags = REQUIRED | KEY),
    MEMBER(value, TEXT, LABEL, .flags = KEY));
#undef STRUCT

#define STRUCT struct ebprof_cost
const struct layout cost_layout = LAYOUT(
    MEMBER(name, TEXT, NO_RULE, .flags = REQUIRED),
    MEMBER(ns, U64, NO_RULE));
#undef STRUCT

#define STRUCT struct ebprof_loss
const struct layout loss_layout = LAYOUT(
    MEMBER(reason, TEXT, NO_RULE),
    MEMBER(count, U64, NO_RULE),
    MEMBER(advice, TEXT, NO_RULE));
#undef STRUCT

// Functions come before all that points at them.
#define STRUCT struct ebprof_profile
const struct layout profile_layout = LAYOUT(
    MEMBER(ebprof_version, TEXT, NO_RULE, .flags = DETAIL),
    MEMBER(host, TEXT, LABEL),
    MEMBER(kernel, TEXT, LABEL, .flags = DETAIL),
    MEMBER(cpus, U32, LABEL, .flags = DETAIL),
    MEMBER(runs, U32, NO_RULE, .flags = DETAIL),
    KEYED("started", started_unix_ns, DATE, NO_RULE, .flags = DERIVED),
    MEMBER(started_unix_ns, DIGITS, LABEL, .flags = DETAIL),
    MEMBER(duration_ns, U64, SUM, .flags = REQUIRED),
    MEMBER(probe_cost_ns, U64, SUM),
    MEMBER(target_cpu_ns, U64, SUM),
    MEMBER(raw, BOOL, EXTREME),
    MEMBER(interval, BOOL, NO_RULE),
    MEMBER(targets_exited, BOOL, LABEL),
    MEMBER(may_miss_calls, BOOL, EXTREME),
    MEMBER(has_tree, BOOL, NO_RULE, .flags = DETAIL),
    MEMBER(has_calls, BOOL, NO_RULE, .flags = DETAIL),
    MEMBER(has_samples, BOOL, EXTREME, .flags = DETAIL),
    MEMBER(sample_hz, U32, LABEL, .flags = DETAIL),
    MEMBER(warmup, U64, EXTREME, .flags = DETAIL),
    MEMBER(slow_ns, U64, LABEL, .flags = DETAIL),
    MEMBER(root, TEXT, LABEL, .flags = DETAIL),
    LIST_OF(targets, target_layout, DETAIL),
    LIST_OF(options, setting_layout, DETAIL),
    LIST_OF(calibration, cost_layout, DETAIL),
    MEMBER(lost, LOSS_COUNTS, NO_RULE, .flags = REQUIRED, .layout = &loss_layout),
    KEYED("lost_advice", lost, LOSS_ADVICE, NO_RULE, .flags = DERIVED | DETAIL),
    MEMBER(warnings, TEXTS, NO_RULE),
    LIST_OF(functions, row_layout, REQUIRED),
    LIST_OF(groups, row_layout, 0),
    LIST_OF(spans, row_layout, 0),
    LIST_OF(tree, node_layout, DETAIL),
    LIST_OF(slow_calls, slow_call_layout, 0),
    LIST_OF(samples, sample_layout, DETAIL),
    LIST_OF(marks, mark_layout, 0),
    MEMBER(heap, RECORD, NO_RULE, .flags = SPARSE, .layout = &heap_layout),
    LIST_OF(history, point_layout, DETAIL),
    LIST_OF(calls, call_layout, DETAIL));
#undef STRUCT

// clang-format on

bool walk_next(struct walk *walk) {
    if (!walk->layout)
        return false;
    const struct layout_part *part = &walk->layout->parts[walk->part];
    walk->field = walk->field ? walk->field + 1 : part->fields;
    if (!walk->field->key) {
        part = &walk->layout->parts[++walk->part];
        walk->field = part->fields;
    }
    if (walk->field)
        walk->offset = part->offset + walk->field->offset;
    return walk->field;
}
