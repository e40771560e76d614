#include "session/row_states.h"

#include "base/counter.h"

enum { MAX_ROW_LINKS = 256, SUSPENDED_GROUP = MAX_ROW_LINKS, KEPT_GROUP };

static void define_row(struct row_states *self, uint32_t index, bool enabled) {
    const struct catalog_row *row = catalog_row(self->catalog, index);
    // The programs define a Python function's row, and may have done so before it has a name.
    if (row->is_python || !row->key)
        return;
    struct row meaning = {
        .flags = (row->timed ? ROW_TIMED : 0) | (row->marks ? ROW_MARK : 0) | row->switches |
                 (row->is_root ? ROW_ROOT : 0) |
                 (way_is_sites(row->way) || self->items[index].lacks_exits ? ROW_AT_SITES : 0),
        .groups = row->label.groups,
        .heap_role = row->heap_role,
        .spans_begun = row->spans_begun,
        .spans_ended = row->spans_ended};
    self->backend->define_row(self->backend, index, &meaning, enabled);
    self->items[index].enabled = enabled;
}

static bool is_active(const struct row_states *self, uint32_t index) {
    return catalog_row_is_active(self->catalog, catalog_row(self->catalog, index));
}

void row_states_disable(struct row_states *self, bool all) {
    for (uint32_t index = CALIBRATION_ROWS_END; index < self->count; index++)
        if (self->items[index].enabled && (all || !is_active(self, index)))
            define_row(self, index, false);
}

bool row_states_define(struct row_states *self) {
    for (uint32_t index = 0; index < catalog_row_count(self->catalog); index++) {
        if (index == self->count && !list_push(self, (struct row_state){0}))
            return false;
        struct row_state *row = &self->items[index];
        row->active = is_active(self, index);
        row->lacks_exits |= way_is_sites(catalog_row(self->catalog, index)->way);
        if (index >= CALIBRATION_ROWS_END)
            define_row(self, index, row->enabled && row->active);
    }
    return true;
}

void row_states_enable(struct row_states *self) {
    for (uint32_t index = CALIBRATION_ROWS_END; index < self->count; index++) {
        const struct catalog_row *row = catalog_row(self->catalog, index);
        bool lacks_probes = row->label.kind == ROW_OF_FUNCTION && !row->probed;
        self->items[index].lacks_exits = way_is_sites(row->way);
        define_row(self, index,
                   self->items[index].active && is_active(self, index) && !lacks_probes);
    }
}

static bool is_kept(const struct row_states *self, const struct probe *wire) {
    return (wire->flags & PROBE_ENTRY) &&
           catalog_row_keeps_entry(self->catalog, catalog_row(self->catalog, wire->row));
}

// Rows that have been suspended come and go together, but any other may have to go alone. Entries
// stay for good, and exits go more often than return sites.
static uint32_t group_of(const struct row_states *self, const struct probe *wire) {
    if (catalog_row(self->catalog, wire->row)->was_suspended)
        return is_kept(self, wire) ? KEPT_GROUP : SUSPENDED_GROUP;
    if (catalog_expects_suspensions(self->catalog))
        return wire->row % MAX_ROW_LINKS;
    return !(wire->flags & PROBE_ENTRY) + !!(wire->flags & PROBE_RETURN_SITE);
}

struct use {
    const struct planned_probe *probe;
    bool active;
};

static int compare_uses(const void *left, const void *right) {
    const struct use *a = left, *b = right;
    return ORDER_OF((uintptr_t)a->probe->location.object, (uintptr_t)b->probe->location.object)
               ?: ORDER_OF((uintptr_t)a->probe, (uintptr_t)b->probe) ?: b->active - a->active;
}

static bool is_needed(const struct row_states *self, const struct probe_use *use) {
    return self->items[use->row].active || is_kept(self, &use->probe->wire) ||
           (use->probe->wire.flags & (PROBE_UNWINDER | PROBE_LOADER));
}

static struct wanted_uprobe uprobe_for(const struct row_states *self, const struct use *use,
                                       struct uprobe_key key) {
    const struct planned_probe *probe = use->probe;
    key.offset = probe->offset;
    struct wanted_uprobe wanted = {key, &probe->wire, group_of(self, &probe->wire), !use->active,
                                   .points = probe->points ? &probe->points->wire : NULL};
    if (probe->points && probe->points->usdt)
        wanted.semaphore = probe->points->usdt->semaphore_offset;
    return wanted;
}

// A probe is suspended unless some active row uses it, or the run itself does.
bool row_states_want(const struct row_states *self, const struct plan *plan,
                     const struct scope *scope, const struct targets *targets,
                     struct links *links) {
    LIST(struct use) uses = {0};
    struct uprobe_keys keys = {0};
    bool whole = true;
    list_each (use, &plan->uses)
        whole = whole && list_push(&uses, (struct use){use->probe, is_needed(self, use)});
    list_sort(&uses, compare_uses);
    const struct planned_probe *last = NULL;
    for (size_t i = 0; whole && i < uses.count; last = uses.items[i++].probe) {
        const struct planned_probe *probe = uses.items[i].probe;
        if (!last || last->location.object != probe->location.object) {
            keys.count = 0;
            whole = scope_list_keys(scope, targets, probe->location.object, &keys);
        }
        for (size_t k = 0; whole && probe != last && k < keys.count; k++)
            whole = links_want(links, uprobe_for(self, &uses.items[i], keys.items[k]));
    }
    list_free(&uses);
    list_free(&keys);
    return whole;
}
