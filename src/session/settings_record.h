#ifndef EBPROF_SESSION_SETTINGS_RECORD_H
#define EBPROF_SESSION_SETTINGS_RECORD_H

#include "ebprof/profiler.h"

// Notes in a profile the options that its run was given. False when out of memory.
bool settings_record(const struct ebprof_options *options, struct ebprof_profile *profile);

// For a setting that a feature decides. 0 is left out.
bool settings_record_number(struct ebprof_profile *profile, const char *name, double value);

#endif
