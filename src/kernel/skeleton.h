// The generated skeleton, after the types that it names.
#ifndef EBPROF_KERNEL_SKELETON_H
#define EBPROF_KERNEL_SKELETON_H

#include "bpf/wire/core.h"
#include "bpf/wire/heap.h"

#include "profiler.skel.h"

#endif
