// What /proc says of a process. PIDs are those of ebprof's own namespace. Everything works when
// the main thread has exited, through a thread that lives.
#ifndef EBPROF_TARGET_PROCESS_H
#define EBPROF_TARGET_PROCESS_H

#include <sys/types.h>

#include "base/address.h"
#include "base/list.h"

// An executable mapping of a file.
struct mapping {
    struct run_address start, end;
    struct file_offset offset;
    dev_t device;
    ino_t inode;
    char *path;             // As the process sees it, without " (deleted)".
    const char *unreadable; // Why its file could not be read, once an address space has tried.
    bool probeable;         // The kernel puts no breakpoint in a shared or writable mapping.
    bool deleted;
};

struct process {
    int pid;
    int live_thread; // The PID, unless the main thread has exited.
    int entry;       // The live thread's directory in /proc; see procfs.h.
    char comm[16];
    char *executable;
    LIST(struct mapping) mappings; // The executable's come first.
    struct run_address vdso_start, vdso_end;
    uint64_t code_pages; // As in a poll, but exact; it agrees with `mappings`.
    bool seccomp;
    bool cet_shadow_stack; // It has one, or has asked glibc for one.
    bool program_is_moved; // No file backs the program's entry point.
    bool generated_code;   // It has executable memory that no file backs, as a JIT does.
};

// Refuses, with a message for the user, what cannot be profiled: no such process (-ESRCH), a
// thread's ID, a zombie, a kernel thread, a 32-bit process, or one that may not be read.
int process_read(int pid, struct process *process, struct ebprof_error *error);
void process_clear(struct process *process);

// Opens the very file that is mapped, though deleted, replaced or in another mount namespace.
int process_open_mapping(const struct process *process, const struct mapping *mapping,
                         struct ebprof_error *error);

// Opens a file to read, without ever opening a device or a pipe, which give -ENOEXEC.
int open_regular_file(const char *path);

bool process_read_memory(const struct process *process, struct run_address address, void *buffer,
                         size_t size);

// Appends the bias of each object on the dynamic loader's list, in its order. A program that is
// static or has only just started has none. False when out of memory.
struct biases {
    uint64_t *items;
    size_t count;
};
bool process_loader_order(const struct process *process, struct biases *biases);

// The value that an environment variable began with, for the caller to free; or NULL.
char *process_variable(const struct process *process, const char *name);

// Whether an environment variable began with the value that it has in ebprof, or is unset in both.
bool process_shares_variable(const struct process *process, const char *name);

// A poll that is cheap enough to take many times a second, and takes no lock in the target.
struct process_poll {
    // The kernel's count of executable pages (mm->exec_vm), without the page that uprobes add.
    // The kernel adds that page at the first probe hit, so a poll may be one over.
    uint64_t code_pages;
    bool main_thread_gone, seccomp, cet_shadow_stack;
    int tracer; // The entry of the thread that traces it, or 0.
};
// -ESRCH once every thread has left its address space.
int process_poll(int pid, struct process_poll *polled);

// Whether the kernel has finished every thread's exit.
bool process_has_ended(int pid);

// The entry in /proc of one of its threads that lives, or a negative errno.
int process_live_entry(int pid);

// The CPU time of all its threads, past and present; 0 when it is gone.
uint64_t process_cpu_ns(int pid);

#endif
