// Reads the probes back from the targets' memory. The kernel says nothing when one is missing.
#ifndef EBPROF_FEATURE_INTEGRITY_AUDIT_H
#define EBPROF_FEATURE_INTEGRITY_AUDIT_H

#include "session/session.h"
#include "session/targets.h"

struct expected_probe {
    struct code_location location;
    uint32_t row;
    bool is_entry;         // Or it has a point, which stays where it is too.
    elf_address semaphore; // 0 for none.
};

// Starts as zeros, but for the session.
struct audit {
    const struct session *session;
    LIST(struct expected_probe) probes; // By location.
    uint64_t plan_serial;               // Of the plan that they are from.

    LIST(bool) is_displaced; // For each row: it has lacked a probe in some process.
    uint64_t displaced_rows, unchecked_processes;
    bool has_new_patches; // The catalog has yet to hear of them.
};

// How far the audit of a process has come. Starts as zeros, but for the PID.
struct audit_place {
    int pid;
    size_t object;
    elf_address address;
    bool is_arranged; // The programs know what to look for at its exit.
};

// Goes on until it is through with the process, and returns true; or until the deadline, or while
// the probes are changing.
bool audit_process(struct audit *audit, struct audit_place *place, uint64_t deadline_ns);

// For a probe that the programs found missing when a process exited.
void audit_note_missing(struct audit *audit, const struct target *target,
                        struct run_address address);

// Forgets the rows. Those that still lack a probe are found again.
void audit_reset(struct audit *audit);
void audit_clear(struct audit *audit);

#endif
