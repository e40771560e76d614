#include <errno.h>
#include <stdio.h>
#include <unistd.h>

#include "base/counter.h"
#include "target/process_scan.h"
#include "target/procfs.h"

enum { WATCH_MICROSECONDS = 100000 };

struct thread {
    int entry;
    uint64_t ticks, recent_ticks;
};
struct threads {
    struct thread *items;
    size_t count;
};

static bool add_threads(int pid, struct threads *threads) {
    DIR *listing = procfs_open_threads(procfs_entry(pid));
    if (!listing)
        return true;
    bool done = true;
    for (int entry; done && (entry = procfs_next_entry(listing));)
        done = list_push(threads, (struct thread){.entry = entry});
    closedir(listing);
    return done;
}

static void read_ticks(struct threads *threads) {
    list_each (thread, threads) {
        char name[32], *text;
        struct process_stat stat;
        // Outside "task", the times are those of the whole process.
        snprintf(name, sizeof name, "task/%d/stat", thread->entry);
        procfs_read(thread->entry, name, &text);
        thread->recent_ticks = procfs_parse_stat(text, &stat) ? stat.cpu_ticks - thread->ticks : 0;
        thread->ticks = stat.cpu_ticks;
        free(text);
    }
}

static int busiest_first(const void *left, const void *right) {
    const struct thread *a = left, *b = right;
    return ORDER_OF(b->recent_ticks, a->recent_ticks) ?: ORDER_OF(b->ticks, a->ticks);
}

int scan_busiest_threads(const struct pids *processes, size_t limit, struct pids *threads) {
    struct threads all = {0};
    bool done = true;
    list_each (pid, processes)
        done = done && add_threads(*pid, &all);
    if (done && all.count > limit) {
        read_ticks(&all);
        usleep(WATCH_MICROSECONDS);
        read_ticks(&all);
        list_sort(&all, busiest_first);
        all.count = limit;
    }
    list_each (thread, &all) {
        int tid = procfs_pid(thread->entry);
        done = done && (tid == 0 || list_push(threads, tid));
    }
    list_free(&all);
    return done ? 0 : -ENOMEM;
}

int scan_threads(int pid, struct pids *threads) {
    return scan_busiest_threads(&(struct pids){&pid, 1}, SIZE_MAX, threads);
}
