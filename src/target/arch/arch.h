// What /proc and ptrace say differently on each processor.
#ifndef EBPROF_TARGET_ARCH_ARCH_H
#define EBPROF_TARGET_ARCH_ARCH_H

#include "target/arch/x86_64.h"

#endif
