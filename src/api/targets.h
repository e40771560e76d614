// The processes under a profiler: reading them, and finding the functions in them.
#ifndef EBPROF_API_TARGETS_H
#define EBPROF_API_TARGETS_H

#include "api/state.h"

// NOLINTBEGIN(bugprone-macro-parentheses): `target` is declared here.
#define each_target(target, profiler) \
    for (struct target *target = (profiler)->targets; target; target = target->hh.next)
// NOLINTEND(bugprone-macro-parentheses)

struct target *target_find(const struct ebprof *profiler, int pid);

// Makes one if need be, whose image is yet to be read. NULL when out of memory.
struct target *target_for(struct ebprof *profiler, int pid);

// Reads its image afresh, adds what it holds to the catalog, and notes whether that calls for a
// new plan. -ESRCH means that it is gone.
int target_read(struct ebprof *profiler, struct target *target, struct ebprof_error *error);

// Tells the programs of it. Until then, they take it to have code that has not been judged.
int target_publish(struct ebprof *profiler, const struct target *target,
                   struct ebprof_error *error);

// The function of an object at which a command is held when it has new code; or NULL.
const struct symbol *target_loader_hook(const struct address_space *space, struct object *object);

// May free it.
void target_note_exit(struct ebprof *profiler, struct target *target);

size_t targets_alive(const struct ebprof *profiler);

// Adds their CPU time since the last call to the profiler's, if it is counting.
void targets_update_cpu(struct ebprof *profiler);

// The images that have been read, in a list that the caller frees.
struct spaces {
    const struct address_space **items;
    size_t count;
};
bool targets_list_images(const struct ebprof *profiler, struct spaces *spaces);

void targets_clear(struct ebprof *profiler);

#endif
