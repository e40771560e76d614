"""The command line: bad input, the ways that a run ends, and where its output goes."""

import ctypes
import fcntl
import json
import os
import pty
import re
import resource
import shutil
import signal
import termios
from pathlib import Path

from harness import EBPROF, Report, build, generated, needs_privilege
from on_demand import OnDemandCase

NO_SUCH_PID = 2**22 + 1
PF_KTHREAD = 0x200000
NAPS = "#include <unistd.h>\nint main() { for (int i = 0; i < 50; i++) usleep(LENGTH); }\n"
PAUSE_32 = ".globl _start\n_start: mov $29, %eax\nint $0x80\njmp _start\n"


class CliCase(OnDemandCase):
    def assertRefused(self, result, cause):
        self.assertEqual(result.stdout, "")
        self.assertRegex(result.stderr, r"\Aebprof: [^\n]+\n\Z")
        self.assertRegex(result.stderr, cause)

    def pipe(self):
        """Two files, with as little room between them as the kernel allows."""
        reader, writer = (os.fdopen(fd, mode, 0) for fd, mode in zip(os.pipe(), ("rb", "wb")))
        fcntl.fcntl(writer, fcntl.F_SETPIPE_SZ, 4096)
        self.addCleanup(reader.close)
        self.addCleanup(writer.close)
        return reader, writer

    def full_pipe(self):
        writer = self.pipe()[1]
        writer.write(bytes(4096))
        return writer

    def terminal(self):
        """The master side, and the options that make the other a process's own terminal."""
        master, slave = (os.fdopen(fd, "r+b", 0) for fd in pty.openpty())
        self.addCleanup(master.close)
        self.addCleanup(slave.close)

        def log_in():
            fcntl.ioctl(0, termios.TIOCSCTTY, 0)
            signal.signal(signal.SIGINT, signal.SIG_DFL)  # A background job inherits it ignored.

        return master, {"stdin": slave, "preexec_fn": log_in}

    def saved_run(self, calls, name="saved.json"):
        target = self.target()
        profiler = self.attach("-p", target.pid, "-f", "work,rest,idle", "-i", 0)
        self.call(target, calls)
        profiler.stop()
        return Path(shutil.copy(profiler.report_path, self.tmp / name))

    def rescued(self, result):
        return Report.load(re.search(r"the profile is safe in (\S+);", result.stderr)[1])


class Usage(CliCase):
    def test_help_and_version(self):
        self.assertRegex(self.ebprof("--version").stdout, r"\Aebprof \d+\.\d+\.\d+\n\Z")
        page = self.ebprof("--help").stdout
        self.assertLessEqual(max(map(len, page.splitlines())), 80)
        self.assertIn("--fail-over", self.ebprof("diff", "-h").stdout)
        self.assertNotIn("--heap-log", self.ebprof("help", "diff").stdout)

    def test_malformed_requests(self):
        pid = ["-p", NO_SUCH_PID]
        for arguments, cause in [
            ([], "no target"),
            (["-f", "work"], "-p"),
            ([*pid, "--", "true"], "target"),
            (["-p", "twelve"], "twelve"),
            (["-p", "nginx"], "use --comm"),
            ([*pid, "-d", "nan"], "-d takes a duration"),
            ([*pid, "-i", "-1"], "-i takes a duration"),
            ([*pid, "--sort", "colour"], "median"),
            ([*pid, "--returns", "never"], "sites"),
            ([*pid, "--listen", "70000"], "PORT"),
            ([*pid, "-f", "work", "--by", "arg0"], "arg0"),
            ([*pid, "-f", "work", "--span", "step"], "span"),
            ([*pid, "-o", "report.xyz"], r"\.json"),
            ([*pid, "-o", "-", "--json-lines"], "standard output"),
            ([*pid, "--tre"], "did you mean --tree"),
            (["lsit"], "did you mean 'list'"),
            (["list"], "one process or one file"),
            (["merge", "a.json", "b.json"], "-o FILE"),
        ]:
            with self.subTest(arguments):
                self.assertRefused(self.ebprof(*arguments, status=2, cwd=self.tmp), cause)

    def test_reports_that_are_not(self):
        for name, text in [("cut", '{"format": "ebprof-report", "ver'), ("foreign", '{"a": 1}')]:
            with self.subTest(name):
                (self.tmp / name).write_text(text)
                self.assertRefused(self.ebprof("report", self.tmp / name, status=1), name)
        self.assertRefused(self.ebprof("report", self.tmp / "absent", status=1), "absent")

    def test_output_that_is_lost_is_a_failure(self):
        with open("/dev/full", "wb") as full:
            self.assertRefused(self.ebprof("--help", stdout=full, status=1), "No space left")

    def test_list(self):
        program = self.private_copy(build("on_demand.c", flags="-g"))
        table = self.ebprof_unprivileged("list", program, "wo*").stdout
        self.assertRegex(table, r"\nwork +on_demand +\d+ +(low|medium|high) +on_demand\.c:\d+")
        names = self.ebprof("list", "--names", program, "work", "re*", "-x", "reg*").stdout
        self.assertEqual(sorted(names.split()), ["rest", "work"])
        self.assertRefused(self.ebprof("list", program, "nothing_*", status=1), "nothing_")


@needs_privilege
class BadInput(CliCase):
    def test_refusals_leave_the_target_alone(self):
        target = self.target()
        work = ["-p", target.pid, "-f", "work"]
        (self.tmp / "folder.json").mkdir()
        for arguments, cause in [
            (["-p", NO_SUCH_PID, "-f", "work"], str(NO_SUCH_PID)),
            (["-p", target.pid, "-f", "wrok"], "work"),
            (["-p", target.pid, "-f", "nothing_*"], r"nothing_\*"),
            ([*work, "-o", self.tmp / "absent/report.json"], "absent"),
            ([*work, "-o", self.tmp / "folder.json"], "folder.json"),
            (["-f", "work", "--", self.tmp / "no-program"], "no-program"),
        ]:
            with self.subTest(arguments):
                self.assertRefused(self.ebprof(*arguments, status=1), cause)
        self.assertRefused(self.ebprof_unprivileged(*work, status=1), "sudo|root|CAP_")
        self.call(target, 1)

    def test_a_refusal_keeps_an_older_report_and_starts_no_command(self):
        older = self.tmp / "older.json"
        older.write_text("older")
        outputs = ["-o", older, "-o", self.tmp / "absent/new.json"]
        self.ebprof(*outputs, "-f", "main", "--", "touch", self.tmp / "ran", status=1)
        self.assertEqual(older.read_text(), "older")
        self.assertFalse((self.tmp / "ran").exists())

    def test_kernel_thread(self):
        stat = Path("/proc/2/stat")
        flags = int(stat.read_text().rpartition(")")[2].split()[6]) if stat.exists() else 0
        if not flags & PF_KTHREAD:
            self.skipTest("no kernel thread is visible")
        self.assertRefused(self.ebprof("-p", 2, "-f", "work", status=1), "kernel thread")

    def test_32_bit_process(self):
        program = build(generated("pause32.S", PAUSE_32), flags="-m32 -nostdlib -static")
        try:
            target = self.spawn(program)
        except OSError:
            # This kernel runs no 32-bit program, but the file is refused in the same words.
            self.assertRefused(self.ebprof("list", program, status=1), "32-bit")
            return
        self.assertRefused(self.ebprof("-p", target.pid, "-f", "_start", status=1), "32-bit")


@needs_privilege
class Endings(CliCase):
    def attached(self, *arguments, **options):
        target = self.target()
        profiler = self.attach("-p", target.pid, "-f", "work,idle", *arguments, **options)
        self.call(target, 100)
        return target, profiler

    def test_each_signal_gives_the_report(self):
        for how in signal.SIGINT, signal.SIGTERM, signal.SIGHUP:
            with self.subTest(how):
                target, profiler = self.attached()
                report = profiler.stop(how)
                self.assertCounts(report, "work", calls=100)
                self.assertCounts(report, "idle", calls=0)
                self.assertIsNone(report.row("idle")["median_ns"])
                self.assertRegex(profiler.stdout, r"(?m)^ *100 .* work\b")
                self.assertNotRegex(profiler.stdout, r"(?i)\bnan\b")
                self.call(target, 1)

    def test_signal_during_start_up(self):
        target, patterns = self.target(), self.tmp / "patterns"
        os.mkfifo(patterns)
        profiler = self.launch("-p", target.pid, "-f", f"@{patterns}")
        with patterns.open("w") as writer:
            profiler.signal(signal.SIGTERM)
            writer.write("work\n")
        self.assertCounts(profiler.report(), "work", calls=0)

    def test_duration(self):
        report = self.attach("-p", self.target().pid, "-f", "work", "-d", "200ms").report()
        self.assertGreaterEqual(report["duration_ns"], 200e6)

    def test_target_is_killed(self):
        target, profiler = self.attached()
        target.signal(signal.SIGKILL)
        self.assertCounts(profiler.report(), "work", calls=100)

    def test_closed_pipe(self):
        reader, writer = self.pipe()
        _, profiler = self.attached("-i", "20ms", stdout=writer)
        reader.close()
        self.assertCounts(profiler.report(), "work", calls=100)

    def test_closed_terminal(self):
        for view in [], ["--plain"]:
            with self.subTest(view):
                master, options = self.terminal()
                options.update(stdout=options["stdin"], env={"TERM": "xterm"})
                _, profiler = self.attached(*view, **options)
                master.close()
                self.assertCounts(profiler.report(), "work", calls=100)

    def test_nohup_outlives_its_terminal(self):
        master, options = self.terminal()
        target, profiler = self.attached(prefix=["nohup"], **options)
        master.close()
        profiler.signal(signal.SIGHUP)
        profiler.signal(signal.SIGUSR2)
        profiler.wait_for_stderr("reset")
        self.call(target, 7)
        self.assertCounts(profiler.stop(), "work", calls=7)

    def test_stalled_reader_stalls_nothing_and_loses_nothing(self):
        target = self.target()
        arguments = ["-p", target.pid, "-f", "work", "-i", "1ms"]
        profiler = self.spawn(EBPROF, *arguments, stdout=self.full_pipe(), env={"TMPDIR": self.tmp})
        profiler.wait_for_stderr("attached")
        self.call(target, 100)
        profiler.signal(signal.SIGUSR1)
        profiler.wait_for_stderr("paused")
        profiler.signal(signal.SIGTERM)
        self.assertEqual(profiler.wait(), 0)
        self.assertCounts(self.rescued(profiler), "work", calls=100)

    def test_a_failed_save_loses_nothing(self):
        (self.tmp / "gone").mkdir()
        outputs = ["-o", self.tmp / "gone/a.csv", "-o", self.tmp / "b.csv"]
        _, profiler = self.attached(*outputs, env={"TMPDIR": self.tmp})
        shutil.rmtree(self.tmp / "gone")
        profiler.signal(signal.SIGINT)
        self.assertCounts(profiler.report(status=1), "work", calls=100)
        self.assertIn("work", (self.tmp / "b.csv").read_text())
        self.assertCounts(self.rescued(profiler), "work", calls=100)


@needs_privilege
class Commands(CliCase):
    def test_the_command_keeps_its_streams(self):
        result = self.ebprof("-f", "work", "--", build("on_demand.c"), input="123\n")
        self.assertEqual(result.stdout, "done 1\n")
        self.assertRegex(result.stderr, r"(?m)^ *123 .* work\b")

    def test_exit_status(self):
        for script, status in ("exit 7", 7), ("kill -KILL $$", 137):
            with self.subTest(script):
                self.ebprof("-f", "libc:write", "--", "sh", "-c", script, status=status)

    def test_the_command_inherits_nothing_of_ours(self):
        def lower_limit():
            most = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
            resource.setrlimit(resource.RLIMIT_NOFILE, (500, most))
            # posix_spawn() leaves the C library's own signal 33 ignored, and any program that starts
            # a thread takes it back. Only the raw rt_sigaction can undo that for both runs.
            ctypes.CDLL(None).syscall(13, 33, bytes(32), None, 8)
            signal.signal(signal.SIGPIPE, signal.SIG_IGN)  # As systemd starts a service.
            signal.signal(signal.SIGCHLD, signal.SIG_IGN)

        for command in (
            ["grep", "-hE", "^(SigBlk|SigIgn|Max open)", "/proc/self/status", "/proc/self/limits"],
            ["ls", "/proc/self/fd"],
        ):
            with self.subTest(command):
                options = ["-f", "libc:write", "--listen", 0, "--"]
                self.assertEqual(
                    self.ebprof(*options, *command, preexec_fn=lower_limit).stdout,
                    self.execute(*command, preexec_fn=lower_limit).stdout,
                )

    def test_a_command_that_gives_nothing_to_sample_keeps_its_status(self):
        self.assertIn("-f", self.ebprof("--", "sh", "-c", "exit 7", status=7).stderr)

    def test_the_command_outlives_the_run(self):
        profiler = self.attach("-f", "work", "-d", "50ms", "--", build("on_demand.c"))
        profiler.wait_for_stderr("waiting for the command")
        self.assertTrue(profiler.report_path.exists())
        profiler.send("5\n", last=True)
        self.assertCounts(profiler.report(), "work", calls=0)
        self.assertEqual(profiler.stdout, "done 1\n")

    def test_a_signal_is_passed_on_after_the_report(self):
        profiler = self.attach("-f", "work", "--", build("on_demand.c"))
        self.call(profiler, 5)
        profiler.signal(signal.SIGTERM)
        self.assertCounts(profiler.report(status=128 + signal.SIGTERM), "work", calls=5)

    def test_the_terminal_interrupts_the_command_once(self):
        master, options = self.terminal()
        script = "trap 'echo interrupted' INT; echo ready; until read -r line; do :; done; exit 5"
        profiler = self.attach("-f", "libc:write", "--", "sh", "-c", script, **options)
        profiler.wait_for_stdout("ready")
        master.write(b"\x03")
        profiler.wait_for_stderr("waiting for the command")
        master.write(b"\n")
        profiler.report(status=5)
        self.assertEqual(profiler.stdout, "ready\ninterrupted\n")


@needs_privilege
class Output(CliCase):
    def test_standard_output_holds_the_report_alone(self):
        options = ["-i", "20ms", "-d", "100ms", "-o", "-", "--format", "json", "-v"]
        result = self.ebprof("-p", self.target().pid, "-f", "work", *options)
        self.assertEqual(Report(json.loads(result.stdout)).names(), ["work"])
        self.assertEqual(len(re.findall("(?m)^ebprof: attached", result.stderr)), 1)
        self.assertRegex(result.stderr, r"(?m)^ebprof: work in .*: entry at ")

    def test_json_lines_add_up_to_the_run(self):
        target = self.target()
        profiler = self.attach("-p", target.pid, "-f", "work", "--json-lines", "-i", "30ms")
        self.call(target, 100)
        profiler.wait_for_stdout(r"\n.*\n")
        self.call(target, 11)
        profiler.stop()
        lines = [Report(json.loads(line)) for line in profiler.stdout.splitlines()]
        self.assertEqual(sum(row["calls"] for line in lines for row in line["functions"]), 111)

    def test_pause_resume_and_reset(self):
        target = self.target()
        profiler = self.attach("-p", target.pid, "-f", "work", "--paused", "-i", "20ms")
        for calls, how, message in [
            (1, signal.SIGUSR1, "resumed"),
            (20, signal.SIGUSR2, "reset"),
            (300, signal.SIGUSR1, "paused"),
        ]:
            self.call(target, calls)
            profiler.signal(how)
            profiler.wait_for_stderr(f"ebprof: {message}\n")
        self.call(target, 4000)
        self.assertCounts(profiler.stop(), "work", calls=300)

    def test_formats_turn_on_what_they_need(self):
        outputs = ["-o", self.tmp / "a.folded", "-o", self.tmp / "a.trace.json"]
        self.ebprof(*outputs, "-f", "work", "--", build("on_demand.c"), input="3\n")
        self.assertRegex((self.tmp / "a.folded").read_text(), r"work \d+\n")
        events = json.loads((self.tmp / "a.trace.json").read_text())["traceEvents"]
        self.assertEqual(sum(event["name"] == "work" for event in events), 3)
        later = self.ebprof("report", self.saved_run(3), "-o", self.tmp / "b.folded")
        self.assertIn("--tree", later.stderr)

    def test_report_merge_and_diff(self):
        saved = self.saved_run(10)
        table = self.ebprof_unprivileged("report", saved, "--sort", "calls", "--top", 1).stdout
        self.assertRegex(table, r"(?m)^ *10 .* work\b")
        self.assertNotRegex(table, r"(?m) rest\b")
        self.ebprof("merge", *[saved] * 40, "-o", self.tmp / "all.json")
        self.assertCounts(Report.load(self.tmp / "all.json"), "work", calls=400)
        self.ebprof("diff", saved, saved, "--fail-over", 0)

    def test_diff_fails_over_a_regression(self):
        for name, microseconds in ("old", 1), ("new", 10000):
            program = build(generated("naps.c", NAPS), flags=f"-DLENGTH={microseconds}")
            self.ebprof("-f", "libc:usleep", "-o", self.tmp / f"{name}.json", "--", program)
        runs = [self.tmp / "old.json", self.tmp / "new.json"]
        self.assertIn("usleep", self.ebprof("diff", *runs).stdout)
        self.ebprof("diff", *runs, "--fail-over", "10%", status=3)
        self.ebprof("diff", *reversed(runs), "--fail-over", "10%")

    def test_doctor(self):
        self.assertIn("works here", self.ebprof("doctor").stdout)
        self.assertRegex(self.ebprof_unprivileged("doctor", status=1).stdout, "sudo|CAP_")
