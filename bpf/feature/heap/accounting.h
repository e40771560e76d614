// The heap's blocks, allocation sites and totals. All are in maps: a full ring loses only events.
#ifndef EBPROF_BPF_FEATURE_HEAP_ACCOUNTING_H
#define EBPROF_BPF_FEATURE_HEAP_ACCOUNTING_H

#include "bpf/feature/heap/parts.h"

HASH_MAP(heap_blocks, struct heap_block_key, struct heap_block, 1);
HASH_MAP(heap_sites, __u64, struct heap_site, 1);
HASH_MAP(heap_processes, __u32, struct heap_process, 1 << 16);
HASH_MAP(heap_inside, __u32, struct heap_amount, 1 << 16); // By row.
MAP(heap_counts, BPF_MAP_TYPE_PERCPU_ARRAY, __u32, struct heap_counts, HEAP_MAX_ALLOCATORS, 0);

_Static_assert(sizeof(struct heap_process) <= sizeof zeros &&
                   sizeof(struct frame) + sizeof(struct heap_frame) <= sizeof zeros,
               "find_or_add() copies from `zeros`");

enum { EEXIST = 17 };

struct heap_accounts {
    struct thread *thread;
    const struct frame *frame;
    struct heap_frame *heap;
    __u32 allocator;
};

// Scratch space for a block that has been taken out of the map.
INLINE struct heap_block *stale_block(struct thread *thread) {
    _Static_assert(sizeof(struct heap_block) <= sizeof thread->scratch, "it must fit");
    return (struct heap_block *)thread->scratch;
}

// The verifier must see this bound on the very register that indexes.
INLINE __u64 bounded_allocator(__u64 allocator) {
    barrier_var(allocator);
    return allocator < HEAP_MAX_ALLOCATORS ? allocator : 0;
}

INLINE struct heap_counts *heap_counts_of(__u32 allocator) {
    return bpf_map_lookup_elem(&heap_counts, &allocator);
}

// A number that no other process has had, nor this one before an exec; 0 when there is no room.
SHARED int heap_serial(__u32 pid) {
    struct heap_process *process = settings.heap ? find_or_add(&heap_processes, &pid) : 0;
    if (!process)
        return 0;
    if (!process->serial)
        __sync_val_compare_and_swap(&process->serial, 0,
                                    __sync_fetch_and_add(&heap_shared.last_serial, 1) + 1);
    return (int)process->serial;
}

// ---- Events

INLINE struct heap_record *heap_record_begin(__u32 pid, __u32 tid, __u64 at,
                                             enum heap_action action) {
    enum ring_share share = action < HEAP_MAPPED ? SHARE_OF_FLOODS : SHARE_WHOLE;
    struct heap_record *record = reserve_event(
        sizeof *record + (heap_settings.has_parts ? sizeof(struct heap_event_parts) : 0), share);
    if (!record)
        return 0;
    __builtin_memset(record, 0, sizeof *record);
    record->event.kind = EVENT_HEAP;
    record->event.pid = pid;
    record->event.tid = tid;
    record->event.at = at;
    record->heap.action = action;
    return record;
}

INLINE void heap_send_event(const struct thread *thread, enum heap_action action, __u64 address,
                            const struct heap_block *block, __u64 live_bytes) {
    if (!(control.listening & LISTEN_HEAP))
        return;
    struct heap_record *record =
        heap_record_begin(thread->pid, thread->cursor.tid, thread->cursor.now, action);
    if (!record) {
        heap_lose(HEAP_LOST_EVENT);
        return;
    }
    record->heap.allocator = block->site & HEAP_SITE_ALLOCATOR;
    record->heap.since_ns = block->born_ns;
    record->heap.address = address;
    record->heap.bytes = block->bytes;
    record->heap.site = block->site;
    record->heap.live_bytes = live_bytes;
    if (heap_settings.has_parts)
        tell_parts((struct heap_event_parts *)(record + 1), block);
    bpf_ringbuf_submit(record, event_wakeup());
}

// ---- Live memory

// The running total that an allocator's blocks are part of.
INLINE struct heap_gauge *heap_total_of(__u64 allocator) {
    return allocator < HEAP_MMAP ? &heap_shared.gauges[HEAP_WHOLE]
                                 : &heap_shared.gauges[bounded_allocator(allocator)];
}

INLINE __u64 heap_move_gauge(struct heap_gauge *gauge, __u64 bytes, __s64 sign, __u64 now) {
    __u64 held = gauge_move(gauge, sign * bytes, sign, now);
    if (sign > 0)
        raise_to(&gauge->recent_peak, held);
    return held;
}

// A block comes into the live memory, or with a `sign` of -1 leaves it. Returns the running total.
INLINE __u64 heap_move(const struct thread *thread, const struct heap_block *block, __s64 sign) {
    __u64 allocator = block->site & HEAP_SITE_ALLOCATOR, bytes = block->bytes;
    struct heap_process *process = bpf_map_lookup_elem(&heap_processes, ON_STACK(thread->pid));
    if (process) {
        struct heap_amount *held = &process->held[bounded_allocator(allocator)];
        ADD(held->bytes, sign * bytes);
        ADD(held->blocks, sign);
    }
    if (allocator < HEAP_MMAP)
        heap_move_gauge(&heap_shared.gauges[bounded_allocator(allocator)], bytes, sign,
                        thread->cursor.now);
    return heap_move_gauge(heap_total_of(allocator), bytes, sign, thread->cursor.now);
}

INLINE __u64 weight_of(const struct heap_block *block) {
    return heap_settings.sample_bytes ? heap_sample_weight(block->bytes, heap_settings.sample_bytes)
                                      : 1;
}

INLINE void site_move(struct heap_site *site, const struct heap_block *block, __s64 sign) {
    __u64 blocks = sign * weight_of(block);
    ADD(site->live_blocks, blocks);
    ADD(site->live_bytes, blocks * block->bytes);
    ADD(site->births_us, blocks * (block->born_ns / 1000));
}

INLINE void heap_histogram(const struct heap_block *block, enum heap_histogram histogram,
                           const struct heap_counts *counts, __u64 value) {
    histogram_count(EPOCH_ROW(control.epoch, NO_ROW),
                    (block->site & HEAP_SITE_ALLOCATOR) * HEAP_HISTOGRAMS + histogram,
                    counts->allocations > HOT_ENTRIES, value);
}

// ---- Frees

SHARED int heap_count_free(struct thread *thread, struct heap_block *block, __u64 address) {
    if (!settings.heap || !thread || !block)
        return 0;
    struct heap_counts *counts = heap_counts_of(block->site & HEAP_SITE_ALLOCATOR);
    if (!counts)
        return 0;
    __u64 lifetime_ns = time_less(thread->cursor.now, block->born_ns);
    ADD(counts->frees, 1);
    ADD(counts->freed_bytes, block->bytes);
    heap_send_event(thread, HEAP_FREED, address, block, heap_move(thread, block, -1));
    heap_histogram(block, HEAP_LIFETIMES, counts, lifetime_ns);
    struct heap_site *site = bpf_map_lookup_elem(&heap_sites, ON_STACK(block->site));
    if (!site)
        return 0;
    site_move(site, block, -1);
    if (lifetime_ns < HEAP_SHORT_LIVED_NS)
        ADD(site->short_lived, weight_of(block));
    return 0;
}

INLINE void count_free(struct thread *thread, struct heap_block *block, __u64 address) {
    change_parts(thread, block, PART_FREED);
    heap_count_free(thread, block, address);
}

// Counts an unknown free or a failure.
SHARED int heap_count_anomaly(struct thread *thread, __u32 action, __u64 site, __u64 address,
                              __u64 bytes) {
    if (!settings.heap || !thread || !counts_thread(thread))
        return 0;
    struct heap_counts *counts = heap_counts_of(site & HEAP_SITE_ALLOCATOR);
    if (!counts)
        return 0;
    if (action == HEAP_FAILED)
        ADD(counts->failed, 1);
    else
        ADD(counts->unknown_frees, 1);
    struct heap_block block = {.bytes = bytes, .site = site};
    heap_send_event(thread, action, address, &block,
                    heap_total_of(site & HEAP_SITE_ALLOCATOR)->held.bytes);
    return 0;
}

// ---- Blocks

INLINE struct heap_block_key block_key(const struct thread *thread, __u32 allocator,
                                       __u64 address) {
    return (struct heap_block_key){address, heap_serial(thread->pid), heap_arena(allocator)};
}

// Of two threads that free one block, only one can delete it.
INLINE bool take_block(const struct heap_block_key *key, struct heap_block *block) {
    const struct heap_block *found = bpf_map_lookup_elem(&heap_blocks, key);
    if (!found)
        return false;
    block->bytes = found->bytes;
    block->born_ns = found->born_ns;
    block->site = found->site;
    if (heap_settings.has_parts) {
        block->label = found->label;
        block->inside = found->inside;
    }
    if (bpf_map_delete_elem(&heap_blocks, key) == 0)
        return true;
    block->born_ns = 0;
    return false;
}

// Returns whether there was room.
SHARED int heap_put_block(struct thread *thread, struct heap_block *block, __u64 address) {
    if (!settings.heap || !thread || !block)
        return 0;
    struct heap_block_key key = block_key(thread, block->site & HEAP_SITE_ALLOCATOR, address);
    const struct heap_block *value = ON_STACK(*block);
    long status = key.process ? bpf_map_update_elem(&heap_blocks, &key, value, BPF_NOEXIST) : -1;
    stale_block(thread)->born_ns = 0;
    if ((int)status == -EEXIST)
        take_block(&key, stale_block(thread));
    // The kernel's cache of free entries can also run dry for a moment.
    if (status && key.process)
        status = bpf_map_update_elem(&heap_blocks, &key, value, BPF_NOEXIST);
    if (status)
        heap_lose(HEAP_LOST_BLOCK);
    return status == 0;
}

// A block that still had this address must have been freed unseen.
INLINE bool put_block(struct thread *thread, struct heap_block *block, __u64 address) {
    bool put = heap_put_block(thread, block, address);
    if (stale_block(thread)->born_ns) {
        heap_lose(HEAP_LOST_FREE);
        count_free(thread, stale_block(thread), address);
    }
    return put;
}

// ---- Allocations

struct inside_walk {
    __u64 key, bytes;
};

static long inside_step(__u32 round, struct inside_walk *walk) {
    (void)round;
    const struct frame *frame = frame_find(walk->key);
    struct heap_amount *inside = frame ? find_or_add(&heap_inside, ON_STACK(frame->row)) : 0;
    if (!inside)
        return STOP;
    ADD(inside->blocks, 1);
    ADD(inside->bytes, walk->bytes);
    walk->key = heap_frame_of(frame)->outer_function;
    return GO_ON;
}

INLINE __u64 innermost_function(const struct frame *frame, const struct heap_frame *heap) {
    return heap->outermost_of_row ? frame->key : heap->outer_function;
}

INLINE void count_inside(const struct heap_accounts *accounts, __u64 bytes) {
    struct inside_walk walk = {innermost_function(accounts->frame, accounts->heap), bytes};
    if (walk.key)
        repeat(MAX_FUNCTIONS_AROUND, inside_step, &walk);
}

SHARED int heap_count_allocation(struct thread *thread, struct heap_block *block, __u64 address,
                                 int tracked) {
    if (!settings.heap || !thread || !block)
        return 0;
    __u32 allocator = block->site & HEAP_SITE_ALLOCATOR;
    struct heap_counts *counts = heap_counts_of(allocator);
    if (!counts)
        return 0;
    ADD(counts->allocations, 1);
    ADD(counts->allocated_bytes, block->bytes);
    __u64 live_bytes = tracked ? heap_move(thread, block, 1) : heap_total_of(allocator)->held.bytes;
    heap_send_event(thread, HEAP_ALLOCATED, address, block, live_bytes);
    heap_histogram(block, HEAP_SIZES, counts, block->bytes);
    struct heap_site *site = bpf_map_lookup_elem(&heap_sites, ON_STACK(block->site));
    if (!site)
        return 0;
    ADD(site->allocations, weight_of(block));
    ADD(site->allocated_bytes, weight_of(block) * block->bytes);
    if (tracked)
        site_move(site, block, 1);
    return 0;
}

// ---- The platform of allocator_calls.h

INLINE bool accounts_take(struct heap_accounts *accounts, __u64 address, struct heap_block *block) {
    struct heap_block_key key = block_key(accounts->thread, accounts->allocator, address);
    return take_block(&key, block);
}

INLINE void accounts_put_back(struct heap_accounts *accounts, __u64 address,
                              struct heap_block *block) {
    if (!put_block(accounts->thread, block, address))
        count_free(accounts->thread, block, address);
}

INLINE void find_site(struct heap_block *block) {
    __u64 key = block->site ^ block->label;
    struct heap_site *site = block->site > HEAP_SITE_ALLOCATOR ? find_or_add(&heap_sites, &key) : 0;
    block->site = site ? key : key & HEAP_SITE_ALLOCATOR;
    if (!site)
        heap_lose(HEAP_LOST_STACK);
    else if (block->label)
        site->label = block->label;
}

INLINE void accounts_allocated(struct heap_accounts *accounts, __u64 address, __u64 bytes) {
    struct heap_frame *heap = accounts->heap;
    if (!counts_thread(accounts->thread))
        return;
    // The BPF stack is small, so this reuses the room of the old block, which is counted by now.
    struct heap_block *block = &heap->call.old;
    // A block that is resized keeps its label, unless it gets another.
    __u64 label = heap_settings.has_parts ? heap->label ?: block->born_ns ? block->label : 0 : 0;
    *block =
        (struct heap_block){bytes, accounts->thread->cursor.now, heap->site, label, heap->inside};
    if (!(block->site & HEAP_SITE_NONE))
        find_site(block);
    bool tracked = put_block(accounts->thread, block, address);
    change_parts(accounts->thread, block, tracked ? PART_ALLOCATED : PART_ALLOCATED_UNTRACKED);
    heap_count_allocation(accounts->thread, block, address, tracked);
    if (accounts->allocator < HEAP_MMAP)
        count_inside(accounts, bytes);
}

INLINE void accounts_freed(struct heap_accounts *accounts, __u64 address,
                           struct heap_block *block) {
    count_free(accounts->thread, block, address);
}

// When a thread exits, glibc passes the blocks in its cache to `free` a second time, from code that
// lies just after `free` itself. Those are no frees of the program's.
INLINE bool is_emptying_thread_cache(const struct heap_accounts *accounts) {
    enum { NEARBY_BYTES = 8192 };
    return accounts->allocator == HEAP_GLIBC &&
           return_address_here(&accounts->thread->cursor) - accounts->thread->cursor.function <
               NEARBY_BYTES;
}

INLINE void accounts_freed_unknown(struct heap_accounts *accounts, __u64 address) {
    if (!is_emptying_thread_cache(accounts))
        heap_count_anomaly(accounts->thread, HEAP_FREED_UNKNOWN, accounts->allocator, address, 0);
}

INLINE void accounts_failed(struct heap_accounts *accounts, __u64 bytes) {
    heap_count_anomaly(accounts->thread, HEAP_FAILED, accounts->heap->site, 0, bytes);
}

#endif
