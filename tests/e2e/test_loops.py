"""Whole loops: the warm-up under a root, and work on several threads."""

import csv

from harness import Case, build, needs_privilege


@needs_privilege
class Loops(Case):
    def loops(self, mode, *arguments):
        return self.profile([build("loops.c"), mode], "--root", "turn", "-f", "work", *arguments)

    def test_the_warm_up_skips_whole_loops(self):
        report = self.profile(build("model.c"), "--root", "forward", "-f", "conv_*,lookup",
                              "--span", "layers=conv_1x1,lookup", "--warmup", 3)  # fmt: skip
        for name, per_loop in ("forward", 1), ("conv_3x3", 2), ("lookup", 4):
            self.assertCounts(report, name, 47 * per_loop)
            self.assertEqual(report.row(name)["warmup_calls"], 3 * per_loop)
            self.assertEqual(report.row(name)["calls_per_loop"], per_loop)
            self.assertEqual(report.row(name)["overlapped_ns"], 0)
        self.assertEqual(report.row("layers", "spans")["calls"], 47)

    def test_a_loop_that_outlasts_the_warm_up_is_skipped_to_its_end(self):
        report = self.loops("overlap", "--warmup", 2)
        self.assertCounts(report, "turn", 3)
        self.assertCounts(report, "work", 3)

    def test_a_recursive_root_warms_up_to_its_outermost_return(self):
        report = self.loops("nested", "--warmup", 1)
        self.assertCounts(report, "turn", 6)
        self.assertCounts(report, "work", 6)
        self.assertEqual(report.row("turn")["parallelism"], 1)

    def test_work_on_other_threads_counts_once_in_the_elapsed_share(self):
        text, table = self.tmp / "out.txt", self.tmp / "out.csv"
        report = self.loops("pool", "--warmup", 2, "-f", "sum", "--group", "all=work,sum",
                            "--by", "work=arg1:i32", "-o", text, "-o", table)  # fmt: skip
        work, serial = report.row("work"), report.row("sum")
        self.assertEqual((work["calls_per_loop"], serial["parallelism"]), (3, 1))
        self.assertTrue(1.1 < work["parallelism"] <= 3, work["parallelism"])
        self.assertEqual(work["categories"][0]["parallelism"], work["parallelism"])
        shares = work["root_elapsed_percent"] + serial["root_elapsed_percent"]
        self.assertLess(shares, 101)
        self.assertAlmostEqual(report.row("all", "groups")["root_elapsed_percent"], shares, 2)
        self.assertRegex(text.read_text(), r"of root +calls/loop +time/loop +threads +on all")
        rows = {row["name"]: row for row in csv.DictReader(table.read_text().splitlines())}
        self.assertAlmostEqual(float(rows["work"]["parallelism"]), work["parallelism"], 3)
