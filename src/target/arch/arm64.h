#ifndef EBPROF_TARGET_ARCH_ARM64_H
#define EBPROF_TARGET_ARCH_ARM64_H

// A kernel that has both uprobes and guarded control stacks keeps the two in step itself. So these
// name nothing that /proc/PID/status or GLIBC_TUNABLES has.
#define STATUS_FEATURES_KEY "Thread_features"
#define STATUS_SHADOW_STACK "shstk"
#define TUNABLE_SHADOW_STACK "SHSTK"

#define VALGRIND_TOOL_SUFFIX "-arm64-linux"

#define BREAKPOINT_CODE "\xa0\x00\x20\xd4" // brk #5
#define BREAKPOINT_SIGNAL_CODE TRAP_BRKPT
enum { BREAKPOINT_ADVANCE = 0 };

// No kernel rewrites a probed nop here, so none has this region.
#define OPTIMISED_PROBES_REGION "[uprobes-trampoline]"
#define OPTIMISABLE_NOPS          \
    {                             \
        { "\x1f\x20\x03\xd5", 4 } \
    }

#endif
