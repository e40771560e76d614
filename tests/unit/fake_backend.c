#include "fake_backend.h"

#include "unit.h"

static struct fake_backend *fake_of(struct backend *backend) {
    return (struct fake_backend *)backend;
}

static const struct probe *meaning_of(const struct fake_backend *fake,
                                      const struct fake_uprobe *uprobe) {
    return &fake->probes[(uint32_t)uprobe->cookie];
}

// Of the probes at one instruction, that of the latest live generation acts.
static bool acts(const struct fake_backend *fake, const struct fake_uprobe *uprobe) {
    list_each (other, &fake->uprobes)
        if (other->offset == uprobe->offset && other->handler != HANDLER_RETURN &&
            other->cookie >> 32 > uprobe->cookie >> 32 && other->cookie >> 32 <= fake->generation)
            return false;
    return uprobe->handler != HANDLER_RETURN && uprobe->cookie >> 32 <= fake->generation;
}

static bool sees_returns(const struct fake_backend *fake, uint64_t offset) {
    list_each (uprobe, &fake->uprobes)
        if (uprobe->offset == offset && uprobe->handler != HANDLER_PROBE)
            return true;
    return false;
}

static void check_rows(const struct fake_backend *fake) {
    bool has_entry[FAKE_ROWS] = {0};
    list_each (uprobe, &fake->uprobes) {
        const struct probe *probe = meaning_of(fake, uprobe);
        has_entry[probe->row] |=
            acts(fake, uprobe) && (probe->flags & PROBE_ENTRY) &&
            (!(probe->flags & PROBE_URETPROBE) || sees_returns(fake, uprobe->offset));
    }
    for (size_t row = 0; row < FAKE_ROWS; row++)
        assert_true(has_entry[row] || !fake->enabled[row] || !fake->timed[row]);
}

static int define_probe(struct backend *backend, uint32_t id, const struct probe *wire,
                        const struct point_table *points, struct ebprof_error *error) {
    (void)points, (void)error;
    assert_in_range(id, RESERVED_PROBES, backend->probe_capacity - 1);
    list_each (uprobe, &fake_of(backend)->uprobes)
        assert_int_not_equal((uint32_t)uprobe->cookie, id);
    fake_of(backend)->probes[id] = *wire;
    return 0;
}

static int attach(struct backend *backend, const struct attachment *attachment) {
    struct fake_backend *fake = fake_of(backend);
    if (++fake->attaches == fake->failing_attach)
        return fake->failure;
    assert_true(backend->features.multi_links || attachment->count == 1);
    for (size_t i = 0; i < attachment->count; i++)
        assert_true(list_push(
            &fake->uprobes, (struct fake_uprobe){fake->attaches, attachment->handler,
                                                 attachment->offsets[i], attachment->cookies[i]}));
    return fake->attaches;
}

static void detach(struct backend *backend, int link, size_t probes) {
    struct fake_backend *fake = fake_of(backend);
    size_t kept = 0;
    list_each (uprobe, &fake->uprobes)
        if (uprobe->link != link)
            fake->uprobes.items[kept++] = *uprobe;
    assert_int_equal(fake->uprobes.count - kept, probes);
    fake->uprobes.count = kept;
    check_rows(fake);
}

static size_t wait_detached(struct backend *backend, int timeout_ms) {
    (void)backend, (void)timeout_ms;
    return 0;
}

static void define_row(struct backend *backend, uint32_t index, const struct row *meaning,
                       bool enabled) {
    assert_true(index < FAKE_ROWS);
    fake_of(backend)->timed[index] = meaning->flags & ROW_TIMED;
    fake_of(backend)->enabled[index] = enabled;
    check_rows(fake_of(backend));
}

static void go_live(struct backend *backend, uint32_t generation) {
    fake_of(backend)->generation = generation;
    check_rows(fake_of(backend));
}

static void put_return_sites(struct backend *backend, const struct return_site_key *keys,
                             const struct return_site *sites, size_t count) {
    (void)backend, (void)keys, (void)sites, (void)count;
}

static void keep_return_sites(struct backend *backend, struct return_site_key *keys, size_t count) {
    (void)backend, (void)keys, (void)count;
}

void fake_backend_open(struct fake_backend *fake, struct features features, uint32_t capacity) {
    *fake = (struct fake_backend){.backend = {features, capacity, fake->hits, define_probe, attach,
                                              go_live, detach, wait_detached, define_row,
                                              put_return_sites, keep_return_sites}};
}

uint64_t fake_backend_digest(const struct fake_backend *fake) {
    uint64_t digest = 0;
    for (uint64_t row = 0; row < FAKE_ROWS; row++)
        digest += fake->enabled[row] ? random_next(&(uint64_t){row}) : 0;
    list_each (uprobe, &fake->uprobes) {
        const struct probe *probe = meaning_of(fake, uprobe);
        uint64_t seed = uprobe->offset << 32 ^ (uint64_t)probe->row << 24 ^ probe->flags;
        digest += acts(fake, uprobe) ? random_next(&seed) : 0;
    }
    return digest;
}
