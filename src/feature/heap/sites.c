#include "feature/heap/sites.h"

#include <errno.h>
#include <math.h>

#include "base/counter.h"
#include "base/list.h"
#include "base/text.h"

enum { GROWING_HIGHS = 4 };

struct known_site *heap_sites_get(struct heap_sites *sites, uint64_t key) {
    return table_find_or_add(sites->table, key, key);
}

static void known_site_free(struct known_site *site) {
    free(site->function);
    free(site);
}

void heap_sites_clear(struct heap_sites *sites) {
    table_free(sites->table, known_site_free);
}

static struct heap_site stats_of(const struct known_site *site) {
    const struct heap_site *counted = &site->counted, *dropped = &site->dropped;
    return (struct heap_site){
        .allocations = counter_rise(dropped->allocations, counted->allocations),
        .allocated_bytes = counter_rise(dropped->allocated_bytes, counted->allocated_bytes),
        .live_blocks = counter_rise(dropped->live_blocks, counted->live_blocks),
        .live_bytes = counter_rise(dropped->live_bytes, counted->live_bytes),
        .short_lived = counter_rise(dropped->short_lived, counted->short_lived),
        .births_us = counted->births_us - dropped->births_us,
    };
}

void heap_sites_watch_growth(struct heap_sites *sites) {
    sites->round++;
    for (struct known_site *site = sites->table; site; site = site->hh.next) {
        uint64_t live_bytes = stats_of(site).live_bytes;
        if (live_bytes > site->highest_bytes) {
            site->highest_bytes = live_bytes;
            site->highs++;
            site->last_high = sites->round;
        }
    }
}

// It has passed its highest again and again, lately too, and has given little back.
static bool is_growing(const struct heap_sites *sites, const struct known_site *site) {
    return site->highs >= GROWING_HIGHS && sites->round - site->last_high <= 1 + sites->round / 4 &&
           stats_of(site).live_bytes >= site->highest_bytes - site->highest_bytes / 10;
}

void heap_sites_reset(struct heap_sites *sites) {
    sites->round = 0;
    for (struct known_site *site = sites->table; site; site = site->hh.next) {
        site->dropped.allocations = site->counted.allocations;
        site->dropped.allocated_bytes = site->counted.allocated_bytes;
        site->dropped.short_lived = site->counted.short_lived;
        site->highest_bytes = stats_of(site).live_bytes;
        site->highs = site->last_high = 0;
    }
}

static void add_figures(struct heap_site *sum, struct heap_site part) {
    sum->allocations += part.allocations;
    sum->allocated_bytes += part.allocated_bytes;
    sum->live_blocks += part.live_blocks;
    sum->live_bytes += part.live_bytes;
    sum->short_lived += part.short_lived;
    sum->births_us += part.births_us;
}

static bool is_in_use(struct heap_site stats) {
    return stats.allocations || stats.live_blocks;
}

struct ranked {
    const struct known_site *site;
    double share;
};

struct ranking {
    struct ranked *items;
    size_t count;
};

static int compare_ranked(const void *left, const void *right) {
    const struct ranked *a = left, *b = right;
    return ORDER_OF(b->share, a->share) ?: ORDER_OF(a->site->key, b->site->key);
}

// By a site's largest share of its allocator's live bytes, bytes or calls.
static bool rank(const struct heap_sites *sites, struct ranking *ranking) {
    struct heap_site wholes[HEAP_SITE_ALLOCATOR + 1] = {0};
    for (const struct known_site *site = sites->table; site; site = site->hh.next)
        add_figures(&wholes[site->key & HEAP_SITE_ALLOCATOR], stats_of(site));
    for (const struct known_site *site = sites->table; site; site = site->hh.next) {
        struct heap_site own = stats_of(site), whole = wholes[site->key & HEAP_SITE_ALLOCATOR];
        double share = fmax(ratio_of((double)own.live_bytes, (double)whole.live_bytes),
                            ratio_of((double)own.allocated_bytes, (double)whole.allocated_bytes));
        share = fmax(share, ratio_of((double)own.allocations, (double)whole.allocations));
        if (is_in_use(own) && !list_push(ranking, (struct ranked){site, share}))
            return false;
    }
    list_sort(ranking, compare_ranked);
    return true;
}

// The two members are not read at one instant, so an age that cannot be is left out.
static uint64_t mean_age_ns(struct heap_site stats, uint64_t now_ns) {
    uint64_t now_us = now_ns / 1000, ages_us = stats.live_blocks * now_us - stats.births_us;
    uint64_t age_us = stats.live_blocks ? ages_us / stats.live_blocks : 0;
    return age_us <= now_us ? age_us * 1000 : 0;
}

static struct ebprof_heap_site *add_site(struct ebprof_heap *heap, const char *allocator,
                                         struct heap_site stats, uint64_t now_ns) {
    struct ebprof_heap_site *site = list_push_new(&heap->sites);
    if (!site || !text_copy(&site->allocator, allocator))
        return NULL;
    site->allocations = stats.allocations;
    site->allocated_bytes = stats.allocated_bytes;
    site->live_blocks = stats.live_blocks;
    site->live_bytes = stats.live_bytes;
    site->short_lived = stats.short_lived;
    site->mean_age_ns = mean_age_ns(stats, now_ns);
    return site;
}

static bool name_stackless(struct ebprof_heap_site *site, const char *name) {
    struct ebprof_frame *frame = list_push_new(&site->stack.frames);
    return frame && text_copy(&frame->function, name);
}

static int64_t fill_ranked(const struct heap_sites *sites, const struct ranking *ranking,
                           const struct site_namer *namer, size_t frames, uint64_t now_ns,
                           struct ebprof_heap *heap) {
    struct heap_site rest[HEAP_SITE_ALLOCATOR + 1] = {0};
    int64_t folded = 0;
    list_each (ranked, ranking) {
        const struct known_site *known = ranked->site;
        unsigned allocator = known->key & HEAP_SITE_ALLOCATOR;
        if (frames == 0) {
            add_figures(&rest[allocator], stats_of(known));
            folded++;
            continue;
        }
        struct ebprof_heap_site *site =
            add_site(heap, namer->allocator(namer->context, allocator), stats_of(known), now_ns);
        uint64_t label = known->counted.label;
        if (!site || (label && !text_copy(&site->label, namer->label(namer->context, label))) ||
            !namer->stack(namer->context, (known->key ^ label) - allocator, &site->stack) ||
            (site->stack.frames.count == 0 && !name_stackless(site, "[no room for the stack]")))
            return -ENOMEM;
        site->growing = is_growing(sites, known);
        frames = counter_rise(site->stack.frames.count, frames);
    }
    for (unsigned allocator = 0; allocator < HEAP_MAX_ALLOCATORS; allocator++) {
        if (!is_in_use(rest[allocator]))
            continue;
        struct ebprof_heap_site *site =
            add_site(heap, namer->allocator(namer->context, allocator), rest[allocator], now_ns);
        if (!site || !name_stackless(site, "[smaller sites]"))
            return -ENOMEM;
    }
    return folded;
}

int64_t heap_sites_fill(const struct heap_sites *sites, const struct site_namer *namer,
                        size_t frames, uint64_t now_ns, struct ebprof_heap *heap) {
    struct ranking ranking = {0};
    int64_t folded =
        rank(sites, &ranking) ? fill_ranked(sites, &ranking, namer, frames, now_ns, heap) : -ENOMEM;
    list_free(&ranking);
    return folded;
}
