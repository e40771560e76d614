/* A profiler's life: new, start, poll, stop, free. */
#ifndef EBPROF_PROFILER_H
#define EBPROF_PROFILER_H

#include "profile.h"

struct ebprof;

/** How the return of a call is seen. */
enum ebprof_returns {
    EBPROF_RETURNS_AUTO,       /**< The cheapest way that is safe. */
    EBPROF_RETURNS_SITES,      /**< Only probes on the function's exits. */
    EBPROF_RETURNS_TRAMPOLINE, /**< A uretprobe, even where it can kill the target. */
};

/** What to profile. Strings have the syntax of the command-line option in their comment, and a
 * limit of 0 means its default. */
struct ebprof_options {
    size_t size;

    /* Exactly one kind of target, except that `cgroup` and `comm` combine. */
    const int *pids; /**< -p. The caller's own process is allowed. */
    size_t pid_count;
    struct ebprof_strings command; /**< -- COMMAND */
    bool all;                      /**< -a */
    const char *cgroup;            /**< --cgroup */
    const char *comm;              /**< --comm */
    bool follow;                   /**< --follow */

    struct ebprof_strings functions;   /**< -f */
    struct ebprof_strings excluded;    /**< -x */
    unsigned hot;                      /**< --hot; 10 when nothing else is asked for. */
    struct ebprof_strings debug_files; /**< --debug-file */
    bool debuginfod;                   /**< --debuginfod */

    enum ebprof_returns returns; /**< --returns */
    bool raw;                    /**< --raw */
    bool paused;                 /**< --paused */
    double budget_percent;       /**< --budget; 0 for none. */

    uint64_t warmup;              /**< --warmup */
    const char *root;             /**< --root */
    struct ebprof_strings groups; /**< --group */
    struct ebprof_strings spans;  /**< --span */
    struct ebprof_strings by;     /**< --by [PATTERN=]SOURCE; the last that fits counts. */
    struct ebprof_strings values; /**< --value [PATTERN=]SOURCE; the last that fits counts. */
    uint64_t slow_ns;             /**< --slow */
    bool tree;                    /**< --tree */
    bool record_calls;            /**< Keep single calls, up to `max_calls`, for a trace. */
    struct ebprof_strings marks;  /**< --mark */

    bool heap;                        /**< --heap */
    struct ebprof_strings allocators; /**< --allocator */
    const char *heap_log;             /**< --heap-log */
    uint64_t heap_sample_bytes;       /**< --heap-sample */

    uint32_t max_categories; /**< --max-categories, for each function. */
    uint32_t max_calls;      /**< --max-calls */
    uint32_t max_blocks;     /**< --max-blocks */
    uint32_t max_sites;      /**< --max-sites */
    uint32_t ring_bytes;     /**< --ring-size */
    EBPROF_END_OF_OPTIONS;

    struct ebprof_strings callees; /**< --callees */
    bool why;                      /**< --why */
    bool sample;                   /**< --sample */
    uint32_t sample_hz;            /**< For both of those; by default 499, or 49 with `all`. */
    EBPROF_END_OF_OPTIONS;
};

enum ebprof_state {
    EBPROF_STATE_NEW,
    EBPROF_STATE_RUNNING,
    EBPROF_STATE_PAUSED,
    EBPROF_STATE_TARGETS_EXITED,
    EBPROF_STATE_STOPPED,
};

/** Checks and copies the options. Touches neither the kernel nor the target. */
EBPROF_API int ebprof_new(const struct ebprof_options *options, struct ebprof **profiler,
                          struct ebprof_error *error);

/** Finds the functions, calibrates and attaches. On success every probe is live; on failure the
 * target is as it was. A command runs on from the first ebprof_poll(). */
EBPROF_API int ebprof_start(struct ebprof *profiler, struct ebprof_error *error);

/** One safe line on what is attached or awaited, such as "2 functions in redis-server (412)". */
EBPROF_API const char *ebprof_summary(struct ebprof *profiler);

/** A descriptor that is readable whenever ebprof_poll() has work. */
EBPROF_API int ebprof_fd(const struct ebprof *profiler);

/** Waits up to `timeout_ms` (-1 for ever) for work, does it, and calls the listeners.
 *
 * Call it throughout a run: it is here that new libraries and processes get their probes.
 */
EBPROF_API int ebprof_poll(struct ebprof *profiler, int timeout_ms, struct ebprof_error *error);

EBPROF_API enum ebprof_state ebprof_get_state(const struct ebprof *profiler);

/** The stats since the start or the last reset. Free them with ebprof_profile_free(). */
EBPROF_API int ebprof_snapshot(struct ebprof *profiler, struct ebprof_profile **profile,
                               struct ebprof_error *error);

/** Stops counting. Frees are still followed, so that live memory stays right. */
EBPROF_API int ebprof_pause(struct ebprof *profiler, struct ebprof_error *error);
EBPROF_API int ebprof_resume(struct ebprof *profiler, struct ebprof_error *error);

/** Starts the stats afresh. Live blocks are kept, and the peak becomes their size. */
EBPROF_API int ebprof_reset(struct ebprof *profiler, struct ebprof_error *error);

/** Adds a named point to the timeline. */
EBPROF_API int ebprof_mark(struct ebprof *profiler, const char *name, struct ebprof_error *error);

/** Times more functions from now on. `patterns` has the syntax of -f.
 *
 * A name that fits nothing fails with -ENOENT and the nearest names. The probes go in during the
 * next calls of ebprof_poll().
 */
EBPROF_API int ebprof_add_functions(struct ebprof *profiler, const char *patterns,
                                    struct ebprof_error *error);

/** The same, and also times the functions that these call, as --callees does. */
EBPROF_API int ebprof_add_callees(struct ebprof *profiler, const char *patterns,
                                  struct ebprof_error *error);

/** Stops timing the functions that fit, and the callees that were timed only for their sake.
 * The probes go out during the next calls of ebprof_poll(). The rows keep what they have counted,
 * and go on from there if they are added again. */
EBPROF_API int ebprof_remove_functions(struct ebprof *profiler, const char *patterns,
                                       struct ebprof_error *error);

/** Undoes ebprof_add_callees(), but goes on timing the functions themselves. */
EBPROF_API int ebprof_remove_callees(struct ebprof *profiler, const char *patterns,
                                     struct ebprof_error *error);

enum ebprof_switch {
    EBPROF_SWITCH_TREE,       /**< As --tree. */
    EBPROF_SWITCH_SLOW_CALLS, /**< As --slow, with its default of 100 us. */
    EBPROF_SWITCH_CAUSES,     /**< As --why. */
    EBPROF_SWITCH_HEAP,       /**< As --heap. */
};

/** Records one more thing from now on. Succeeds if that is on already.
 *
 * It loads the programs again and replaces every probe before it returns, with no gap in the
 * counts. The profile's options say from when it was recorded, as in "tree_since_ns".
 */
EBPROF_API int ebprof_switch_on(struct ebprof *profiler, enum ebprof_switch what,
                                struct ebprof_error *error);

/** Ends the run and freezes its stats, which ebprof_snapshot() still gives. Returns at once:
 * the probes come out in the background. */
EBPROF_API void ebprof_stop(struct ebprof *profiler);

/** After ebprof_stop(), waits up to `timeout_ms` for the probes to come out, and returns how many
 * are still in. */
EBPROF_API size_t ebprof_wait_detached(struct ebprof *profiler, int timeout_ms);

/** The process ID of the command, or 0 if none was started. */
EBPROF_API int ebprof_command_pid(const struct ebprof *profiler);

/** After ebprof_stop(), waits up to `timeout_ms` (-1 for ever) for the command to end. Returns 0
 * and a status as waitpid() gives it, or -ETIMEDOUT. */
EBPROF_API int ebprof_wait_command(struct ebprof *profiler, int timeout_ms, int *status);

/** Stops, detaches and frees. A command that still runs is left running. NULL is allowed. */
EBPROF_API void ebprof_free(struct ebprof *profiler);

#endif
