// The Prometheus metrics of memory by label and by category.
#ifndef EBPROF_FORMAT_PROMETHEUS_PARTS_H
#define EBPROF_FORMAT_PROMETHEUS_PARTS_H

#include "format/output.h"

void prometheus_put_heap_parts(struct output *output, const struct ebprof_heap *heap);

#endif
