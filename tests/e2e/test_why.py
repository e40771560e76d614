"""--why and --sample: time by cause, the stacks where it went, and who ended a wait."""

import signal
import time

from harness import Case, build, guest_only, guests_too, needs_privilege

MS = 1_000_000


def order(flags="-O2 -g"):
    return build("why/order.c", flags=f"{flags} -pthread")


def names(stack):
    return [frame["function"] for frame in stack]


def sampled_ns(report, frame, cause=None, **where):
    return sum(
        sample["ns"]
        for sample in report["samples"]
        if frame in names(sample["stack"])
        and cause in (None, sample["cause"])
        and all(sample[key] == value for key, value in where.items())
    )


@needs_privilege
class Causes(Case):
    def assertAddsUp(self, row):
        self.assertEqual(sum(row["causes"].values()), row["total_ns"], row["causes"])

    def assertSlept(self, row, ms, measured_ns):
        """A virtual machine that its host holds up sleeps for longer than it asked."""
        self.assertAddsUp(row)
        self.assertGreater(row["causes"]["sleep"], ms * MS / 2, row["causes"])
        self.assertLessEqual(row["causes"]["sleep"], measured_ns, row["causes"])

    def test_causes_stacks_and_wakers_are_the_programs_own(self):
        target = self.start(order())
        profiler = self.attach("-p", target.pid, "-f", "order", "--why", "--slow", "100ms")
        self.finish(target)
        report = profiler.report()
        row = report.row("order")
        self.assertAddsUp(row)
        frames = {"cpu": "add_up", "sleep": "hold_back", "io": "ask_stock", "lock": "book"}
        for cause, frame in frames.items():
            with self.subTest(cause):
                true_ns = target.told()[cause]
                self.assertAlmostEqual(row["causes"][cause], true_ns, delta=true_ns / 10)
                self.assertGreater(sampled_ns(report, frame, cause, function="order"), true_ns / 2)
        self.assertEqual({sample["function"] for sample in report["samples"]}, {"order"})
        self.assertEqual(sampled_ns(report, "housekeeping"), 0)

        call = max(report["slow_calls"], key=lambda call: call["causes"]["lock"])
        self.assertEqual(sum(call["causes"].values()), call["duration_ns"])
        wait = next(wait for wait in call["waits"] if wait["cause"] == "lock")
        self.assertIn("book", names(wait["stack"]))
        self.assertEqual(wait["stack"][0]["object"], "[kernel]")
        self.assertEqual(wait["waker"]["pid"], target.pid)
        self.assertIn("audit", names(wait["waker"]["stack"]))

    def test_a_waker_may_be_another_process_and_is_never_a_timer(self):
        target = self.start(order(), "forked")
        functions = "ask_stock,hold_back"
        profiler = self.attach("-p", target.pid, "-f", functions, "--why", "--slow", "1ms")
        self.finish(target)
        waits = [wait for call in profiler.report()["slow_calls"] for wait in call["waits"]]
        self.assertEqual({wait["waker"] for wait in waits if wait["cause"] == "sleep"}, {None})
        wakers = [wait["waker"] for wait in waits if wait["cause"] == "io" and wait["waker"]]
        self.assertNotIn(target.pid, {waker["pid"] for waker in wakers})
        self.assertTrue(any("warehouse" in names(waker["stack"]) for waker in wakers))

    @guests_too
    def test_recursion_spans_fibers_and_children(self):
        target = self.start(build("why/shapes.c", flags="-g"))
        rows = "-f", "descend,give_way,in_child", "--span", "s=begin,end"
        profiler = self.attach("-p", target.pid, *rows, "--why", "--follow")
        self.finish(target)
        report, naps = profiler.report(), target.told()
        self.assertSlept(report.row("descend"), 50, naps["descend"])
        self.assertSlept(report.row("s", "spans"), 20, naps["s"])
        self.assertSlept(report.row("in_child"), 50, naps["in_child"])
        self.assertSlept(report.row("give_way"), 30, naps["give_way"])
        self.assertGreaterEqual(report.row("give_way")["causes"]["suspended"], 90 * MS)
        self.assertGreaterEqual(sampled_ns(report, "give_way", "suspended"), 90 * MS)
        for function in "descend", "s", "give_way", "in_child":
            self.assertGreater(sampled_ns(report, "nap_ms", "sleep", function=function), 0)
        self.assertEqual(report.losses(), {})

    @guests_too
    def test_a_sample_that_interrupts_a_probe_is_no_loss(self):
        target = self.start(build("cost.c"), "reads_memory")
        profiler = self.attach("-p", target.pid, "-f", "reads_memory", "--why")
        target.send()
        report = profiler.report()
        self.assertCounts(report, "reads_memory", calls=50000)
        self.assertEqual(report.losses(), {})

    def test_a_parked_goroutine_is_suspended(self):
        target = self.start(build("why/parked.go"))
        profiler = self.attach("-p", target.pid, "-f", "main.park", "--why")
        self.finish(target)
        report = profiler.report()
        row = report.row("main.park")
        self.assertSlept(row, 200, target.told()["park"])
        self.assertGreater(row["causes"]["suspended"], 300 * MS)
        self.assertGreater(sampled_ns(report, "time.Sleep", "suspended"), 300 * MS)
        self.assertGreater(sampled_ns(report, "main.park", "sleep", function="main.park"), 0)
        self.assertEqual(report.losses(), {})


@needs_privilege
class WholeThreads(Case):
    def test_sampling_probes_nothing_and_covers_new_threads(self):
        report = self.profile(order(), "--sample")
        self.assertEqual((report["functions"], report["probe_cost_ns"]), ([], 0))
        for frame, cause in ("price", "cpu"), ("housekeeping", "cpu"), ("book", "lock"):
            self.assertGreater(sampled_ns(report, frame, cause, function=None), 0, frame)

    def test_a_stripped_program_has_whole_stacks(self):
        report = self.profile(order("-O2 -s -fomit-frame-pointer"), "--sample", 999)
        whole = sum(sample["ns"] for sample in report["samples"] if sample["stack_complete"])
        self.assertGreater(whole, 0.95 * sum(sample["ns"] for sample in report["samples"]))

    @guests_too
    def test_a_wait_that_outlasts_the_run_has_its_time_and_stack(self):
        target = self.start(order())
        report = self.launch("-p", target.pid, "--sample", "-d", "500ms").report()
        for frame, cause in ("never_woken", "lock"), ("warehouse", "io"):
            share = sampled_ns(report, frame, cause) / report["duration_ns"]
            self.assertAlmostEqual(share, 1, delta=0.25, msg=frame)

    def test_time_before_a_reset_or_in_a_pause_is_left_out(self):
        target = self.start(order())
        profiler = self.attach("-p", target.pid, "--sample")
        toggle, reset = signal.SIGUSR1, signal.SIGUSR2
        for how, answer in (reset, "reset"), (toggle, "paused"), (toggle, "resumed"):
            time.sleep(0.4)
            profiler.signal(how)
            profiler.wait_for_stderr(answer)
        time.sleep(0.4)
        report = profiler.stop()
        share = sampled_ns(report, "never_woken", "lock") / report["duration_ns"]
        self.assertAlmostEqual(share, 1, delta=0.25)


@needs_privilege
@guest_only
class WholeSystem(Case):
    @classmethod
    def setUpClass(cls):
        cls.program = order()

    def test_every_process_is_sampled(self):
        target = self.start(self.program)
        profiler = self.attach("-a", "--sample", 199)
        self.finish(target)
        report = profiler.stop()
        for frame, cause in ("price", "cpu"), ("book", "lock"), ("never_woken", "lock"):
            self.assertGreater(sampled_ns(report, frame, cause), 0, frame)
