#include "sample_profile.h"

#include <signal.h>
#include <string.h>

#include "base/clock.h"
#include "base/list.h"
#include "model/histogram.h"
#include "model/history.h"
#include "model/profile.h"
#include "unit.h"

enum { FORWARD, CONV, RELU, PID = 4120, SECONDS = 10 };

const char *const hostile_names[] = {
    "</script><img src=x onerror=alert(1)>",
    "=cmd()|'/c calc'!A1",
    "say \"hi\", then\\leave",
    "semi;colon 42",
    "two\nlines\r\x1b[2J",
    "bad\xff\xfe utf8",
    "\xe2\x80\xaetxet\xe2\x80\xac \xe9\x96\xa2\xe6\x95\xb0 \xf0\x9f\x94\xa5",
    "std::vector<std::pair<int, long>, std::allocator<std::pair<int, long> > >::push_back(int&&)",
    NULL,
};

#define must(value)                       \
    ({                                    \
        __typeof__(value) held = (value); \
        if (!held)                        \
            abort();                      \
        held;                             \
    })

#define copy(text) must(strdup(text))
#define add_new(list)                            \
    ({                                           \
        __auto_type added = list_push_new(list); \
        if (!added)                              \
            abort();                             \
        added;                                   \
    })

void sample_calls(struct ebprof_row *row, uint64_t calls, uint64_t ns, uint64_t *seed) {
    for (uint64_t i = 0; i < calls; i++) {
        row->last_ns = ns + random_below(seed, ns / 4 + 1);
        must(histogram_record(&row->times, row->last_ns));
        row->total_ns += row->last_ns;
        row->self_ns += row->last_ns;
        row->probe_cost_ns += 1300;
    }
}

struct ebprof_row *sample_function(struct ebprof_profile *profile, const char *name, uint64_t calls,
                                   uint64_t ns, uint64_t *seed) {
    struct ebprof_row *row = add_new(&profile->functions);
    row->name = copy(name);
    row->object = copy("/usr/bin/model");
    row->resolution_ns = 60;
    sample_calls(row, calls, ns, seed);
    return row;
}

void sample_node(struct ebprof_profile *profile, struct ebprof_tree_node node) {
    *add_new(&profile->tree) = node;
}

static void add_category(struct ebprof_row *row, const char *key, uint64_t ns, uint64_t *seed) {
    struct ebprof_row *category = add_new(&row->categories);
    category->name = copy(key);
    sample_calls(category, 200, ns, seed);
    category->has_value = true;
    category->value_sum = (double)ns * 1000;
    must(row_add(row, category));
}

static void add_share(struct ebprof_row *row, int pid, const char *comm) {
    *add_new(&row->processes) = (struct ebprof_share){
        pid, copy(comm), row->times.count / 2, row->total_ns / 2, row->self_ns / 2, copy(comm),
    };
}

static void add_functions(struct ebprof_profile *profile, uint64_t *seed) {
    struct ebprof_row *forward = sample_function(profile, "forward", 0, 0, seed);
    struct ebprof_row *conv = sample_function(profile, "conv", 0, 0, seed);
    struct ebprof_row *relu = sample_function(profile, "relu", 0, 0, seed);
    sample_function(profile, "warm_only", 0, 0, seed)->warmup_calls = 2;
    sample_function(profile, "never_called", 0, 0, seed);
    struct history *history = must(history_new());
    for (uint64_t second = 1; second <= SECONDS; second++) {
        sample_calls(forward, 10, 5000000 + second * 100000, seed);
        sample_calls(relu, 200 + second * 20, 30, seed);
        profile->duration_ns = second * NS_PER_SECOND;
        must(history_note(history, profile, 0));
    }
    must(history_fill(history, profile, 0));
    history_free(history);

    add_category(conv, "3x3", 400000, seed);
    add_category(conv, "-1", 90000, seed);
    add_category(conv, hostile_names[1], 7000, seed);
    conv->slow_calls = 200;
    conv->unfinished = 2;
    forward->self_ns -= conv->total_ns + relu->total_ns;
    forward->slow_calls = forward->times.count;
    forward->warmup_calls = 3;
    forward->build_id = copy("5f3c9a0b");
    forward->method = copy("probed at +4, which the kernel emulates; returns by trampoline");
    add_share(forward, PID, "model");
    add_share(forward, PID + 1, hostile_names[4]);
    relu->throttled = true;
    relu->estimated_calls = 910000;
    for (size_t i = 0; hostile_names[i]; i++)
        sample_function(profile, hostile_names[i], 20 + i, 1000 << i, seed)->untimed = i == 0;
    struct ebprof_row *namesake = sample_function(profile, "conv", 50, 20000, seed);
    free(namesake->object);
    namesake->object = copy("/usr/lib/libblas.so.3");
}

static void add_group_span_and_tree(struct ebprof_profile *profile, uint64_t *seed) {
    struct ebprof_row *group = add_new(&profile->groups), *span = add_new(&profile->spans);
    group->name = copy("layers");
    for (size_t i = CONV; i <= RELU; i++) {
        must(row_add(group, profile->functions.items[i]));
        must((bool)list_push(&group->members, copy(profile->functions.items[i]->name)));
    }
    span->name = copy("step");
    sample_calls(span, 100, 7000000, seed);
    profile->has_tree = true;
    for (size_t i = 0; i < profile->functions.count; i++) {
        const struct ebprof_row *row = profile->functions.items[i];
        if (row->times.count > 0)
            *add_new(&profile->tree) = (struct ebprof_tree_node){
                i == CONV || i == RELU ? FORWARD : -1,
                i,
                row->times.count,
                row->total_ns,
                row->self_ns,
            };
    }
}

static void fill_stack(struct ebprof_stack *stack, const char *innermost) {
    const char *names[] = {innermost, "forward", "main"};
    for (uint32_t i = 0; i < COUNT_OF(names); i++)
        *add_new(&stack->frames) = (struct ebprof_frame){
            copy(names[i]), copy("/usr/bin/model"), i ? copy("src/model.c") : NULL,
            40 * i,         0x1200 + 0x80 * i,      false,
        };
    stack->complete = true;
}

static void add_events(struct ebprof_profile *profile) {
    profile->has_calls = true;
    for (uint64_t i = 0; i < 6; i++)
        *add_new(&profile->calls) = (struct ebprof_call){
            .function = i % 2 ? CONV : FORWARD,
            .pid = PID,
            .tid = PID,
            .at_ns = i / 2 * 10000000 + i % 2 * 1000,
            .duration_ns = i % 2 ? 410000 : 6000000,
        };
    for (size_t i = 0; i < 2; i++) {
        struct ebprof_call *call = add_new(&profile->slow_calls);
        *call = *profile->calls.items[i];
        call->thread_name = copy(i ? hostile_names[4] : "worker");
        call->category = i ? copy("3x3") : NULL;
        call->has_off_cpu = call->has_result = i == 0;
        call->off_cpu_ns = i ? 0 : 4200000;
        call->result = i ? 0 : UINT64_MAX;
        call->known_arguments = 5;
        call->arguments[0] = 0xffff800000000001;
        call->arguments[2] = 64;
        fill_stack(&call->stack, i ? "conv" : hostile_names[0]);
    }
    *add_new(&profile->marks) = (struct ebprof_mark){copy("loaded"), NS_PER_SECOND, 4096, PID, PID};
    *add_new(&profile->marks) =
        (struct ebprof_mark){copy(hostile_names[0]), 6 * NS_PER_SECOND, 80000, PID, PID};
}

static void parse_stack(struct ebprof_stack *stack, const char *frames) {
    for (uint32_t line = 10; *frames; line += 10) {
        bool kernel = *frames == '!';
        size_t length = strcspn(frames += kernel, " ");
        *add_new(&stack->frames) = (struct ebprof_frame){
            .function = must(strndup(frames, length)),
            .object = copy(kernel ? EBPROF_KERNEL_OBJECT : "/usr/bin/model"),
            .file = kernel ? NULL : copy("src/app.c"),
            .line = kernel ? 0 : line,
        };
        frames += length + strspn(frames + length, " ");
    }
    stack->complete = true;
}

void sample_stack_time(struct ebprof_profile *profile, const char *function,
                       enum ebprof_cause cause, uint64_t ns, const char *frames) {
    struct ebprof_sample *sample = add_new(&profile->samples);
    *sample = (struct ebprof_sample){
        .function = function ? copy(function) : NULL, .cause = cause, .ns = ns};
    parse_stack(&sample->stack, frames);
}

void sample_wait(struct ebprof_call *call, enum ebprof_cause cause, uint64_t ns, const char *frames,
                 const char *waker_frames) {
    struct ebprof_wait *wait = add_new(&call->waits);
    *wait = (struct ebprof_wait){.cause = cause, .ns = ns};
    parse_stack(&wait->stack, frames);
    if (!waker_frames)
        return;
    wait->waker = must(calloc(1, sizeof *wait->waker));
    *wait->waker = (struct ebprof_waker){
        .pid = call->pid, .tid = call->tid + 1, .thread_name = copy("compactor")};
    parse_stack(&wait->waker->stack, waker_frames);
}

static void add_causes(struct ebprof_profile *profile) {
    struct ebprof_row *forward = profile->functions.items[FORWARD];
    struct ebprof_call *call = profile->slow_calls.items[0];
    const char *locked = "!schedule !futex_wait lock forward main";
    profile->has_samples = forward->has_causes = call->has_causes = true;
    profile->sample_hz = 499;
    forward->causes[EBPROF_CAUSE_LOCK] = call->causes[EBPROF_CAUSE_LOCK] = call->off_cpu_ns;
    forward->causes[EBPROF_CAUSE_CPU] = forward->total_ns - call->off_cpu_ns;
    call->causes[EBPROF_CAUSE_CPU] = call->duration_ns - call->off_cpu_ns;
    sample_wait(call, EBPROF_CAUSE_LOCK, call->off_cpu_ns - 1000, locked, hostile_names[4]);
    sample_wait(call, EBPROF_CAUSE_LOCK, 1000, "", NULL);
    sample_stack_time(profile, "forward", EBPROF_CAUSE_LOCK, call->off_cpu_ns, locked);
    sample_stack_time(profile, "forward", EBPROF_CAUSE_CPU, 400 * NS_PER_MS, "gemm forward main");
    sample_stack_time(profile, hostile_names[4], EBPROF_CAUSE_CPU, NS_PER_MS, hostile_names[5]);
    sample_stack_time(profile, NULL, EBPROF_CAUSE_CPU, 2 * NS_PER_MS, "");
    sample_stack_time(profile, NULL, EBPROF_CAUSE_IO, 9 * NS_PER_SECOND, "!ep_poll listen");
}

static void count_site(struct ebprof_heap_totals *totals, const struct ebprof_heap_site *site) {
    totals->allocations += site->allocations;
    totals->allocated_bytes += site->allocated_bytes;
    totals->frees += site->allocations - site->live_blocks;
    totals->freed_bytes += site->allocated_bytes - site->live_bytes;
    totals->live_blocks += site->live_blocks;
    totals->live_bytes += site->live_bytes;
    totals->peak_bytes = totals->live_bytes * 3 / 2;
    totals->mean_bytes = totals->live_bytes / 2;
    for (uint64_t i = 0; i < site->allocations; i++) {
        must(histogram_record(&totals->sizes, site->allocated_bytes / site->allocations));
        if (i >= site->live_blocks)
            must(histogram_record(&totals->lifetimes, 900 + i * 70));
    }
}

static void add_part(struct ebprof_heap_part *part, const struct ebprof_heap_site *site,
                     const char *function) {
    *part = (struct ebprof_heap_part){
        .key = copy(site->label),
        .function = function ? copy(function) : NULL,
        .allocator = copy(site->allocator),
        .allocations = site->allocations,
        .allocated_bytes = site->allocated_bytes,
        .frees = site->short_lived,
        .live_bytes = site->live_bytes,
        .live_blocks = site->live_blocks,
        .peak_bytes = site->allocated_bytes,
        .total_lifetime_ns = 700 * site->short_lived,
        .max_lifetime_ns = 900,
    };
}

static void add_site(struct ebprof_heap *heap, struct ebprof_allocator *allocator, const char *name,
                     uint64_t size, uint64_t blocks, uint64_t live) {
    struct ebprof_heap_site *site = add_new(&heap->sites);
    *site = (struct ebprof_heap_site){
        .allocator = copy(allocator->name),
        .allocations = blocks,
        .allocated_bytes = blocks * size,
        .live_blocks = live,
        .live_bytes = live * size,
        .short_lived = blocks - live,
        .mean_age_ns = live ? 4 * NS_PER_SECOND : 0,
        .growing = live == blocks && blocks > 1,
    };
    fill_stack(&site->stack, name);
    if (allocator->separate) {
        site->label = copy(hostile_names[4]);
        add_part(add_new(&heap->labels), site, NULL);
        add_part(add_new(&heap->categories), site, "forward");
    }
    count_site(&allocator->totals, site);
    if (!allocator->separate)
        count_site(&heap->totals, site);
}

static struct ebprof_heap *sample_heap(uint64_t *seed) {
    struct ebprof_heap *heap = must(calloc(1, sizeof *heap));
    struct ebprof_allocator *usual = add_new(&heap->allocators), *pool = add_new(&heap->allocators);
    usual->name = copy("malloc");
    *pool = (struct ebprof_allocator){.name = copy("pool_get"), .separate = true};
    add_site(heap, usual, "cache_insert", 1024, 150, 150);
    add_site(heap, usual, "scratch", 4096, 300, 0);
    add_site(heap, usual, hostile_names[3], 48, 40, 7);
    add_site(heap, pool, hostile_names[5], 256, 20, 5);
    heap->totals.failed = usual->totals.failed = 1;
    heap->totals.unknown_frees = usual->totals.unknown_frees = 12;
    heap->short_lived_ns = NS_PER_MS;
    struct ebprof_row *latency = add_new(&heap->latencies);
    latency->name = copy("malloc");
    latency->allocator = copy(usual->name);
    sample_calls(latency, heap->totals.allocations, 90, seed);
    *add_new(&heap->functions) = (struct ebprof_heap_function){CONV, 300, 300 * UINT64_C(4096)};
    for (uint64_t i = 1; i <= SECONDS; i++)
        *add_new(&heap->timeline) = (struct ebprof_heap_point){
            i * NS_PER_SECOND,
            heap->totals.live_bytes * i / SECONDS,
            heap->totals.peak_bytes * i / SECONDS,
        };
    return heap;
}

struct ebprof_profile *sample_profile(uint64_t seed) {
    struct ebprof_profile *profile = must(profile_new());
    profile->host = copy("web-1");
    profile->kernel = copy("6.12.0");
    profile->root = copy("forward");
    profile->cpus = 8;
    profile->started_unix_ns = 1767225600123456789;
    profile->duration_ns = SECONDS * NS_PER_SECOND;
    profile->target_cpu_ns = 900 * NS_PER_MS;
    profile->warmup = 3;
    profile->slow_ns = 200000;
    for (int i = 0; i < 2; i++)
        *add_new(&profile->targets) = (struct ebprof_target){
            PID + i,
            copy(i ? hostile_names[4] : "model"),
            copy("/usr/bin/model"),
            copy("web-1"),
            i,
            i ? SIGSEGV : 0,
            copy(i ? hostile_names[4] : "/system.slice/model.service"),
        };
    *add_new(&profile->options) = (struct ebprof_setting){copy("warmup"), copy("3")};
    *add_new(&profile->calibration) = (struct ebprof_cost){copy("emulated_probe"), 640};
    add_functions(profile, &seed);
    add_group_span_and_tree(profile, &seed);
    add_events(profile);
    add_causes(profile);
    profile->heap = sample_heap(&seed);
    list_each (row, &profile->functions)
        profile->probe_cost_ns += (*row)->probe_cost_ns;
    must(profile_add_loss(profile, "too_deep", 1, "calls nested too deep were not timed"));
    must(profile_add_loss(profile, "heap_blocks", 17, "live bytes are low; raise --max-blocks"));
    must(profile_add_warning(profile, "conv has inlined copies, whose calls are not seen"));
    must(profile_add_warning(profile, hostile_names[4]));
    profile_finish(profile);
    return profile;
}

char *sample_written(const struct ebprof_profile *profile, struct ebprof_write_options options,
                     size_t *size) {
    char *text = NULL;
    size_t length = 0;
    FILE *stream = open_memstream(&text, &length);
    options.size = sizeof options;
    if (!stream || ebprof_profile_write(profile, &options, stream, NULL) < 0 || fclose(stream) != 0)
        abort();
    if (size)
        *size = length;
    return text;
}
