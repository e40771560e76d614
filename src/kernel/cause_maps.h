// The programs that follow the scheduler, and their maps. They need `settings.causes`.
#ifndef EBPROF_KERNEL_CAUSE_MAPS_H
#define EBPROF_KERNEL_CAUSE_MAPS_H

#include "kernel/programs.h"

// Before loading. Without `settings.causes`, it leaves out all of them.
void cause_maps_configure(struct programs *programs);

// Attaches to the scheduler. Calls that begin from now on have causes.
int causes_attach(struct programs *programs, struct ebprof_error *error);
void causes_detach(struct programs *programs);

// Says what is sampled: with `whole_threads`, also the time outside any probed call.
void causes_choose_samples(struct programs *programs, uint32_t period_ns, bool whole_threads);

// Samples the time from now on, and none before; or none at all.
void causes_sample(struct programs *programs, bool on);

// Watches the targets' threads that are not watched yet, and counts the waits under way up to now.
// Returns 0 or a negative errno.
int causes_visit_threads(const struct programs *programs);

// The keys are struct place.
int causes_each_place(const struct programs *programs, map_visit_fn *visit, void *context);
bool causes_kernel_stack(const struct programs *programs, uint64_t id, struct kernel_stack *stack);
uint64_t causes_loss(const struct programs *programs, enum cause_loss loss);

// Just after a reset; and later, since it takes longer.
void causes_reset(struct programs *programs);
void causes_sweep(struct programs *programs);

#endif
