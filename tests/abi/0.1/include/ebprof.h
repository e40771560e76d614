/* libebprof: time the functions and profile the heap of running Linux programs.
 *
 * Conventions
 * - A call that can fail returns 0 or more on success and a negative errno on failure, and
 *   fills the `struct ebprof_error` that it is given, which may be NULL.
 * - An option struct begins with its size. Zero it, set `size`, then set what you need.
 * - The library allocates every other struct, and later releases only add members at the end.
 * - The library never prints, exits or installs a signal handler.
 *
 * Threads
 * - One profiler is used by one thread at a time. Different profilers are independent.
 * - Listeners run only inside ebprof_start() and ebprof_poll(), on the caller's thread.
 * - A profile never changes, so any number of threads may read one.
 */
#ifndef EBPROF_H
#define EBPROF_H

#include "ebprof/common.h"
#include "ebprof/events.h"
#include "ebprof/inspect.h"
#include "ebprof/profile.h"
#include "ebprof/profiler.h"
#include "ebprof/report.h"

#endif
