// Measures what probes cost here, by running the real programs on empty functions of our own.
#ifndef EBPROF_KERNEL_CALIBRATION_H
#define EBPROF_KERNEL_CALIBRATION_H

#include "arch/instruction.h"
#include "ebprof/profile.h"

#include "kernel/programs.h"

// The rows after NO_ROW that the calibration uses.
enum {
    CALIBRATION_ROW_EXITS = 1,
    CALIBRATION_ROW_URETPROBE,
    CALIBRATION_ROW_STEPPED,
    CALIBRATION_ROWS_END
};

struct calibration;

// Measures the emulated probes and a uretprobe, and gives the programs the result.
int calibration_start(struct programs *programs, struct calibration **calibration,
                      struct ebprof_error *error);

// The same for a kind of instruction that may be stepped, unless that has been done.
int calibration_include(struct calibration *calibration, enum trap_kind kind,
                        struct ebprof_error *error);

// Measures the plain probes again, briefly: their costs drift with the CPU's clock and neighbours.
void calibration_follow_drift(struct calibration *calibration);

// The same a few times over some 20 ms, so that one slow spell cannot be all that is known.
void calibration_settle(struct calibration *calibration);

// How far the probes may put off the times of a row.
struct probe_error {
    uint64_t resolution_ns;   // Shorter times are lost in the noise of its entry's probe.
    uint64_t own_ns;          // By its entry and its exit.
    uint32_t beneath_percent; // Of what the probes beneath it cost.
    uint32_t waiting_percent; // More of that, once they make a call long enough to be preempted.
};

struct probe_error calibration_error(const struct calibration *calibration, enum trap_kind entry);

// What one hit of such a probe costs, and one of a uretprobe.
uint32_t calibration_hit_ns(const struct calibration *calibration, enum trap_kind kind);
uint32_t calibration_return_ns(const struct calibration *calibration);

bool calibration_describe(const struct calibration *calibration, struct ebprof_profile *profile);

// Until now the links stay, since closing one can hold up the attaching of others.
void calibration_detach(struct calibration *calibration);
void calibration_free(struct calibration *calibration);

// Measures everything afresh, after the programs have been loaded again.
int calibration_renew(struct calibration *calibration, struct ebprof_error *error);

#endif
