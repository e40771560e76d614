"""Choosing functions by a CPU sample, for a user who named none."""

import signal

from harness import Case, build, generated, guest_only, guests_too, needs_privilege, needs_program


@needs_privilege
class NoFunctionsNamed(Case):
    def hot(self, program, *options):
        target = self.spawn(program)
        target.wait_for_stdout("running")
        profiler = self.attach("-p", target.pid, "-d", "0.3", *options)
        return profiler, profiler.report()

    @guests_too
    def test_the_hot_functions_are_named_and_timed(self):
        profiler, report = self.hot(build("hot_spots.c"))
        called = {row["name"] for row in report["functions"] if row["calls"]}
        self.assertEqual(called, {"heavy", "light"}, profiler)
        self.assertNotIn("main", report.names())
        self.assertIn("heavy", {sample["function"] for sample in report["samples"]})
        self.assertRegex(profiler.stderr, r"(?m)^ebprof: chose, .*\bheavy\b")

    def test_hot_takes_the_first_that_is_not_left_out(self):
        self.assertEqual(self.hot(build("hot_spots.c"), "--hot", 1)[1].names(), ["heavy"])
        _, report = self.hot(build("hot_spots.c"), "--hot", 1, "-x", "heavy")
        self.assertEqual(report.names(), ["light"])

    def test_slow_calls_have_their_stacks_after_the_sample(self):
        _, report = self.hot(build("hot_spots.c"), "--hot", 1, "--slow", "1us")
        callers = [frame["function"] for frame in report["slow_calls"][0]["stack"]]
        self.assertEqual(callers[:2], ["event_loop", "main"])

    def test_either_copy_of_a_library_that_is_loaded_twice(self):
        library = build("hot_spots.c", flags="-shared -fPIC", name="libhot.so")
        for copy in 0, 1:
            target = self.spawn(build("hot_copy.c"), library, copy)
            target.wait_for_stdout("running")
            report = self.attach("-p", target.pid, "--hot", 1, "-d", "0.1").report()
            self.assertEqual(report.names(), ["heavy"])
            target.close()

    def test_a_stripped_program(self):
        _, report = self.hot(build("hot_spots.c", flags="-s"), "--hot", 2)
        self.assertEqual(len(report["functions"]), 2)
        for row in report["functions"]:
            self.assertRegex(row["name"], r"^hot_spots\+0x")
            self.assertGreater(row["calls"], 0)

    def test_what_a_command_did_during_the_sample_is_said_to_be_missing(self):
        profiler = self.attach("--", build("hot_spots.c"))
        profiler.signal(signal.SIGTERM)
        warnings = profiler.report(status=128 + signal.SIGTERM)["warnings"]
        self.assertRegex("\n".join(warnings), "ran while functions were being chosen.*-f")

    def test_neither_waits_nor_wrappers_are_timed(self):
        self.assertEqual(len(self.hot(build("hot_waits.c", flags="-static -s"))[1].names()), 1)
        profiler, report = self.hot(build("hot_waits.c"))
        self.assertEqual(report.names(), ["work"], profiler)
        self.assertRegex(profiler.stderr, r"(?m)most of all in:\n(.*\n)?ebprof: +\d+%  work$")

    def test_follow_is_offered_when_a_child_does_the_work(self):
        target = self.spawn(build("hot_waits.c"), "child")
        target.wait_for_stdout("running")
        self.assertRegex(self.ebprof("-p", target.pid, status=1).stderr, "children.*add --follow")
        report = self.attach("-p", target.pid, "--follow", "-d", "0.3").report()
        self.assertEqual(report.names(), ["work"])

    def test_follow_is_offered_for_a_master_with_idle_workers(self):
        source = generated("master.c", """#include "fixture.h"
            PROBED void serve(void) { puts("served"); }
            int main(void) {
                int worker = fork();
                if (worker)
                    printf("worker %d\\n", worker);
                fflush(stdout);
                return getchar() == EOF;
            }""")  # fmt: skip
        target = self.spawn(build(source))
        target.wait_for_stdout("worker")
        self.assertRegex(self.ebprof("-p", target.pid, status=1).stderr, "children.*add --follow")
        both = f"{target.pid},{target.stdout.split()[1]}"
        for pids, offers in (target.pid, 1), (both, 0):
            warnings = self.attach("-p", pids, "-f", "serve", "-d", "0.1").report()["warnings"]
            self.assertEqual(sum("only with --follow" in each for each in warnings), offers)

    @needs_program("node")
    def test_what_only_calls_generated_code_is_not_blamed(self):
        script = """const server = require("http").createServer(() => {
                        require("fs").writeSync(1, "running\\n");
                        for (let i = 0; ; i = (i + 1) % 1000);
                    }).listen(process.argv[1], () => require("http").get({socketPath: process.argv[1]}))"""
        target = self.spawn("node", "-e", script, self.tmp / "socket")
        target.wait_for_stdout("running")
        self.ebprof("-p", target.pid, "--hot", 5, status=1)
        stderr = self.ebprof("-p", target.pid, "-d", "0.1").stderr
        self.assertRegex(stderr, r"(9\d|100)% of the CPU time is in generated code")
        self.assertNotRegex(stderr, "Parser|llhttp")

    def test_an_idle_target_says_what_to_do(self):
        target = self.start(build("rounds.c"))
        self.assertRegex(self.ebprof("-p", target.pid, status=1).stderr, "idle.*-f")


@guest_only
class HotOnTheWholeSystem(Case):
    @classmethod
    def setUpClass(cls):
        build("hot_spots.c")

    def test_the_hot_function_of_the_one_busy_process(self):
        self.spawn(build("hot_spots.c")).wait_for_stdout("running")
        report = self.attach("-a", "--hot", 1, "--slow", "1us", "-d", 1).report()
        self.assertEqual(report.names(), ["heavy"])
        self.assertEqual(report["slow_calls"][0]["stack"][0]["function"], "event_loop")

    def test_with_more_threads_than_descriptors_each_cpu_is_sampled(self):
        target = self.spawn(build("hot_spots.c"), 150)
        target.wait_for_stdout("running")
        limit = ["prlimit", "--nofile=128"]
        profiler = self.attach("-p", target.pid, "--hot", 1, "-d", "0.3", prefix=limit)
        self.assertEqual(profiler.report().names(), ["heavy"])
