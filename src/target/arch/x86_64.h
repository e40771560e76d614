#ifndef EBPROF_TARGET_ARCH_X86_64_H
#define EBPROF_TARGET_ARCH_X86_64_H

// The line of /proc/PID/status, and the start of its value, for a thread with a CET shadow stack.
#define STATUS_FEATURES_KEY "x86_Thread_features"
#define STATUS_SHADOW_STACK "shstk"

// Members of struct user_regs_struct.
#define SYSCALL_NUMBER_REGISTER orig_rax
#define SYSCALL_RESULT_REGISTER rax

#endif
