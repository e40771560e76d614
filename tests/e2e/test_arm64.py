"""What only arm64 has: its own shapes of code, signed return addresses, and guarded pages."""

from harness import arm64_only, build, needs_privilege
from harness_truth import TruthCase

SIGNED = "-mbranch-protection=standard"
SHAPES = ("literal", "veneer", "signed_exits", "case_at_entry", "far_record", "switch",
          "tail_after_frame")  # fmt: skip


@arm64_only
@needs_privilege
class Shapes(TruthCase):
    def check(self, cc, flags):
        program = build("arm64/shapes.c", cc=cc, flags=flags)
        report = self.observe(program, "-f", "shape_*,data_among_code", "--heap")
        for shape in SHAPES:
            with self.subTest(shape):
                self.assertCounts(report, f"shape_{shape}", calls=10)
        self.assertCounts(report, "data_among_code", calls=0, untimed=10)
        (site,) = (site for site in report["heap"]["sites"] if site["allocated_bytes"] == 770)
        names = [frame["function"] for frame in site["stack"]]
        self.assertEqual((names[:2], names[-1]), (["shape_far_record", "main"], "_start"))

    def test_gcc_with_signed_return_addresses(self):
        self.check("gcc", f"{SIGNED} -march=armv8.3-a")

    def test_clang(self):
        self.check("clang", "")


@arm64_only
@needs_privilege
class Protection(TruthCase):
    def test_exceptions_through_signed_frames(self):
        relay = build("hazards/relay.c", flags=f"-c {SIGNED}", name="relay.o")
        program = build("hazards/unwind.cc", relay, flags=SIGNED)
        report = self.observe(program, "-f", "catcher,relay*,thrower", "--tree")
        for name in "relay", "relay_inner", "thrower":
            self.assertCounts(report, name, calls=10, unfinished=10)
        self.assertCounts(report, "catcher", calls=20)

    def test_a_trampoline_comes_before_the_signature(self):
        program = build("hazards/recurse.c", flags=SIGNED)
        report = self.observe([program, 20], "-f", "work", "--returns", "trampoline")
        self.assertCounts(report, "work", calls=200)
        self.assertIn("trampoline", report.row("work")["method"])

    def test_short_functions_that_guarded_code_calls(self):
        flags = f"-shared -fPIC -nostartfiles {SIGNED}"
        library = build("arm64/guarded.c", flags=flags, name="libguarded.so")
        report = self.observe(build("arm64/unguarded.c", library), "-f", "short_*,call_often")
        for name in "short_test", "short_address", "short_jump", "short_sum":
            self.assertCounts(report, name, calls=10)
        self.assertCounts(report, "call_often", calls=5)
        reason = "no instruction near its entry can take a probe"
        self.assertIn(f"short_empty is skipped: {reason}", report["warnings"])

    def test_a_followed_command_stops_at_its_loader(self):
        """--follow avoids functions that are only a return, which the loader's breakpoint is."""
        for program in build("hazards/recurse.c"), build("hazards/recurse.c", flags="-static"):
            profiler = self.launch("--follow", "-f", "work", "--", program, 20)
            profiler.send(last=True)
            self.assertCounts(profiler.report(), "work", calls=200)
