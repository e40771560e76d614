#include "kernel/features.h"

#include <bpf/bpf.h>
#include <linux/capability.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "arch/instruction.h"
#include "base/error.h"
#include "kernel/link.h"

bool has_capability(int capability) {
    struct __user_cap_header_struct header = {_LINUX_CAPABILITY_VERSION_3, 0};
    struct __user_cap_data_struct sets[2] = {0};
    return syscall(SYS_capget, &header, sets) == 0 &&
           (sets[capability / 32].effective >> (capability % 32) & 1);
}

// The one fact that is taken from the version: a trial would need a process to sacrifice.
bool release_blocks_uretprobes(const char *release) {
    char *rest;
    unsigned long major = strtoul(release, &rest, 10);
    unsigned long minor = *rest == '.' ? strtoul(rest + 1, &rest, 10) : 0;
    unsigned long patch = *rest == '.' ? strtoul(rest + 1, &rest, 10) : 0;
    return major == 6 && (minor == 11 || (minor == 12 && patch < 14) || minor == 13);
}

static int load_empty_program(int attach_type) {
    const struct bpf_insn code[] = {{.code = BPF_ALU64 | BPF_MOV | BPF_K},
                                    {.code = BPF_JMP | BPF_EXIT}};
    LIBBPF_OPTS(bpf_prog_load_opts, options, .expected_attach_type = attach_type);
    return bpf_prog_load(BPF_PROG_TYPE_KPROBE, "ebprof_trial", "Dual MIT/GPL", code, 2, &options);
}

// A kernel that knows this kind of link gets as far as refusing a directory. One that also has the
// fix for threads refuses a negative PID before that.
static bool has_links(int attach_type) {
    int program = load_empty_program(attach_type);
    if (program < 0)
        return false;
    uint64_t offset = 0;
    struct multi_request request = {program, attach_type, "/", &offset, NULL, 1, 0, false};
    bool known = multi_link_create(&request) == -EBADF;
    request.pid = -1;
    bool filters_threads = known && multi_link_create(&request) == -EINVAL;
    close(program);
    return filters_threads;
}

// Older kernels refuse a program that stores to its context. This one is never attached.
static bool can_write_registers(void) {
    const struct bpf_insn code[] = {
        {.code = BPF_ALU64 | BPF_MOV | BPF_K},
        {.code = BPF_STX | BPF_MEM | BPF_DW, .dst_reg = BPF_REG_1, .off = (SAVED_IP - 1) * 8},
        {.code = BPF_JMP | BPF_EXIT}};
    LIBBPF_OPTS(bpf_prog_load_opts, options, .expected_attach_type = (int)ATTACH_UPROBE_MULTI,
                .prog_flags = BPF_F_SLEEPABLE);
    int program =
        bpf_prog_load(BPF_PROG_TYPE_KPROBE, "ebprof_trial", "Dual MIT/GPL", code, 3, &options);
    if (program >= 0)
        close(program);
    return program >= 0;
}

// Only where the kernel and the CPU have the feature does this get as far as the bad flag.
static bool has_cet_shadow_stacks(void) {
    enum { NO_SUCH_FLAG = 1 << 30 };
    return syscall(SYS_MAP_SHADOW_STACK, 0, 0, NO_SUCH_FLAG) < 0 && errno == EINVAL;
}

static struct obstacle lack_of_privilege(void) {
    if (has_capability(CAP_SYS_ADMIN))
        return (struct obstacle){
            -EPERM, "no permission to load BPF programs, though running with privilege",
            "a user namespace, a seccomp filter or a security module forbids it. Run ebprof as "
            "root on the host, or in a privileged container"};
    return (struct obstacle){
        -EPERM, "no permission to attach probes",
        "run ebprof as root, with sudo, or give it the capabilities CAP_BPF, CAP_PERFMON and "
        "CAP_SYS_PTRACE (and CAP_SYS_ADMIN before Linux 6.6)"};
}

struct obstacle features_try_kernel(struct features *features) {
    *features = (struct features){0};
    struct utsname system;
    if (uname(&system) == 0)
        features->seccomp_blocks_uretprobes = release_blocks_uretprobes(system.release);

    int program = load_empty_program(0);
    if (program == -EPERM || program == -EACCES)
        return lack_of_privilege();
    if (program < 0) {
        struct obstacle obstacle = {
            .code = program, .remedy = "it needs CONFIG_BPF_EVENTS and CONFIG_UPROBE_EVENTS"};
        snprintf(obstacle.cause, sizeof obstacle.cause, "this kernel cannot load BPF probes (%s)",
                 strerror(-program));
        return obstacle;
    }
    close(program);
    if (access("/sys/kernel/btf/vmlinux", R_OK) != 0)
        return (struct obstacle){
            -ENOENT, "cannot read /sys/kernel/btf/vmlinux",
            "mount /sys, and use a kernel that was built with CONFIG_DEBUG_INFO_BTF"};
    features->cet_shadow_stacks = has_cet_shadow_stacks();
    features->multi_links = has_links(ATTACH_UPROBE_MULTI);
    features->session_probes = features->multi_links && has_links(ATTACH_UPROBE_SESSION);
    features->writes_registers = features->session_probes && can_write_registers();
    return (struct obstacle){0};
}

int features_detect(struct features *features, struct ebprof_error *error) {
    struct obstacle obstacle = features_try_kernel(features);
    return obstacle.code ? fail(error, obstacle.code, "%s: %s", obstacle.cause, obstacle.remedy)
                         : 0;
}
