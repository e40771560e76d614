"""Recursion, tail calls, and machine code that is awkward to probe."""

import re

from harness import FIXTURES, build, guests_too, needs_privilege
from harness_truth import MS, SAFE_RETURNS, SLACK, TruthCase


@needs_privilege
class Recursion(TruthCase):
    def check(self, depth, returns):
        arguments = "-f", "direct,ping,pong,pointed,hidden", "--returns", returns
        report = self.observe([build("hazards/deep.c"), depth], *arguments)
        calls = {"direct": depth, "ping": depth // 2, "pointed": depth, "hidden": depth}
        for name, count in calls.items():
            with self.subTest(name=name, returns=returns):
                self.assertCounts(report, name, calls=count)
                self.assertWithinOwnClock(report, name)
                self.assertGreater(report.row(name)["median_ns"], 0)
                self.assertEqual(report.row(name)["total_ns"], report.row(name)["max_ns"])

    @guests_too
    def test_a_thousand_deep(self):
        self.check(1000, "auto")

    def test_a_thousand_deep_on_sites(self):
        self.check(1000, "sites")

    def test_each_level_includes_the_bottom(self):
        report = self.observe([build("hazards/deep.c"), 20], "-f", "direct,hidden")
        for name in "direct", "hidden":
            self.assertEachLasts(report, name, ms=5)
            self.assertWithinOwnClock(report, name)
            self.assertGreater(report.row(name)["self_ns"], 5 * MS * SLACK)

    def test_repeated(self):
        report = self.observe([build("hazards/recurse.c"), 200], "-f", "work")
        self.assertCounts(report, "work", calls=2000)
        self.assertLessEqual(report.row("work")["wall_percent"], 100)

    def test_past_any_limit_every_entry_is_still_counted(self):
        report = self.observe([build("hazards/deep.c"), 20000], "-f", "direct,hidden")
        for name in "direct", "hidden":
            self.assertEqual(report.entries(name), 20000)
            self.assertEqual(report.row(name)["unfinished"], 0)
            self.assertGreaterEqual(report.row(name)["calls"], 1000)
            self.assertWithinOwnClock(report, name)


@needs_privilege
class TailCalls(TruthCase):
    # In tens of calls.
    TAILS = {
        "tail_direct": 2,
        "tail_chain": 1,
        "tail_plt": 1,
        "tail_conditional": 1,
        "tail_only": 1,
    }
    CALLEES = {"near_callee": 5.5, "far_callee": 2.5}

    def run_tails(self, cc, flags, functions, *arguments):
        library = build("hazards/tails_far.c", cc=cc, flags="-shared -fPIC", name="libfar.so")
        program = build("hazards/tails.c", library, cc=cc, flags=flags)
        return self.observe(program, "-f", functions, *arguments)

    def check(self, report, tens, thrown=0):
        for name, count in tens.items():
            self.assertCounts(report, name, count * (10 - thrown), unfinished=count * thrown)
            self.assertEachLasts(report, name, ms=1)

    def check_indirect_is_right_or_untimed(self, report):
        self.assertEqual(report.entries("tail_indirect"), 10)
        if report.row("tail_indirect")["calls"]:
            self.assertEachLasts(report, "tail_indirect", ms=1)

    @guests_too
    def test_include_the_callee(self):
        report = self.run_tails("gcc", "", "tail_*")
        self.check(report, self.TAILS)
        self.check_indirect_is_right_or_untimed(report)

    def test_with_the_callee_probed_too(self):
        report = self.run_tails("gcc", "", "tail_*,*_callee")
        self.check(report, {**self.TAILS, **self.CALLEES, "tail_indirect": 1})
        selves = sum(row["self_ns"] for row in report["functions"])
        self.assertLessEqual(selves, report["duration_ns"])

    def test_however_the_program_was_linked(self):
        builds = ("clang", "-Os"), ("gcc", "-fno-plt"), ("gcc", "-fcf-protection -Wl,-z,ibtplt")
        for cc, flags in builds:
            with self.subTest(cc=cc, flags=flags):
                report = self.run_tails(cc, flags, "tail_*")
                self.check(report, self.TAILS)
                self.check_indirect_is_right_or_untimed(report)

    @guests_too
    def test_into_a_callee_that_throws(self):
        report = self.run_tails("g++", "", "tail_*")
        self.check(report, self.TAILS, thrown=2)
        self.check_indirect_is_right_or_untimed(report)

    def test_into_a_probed_callee_that_throws(self):
        report = self.run_tails("g++", "", "tail_*,*_callee")
        self.check(report, {**self.TAILS, **self.CALLEES}, thrown=2)
        self.check_indirect_is_right_or_untimed(report)

    @guests_too
    def test_a_chain_that_comes_back_to_its_first_function(self):
        for cc, thrown in ("gcc", 0), ("g++", 5):
            for returns in SAFE_RETURNS:
                with self.subTest(cc=cc, returns=returns):
                    program = build("hazards/interpreter.c", cc=cc)
                    report = self.observe(program, "-f", "evaluate", "--returns", returns)
                    self.assertCounts(report, "evaluate", 3 * (20 - thrown), 3 * thrown)
                    self.assertGreater(report.row("evaluate")["p90_ns"], 3 * MS * SLACK)

    def test_such_a_chain_with_every_function_probed(self):
        report = self.observe(build("hazards/interpreter.c", cc="g++"), "-f", "evaluate,run_*")
        for name, each in ("evaluate", 3), ("run_bracket", 2), ("run_leaf", 1):
            self.assertCounts(report, name, 15 * each, 5 * each)

    def test_a_later_call_from_the_same_place_does_not_end_one_that_was_unwound(self):
        for kind in "direct", "looping", "pointer":
            with self.subTest(kind):
                report = self.observe([build("hazards/dispatch.cc"), kind], "-f", f"{kind}_failing")
                name = f"{kind}_failing"
                self.assertEqual((report.entries(name), report.row(name)["calls"]), (10, 0))
        report = self.observe([build("hazards/dispatch.cc"), "looping"], "-f", "looping_sound")
        row = report.row("looping_sound")
        self.assertEqual((report.entries("looping_sound"), row["unfinished"]), (10, 0))

    def test_through_return_thunks(self):
        for returns in SAFE_RETURNS:
            with self.subTest(returns=returns):
                program = build("hazards/tail.c", flags="-mfunction-return=thunk")
                report = self.observe(program, "-f", "outer,inner", "--returns", returns)
                for name in "outer", "inner":
                    self.assertCounts(report, name, calls=100)


@needs_privilege
class Shapes(TruthCase):
    SOURCE = (FIXTURES / "hazards/shapes.c").read_text()

    def called(self, prefix):
        return re.findall(rf"\b{prefix}_\w+", self.SOURCE.partition("int main(void)")[2])

    def each_way(self, functions):
        for returns in SAFE_RETURNS:
            yield returns, self.observe(
                build("hazards/shapes.c"), "-f", functions, "--returns", returns
            )

    def test_loops_tables_and_shared_code_count_once(self):
        for returns, report in self.each_way("flow_*"):
            for name in self.called("flow"):
                with self.subTest(name=name, returns=returns):
                    self.assertCounts(report, name, calls=10)

    def test_code_that_others_jump_into_counts_only_its_own_calls(self):
        for _, report in self.each_way("flow_entered_midway"):
            self.assertCounts(report, "flow_entered_midway", calls=10)

    def check_counted_or_explained(self, report, name):
        """Only a function with no instruction that can take a probe may go uncounted."""
        row = report.row(name)
        if name == "refused_wholly":
            self.assertCounts(report, name, calls=0)
            self.assertEqual(report.losses().get("functions_skipped"), 1)
            reason = "no instruction near its entry can take a probe"
            self.assertIn(f"{name} is skipped: {reason}", report["warnings"])
        else:
            self.assertEqual((report.entries(name), row["unfinished"]), (10, 0))
        if row["untimed"]:
            self.assertGreaterEqual(report.losses().get("exits_not_found", 0), row["untimed"])

    @guests_too
    def test_refused_instructions_cost_no_other_function(self):
        for returns, report in self.each_way("refused_*,flow_switch"):
            self.assertCounts(report, "flow_switch", calls=10)
            for name in self.called("refused"):
                with self.subTest(name=name, returns=returns):
                    self.check_counted_or_explained(report, name)

    def test_unusual_calls_and_returns(self):
        for returns, report in self.each_way("odd_*"):
            for name in self.called("odd"):
                with self.subTest(name=name, returns=returns):
                    self.check_counted_or_explained(report, name)

    def test_exits_that_no_jump_leads_to(self):
        names = ["falls_through", "calls_and_falls", "catches", "sets_jump"]
        for others in [], ["fallen_into", "next_in_line"]:
            report = self.observe(build("hazards/hidden_exits.c"), "-f", ",".join(names + others))
            for name in names:
                with self.subTest(name=name, others=others):
                    self.assertCounts(report, name, calls=10)
        self.assertCounts(report, "fallen_into", calls=20)

    def test_no_part_of_a_call_is_left_out_to_save_a_trap(self):
        for returns in SAFE_RETURNS:
            options = "-f", "sleeps_*", "--returns", returns
            report = self.observe([build("hazards/edges.c"), "sleeps"], *options)
            for name in "sleeps_first", "sleeps_last", "sleeps_after_frame":
                with self.subTest(name=name, returns=returns):
                    self.assertCounts(report, name, calls=10)
                    self.assertEachLasts(report, name, ms=1)

    def test_exits_behind_each_kind_of_branch(self):
        options = "-f", "leaves_on_*", "--returns", "sites", "--slow", "40us"
        report = self.observe([build("hazards/edges.c"), "leaves"], *options)
        self.assertEqual(len(report.told), 16)
        for name, slept in report.told.items():
            self.assertCounts(report, name, calls=100)
            self.assertGreaterEqual(report.row(name)["slow_calls"], slept, name)

    def test_a_cold_part_is_not_a_function(self):
        for returns in SAFE_RETURNS:
            with self.subTest(returns=returns):
                report = self.observe(build("hazards/cold.c"), "-f", "work*", "--returns", returns)
                self.assertEqual(report.names(), ["work"])
                self.assertCounts(report, "work", calls=100)

    def test_start_is_not_a_function(self):
        for flags in "", "-static":
            with self.subTest(flags=flags):
                program = build("hazards/tail.c", flags=flags)
                profiler = self.launch("-v", "-f", f"{program}:*", "--", program)
                profiler.send(last=True)
                report = profiler.report()
                self.assertEqual(profiler.stdout, "ok\n")
                self.assertCounts(report, "outer", calls=100)
                self.assertCounts(report, "main", calls=1)
                self.assertRegex(profiler.stderr, r"_start is skipped: .*no caller")
