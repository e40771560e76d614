"""The main job: counts and times of named functions."""

import csv
import re
import signal

from harness import Report, build, guests_too, needs_privilege
from harness_truth import MS, SLACK, TruthCase


@needs_privilege
class Stats(TruthCase):
    @guests_too
    def test_exact_counts(self):
        report = self.observe(build("timed.c"), "-f", "empty,spin_*", "-f", "parent")
        calls = {"empty": 22000, "spin_10us": 2000, "spin_1ms": 100, "parent": 200}
        for name, count in calls.items():
            self.assertCounts(report, name, calls=count)
        self.assertEachLasts(report, "spin_1ms", ms=1)
        self.assertEqual(report.losses(), {})

    def test_each_way_that_a_function_begins(self):
        for name in "push_first", "endbr_first", "test_first", "sub_first", "reads_memory":
            with self.subTest(name=name):
                target = self.start(build("cost.c"), name)
                profiler = self.attach("-p", target.pid, "-f", name)
                target.send()
                self.assertEqual(target.wait(), 0)
                self.assertCounts(profiler.report(), name, calls=50000)

    def test_total_self_and_shares(self):
        report = self.observe(build("sleeper.c"), "-f", "outer,inner")
        outer, inner = report.row("outer"), report.row("inner")
        self.assertEachLasts(report, "outer", ms=3)
        self.assertEachLasts(report, "inner", ms=1)
        self.assertWithinOwnClock(report, "outer")
        self.assertEqual(inner["self_ns"], inner["total_ns"])
        self.assertAlmostEqual(outer["self_ns"], outer["total_ns"] - inner["total_ns"], delta=MS)
        self.assertAlmostEqual(outer["mean_ns"], outer["total_ns"] / 20, delta=1)
        wall = 100 * outer["total_ns"] / report["duration_ns"]
        self.assertAlmostEqual(outer["wall_percent"], wall, delta=0.01)
        share = 100 * inner["self_ns"] / (inner["self_ns"] + outer["self_ns"])
        self.assertAlmostEqual(inner["percent"], share, delta=0.01)

    def test_quantiles_and_the_last_call(self):
        report = self.observe(build("sleeper.c"), "-f", "uneven")
        row = report.row("uneven")
        self.assertEachLasts(report, "uneven", ms=1)
        self.assertLess(row["median_ns"], row["p90_ns"])
        for key in "p90_ns", "p99_ns", "max_ns", "last_ns":
            self.assertGreater(row[key], 20 * MS * SLACK, key)

    def test_raw_leaves_the_cost_of_the_probes_in(self):
        corrected, raw = (
            self.observe(build("sleeper.c"), "-f", "brief", *option).row("brief")
            for option in ([], ["--raw"])
        )
        self.assertLess(corrected["min_ns"], raw["min_ns"])
        self.assertGreater(corrected["probe_cost_ns"], 0)

    def test_a_function_that_is_never_called(self):
        target = self.start(build("rounds.c"))
        text = self.tmp / "report.txt"
        profiler = self.attach("-p", target.pid, "-f", "never_called", "-o", text)
        self.finish(target, "done\n")
        self.assertCounts(profiler.report(), "never_called", calls=0)
        self.assertConsistent(profiler.report())
        self.assertRegex(text.read_text(), "never_called")
        self.assertNotRegex(text.read_text() + profiler.stdout, r"(?i)\b(nan|inf)\b")


@needs_privilege
class Targets(TruthCase):
    def test_threads_that_start_later(self):
        self.assertCounts(self.observe(build("hazards/threads.c"), "-f", "work"), "work", calls=400)

    def test_threads_that_contend(self):
        target = self.start(build("busy.c"))
        profiler = self.attach("-p", target.pid, "-f", "work,part,quiet")
        target.send("\n" * 200)
        self.finish(target)
        calls = target.told()["work"]
        for name, count in ("work", calls), ("part", calls), ("quiet", 200):
            self.assertCounts(profiler.report(), name, calls=count)

    def test_several_processes(self):
        targets = [self.start(build("rounds.c")) for _ in range(3)]
        profiler = self.attach("-p", f"{targets[0].pid},{targets[1].pid}", "-f", "work")
        for target in targets:
            self.finish(target, "done\n")
        self.assertCounts(profiler.report(), "work", calls=200)

    def test_one_name_at_several_addresses(self):
        report = self.observe(build("hazards/twin_a.c", "hazards/twin_b.c"), "-f", "work")
        self.assertCounts(report, "work", calls=130)

    def test_any_kind_of_executable(self):
        for flags in "-pie", "-no-pie", "-static", "-static-pie":
            with self.subTest(flags=flags):
                report = self.observe(build("hazards/tail.c", flags=flags), "-f", "outer,inner")
                self.assertCounts(report, "outer", calls=100)
                self.assertCounts(report, "inner", calls=100)

    @guests_too
    def test_a_command_from_its_first_instruction(self):
        program = build("rounds.c")
        profiler = self.launch("-f", "main,work", "--", program)
        profiler.send("\n\n", last=True)
        self.assertCounts(profiler.report(), "main", calls=1)
        self.assertCounts(profiler.report(), "work", calls=200)
        self.assertEqual(profiler.report().row("work")["object"], str(program))
        self.assertEqual(profiler.stdout, "done\ndone\n")
        self.assertRegex(profiler.stderr, r"(?m)^.*\bwork\b.*\b200\b|\b200\b.*\bwork\b")


@needs_privilege
class Output(TruthCase):
    def test_live_tables_show_the_last_interval_and_the_final_one_everything(self):
        target = self.start(build("rounds.c"))
        profiler = self.attach("-p", target.pid, "-f", "work", "-i", "100ms")

        def counts():
            return [int(n) for n in re.findall(r"(?m)^ *(\d+) .*% +work\b", profiler.stdout)]

        for total in 100, 200, 300:
            target.send()
            profiler.wait_for(lambda: sum(counts()) == total, f"{total} calls in live tables")
        profiler.stop()
        self.assertEqual((sum(counts()[:-1]), counts()[-1]), (300, 300))

    def test_text_csv_and_json_agree(self):
        text, table = self.tmp / "out.txt", self.tmp / "out.csv"
        arguments = "-f", "inner,outer,empty", "-o", text, "-o", table
        report = self.observe(build("sleeper.c"), *arguments)
        rows = {row["name"]: row for row in csv.DictReader(table.read_text().splitlines())}
        for name in report.names():
            self.assertEqual(int(rows[name]["total_ns"]), report.row(name)["total_ns"])
        for column in "calls min median mean p99 max total self".split():
            self.assertRegex(text.read_text(), rf"(?i)\b{column}\b")
        self.assertRegex(text.read_text(), r"(?s)\bouter\b.*\bempty\b")
        self.assertRegex(text.read_text(), r"(?i)probes? cost")

    def test_verbose_says_what_was_chosen_and_why(self):
        report = self.observe(build("sleeper.c"), "-v", "-f", "outer,empty", "--heap")
        for name, way in (
            ("outer", "at its exits .*, because that cannot harm the target"),
            ("empty", "at its exits .*, because it is so short"),
            ("malloc", "by the trampoline, because all that it can reach is known"),
        ):
            self.assertRegex(report.stderr, rf"(?m)^ebprof: {name} in .*; return {way}")

    def test_a_target_that_is_killed_still_gives_a_report(self):
        target = self.start(build("rounds.c"))
        profiler = self.attach("-p", target.pid, "-f", "work", "-o", self.tmp / "second.json")
        target.send()
        target.wait_for_stdout("done")
        target.signal(signal.SIGKILL)
        self.assertCounts(profiler.report(), "work", calls=100)
        self.assertCounts(Report.load(self.tmp / "second.json"), "work", calls=100)
