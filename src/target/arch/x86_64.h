#ifndef EBPROF_TARGET_ARCH_X86_64_H
#define EBPROF_TARGET_ARCH_X86_64_H

// The line of /proc/PID/status, and the start of its value, for a thread with a CET shadow stack.
#define STATUS_FEATURES_KEY "x86_Thread_features"
#define STATUS_SHADOW_STACK "shstk"

// What in GLIBC_TUNABLES has glibc turn one on.
#define TUNABLE_SHADOW_STACK "SHSTK"

#define VALGRIND_TOOL_SUFFIX "-amd64-linux"

// A breakpoint, the si_code of its SIGTRAP, and how far past it a thread stands that it has
// stopped.
#define BREAKPOINT_CODE "\xcc"
#define BREAKPOINT_SIGNAL_CODE SI_KERNEL
enum { BREAKPOINT_ADVANCE = 1 };

// Recent kernels rewrite a probed nop of these lengths into a call of their own code.
#define OPTIMISED_PROBES_REGION "[uprobes-trampoline]"
#define OPTIMISABLE_NOPS                         \
    {                                            \
        {"\x0f\x1f\x44\0\0", 5}, {               \
            "\x66\x2e\x0f\x1f\x84\0\0\0\0\0", 10 \
        }                                        \
    }

#endif
