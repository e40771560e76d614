#include "kernel/shelter.h"

#include <errno.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "base/helper.h"

struct job {
    int (*work)(const void *);
    const void *argument;
    int result;
};

// Out of reach of `kill -9 -GROUP` and `pkill -9 ebprof`.
static int work_apart(void *context) {
    struct job *job = context;
    setpgid(0, 0);
    prctl(PR_SET_NAME, "uprobe-helper");
    job->result = job->work(job->argument);
    return 0;
}

int shelter_run(int (*work)(const void *), const void *argument) {
    struct job job = {work, argument, -EINTR};
    int status = helper_run(work_apart, &job);
    // At a limit on processes the probes must still come out.
    return status == 0 || status == -EINTR ? job.result : work(argument);
}

static int close_link(const void *link) {
    return close(*(const int *)link);
}

void shelter_close(int link) {
    shelter_run(close_link, &link);
}
