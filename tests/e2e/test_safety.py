"""The target and its neighbours are unharmed, whatever happens to ebprof."""

import os
import random
import signal
import time
from pathlib import Path

from harness import build, generated, guests_too, needs_privilege, wait_until
from harness_truth import SAFE_RETURNS, TruthCase


@needs_privilege
class Neighbours(TruthCase):
    @guests_too
    def test_other_processes_of_the_file_are_not_touched(self):
        program = build("hazards/throw.cc")
        target, earlier = self.start(program), self.start(program)
        profiler = self.attach("-p", target.pid, "-f", "work")
        later = self.start(program)
        self.assertEqual(
            [each for each in (target, earlier, later) if each.breakpoints()], [target]
        )
        for process in earlier, later, target:
            self.finish(process)
        self.assertCounts(profiler.report(), "work", calls=50, unfinished=50)

    def test_a_trampoline_spares_a_bystander_that_it_would_kill(self):
        host = build("hazards/late_host.c", "hazards/relay.c")
        library = build("hazards/late_thrower.cc", flags="-shared -fPIC", name="libthrower.so")
        target = self.start(host, library)
        profiler = self.attach("-p", target.pid, "-f", "relay", "--returns", "trampoline")
        self.finish(self.start(host, library))
        self.assertCounts(profiler.stop(), "relay", calls=0)

    @guests_too
    def test_a_forked_child_may_do_what_its_parent_never_does(self):
        host = build("hazards/late_host.c", "hazards/relay.c")
        sources = "hazards/late_thrower.cc", "hazards/late_switcher.c"
        for library in [build(source, flags="-shared -fPIC") for source in sources]:
            with self.subTest(library=library.name):
                report = self.observe([host, "hot", "fork", library], "-f", "relay")
                self.assertCounts(report, "relay", calls=report.told["hot_calls"] + 10)

    def test_forked_children_under_a_launched_command_are_not_counted(self):
        profiler = self.launch("-f", "work", "--", build("hazards/leave.c"), "fork")
        profiler.send(last=True)
        self.assertCounts(profiler.report(), "work", calls=20)
        self.assertEqual(profiler.stdout, "ok\n")

    @guests_too
    def test_two_profilers_on_one_process(self):
        program = build("rounds.c")
        target = self.start(program)
        first, second = (
            self.attach("-p", target.pid, "-f", "work,part", "--returns", returns)
            for returns in SAFE_RETURNS
        )
        third = self.attach("-p", target.pid, "-f", "work,part")
        target.send()
        target.wait_for_stdout("done")
        self.assertCounts(first.stop(), "work", calls=100)
        self.finish(target, "done\ndone\n")
        for report in second.report(), third.report():
            self.assertCounts(report, "work", calls=200)
            self.assertCounts(report, "part", calls=200)

    def test_two_profilers_on_two_processes_of_one_file(self):
        targets = [self.start(build("hazards/threads.c")) for _ in range(2)]
        profilers = [self.attach("-p", target.pid, "-f", "work") for target in targets]
        for target in targets:
            self.finish(target)
        for profiler in profilers:
            self.assertCounts(profiler.report(), "work", calls=400)


@needs_privilege
class Sandboxes(TruthCase):
    @guests_too
    def test_seccomp(self):
        for when in "early", "late":
            with self.subTest(when=when):
                report = self.observe([build("hazards/sandbox.c"), when], "-f", "work")
                self.assertCounts(report, "work", calls=100)


@needs_privilege
class MidCall(TruthCase):
    def test_attaching_and_leaving_during_calls(self):
        for returns in SAFE_RETURNS:
            with self.subTest(returns=returns):
                target = self.start(build("hazards/midcall.c"), "again")
                profiler = self.attach("-p", target.pid, "-f", "work", "--returns", returns)
                target.send()
                target.wait_for_stderr("waiting")
                target.wait_for_read()
                report = profiler.stop()
                self.assertFalse(target.breakpoints())
                self.finish(target)
                self.assertCounts(report, "work", calls=100, unfinished=1)
                self.assertConsistent(report)

    def test_attaching_under_load(self):
        target = self.start(build("busy.c"))
        target.send()
        for returns in SAFE_RETURNS:
            arguments = "-f", "work,part", "--returns", returns, "-d", "200ms"
            report = self.attach("-p", target.pid, *arguments).report()
            self.assertConsistent(report)
            self.assertGreater(report.row("work")["calls"], 0)
            # Each of the two threads may be inside a call at either end of the run.
            self.assertAlmostEqual(report.entries("work"), report.entries("part"), delta=2)
            self.assertLessEqual(report.row("work")["unfinished"], 2)
        self.finish(target)


@needs_privilege
class Killed(TruthCase):
    def test_at_random_moments(self):
        chance = random.Random(1)
        for cc in "gcc", "g++":
            target = self.start(build("busy.c", cc=cc))
            target.send()
            start = time.monotonic()
            profiler = self.attach("-p", target.pid, "-f", "work,part")
            start_up = time.monotonic() - start
            for attempt in range(6):
                if attempt % 2:
                    profiler.signal(signal.SIGINT)  # So that the blow lands while it detaches.
                    time.sleep(chance.uniform(0, 0.02))
                profiler.signal(signal.SIGKILL)
                profiler.wait()
                profiler = self.launch("-p", target.pid, "-f", "work,part")
                time.sleep(chance.uniform(0, 1.5 * start_up))
            profiler.signal(signal.SIGKILL)
            wait_until(lambda: not target.breakpoints(), "the breakpoints to go")
            self.finish(target)

    def kill_once_the_code_changes(self, target, profiler, start=lambda: None):
        """With no pause, so that the kernel is still writing the other breakpoints."""
        mappings = Path(f"/proc/{target.pid}/maps").read_text().splitlines()
        span = next(line.split()[0] for line in mappings if " r-xp " in line)
        first, end = (int(address, 16) for address in span.split("-"))
        with open(f"/proc/{target.pid}/mem", "rb", buffering=0) as memory:
            before = os.pread(memory.fileno(), end - first, first)
            start()
            while os.pread(memory.fileno(), end - first, first) == before:
                self.assertIsNone(profiler.returncode, profiler)
        os.killpg(profiler.pid, signal.SIGKILL)
        profiler.wait()

    def test_while_the_kernel_places_or_removes_breakpoints(self):
        source = "".join(f"int add{i}(int *v) {{ return *v += {i}; }}\n" for i in range(1000))
        target = self.start(self.private_copy(build("rounds.c", generated("adders.c", source))))
        arguments = "-p", target.pid, "-f", "add*"
        self.kill_once_the_code_changes(target, self.launch(*arguments))
        wait_until(lambda: not target.breakpoints(), "the breakpoints to go after an attach")
        profiler = self.attach(*arguments)
        self.kill_once_the_code_changes(target, profiler, lambda: profiler.signal(signal.SIGINT))
        wait_until(lambda: not target.breakpoints(), "the breakpoints to go after a detach")

    @guests_too
    def test_inside_a_call_that_returns_or_throws_later(self):
        for cc in "gcc", "g++":
            with self.subTest(cc=cc):
                target = self.start(build("hazards/outlive.c", cc=cc))
                profiler = self.attach("-p", target.pid, "-f", "work")
                target.send()
                target.wait_for_stderr("inside")
                profiler.signal(signal.SIGKILL)
                profiler.wait()
                self.finish(target)

    def test_a_launched_command_runs_on(self):
        profiler = self.attach("-f", "work", "--", build("rounds.c"))
        profiler.send()
        profiler.wait_for_stdout("done")
        profiler.signal(signal.SIGKILL)
        profiler.wait()
        profiler.send(last=True)
        wait_until(lambda: profiler.stdout == "done\ndone\n", "the command's second round")


@needs_privilege
class Returns(TruthCase):
    def test_each_way_counts_alike_on_plain_c(self):
        for returns in *SAFE_RETURNS, "trampoline":
            with self.subTest(returns=returns):
                report = self.observe(build("sleeper.c"), "-f", "outer,inner", "--returns", returns)
                self.assertCounts(report, "outer", calls=20)
                self.assertEachLasts(report, "outer", ms=3)
                self.assertWithinOwnClock(report, "outer")

    def test_trampoline_on_an_unsafe_target_warns_first(self):
        for source, name in ("hazards/throw.cc", "work"), ("hazards/coro.c", "work"):
            with self.subTest(source=source):
                target = self.start(build(source))
                profiler = self.attach("-p", target.pid, "-f", name, "--returns", "trampoline")
                self.assertRegex(profiler.stderr, r"(?is)warning.*trampoline.*ebprof: attached")
                profiler.stop()
                self.finish(target)

    def test_plain_c_keeps_the_cheap_path(self):
        names = "push_first", "endbr_first", "test_first", "reads_memory"
        target = self.start(build("cost.c"), "push_first")
        report = self.attach("-p", target.pid, "-f", ",".join(names)).stop()
        for name in names:
            self.assertRegex(report.row(name)["method"], "^cheap:")

    def test_the_benchmarks_timed_call_takes_two_probes(self):
        target = self.start(build("cost.c"), "reads_memory")
        self.attach("-p", target.pid, "-f", "reads_memory")
        self.assertEqual(len(target.breakpoints()), 2)


@needs_privilege
class Doctor(TruthCase):
    @guests_too
    def test_says_what_probes_cost_here(self):
        self.assertRegex(self.ebprof("doctor").stdout, r"\d ?(ns|us|µs|ms)\b")
