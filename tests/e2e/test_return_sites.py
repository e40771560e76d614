"""Probes that move during a run: to return sites, back again, and out of busy code."""

import re

from harness import Case, build, guests_too, needs_privilege, needs_program, wait_until

ROUNDS = 1000
AT_SITES = "return after its callers' calls"
AT_EXITS = "return at its exits"


@needs_privilege
class Moves(Case):
    def begin(self, functions, *options, source="busy_returns.cc"):
        self.target = self.start(build(source))
        self.profiler = self.attach("-v", "-p", self.target.pid, "-f", functions, *options)
        self.played = []

    def play(self, scene):
        self.played.append(scene)
        self.target.send(f"{scene}\n")
        self.target.wait_for_stdout(f"(done\n){{{len(self.played)}}}")

    def play_until(self, scene, name, method):
        def has_moved():
            self.play(scene)
            return method in re.findall(rf"(?m)^ebprof: {name} in .*", self.profiler.stderr)[-1]

        wait_until(has_moved, f"{name} to have '{method}'")

    def rounds(self, scene):
        return ROUNDS * self.played.count(scene)

    @guests_too
    def test_no_call_is_lost_on_the_way(self):
        self.begin("work,forward,descend", "--tree")
        for name in "work", "forward", "descend":
            self.play_until("plain", name, AT_SITES)
        self.play("plain")
        report, rounds = self.profiler.stop(), self.rounds("plain")
        for name, calls in ("work", 4), ("forward", 1), ("descend", 4):
            self.assertCounts(report, name, calls=calls * rounds)
        self.assertEqual(report.losses(), {})
        self.assertLess(report.row("work")["stepped_returns"], 4 * rounds)

    def test_results_are_read_at_the_sites(self):
        self.begin("work", "--by", "ret:i32")
        self.play_until("plain", "work", AT_SITES)
        self.play("plain")
        categories = self.profiler.stop().categories("work")
        calls = {key: row["calls"] for key, row in categories.items()}
        self.assertEqual(calls, {"7": 4 * self.rounds("plain")})

    def test_a_new_caller_is_untimed_until_it_has_a_probe(self):
        self.begin("work")
        self.play_until("plain", "work", AT_SITES)
        self.play("plain")
        probes = len(self.target.breakpoints())
        self.play("new_caller")
        wait_until(lambda: len(self.target.breakpoints()) != probes, "its probe")
        self.play("new_caller")
        report = self.profiler.stop()
        row = report.row("work")
        self.assertEqual(report.entries("work"), 4 * self.rounds("plain") + 2 * ROUNDS)
        self.assertEqual((row["unfinished"], report.losses()), (0, {"new_caller": row["untimed"]}))

    def test_a_function_is_timed_at_a_site_that_another_has_had_probed(self):
        self.begin("work,forward")
        for name in "work", "forward":
            self.play_until("first_pointer", name, AT_SITES)
        self.play("first_pointer")
        self.play("other_pointer")
        self.assertCounts(self.profiler.stop(), "forward", calls=ROUNDS)

    def check_unwinding(self, scene):
        self.begin("work")
        self.play_until("plain", "work", AT_SITES)
        self.play_until(scene, "work", AT_EXITS)
        row = self.profiler.stop().row("work")
        self.assertEqual(row["calls"], 4 * self.rounds("plain"))
        self.assertEqual(row["unfinished"] + row["untimed"], 2 * self.rounds(scene))

    def test_a_call_that_throws_is_not_taken_to_return(self):
        self.check_unwinding("throw")

    def test_a_call_that_is_left_by_longjmp_is_not_taken_to_return(self):
        self.check_unwinding("longjmp")

    def test_a_function_that_has_thrown_stays_on_its_exits(self):
        self.begin("work,descend")
        self.play("throw")
        self.play_until("plain", "descend", AT_SITES)
        self.play("throw")
        self.assertCounts(self.profiler.stop(), "work", 4 * self.rounds("plain"), 4 * ROUNDS)

    def test_a_busy_return_site_is_given_up(self):
        self.begin("work")
        self.play_until("plain", "work", AT_SITES)
        self.play_until("merge", "work", AT_EXITS)
        self.play("plain")
        self.assertCounts(self.profiler.stop(), "work", calls=4 * self.rounds("plain"))

    def test_a_busy_tail_callee_is_given_up(self):
        for options in [], ["--follow"]:
            with self.subTest(options):
                self.begin("seldom", *options)
                self.play_until("callee", "seldom", "after its callers' calls")
                self.play("seldom")
                self.assertCounts(self.profiler.stop(), "seldom", calls=ROUNDS)

    def test_a_busy_loop_to_the_entry_is_taken_out(self):
        self.begin("count_down")
        self.play_until("loop", "count_down", "skipped")
        wait_until(lambda: not self.target.breakpoints(), "the probes to come out")
        report = self.profiler.stop()
        self.assertIn("later calls are not counted", report.row("count_down")["method"])
        self.assertEqual(report.losses(), {"functions_skipped": 1})

    @needs_program("go")
    def test_in_go_a_fault_just_after_the_return_is_no_panic_of_the_call(self):
        self.begin("main.work", source="busy_returns.go")
        self.play_until("plain", "main.work", AT_SITES)
        self.play("plain")
        self.play("fault")
        row = self.profiler.stop().row("main.work")
        self.assertEqual((row["calls"] + row["untimed"], row["unfinished"]), (ROUNDS * len(self.played), 0))
        self.assertGreaterEqual(row["calls"], self.rounds("plain"))
