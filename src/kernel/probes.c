#include "kernel/probes.h"

#include <string.h>

#include "base/error.h"
#include "kernel/attach.h"
#include "kernel/link.h"
#include "kernel/map.h"

enum { MAX_ROW_LINKS = 256, NO_SITE = 0x7fffffff };

// A site never changes, so a program cannot see one half written. A new meaning gets a new index.
struct numbered_site {
    struct probe wire;
    uint32_t index;
    UT_hash_handle hh;
};

struct uprobe {
    struct probe_key {
        struct object *object;
        uint64_t offset;
        int32_t pid;
        uint32_t main_thread;
    } key;
    uint32_t site, row;
    bool enters;
    enum handler handler;
    bool attached;   // Of a wanted probe: some link has it already.
    bool overridden; // Of an attached one: a later link acts in its place.
    uint32_t group;
};

struct probe_list {
    struct uprobe *items;
    size_t count;
};

struct link {
    int fd;
    struct probe_list probes;
    bool retired;
};

struct probes {
    struct programs *programs;
    struct closer *closer;
    struct numbered_site *sites;
    LIST(struct link) links;
    uint32_t generation;
    bool took_out_hooks;
};

struct probes *probes_new(struct programs *programs, struct closer *closer) {
    struct probes *probes = calloc(1, sizeof *probes);
    if (probes)
        *probes = (struct probes){.programs = programs, .closer = closer};
    return probes;
}

static void close_retired(struct probes *probes, bool all) {
    size_t kept = 0;
    list_each (link, &probes->links) {
        if (!all && !link->retired) {
            probes->links.items[kept++] = *link;
            continue;
        }
        probes->took_out_hooks |= link->probes.items[0].handler != HANDLER_PROBE;
        closer_add(probes->closer, link->fd, link->probes.count);
        list_free(&link->probes);
    }
    probes->links.count = kept;
}

bool probes_took_out_hooks(struct probes *probes) {
    bool took = probes->took_out_hooks;
    probes->took_out_hooks = false;
    return took;
}

bool probes_remove_hooked(struct probes *probes) {
    bool has_uretprobe = false;
    list_each (link, &probes->links)
        has_uretprobe |= link->probes.items[0].handler != HANDLER_PROBE;
    if (has_uretprobe) {
        close_retired(probes, true);
        closer_wait(probes->closer, -1);
    }
    return has_uretprobe;
}

void probes_free(struct probes *probes) {
    if (!probes)
        return;
    close_retired(probes, true);
    list_free(&probes->links);
    table_free(probes->sites, free);
    free(probes);
}

// ---- What is wanted

static int number_site(struct probes *probes, const struct probe *wire,
                       struct ebprof_error *error) {
    struct numbered_site *site;
    HASH_FIND(hh, probes->sites, wire, sizeof *wire, site);
    if (site)
        return (int)site->index;
    uint32_t index = RESERVED_PROBES + HASH_COUNT(probes->sites);
    if (index >= probes->programs->probe_capacity)
        return fail(error, -E2BIG,
                    "these functions need more than the %u probes that were provided for; name "
                    "fewer, or attach again now that the code is loaded",
                    probes->programs->probe_capacity);
    if (map_put(probes->programs->maps[MAP_PROBES], &index, wire) < 0 ||
        !(site = calloc(1, sizeof *site)))
        return fail_memory(error);
    memcpy(&site->wire, wire, sizeof *wire);
    site->index = index;
    HASH_ADD(hh, probes->sites, wire, sizeof *wire, site);
    if (table_added(site))
        return (int)index;
    free(site);
    return fail_memory(error);
}

static bool want_site(const struct probes *probes, const struct probe_request *request,
                      const struct planned_probe *site, uint32_t index, struct probe_list *wanted) {
    bool uretprobe = site->wire.flags & PROBE_URETPROBE,
         sessions = probes->programs->features.session_probes;
    for (size_t i = 0; i < request->scope_count; i++) {
        if (request->scopes[i].object != site->location.object)
            continue;
        struct uprobe uprobe = {.key = {site->location.object, site->offset.value,
                                        request->scopes[i].pid, request->scopes[i].main_thread},
                                .site = index,
                                .row = site->wire.row,
                                .enters = site->wire.flags & PROBE_ENTRY,
                                .handler = uretprobe && sessions ? HANDLER_SESSION : HANDLER_PROBE,
                                .group = request->links_by_row
                                             ? site->wire.row % MAX_ROW_LINKS
                                             : sessions && (site->wire.flags & PROBE_GUARDED)};
        if (!list_push(wanted, uprobe))
            return false;
        uprobe.handler = HANDLER_RETURN;
        if (uretprobe && !sessions && !list_push(wanted, uprobe))
            return false;
    }
    return true;
}

static int compare_keys(const void *left, const void *right) {
    const struct uprobe *a = left, *b = right;
    int order = (a->handler == HANDLER_RETURN) - (b->handler == HANDLER_RETURN);
    return order ? order : memcmp(&a->key, &b->key, sizeof a->key);
}

// A link cannot drop one uprobe, so it is replaced whole. But the calls under way would lose their
// returns with a session link; where a new uprobe at the same place can act instead, it stays.
static void review_link(const struct probe_request *request, struct link *link,
                        const struct probe_list *wanted) {
    for (int pass = 0; pass < 2 && !link->retired; pass++) {
        list_each (uprobe, &link->probes) {
            struct uprobe *match = wanted->count ? bsearch(uprobe, wanted->items, wanted->count,
                                                           sizeof *uprobe, compare_keys)
                                                 : NULL;
            uprobe->overridden |=
                match && match->site != uprobe->site && uprobe->handler != HANDLER_RETURN;
            link->retired |=
                !match || (uprobe->overridden &&
                           !(uprobe->handler == HANDLER_SESSION && request->may_keep_hooks));
            if (pass == 1 && match && !uprobe->overridden)
                match->attached = true;
        }
    }
}

// ---- Attaching

static bool shares_link(const struct uprobe *a, const struct uprobe *b) {
    return a->handler == b->handler && a->key.object == b->key.object && a->key.pid == b->key.pid &&
           a->group == b->group;
}

#define ORDER_BY(field)       \
    if (a->field != b->field) \
    return a->field < b->field ? -1 : 1

static int compare_for_attaching(const void *left, const void *right) {
    const struct uprobe *a = left, *b = right;
    ORDER_BY(attached);
    ORDER_BY(handler);
    ORDER_BY(key.object);
    ORDER_BY(key.pid);
    ORDER_BY(group);
    ORDER_BY(enters);
    ORDER_BY(key.offset);
    return 0;
}

// With `idle`, the programs do nothing for these probes.
static int create_link(const struct probes *probes, const struct uprobe *first, size_t count,
                       bool idle) {
    uint64_t *offsets = calloc(2 * count, sizeof *offsets);
    if (!offsets)
        return -ENOMEM;
    uint64_t *cookies = offsets + count;
    for (size_t i = 0; i < count; i++) {
        offsets[i] = first[i].key.offset;
        cookies[i] = PROBE_COOKIE(idle ? NO_SITE : first[i].site, probes->generation);
    }
    struct attachment attachment = {idle ? HANDLER_PROBE : first->handler,
                                    object_facts(first->key.object)->fd,
                                    first->key.pid,
                                    offsets,
                                    cookies,
                                    count};
    int link = attach(probes->programs, &attachment);
    free(offsets);
    return link;
}

static int keep_link(struct probes *probes, int fd, const struct uprobe *first, size_t count,
                     struct ebprof_error *error) {
    struct link link = {.fd = fd};
    size_t copied = 0;
    while (copied < count && list_push(&link.probes, first[copied]))
        copied++;
    if (copied == count && list_push(&probes->links, link))
        return 0;
    list_free(&link.probes);
    closer_add(probes->closer, fd, count);
    return fail_memory(error);
}

// One refused instruction fails a whole link, so the halves are tried in turn.
// NOLINTNEXTLINE(misc-no-recursion): the depth is the logarithm of the count.
static int attach_probes(struct probes *probes, const struct uprobe *first, size_t count,
                         struct refused_rows *refused, struct ebprof_error *error) {
    int link = create_link(probes, first, count, false);
    if (link >= 0)
        return keep_link(probes, link, first, count, error);
    if (link == -ESRCH)
        return 0;
    if (link != -ERROR_REFUSED_INSTRUCTION && link != -ENOEXEC && link != -EILSEQ)
        return fail_attach(error, link, object_facts(first->key.object)->path);
    if (count == 1)
        return list_push(refused, first->row) ? 0 : fail_memory(error);
    int status = attach_probes(probes, first, count / 2, refused, error);
    return status < 0 ? status
                      : attach_probes(probes, first + count / 2, count - count / 2, refused, error);
}

int probes_apply(struct probes *probes, const struct probe_request *request,
                 struct refused_rows *refused, struct ebprof_error *error) {
    struct probe_list wanted = {0};
    int status = 0;
    for (const struct planned_probe *site = request->plan->probes; site && status >= 0;
         site = site->hh.next) {
        if (!site->wanted)
            continue;
        status = number_site(probes, &site->wire, error);
        if (status >= 0 && !want_site(probes, request, site, (uint32_t)status, &wanted))
            status = fail_memory(error);
    }
    if (status >= 0) {
        list_sort(&wanted, compare_keys);
        list_each (link, &probes->links)
            review_link(request, link, &wanted);
        list_sort(&wanted, compare_for_attaching);
        probes->generation++;
        if (request->cannot_attach && wanted.count && !wanted.items[0].attached) {
            list_each (link, &probes->links)
                link->retired = false;
            status = -EAGAIN;
        }
    }
    for (size_t first = 0, end;
         status >= 0 && first < wanted.count && !wanted.items[first].attached; first = end) {
        for (end = first + 1; probes->programs->features.multi_links && end < wanted.count &&
                              !wanted.items[end].attached &&
                              shares_link(&wanted.items[first], &wanted.items[end]);)
            end++;
        status = attach_probes(probes, &wanted.items[first], end - first, refused, error);
    }
    list_free(&wanted);
    close_retired(probes, false);
    return status < 0 ? status : 0;
}

// Whenever a uprobe loses a link, the kernel takes its breakpoint out of each process that no other
// link wants. Perf events need no help: the child's first hit removes them.
void probes_clean_children(struct probes *probes) {
    list_each (link, &probes->links) {
        const struct uprobe *first = link->probes.items;
        if (!probes->programs->features.multi_links || !first->key.pid ||
            first->handler == HANDLER_RETURN)
            continue;
        int idle = create_link(probes, first, link->probes.count, true);
        if (idle >= 0)
            closer_add(probes->closer, idle, link->probes.count);
    }
}
