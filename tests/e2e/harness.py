"""What every end-to-end test uses. Run tests with `tests/run [NAME...]`.

    from harness import Case, build, guests_too, needs_privilege

    @needs_privilege
    class TailCalls(Case):
        @guests_too
        def test_in_one_step(self):
            report = self.profile(build("hazards/tail.c"), "-f", "outer")
            self.assertCounts(report, "outer", calls=100)

        def test_step_by_step(self):
            target = self.start(build("hazards/recurse.c", cc="clang", flags="-O0"), "200")
            ebprof = self.attach("-p", target.pid, "-f", "work")
            self.finish(target)        # sends the start line; expects "ok" and status 0
            report = ebprof.report()   # waits for its end; ebprof.stop() sends SIGINT first
            self.assertEqual(report.row("work")["calls"], 2000)

        def test_bad_input(self):
            result = self.ebprof("-p", "nonsense", status=2)
            self.assertIn("nonsense", result.stderr)

Arguments may be strings, numbers or paths. Each test has an empty folder, `self.tmp`. Whatever
a test starts through `self` is ended by its PID afterwards. See also `Workbench` in
harness_workbench.py, `build` in harness_build.py and `Process` in harness_process.py.
"""

import os
import shutil
import unittest
from pathlib import Path

from harness_build import BUILD, FIXTURES, IN_GUEST, ON_ARM64, ROOT, build, generated
from harness_process import TIMEOUT, Process, wait_until
from harness_workbench import EBPROF, Report, Workbench, free_port

__all__ = [
    "BUILD", "EBPROF", "FIXTURES", "IN_GUEST", "ROOT", "TIMEOUT", "Case", "Process", "Report",
    "build", "free_port", "generated", "guest_only", "guests_too", "needs_privilege",
    "needs_program", "wait_until", "ON_ARM64", "arm64_only", "x86_only",
]  # fmt: skip

AS_NOBODY = ["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"]
CAP_SYS_ADMIN = 21


def _privileged():
    status = Path("/proc/self/status").read_text()
    return bool(int(status.split("CapEff:")[1].split()[0], 16) >> CAP_SYS_ADMIN & 1)


needs_privilege = unittest.skipUnless(_privileged(), "attaching needs root: run it with sudo")


def needs_program(name):
    return unittest.skipUnless(shutil.which(name), f"needs {name}: run scripts/setup --tests")


def guests_too(test):
    """This test or class also runs under the kernels of scripts/matrix, some 20 times slower.

    Call `build` before starting anything: the host runs the test that far, to fill the cache.
    """
    test.runs_on = ("host", "guest")
    return test


def guest_only(test):
    """This test or class runs only under scripts/matrix, where it may touch the whole system.

    Call `build` in `setUpClass`, which is all of it that the host runs, to fill the cache.
    """
    test.runs_on = ("guest",)
    return test


def _only_if(wanted, test):
    test.fits_processor = wanted
    return test


def x86_only(test):
    """This test or class has x86-64's instructions, or needs a compiler that has no cross build."""
    return _only_if(not ON_ARM64, test)


def arm64_only(test):
    return _only_if(ON_ARM64, test)


class Case(Workbench, unittest.TestCase):
    maxDiff = None

    def run(self, result=None):
        with self:
            return super().run(result)

    def ebprof_unprivileged(self, *arguments, **options):
        prefix = AS_NOBODY if os.geteuid() == 0 else []
        return self.execute(*prefix, self.private_copy(EBPROF), *arguments, **options)

    def assertCounts(self, report, name, calls, unfinished=0, untimed=0):
        row = report.row(name)
        expected = {"calls": calls, "unfinished": unfinished, "untimed": untimed}
        detail = f"{name}: {row.get('method')}; lost: {report.losses()}"
        self.assertEqual({key: row[key] for key in expected}, expected, detail)
