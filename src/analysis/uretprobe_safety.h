// Decides where the kernel's trampoline is safe in one process. docs/safety.md gives the rules.
#ifndef EBPROF_ANALYSIS_URETPROBE_SAFETY_H
#define EBPROF_ANALYSIS_URETPROBE_SAFETY_H

#include "analysis/process_traits.h"

// From best to worst.
enum verdict {
    VERDICT_CLOSED,   // All that it can reach is known to be harmless.
    VERDICT_PLAIN,    // Safe for as long as the process gets no new code.
    VERDICT_DOUBTFUL, // The same, but it is little more than a call through a pointer.
    VERDICT_UNSAFE,
};

struct ruling {
    enum verdict verdict;
    const char *reason; // Lasts as long as the judge.
};

// The facts about the kernel that the rules depend on.
struct kernel_facts {
    bool can_decline_hooks;
    bool seccomp_blocks_trampoline;
};

struct judge;

// NULL when out of memory. The image must outlive it.
struct judge *judge_new(struct routines *routines, const struct image *image,
                        struct kernel_facts kernel);
void judge_free(struct judge *judge);

const struct image *judge_image(const struct judge *judge);
const struct survey *judge_survey(const struct judge *judge);

// Running out of memory makes a function unsafe.
struct ruling judge_function(struct judge *judge, struct place place);

// The same for a function that is known only as the target of a pointer.
struct ruling judge_unknown_function(struct judge *judge);

// Whether many places call or jump to a function, as they do to a program's own utilities.
bool is_widely_used(struct routines *routines, struct place place);

// Whether `main` seems to end its thread and leave the others running.
bool judge_main_may_exit_early(struct judge *judge);

#endif
