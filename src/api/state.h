// The profiler, as the files that make it up share it.
#ifndef EBPROF_API_STATE_H
#define EBPROF_API_STATE_H

#include <stdatomic.h>

#include "api/calibration.h"
#include "api/catalog.h"
#include "api/heap.h"
#include "api/listeners.h"
#include "base/clock.h"
#include "base/counter.h"
#include "base/error.h"
#include "kernel/probes.h"
#include "kernel/rings.h"
#include "model/history.h"
#include "target/io.h"
#include "target/launch.h"
#include "target/process_scan.h"

struct target {
    int pid;
    struct address_space *space;      // NULL until it has been read.
    struct safety_analysis *analysis; // NULL unless it maps a probed file.
    uint64_t code_pages;              // At the last pulse.
    uint64_t changed_at, unchanged_at, next_read_at;
    uint64_t cpu_ns;
    bool stale; // Its image must be read again.
    bool exited;
    bool keeps_image; // Plans need its image even after it has exited.
    bool main_thread_gone;
    bool starting; // It is held, between an exec and the end of its loading.
    bool reread;   // Its files are to be searched even if they are the same.
    unsigned loader_holds;
    uint32_t main_threads; // How often an exec by another thread has replaced its main thread.
    struct process_io io;
    size_t record; // Among the journal's targets, counted from 1.
    UT_hash_handle hh;
};

// Which probes are in.
enum coverage { COVER_ALL, COVER_UNTHROTTLED, COVER_HEAP_ONLY };

struct deployment {
    struct probes *probes;
    struct plan plan;
    bool planned;
    enum coverage coverage;
    uint64_t catalog_changes; // That the plan knows of.
    bool outdated;
    bool has_new_code; // So hooks that the plan has dropped may be unsafe, and not just needless.
    bool filtered_links, needs_new_links;
    const char *unfiltered; // Why the links are for every process; or NULL.
    LIST(struct return_site_request) return_sites;
    LIST(struct address_space *) awaited_files; // Probed before any target maps them.
    size_t rows_written;
};

struct slow_calls {
    struct slow_event *items;
    size_t count;
};

// What is kept of single events.
struct journal {
    LIST(char *) warnings;
    LIST(struct ebprof_target) targets;
    LIST(struct ebprof_mark) marks;
    LIST(struct event) calls;
    LIST(struct slow_calls) slow; // By row.
    uint64_t marks_lost, late_probes, skipped_functions;
    struct ebprof_profile *told; // Holds the losses that listeners know of, and nothing else.
    struct history *history;
};

struct ebprof {
    struct request request;
    enum ebprof_state state;
    struct features features;
    struct object_pool *pool;
    struct routines *routines;
    struct catalog catalog;
    struct heap_profiler *heap;
    struct listeners listeners;
    struct journal journal;
    struct governor *governor;

    struct target *targets; // By PID.
    struct cgroup cgroup;
    struct launch *launch;
    struct ptrace_stop first_hold;
    bool holds_command;      // Until the first poll.
    bool lets_go;            // It is not to be traced any longer.
    atomic_int stop_signals; // The map's descriptor, for the launcher's thread.
    uint64_t file_limit;

    struct programs programs;
    bool loaded;
    struct calibration *calibration;
    struct closer *closer;
    struct deployment deployment;
    struct ring *events, *control_events;
    int epoll, timer;
    uint64_t tick_ns;

    uint64_t origin_ns, origin_unix_ns; // When the figures began.
    uint64_t counted_ns;                // The time profiled, up to `counting_since`.
    uint64_t counting_since, paused_at;
    uint64_t cpu_ns; // Of the targets, while counting.
    uint64_t next_census_at, next_history_at, next_cleaning_at, next_upkeep_at, next_calibration_at;
    bool has_forked;
    bool children_need_cleaning; // They have breakpoints that are not for them.
    size_t pulse_turn;
    char summary[512];
};

static inline const struct ebprof_options *options_of(const struct ebprof *profiler) {
    return &profiler->request.options;
}

static inline uint64_t since_origin(const struct ebprof *profiler, uint64_t at) {
    return counter_rise(profiler->origin_ns, at);
}

static inline bool is_counting(const struct ebprof *profiler) {
    return profiler->counting_since != 0;
}

// The time profiled so far.
static inline uint64_t profiled_ns(const struct ebprof *profiler) {
    return profiler->counted_ns +
           (is_counting(profiler) ? clock_now_ns() - profiler->counting_since : 0);
}

#endif
