// All that depends on the processor. Each architecture defines the same names.
#ifndef EBPROF_BPF_ARCH_ARCH_H
#define EBPROF_BPF_ARCH_ARCH_H

#if defined(__TARGET_ARCH_x86_64) || defined(__x86_64__)
#include "bpf/arch/x86_64/abi.h"
#ifdef __bpf__
#include "bpf/arch/x86_64/registers.h"
#include "bpf/arch/x86_64/system_calls.h"
#endif
#elif defined(__TARGET_ARCH_arm64) || defined(__aarch64__)
#include "bpf/arch/arm64/abi.h"
#ifdef __bpf__
#include "bpf/arch/arm64/registers.h"
#include "bpf/arch/arm64/system_calls.h"
#endif
#else
#error "ebprof builds for x86-64 and arm64 only"
#endif

#endif
