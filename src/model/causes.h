// Time by cause: an array of EBPROF_CAUSES counters, as in a row or a slow call.
#ifndef EBPROF_MODEL_CAUSES_H
#define EBPROF_MODEL_CAUSES_H

#include "ebprof/profile.h"

#define each_cause(cause) for (enum ebprof_cause cause = 0; (cause) < EBPROF_CAUSES; (cause)++)

// Its key in the JSON report. What is no cause is "other".
const char *cause_name(enum ebprof_cause cause);

// A name from a later release is EBPROF_CAUSE_OTHER.
enum ebprof_cause cause_named(const char *name);

uint64_t causes_sum(const uint64_t *causes);
void causes_add(uint64_t *sum, const uint64_t *causes);

// Fills `order` with every cause, largest first, and returns how many have any time.
size_t causes_rank(const uint64_t *causes, enum ebprof_cause order[EBPROF_CAUSES]);

// Whether any function or span has causes.
bool profile_has_causes(const struct ebprof_profile *profile);

// The samples' time by cause.
void profile_sampled_causes(const struct ebprof_profile *profile, uint64_t causes[EBPROF_CAUSES]);

// Whether any sample is outside every probed call.
bool profile_has_outside_samples(const struct ebprof_profile *profile);

// Such a wait is often that of a thread with nothing to do.
static inline bool sample_is_wait_outside(const struct ebprof_sample *sample) {
    return !sample->function && sample->cause != EBPROF_CAUSE_CPU;
}

bool frame_is_kernel(const struct ebprof_frame *frame);

#endif
