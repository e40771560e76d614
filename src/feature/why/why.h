// --why and --sample: time by cause, and the stacks where it went.
//
// To switch causes on during a run, call why_allow_switch() before the programs are loaded. Until
// why_switch_on(), nothing is then attached to the scheduler and nothing is sampled. The time of
// the calls that began before is `other`, with an entry in `lost`.
#ifndef EBPROF_FEATURE_WHY_WHY_H
#define EBPROF_FEATURE_WHY_WHY_H

#include "session/feature.h"

extern const struct feature why_feature;

// From another feature's open, check or configure; this feature is configured last.
void why_allow_switch(const struct session *session);

// Succeeds if causes are on already. It may add to the catalog, so not while the reconciler is
// busy.
int why_switch_on(const struct session *session, struct ebprof_error *error);

// From another feature's start, in a run with --sample: samples for at least `*duration_ns`, and
// sets that to how long it was. The places (kernel/cause_maps.h) last until the run begins.
int why_sample_ahead(const struct session *session, uint32_t hz, uint64_t *duration_ns,
                     struct ebprof_error *error);

#endif
