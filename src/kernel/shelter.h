// The kernel cannot take a breakpoint out for a thread that has a fatal signal pending. If ebprof
// were killed while it made or closed a link, the target would pay for those traps until it ended.
// So a helper process does both, and finishes even if ebprof does not.
#ifndef EBPROF_KERNEL_SHELTER_H
#define EBPROF_KERNEL_SHELTER_H

// Returns what `work` does.
int shelter_run(int (*work)(const void *), const void *argument);

void shelter_close(int link);

#endif
