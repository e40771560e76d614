/* Listeners: hearing of single events while a profiler runs. */
#ifndef EBPROF_EVENTS_H
#define EBPROF_EVENTS_H

#include "profiler.h"

/** The kinds of event, as bits of a mask. */
enum ebprof_event_kind {
    EBPROF_EVENT_CALL_START = 1 << 0,
    EBPROF_EVENT_CALL_END = 1 << 1,
    EBPROF_EVENT_SLOW_CALL = 1 << 2,
    EBPROF_EVENT_HEAP = 1 << 3,
    EBPROF_EVENT_MARK = 1 << 4,
    EBPROF_EVENT_LOSS = 1 << 5,
    EBPROF_EVENT_TARGET_EXIT = 1 << 6,
    EBPROF_EVENT_WARNING = 1 << 7, /**< Also kept in the profile. */
    EBPROF_EVENT_STATUS = 1 << 8,  /**< For the user, such as that a library has arrived. */
    EBPROF_EVENT_PLAN = 1 << 9,    /**< What was chosen for a function, and why. */
};

enum ebprof_heap_action {
    EBPROF_HEAP_ALLOCATE,
    EBPROF_HEAP_FREE,
    EBPROF_HEAP_UNKNOWN_FREE,
    EBPROF_HEAP_FAILURE,
};

/** An event. It and its strings last until the listener returns. */
struct ebprof_event {
    enum ebprof_event_kind kind;
    uint64_t at_ns;
    int pid, tid;
    const char *name;     /**< The function, allocator, mark or reason of a loss. */
    const char *message;  /**< Of a warning, status or plan; safe to print. */
    uint64_t duration_ns; /**< Of a call that ended, or the lifetime of a block that was freed. */
    uint64_t count;       /**< How many more were lost. */
    const struct ebprof_call *slow_call;
    enum ebprof_heap_action heap_action;
    uint64_t address, bytes, live_bytes;

    const char *label; /**< Of a block; may be NULL. */
    /** The innermost function with a category that a block was allocated inside; may be NULL. */
    const char *function, *category;
    uint64_t label_live_bytes, label_peak_bytes, category_live_bytes, category_peak_bytes;
};

typedef void ebprof_listener_fn(const struct ebprof_event *event, void *context);

struct ebprof_listener_options {
    size_t size;
    unsigned kinds;                  /**< A mask of enum ebprof_event_kind. */
    struct ebprof_strings functions; /**< Names or globs whose calls to hear of; none for all. */
    ebprof_listener_fn *callback;
    void *context;
    EBPROF_END_OF_OPTIONS;
};

/** Adds a listener, before or after the start, and returns its ID, which is above 0.
 *
 * Events for each call or block leave the kernel only while someone listens for them. A listener
 * may call anything on its profiler except ebprof_start(), ebprof_poll() and ebprof_free().
 */
EBPROF_API int ebprof_subscribe(struct ebprof *profiler,
                                const struct ebprof_listener_options *options,
                                struct ebprof_error *error);

/** Removes a listener, also from inside a callback. It is not called again. */
EBPROF_API int ebprof_unsubscribe(struct ebprof *profiler, int id);

#endif
