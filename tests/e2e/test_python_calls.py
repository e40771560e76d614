"""-f py:NAME. The answers are in the first lines of fixtures/python/calls.py."""

import os
from pathlib import Path

from harness import FIXTURES, Case, guests_too, needs_privilege
from harness_cprofile import counts, run_tests
from harness_python import DEBIAN, interpreters, with_shared_library

CALLS = FIXTURES / "python/calls.py"
TESTS = Path(os.__file__).with_name("test")
MS = 1_000_000
COUNTS = {
    "Layer.size": (7, 0),
    "leaf": (1000, 0),
    "nap": (20, 0),
    "wrapped": (5, 0),
    "traced.<locals>.wrapper": (5, 0),
    "adder.<locals>.add_step": (6, 0),
    "fib": (177, 0),
    "shared": (8000, 0),
    "check": (10, 10),
    "fail": (0, 300),
    "numbers": (3, 1),
    "outer": (10, 0),
    "inner": (10, 0),
    "cancelled": (0, 1),
    "survivor": (1, 0),
    "größe": (2, 0),
    **{f"made_{i}": (1, 0) for i in range(0, 20, 3)},
}


def calls_by_key(report, name):
    return {key: row["calls"] for key, row in report.categories(name).items()}


def paths(report):
    """The calls of each path in the tree."""
    found = []
    for node in report["tree"]:
        above = found[node["parent"]][0] if node["parent"] >= 0 else ()
        found.append(((*above, node["name"]), node["calls"]))
    return dict(found)


@needs_privilege
class PythonCalls(Case):
    def check_everything(self, python):
        target = self.start(python, "-B", CALLS)
        names = [*COUNTS, "calls.Layer.forward", "__main__.a[f]te?", "O*.forward", "laef"]
        sources = ["--by", "py:query=table:shape", "--value", "py:query=rows"]
        sources += ["--by", "py:verdict=ret", "--by", "py:nap=thread", "--value", "py:leaf=ret"]
        sources += ["--by", "py:fib=nn"]
        patterns = ",".join(["libc:getppid", *(f"py:{name}" for name in names)])
        options = "--tree", "--why", "--slow", "10ms"
        ebprof = self.attach("-p", target.pid, "-f", patterns, *sources, *options)
        self.finish(target)
        report = ebprof.report()
        self.assertEqual([loss for loss in report.losses() if "python" in loss], [])
        misses = [text for text in report["warnings"] if "no such parameter" in text]
        self.assertEqual(misses, ["--by nn: py:fib has no such parameter; it has n"])
        is_qualified = "no qualified names" not in ebprof.stderr
        for name, (calls, unfinished) in COUNTS.items():
            shown = name if is_qualified else name.split(".")[-1]
            self.assertCounts(report, shown, calls, unfinished)
        forwards = [row for row in report["functions"] if row["name"].endswith("forward")]
        self.assertEqual(
            [(row["name"], row["object"], "line" in row, row["calls"]) for row in forwards],
            [
                (f"{kind}.forward" if is_qualified else "forward", str(CALLS), not is_qualified, n)
                for kind, n in (("Layer", 20), ("Other", 3))
            ],
        )
        forward, tree = forwards[0], paths(report)
        self.assertEqual(tree[forward["name"], "leaf"], 1000)
        self.assertEqual(tree[forward["name"], "getppid"], 20)
        self.assertEqual((tree["getppid",], tree["after",]), (20, 20), "beneath what has raised")
        self.assertEqual(tree["outer", "inner"], 10)
        self.assertGreater(forward["causes"]["sleep"], 10 * MS)
        self.assertLessEqual(report.row("fib")["total_ns"], report.row("fib")["max_ns"])

        for name in "outer", "inner":
            row = report.row(name)
            self.assertGreater(row["causes"]["suspended"], 10 * 10 * MS)
            self.assertEqual(sum(row["causes"].values()), row["total_ns"])
        self.assertLess(report.row("outer")["self_ns"], report.row("outer")["total_ns"] - 100 * MS)
        slow = [call for call in report["slow_calls"] if call["name"] == "outer"]
        self.assertEqual(len(slow), 10)
        self.assertIn("suspended", [wait["cause"] for wait in slow[0]["waits"]])

        self.assertEqual(calls_by_key(report, "query"), {"users": 2, "größe €": 1, "id ?": 2})
        self.assertEqual(report.row("query")["value_sum"], 1 << 40)
        self.assertEqual(calls_by_key(report, "verdict"), {"True": 2, "None": 1, "no": 1})
        self.assertEqual(report.row("leaf")["value_sum"], 20 * 1275)
        self.assertEqual([key.split()[0] for key in report.categories("nap")], [str(target.pid)])
        self.assertRegex(ebprof.stderr, r"py:laef was never called; did you mean py:leaf\b")
        self.assertRegex(ebprof.stderr, r"every Python call pays (.|\n)*% of the target's CPU")

    def test_every_version(self):
        for python in *interpreters(), with_shared_library():
            with self.subTest(python):
                self.check_everything(python)

    @guests_too
    def test_loops_groups_spans_and_marks(self):
        options = ["--root", "py:Layer.forward", "--warmup", 5, "--group", "parts=py:leaf,py:nap"]
        options += ["--span", "checking=py:check,py:after", "--by", "checking=i"]
        options += ["--mark", "py:adder", "-x", "py:nap"]
        report = self.profile([DEBIAN, "-B", CALLS], *options)
        self.assertEqual(report.names(), ["Layer.forward", "leaf"])
        self.assertCounts(report, "Layer.forward", calls=15)
        self.assertEqual(report.row("leaf")["calls_per_loop"], 50)
        self.assertEqual(report.row("parts", "groups")["calls"], 750)
        keys = [row["key"] for row in report.row("checking", "spans")["categories"]]
        self.assertEqual(sorted(map(int, keys)), list(range(20)))
        self.assertEqual([mark["name"] for mark in report["marks"]], ["adder"])

    def test_results_with_no_other_option(self):
        options = "-f", "py:verdict,py:leaf", "--by", "py:verdict=ret", "--value", "py:leaf=ret"
        report = self.profile([DEBIAN, "-B", CALLS], *options)
        self.assertEqual(calls_by_key(report, "verdict"), {"True": 2, "None": 1, "no": 1})
        self.assertEqual(report.row("leaf")["value_sum"], 20 * 1275)

    def test_a_wrong_parameter_gets_those_that_exist(self):
        script = f"""import sys
def bare(): pass
def mixed(größe, *rest, last=0, **more): local = 1
def wide({", ".join(f"p{i}" for i in range(14))}): pass
def globbed(): pass
sys.stdin.readline(); bare(); mixed(7); wide(*range(14)); globbed(); print("ok")"""
        options = ["-f", "py:bare,py:mixed,py:wide,py:glob*", "--by", "p13"]
        options += ["--by", "py:mixed=local", "--value", "py:wide=arg15"]
        options += ["--value", "py:mixed=größe"]
        report = self.profile([DEBIAN, "-IS", "-c", script], *options)
        listed = ", ".join(f"p{i}" for i in range(12))
        self.assertCountEqual([text for text in report["warnings"] if "parameter" in text], [
            "--by p13: py:bare has no such parameter; it has none",
            "--by local: py:mixed has no such parameter; it has größe, last, rest, more",
            f"--value arg15: py:wide has no such parameter; it has {listed}, ...",
        ])  # fmt: skip
        self.assertEqual(calls_by_key(report, "wide"), {"13": 1})
        self.assertEqual(report.row("mixed")["value_sum"], 7)

    def test_callees_of_a_command(self):
        ebprof = self.launch("--callees", "py:Layer.forward", "--", DEBIAN, "-B", CALLS)
        ebprof.send(last=True)
        report = ebprof.report()
        self.assertEqual(report.names(), ["Layer.forward", "leaf", "nap"])
        self.assertCounts(report, "leaf", calls=1000)

    def test_forked_workers(self):
        command = [self.private_copy(DEBIAN), "-B", CALLS, "fork_workers"]
        report = self.profile(command, "--follow", "-f", "py:shared")
        self.assertCounts(report, "shared", calls=6000)
        self.assertEqual([each["calls"] for each in report.row("shared")["processes"]], [2000] * 3)

    def test_a_budget_takes_the_interpreters_probes_out(self):
        target = self.start(DEBIAN, "-B", CALLS, "stay_busy")
        ebprof = self.attach("-p", target.pid, "-f", "py:leaf", "--budget", 1)
        target.send()
        ebprof.wait_for_stderr("budget is spent: every Python call")
        ebprof.wait_for(lambda: not target.breakpoints(DEBIAN.resolve()), "a gap")
        row = ebprof.stop().row("leaf")
        self.assertTrue(row["throttled"])
        self.assertGreater(row["estimated_calls"], row["calls"])

    def test_counts_are_cprofiles(self):
        """scripts/compare-cprofile does this at length, and for every version."""
        modules = [TESTS / "test_with.py", TESTS / "test_textwrap.py"]
        for python in DEBIAN, interpreters()[-1]:
            with self.subTest(python):
                reference = run_tests(self, python, modules, cprofile=True, ebprof=False)
                probed = run_tests(self, python, modules, cprofile=False, ebprof=True)
                self.assertEqual(probed.results, reference.results)
                theirs, ours = counts(reference, probed)
                self.assertEqual(ours, theirs)
                self.assertGreater(len(ours), 200)

    def test_advice(self):
        python, other = self.start(DEBIAN, "-B", CALLS), self.start("cat")
        cases = [
            (python, ["-f", "Layer.forward"], 1, "name it as py:Layer.forward"),
            (python, ["-f", "forward"], 1, "py:CLASS.NAME if it is a method"),
            (python, ["-f", "py:"], 2, "write 'py:*'"),
            (python, ["-f", "py:calls.py:leaf"], 2, "py:[MODULE.]QUALNAME"),
            (python, ["-f", "py:leaf", "--by", "x.real"], 2, "give a parameter's name"),
            (other, ["-f", "py:leaf"], 1, "runs no Python"),
        ]
        for target, arguments, status, advice in cases:
            with self.subTest(arguments):
                result = self.ebprof("-p", target.pid, *arguments, status=status)
                self.assertIn(advice, result.stderr)
