// All that a change of the probes asks of the kernel. Tests put a fake in its place.
#ifndef EBPROF_KERNEL_BACKEND_H
#define EBPROF_KERNEL_BACKEND_H

#include "kernel/programs.h"

// In the order in which they must go live: a uretprobe before its entry, and exits before
// uretprobes that come with their entry.
enum handler { HANDLER_RETURN, HANDLER_PROBE, HANDLER_SESSION };

struct attachment {
    enum handler handler;
    int file, pid;
    const uint64_t *offsets, *cookies;
    size_t count;               // 1 without multi links.
    const uint64_t *semaphores; // Their offsets in the file, with 0 for none. May be NULL.
};

// The first IDs of probes are left to the calibration.
enum { RESERVED_PROBES = 16 };

struct backend {
    struct features features;
    uint32_t probe_capacity;
    volatile __u64 *hits; // For each ID; sampled.

    // Gives an ID its meaning. No link may have that ID. `points` may be NULL.
    int (*define_probe)(struct backend *backend, uint32_t id, const struct probe *wire,
                        const struct point_table *points, struct ebprof_error *error);
    // A link, or a negative errno.
    int (*attach)(struct backend *backend, const struct attachment *attachment);
    // Until this, the links of a generation do nothing.
    void (*go_live)(struct backend *backend, uint32_t generation);
    // Returns at once; the link's probes come out in the background.
    void (*detach)(struct backend *backend, int link, size_t probes);
    // Waits up to `timeout_ms` (-1 for ever) for that, and returns how many are still in.
    size_t (*wait_detached)(struct backend *backend, int timeout_ms);

    // As rows_define().
    void (*define_row)(struct backend *backend, uint32_t index, const struct row *meaning,
                       bool enabled);

    void (*put_return_sites)(struct backend *backend, const struct return_site_key *keys,
                             const struct return_site *sites, size_t count);
    // Drops every key that is not among these or still to be read, so that the programs ask for it
    // again if they need it. Sorts them.
    void (*keep_return_sites)(struct backend *backend, struct return_site_key *keys, size_t count);
};

struct calibration;

// The real one, to be freed with free(). NULL when out of memory.
struct backend *backend_new(struct programs *programs, struct calibration *calibration);

#endif
