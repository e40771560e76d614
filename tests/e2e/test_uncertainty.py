"""A time that probes may have moved says by how much, and a budget gives callers true ones."""

import csv

from harness import Case, Report, build, needs_privilege, wait_until
from harness_nested import profile_query


@needs_privilege
class Uncertainty(Case):
    def test_probes_beneath_a_function_are_in_its_uncertainty_and_are_named(self):
        text, table = self.tmp / "out.txt", self.tmp / "out.csv"
        report, truth_ns = profile_query(self, 100, "copy_text", "-o", text, "-o", table)
        query = report.row("query")
        self.assertLessEqual(abs(query["median_ns"] - truth_ns), query["uncertainty_ns"])
        self.assertTrue(query["doubtful"])
        self.assertEqual(query["costliest_beneath"], ["copy_text"])
        self.assertNotIn("costliest_beneath", report.row("copy_text"))
        self.assertRegex(text.read_text(), r"(?s)median +\+- .* query \?\n.*query has .* copy_text\n")
        rows = {row["name"]: row for row in csv.DictReader(table.read_text().splitlines())}
        self.assertEqual(int(rows["query"]["uncertainty_ns"]), query["uncertainty_ns"])

    def test_it_survives_a_report_and_a_merge(self):
        saved, again = self.tmp / "saved.json", self.tmp / "again.json"
        query = profile_query(self, 20, "copy_text", "-o", saved)[0].row("query")
        for command in ["report", saved], ["merge", saved, saved]:
            self.ebprof(*command, "-o", again)
            for key in "uncertainty_ns", "costliest_beneath":
                self.assertEqual(Report.load(again).row("query")[key], query[key])

    def test_with_raw_all_of_the_cost_is_in_it(self):
        query = profile_query(self, 20, "copy_text", "--raw")[0].row("query")
        self.assertGreater(query["probe_cost_beneath_ns"], 0)
        self.assertGreater(query["uncertainty_ns"], query["probe_cost_beneath_ns"] / 20)

    def test_with_nothing_beneath_it_is_only_the_functions_own(self):
        query = profile_query(self, 100, "")[0].row("query")
        self.assertGreater(query["uncertainty_ns"], 0)
        self.assertFalse(query["doubtful"])
        self.assertNotIn("costliest_beneath", query)


@needs_privilege
class UnderABudget(Case):
    def test_a_caller_that_keeps_its_probes_leaves_out_the_calls_that_were_disturbed(self):
        query = profile_query(self, 10000, "copy_text", "--budget", 40)[0].row("query")
        self.assertTrue(query["throttled"])
        self.assertEqual(query["calls"], sum(bucket[-1] for bucket in query["histogram"]["buckets"]))
        self.assertLess(query["calls"], 10000)
        self.assertEqual((query["estimated_calls"], query["unfinished"]), (10000, 0))

    def test_a_caller_that_is_throttled_too_gets_windows_without_its_callees(self):
        report, _ = profile_query(self, 20000, "copy_text", "--budget", 1)
        query = report.row("query")
        self.assertTrue(query["throttled"] and query["calls"])
        self.assertEqual(query["unfinished"], 0)
        self.assertFalse(query["doubtful"], query)

    def turned_busy(self, *options):
        """Returns once every probe has been out, or fails."""
        target = self.spawn(build("turns_busy.c"))
        target.wait_for_stdout("running")
        profiler = self.attach("-p", target.pid, *options)
        target.send()
        wait_until(lambda: not target.breakpoints(), "the probes to go")
        return profiler.stop()

    def test_a_function_that_ebprof_picked_has_one_unasked(self):
        self.assertTrue(self.turned_busy("--hot", 1).row("work")["throttled"])

    def test_a_quiet_function_does_not_keep_the_probes_of_a_busy_one_in(self):
        report = self.turned_busy("-f", "work,jumper", "--budget", 2)
        self.assertTrue(report.row("jumper")["throttled"])
