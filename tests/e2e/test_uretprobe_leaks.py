"""A uretprobe reaches every process that traps at its instruction, whatever its link's PID filter."""

import signal

from harness import Case, build, guests_too, needs_privilege, wait_until, x86_only


@needs_privilege
class SharedFiles(Case):
    def start_host(self, *words):
        sorter = build("hazards/sorter.c", flags="-shared -fPIC -O2", name="libsorter.so")
        thrower = build("hazards/sorter_thrower.cc", flags="-shared -fPIC -O2")
        return self.start(build("hazards/sorter_host.c"), sorter, thrower, *words)

    @guests_too
    def test_a_forked_child_may_load_code_that_throws(self):
        target = self.start_host("fork")
        profiler = self.attach("-p", target.pid, "-f", "sort_pair")
        target.send()
        self.finish(target)
        self.assertCounts(profiler.report(), "sort_pair", calls=5)

    @guests_too
    def test_one_of_two_targets_may_load_code_that_throws(self):
        idle, target = self.start_host(), self.start_host()
        profiler = self.attach("-p", f"{idle.pid},{target.pid}", "-f", "sort_pair")
        self.finish(target)
        self.assertCounts(profiler.stop(), "sort_pair", calls=5, unfinished=1)

    def test_another_profilers_uretprobe_does_not_reach_a_target_that_throws(self):
        plain, target = self.start_host(), self.start_host("early")
        profiler = self.attach("-p", target.pid, "-f", "sort_pair")
        self.attach("-p", plain.pid, "-f", "sort_pair", "--returns", "trampoline")
        self.finish(target)
        self.assertCounts(profiler.report(), "sort_pair", calls=5, unfinished=1)


@needs_privilege
class Commands(Case):
    def check(self, source, calls):
        profiler = self.launch("-f", "work", "--", build(source))
        self.assertCounts(profiler.report(), "work", calls=calls)
        self.assertEqual(profiler.stdout, "ok\n")

    @guests_too
    def test_probes_outlast_an_exec_by_another_thread(self):
        self.check("hazards/thread_exec.c", 110)

    @x86_only
    def test_tracing_does_not_interrupt_a_wait(self):
        self.check("hazards/ignored_signal.c", 1)


@needs_privilege
class Placement(Case):
    def check_no_uretprobe(self, program, *names):
        report = self.profile(program, "-f", ",".join(names))
        for name in names:
            self.assertEqual(report.entries(name), 10)
            self.assertNotIn("trampoline", report.row(name)["method"])

    def test_no_uretprobe_where_sp_is_not_at_the_return_address(self):
        self.check_no_uretprobe(build("hazards/odd_tails.c"), "pops_return", "hides_frame")

    def test_no_uretprobe_at_a_jump_that_may_lead_to_dlsym(self):
        self.check_no_uretprobe(build("hazards/odd_tails.c", flags="-O2 -DLOOKUP"), "look_up")

    def test_a_child_may_run_a_probed_function_on_its_signal_stack(self):
        report = self.profile(build("hazards/child_signal_stack.c"), "-f", "work")
        self.assertCounts(report, "work", calls=2)

    def test_probes_come_back_after_a_pause_without_the_main_thread(self):
        target = self.start(self.private_copy(build("hazards/main_leaves.c")))
        profiler = self.attach("-p", target.pid, "-f", "work", "--paused")
        wait_until(lambda: not target.breakpoints(), "the probes to come out")
        target.send()
        target.wait_for_stderr("main_left")
        profiler.signal(signal.SIGUSR1)
        profiler.wait_for_stderr("resumed")
        self.finish(target)
        self.assertCounts(profiler.report(), "work", calls=100)


@needs_privilege
class PlainC(Case):
    def check(self, scene, function):
        report = self.profile(build("hazards/sees_its_stack.c", flags=f"-O2 -D{scene}"), "-f", function)
        self.assertEqual(report.entries(function.removeprefix("libc:")), 1)

    def test_a_backtrace_from_far_below_is_whole(self):
        self.check("LOG", "work")

    def test_a_crash_handlers_backtrace_is_whole(self):
        self.check("CRASH", "work")

    def test_a_cancelled_thread_unlocks_its_stream(self):
        self.check("CANCEL", "libc:__uflow")
