"""Calls that are left without returning: exceptions, panics, jumps, exits."""

from harness import build, guests_too, needs_privilege
from harness_truth import MS, SAFE_RETURNS, SLACK, TruthCase


@needs_privilege
class Exceptions(TruthCase):
    def check_layers(self, cc, flags):
        relay = build("hazards/relay.c", flags="-c", name="relay.o")
        program = build("hazards/unwind.cc", relay, cc=cc, flags=flags)
        report = self.observe(program, "-f", "catcher,rethrower,guarded,relay*,thrower,tidy,sorter")
        for name in "rethrower", "guarded", "relay", "relay_inner", "thrower":
            self.assertCounts(report, name, calls=10, unfinished=10)
            self.assertEachLasts(report, name, ms=1)
        self.assertCounts(report, "tidy", calls=20)
        self.assertCounts(report, "sorter", calls=0, unfinished=5)
        self.assertCounts(report, "catcher", calls=20)
        self.assertEachLasts(report, "catcher", ms=3)
        self.assertWithinOwnClock(report, "catcher")
        self.assertGreater(report.row("catcher")["self_ns"], 20 * 2 * MS * SLACK)

    @guests_too
    def test_through_plain_c_with_clean_up_and_rethrow(self):
        self.check_layers("g++", "-O2")

    def test_however_the_program_was_built(self):
        for cc, flags in ("clang++", "-O2"), ("g++", "-O0"), ("g++", "-static -fcf-protection"):
            with self.subTest(cc=cc, flags=flags):
                self.check_layers(cc, flags)

    def test_thrown_by_a_function_that_is_not_probed(self):
        for flags in "", "-static-libstdc++ -static-libgcc":
            with self.subTest(flags=flags):
                report = self.observe(build("hazards/throw.cc", flags=flags), "-f", "work")
                self.assertCounts(report, "work", calls=50, unfinished=50)

    def test_the_unwinder_itself_probed(self):
        program = build("hazards/throw.cc")
        report = self.observe(program, "-f", "work,libstdc++:__cxa_*,libgcc_s:_Unwind_*")
        self.assertCounts(report, "work", calls=50, unfinished=50)
        self.assertEqual(report.entries("__cxa_throw"), 50)
        self.assertEqual(report.row("__cxa_throw")["calls"], 0)

    @guests_too
    def test_from_a_library_loaded_after_attach(self):
        host = build("hazards/late_host.c", "hazards/relay.c")
        library = build("hazards/late_thrower.cc", flags="-shared -fPIC", name="libthrower.so")
        report = self.observe([host, library], "-f", "relay,relay_inner")
        self.assertCounts(report, "relay", calls=60, unfinished=50)
        self.assertCounts(report, "relay_inner", calls=60, unfinished=50)

    @guests_too
    def test_from_a_late_library_through_a_function_that_has_been_hot(self):
        host = build("hazards/late_host.c", "hazards/relay.c")
        library = build("hazards/late_thrower.cc", flags="-shared -fPIC", name="libthrower.so")
        report = self.observe([host, "hot", library], "-f", "relay")
        # It may have moved to its return sites, and the library is then a new caller.
        row, hot_calls = report.row("relay"), report.told["hot_calls"]
        self.assertEqual(report.entries("relay"), hot_calls + 110)
        self.assertIn(row["calls"] - hot_calls, range(10, 61))
        self.assertLessEqual(row["unfinished"], 50)

    def test_rust_panics(self):
        report = self.observe(build("hazards/panic.rs"), "-f", "work,guarded,tidy,catcher,doomed")
        self.assertCounts(report, "work", calls=50, unfinished=50)
        self.assertCounts(report, "guarded", calls=50, unfinished=50)
        self.assertCounts(report, "tidy", calls=100)
        self.assertCounts(report, "catcher", calls=100)
        self.assertCounts(report, "doomed", calls=0, unfinished=1)


@needs_privilege
class Jumps(TruthCase):
    @guests_too
    def test_longjmp_and_setjmp_themselves(self):
        report = self.observe(build("hazards/longjmp.c"), "-f", "work,libc:_setjmp,libc:longjmp")
        self.assertCounts(report, "work", calls=50, unfinished=50)
        self.assertCounts(report, "_setjmp", calls=100)
        self.assertEqual(report.entries("longjmp"), 50)

    def test_longjmp_out_of_many_calls(self):
        for returns in SAFE_RETURNS:
            with self.subTest(returns=returns):
                program = build("hazards/jumps.c")
                report = self.observe(program, "-f", "catcher,dive,after", "--returns", returns)
                self.assertCounts(report, "dive", calls=0, unfinished=1000)
                self.assertCounts(report, "after", calls=10)
                self.assertCounts(report, "catcher", calls=10)
                self.assertEachLasts(report, "catcher", ms=1)
                self.assertWithinOwnClock(report, "catcher")


@needs_privilege
class Exits(TruthCase):
    def check(self, way, flags="", **counts):
        program = build("hazards/leave.c", flags=flags)
        for returns in SAFE_RETURNS:
            with self.subTest(way=way, flags=flags, returns=returns):
                report = self.observe([program, way], "-f", "work", "--returns", returns)
                self.assertCounts(report, "work", **counts)

    @guests_too
    def test_fork(self):
        self.check("fork", calls=20)

    def test_vfork(self):
        self.check("vfork", calls=20)

    def test_posix_spawn(self):
        self.check("spawn", calls=20)

    def test_exec(self):
        self.check("exec", calls=10, unfinished=1)

    def test_exit(self):
        self.check("exit", calls=10, unfinished=1)

    def test_thread_exit_runs_its_clean_up(self):
        for flags in "", "-fexceptions":
            self.check("thread_exit", flags, calls=10, unfinished=10)

    def test_cancellation_runs_its_clean_up(self):
        for flags in "", "-fexceptions":
            self.check("cancel", flags, calls=10, unfinished=10)

    @guests_too
    def test_vfork_itself(self):
        report = self.observe(build("hazards/vfork.c"), "-f", "libc:vfork")
        self.assertEqual(report.entries("vfork"), 10)

    def test_fork_itself(self):
        report = self.observe([build("hazards/leave.c"), "fork"], "-f", "libc:fork")
        self.assertCounts(report, "fork", calls=10)

    @guests_too
    def test_main_thread_exits_first(self):
        for when in "exit", "gone":
            with self.subTest(when=when):
                report = self.observe([build("hazards/threads.c"), when], "-f", "work")
                self.assertCounts(report, "work", calls=400)
