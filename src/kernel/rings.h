// Reads one of the programs' ring buffers.
#ifndef EBPROF_KERNEL_RINGS_H
#define EBPROF_KERNEL_RINGS_H

#include "kernel/programs.h"

struct ring;

typedef void ring_record_fn(const void *record, size_t size, void *context);

// Returns a descriptor that is readable when the programs wake the reader, or a negative errno.
int ring_new(const struct programs *programs, enum map_name map, ring_record_fn *take,
             void *context, struct ring **made);
void ring_free(struct ring *ring);

// Takes up to `limit` records, since a flood may never end. The second takes as many as the
// ring can hold, and so all that were there.
void ring_drain(struct ring *ring, size_t limit);
void ring_drain_all(struct ring *ring);

#endif
