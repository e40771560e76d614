"""Changes to the probes during a run: when they fail, when they are large, and when they never end."""

import ctypes
import os
import resource
import time
from pathlib import Path

from harness import Case, build, generated, needs_privilege, wait_until

THROWER = 'extern "C" int thrower(int value) { if (value) throw value; return 0; }\n'
LIBRARY = "-shared", "-fPIC"


def descriptors(process):
    return len(os.listdir(f"/proc/{process.pid}/fd"))


def do_round(target, number, line=""):
    target.send(f"{line}\n")
    target.wait_for_stdout(f"(done\n){{{number}}}")


@needs_privilege
class ShortOfDescriptors(Case):
    def test_a_failed_change_is_a_loss_and_is_made_good(self):
        library = build(generated("thrower.cc", THROWER), flags=LIBRARY)
        for spare in range(0, 12, 2):
            with self.subTest(spare=spare):
                target = self.start(build("late_library.c"))
                profiler = self.attach("-p", target.pid, "-f", f"work,{library.name}:thrower")
                do_round(target, 1)
                limits = resource.prlimit(profiler.pid, resource.RLIMIT_NOFILE)
                short = descriptors(profiler) + spare, limits[1]
                resource.prlimit(profiler.pid, resource.RLIMIT_NOFILE, short)
                do_round(target, 2, library)
                profiler.wait_for_stderr("may lack probes|are missing|was loaded during the run")
                do_round(target, 3)
                resource.prlimit(profiler.pid, resource.RLIMIT_NOFILE, limits)
                profiler.wait_for_stderr("was loaded during the run")
                do_round(target, 4)
                report = profiler.stop()
                entries = report.entries("work")
                self.assertGreaterEqual(entries, 2000)
                self.assertEqual(report.names(), ["thrower", "work"])
                if entries != 4000:
                    self.assertIn("probes_missing", report.losses())


@needs_privilege
class ManyPrograms(Case):
    SCRIPT = """
        while read -r count; do
            for i in $(seq "$count"); do
                name=$(mktemp -p .) && cp "$0" "$name" && chmod +x "$name"
                echo | "$name" >/dev/null
                {after}
            done
            echo done
        done"""

    def check(self, after, allowance):
        command = "sh", "-c", self.SCRIPT.format(after=after), build("late_library.c")
        profiler = self.launch("-f", "work", "--follow", "--", *command, cwd=self.tmp)
        do_round(profiler, 1, 1)
        level = descriptors(profiler) + allowance
        do_round(profiler, 2, 149)
        wait_until(lambda: descriptors(profiler) <= level, "the descriptors to be closed")
        profiler.send("", last=True)
        report = profiler.report()
        self.assertEqual(sum(row["calls"] for row in report["functions"]), 150 * 1000)
        self.assertEqual(len({row["object"] for row in report["functions"]}), 150)
        self.assertEqual(report.losses(), {})

    def test_deleted_files_are_closed(self):
        self.check('rm "$name"', allowance=0)

    def test_only_the_latest_files_stay_open(self):
        self.check("", allowance=32 * 3)

    def test_the_tests_leave_the_machines_own_loader_alone(self):
        """This process was started before the harness made its copies."""
        address = ctypes.cast(ctypes.CDLL(None)._dl_debug_state, ctypes.c_void_p).value
        before = ctypes.string_at(address, 8)
        profiler = self.attach("-f", "work", "--follow", "--", build("late_library.c"))
        do_round(profiler, 1)
        self.assertEqual(ctypes.string_at(address, 8), before)

    def open_files(self, profiler):
        return list(map(os.path.realpath, Path(f"/proc/{profiler.pid}/fd").iterdir()))

    def test_a_short_lived_file_is_closed_though_nothing_follows(self):
        for change in 'rm "$0"', 'echo >"$0"':
            with self.subTest(change=change):
                program = self.private_copy(build("late_library.c"))
                script = f'read -r line; "$0" </dev/null; {change}; echo done; read -r line'
                profiler = self.attach("-f", "work", "--follow", "--", "sh", "-c", script, program)
                do_round(profiler, 1)
                wait_until(
                    lambda: not any(str(program) in path for path in self.open_files(profiler)),
                    "its closing",
                )

    def test_an_overwritten_file_gets_rows_of_its_own(self):
        program = build("late_library.c", flags="-Wl,--build-id=none")
        script = 'for i in 1 2; do cp "$0" x; echo | ./x; done'
        options = "-f", "work", "--follow", "--", "sh", "-c", script, program
        report = self.launch(*options, cwd=self.tmp).report()
        self.assertEqual([row["calls"] for row in report["functions"]], [1000, 1000])

    def test_a_closed_file_keeps_its_frames_and_gets_its_row_back(self):
        program = self.private_copy(build("heap.c"))
        script = """echo | "$0" >/dev/null
                    for i in $(seq 40); do cp "$0" $i; echo | ./$i >/dev/null; done
                    echo done; read -r line; echo | "$0" >/dev/null"""
        options = "-f", "load_rows", "--heap", "--follow"
        profiler = self.launch(*options, "--", "sh", "-c", script, program, cwd=self.tmp)
        profiler.wait_for_stdout("done")
        wait_until(lambda: str(program) not in self.open_files(profiler), "its closing")
        profiler.send("\n", last=True)
        report = profiler.report()
        calls = [row["calls"] for row in report["functions"] if row["object"] == str(program)]
        self.assertEqual(calls, [2])
        kept = [
            site["live_blocks"]
            for site in report["heap"]["sites"]
            if [frame["function"] for frame in site["stack"][:2]] == ["keep_one", "load_rows"]
        ]
        self.assertEqual(sum(kept), 42 * 100)


@needs_privilege
class LoadersThatNeverStop(Case):
    LATE = "was loaded during the run"

    def check(self, *arguments, arrival=LATE):
        profiler = self.launch("-f", "work", *arguments, cwd=self.tmp)
        told = profiler.wait_for_stderr(f"late_library ({arrival})")[1]
        do_round(profiler, 1)
        profiler.send("", last=True)
        report = profiler.report()
        self.assertCounts(report, "work", 1000)
        self.assertEqual(report.losses(), {"late_probes": 1} if told == self.LATE else {})

    def test_a_program_that_starts_with_signals_blocked(self):
        for follow in [], ["--follow"]:
            for flags in [], ["-static"]:
                with self.subTest(follow=follow, flags=flags):
                    program = self.private_copy(build("late_library.c", flags=flags))
                    self.check(*follow, "--", "env", build("block_signals.c"), program)

    def test_a_program_that_is_loading_when_tracing_ends(self):
        """Its loader waits on a FIFO, while a program that must not be traced runs."""
        source = "void __lsan_do_leak_check(void) {}\nint main(void) {}\n"
        script = """mkfifo fifo; exec 4<&0
                    LD_PRELOAD=./fifo "$0" <&4 &
                    exec 3>fifo; sleep "$2"; "$1"; exec 3>&-; wait"""
        programs = self.private_copy(build("late_library.c")), build(generated("lsan.c", source))
        # A poll that finds it before tracing ends has its probes in on time.
        arrival = f"{self.LATE}|has been loaded"
        for pause in 0, 0.3:
            (self.tmp / "fifo").unlink(missing_ok=True)
            self.check("--follow", "--", "sh", "-c", script, *programs, pause, arrival=arrival)


@needs_privilege
class LargeChanges(Case):
    def test_a_commands_wait_for_its_probes_is_not_time_profiled(self):
        source = "".join(f"int add{i}(volatile int *v) {{ return *v += {i}; }}\n" for i in range(9000))
        library = build(generated("many.c", source), flags=[*LIBRARY, "-O0"])
        command = build("late_library.c")
        profiler = self.attach("-f", f"{library.name}:add*", "--", command)
        do_round(profiler, 1, library)
        waited = profiler.wait_for_stderr(r"live after a wait of ([\d.]+) (m?s)")
        profiler.send("", last=True)
        wait_until(profiler.report_path.exists, "the report")
        ended_ns = time.time_ns()
        report = profiler.report()
        self.assertEqual(len(report["functions"]), 9000)
        # The message gives three digits.
        wait_ns = 0.99 * float(waited[1]) * (1e6 if waited[2] == "ms" else 1e9)
        self.assertLess(report["duration_ns"] + wait_ns, ended_ns - int(report["started_unix_ns"]))
