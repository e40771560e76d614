#include "kernel/sampler.h"

#include <linux/perf_event.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/counter.h"
#include "base/error.h"
#include "base/list.h"
#include "kernel/skeleton.h"

enum { MAX_THREAD_EVENTS = 8192 };

// Either `thread` or `cpu` is -1, for any.
static int add_event(struct sampler *sampler, int program, struct cpu_clocks clocks, int thread,
                     int cpu) {
    struct perf_event_attr attributes = {.size = sizeof attributes,
                                         .type = PERF_TYPE_SOFTWARE,
                                         .config = PERF_COUNT_SW_CPU_CLOCK,
                                         .sample_period = clocks.period_ns,
                                         .exclude_idle = true,
                                         .inherit = thread >= 0,
                                         .inherit_thread = thread >= 0 && !clocks.follows_children};
    int event =
        (int)syscall(SYS_perf_event_open, &attributes, thread, cpu, -1, PERF_FLAG_FD_CLOEXEC);
    if (event < 0)
        return -errno;
    if (ioctl(event, PERF_EVENT_IOC_SET_BPF, program) == 0 && list_push(sampler, event))
        return 0;
    int status = -errno;
    close(event);
    return status;
}

// An event for each thread leaves the rest of the machine alone. Where that takes too many
// descriptors, there is one for each CPU, and the program picks out the targets. Threads exit and
// CPUs go offline, so a failure counts only when nothing at all can be sampled.
static int add_events(struct sampler *sampler, const struct bpf_program *program,
                      struct cpu_clocks clocks, const int *threads, size_t thread_count) {
    struct rlimit files = {0};
    getrlimit(RLIMIT_NOFILE, &files);
    bool by_cpu =
        clocks.by_cpu || thread_count > counter_min(files.rlim_cur / 2, MAX_THREAD_EVENTS);
    int count = by_cpu ? libbpf_num_possible_cpus() : (int)thread_count;
    int cause = -ESRCH;
    for (int i = 0; i < count; i++) {
        int status = add_event(sampler, bpf_program__fd(program), clocks, by_cpu ? -1 : threads[i],
                               by_cpu ? i : -1);
        cause = status < 0 && cause == -ESRCH ? status : cause;
    }
    return sampler->count ? 0 : cause;
}

int sampler_open(struct sampler *sampler, const struct programs *programs, struct cpu_clocks clocks,
                 const int *threads, size_t thread_count, struct ebprof_error *error) {
    int cause =
        add_events(sampler, programs->skeleton->progs.on_cpu_clock, clocks, threads, thread_count);
    if (cause == 0 || cause == -ESRCH)
        return 0;
    return fail(error, cause,
                "cannot sample the CPU (perf_event_open: %s); run as root, or with CAP_PERFMON and "
                "the sysctl kernel.perf_event_paranoid at 2 or less",
                strerror(-cause));
}

void sampler_close(struct sampler *sampler) {
    list_each (event, sampler)
        close(*event);
    list_free(sampler);
}
