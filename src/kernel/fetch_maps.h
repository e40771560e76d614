// The programs that read sources, and their sets. An ID never changes its meaning.
#ifndef EBPROF_KERNEL_FETCH_MAPS_H
#define EBPROF_KERNEL_FETCH_MAPS_H

#include "kernel/programs.h"

// Sizes the maps by the settings, before loading.
void fetch_maps_configure(struct programs *programs);

// These return 0 or a negative errno.
int fetch_maps_put_program(const struct programs *programs, uint32_t id, const struct fetch *fetch);
int fetch_maps_put_set(const struct programs *programs, uint32_t id, const struct fetch_set *set);

#endif
