// The processes of a run, and the files that they map.
#ifndef EBPROF_SESSION_TARGETS_H
#define EBPROF_SESSION_TARGETS_H

#include <errno.h>

#include "analysis/uretprobe_safety.h"
#include "base/table.h"
#include "ebprof/profiler.h"
#include "target/io.h"
#include "target/object_pool.h"

struct target {
    int pid;
    struct address_space *space;      // NULL until it has been read.
    struct safety_analysis *analysis; // NULL unless its files may get probes.
    uint32_t main_threads; // How often an exec by another thread has replaced its main thread.
    bool main_thread_gone;
    bool starting;         // It is traced, between an exec and the end of its loading.
    unsigned loader_stops; // Since that exec.
    bool half_read;        // It was last read while it was starting.
    LIST(const struct object *) unloaded; // It may load these again. Some have been closed.

    // When to read it again; these are the monitor's.
    struct {
        bool stale;
        bool unread; // The last reading failed, and is to be tried again.

        uint64_t code_pages; // At the last poll.
        uint64_t changed_at, unchanged_at, next_read_at;
    } watch;

    uint64_t cpu_ns;
    struct process_io io;
    UT_hash_handle hh;
};

struct targets;

// Whether a failure is for want of descriptors or memory, and so may pass.
static inline bool is_shortage(int status) {
    return status == -EMFILE || status == -ENFILE || status == -ENOMEM;
}

// NULL when out of memory.
struct targets *targets_new(const struct ebprof_options *options);
void targets_free(struct targets *targets);

struct object_pool *targets_pool(const struct targets *targets);
struct routines *targets_routines(const struct targets *targets);

// ---- Those that live

struct target *targets_first(const struct targets *targets);
#define each_target(target, targets) table_each (target, targets_first(targets))

size_t targets_count(const struct targets *targets);
struct target *targets_find(const struct targets *targets, int pid);

// Finds or adds one. A new one is stale. NULL when out of memory.
struct target *targets_add(struct targets *targets, int pid);

// Reads its address space afresh. Returns 1 if the code differs, or the process is or last was
// starting, after which it has no analysis; 0 if not; or a negative errno, which is -ESRCH if it is
// gone. Not during planning.
int targets_read(struct targets *targets, struct target *target, struct ebprof_error *error);
bool target_has_unloaded(const struct target *target, const struct object *object);
bool targets_analyse(struct targets *targets, struct target *target, struct kernel_facts kernel);

// The kernel ties a filtered link to the main thread, so new links are needed.
void targets_note_main_thread(struct targets *targets, struct target *target, bool replaced);

// It stays among the ended, since a plan may need to know a process that maps its files.
void targets_note_exit(struct targets *targets, struct target *target);

// What has happened so far. The reconciler looks for a rise in the first two.
struct target_history {
    uint64_t code_changes, exits;
    bool has_unread_code; // A process got code that could not be read, for want of resources.
    bool has_forked;
    uint64_t new_callers; // Of functions whose returns are seen at their sites.
};
struct target_history targets_history(const struct targets *targets);
void targets_note_fork(struct targets *targets);
void targets_note_new_caller(struct targets *targets);

// Whether a target now has a descendant that is no target. It reads all of /proc.
bool targets_have_other_children(const struct targets *targets);

// The same, or one has forked such a child during the run.
bool targets_have_had_other_children(const struct targets *targets);

// Whether programs that have not been seen may still come.
bool targets_expect_programs(const struct targets *targets, const struct ebprof_options *options);

// Sums over all that have been targets. Each reads the processes afresh.
uint64_t targets_cpu_ns(struct targets *targets);
struct process_io targets_io(struct targets *targets);

// Makes the CPU time that the targets have used so far no part of the sum.
void targets_skip_cpu(struct targets *targets);

// ---- The ended too, and files that no target maps yet

// Opens a file that is to be probed before it is loaded. Its address space has that one object.
int targets_await_file(struct targets *targets, const char *path,
                       const struct address_space **space, struct ebprof_error *error);
bool targets_await(const struct targets *targets, const struct object *object);

// Reads a process that is no target, for the sake of its stacks; NULL if that fails. Only the
// latest are kept: `*forgotten` is the PID of one that has made room, or 0.
const struct address_space *targets_read_bystander(struct targets *targets, int pid,
                                                   int *forgotten);
// Whether it is a target, or one of those.
bool targets_know_process(const struct targets *targets, int pid);

struct spaces {
    const struct address_space **items;
    size_t count;
};
struct analyses {
    struct safety_analysis **items;
    size_t count;
};

// These append, and return false when out of memory.
bool targets_list_spaces(const struct targets *targets, bool with_files, struct spaces *spaces);
bool targets_list_analyses(const struct targets *targets, struct analyses *analyses);

// Frees the ended targets for which `is_needed` is false, except those that have ended since the
// last call. Not during planning.
void targets_drop_ended(struct targets *targets,
                        bool (*is_needed)(const struct target *target, void *context),
                        void *context);

// Marks, in the pool, the awaited files and the objects of targets that have lived since that call.
void targets_mark_objects(const struct targets *targets);

#endif
