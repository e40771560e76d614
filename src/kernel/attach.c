#include "kernel/attach.h"

#include <stdio.h>
#include <string.h>

#include "base/error.h"
#include "kernel/link.h"
#include "kernel/shelter.h"
#include "kernel/skeleton.h"

struct order {
    const struct programs *programs;
    const struct attachment *attachment;
};

static int create_link(const void *order) {
    const struct programs *programs = ((const struct order *)order)->programs;
    const struct attachment *attachment = ((const struct order *)order)->attachment;
    // This names the very file that was opened, in whichever mount namespace it lies.
    char path[32];
    snprintf(path, sizeof path, "/proc/self/fd/%d", attachment->file);
    bool on_return = attachment->handler == HANDLER_RETURN;
    bool session = attachment->handler == HANDLER_SESSION;
    int program = session     ? programs->on_session
                  : on_return ? programs->on_return
                              : programs->on_probe;
    if (!programs->features.multi_links)
        return perf_link_create(program, path, attachment->offsets[0],
                                attachment->semaphores ? attachment->semaphores[0] : 0,
                                attachment->cookies[0], attachment->pid, on_return);
    struct multi_request request = {program,
                                    session ? ATTACH_UPROBE_SESSION : ATTACH_UPROBE_MULTI,
                                    path,
                                    attachment->offsets,
                                    attachment->cookies,
                                    attachment->count,
                                    attachment->pid,
                                    on_return,
                                    attachment->semaphores};
    return multi_link_create(&request);
}

int attach(const struct programs *programs, const struct attachment *attachment) {
    return shelter_run(create_link, &(struct order){programs, attachment});
}

int fail_attach(struct ebprof_error *error, int status, const char *path) {
    const char *advice = "run `ebprof doctor`";
    if (status == -EPERM || status == -EACCES)
        advice = "run ebprof as root, or give it CAP_SYS_ADMIN";
    else if (status == -EMFILE || status == -ENFILE)
        advice = "this kernel takes a descriptor for each probe: raise `ulimit -n`, or name fewer "
                 "functions";
    else if (status == -EIO)
        advice = "its file system does not support probes: run the program from another";
    return fail(error, status, "cannot attach probes to %s (%s); %s", path, strerror(-status),
                advice);
}
