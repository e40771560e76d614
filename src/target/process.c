#include "target/process.h"

#include <elf.h>
#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <sys/uio.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/error.h"
#include "base/text.h"
#include "binary/arch/arch.h"
#include "target/arch/arch.h"
#include "target/maps.h"
#include "target/procfs.h"

enum { READ_ATTEMPTS = 20, RETRY_MICROSECONDS = 500 };

// The entry of a thread that still has the address space, the main one if it can be.
static int find_live_thread(int entry, struct thread_status *status) {
    int result = procfs_status(entry, status);
    if (result < 0 || status->alive)
        return result < 0 ? result : entry;
    DIR *threads = procfs_open_threads(entry);
    if (!threads)
        return errno == ENOENT ? -ESRCH : -errno;
    int thread;
    while ((thread = procfs_next_entry(threads)))
        if (procfs_status(thread, status) == 0 && status->alive)
            break;
    closedir(threads);
    if (thread)
        return thread;
    // A thread that calls exec takes the main thread's place.
    return procfs_status(entry, status) == 0 && status->alive ? entry : -ESRCH;
}

// Seccomp filters and CET shadow stacks are each thread's own.
static void read_restrictions(int entry, struct process *process) {
    // glibc turns the shadow stack on only after the loader's stop, at which a command is read.
    char *tunables = process_variable(process, "GLIBC_TUNABLES");
    const char *asked = tunables ? strstr(tunables, TUNABLE_SHADOW_STACK) : NULL;
    process->cet_shadow_stack = asked && asked > tunables && asked[-1] != '-';
    free(tunables);
    DIR *threads = procfs_open_threads(entry);
    if (!threads)
        return;
    struct thread_status status;
    for (int thread; (thread = procfs_next_entry(threads));) {
        if (procfs_status(thread, &status) == 0) {
            process->seccomp |= status.seccomp;
            process->cet_shadow_stack |= status.cet_shadow_stack;
        }
    }
    closedir(threads);
}

static bool same_file(const struct mapping *a, const struct mapping *b) {
    return a->device == b->device && a->inode == b->inode;
}

static const struct mapping *put_executable_first(struct process *process) {
    uint64_t entry_point = procfs_auxv(process->entry, AT_ENTRY);
    struct mapping *mappings = process->mappings.items, executable = {0};
    list_each (mapping, &process->mappings)
        if (mapping->start.value <= entry_point && entry_point < mapping->end.value)
            executable = *mapping;
    size_t placed = 0;
    for (size_t i = 0; i < process->mappings.count; i++) {
        struct mapping mapping = mappings[i];
        if (same_file(&mapping, &executable)) {
            memmove(mappings + placed + 1, mappings + placed, (i - placed) * sizeof mapping);
            mappings[placed++] = mapping;
        }
    }
    return placed ? mappings : NULL;
}

static char *executable_path(const struct process *process, const struct mapping *mapping) {
    char path[PROCFS_PATH_SIZE], target[PATH_MAX] = "";
    if (mapping)
        return strdup(mapping->path);
    if (readlink(procfs_path(path, process->entry, "exe"), target, sizeof target - 1) < 0)
        return strdup(process->comm);
    return strdup(target);
}

static bool is_plain_memory(const struct process *process, const struct mapping *mapping) {
    if (strcmp(mapping->path, "/dev/zero") == 0)
        return true;
    if (!mapping->deleted)
        return false;
    int fd = process_open_mapping(process, mapping, NULL);
    if (fd < 0)
        return text_starts_with(mapping->path, "/memfd:") ||
               text_starts_with(mapping->path, "/SYSV");
    char magic[SELFMAG];
    bool elf = pread(fd, magic, SELFMAG, 0) == SELFMAG && memcmp(magic, ELFMAG, SELFMAG) == 0;
    close(fd);
    return !elf;
}

// Shared memory and memfds look like deleted files.
static void drop_plain_memory(struct process *process) {
    size_t kept = 0;
    list_each (mapping, &process->mappings) {
        if (is_plain_memory(process, mapping)) {
            process->generated_code = true;
            free(mapping->path);
        } else {
            process->mappings.items[kept++] = *mapping;
        }
    }
    process->mappings.count = kept;
}

// Returns -EAGAIN when the code changed meanwhile, with the best that could be read.
static int read_address_space(int entry, struct process *process) {
    struct thread_status before, after;
    process->entry = find_live_thread(entry, &before);
    if (process->entry < 0)
        return process->entry;
    char *text;
    ssize_t length = procfs_read(process->entry, "maps", &text);
    if (length <= 0) {
        free(text);
        return length == 0 || length == -ESRCH ? -EAGAIN : (int)length;
    }
    struct maps_summary summary;
    bool parsed = maps_parse(text, process, &summary);
    free(text);
    if (!parsed)
        return -ENOMEM;
    if (summary.highest_address <= UINT32_MAX && process->mappings.count > 0)
        return -ENOEXEC;

    // The earlier count, so that a change that is missed here still shows as one later.
    process->code_pages = before.code_pages - summary.uprobe_pages;
    process->live_thread = procfs_pid(process->entry);
    const struct mapping *program = put_executable_first(process);
    process->program_is_moved = !program && process->generated_code;
    process->executable = executable_path(process, program);
    if (!process->executable)
        return -ENOMEM;
    bool steady = procfs_status(process->entry, &after) == 0 && after.alive &&
                  after.code_pages == before.code_pages;
    return steady && process->vdso_end.value + process->mappings.count > 0 ? 0 : -EAGAIN;
}

static int read_steadily(int pid, int entry, struct process *process) {
    for (int attempt = 1;; attempt++) {
        struct process_stat stat;
        int result = procfs_stat(entry, &stat);
        if (result < 0)
            return result;
        process->pid = pid;
        memcpy(process->comm, stat.comm, sizeof process->comm);
        result = read_address_space(entry, process);
        if (result != -EAGAIN)
            return result;
        if (attempt == READ_ATTEMPTS) // A busy JIT changes its mappings all the time.
            return process->executable ? 0 : -ESRCH;
        process_clear(process);
        usleep(RETRY_MICROSECONDS);
    }
}

static int explain_failure(int pid, int code, struct ebprof_error *error) {
    switch (code) {
    case -ESRCH:
        return fail(error, code, "no such process: %d; look up the PID with ps or pgrep", pid);
    case -ENOENT:
        return fail(error, code,
                    "/proc does not show this PID namespace; mount it (mount -t proc proc /proc)");
    case -EACCES:
    case -EPERM:
        return fail(error, code,
                    "no permission to read process %d; run as root (sudo), or with CAP_SYS_PTRACE",
                    pid);
    case -ENOEXEC:
        return fail(error, code,
                    "process %d is a 32-bit program; only " ABI_NAME " ones can be profiled", pid);
    case -ENOMEM:
        return fail_memory(error);
    default:
        return fail(error, code, "cannot read process %d: %s", pid, strerror(-code));
    }
}

static int check_kind(int pid, int entry, struct ebprof_error *error) {
    struct process_stat stat;
    struct thread_status status;
    int result = procfs_stat(entry, &stat);
    if (result < 0 || (result = procfs_status(entry, &status)) < 0)
        return explain_failure(pid, result, error);
    if (stat.kernel_thread)
        return fail(error, -EINVAL,
                    "%d (%s) is a kernel thread; only user-space programs can be profiled", pid,
                    stat.comm);
    if (status.group > 0 && status.group != entry)
        return fail(error, -EINVAL, "%d is a thread of process %d; give -p %d for all its threads",
                    pid, procfs_pid(status.group), procfs_pid(status.group));
    if (!status.alive && find_live_thread(entry, &status) == -ESRCH)
        return fail(error, -ESRCH, "process %d (%s) has exited, and is a zombie; give a live PID",
                    pid, stat.comm);
    return 0;
}

int process_read(int pid, struct process *process, struct ebprof_error *error) {
    *process = (struct process){0};
    int entry = procfs_entry(pid);
    if (entry < 0)
        return explain_failure(pid, entry, error);
    int result = check_kind(pid, entry, error);
    if (result < 0)
        return result;
    result = read_steadily(pid, entry, process);
    if (result < 0) {
        process_clear(process);
        return explain_failure(pid, result, error);
    }
    drop_plain_memory(process);
    read_restrictions(entry, process);
    return 0;
}

void process_clear(struct process *process) {
    list_each (mapping, &process->mappings)
        free(mapping->path);
    list_free(&process->mappings);
    free(process->executable);
    memset(process, 0, sizeof *process);
}

int process_live_entry(int pid) {
    struct thread_status status;
    int entry = procfs_entry(pid);
    return entry < 0 ? entry : find_live_thread(entry, &status);
}

static bool read_through_proc(int entry, struct run_address address, void *buffer, size_t size) {
    char path[PROCFS_PATH_SIZE];
    int fd = open(procfs_path(path, entry, "mem"), O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return false;
    bool whole = pread(fd, buffer, size, (off_t)address.value) == (ssize_t)size;
    close(fd);
    return whole;
}

bool process_read_memory(const struct process *process, struct run_address address, void *buffer,
                         size_t size) {
    if (process->pid == 0)
        return false;
    // NOLINTNEXTLINE(performance-no-int-to-ptr): an address in another process.
    struct iovec local = {buffer, size}, remote = {(void *)address.value, size};
    ssize_t count = process_vm_readv(process->live_thread, &local, 1, &remote, 1, 0);
    if (count >= 0 || errno == EFAULT)
        return count == (ssize_t)size;
    // The thread has gone, or a sandbox refuses the call.
    int entry = process_live_entry(process->pid);
    return entry > 0 && read_through_proc(entry, address, buffer, size);
}

int process_poll(int pid, struct process_poll *polled) {
    struct thread_status status;
    int entry = procfs_entry(pid);
    int thread = entry < 0 ? entry : find_live_thread(entry, &status);
    if (thread < 0)
        return thread;
    *polled = (struct process_poll){.code_pages = status.code_pages,
                                    .main_thread_gone = thread != entry,
                                    .seccomp = status.seccomp,
                                    .cet_shadow_stack = status.cet_shadow_stack,
                                    .tracer = status.tracer};
    return 0;
}

bool process_has_ended(int pid) {
    struct thread_status status;
    int entry = procfs_entry(pid);
    int result = entry < 0 ? entry : procfs_status(entry, &status);
    return result < 0 ? result == -ESRCH : status.is_last_zombie;
}

uint64_t process_cpu_ns(int pid) {
    clockid_t clock;
    return clock_getcpuclockid(pid, &clock) == 0 ? clock_read_ns(clock) : 0;
}
