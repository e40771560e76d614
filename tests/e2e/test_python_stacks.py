"""Python's frames in stacks, and those of generated code."""

import json
from pathlib import Path

from harness import (
    FIXTURES,
    Case,
    build,
    guests_too,
    needs_privilege,
    needs_program,
    wait_until,
)
from harness_python import DEBIAN, interpreters, with_shared_library

SCRIPT = FIXTURES / "python/stacks.py"
GIL = "[waiting for the GIL]"
LOOP = "_PyEval_EvalFrameDefault"


def python_frames(holder):
    frames = [f for f in holder["stack"] if f["file"] and f["file"] == f["object"]]
    return [[frame["function"], frame["file"], frame["line"]] for frame in frames]


def python_names(holder):
    return [name for name, _, _ in python_frames(holder)]


def names(holder):
    return [frame["function"] for frame in holder["stack"]]


def samples(report, cause):
    return [sample for sample in report["samples"] if sample["cause"] == cause]


def all_asleep(pid):
    states = (path.read_text() for path in Path(f"/proc/{pid}/task").glob("*/stat"))
    return all(state.rpartition(") ")[2][0] == "S" for state in states)


@needs_privilege
class PythonStacks(Case):
    def run_script(self, python, *options, arguments=()):
        target = self.start(python, "-IS", SCRIPT, self.tmp / "truth", *arguments)
        wait_until(lambda: all_asleep(target.pid))
        self.profiler = self.attach("-p", target.pid, *options)
        self.finish(target)
        return self.profiler.report()

    def check_blocks(self, report):
        """Returns the sites, each of which has just the frames that Python says."""
        truth = json.loads((self.tmp / "truth").read_text())
        sites = {str(site["live_bytes"]): site for site in report["heap"]["sites"]}
        self.assertEqual(len(truth), 18)
        for size, frames in truth.items():
            self.assertEqual(python_frames(sites[size]), frames)
        return [sites[size] for size in truth]

    def check_places(self, sites):
        self.assertEqual([site for site in sites if not site["stack_complete"]], [])
        (site,) = [site for site in sites if "compare" in names(site)]
        order = names(site)
        in_libc = [i for i, frame in enumerate(site["stack"]) if "libc.so" in frame["object"]]
        self.assertLess(order.index("compare"), in_libc[0], order)
        self.assertLess(in_libc[0], order.index("through_c"), order)
        self.assertLess(order.index("<module>"), in_libc[-1], order)

    def check_waits(self, report):
        asleep = [python_names(sample)[:2] for sample in samples(report, "sleep")]
        self.assertIn(["nap", "work"], asleep)
        locks = samples(report, "lock")
        before_the_run = [sample for sample in locks if "sleeper" in names(sample)]
        self.assertTrue(before_the_run)
        self.assertFalse([sample for sample in before_the_run if GIL in names(sample)])
        self.assertIn(["contend"], [python_names(s)[:1] for s in locks if GIL in names(s)])
        self.assertIn(["contend"], [python_names(s)[:1] for s in samples(report, "cpu")])

    def test_frames_are_those_that_python_itself_gives(self):
        for python in *interpreters(), with_shared_library():
            with self.subTest(python=str(python)):
                report = self.run_script(python, "--heap", "--sample")
                self.check_places(self.check_blocks(report))
                self.check_waits(report)

    @guests_too
    def test_a_sleeper_and_a_leak(self):
        script = """import os, sys
def wait(): sys.stdin.readline()
def leak(): return bytes(77_000)
wait(); block = leak(); print("ok", flush=True); os._exit(0)"""
        report = self.profile([DEBIAN, "-IS", "-c", script], "--heap", "--sample")
        self.assertIn(["wait", "<module>"], map(python_names, samples(report, "io")))
        leak = python_frames(report["heap"]["sites"][0])
        self.assertEqual(leak, [["leak", "<string>", 3], ["<module>", "<string>", 4]])
        self.assertIn("PYTHONMALLOC=malloc", " ".join(report["warnings"]))

    def test_a_forked_worker_and_what_people_read(self):
        report = self.run_script(DEBIAN, "--heap", "--follow", arguments=["fork"])
        self.check_blocks(report)
        saved, merged = self.profiler.report_path, self.tmp / "merged.json"
        self.ebprof("merge", saved, saved, "-o", merged)
        self.assertIn(LOOP, merged.read_text())
        text = self.ebprof("report", merged, "--top", 100).stdout
        self.assertRegex(text, r"\n +keep  \S+stacks.py:\d+\n +Shape.area  \S+stacks.py:\d+\n")
        self.assertRegex(text, r"Memory: .* keep \(stacks.py:30\)")
        self.assertNotIn(LOOP, text)

    def test_a_command_in_namespaces_of_its_own(self):
        command = "unshare", "--pid", "--mount", "--fork", DEBIAN, "-IS", SCRIPT, self.tmp / "truth"
        profiler = self.launch("--heap", "--follow", "--", *command)
        profiler.send(last=True)
        self.check_blocks(profiler.report())

    def test_a_slow_call_and_its_waker(self):
        script = """import _thread, os, sys, time
def write(): time.sleep(0.05); os.write(pipe[1], b".")
def read(): _thread.start_new_thread(write, ()); os.read(pipe[0], 1)
pipe = os.pipe(); sys.stdin.readline()
for _ in range(3): read()
print("ok")"""
        options = "-f", "libc:read", "--slow", "10ms", "--why"
        calls = self.profile([DEBIAN, "-IS", "-c", script], *options)["slow_calls"]
        self.assertIn(["read", "<module>"], map(python_names, calls))
        wakers = [wait["waker"] for call in calls for wait in call["waits"] if wait["waker"]]
        self.assertIn(["write"], map(python_names, wakers))

    def test_a_pid_alone_names_the_busy_function(self):
        script = "def spin():\n print('running', flush=True)\n while True: pass\nspin()"
        target = self.spawn(DEBIAN, "-IS", "-c", script)
        target.wait_for_stdout("running")
        result = self.ebprof("-p", target.pid, "-d", "0.3")
        self.assertRegex(result.stderr, r"(9\d|100)%  spin\n")
        self.assertIn("spin [<string>]", result.stdout)

    def test_a_build_that_is_not_understood_gets_the_reason(self):
        for flag, reason in {
            "-DVERSION=0x030f0000": "is Python 3.15",
            "-DEVALUATE=PyPyEval_EvalCode": "is PyPy",
            "-DMARK=_Py_DecRefShared": "is a free-threaded build",
            "-DPLAIN": "the code objects of .* are not laid out as those of CPython 3.11",
        }.items():
            with self.subTest(flag):
                impostor = build("python/impostor.c", flags=["-rdynamic", flag])
                report = self.profile(impostor, "--sample")
                warnings = " ".join(report["warnings"])
                self.assertRegex(warnings, f"no Python frames, since .*{reason}")
                self.assertIn("main", names(samples(report, "io")[0]))


@needs_privilege
class GeneratedCode(Case):
    SCRIPT = """function spin() {
                    require("fs").writeSync(1, "running\\n");
                    for (let i = 0; ; i = (i + 1) % 1000);
                }
                spin()"""

    def sample_node(self, *flags):
        """It has a /tmp of its own, and there is process 1."""
        private = 'mount -t tmpfs none /tmp && cd /tmp && exec node "$@"'
        namespaces = "unshare", "--pid", "--mount", "--fork"
        target = self.spawn(*namespaces, "sh", "-c", private, "sh", *flags, "-e", self.SCRIPT)
        target.wait_for_stdout("running")
        report = self.launch("-p", target.pid, "--follow", "--sample", "-d", "0.4").report()
        target.close()
        frames = [frame for sample in samples(report, "cpu") for frame in sample["stack"]]
        return report["warnings"], [frame for frame in frames if frame["object"] == "[generated]"]

    @needs_program("node")
    def test_it_is_marked_with_the_flag_that_would_name_it(self):
        warnings, frames = self.sample_node()
        self.assertEqual({frame["function"] for frame in frames}, {"[generated code]"})
        self.assertIn("--perf-basic-prof", " ".join(warnings))

    @needs_program("node")
    def test_a_perf_map_names_it(self):
        warnings, frames = self.sample_node("--perf-basic-prof")
        places = [(frame["function"], frame["file"], frame["line"]) for frame in frames]
        self.assertIn(("spin", "[eval]", 1), places)
        self.assertNotIn("--perf-basic-prof", " ".join(warnings))

    def test_the_vdso_is_not_generated_code(self):
        script = "import time\nprint('running', flush=True)\nwhile True: time.monotonic()"
        target = self.spawn(DEBIAN, "-IS", "-c", script)
        target.wait_for_stdout("running")
        report = self.launch("-p", target.pid, "--sample", 4999, "-d", "0.3").report()
        self.assertIn("[vdso]", [name for sample in report["samples"] for name in names(sample)])
