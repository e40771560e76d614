// Tries each feature on the calling process, and says how to mend what is missing.
#include <linux/capability.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "base/error.h"
#include "inspect/inspect.h"
#include "kernel/calibration.h"

struct doctor {
    ebprof_finding_fn *callback;
    void *context;
    enum ebprof_verdict worst;
};

__attribute__((format(printf, 5, 6))) static void find(struct doctor *doctor,
                                                       enum ebprof_verdict verdict,
                                                       const char *subject, const char *remedy,
                                                       const char *format, ...) {
    char detail[1200];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(detail, sizeof detail, format, arguments);
    va_end(arguments);
    doctor->worst = verdict > doctor->worst ? verdict : doctor->worst;
    doctor->callback(&(struct ebprof_finding){verdict, subject, detail,
                                              verdict == EBPROF_VERDICT_GOOD ? NULL : remedy},
                     doctor->context);
}

static void check(struct doctor *doctor, bool present, const char *subject, const char *with,
                  const char *without, const char *remedy) {
    find(doctor, present ? EBPROF_VERDICT_GOOD : EBPROF_VERDICT_LIMITED, subject, remedy, "%s",
         present ? with : without);
}

static void check_features(struct doctor *doctor, const struct features *features) {
    check(doctor, features->multi_links, "uprobe_multi links",
          "thousands of probes attach and detach at once",
          "each probe is a perf event, and takes about 0.1 s to detach",
          "use a kernel that has them, as Linux 6.6.35, 6.10 and later do");
    check(doctor, features->session_probes, "session probes",
          "a call on a signal stack can go without the trampoline",
          "every call of a function that has the trampoline gets it",
          "use a kernel that has them, as Linux 6.13 and later do");
    // No limit, since busy functions then move to their return sites.
    find(doctor, EBPROF_VERDICT_GOOD, "probes on ret", NULL, "%s",
         RETURNS_ARE_EMULATED ? "are emulated"
         : features->writes_registers
             ? "perform it, and save the step"
             : "are single-stepped; a stock Linux 6.18 or later saves that");
    check(doctor, !features->seccomp_blocks_uretprobes, "seccomp",
          "filters do not disturb the trampoline",
          "a filter can block the trampoline, so targets that may have one get dearer probes",
          "use a kernel that exempts it, as Linux 6.12.14, 6.14 and later do");
    check(doctor, has_capability(CAP_SYS_PTRACE), "other users' processes", "can be read",
          "cannot be read", "run as root, or add CAP_SYS_PTRACE");
    check(doctor, has_capability(CAP_SYS_ADMIN) || has_capability(CAP_CHECKPOINT_RESTORE),
          "deleted and replaced libraries", "can be opened", "cannot be opened",
          "run as root, or add CAP_CHECKPOINT_RESTORE");
    struct rlimit files;
    if (!features->multi_links && getrlimit(RLIMIT_NOFILE, &files) == 0)
        find(doctor, files.rlim_max >= 1 << 16 ? EBPROF_VERDICT_GOOD : EBPROF_VERDICT_LIMITED,
             "descriptors", "raise `ulimit -Hn`", "room for about %llu probes",
             (unsigned long long)files.rlim_max);
}

static void tell_costs(struct doctor *doctor, const struct calibration *calibration) {
    uint32_t emulated = calibration_hit_ns(calibration, TRAP_EMULATED),
             performed = calibration_hit_ns(calibration, TRAP_PERFORMED_RETURN),
             uretprobe = calibration_return_ns(calibration);
    const struct {
        const char *subject, *way;
        uint32_t ns;
    } costs[] = {
        {"cheap path", "an emulated entry and the trampoline", emulated + uretprobe},
        {"emulated exit", "an emulated entry and exit", 2 * emulated},
        {"performed exit", "an emulated entry and a probe that performs ret",
         performed ? emulated + performed : 0},
        {"stepped exit", "an emulated entry and a probe on ret",
         RETURNS_ARE_EMULATED ? 0 : emulated + calibration_hit_ns(calibration, TRAP_RETURN)},
        {"stepped entry", "a single-stepped entry and the trampoline",
         calibration_hit_ns(calibration, TRAP_OTHER) + uretprobe},
    };
    for (size_t i = 0; i < sizeof costs / sizeof costs[0]; i++) {
        char time[32];
        if (costs[i].ns)
            find(doctor, EBPROF_VERDICT_GOOD, costs[i].subject, NULL, "%s a call, with %s",
                 ebprof_format_ns(costs[i].ns, time, sizeof time), costs[i].way);
    }
}

static void try_probes(struct doctor *doctor, const struct features *features) {
    struct ebprof_error error;
    struct programs *programs = NULL;
    struct calibration *calibration = NULL;
    int status = programs_new(features, &programs, &error);
    if (status == 0)
        status = programs_load(
            programs, &(struct program_sizes){CALIBRATION_ROWS_END, 16, .uretprobes = true},
            &error);
    if (status == 0)
        status = calibration_start(programs, &calibration, &error);
    if (status == 0 && !RETURNS_ARE_EMULATED)
        status = calibration_include(calibration, TRAP_RETURN, &error);
    if (status == 0)
        status = calibration_include(calibration, TRAP_OTHER, &error);
    if (status == 0 && features->writes_registers)
        status = calibration_include(calibration, TRAP_PERFORMED_RETURN, &error);
    if (status == 0) {
        calibration_settle(calibration);
        find(doctor, EBPROF_VERDICT_GOOD, "probes", NULL, "the programs load, attach and fire");
        tell_costs(doctor, calibration);
    } else {
        find(doctor, EBPROF_VERDICT_BROKEN, "probes",
             "run as root, on a kernel with CONFIG_UPROBE_EVENTS and CONFIG_BPF_EVENTS", "%s",
             error.message);
    }
    calibration_free(calibration);
    programs_free(programs);
}

enum ebprof_verdict inspect_system(ebprof_finding_fn *callback, void *context) {
    struct doctor doctor = {callback, context, EBPROF_VERDICT_GOOD};
    struct utsname system = {0};
    uname(&system);
    find(&doctor, EBPROF_VERDICT_GOOD, "kernel", NULL, "Linux %s on %s", system.release,
         system.machine);
    struct features features;
    struct obstacle obstacle = features_try_kernel(&features);
    if (obstacle.code) {
        find(&doctor, EBPROF_VERDICT_BROKEN, obstacle.code == -EPERM ? "privilege" : "BPF",
             obstacle.remedy, "%s", obstacle.cause);
        return doctor.worst;
    }
    find(&doctor, EBPROF_VERDICT_GOOD, "privilege", NULL, "user %u may load BPF programs",
         geteuid());
    check_features(&doctor, &features);
    try_probes(&doctor, &features);
    return doctor.worst;
}
