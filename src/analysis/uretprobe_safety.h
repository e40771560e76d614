// One process's analysis, and the proof that a uretprobe is safe in it. docs/safety.md gives the
// rules.
#ifndef EBPROF_ANALYSIS_URETPROBE_SAFETY_H
#define EBPROF_ANALYSIS_URETPROBE_SAFETY_H

#include "analysis/process_traits.h"

struct safety {
    bool is_proved;
    const char *reason; // A constant.
};

// The facts about the kernel that the rules depend on.
struct kernel_facts {
    bool can_decline_uretprobes;
    bool seccomp_blocks_uretprobes;
};

struct safety_analysis;

// NULL when out of memory. The address space must outlive it.
struct safety_analysis *safety_new(struct routines *routines, const struct address_space *space,
                                   struct kernel_facts kernel);
void safety_free(struct safety_analysis *analysis);

// No two analyses have the same, though one may have the address of another that was freed.
uint64_t safety_serial(const struct safety_analysis *analysis);
const struct address_space *safety_space(const struct safety_analysis *analysis);
const struct process_traits *safety_process_traits(const struct safety_analysis *analysis);

// Where a call through a slot goes in this process. It has no object when that is unknown.
struct code_location safety_resolve_slot(struct safety_analysis *analysis,
                                         struct code_location slot);

// Works towards a function's proof, which can take the reading of a whole program. False if the
// clock has passed the deadline first; the next call goes on from there.
bool safety_prepare(struct safety_analysis *analysis, struct code_location location,
                    uint64_t deadline_ns);

// Nothing is proved when memory runs out.
struct safety safety_of_function(struct safety_analysis *analysis, struct code_location location);

// Whether `main` seems to end its thread and leave the others running.
bool safety_main_may_exit_early(struct safety_analysis *analysis);

#endif
