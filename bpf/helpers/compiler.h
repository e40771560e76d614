// The integer types and the kinds of function, for BPF and for ordinary C.
#ifndef EBPROF_BPF_HELPERS_COMPILER_H
#define EBPROF_BPF_HELPERS_COMPILER_H

#include <stdbool.h>

#define INLINE static inline __attribute__((always_inline))

#ifdef __bpf__
#include "vmlinux/kernel_types.h"
// The verifier checks a global function once, not once for each caller. In return, its pointer
// arguments may be null, and its result is a number.
#if __clang_major__ <= 14
#define SHARED __attribute__((noinline))
#else
// Later versions would rely on what they know of its result, which the verifier does not know.
#define SHARED __attribute__((noinline, weak))
#endif
#else
#include <linux/types.h>
#define SHARED static inline
#endif

#endif
