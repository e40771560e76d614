"""Code in which no trap may fall: restartable sequences, and exclusive loads and stores."""

from harness import arm64_only, build, needs_privilege
from harness_truth import TruthCase


@needs_privilege
class Restartable(TruthCase):
    def check(self, flags):
        report = self.observe(build("hazards/restartable.c", flags=flags), "-f", "add_*")
        for name, calls in report.told.items():
            self.assertCounts(report, name, calls)

    def test_listed_in_their_section(self):
        self.check("")

    def test_among_other_data(self):
        for flags in "-DUNLISTED", "-DUNLISTED -no-pie":
            with self.subTest(flags):
                self.check(flags)


@arm64_only
@needs_privilege
class Exclusive(TruthCase):
    def check(self, cc):
        program = build("arm64/exclusive.c", cc=cc, flags="-mno-outline-atomics")
        report = self.observe(program, "-f", "atomic_*")
        for name in "atomic_swap_if", "atomic_add", "atomic_far_store", "atomic_at_entry":
            with self.subTest(name):
                self.assertCounts(report, name, calls=200)

    def test_gcc(self):
        self.check("gcc")

    def test_clang(self):
        self.check("clang")
