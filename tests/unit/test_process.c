#include "unit.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/text.h"
#include "target/maps.h"
#include "target/process_scan.h"
#include "target/procfs.h"

static struct process parse(const char *maps, struct maps_summary *summary) {
    struct process process = {0};
    char *text = strdup(maps);
    assert_true(maps_parse(text, &process, summary));
    free(text);
    return process;
}

static void maps_give_the_executable_mappings_of_files(void **state) {
    (void)state;
    struct maps_summary summary;
    struct process process =
        parse("1000-2000 r--p 00000000 fe:01 7   /bin/a\n"
              "2000-4000 r-xp 00001000 fe:01 7   /odd name\\012\x1b (deleted)\n"
              "5000-6000 r-xs 00000000 fe:01 8   /shared\n"
              "7000-8000 r-xp 00000000 00:00 0   [vdso]\n"
              "8000-9000 --xp 00000000 00:00 0   [uprobes]\n"
              "9000-a000 r-xp 00000000 00:00 0   [uprobes-trampoline]\n"
              "ffffffffff600000-ffffffffff601000 --xp 00000000 00:00 0   [vsyscall]\n",
              &summary);
    assert_int_equal(process.mappings.count, 2);
    const struct mapping *mapping = process.mappings.items;
    assert_string_equal(mapping->path, "/odd name\n\x1b");
    assert_int_equal(mapping->offset.value, 0x1000);
    assert_true(mapping->probeable && mapping->deleted && !mapping[1].probeable);
    assert_int_equal(process.vdso_start.value, 0x7000);
    assert_int_equal(summary.uprobe_pages, 1);
    assert_int_equal(summary.highest_address, 0xa000);
    assert_false(process.generated_code);
    process_clear(&process);
}

static void executable_stacks_are_not_generated_code(void **state) {
    (void)state;
    struct maps_summary summary;
#define GUARDED "1000-2000 ---p 00000000 00:00 0 \n2000-9000 rwxp 00000000 00:00 0 \n"
    assert_false(
        parse(GUARDED "a000-b000 rwxp 00000000 00:00 0 [stack]\n", &summary).generated_code);
    assert_true(
        parse(GUARDED "a000-b000 rw-p 00000000 00:00 0 [stack]\n", &summary).generated_code);
    assert_true(parse("2000-9000 r-xp 00000000 00:00 0 \n", &summary).generated_code);
}

static void a_name_cannot_forge_the_fields_after_it(void **state) {
    (void)state;
    struct process_stat stat;
    assert_true(procfs_parse_stat("9 (a) S 1 \n(b) R 42 9 9 0 -1 64 0 0 0 0 3 4 0", &stat));
    assert_string_equal(stat.comm, "a) S 1 \n(b");
    assert_int_equal(stat.parent, 42);
    assert_false(stat.kernel_thread);
    assert_int_equal(stat.cpu_ticks, 3 + 4);
}

static int child;

// Returns once the child has run `prepare` and stopped itself.
static void start_child(void (*prepare)(void)) {
    child = fork();
    if (child == 0) {
        setpgid(0, 0);
        prepare();
        raise(SIGSTOP);
        _exit(0);
    }
    assert_int_equal(waitpid(child, NULL, WUNTRACED), child);
}

static int end_child(void **state) {
    (void)state;
    kill(-child, SIGKILL);
    return waitpid(child, NULL, 0) != child;
}

static int marker;

static void *stop_once_alone(void *unused) {
    struct process_poll polled;
    while (process_poll(getpid(), &polled) == 0 && !polled.main_thread_gone)
        usleep(1000);
    raise(SIGSTOP);
    return unused;
}

static void lose_main_thread(void) {
    pthread_t thread;
    marker = 77;
    prctl(PR_SET_NAME, "a)\nVmExe: 1");
    pthread_create(&thread, NULL, stop_once_alone, NULL);
    syscall(SYS_exit, 0);
}

static void a_process_is_read_after_its_main_thread_has_exited(void **state) {
    (void)state;
    start_child(lose_main_thread);
    struct process process;
    struct process_poll polled;
    assert_int_equal(process_read(child, &process, NULL), 0);
    assert_string_equal(process.comm, "a)\nVmExe: 1");
    assert_true(text_ends_with(process.executable, "/test_process"));
    assert_string_equal(process.mappings.items->path, process.executable);
    assert_int_equal(process_poll(child, &polled), 0);
    assert_false(process_has_ended(child));
    assert_true(polled.main_thread_gone);

    uint64_t bytes = process.vdso_end.value - process.vdso_start.value;
    list_each (mapping, &process.mappings)
        bytes += mapping->end.value - mapping->start.value;
    assert_int_equal(process.code_pages * 4096, bytes);

    int value = 0, fd = process_open_mapping(&process, process.mappings.items, NULL);
    assert_true(fd >= 0);
    close(fd);
    assert_true(process_read_memory(&process, (struct run_address){(uintptr_t)&marker}, &value,
                                    sizeof value));
    assert_int_equal(value, 77);

    struct process thread;
    struct ebprof_error error;
    assert_int_equal(process_read(process.live_thread, &thread, &error), -EINVAL);
    assert_non_null(strstr(error.message, "is a thread of process"));
    process_clear(&process);
}

static void map_generated_code(void) {
    int fd = memfd_create("jit", 0);
    if (ftruncate(fd, 4096) < 0 || mmap(NULL, 4096, PROT_EXEC, MAP_SHARED, fd, 0) == MAP_FAILED)
        _exit(1);
}

static void a_memfd_of_plain_code_is_generated_code(void **state) {
    (void)state;
    start_child(map_generated_code);
    struct process process;
    assert_int_equal(process_read(child, &process, NULL), 0);
    assert_true(process.generated_code);
    list_each (mapping, &process.mappings)
        assert_null(strstr(mapping->path, "memfd"));
    process_clear(&process);
}

static void a_zombie_and_a_reaped_process_are_refused(void **state) {
    (void)state;
    int pid = fork();
    if (pid == 0)
        _exit(0);
    siginfo_t info;
    struct process process;
    struct process_poll polled;
    struct ebprof_error error;
    assert_int_equal(waitid(P_PID, pid, &info, WEXITED | WNOWAIT), 0);
    assert_int_equal(process_read(pid, &process, &error), -ESRCH);
    assert_non_null(strstr(error.message, "zombie"));
    assert_int_equal(process_poll(pid, &polled), -ESRCH);
    assert_true(process_has_ended(pid));
    waitpid(pid, NULL, 0);
    assert_true(process_has_ended(pid));
    assert_int_equal(process_read(pid, &process, &error), -ESRCH);
    assert_non_null(strstr(error.message, "no such process"));
    assert_int_equal(process_cpu_ns(pid), 0);
}

static char family_name[32];

static void start_family(void) {
    prctl(PR_SET_NAME, family_name);
    for (int generation = 0; generation < 2; generation++) {
        int pid = fork();
        if (pid != 0) {
            waitpid(pid, NULL, WUNTRACED);
            return;
        }
    }
}

static void a_scan_finds_processes_by_name_and_descent(void **state) {
    (void)state;
    snprintf(family_name, sizeof family_name, "%07d-family-long-name", getpid());
    start_child(start_family);
    struct pids named = {0}, descendants = {0}, threads = {0};
    assert_int_equal(scan_processes(NULL, family_name, &named), 0);
    assert_int_equal(named.count, 3);
    assert_int_equal(scan_descendants(child, &descendants), 0);
    assert_int_equal(descendants.count, 2);
    assert_int_equal(scan_threads(child, &threads), 0);
    assert_int_equal(threads.count, 1);
    list_free(&named);
    list_free(&descendants);
    list_free(&threads);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(maps_give_the_executable_mappings_of_files),
        cmocka_unit_test(executable_stacks_are_not_generated_code),
        cmocka_unit_test(a_name_cannot_forge_the_fields_after_it),
        cmocka_unit_test_teardown(a_process_is_read_after_its_main_thread_has_exited, end_child),
        cmocka_unit_test_teardown(a_memfd_of_plain_code_is_generated_code, end_child),
        cmocka_unit_test(a_zombie_and_a_reaped_process_are_refused),
        cmocka_unit_test_teardown(a_scan_finds_processes_by_name_and_descent, end_child),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
