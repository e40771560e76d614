// What user space tells the running programs about the run and its processes.
#ifndef EBPROF_KERNEL_CONTROL_H
#define EBPROF_KERNEL_CONTROL_H

#include "kernel/programs.h"

void control_set_counting(struct programs *programs, bool counting);

// From now on nothing is recorded, not even frees.
void control_finish(struct programs *programs);

uint32_t control_epoch(const struct programs *programs);
uint64_t control_loss(const struct programs *programs, enum loss loss);

// Has the programs send every event of a kind, for listeners or a log.
void control_listen(struct programs *programs, enum listening kind, bool on);

// Leaves one thread's calls uncounted; 0 for none. Returns the thread that was left out before.
uint32_t control_ignore_thread(struct programs *programs, uint32_t tid);

void control_know_unwinders(struct programs *programs, bool known);

// ---- Processes

// Makes a process a target.  Returns 0 or a negative errno.
int control_put_process(struct programs *programs, int pid, bool switches_stacks);
void control_remove_process(struct programs *programs, int pid);

// Has the programs look for these probes when the process exits, unless it execs first.
void control_check_at_exit(struct programs *programs, int pid, const struct exit_check *check);

// ---- Ptrace stops at the loader's probe

void control_set_tracing(struct programs *programs, bool tracing);
bool control_is_tracing(const struct programs *programs);

// Whether every thread that has loaded code so far was stopped before it ran that code.
bool control_stops_new_code(const struct programs *programs);

// Whether the programs sent this signal, to stop the thread. Any thread may ask.
bool control_claim_stop_signal(struct programs *programs, int tid, int signal);

// So that the wait is taken out of the thread's times.
void control_end_stop(struct programs *programs, int tid);

// From now on, rows at lower levels keep apart the calls that probes beneath them have slowed.
void control_set_disturbed_levels(struct programs *programs, uint32_t levels);

#endif
