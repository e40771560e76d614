#include "kernel/links.h"

#include <string.h>

#include "base/clock.h"
#include "base/counter.h"
#include "base/error.h"
#include "kernel/attach.h"
#include "kernel/link.h"
#include "kernel/probe_ids.h"

enum {
    // A link cannot drop one probe, and is replaced whole. This bounds what that costs, and how
    // long one system call keeps the caller waiting.
    MAX_LINK_PROBES = 2048,
    NO_PROBE = 0x7fffffff,
};

struct uprobe {
    struct wanted_uprobe is;
    enum handler handler;
    uint32_t edition;    // Of the programs that it runs.
    struct probe_id *id; // Once a link has it; `is.wire` is then the ID's.
    bool attached;       // Of a wanted one: a link that stays has it already.
    bool overridden;     // Of one in a link: a later link acts in its place.
};

struct uprobes {
    struct uprobe *items;
    size_t count;
};

enum fate { STAYS, IS_REPLACED, IS_NEW, GOES };

struct link {
    int fd;
    struct uprobes uprobes;
    enum fate fate;
};

struct links {
    struct backend *backend;
    struct probe_ids ids;
    LIST(struct link) all;
    uint32_t generation, edition;
    size_t cleaned;
    bool detaching_uretprobes;
    bool has_undone; // Links of a change that was undone may still be closing.

    // Of the change under way.
    struct uprobes wanted;
    bool begun;
    size_t next; // The first of the wanted that has yet to be attached.
};

struct links *links_new(struct backend *backend) {
    struct links *links = calloc(1, sizeof *links);
    if (links)
        links->backend = backend;
    return links;
}

static bool has_uretprobes(const struct link *link) {
    return link->uprobes.items[0].handler != HANDLER_PROBE;
}

static void release(struct uprobes *uprobes) {
    list_each (uprobe, uprobes)
        uprobe->id->users--;
    list_free(uprobes);
}

static void detach_fated(struct links *links, enum fate fate) {
    size_t kept = 0;
    list_each (link, &links->all) {
        if (link->fate != fate) {
            links->all.items[kept++] = *link;
            continue;
        }
        links->backend->detach(links->backend, link->fd, link->uprobes.count);
        links->detaching_uretprobes |= has_uretprobes(link);
        release(&link->uprobes);
        links->cleaned -= kept < links->cleaned;
    }
    links->all.count = kept;
}

void links_detach(struct links *links, const struct object *object) {
    list_each (link, &links->all)
        if (!object || link->uprobes.items[0].is.key.object == object)
            link->fate = GOES;
    detach_fated(links, GOES);
}

void links_free(struct links *links) {
    if (!links)
        return;
    links_detach(links, NULL);
    list_free(&links->all);
    list_free(&links->wanted);
    probe_ids_clear(&links->ids);
    free(links);
}

bool links_have_uretprobes(const struct links *links) {
    list_each (link, &links->all)
        if (has_uretprobes(link))
            return true;
    return false;
}

void links_note_reload(struct links *links) {
    links->edition++;
}

// ---- What differs

bool links_want(struct links *links, struct wanted_uprobe wanted) {
    struct uprobe uprobe = {.is = wanted, .handler = HANDLER_PROBE, .edition = links->edition};
    struct uprobe on_return = uprobe;
    on_return.handler = links->backend->features.session_probes ? HANDLER_SESSION : HANDLER_RETURN;
    if (!(wanted.wire->flags & PROBE_URETPROBE))
        return list_push(&links->wanted, uprobe);
    if (links->backend->features.session_probes)
        return list_push(&links->wanted, on_return);
    return list_push(&links->wanted, uprobe) && list_push(&links->wanted, on_return);
}

static int compare_keys(const void *left, const void *right) {
    const struct uprobe *a = left, *b = right;
    return (a->handler == HANDLER_RETURN) - (b->handler == HANDLER_RETURN)
               ?: memcmp(&a->is.key, &b->is.key, sizeof a->is.key);
}

static struct uprobe *find_wanted(const struct links *links, const struct uprobe *uprobe) {
    const struct uprobes *wanted = &links->wanted;
    return wanted->count
               ? bsearch(uprobe, wanted->items, wanted->count, sizeof *uprobe, compare_keys)
               : NULL;
}

// The return program reads nothing from the probe's meaning.
static bool acts_as(const struct uprobe *uprobe, const struct uprobe *wanted) {
    if (uprobe->edition != wanted->edition)
        return false;
    return uprobe->handler == HANDLER_RETURN ||
           (!uprobe->overridden &&
            memcmp(uprobe->is.wire, wanted->is.wire, sizeof *wanted->is.wire) == 0);
}

// The calls under way would lose their returns with a session link. So where its uretprobes are
// still safe, and new probes at the same instructions can act instead, it stays.
static enum fate fate_of(const struct links *links, const struct link *link, bool code_is_new) {
    bool stays = true, suspended = true;
    list_each (uprobe, &link->uprobes) {
        const struct uprobe *wanted = find_wanted(links, uprobe);
        suspended &= wanted && wanted->is.suspended;
        stays &= wanted && !wanted->is.suspended &&
                 (acts_as(uprobe, wanted) || (uprobe->handler == HANDLER_SESSION && !code_is_new));
    }
    return suspended ? GOES : stays ? STAYS : IS_REPLACED;
}

static bool is_missing(const struct uprobe *uprobe) {
    return !uprobe->attached && !uprobe->is.suspended;
}

static int compare_links(const struct uprobe *a, const struct uprobe *b) {
    return ORDER_OF(is_missing(b), is_missing(a))
               ?: ORDER_OF(a->handler, b->handler)
               ?: ORDER_OF((uintptr_t)a->is.key.object, (uintptr_t)b->is.key.object)
               ?: ORDER_OF(a->is.key.pid, b->is.key.pid) ?: ORDER_OF(a->is.group, b->is.group);
}

static int compare_for_attaching(const void *left, const void *right) {
    const struct uprobe *a = left, *b = right;
    return compare_links(a, b)

               ?: ORDER_OF(a->is.key.offset.value, b->is.key.offset.value);
}

bool links_begin(struct links *links, bool code_is_new) {
    list_sort(&links->wanted, compare_keys);
    list_each (link, &links->all) {
        link->fate = fate_of(links, link, code_is_new);
        for (size_t i = 0; link->fate == STAYS && i < link->uprobes.count; i++) {
            struct uprobe *wanted = find_wanted(links, &link->uprobes.items[i]);
            wanted->attached |= acts_as(&link->uprobes.items[i], wanted);
        }
    }
    // These cost the target and serve nothing, so they go whether or not the change succeeds.
    detach_fated(links, GOES);
    size_t missing = 0;
    list_each (uprobe, &links->wanted)
        missing += is_missing(uprobe);
    if (missing)
        list_sort(&links->wanted, compare_for_attaching);
    links->generation++;
    links->begun = true;
    return missing;
}

// ---- Attaching

// With `idle`, the programs do nothing for these probes.
static int create_link(const struct links *links, const struct uprobes *uprobes, bool idle) {
    uint64_t offsets[MAX_LINK_PROBES], cookies[MAX_LINK_PROBES], semaphores[MAX_LINK_PROBES];
    const struct uprobe *first = uprobes->items;
    for (size_t i = 0; i < uprobes->count; i++) {
        offsets[i] = first[i].is.key.offset.value;
        semaphores[i] = first[i].is.semaphore.value;
        cookies[i] = PROBE_COOKIE(idle ? NO_PROBE : first[i].id->id, links->generation);
    }
    struct attachment attachment = {idle ? HANDLER_PROBE : first->handler,
                                    object_facts(first->is.key.object)->fd,
                                    first->is.key.pid,
                                    offsets,
                                    cookies,
                                    uprobes->count,
                                    semaphores};
    return links->backend->attach(links->backend, &attachment);
}

static int take_ids(struct links *links, const struct uprobe *first, size_t count,
                    struct uprobes *taken, struct ebprof_error *error) {
    for (size_t i = 0; i < count; i++) {
        struct uprobe uprobe = first[i];
        int status = probe_ids_take(&links->ids, links->backend, uprobe.is.wire, uprobe.is.points,
                                    &uprobe.id, error);
        if (status < 0)
            return status;
        uprobe.is.wire = &uprobe.id->wire;
        if (!list_push(taken, uprobe)) {
            uprobe.id->users--;
            return fail_memory(error);
        }
    }
    return 0;
}

// One refused instruction fails a whole link, so the halves are tried in turn.
// NOLINTNEXTLINE(misc-no-recursion): the depth is the logarithm of the count.
static int attach_uprobes(struct links *links, const struct uprobe *first, size_t count,
                          struct refusals *refusals, struct ebprof_error *error) {
    struct link link = {.fd = -1, .fate = IS_NEW};
    int status = take_ids(links, first, count, &link.uprobes, error);
    if (status == 0 && (link.fd = create_link(links, &link.uprobes, false)) >= 0) {
        if (list_push(&links->all, link))
            return 0;
        links->backend->detach(links->backend, link.fd, count);
        status = fail_memory(error);
    }
    release(&link.uprobes);
    if (status < 0 || link.fd == -ESRCH)
        return status;
    if (link.fd != -ERROR_REFUSED_INSTRUCTION && link.fd != -ENOEXEC && link.fd != -EILSEQ) {
        refusals->object = first->is.key.object;
        return fail_attach(error, link.fd, object_facts(refusals->object)->path);
    }
    if (count == 1)
        return list_push(&refusals->rows, first->is.wire->row) ? 0 : fail_memory(error);
    return attach_uprobes(links, first, count / 2, refusals, error)
               ?: attach_uprobes(links, first + count / 2, count - count / 2, refusals, error);
}

int links_attach(struct links *links, uint64_t deadline_ns, struct refusals *refusals,
                 struct ebprof_error *error) {
    size_t most = links->backend->features.multi_links ? MAX_LINK_PROBES : 1;
    for (size_t from = links->next;
         links->next < links->wanted.count && is_missing(&links->wanted.items[links->next]);) {
        if (links->next > from && clock_now_ns() >= deadline_ns)
            return 0;
        const struct uprobe *first = &links->wanted.items[links->next];
        size_t count = 1;
        while (count < most && links->next + count < links->wanted.count &&
               compare_links(first, first + count) == 0)
            count++;
        int status = attach_uprobes(links, first, count, refusals, error);
        if (status < 0)
            return status;
        links->next += count;
    }
    return 1;
}

// ---- Ending a change

static void end_change(struct links *links, enum fate detached) {
    detach_fated(links, detached);
    list_each (link, &links->all)
        link->fate = STAYS;
    list_free(&links->wanted);
    links->next = 0;
    links->begun = false;
}

void links_commit(struct links *links) {
    if (links->has_undone)
        links->backend->wait_detached(links->backend, -1);
    links->has_undone = false;
    links->backend->go_live(links->backend, links->generation);
    list_sort(&links->wanted, compare_keys);
    list_each (link, &links->all)
        if (link->fate == STAYS && link->uprobes.items[0].handler == HANDLER_SESSION)
            list_each (uprobe, &link->uprobes)
                uprobe->overridden = !acts_as(uprobe, find_wanted(links, uprobe));
    end_change(links, IS_REPLACED);
}

bool links_undo(struct links *links) {
    bool leaves_uretprobes = false;
    list_each (link, &links->all) {
        leaves_uretprobes |= (link->fate == IS_REPLACED || !links->begun) && has_uretprobes(link);
        links->has_undone |= link->fate == IS_NEW;
    }
    end_change(links, IS_NEW);
    return leaves_uretprobes;
}

bool links_await_uretprobes(struct links *links, int timeout_ms) {
    links->detaching_uretprobes =
        links->detaching_uretprobes && links->backend->wait_detached(links->backend, timeout_ms);
    return !links->detaching_uretprobes;
}

// ---- Hits

uint64_t links_hits(const struct links *links, const struct probe *wire) {
    const struct probe_id *id;
    HASH_FIND(hh, links->ids.table, wire, sizeof *wire, id);
    return id ? links->backend->hits[id->id] * HITS_PER_SAMPLE : 0;
}

void links_clear_hits(struct links *links) {
    table_each (id, links->ids.table)
        links->backend->hits[id->id] = 0;
}

// Whenever a probe loses a link, the kernel takes its breakpoint out of each process that no other
// link wants. Perf events need no help: the child's first hit removes them.
bool links_clean_children(struct links *links, uint64_t deadline_ns) {
    while (links->backend->features.multi_links && links->cleaned < links->all.count) {
        const struct uprobes *uprobes = &links->all.items[links->cleaned++].uprobes;
        int idle = uprobes->items->is.key.pid && uprobes->items->handler != HANDLER_RETURN
                       ? create_link(links, uprobes, true)
                       : -1;
        if (idle >= 0)
            links->backend->detach(links->backend, idle, uprobes->count);
        if (links->cleaned < links->all.count && clock_now_ns() >= deadline_ns)
            return false;
    }
    links->cleaned = 0;
    return true;
}
