// Opening the file behind a mapping. Its path is the target's to choose, and may by now lead to
// another file, a device or a pipe.
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/error.h"
#include "target/maps.h"
#include "target/procfs.h"

int open_regular_file(const char *path) {
    int handle = open(path, O_PATH | O_CLOEXEC);
    if (handle < 0)
        return -errno;
    struct stat status;
    int fd = -ENOEXEC;
    if (fstat(handle, &status) == 0 && S_ISREG(status.st_mode)) {
        char again[PROCFS_PATH_SIZE];
        snprintf(again, sizeof again, "/proc/self/fd/%d", handle);
        fd = open(again, O_RDONLY | O_CLOEXEC);
        if (fd < 0 && errno == ENOENT) // There is no /proc.
            fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
        if (fd < 0)
            fd = -errno;
    }
    close(handle);
    return fd;
}

// On overlayfs and btrfs, maps and fstat() give one file different numbers. So map it here, and
// compare the two lines of maps.
static bool maps_alike(int fd, const struct mapping *mapping) {
    void *page = mmap(NULL, 1, PROT_READ, MAP_PRIVATE, fd, 0);
    if (page == MAP_FAILED)
        return false;
    char *text;
    bool same = false;
    read_whole_file("/proc/thread-self/maps", SIZE_MAX, &text);
    struct maps_line line;
    for (char *cursor = text; maps_next_line(&cursor, &line);)
        if (line.mapping.start.value == (uintptr_t)page)
            same = line.mapping.device == mapping->device && line.mapping.inode == mapping->inode;
    free(text);
    munmap(page, 1);
    return same;
}

// `by_address` says that the kernel chose the file, so that only a remapping can have changed it.
static int open_if_mapped(const char *path, const struct mapping *mapping, bool by_address) {
    int fd = open_regular_file(path);
    if (fd < 0)
        return fd;
    struct stat status;
    if (fstat(fd, &status) == 0 && status.st_ino == mapping->inode &&
        (by_address || status.st_dev == mapping->device))
        return fd;
    if (maps_alike(fd, mapping))
        return fd;
    close(fd);
    return -ESTALE;
}

static int open_by_name(const struct process *process, const struct mapping *mapping) {
    char path[PATH_MAX + PROCFS_PATH_SIZE];
    snprintf(path, sizeof path, "/proc/%d/root%s", process->entry, mapping->path);
    int fd = open_if_mapped(path, mapping, false);
    if (fd < 0)
        fd = open_if_mapped(procfs_path(path, process->entry, "exe"), mapping, false);
    // The path of a process under chroot is given from our root.
    return fd < 0 ? open_if_mapped(mapping->path, mapping, false) : fd;
}

int process_open_mapping(const struct process *process, const struct mapping *mapping,
                         struct ebprof_error *error) {
    char path[PROCFS_PATH_SIZE];
    snprintf(path, sizeof path, "/proc/%d/map_files/%" PRIx64 "-%" PRIx64, process->entry,
             mapping->start.value, mapping->end.value);
    int cause = open_if_mapped(path, mapping, true);
    int fd = cause >= 0 ? cause : open_by_name(process, mapping);
    if (fd >= 0)
        return fd;
    if (cause == -EPERM || cause == -EACCES)
        return fail(error, cause,
                    "cannot open %s as process %d maps it; run as root, or with "
                    "CAP_SYS_PTRACE, CAP_CHECKPOINT_RESTORE and CAP_DAC_READ_SEARCH",
                    mapping->path, process->pid);
    if (cause == -EMFILE || cause == -ENFILE)
        return fail(error, cause, "too many open files at %s; raise the limit (ulimit -n)",
                    mapping->path);
    return fail(error, cause, "cannot open %s of process %d: %s", mapping->path, process->pid,
                strerror(-cause));
}
