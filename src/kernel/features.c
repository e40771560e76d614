#include "kernel/features.h"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <linux/capability.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "arch/instruction.h"
#include "base/error.h"
#include "base/list.h"
#include "kernel/link.h"
#include "kernel/seccomp_trial.h"

bool has_capability(int capability) {
    struct __user_cap_header_struct header = {_LINUX_CAPABILITY_VERSION_3, 0};
    struct __user_cap_data_struct sets[2] = {0};
    return syscall(SYS_capget, &header, sets) == 0 &&
           (sets[capability / 32].effective >> (capability % 32) & 1);
}

// Returns a descriptor, or a negative errno.
static int load_trial(const struct bpf_insn *code, size_t count, int attach_type, uint32_t flags) {
    LIBBPF_OPTS(bpf_prog_load_opts, options, .expected_attach_type = attach_type,
                .prog_flags = flags);
    return bpf_prog_load(BPF_PROG_TYPE_KPROBE, "ebprof_trial", "Dual MIT/GPL", code, count,
                         &options);
}

static int load_empty_program(int attach_type, uint32_t flags) {
    const struct bpf_insn code[] = {{.code = BPF_ALU64 | BPF_MOV | BPF_K},
                                    {.code = BPF_JMP | BPF_EXIT}};
    return load_trial(code, COUNT_OF(code), attach_type, flags);
}

// Closes the program.
static bool has_loaded(int program) {
    if (program >= 0)
        close(program);
    return program >= 0;
}

// A kernel that knows this kind of link gets as far as refusing a directory. One that also has the
// fix for threads refuses a negative PID before that.
static bool has_links(int attach_type) {
    int program = load_empty_program(attach_type, 0);
    if (program < 0)
        return false;
    uint64_t offset = 0;
    struct multi_request request = {program, attach_type, "/", &offset, NULL, 1, 0, false, NULL};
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
    return has_loaded(load_trial(code, COUNT_OF(code), ATTACH_UPROBE_MULTI, BPF_F_SLEEPABLE));
}

// For a helper that takes a buffer, its size and an address.
static bool can_read_with(enum bpf_func_id helper) {
    const struct bpf_insn code[] = {
        {.code = BPF_ALU64 | BPF_MOV | BPF_X, .dst_reg = BPF_REG_1, .src_reg = BPF_REG_10},
        {.code = BPF_ALU64 | BPF_ADD, .dst_reg = BPF_REG_1, .imm = -8},
        {.code = BPF_ALU64 | BPF_MOV | BPF_K, .dst_reg = BPF_REG_2, .imm = 8},
        {.code = BPF_ALU64 | BPF_MOV | BPF_K, .dst_reg = BPF_REG_3},
        {.code = BPF_JMP | BPF_CALL, .imm = helper},
        {.code = BPF_JMP | BPF_EXIT}};
    return has_loaded(load_trial(code, COUNT_OF(code), 0, 0));
}

// The two helpers came together, and only a lockdown takes one away. The file that tells of it is
// seldom mounted in a container.
static bool is_locked_down(void) {
    return !can_read_with(BPF_FUNC_probe_read_kernel) && can_read_with(BPF_FUNC_probe_read_user);
}

static void note_missing(struct obstacle *obstacle, const char *feature) {
    size_t used = strlen(obstacle->cause);
    snprintf(obstacle->cause + used, sizeof obstacle->cause - used, "%s%s",
             used ? ", " : "this kernel lacks ", feature);
    obstacle->code = -EOPNOTSUPP;
}

// The newest of what the programs use. Distributions bring these back to kernels with old numbers.
static struct obstacle missing_features(void) {
    static const struct {
        enum bpf_func_id id;
        const char *name;
    } helpers[] = {
        {BPF_FUNC_ringbuf_reserve, "BPF ring buffers"},
        {BPF_FUNC_task_storage_get, "BPF task storage"},
        {BPF_FUNC_get_attach_cookie, "BPF cookies"},
        {BPF_FUNC_for_each_map_elem, "bpf_for_each_map_elem"},
        {BPF_FUNC_task_pt_regs, "bpf_task_pt_regs"},
        {BPF_FUNC_find_vma, "bpf_find_vma"},
        {BPF_FUNC_loop, "bpf_loop"},
    };
    struct obstacle obstacle = {
        .remedy = "use a kernel with all that ebprof needs, such as a distribution's build of "
                  "Linux 6.1 or later, or an older one with those features backported"};
    if (access("/sys/bus/event_source/devices/uprobe", F_OK) != 0)
        note_missing(&obstacle, "uprobes (CONFIG_UPROBE_EVENTS)");
    if (!has_loaded(load_empty_program(0, BPF_F_SLEEPABLE)))
        note_missing(&obstacle, "sleepable uprobe programs");
    for (size_t i = 0; i < COUNT_OF(helpers); i++)
        if (libbpf_probe_bpf_helper(BPF_PROG_TYPE_KPROBE, helpers[i].id, NULL) == 0)
            note_missing(&obstacle, helpers[i].name);
    return obstacle;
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
        "CAP_SYS_PTRACE (and CAP_SYS_ADMIN on a kernel without uprobe_multi links)"};
}

struct obstacle features_try_kernel(struct features *features) {
    *features = (struct features){0};
    int program = load_empty_program(0, 0);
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
    if (is_locked_down())
        return (struct obstacle){
            -EACCES, "the kernel's lockdown forbids BPF programs to read its memory",
            "boot with lockdown=integrity in place of lockdown=confidentiality, or allow that "
            "permission in the security module's policy"};
    if (access("/sys/kernel/btf/vmlinux", R_OK) != 0)
        return (struct obstacle){
            -ENOENT, "cannot read /sys/kernel/btf/vmlinux",
            "mount /sys, and use a kernel that was built with CONFIG_DEBUG_INFO_BTF"};
    features->cet_shadow_stacks = has_cet_shadow_stacks();
    features->multi_links = has_links(ATTACH_UPROBE_MULTI);
    // All that is needed is older than multi links, and all that follows is newer.
    if (!features->multi_links)
        return missing_features();
    features->seccomp_blocks_uretprobes = SYS_URETPROBE >= 0 && seccomp_can_reject(SYS_URETPROBE);
    features->session_probes = has_links(ATTACH_UPROBE_SESSION);
    features->writes_registers =
        !RETURNS_ARE_EMULATED && features->session_probes && can_write_registers();
    return (struct obstacle){0};
}

int features_detect(struct features *features, struct ebprof_error *error) {
    struct obstacle obstacle = features_try_kernel(features);
    return obstacle.code ? fail(error, obstacle.code, "%s: %s", obstacle.cause, obstacle.remedy)
                         : 0;
}
