// The settings, maps and rings that all parts share. User space sets the sizes that are 1 here.
#ifndef EBPROF_BPF_STATE_MAPS_H
#define EBPROF_BPF_STATE_MAPS_H

#include "bpf/helpers/kernel.h"
#include "bpf/wire/core.h"

const volatile struct settings settings = {};
volatile struct control control = {};
__u64 losses[LOSS_KINDS] = {};
__u64 sharded_octaves = 0;

// New entries are copied from here, since the BPF stack is too small to hold one.
const volatile struct octave zeros = {};

ARRAY_MAP(probes, struct probe, 1, 0);
ARRAY_MAP(probe_hits, __u64, 1, BPF_F_MMAPABLE); // Sampled.
ARRAY_MAP(rows, struct row, 1, BPF_F_MMAPABLE);
ARRAY_MAP(counters, struct counters, 1, BPF_F_MMAPABLE);
HASH_MAP(octaves, struct octave_key, struct octave, 1);
HASH_MAP(categories, struct category_key, struct category, 1);
HASH_MAP(shares, struct share_key, struct share, 1);
HASH_MAP(tree_nodes, __u64, struct tree_node, 1);
HASH_MAP(processes, __u32, struct process_record, 1);
HASH_MAP(return_sites, struct return_site_key, struct return_site, 1);
HASH_MAP(stop_signals, __u32, __u32, 1 << 10);
HASH_MAP(stop_ends, __u32, __u64, 1 << 10); // When the launcher let a thread go on.
RING_MAP(events, 1 << 12);
RING_MAP(control_events, CONTROL_RING_BYTES);

INLINE int wants_stacks(void) {
    return settings.heap || settings.slow_ns || settings.causes;
}

INLINE void count_loss(enum loss loss) {
    __sync_fetch_and_add(&losses[loss], 1);
}

// Finds an entry, or adds one of zeros. Null when the map is full.
INLINE void *find_or_add(void *map, const void *key) {
    void *value = bpf_map_lookup_elem(map, key);
    if (value)
        return value;
    // The kernel's cache of free entries can run dry for a moment.
    if (bpf_map_update_elem(map, key, (const void *)&zeros, BPF_NOEXIST))
        bpf_map_update_elem(map, key, (const void *)&zeros, BPF_NOEXIST);
    return bpf_map_lookup_elem(map, key);
}

INLINE struct row *row_at(__u32 index) {
    return bpf_map_lookup_elem(&rows, &index);
}

INLINE const volatile struct trap_cost *cost_of(const struct probe *probe) {
    return &control.costs[probe->trap % TRAP_COSTS];
}

INLINE __u32 own_shard(void) {
    return bpf_get_smp_processor_id() & (settings.shards - 1);
}

INLINE struct counters *counters_of(__u32 row, __u32 epoch) {
    __u32 index = ((epoch & 1) * settings.shards + own_shard()) * settings.row_capacity + row;
    return bpf_map_lookup_elem(&counters, &index);
}

// Returns whether there was room. Nothing may stay marked as sent if there was not.
INLINE bool send_control_event(struct control_event event) {
    struct control_event *record = bpf_ringbuf_reserve(&control_events, sizeof *record, 0);
    if (!record) {
        count_loss(LOSS_CONTROL_EVENTS);
        return false;
    }
    *record = event;
    record->at = bpf_ktime_get_ns();
    bpf_ringbuf_submit(record, 0);
    return true;
}

// How many sixteenths of the ring each kind of event may fill. The rest is for marks and mappings,
// so that a listener's flood costs the profile no record.
enum ring_share { SHARE_OF_FLOODS = 14, SHARE_OF_SLOW_CALLS = 15, SHARE_WHOLE = 16 };

INLINE void *reserve_event(__u64 size, enum ring_share share) {
    if (bpf_ringbuf_query(&events, BPF_RB_AVAIL_DATA) >=
        bpf_ringbuf_query(&events, BPF_RB_RING_SIZE) / SHARE_WHOLE * share)
        return 0;
    return bpf_ringbuf_reserve(&events, size, 0);
}

// Waking the reader costs the target an interrupt, so the reader comes by on a timer unless the
// ring is filling.
INLINE __u64 event_wakeup(void) {
    __u64 waiting = bpf_ringbuf_query(&events, BPF_RB_AVAIL_DATA);
    return waiting * 4 > bpf_ringbuf_query(&events, BPF_RB_RING_SIZE) && waiting % 4096 < 128
               ? BPF_RB_FORCE_WAKEUP
               : BPF_RB_NO_WAKEUP;
}

#endif
