#include "session/reconciler.h"

#include <string.h>

#include "base/clock.h"
#include "base/counter.h"
#include "base/error.h"
#include "kernel/calibration.h"
#include "session/learnt_sites.h"
#include "session/row_states.h"
#include "target/breakpoints.h"

#define FIRST_RETRY_NS (20 * NS_PER_MS)
#define LONGEST_RETRY_NS (5 * NS_PER_SECOND)

// A change goes through these in order. It ends by waiting until uretprobes that new code has made
// unsafe are really out, since a stopped command runs that code as soon as the change is over.
enum phase { IDLE, PLANNING, ATTACHING, DETACHING };

struct reconciler {
    const struct request *request;
    struct catalog *catalog;
    struct targets *targets;
    struct journal *journal;
    struct features features;
    struct backend *backend;
    struct links *links;             // NULL unless it is connected.
    struct breakpoints *breakpoints; // May be NULL.

    struct scope scope;
    struct learnt_sites learnt;
    uint64_t own_changes; // To those two, that need a new plan.

    enum phase phase;
    struct planner *planner;
    struct plan_input input;
    struct specs specs;
    struct analyses analyses;
    LIST(struct return_site_request) return_sites;
    struct row_states rows;
    struct refusals refusals;

    // The counts of changes that the plan and the links know of, and that the kernel's return sites
    // and the uretprobes were last checked at.
    uint64_t planned, planned_code, published, linked, swept_exits, safe_code;
    bool has_plan, has_stale_sites;
    uint64_t retry_at, retry_ns; // After a failure.
};

struct reconciler *reconciler_new(const struct request *request, struct catalog *catalog,
                                  struct targets *targets, struct journal *journal) {
    struct reconciler *self = malloc(sizeof *self);
    if (!self)
        return NULL;
    *self = (struct reconciler){.request = request,
                                .catalog = catalog,
                                .targets = targets,
                                .journal = journal,
                                .rows = {.catalog = catalog},
                                .planner = planner_new()};
    if (request_takes_new_processes(request))
        self->scope.unfiltered =
            "the probes must be ready in processes that have not been examined";
    if (self->planner)
        return self;
    free(self);
    return NULL;
}

void reconciler_free(struct reconciler *self) {
    if (!self)
        return;
    links_free(self->links);
    planner_free(self->planner);
    list_free(&self->learnt);
    list_free(&self->specs);
    list_free(&self->analyses);
    list_free(&self->return_sites);
    list_free(&self->rows);
    list_free(&self->refusals.rows);
    free(self);
}

bool reconciler_connect(struct reconciler *self, struct backend *backend) {
    self->backend = self->rows.backend = backend;
    self->features = backend->features;
    return (self->links = links_new(backend));
}

void reconciler_record_in(struct reconciler *self, struct breakpoints *breakpoints) {
    self->breakpoints = breakpoints;
}

// ---- Planning

// With links for every process there are no uretprobes, and one more process changes nothing.
static uint64_t code_changes(const struct reconciler *self) {
    return self->scope.unfiltered ? self->safe_code : targets_history(self->targets).code_changes;
}

static uint64_t plan_changes(const struct reconciler *self) {
    return catalog_changes(self->catalog).plan + self->own_changes + code_changes(self);
}

static uint64_t link_changes(const struct reconciler *self) {
    return plan_changes(self) + catalog_changes(self->catalog).links +
           (self->scope.unfiltered ? 0 : targets_history(self->targets).exits);
}

static bool needs_plan(const struct reconciler *self) {
    return !self->has_plan || self->planned != plan_changes(self);
}

static int begin_plan(struct reconciler *self, struct ebprof_error *error) {
    scope_review(&self->scope, self->targets, &self->features, self->journal);
    self->has_plan = false;
    self->planned = plan_changes(self);
    self->planned_code = code_changes(self);
    self->specs.count = self->analyses.count = self->return_sites.count = 0;
    bool whole = catalog_list_specs(self->catalog, &self->specs) &&
                 targets_list_analyses(self->targets, &self->analyses);
    list_each (site, &self->learnt)
        whole = whole && list_push(&self->return_sites, site->request);
    if (!whole)
        return fail_memory(error);
    const struct ebprof_options *options = &self->request->options;
    const char *unfiltered = self->scope.unfiltered;
    self->input = (struct plan_input){
        .routines = targets_routines(self->targets),
        .processes = self->analyses.items,
        .process_count = self->analyses.count,
        // A uretprobe through an unfiltered link would reach processes that were never analysed,
        // and that the user's insistence does not cover either.
        .returns = unfiltered ? EBPROF_RETURNS_AUTO : options->returns,
        .unfiltered = unfiltered,
        .rows_come_and_go = catalog_expects_suspensions(self->catalog),
        .performs_returns = self->features.writes_registers,
        .may_meet_cet_shadow_stacks = unfiltered && self->features.cet_shadow_stacks,
        .no_uretprobe = unfiltered
                            ?: targets_history(self->targets).has_unread_code
                               ? "a target got code that could not be read"
                               : NULL,
        .requests = self->specs.items,
        .request_count = self->specs.count,
        .return_sites = self->return_sites.items,
        .return_site_count = self->return_sites.count,
    };
    planner_begin(self->planner, &self->input);
    self->phase = PLANNING;
    return 0;
}

static int continue_plan(struct reconciler *self, uint64_t deadline_ns,
                         struct ebprof_error *error) {
    int status = planner_run(self->planner, deadline_ns);
    if (status <= 0)
        return status < 0 ? fail_memory(error) : 0;
    table_each (probe, self->breakpoints ? planner_plan(self->planner)->probes : NULL)
        if (!breakpoints_add(self->breakpoints, probe->location))
            return fail_memory(error);
    self->has_plan = true;
    self->phase = IDLE;
    catalog_report_plan(self->catalog);
    if (self->scope.unfiltered && self->request->options.returns == EBPROF_RETURNS_TRAMPOLINE)
        warn(self->journal,
             "--returns trampoline is not applied, since it would reach processes that are no "
             "targets: %s",
             self->scope.unfiltered);
    object_pool_trim(targets_pool(self->targets));
    return 0;
}

int reconciler_plan(struct reconciler *self, const struct features *features,
                    struct ebprof_error *error) {
    self->features = *features;
    int status = needs_plan(self) ? begin_plan(self, error) : 0;
    while (status == 0 && self->phase == PLANNING)
        status = continue_plan(self, UINT64_MAX, error);
    return status < 0 ? status : (int)HASH_COUNT(planner_plan(self->planner)->probes);
}

// ---- Attaching

static void detach_all(struct reconciler *self) {
    row_states_disable(&self->rows, true);
    links_detach(self->links, NULL);
    warn(self->journal,
         "the probes had to be taken out and put back, and calls meanwhile are missed");
    self->phase = DETACHING;
}

static int begin_attaching(struct reconciler *self, struct ebprof_error *error) {
    // Unfiltered probes would let the old links' uretprobes into every process that maps the file.
    if (self->scope.unfiltered && links_have_uretprobes(self->links)) {
        journal_note_gap(self->journal, GAP_LATE_PROBES);
        detach_all(self);
        return 0;
    }
    self->linked = link_changes(self);
    if (!row_states_define(&self->rows) ||
        !row_states_want(&self->rows, planner_plan(self->planner), &self->scope, self->targets,
                         self->links))
        return fail_memory(error);
    bool attaches = links_begin(self->links, self->safe_code != code_changes(self));
    if (attaches && scope_has_lost_filter(&self->scope, self->targets) &&
        !self->scope.needs_new_links) {
        links_undo(self->links);
        self->scope.needs_new_links = true;
        self->own_changes++;
        return 0;
    }
    self->phase = ATTACHING;
    return 0;
}

// A key that outlived its probe would pass for watched, so keys go before the change and come after
// it.
static void go_live(struct reconciler *self, const struct plan *plan) {
    if (self->published == self->planned && !self->has_stale_sites) {
        links_commit(self->links);
        return;
    }
    LIST(struct return_site_key) keys = {0}, kept = {0};
    LIST(struct return_site) sites = {0};
    bool whole = true;
    list_each (site, &plan->return_sites)
        whole = whole && list_push(&kept, site->key) && list_push(&keys, site->key) &&
                list_push(&sites, (struct return_site){.state = site->state});
    list_each (site, &self->learnt)
        whole = whole && list_push(&kept, site->request.key);
    self->backend->keep_return_sites(self->backend, kept.items, kept.count);
    links_commit(self->links);
    self->backend->put_return_sites(self->backend, keys.items, sites.items, sites.count);
    self->has_stale_sites = !whole;
    self->published = self->planned;
    list_free(&kept);
    list_free(&keys);
    list_free(&sites);
}

static void commit(struct reconciler *self) {
    uint64_t changes = catalog_changes(self->catalog).plan;
    list_each (row, &self->refusals.rows)
        catalog_give_up(self->catalog, *row, NULL, "the kernel refused one of its instructions");
    go_live(self, planner_plan(self->planner));
    self->scope.has_filtered_links = !self->scope.unfiltered;
    self->phase = self->safe_code != self->planned_code ? DETACHING : IDLE;
    self->safe_code = self->planned_code;
    self->retry_at = self->retry_ns = 0;
    // After a refusal the rows wait for the next change, which takes out the rest of that function.
    if (changes != catalog_changes(self->catalog).plan)
        return;
    row_states_enable(&self->rows);
    catalog_note_attached(self->catalog);
}

// The old probes stay and their rows go on counting, unless they might now harm the target.
// Returns whether they had to go.
static bool undo(struct reconciler *self) {
    bool unsafe = links_undo(self->links) && self->safe_code != code_changes(self);
    self->phase = IDLE;
    if (unsafe)
        detach_all(self);
    self->linked = link_changes(self);
    self->retry_ns = counter_min(self->retry_ns * 2 ?: FIRST_RETRY_NS, LONGEST_RETRY_NS);
    self->retry_at = clock_now_ns() + self->retry_ns;
    return unsafe;
}

// ---- Running

static bool is_due(struct reconciler *self) {
    uint64_t exits = targets_history(self->targets).exits;
    if (exits != self->swept_exits) {
        self->own_changes += learnt_sites_prune(&self->learnt, self->targets, NULL);
        self->has_stale_sites = true;
        self->swept_exits = exits;
    }
    return self->linked != link_changes(self) ||
           (self->retry_at && clock_now_ns() >= self->retry_at);
}

static int step(struct reconciler *self, uint64_t deadline_ns, struct ebprof_error *error) {
    int status = 0;
    if (self->phase == IDLE) {
        self->refusals.rows.count = 0;
        self->refusals.object = NULL;
        status = needs_plan(self) ? begin_plan(self, error) : begin_attaching(self, error);
    } else if (self->phase == PLANNING) {
        status = continue_plan(self, deadline_ns, error);
    } else if (self->phase == ATTACHING) {
        if ((status = links_attach(self->links, deadline_ns, &self->refusals, error)) > 0)
            commit(self);
    } else if (links_await_uretprobes(self->links, RECONCILER_SLICE_NS / NS_PER_MS)) {
        self->phase = IDLE;
    }
    return status < 0 ? status : 0;
}

bool reconciler_run(struct reconciler *self, uint64_t deadline_ns) {
    if (self->phase != IDLE || is_due(self))
        row_states_disable(&self->rows, false);
    for (bool first = true; self->phase != IDLE || is_due(self); first = false) {
        if (!first && clock_now_ns() >= deadline_ns)
            return false;
        struct ebprof_error error;
        bool had_failed = reconciler_has_failed(self);
        int status = step(self, deadline_ns, &error);
        if (status == 0)
            continue;
        if (undo(self) || !had_failed)
            journal_note_gap(self->journal, GAP_FAILED_CHANGE);
        warn(self->journal, "some probes are missing: %s", error.message);
        // Or one file would keep every later change from being made.
        if (status == -EIO && self->refusals.object)
            catalog_give_up(self->catalog, NO_ROW, self->refusals.object,
                            "its file system does not support probes");
    }
    return true;
}

int reconciler_settle(struct reconciler *self, struct ebprof_error *error) {
    int status = 0;
    self->retry_at = self->retry_at != 0;
    row_states_disable(&self->rows, false);
    while (status == 0 && (self->phase != IDLE || is_due(self)))
        status = step(self, UINT64_MAX, error);
    if (status < 0 && undo(self))
        journal_note_gap(self->journal, GAP_FAILED_CHANGE);
    return status;
}

void reconciler_disable_rows(struct reconciler *self) {
    row_states_disable(&self->rows, false);
}

void reconciler_stop(struct reconciler *self) {
    row_states_disable(&self->rows, true);
    links_free(self->links);
    self->links = NULL;
    self->phase = IDLE;
}

bool reconciler_is_busy(const struct reconciler *self) {
    return self->phase != IDLE;
}

bool reconciler_has_failed(const struct reconciler *self) {
    return self->retry_at != 0;
}

bool reconciler_is_filtered(const struct reconciler *self) {
    return !self->scope.unfiltered;
}

bool reconciler_counts_any(const struct reconciler *self) {
    for (uint32_t index = CALIBRATION_ROWS_END; index < self->rows.count; index++)
        if (self->rows.items[index].enabled && catalog_row(self->catalog, index)->probed)
            return true;
    return false;
}

const struct plan *reconciler_current_plan(const struct reconciler *self) {
    return self->phase == IDLE && !needs_plan(self) ? planner_plan(self->planner) : NULL;
}

const struct plan *reconciler_attached_plan(const struct reconciler *self, uint64_t *serial) {
    *serial = self->planned;
    bool is_attached = !needs_plan(self) && self->published == self->planned && !self->retry_at;
    return is_attached ? planner_plan(self->planner) : NULL;
}

bool reconciler_row_counts(const struct reconciler *self, uint32_t row) {
    return row < self->rows.count && self->rows.items[row].enabled;
}

uint64_t reconciler_hits(const struct reconciler *self, const struct planned_probe *probe) {
    return links_hits(self->links, &probe->wire);
}

void reconciler_clear_hits(struct reconciler *self) {
    links_clear_hits(self->links);
}

size_t reconciler_spare_probes(const struct reconciler *self) {
    return counter_rise(HASH_COUNT(planner_plan(self->planner)->probes),
                        self->backend->probe_capacity);
}

int reconciler_try_site(struct reconciler *self, const struct probe_spec *spec,
                        struct code_location return_address, enum way way, uint64_t deadline_ns) {
    return planner_try_site(self->planner, spec, return_address, way, deadline_ns);
}

void reconciler_learn_return_site(struct reconciler *self, const struct target *target,
                                  const struct control_event *event) {
    self->own_changes += event->detail < catalog_row_count(self->catalog) &&
                         learnt_sites_add(&self->learnt, target, event);
}

void reconciler_forget(struct reconciler *self, const struct object *object) {
    learnt_sites_prune(&self->learnt, self->targets, object);
    links_detach(self->links, object);
    planner_forget(self->planner, object);
    if (self->breakpoints)
        breakpoints_forget(self->breakpoints, object);
    self->has_plan = false;
    self->has_stale_sites = true;
    self->own_changes++;
}

void reconciler_note_reload(struct reconciler *self) {
    links_note_reload(self->links);
    self->own_changes++;
}

bool reconciler_clean_children(struct reconciler *self, uint64_t deadline_ns) {
    return !self->backend->wait_detached(self->backend, 0) &&
           links_clean_children(self->links, deadline_ns);
}
