#include "feature/heap/outside.h"

#include "base/counter.h"

enum {
    THREAD_BYTES = 256 << 10, // Of stack and caches, that a new thread may touch.
    BLOCK_BYTES = 64,         // An allocator's header and rounding.
    FRAGMENTATION = 2,
    // Allocators take memory in large pieces, perhaps of huge pages, unless they are hardly used.
    MARGIN_BYTES = 16 << 20,
    HARDLY_USED_BYTES = 64 << 10,
    STATIC_BUFFER_BYTES = 3 << 20, // Ordinary in C, and not in Rust.
    RUST_MARGIN_BYTES = 256 << 10,
};

void outside_note(struct outside *outside, int pid, struct process_memory memory) {
    size_t known = HASH_COUNT(outside->baselines);
    struct memory_baseline *baseline = table_find_or_add(outside->baselines, pid, pid);
    if (!baseline)
        return;
    if (HASH_COUNT(outside->baselines) != known)
        baseline->memory = memory;
    const struct process_memory *first = &baseline->memory;
    uint64_t bytes = counter_rise(first->anonymous_bytes, memory.anonymous_bytes);
    // New code is relocated and probed, which makes pages of its file private.
    uint64_t excused =
        counter_rise(outside->probes_code ? 0 : first->code_bytes, memory.code_bytes) +
        counter_rise(first->stack_bytes, memory.stack_bytes) +
        counter_rise(first->threads, memory.threads) * THREAD_BYTES;
    if (counter_rise(excused, bytes) > counter_rise(outside->excused_bytes, outside->bytes)) {
        outside->pid = pid;
        outside->bytes = bytes;
        outside->excused_bytes = excused;
    }
}

void outside_forget(struct outside *outside, int pid) {
    struct memory_baseline *baseline;
    HASH_FIND_INT(outside->baselines, &pid, baseline);
    if (baseline)
        HASH_DEL(outside->baselines, baseline);
    free(baseline);
}

void outside_forget_all(struct outside *outside) {
    table_free(outside->baselines, free);
}

bool outside_is_unexplained(const struct outside *outside, struct allocator_use use) {
    uint64_t margin = use.allocated_bytes >= HARDLY_USED_BYTES ? MARGIN_BYTES
                      : outside->has_rust                      ? RUST_MARGIN_BYTES
                                                               : STATIC_BUFFER_BYTES;
    // The most blocks that were live at once is not kept, so this takes them to be of average size.
    uint64_t block_bytes = use.allocations ? use.allocated_bytes / use.allocations : 0;
    uint64_t blocks = use.peak_bytes / counter_max(block_bytes, 1);
    return outside->bytes > outside->excused_bytes + margin +
                                FRAGMENTATION * (use.peak_bytes + blocks * BLOCK_BYTES);
}
