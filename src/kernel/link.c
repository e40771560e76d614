#include "kernel/link.h"

#include <bpf/bpf.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/perf_event.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

// BPF_LINK_CREATE's argument for a uprobe_multi link, which Debian 12's headers predate.
struct multi_attributes {
    uint32_t program, target, attach_type, link_flags;
    uint64_t path, offsets, counter_offsets, cookies;
    uint32_t count, flags, pid, padding;
};

enum { MULTI_ON_RETURN = 1, PERF_ON_RETURN = 1, PERF_SEMAPHORE_SHIFT = 32 };

int multi_link_create(const struct multi_request *request) {
    struct multi_attributes attributes = {
        .program = (uint32_t)request->program,
        .attach_type = (uint32_t)request->attach_type,
        .path = (uintptr_t)request->path,
        .offsets = (uintptr_t)request->offsets,
        .counter_offsets = (uintptr_t)request->semaphores,
        .cookies = (uintptr_t)request->cookies,
        .count = (uint32_t)request->count,
        .flags = request->on_return ? MULTI_ON_RETURN : 0,
        .pid = (uint32_t)request->pid,
    };
    long link = syscall(SYS_bpf, BPF_LINK_CREATE, &attributes, sizeof attributes);
    return link < 0 ? -errno : (int)link;
}

static int uprobe_event_type(void) {
    char text[16] = "";
    int file = open("/sys/bus/event_source/devices/uprobe/type", O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return -EOPNOTSUPP;
    ssize_t length = read(file, text, sizeof text - 1);
    close(file);
    return length > 0 ? (int)strtol(text, NULL, 10) : -EOPNOTSUPP;
}

int perf_link_create(int program, const char *path, uint64_t offset, uint64_t semaphore,
                     uint64_t cookie, int pid, bool on_return) {
    int type = uprobe_event_type();
    if (type < 0)
        return type;
    struct perf_event_attr attributes = {
        .size = sizeof attributes,
        .type = (uint32_t)type,
        .config = semaphore << PERF_SEMAPHORE_SHIFT | (on_return ? PERF_ON_RETURN : 0),
        .uprobe_path = (uintptr_t)path,
        .probe_offset = offset,
        // The program runs whether or not the event counts. One that does not count is never
        // switched in and out with its task, which would cost the target time for each probe.
        .disabled = 1,
    };
    int event = (int)syscall(SYS_perf_event_open, &attributes, pid ? pid : -1, pid ? -1 : 0, -1,
                             PERF_FLAG_FD_CLOEXEC);
    if (event < 0)
        return -errno;
    LIBBPF_OPTS(bpf_link_create_opts, options, .perf_event.bpf_cookie = cookie);
    int link = bpf_link_create(program, event, BPF_PERF_EVENT, &options);
    close(event);
    return link;
}
