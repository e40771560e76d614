"""Programs from Debian, with every function probed. Each must behave as it does unprobed."""

import re
import shutil

from harness import FIXTURES, guests_too, needs_privilege, needs_program, wait_until
from harness_truth import TruthCase

REDIS_LOAD = "-t", "get,set,incr,lpush,lpop,sadd,hset", "-c", 4, "-P", 8


@needs_privilege
@needs_program("redis-server")
class Redis(TruthCase):
    def profile_load(self, functions, requests):
        redis = self.redis()
        profiler = self.attach("-p", redis.pid, "-f", functions)
        redis.benchmark(*REDIS_LOAD, "-n", requests)
        report = profiler.stop()
        self.assertConsistent(report)
        self.assertEqual(redis.cli("get", "counter:__rand_int__").strip(), str(requests))
        own_counts = redis.command_calls()
        own_counts["get"] -= 1
        return report, own_counts

    @guests_too
    def test_two_commands(self):
        report, own_counts = self.profile_load("getCommand,setCommand", 800)
        for command in "get", "set":
            self.assertCounts(report, f"{command}Command", calls=own_counts[command])

    @guests_too
    def test_busy_commands_become_cheap(self):
        """Only while they are busy: other commands return to the same site, which then is overhit."""
        redis = self.redis()
        profiler = self.attach("-v", "-p", redis.pid, "-f", "getCommand,setCommand")

        def is_cheap(command):
            redis.benchmark("-t", command, "-P", 8, "-n", 800)
            return re.search(rf"(?m)^ebprof: {command}Command in \S+ cheap:", profiler.stderr)

        for command in "get", "set":
            wait_until(lambda: is_cheap(command), f"{command} to be cheap")

    def check_every_command(self, functions, requests):
        """A command that has been moved off a busy tail callee is untimed when it is first called."""
        report, own_counts = self.profile_load(functions, requests)
        for command in REDIS_LOAD[1].split(","):
            row = report.row(f"{command}Command")
            self.assertEqual((row["calls"] + row["untimed"], row["unfinished"]), (own_counts[command], 0))
        return report

    def test_every_command(self):
        self.assertGreater(len(self.check_every_command("*Command", 4000)["functions"]), 200)

    def test_every_function(self):
        report = self.check_every_command(f"{shutil.which('redis-server')}:*", 160)
        self.assertGreater(len(report["functions"]), 2000)

    def test_saving_in_a_forked_child(self):
        redis = self.redis()
        profiler = self.attach("-p", redis.pid, "-f", "rdb*,redisFork")
        redis.cli("set", "key", "value")
        redis.cli("bgsave")
        redis.process.wait_for_stdout("Background saving terminated with success")
        report = profiler.stop()
        self.assertCounts(report, "redisFork", calls=1)
        self.assertCounts(report, "rdbSaveRio", calls=0)


@needs_privilege
class Commands(TruthCase):
    def check(self, functions, command, called, input=""):
        """`called` is the least number of functions that must have run."""
        plain = self.execute(*command, input=input, status=None, cwd=self.tmp)
        profiler = self.launch("-i", 0, "-f", functions, "--", *command, cwd=self.tmp)
        profiler.send(input, last=True)
        report = profiler.report(status=plain.returncode)
        self.assertTrue(plain.stdout, plain)
        self.assertEqual(profiler.stdout, plain.stdout)
        self.assertConsistent(report)
        self.assertGreater(sum(row["calls"] > 0 for row in report["functions"]), called)
        return report

    @needs_program("sqlite3")
    def test_sqlite(self):
        script = (FIXTURES / "queries.sql").read_text().replace("$ROWS", "100")
        report = self.check("libsqlite3:*", ["sqlite3", ":memory:"], called=300, input=script)
        self.assertEqual([row["name"] for row in report["functions"] if row["unfinished"]], [])
        self.assertNotIn("probes_displaced", report.losses())

    def test_python_running_its_own_tests(self):
        # Without the site module and unittest's discovery, which would take most of the calls.
        modules = "test.test_opcodes", "test.test_unary", "test.test_exception_variations"
        script = (
            f"import sys, unittest; suite = unittest.defaultTestLoader.loadTestsFromNames({modules});"
            "result = suite.run(unittest.TestResult()); print(result.testsRun);"
            "sys.exit(not result.wasSuccessful())"
        )
        command = ["/usr/bin/python3.11", "-IS", "-c", script]
        self.execute(*command)
        self.check("/usr/bin/python3.11:*", command, called=300)

    @needs_program("cppcheck")
    def test_cppcheck_which_throws_on_a_syntax_error(self):
        (self.tmp / "bad.c").write_text("int f(void) { if ) ( }\n")
        (self.tmp / "worse.c").write_text("int f(void) { int a[2]; return a[2]; }\n")
        program = shutil.which("cppcheck")
        command = [program, "--quiet", "--output-file=/dev/stdout", "bad.c", "worse.c"]
        report = self.check(f"{program}:*", command, called=300)
        self.assertGreater(sum(row["unfinished"] for row in report["functions"]), 1)

    @needs_program("gofmt")
    def test_gofmt_which_is_stripped(self):
        program = shutil.which("gofmt")
        source = (FIXTURES / "hazards/goroutines.go").read_text().replace("\t", "  ")
        report = self.check(f"{program}:*", [program], called=300, input=source)
        self.assertCounts(report, "main.processFile", calls=1)
