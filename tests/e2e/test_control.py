"""Pausing, resetting, and keeping the probes' cost within a budget."""

import re
import signal
import time

from harness import build, guests_too, needs_privilege, wait_until
from harness_truth import TruthCase


@needs_privilege
class Pauses(TruthCase):
    def command(self, profiler, number, answer):
        """Sends a signal, and waits until ebprof says that it has acted."""
        before = profiler.stderr.count(answer)
        profiler.signal(number)
        profiler.wait_for(lambda: profiler.stderr.count(answer) > before, answer)

    def round(self, target):
        before = target.stdout
        target.send()
        target.wait_for(lambda: target.stdout != before, "a round")

    def test_only_unpaused_calls_and_time_count(self):
        target = self.start(build("rounds.c"))
        profiler = self.attach("-p", target.pid, "-f", "work", "--paused")
        self.round(target)
        time.sleep(0.2)
        start = time.monotonic_ns()
        self.command(profiler, signal.SIGUSR1, "resumed")
        self.round(target)
        self.command(profiler, signal.SIGUSR1, "paused")
        running = time.monotonic_ns() - start
        self.round(target)
        time.sleep(0.2)
        report = profiler.stop()
        self.assertCounts(report, "work", calls=100)
        self.assertLessEqual(report["duration_ns"], running)

    @guests_too
    def test_a_long_pause_takes_the_probes_out(self):
        target = self.start(build("rounds.c"))
        profiler = self.attach("-p", target.pid, "-f", "work")
        self.round(target)
        self.command(profiler, signal.SIGUSR1, "paused")
        wait_until(lambda: not target.breakpoints(), "the breakpoints to go")
        self.round(target)
        self.command(profiler, signal.SIGUSR1, "resumed")
        self.round(target)
        self.assertCounts(profiler.stop(), "work", calls=200)

    def test_every_row_has_its_calls_over_time_and_a_pause_is_a_gap(self):
        target = self.start(build("rounds.c"))
        profiler = self.attach("-p", target.pid, "-f", "work", "--by", "thread", "--group", "g=work")
        self.round(target)
        self.command(profiler, signal.SIGUSR1, "paused")
        time.sleep(0.3)
        self.command(profiler, signal.SIGUSR1, "resumed")
        self.round(target)
        report = profiler.stop()
        work = report.row("work")
        for owner in report, work, *work["categories"], *report["groups"]:
            points = owner["history"]
            self.assertEqual(sum(point["calls"] for point in points), 200)
            self.assertEqual(sum(point["length_ns"] for point in points), report["duration_ns"])
            gaps = [b["at_ns"] - a["at_ns"] - a["length_ns"] for a, b in zip(points, points[1:])]
            self.assertGreaterEqual(max(gaps), 0.3e9)

    def test_reset_forgets_what_came_before(self):
        target = self.start(build("rounds.c"))
        profiler = self.attach("-p", target.pid, "-f", "work")
        self.round(target)
        self.round(target)
        start = time.monotonic_ns()
        self.command(profiler, signal.SIGUSR2, "reset")
        self.round(target)
        report = profiler.stop()
        self.assertCounts(report, "work", calls=100)
        self.assertLessEqual(report["duration_ns"], time.monotonic_ns() - start)

    def test_resets_and_pauses_under_load_leave_consistent_stats(self):
        target = self.start(build("busy.c"))
        profiler = self.attach("-p", target.pid, "-f", "work,part", "--by", "thread")
        target.send()
        for _ in range(5):
            self.command(profiler, signal.SIGUSR1, "paused")
            self.command(profiler, signal.SIGUSR1, "resumed")
            self.command(profiler, signal.SIGUSR2, "reset")
        target.send("\n" * 50)
        self.finish(target)
        report = profiler.report()
        self.assertConsistent(report)
        work = report.row("work")
        self.assertTrue(0 < work["calls"] < target.told()["work"])
        # Each of the two threads may be inside a call at the reset.
        self.assertAlmostEqual(work["calls"], report.row("part")["calls"], delta=2)
        self.assertLessEqual(work["unfinished"], 2)
        self.assertEqual(work["calls"], sum(each["calls"] for each in work["categories"]))


@needs_privilege
class Budget(TruthCase):
    def test_hot_functions_are_throttled_and_quiet_ones_stay_exact(self):
        target = self.start(build("busy.c", flags="-O2 -DROUNDS=10000"))
        text = self.tmp / "out.txt"
        profiler = self.attach("-p", target.pid, "-f", "work,quiet", "--budget", 2, "-o", text)
        every_probe = len(target.breakpoints())
        target.send("\n\n")
        wait_until(lambda: len(target.breakpoints()) < every_probe, "the busy probes to go")
        for _ in range(49):
            target.send()
            time.sleep(0.05)
        self.finish(target)
        report, calls = profiler.report(), target.told()["work"]
        self.assertCounts(report, "quiet", calls=51)
        self.assertFalse(report.row("quiet")["throttled"])
        work = report.row("work")
        self.assertTrue(work["throttled"])
        self.assertTrue(0 < work["calls"] < calls)
        # How near the estimate comes depends on the machine's load; the benchmark measures that.
        self.assertGreater(work["estimated_calls"], work["calls"])
        self.assertRegex(text.read_text(), "throttled")

    def test_a_function_that_shares_a_busy_probe_keeps_its_entry_until_that_is_hit(self):
        target = self.start(build("forwarder.c"))
        profiler = self.attach("-p", target.pid, "-f", "work,forward", "--budget", 2, "-i", "100ms")
        target.send()
        profiler.wait_for_stdout(r"work ~")
        self.assertTrue(all(target.breakpoints() for _ in range(100)))
        target.send()
        wait_until(lambda: not target.breakpoints(), "every probe to be out")
        profiler.wait_for_stdout(r"(?m)^ *[1-9].* forward ~")
        self.finish(target)
        self.assertGreater(profiler.report().row("forward")["calls"], 0)

    def crowded(self, *arguments, until="~ throttled", times=10):
        """Runs until the live tables have shown something so many times."""
        target = self.start(build("crowded.c"))
        profiler = self.attach("-p", target.pid, "--budget", 2, "-i", "100ms", *arguments)
        target.send()
        profiler.wait_for(lambda: len(re.findall(until, profiler.stdout)) >= times, until)
        self.finish(target)
        return profiler.report(), target.told()

    def test_a_crowd_of_busy_functions_is_not_found_one_by_one(self):
        report, told = self.crowded("-f", "busy_*,quiet,never_called")
        self.assertCounts(report, "quiet", calls=told["rounds"])
        rows = [row for row in report["functions"] if row["name"] != "quiet"]
        self.assertTrue(all(row["throttled"] for row in rows))
        # It cost nothing, so it can only have been throttled along with the crowd.
        self.assertCounts(report, "never_called", calls=0)

    def test_a_span_does_not_run_across_a_gap(self):
        report, told = self.crowded("--span", "step=begin,end")
        span = report.row("step", "spans")
        self.assertTrue(span["throttled"])
        self.assertGreater(span["estimated_calls"], span["calls"])
        self.assertLess(span["max_ns"], told["longest_step_ns"])

    def test_calls_in_a_gap_count_towards_the_warm_up(self):
        options = "-f", "begin", "--warmup", 10**6
        report, _ = self.crowded(*options, until=r"(?m)^ *[1-9].* begin ", times=1)
        self.assertLess(report.row("begin")["warmup_calls"], 10**6)
        self.assertGreater(report.row("begin")["calls"], 0)

    def test_without_one_a_warning_names_the_function_and_the_option(self):
        target = self.start(build("busy.c"))
        profiler = self.attach("-p", target.pid, "-f", "work,quiet", "-i", 0)
        target.send()
        warning = profiler.wait_for_stderr(r".*--budget.*")[0]
        self.assertIn("work", warning)
        self.assertNotIn("quiet", warning)
        self.finish(target)
        self.assertCounts(profiler.report(), "work", calls=target.told()["work"])
        self.assertFalse(profiler.report().row("work")["throttled"])

    def test_cheap_probes_get_no_warning_and_no_throttling(self):
        for options in [], ["--budget", 5]:
            report = self.observe(build("timed.c"), "-f", "spin_1ms", *options)
            self.assertCounts(report, "spin_1ms", calls=100)
            self.assertNotIn("--budget", report.stderr)
