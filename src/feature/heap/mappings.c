#include "feature/heap/mappings.h"

#include "base/counter.h"
#include "bpf/wire/heap_gauge.h"
#include "feature/heap/regions.h"
#include "model/histogram.h"

struct mapped_process {
    uint32_t serial;
    struct regions regions;
    UT_hash_handle hh;
};

// The handling of one event.
struct entry {
    struct heap_mappings *mappings;
    const struct heap_record *record;
    struct regions *regions;
    bool whole; // Nothing was left out for want of memory.
};

static void tell(const struct entry *entry, struct heap_event event) {
    event.allocator = HEAP_MMAP;
    event.live_bytes = entry->mappings->gauge.held.bytes;
    entry->mappings->tell(&(struct heap_record){entry->record->event, event},
                          entry->mappings->context);
}

static void tell_oddity(const struct entry *entry, enum heap_action action, uint64_t address) {
    const struct heap_event *event = &entry->record->heap;
    if (event->paused)
        return;
    struct heap_counts *counts = &entry->mappings->counts;
    ++*(action == HEAP_FAILED ? &counts->failed : &counts->unknown_frees);
    tell(entry, (struct heap_event){
                    .action = action,
                    .address = address,
                    .bytes = action == HEAP_FAILED ? event->bytes : 0,
                    .site = action == HEAP_FAILED ? event->site : HEAP_MMAP,
                });
}

// The amounts may be negative.
static struct heap_site *move_site(struct entry *entry, const struct region *region, uint64_t bytes,
                                   uint64_t blocks) {
    struct known_site *site = heap_sites_get(entry->mappings->sites, region->site);
    entry->whole &= site != NULL;
    if (!site)
        return NULL;
    site->counted.live_bytes += bytes;
    site->counted.live_blocks += blocks;
    site->counted.births_us += blocks * (region->born_ns / 1000);
    return &site->counted;
}

static void note_unmapped(const struct region *region, uint64_t address, uint64_t bytes, bool last,
                          void *context) {
    struct entry *entry = context;
    struct heap_mappings *mappings = entry->mappings;
    if (!region->counted)
        return;
    uint64_t now = entry->record->event.at, lifetime_ns = counter_rise(region->born_ns, now);
    gauge_move(&mappings->gauge, -bytes, -(uint64_t)last, now);
    struct heap_site *site = move_site(entry, region, -bytes, -(uint64_t)last);
    mappings->counts.frees += last;
    mappings->counts.freed_bytes += bytes;
    if (last)
        entry->whole &= histogram_record(&mappings->lifetimes, lifetime_ns);
    if (last && site)
        site->short_lived += lifetime_ns < HEAP_SHORT_LIVED_NS;
    tell(entry, (struct heap_event){
                    .action = HEAP_FREED,
                    .since_ns = region->born_ns,
                    .address = address,
                    .bytes = bytes,
                    .site = region->site,
                });
}

static void note_ended(const struct region *region, uint64_t address, uint64_t bytes, bool last,
                       void *context) {
    (void)address;
    struct entry *entry = context;
    struct heap_gauge *gauge = &entry->mappings->gauge;
    if (!region->counted)
        return;
    gauge_move(gauge, -bytes, -(uint64_t)last, entry->record->event.at);
    if (entry->record->heap.action == HEAP_EXECUTED) {
        move_site(entry, region, -bytes, -(uint64_t)last);
    } else {
        gauge->leaked.bytes += bytes;
        gauge->leaked.blocks += last;
    }
}

// Returns whether anything was known there.
static bool unmap(struct entry *entry, uint64_t address, uint64_t bytes) {
    int touched = regions_remove(entry->regions, address, bytes, note_unmapped, entry);
    entry->whole &= touched >= 0;
    return touched != 0;
}

static void map(struct entry *entry, bool counted) {
    struct heap_mappings *mappings = entry->mappings;
    const struct heap_event *event = &entry->record->heap;
    struct region region = {entry->record->event.at, event->site, counted && !event->paused, 0};
    unmap(entry, event->address, event->bytes); // MAP_FIXED replaces what was there.
    if (!regions_add(entry->regions, event->address, event->bytes, region)) {
        entry->whole = false;
        return;
    }
    if (!region.counted)
        return;
    uint64_t held = gauge_move(&mappings->gauge, event->bytes, 1, region.born_ns);
    mappings->gauge.recent_peak = counter_max(mappings->gauge.recent_peak, held);
    mappings->counts.allocations++;
    mappings->counts.allocated_bytes += event->bytes;
    entry->whole &= histogram_record(&mappings->sizes, event->bytes);
    struct heap_site *site = move_site(entry, &region, event->bytes, 1);
    if (site) {
        site->allocations++;
        site->allocated_bytes += event->bytes;
    }
    tell(entry, (struct heap_event){
                    .action = HEAP_ALLOCATED,
                    .address = event->address,
                    .bytes = event->bytes,
                    .site = event->site,
                });
}

// A mapping from before the attach is taken to be anonymous.
static void remap(struct entry *entry, bool own) {
    const struct heap_event *event = &entry->record->heap;
    const struct region *old = regions_at(entry->regions, event->old_address);
    // Another thread may have been given the old range before this call returned.
    bool reused = old && old->born_ns > event->since_ns;
    bool counted = own && (!old || reused || old->counted);
    if (event->action == HEAP_REMAP_FAILED) {
        if (counted)
            tell_oddity(entry, HEAP_FAILED, 0);
        return;
    }
    if (!reused && !event->keeps_old && event->old_bytes &&
        !unmap(entry, event->old_address, event->old_bytes) && counted)
        tell_oddity(entry, HEAP_FREED_UNKNOWN, event->old_address);
    map(entry, counted);
}

static struct mapped_process *find_process(struct heap_mappings *mappings, uint32_t serial) {
    return table_find_or_add(mappings->processes, serial, serial);
}

bool heap_mappings_take(struct heap_mappings *mappings, const struct heap_record *record,
                        bool own) {
    const struct heap_event *event = &record->heap;
    struct mapped_process *process = find_process(mappings, event->process);
    if (!process)
        return false;
    struct entry entry = {mappings, record, &process->regions, true};
    if (event->action == HEAP_MAPPED) {
        map(&entry, own && event->anonymous);
    } else if (event->action == HEAP_UNMAPPED) {
        if (!unmap(&entry, event->address, event->bytes))
            tell_oddity(&entry, HEAP_FREED_UNKNOWN, event->address);
    } else if (event->action == HEAP_MAP_FAILED) {
        if (own && event->anonymous)
            tell_oddity(&entry, HEAP_FAILED, 0);
    } else if (event->action == HEAP_REMAPPED || event->action == HEAP_REMAP_FAILED) {
        remap(&entry, own);
    } else {
        regions_clear(&process->regions, note_ended, &entry);
        HASH_DEL(mappings->processes, process);
        free(process);
    }
    return entry.whole;
}

static void process_free(struct mapped_process *process) {
    regions_clear(&process->regions, NULL, NULL);
    free(process);
}

void heap_mappings_clear(struct heap_mappings *mappings) {
    table_free(mappings->processes, process_free);
    histogram_clear(&mappings->sizes);
    histogram_clear(&mappings->lifetimes);
}
