// Reading the text files of /proc.
//
// /proc may be that of an outer PID namespace, as after `unshare --pid` alone. So the number of a
// process's directory, its entry, is kept apart from its PID.
#ifndef EBPROF_TARGET_PROCFS_H
#define EBPROF_TARGET_PROCFS_H

#include <dirent.h>
#include <sys/types.h>

#include "ebprof/common.h"

enum { PROCFS_PATH_SIZE = 96 };

// The entry of a PID; -ESRCH if there is none, and -ENOENT if /proc does not show our namespace.
int procfs_entry(int pid);
// The PID or thread ID of an entry; 0 if it has none in our namespace.
int procfs_pid(int entry);

char *procfs_path(char path[PROCFS_PATH_SIZE], int entry, const char *name);

// The whole file with a NUL added, for the caller to free. Returns its length, or a negative errno:
// -EFBIG past `limit`. It may be a pipe or in /proc, whose size is only known by reading.
ssize_t read_whole_file(const char *path, size_t limit, char **text);
// The same for an open file. `*text` must start as NULL, and is to be freed after a failure too.
ssize_t read_to_end(int fd, size_t limit, char **text);
ssize_t procfs_read(int entry, const char *name, char **text);

DIR *procfs_open_threads(int entry);
// The next number in a listing of /proc or of a task directory; 0 at the end.
int procfs_next_entry(DIR *directory);

// An AT_ value that the kernel gave the program at its start; 0 while an exec is under way.
uint64_t procfs_auxv(int entry, uint64_t type);

struct thread_status {
    int group;           // The entry of its process.
    int tracer;          // The entry of the thread that traces it, or 0.
    bool alive;          // It has an address space.
    bool is_last_zombie; // It is a zombie, and its process has no other thread.
    bool seccomp, cet_shadow_stack;
    uint64_t code_pages;
};
int procfs_status(int entry, struct thread_status *status);

struct process_stat {
    char comm[16];
    int parent; // An entry.
    bool kernel_thread;
    uint64_t cpu_ticks, reaped_ticks; // Its own, and those of the children that it has waited for.
};
bool procfs_parse_stat(const char *text, struct process_stat *stat);
int procfs_stat(int entry, struct process_stat *stat);

#endif
