// Gives a slow call its arguments by name.
#ifndef EBPROF_FEATURE_LATENCY_PARAMETERS_H
#define EBPROF_FEATURE_LATENCY_PARAMETERS_H

#include "session/catalog.h"

// A table of what has been read from DWARF, which is NULL when empty.
struct known_parameters;

// False when out of memory.
bool name_parameters(struct known_parameters **known, const struct catalog *catalog,
                     const struct slow_event *slow, struct ebprof_call *call);
void known_parameters_free(struct known_parameters **known);

#endif
