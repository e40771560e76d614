/* A profile: the unchanging result from which every output is drawn.
 *
 * Times are in nanoseconds. An `at_ns` counts from the start of the profile. Strings hold the
 * target's own bytes: pass them through ebprof_printable() before showing them.
 */
#ifndef EBPROF_PROFILE_H
#define EBPROF_PROFILE_H

#include "common.h"

/** Frozen. */
struct ebprof_bucket {
    uint32_t index; /**< See ebprof_bucket_floor(). */
    uint64_t count;
};

/** Times or sizes. The four numbers are exact; the buckets give quantiles within 1%. Frozen. */
struct ebprof_histogram {
    uint64_t count, sum, min, max;
    EBPROF_LIST(struct ebprof_bucket) buckets; /**< The ones in use, by rising index. */
};

/** What a call, or a thread, was doing. */
enum ebprof_cause {
    EBPROF_CAUSE_CPU,       /**< Running, in the program or the kernel, less the probes' cost. */
    EBPROF_CAUSE_CPU_QUEUE, /**< Ready, and waiting for a CPU or for its cgroup's quota. */
    EBPROF_CAUSE_LOCK,      /**< Waiting on a futex, a semaphore or a file lock. */
    EBPROF_CAUSE_DISK,      /**< Waiting for storage, page faults included. */
    EBPROF_CAUSE_IO,        /**< Waiting on a socket, a pipe, a terminal or a poll. */
    EBPROF_CAUSE_SLEEP,     /**< Asleep for a set time. */
    EBPROF_CAUSE_SUSPENDED, /**< On no thread: a parked goroutine, fiber or coroutine. */
    EBPROF_CAUSE_OTHER,     /**< In any other wait. */
    EBPROF_CAUSES,          /**< How many there are. Frozen. */
};

/** The calls that returned in one stretch of the run. Time between points was not recorded. */
struct ebprof_point {
    uint64_t at_ns, length_ns;
    uint64_t calls, sum_ns, median_ns, p99_ns;
};

/** One process's part of a row. */
struct ebprof_share {
    int pid;
    char *comm;
    uint64_t calls, total_ns, self_ns;
    char *cgroup; /**< As a target's, at the first of these calls. */
};

/** A function, a group, a span, or one category of any of them. */
struct ebprof_row {
    char *name;   /**< As a person writes it. A category has its key here. */
    char *object; /**< The file's path; NULL unless the row is a function. */
    char *build_id;
    char *method; /**< Where its probes are and why, as a sentence; may be NULL. */

    struct ebprof_histogram times; /**< Per call, callees included. `times.count` is the calls. */
    uint64_t unfinished, untimed, warmup_calls, slow_calls;
    uint64_t total_ns, self_ns, last_ns;
    uint64_t probe_cost_ns; /**< What this row's probes cost the target. */
    uint64_t resolution_ns; /**< Shorter times cannot be told from the probes' own noise. */
    bool has_value;
    double value_sum;
    bool throttled;
    uint64_t estimated_calls;

    EBPROF_LIST(struct ebprof_row *) categories;
    EBPROF_LIST(struct ebprof_share *) processes; /**< When several processes were profiled. */
    EBPROF_LIST(struct ebprof_point *) history;   /**< If it has calls. */
    EBPROF_LIST(char *) members;                  /**< Of a group. */

    /* Derived from the members above. */
    uint64_t median_ns, p90_ns, p99_ns;
    double mean_ns, percent, wall_percent;
    double root_percent, calls_per_loop, ns_per_loop;
    double value_mean, value_percent, value_per_second;
    bool too_short; /**< The median is under `resolution_ns`. */

    /** `total_ns` with the calls that a throttled row missed. Shares of the root use it. */
    uint64_t estimated_total_ns;

    char *allocator; /**< Whose function it is, in the heap's latencies; otherwise NULL. */

    uint64_t stepped_returns; /**< Calls whose return took a single-stepped probe of its own. */

    /** How far `median_ns` may be from the truth because of probes. Derived from the next three. */
    uint64_t uncertainty_ns;
    uint64_t own_uncertainty_ns;           /**< The part that its own entry and exit cause. */
    uint64_t probe_cost_beneath_ns;        /**< Of the probes that were hit during its calls. */
    uint64_t probe_cost_error_percent;     /**< How far that cost may be off. */
    bool doubtful;                         /**< Derived: its times may be several times off. */
    EBPROF_LIST(char *) costliest_beneath; /**< The rows to leave out for truer times. */

    bool has_causes;
    uint64_t causes[EBPROF_CAUSES]; /**< `total_ns` by cause. */

    /** The time profiled before it was added to the run, or after it was removed. */
    uint64_t absent_ns;
    uint64_t since_ns; /**< The `at_ns` at which it began to count, if it was added later. */
    bool removed;      /**< It is no longer timed. */

    /** With a root: the part of `total_ns` that ran beside its own calls on other threads. */
    uint64_t overlapped_ns;
    /* Derived: how many threads ran it at once in a loop, and its figures with that divided out. */
    double parallelism, root_elapsed_percent, elapsed_ns_per_loop;

    bool named;    /**< The user asked for it by its name, and not by a glob. */
    bool is_point; /**< A USDT probe or a line of source, which is counted and has no time. */

    bool is_sampled;     /**< It exists only inlined, so it has no calls. */
    uint64_t sampled_ns; /**< An estimate of its total, from samples. */
    uint64_t line;       /**< Where a function of Python 3.9 or 3.10 begins; otherwise 0. */
};

/** One path among the probed functions. A parent comes before its children. */
struct ebprof_tree_node {
    int64_t parent;  /**< An index into the tree; -1 at the top. */
    size_t function; /**< An index into the profile's functions. */
    uint64_t calls, total_ns, self_ns;
};

struct ebprof_frame {
    char *function;   /**< Never NULL: "OBJECT+0xADDRESS" when there is no symbol. */
    char *object;     /**< May be NULL. */
    char *file;       /**< May be NULL. */
    uint32_t line;    /**< 0 when unknown. */
    uint64_t address; /**< Within the object. A Python frame has its line here too, and its source
                           file as the object. */
    /** Native code of an interpreter, in a stack that also names the functions which that runs. */
    bool in_interpreter;
};

/** Frozen. */
struct ebprof_stack {
    EBPROF_LIST(struct ebprof_frame *) frames; /**< Innermost first. */
    bool complete;                             /**< It reaches the start of the thread. */
};

/** The time that went to one cause at one stack. CPU time is estimated from samples. */
struct ebprof_sample {
    char *function; /**< The name of the innermost probed row under way, or NULL. */
    enum ebprof_cause cause;
    uint64_t ns;
    struct ebprof_stack stack; /**< The kernel's frames have the object EBPROF_KERNEL_OBJECT. */
};

#define EBPROF_KERNEL_OBJECT "[kernel]"
/** The object of code that a JIT has made. */
#define EBPROF_GENERATED_OBJECT "[generated]"

/** The thread that ended a wait, and where it was then. */
struct ebprof_waker {
    int pid, tid;
    char *thread_name; /**< May be NULL. */
    struct ebprof_stack stack;
};

/** One wait of a slow call. */
struct ebprof_wait {
    enum ebprof_cause cause;
    uint64_t ns;
    struct ebprof_stack stack;
    struct ebprof_waker *waker; /**< NULL unless another thread ended it. */
};

/** A number or a pointer that a call was given, or, under the name "ret", that it returned. */
struct ebprof_parameter {
    char *name, *value;
};

/** A single call. Only slow calls have more than the first five members. */
struct ebprof_call {
    size_t function; /**< An index into the profile's functions, unless `span` is set. */
    int pid, tid;
    uint64_t at_ns, duration_ns;
    char *thread_name, *category;
    bool has_off_cpu, has_result;
    uint64_t off_cpu_ns, result;
    uint32_t known_arguments; /**< Bit N is set when `arguments[N]` was read. */
    uint64_t arguments[6];
    struct ebprof_stack stack;
    char *span; /**< A slow span's name, or NULL. It has BEGIN's arguments and END's stack. */
    bool has_causes;
    uint64_t causes[EBPROF_CAUSES];          /**< `duration_ns` by cause. */
    EBPROF_LIST(struct ebprof_wait *) waits; /**< Its longest, longest first. */
    char *text; /**< The string that --by read, where `category` has only its shape; or NULL. */
    EBPROF_LIST(struct ebprof_parameter *) parameters; /**< Those that DWARF names. */
};

struct ebprof_mark {
    char *name;
    uint64_t at_ns, live_bytes;
    int pid, tid;
};

/** Frozen. */
struct ebprof_heap_totals {
    uint64_t allocations, frees, allocated_bytes, freed_bytes;
    uint64_t live_bytes, live_blocks, peak_bytes, mean_bytes;
    uint64_t unknown_frees, failed;
    struct ebprof_histogram sizes, lifetimes;
};

struct ebprof_allocator {
    char *name;
    bool separate; /**< A pool or mmap, which the heap's own totals leave out. */
    struct ebprof_heap_totals totals;
};

/** The allocations of one allocator from one stack. */
struct ebprof_heap_site {
    char *allocator;
    struct ebprof_stack stack;
    uint64_t allocations, allocated_bytes, live_bytes, live_blocks;
    uint64_t short_lived; /**< Blocks freed within the heap's `short_lived_ns`. */
    uint64_t mean_age_ns; /**< Of its live blocks. */
    bool growing;         /**< Its live bytes kept rising through the run. */
    char *label;          /**< From `label=`; may be NULL. */
};

/** The blocks with one label, or those allocated inside one category of a function. */
struct ebprof_heap_part {
    char *key;       /**< The label, or the category's key. */
    char *function;  /**< The name of the category's function; NULL for a label. */
    char *allocator; /**< A pool's name; NULL for the heap. */
    uint64_t allocations, allocated_bytes, frees;
    uint64_t live_bytes, live_blocks, peak_bytes;
    uint64_t total_lifetime_ns, max_lifetime_ns; /**< Of the blocks that were freed. */
    uint64_t mean_lifetime_ns;                   /**< Derived. */
};

/** The allocations made while one probed function was under way. */
struct ebprof_heap_function {
    size_t function; /**< An index into the profile's functions. */
    uint64_t allocations, allocated_bytes;
};

struct ebprof_heap_point {
    uint64_t at_ns, live_bytes;
    uint64_t peak_bytes; /**< The most since the point before. */
};

struct ebprof_heap {
    struct ebprof_heap_totals totals;
    EBPROF_LIST(struct ebprof_allocator *) allocators;
    EBPROF_LIST(struct ebprof_heap_site *) sites;
    EBPROF_LIST(struct ebprof_row *) latencies; /**< A row for each allocator function. */
    EBPROF_LIST(struct ebprof_heap_function *) functions;
    EBPROF_LIST(struct ebprof_heap_point *) timeline;
    uint64_t short_lived_ns;
    uint64_t sample_bytes; /**< Above 0, the sites are estimates from a stack per so many bytes. */
    uint64_t absent_ns;    /**< The time profiled before it was switched on. */
    EBPROF_LIST(struct ebprof_heap_part *) labels;     /**< By falling peak. */
    EBPROF_LIST(struct ebprof_heap_part *) categories; /**< The same. */
};

/** Something that was not measured. */
struct ebprof_loss {
    char *reason; /**< A key in snake_case. Those that touch the heap begin with "heap_". */
    uint64_t count;
    char *advice; /**< What it affects, and the option that helps; may be NULL. */
};

struct ebprof_target {
    int pid;
    char *comm, *executable, *host;
    bool exited;
    int signal; /**< The signal that killed it; 0 if none did, or that is unknown. */
    /** Its path from the top of the machine's version 2 hierarchy; NULL if that is unknown. */
    char *cgroup;
};

/** An option that the run was given, such as "warmup" and "3". */
struct ebprof_setting {
    char *name, *value;
};

/** One cost that the calibration measured, such as "emulated_probe" and 640. In a run that can use
 *  no uretprobe, the two figures of the trampoline are those of a probe on an exit. */
struct ebprof_cost {
    char *name;
    uint64_t ns;
};

struct ebprof_profile {
    char *ebprof_version, *host, *kernel;
    uint32_t cpus;
    uint32_t runs;            /**< More than 1 after a merge. */
    uint64_t started_unix_ns; /**< The wall-clock time at which `at_ns` is 0. */
    uint64_t duration_ns;     /**< The time profiled, without pauses. */
    uint64_t probe_cost_ns;   /**< What all probes together cost the targets. */
    uint64_t target_cpu_ns;   /**< The targets' CPU time, probes included; 0 when unknown. */
    bool raw;                 /**< The probes' cost was left in the times. */
    bool interval;            /**< The difference of two snapshots: min and max are within 1%. */
    bool targets_exited;      /**< Blocks that are still live have leaked. */
    bool has_tree;            /**< The call tree was recorded, even if it is empty. */
    bool has_calls;           /**< Single calls were recorded, even if there were none. */
    uint64_t warmup;
    uint64_t slow_ns; /**< 0 when slow calls were not asked for. */
    char *root;       /**< The name of the root function, or NULL. */

    EBPROF_LIST(struct ebprof_target *) targets;
    EBPROF_LIST(struct ebprof_setting *) options;
    EBPROF_LIST(struct ebprof_cost *) calibration;
    EBPROF_LIST(struct ebprof_row *) functions;
    EBPROF_LIST(struct ebprof_row *) groups;
    EBPROF_LIST(struct ebprof_row *) spans;
    EBPROF_LIST(struct ebprof_tree_node *) tree;
    EBPROF_LIST(struct ebprof_call *) slow_calls; /**< Slowest first. */
    EBPROF_LIST(struct ebprof_call *) calls;
    EBPROF_LIST(struct ebprof_mark *) marks;
    EBPROF_LIST(struct ebprof_point *) history; /**< All functions together. */
    EBPROF_LIST(struct ebprof_loss *) lost;
    EBPROF_LIST(char *) warnings;
    struct ebprof_heap *heap; /**< NULL unless the heap was profiled. */

    bool has_samples;   /**< Stacks were sampled, even if there were none. */
    uint32_t sample_hz; /**< Samples in a second of CPU time. */
    EBPROF_LIST(struct ebprof_sample *) samples; /**< Longest first. */

    /** A warning tells of calls that may be missed, and that `lost` cannot count. */
    bool may_miss_calls;
};

/** Frees a profile and all that it points to. NULL is allowed. */
EBPROF_API void ebprof_profile_free(struct ebprof_profile *profile);

/** The first function with this name, or NULL. */
EBPROF_API const struct ebprof_row *ebprof_profile_function(const struct ebprof_profile *profile,
                                                            const char *name);

/** What happened between two snapshots of one run. `earlier` may be NULL for the start. */
EBPROF_API int ebprof_profile_interval(const struct ebprof_profile *earlier,
                                       const struct ebprof_profile *later,
                                       struct ebprof_profile **interval,
                                       struct ebprof_error *error);

/** Adds runs together. Rows match by name and by the object's file name. */
EBPROF_API int ebprof_profile_merge(const struct ebprof_profile *const *profiles, size_t count,
                                    struct ebprof_profile **merged, struct ebprof_error *error);

/** The value that a `fraction` (0 to 1) of the histogram does not exceed; 0 when it is empty. */
EBPROF_API uint64_t ebprof_histogram_quantile(const struct ebprof_histogram *histogram,
                                              double fraction);

/** The least value in a bucket. A bucket ends where the next begins. */
EBPROF_API uint64_t ebprof_bucket_floor(uint32_t index);

/** A cause's key in the JSON report, such as "cpu_queue". */
EBPROF_API const char *ebprof_cause_name(enum ebprof_cause cause);

#endif
