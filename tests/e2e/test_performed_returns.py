"""Probes on `ret`, which the programs perform where the kernel lets them write registers."""

import ctypes
import os
import re
import struct

from harness import Case, build, guests_too, needs_privilege

CALLS = 1000
SYS_BPF, BPF_PROG_GET_FD_BY_ID, BPF_OBJ_GET_INFO_BY_FD = 321, 13, 15


def jitted_code(program_id):
    def bpf(command, attributes):
        result = ctypes.CDLL(None).syscall(SYS_BPF, command, attributes, len(attributes))
        assert result >= 0, f"bpf({command}) failed"
        return result

    code = ctypes.create_string_buffer(1 << 20)
    info = ctypes.create_string_buffer(struct.pack("16xI4xQ", len(code), ctypes.addressof(code)))
    fd = bpf(BPF_PROG_GET_FD_BY_ID, struct.pack("I8x", program_id))
    bpf(BPF_OBJ_GET_INFO_BY_FD, struct.pack("IIQ", fd, len(info) - 1, ctypes.addressof(info)))
    os.close(fd)
    assert any(code.raw), "the program's code cannot be read"
    return code.raw


@needs_privilege
@guests_too
class Returns(Case):
    def setUp(self):
        self.program = build("hazards/returns.c")

    def performs(self):
        says = "performed exit" in self.ebprof("doctor").stdout
        if guest := os.environ.get("EBPROF_GUEST"):
            self.assertEqual(says, guest == "newest")
        return says

    def play(self, *targets):
        for target in targets:
            rounds = target.stdout.count("done") + 1
            target.send()
            target.wait_for_stdout(f"^(done\n){{{rounds}}}$")

    def test_a_plain_ret_is_performed_in_each_of_two_processes(self):
        performs, targets = self.performs(), [self.start(self.program) for _ in range(2)]
        pids = ",".join(str(target.pid) for target in targets)
        profiler = self.attach("-p", pids, "-f", "plain,getter")
        self.play(*targets)
        report = profiler.stop()
        self.assertCounts(report, "plain", calls=2 * CALLS)
        self.assertCounts(report, "getter", calls=2 * CALLS)
        self.assertEqual(report.row("getter")["method"].startswith("cheap"), performs)
        self.assertEqual(report.row("plain")["stepped_returns"] == 0, performs)
        self.assertEqual("probe_that_performs_ret" in report.names("calibration"), performs)

    def test_any_other_is_stepped(self):
        target = self.start(self.program)
        profiler = self.attach("-p", target.pid, "-f", "plain,prefixed,pops_more,empty,to_itself")
        self.play(target)
        self.play(target)
        report = profiler.stop()
        for name in report.names():
            self.assertCounts(report, name, calls=2 * CALLS)
        self.assertGreater(report.row("prefixed")["stepped_returns"], 0)
        self.assertEqual(report.row("pops_more")["stepped_returns"], 2 * CALLS)
        self.assertRegex(report.row("empty")["method"], "^stepped entry")

    def test_it_is_left_to_the_kernel_while_another_profiler_has_a_probe_there(self):
        performs, target = self.performs(), self.start(self.program)
        first = self.attach("-p", target.pid, "-f", "plain,getter")
        self.play(target)
        second = self.attach("-p", target.pid, "-f", "plain,getter")
        self.play(target)
        for profiler, rounds in (first, 2), (second, 1):
            report = profiler.stop()
            self.assertCounts(report, "plain", calls=rounds * CALLS)
            self.assertCounts(report, "getter", calls=rounds * CALLS)
            if performs:
                self.assertEqual(report.row("plain")["stepped_returns"], CALLS)

    def test_no_probe_shares_a_stack_with_other_threads(self):
        target = self.start(self.program)
        profiler = self.attach("-p", target.pid, "-f", "plain", "--returns", "trampoline")
        facts = self.execute("grep", "-rhs", "^prog_", f"/proc/{profiler.pid}/fdinfo", status=None)
        probes = re.findall(r"(?s)prog_type:\t2\n.*?prog_id:\t(\d+)", facts.stdout)
        self.assertEqual(len(probes), 2)
        for probe in probes:
            # movabs $STACK,%r9; add %gs:OFFSET,%r9
            self.assertIsNone(re.search(rb"(?s)\x49\xb9.{8}\x65\x4c\x03", jitted_code(int(probe))))

    def test_a_return_to_no_address_still_faults(self):
        self.profile([self.program, "bad"], "-f", "to_nowhere", output="fault\n")
