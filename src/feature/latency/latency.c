#include "feature/latency/latency.h"

#include "base/counter.h"
#include "base/error.h"
#include "binary/usdt.h"
#include "feature/latency/calls.h"
#include "feature/latency/changes.h"
#include "feature/latency/selectors.h"
#include "model/profile.h"
#include "session/catalog.h"

enum { SLOW_STACKS = 1 << 14 };

struct latency {
    const struct session *session;
    struct selectors selectors;
    struct callees callees;
    struct changes changes;
    struct calls calls;
};

static int open_latency(const struct session *session, void **state, struct ebprof_error *error) {
    struct latency *latency = *state = calloc(1, sizeof *latency);
    if (!latency || !selectors_open(&latency->selectors, session))
        return fail_memory(error);
    latency->session = latency->calls.session = session;
    latency->callees =
        (struct callees){session, .is_used = session->request->options.callees.count};
    latency->changes = (struct changes){session, .callees = &latency->callees};
    return 0;
}

static void close_latency(void *state) {
    struct latency *latency = state;
    selectors_close(&latency->selectors);
    callees_clear(&latency->callees);
    changes_clear(&latency->changes);
    calls_clear(&latency->calls);
    free(latency);
}

static int search(void *state, const struct target *target, struct object *object,
                  struct ebprof_error *error) {
    // Nothing but the loader runs until it has finished, and the rest cannot be analysed before.
    if (target->starting &&
        (object == target->space->objects.items[0].object || object_maps_semaphores_twice(object)))
        return SEARCH_AGAIN_LATER;
    struct latency *latency = state;
    return selectors_search(&latency->selectors, target->space, object, error)
               ?: changes_repeat(&latency->changes, target->space, object, error);
}

static void process_came(void *state, const struct target *target) {
    if (!target->starting)
        callees_add_direct(&((struct latency *)state)->callees, target->space);
}

static void review(void *state) {
    callees_learn(&((struct latency *)state)->callees);
}

static int queue_change(void *state, enum change_kind kind, const char *patterns,
                        struct ebprof_error *error) {
    return changes_queue(&((struct latency *)state)->changes, kind, patterns, error);
}

static void make_changes(void *state) {
    changes_make(&((struct latency *)state)->changes);
}

static int check(void *state, struct ebprof_error *error) {
    return selectors_check(&((struct latency *)state)->selectors, error);
}

static void configure(void *state, struct settings *settings, struct capacity *capacity) {
    const struct latency *latency = state;
    const struct request *request = latency->session->request;
    const struct ebprof_options *options = &request->options;
    settings->warmup = options->warmup;
    settings->has_root = options->root != NULL;
    settings->slow_ns = options->slow_ns;
    settings->max_categories = options->max_categories;
    settings->first_group_row = FIRST_GROUP_ROW;
    settings->group_count = (uint32_t)options->groups.count;
    settings->first_span_row = catalog_span_row(latency->session->catalog, 0);
    settings->span_count = (uint32_t)options->spans.count;
    settings->raw = options->raw;
    settings->tree = options->tree;
    list_each (rule, &request->fetch_rules)
        source_configure(&rule->source, rule->is_value, settings);
    capacity->rows += selectors_future_rows(&latency->selectors);
    capacity->stacks += options->slow_ns ? SLOW_STACKS : 0;
    if (options->record_calls ||
        listeners_kinds(latency->session->listeners) & EBPROF_EVENT_CALL_END)
        capacity->ring_bytes = counter_max(capacity->ring_bytes, BUSY_RING_BYTES);
}

static void record(void *state, const struct event *event, size_t size) {
    calls_take(&((struct latency *)state)->calls, event, size);
}

static void choose_events(void *state) {
    calls_choose_events(&((struct latency *)state)->calls);
}

static void reset(void *state) {
    calls_clear(&((struct latency *)state)->calls);
}

static void stop(void *state) {
    selectors_warn_of_misses(&((struct latency *)state)->selectors);
}

static bool add_losses(void *state, struct ebprof_profile *profile) {
    return profile_add_loss(profile, "functions_inlined",
                            catalog_sampled_rows(((struct latency *)state)->session->catalog),
                            "these functions exist only inlined, so their calls cannot be counted; "
                            "`sampled_ns` is an estimate of their time");
}

static bool collect(void *state, struct stats *stats, struct ebprof_profile *profile) {
    return calls_fill(&((struct latency *)state)->calls, stats, profile);
}

const struct feature latency_feature = {
    .open = open_latency,
    .close = close_latency,
    .search = search,
    .process_came = process_came,
    .check = check,
    .configure = configure,
    .record = record,
    .choose_events = choose_events,
    .review = review,
    .queue_change = queue_change,
    .make_changes = make_changes,
    .reset = reset,
    .stop = stop,
    .add_losses = add_losses,
    .collect = collect,
};
