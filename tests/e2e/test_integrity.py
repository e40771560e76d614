"""Code that is not as its file has it, and calls that a probe cannot see."""

import os
import re
import signal
import time
from pathlib import Path

from harness import IN_GUEST, Case, build, generated, guests_too, needs_privilege, needs_program

LOADER = "/lib64/ld-linux-x86-64.so.2"


def mover():
    return build("integrity/mover.c")


def warnings(report):
    return "\n".join(report["warnings"])


def tracer_of(pid):
    return int(Path(f"/proc/{pid}/status").read_text().split("TracerPid:")[1].split()[0])


class CommandCase(Case):
    def run_command(self, *arguments, status=0, output="ok\n", **options):
        ebprof = self.launch(*arguments, **options)
        ebprof.send(last=True)
        report = ebprof.report(status)
        self.assertEqual(ebprof.stdout, output, ebprof)
        return report


@needs_privilege
class ChangedCode(CommandCase):
    def test_code_that_was_changed_before_the_attach_is_refused(self):
        for step, reason in ("patch", "patched in memory"), ("page", "moved its code"):
            with self.subTest(step):
                target = self.start(mover(), step, "wait", "calls")
                refusal = self.ebprof("-p", target.pid, "-f", "lonely", status=1)
                self.assertIn(reason, refusal.stderr)
                ebprof = self.attach("-p", target.pid, "-f", "lonely,work")
                self.finish(target, "waiting\nok\n")
                report = ebprof.report()
                self.assertCounts(report, "work", calls=2000 if step == "patch" else 1000)
                self.assertEqual(report.losses(), {"functions_skipped": 1})

    def test_a_program_that_has_moved_all_its_code_is_refused(self):
        target = self.start(mover(), "move", "wait")
        refusal = self.ebprof("-p", target.pid, "-f", "work", status=1)
        self.assertIn("moved its code", refusal.stderr)

    @guests_too
    def test_a_dropped_probe_is_found_during_the_run(self):
        target = self.start(mover(), "wait", "drop", "calls", "wait")
        ebprof = self.attach("-p", target.pid, "-f", "lonely,work")
        target.send()
        ebprof.wait_for_stderr("lonely lacks a probe")
        report = ebprof.stop()
        self.assertEqual(report.losses(), {"probes_displaced": 1})
        self.assertCounts(report, "work", calls=1000)

    def test_a_probe_that_is_dropped_just_before_the_exit_is_found(self):
        if tuple(map(int, os.uname().release.split(".")[:2])) < (6, 16):
            self.skipTest("this kernel tells of an exit only once the memory has gone")
        steps = "wait", "drop", "calls"
        report = self.profile([mover(), *steps], "-f", "lonely,work", output="waiting\nok\n")
        self.assertEqual(report.losses(), {"probes_displaced": 1})

    def test_a_patch_during_the_run_takes_the_probes_out(self):
        target = self.start(mover(), "wait", "patch", "calls", "wait")
        ebprof = self.attach("-p", target.pid, "-f", "lonely,work")
        target.send()
        ebprof.wait_for_stderr("lonely is skipped: its code has been patched")
        self.assertEqual(ebprof.stop().entries("work"), 2000)
        self.finish(target, "waiting\nwaiting\nok\n")

    def test_a_patch_is_found_at_the_stop(self):
        target = self.start(mover(), "wait", "patch", "wait", "calls")
        ebprof = self.attach("-p", target.pid, "-f", "lonely")
        target.send()
        target.wait_for_stdout("waiting\nwaiting")
        self.assertEqual(ebprof.stop().losses()["probes_displaced"], 1)
        self.assertNotIn("Nothing was lost", ebprof.stdout)
        self.finish(target, "waiting\nwaiting\nok\n")

    @guests_too
    def test_a_command_is_checked_at_its_exit(self):
        program = mover()
        for step in "drop", "patch":
            with self.subTest(step):
                report = self.run_command("-f", "lonely", "--", program, step, "calls")
                self.assertEqual(report.losses()["probes_displaced"], 1)

    def test_a_library_that_comes_again_keeps_its_probes(self):
        plugin = build("hazards/plugin.c", flags="-shared -fPIC", name="libplugin.so")
        target = self.start(build("integrity/reloader.c"), plugin)
        ebprof = self.attach("-p", target.pid, "-f", "plugin_work")
        for done in 1, 2, 3:
            target.send()
            target.wait_for_stdout("done\n" * done)
            time.sleep(0.2)  # For ebprof to see that it has gone.
        report = ebprof.stop()
        self.assertCounts(report, "plugin_work", calls=300)
        self.assertEqual(report.losses(), {})

    def test_a_file_that_a_command_overwrites_loses_its_probes_at_once(self):
        first, second = build("integrity/mover.c"), build("integrity/mover.c", flags="-O0")
        program = self.private_copy(first)
        script = "; ".join(f"cp {new} {program}; {program} calls" for new in [first, second] * 2)
        report = self.run_command(
            "-f", "mover:*", "--follow", "--", "sh", "-ec", script, output="ok\n" * 4
        )
        rows = [row for row in report["functions"] if row["name"] == "work"]
        self.assertEqual(sum(row["calls"] for row in rows), 4000)


@needs_privilege
class CopiedCode(CommandCase):
    @guests_too
    def test_a_command_that_copies_its_code_runs_on(self):
        program = mover()
        cases = "move fork calls", "move calls", "page calls", "move threads", "clone"
        for steps in cases[:1] if IN_GUEST else cases:
            with self.subTest(steps):
                report = self.run_command("-f", "work,lonely,tiny", "--", program, *steps.split())
                self.assertIn("breakpoints_copied", report.losses())

    def test_so_does_a_child_that_copies_its_parents_breakpoints(self):
        for follow in [], ["--follow"]:
            self.run_command("-f", "work", *follow, "--", mover(), "fork", "move", "calls")

    def test_the_calls_before_a_move_are_counted(self):
        report = self.run_command("-f", "work", "--", mover(), "calls", "move", "calls")
        self.assertCounts(report, "work", calls=1000)
        self.assertEqual(report.losses()["probes_displaced"], 1)

    def test_a_breakpoint_of_its_own_is_left_to_it(self):
        report = self.run_command("-f", "mover:*", "-x", "_*", "--", mover(), "trap")
        self.assertNotIn("breakpoints_copied", report.losses())

    def test_it_runs_on_after_ebprof_has_let_go(self):
        ebprof = self.attach("-f", "work", "-d", "0.3", "--", mover(), "move", "wait", "calls")
        pid = ebprof.wait_for_stderr(r"waiting for the command \((\d+)\)")[1]
        ebprof.wait_for(lambda: not tracer_of(pid), "the end of tracing")
        ebprof.send()
        ebprof.report()
        self.assertEqual(ebprof.stdout, "waiting\nok\n")

    def test_it_runs_on_after_ebprof_was_killed(self):
        ebprof = self.attach("-f", "work", "--", mover(), "move", "wait", "calls")
        ebprof.wait_for_stderr("work lacks a probe")
        ebprof.signal(signal.SIGKILL)
        ebprof.wait()
        ebprof.send()
        deadline = time.monotonic() + 20
        while "ok" not in ebprof.stdout and time.monotonic() < deadline:
            time.sleep(0.01)
        self.assertEqual(ebprof.stdout, "waiting\nok\n")

    def test_a_program_that_checks_its_code_is_probed_afterwards(self):
        name, program = "crypto/internal/fips140.digest", self.tmp / "checked"
        self.execute(
            "objcopy", f"--redefine-sym=main.digest={name}", build("integrity/checked.go"), program
        )
        fips = {"GODEBUG": "fips140=on"}
        report = self.run_command("-f", name, "--", program, env=fips)
        self.assertCounts(report, name, calls=1000)
        self.assertEqual(report.losses(), {"late_probes": 1})
        for again in ["--follow", "--", program, "again"], ["--", program, "again"]:
            report = self.run_command("-f", name, *again, env=fips)
            self.assertEqual(report.losses()["functions_skipped"], 1)

    @needs_program("valgrind")
    def test_valgrind_gets_no_probes(self):
        valgrind = "valgrind", "-q", "--tool=none", mover()
        for follow in [], ["--follow"]:
            report = self.run_command("-f", "work,libc:puts", *follow, "--", *valgrind, "calls")
            self.assertEqual(report.losses()["ran_unprobed"], 1)
        target = self.start(*valgrind, "wait", "calls")
        self.assertIn("valgrind", self.ebprof("-p", target.pid, "-f", "work", status=1).stderr)
        self.finish(target, "waiting\nok\n")


@needs_privilege
class Commands(CommandCase):
    def test_one_that_the_loader_runs_has_no_gap(self):
        for names in "work,puts", "*o[r]k,*puts":
            report = self.run_command("-f", names, "--", LOADER, mover(), "calls")
            self.assertCounts(report, "work", calls=1000)
            self.assertCounts(report, "puts", calls=1)
            self.assertEqual(report.losses(), {})

    def test_death_by_a_signal_is_told(self):
        ebprof = self.launch("-f", "work", "--", mover(), "calls", "crash")
        report = ebprof.report(128 + signal.SIGSEGV)
        self.assertEqual(report["targets"][0]["signal"], signal.SIGSEGV)
        self.assertIn("killed by signal 11 (SIGSEGV)", ebprof.stderr)
        self.assertIn("(SIGSEGV)", self.ebprof("report", ebprof.report_path).stdout)

    def test_death_after_the_run_is_told(self):
        ebprof = self.attach("-f", "work", "-d", "0.1", "--", mover(), "wait", "crash")
        ebprof.wait_for_stderr("waiting for the command")
        ebprof.send()
        ebprof.report(128 + signal.SIGSEGV)
        self.assertIn("killed by signal 11 (SIGSEGV)", ebprof.stderr)

    @guests_too
    def test_an_attached_process_has_its_signal_in_the_report(self):
        """Linux 6.1 frees its memory first, and polls meanwhile find no live thread."""
        target = self.start(mover(), "fill", "wait", "crash")
        ebprof = self.attach("-p", target.pid, "-f", "work")
        target.send()
        self.assertEqual(ebprof.report()["targets"][0]["signal"], signal.SIGSEGV)

    def test_a_shadow_stack_that_glibc_will_turn_on_rules_out_uretprobes(self):
        asked = {"GLIBC_TUNABLES": "glibc.cpu.hwcaps=SHSTK"}
        arguments = "-f", "work", "--returns", "trampoline", "--", mover(), "wait"
        report = self.run_command(*arguments, env=asked, output="waiting\nok\n")
        self.assertIn("shadow stack", warnings(report))


@needs_privilege
class Caveats(Case):
    def test_a_split_off_part_without_a_name(self):
        program = build("integrity/bypass.c", flags="-s -rdynamic")
        report = self.profile(program, "-f", "flush,commit")
        (warning,) = (text for text in report["warnings"] if "bypass" in text)
        part = re.search(r"bypass the entry of flush.* -f (\S+),", warning)
        assert part, warning
        self.assertCounts(self.profile(program, "-f", part[1]), part[1], calls=101)

    def test_folded_functions(self):
        flags = "-ffunction-sections -fuse-ld=gold -Wl,--icf=all"
        report = self.profile(build("integrity/bypass.c", cc="clang", flags=flags), "-f", "rare")
        self.assertCounts(report, "rare", calls=101)
        self.assertIn("rare shares its code with busy", warnings(report))

    def test_inlined_copies_in_a_stripped_go_program(self):
        program = build("integrity/inlined.go", flags=["-ldflags=-s -w"])
        report = self.profile(program, "-f", "main.scale,main.first")
        expected = "main.scale is also inlined in 2 places, and those calls are not seen"
        self.assertEqual([text for text in report["warnings"] if "inlined" in text], [expected])
        many = self.profile(program, "-f", "main.*,os.*,syscall.*,internal/poll.*,time.*")
        self.assertIn("is also inlined in", warnings(many))

    def test_nothing_was_lost_is_said_only_when_no_call_can_be_missed(self):
        target = self.start(build("integrity/bypass.c", flags="-s -rdynamic"))
        for names, said in ("commit", True), ("flush", False), ("commit,libnever:run", False):
            with self.subTest(names):
                ebprof = self.launch("-p", target.pid, "-f", names, "-d", "0.1")
                self.assertEqual(ebprof.report()["may_miss_calls"], not said)
                merged = self.tmp / "merged.json"
                self.ebprof("merge", ebprof.report_path, ebprof.report_path, "-o", merged)
                for text in ebprof.stdout, self.ebprof("report", merged).stdout:
                    self.assertEqual("Nothing was lost" in text, said, text)

    def test_a_view_of_its_own_file(self):
        for steps in ["wait"], ["view", "wait"]:
            report = self.profile([mover(), *steps], "-f", "work", output="waiting\nok\n")
            self.assertEqual("maps mover as data" in warnings(report), "view" in steps)

    @needs_program("gdb")
    def test_a_debugger_and_its_breakpoint(self):
        target = self.start(mover(), "wait")
        script = generated("commands", "break lonely\ncontinue\n")
        debugger = self.spawn("gdb", "-nx", "-batch", "-p", target.pid, "-x", script)
        debugger.wait_for(target.breakpoints, "its breakpoint")
        result = self.ebprof("-p", target.pid, "-f", "lonely", "-d", "0.1")
        self.assertIn(f"traced by gdb ({debugger.pid})", result.stdout)
        self.assertIn("lonely has a breakpoint that is not ebprof's", result.stdout)
