"""Programs that switch, move or read their stacks."""

from harness import build, guests_too, needs_privilege
from harness_truth import SAFE_RETURNS, TruthCase

SHARED = "-shared -fPIC"


@needs_privilege
class Go(TruthCase):
    def check_goroutines(self, flags):
        program = build("hazards/goroutines.go", flags=flags)
        report = self.observe(
            program, "-f", "main.nap,main.descend,main.fail,main.rescue,main.quit,main.peek"
        )
        self.assertCounts(report, "main.nap", calls=80)
        self.assertCounts(report, "main.descend", calls=80 * 31)
        self.assertCounts(report, "main.fail", calls=40, unfinished=40)
        self.assertCounts(report, "main.rescue", calls=80)
        self.assertCounts(report, "main.peek", calls=0, unfinished=40)
        self.assertCounts(report, "main.quit", calls=0, unfinished=8)
        self.assertEachLasts(report, "main.nap", ms=1)
        self.assertLessEqual(report.row("main.descend")["wall_percent"], 8 * 100)

    def test_goroutines_sleep_move_grow_and_panic(self):
        self.check_goroutines([])

    def test_stripped(self):
        self.check_goroutines(["-ldflags=-s -w"])

    def test_stripped_and_position_independent(self):
        self.check_goroutines(["-buildmode=pie", "-ldflags=-s -w"])

    def test_not_optimised(self):
        self.check_goroutines(["-gcflags=-N -l"])

    @guests_too
    def test_stack_grows_in_the_prologue(self):
        report = self.observe(build("hazards/grow.go"), "-f", "main.work")
        self.assertCounts(report, "main.work", calls=200)
        self.assertEachLasts(report, "main.work", ms=1)

    def test_calls_nest_across_cgo_in_both_directions(self):
        chain = ["main.outer", "c_outer", "main.inner", "c_inner"]
        report = self.observe(build("hazards/cgo_nest.go"), "-f", ",".join(chain), "--tree")
        paths = []
        for node in report["tree"]:
            outer = paths[node["parent"]][0] if node["parent"] >= 0 else ()
            paths.append(((*outer, report["functions"][node["function"]]["name"]), node["calls"]))
        from_go = {tuple(chain[:end]): 40 for end in range(1, 5)}
        from_c = {tuple(chain[1:end]): 20 for end in range(2, 5)}
        self.assertEqual(dict(paths), from_go | from_c)
        roots_ns = sum(node["total_ns"] for node in report["tree"] if node["parent"] < 0)
        self.assertEqual(sum(row["self_ns"] for row in report["functions"]), roots_ns)

    def test_every_function_with_the_runtime(self):
        program = build("hazards/grow.go")
        report = self.observe(program, "-f", f"{program}:*")
        self.assertCounts(report, "main.work", calls=200)

    def test_a_new_goroutine_does_not_continue_a_dead_ones_call(self):
        program = build("hazards/goroutines.go")
        report = self.observe(program, "-f", "gogo,main.*")
        self.assertCounts(report, "main.doomed", calls=0, unfinished=20)


@needs_privilege
class Fibers(TruthCase):
    def check(self, flags, *arguments):
        program = build("hazards/fibers.c", flags=flags)
        report = self.observe([program, *arguments], "-f", "stride,pause_here,resume")
        self.assertCounts(report, "resume", calls=44)
        for name in "stride", "pause_here":
            self.assertCounts(report, name, calls=40)
            self.assertEachLasts(report, name, ms=1)

    def test_switched_by_hand(self):
        self.check("")

    def test_switched_by_setjmp_and_longjmp(self):
        for flags in "-DJUMP=_longjmp", "-DJUMP=_longjmp -O0", "-DJUMP=jump_to":
            with self.subTest(flags):
                self.check(flags)

    @guests_too
    def test_switched_by_hand_and_resumed_on_other_threads(self):
        self.check("", "threads")

    def test_ucontext_resumed_on_other_threads(self):
        self.check("-DUCONTEXT", "threads")

    def test_ucontext_linked_statically(self):
        self.check("-DUCONTEXT -static")

    def test_stacks_in_either_order(self):
        for order in "up", "down":
            with self.subTest(order=order):
                report = self.observe([build("hazards/coro.c"), order], "-f", "work")
                self.assertCounts(report, "work", calls=100)

    def test_the_switch_itself_probed(self):
        program = build("hazards/fibers.c")
        self.assertCounts(self.observe(program, "-f", f"{program}:*"), "stride", calls=40)
        report = self.observe(build("hazards/coro.c"), "-f", "work,libc:swapcontext")
        self.assertCounts(report, "work", calls=100)

    def test_from_a_library_loaded_after_attach(self):
        host = build("hazards/late_host.c", "hazards/relay.c")
        library = build("hazards/late_switcher.c", flags=SHARED, name="libswitcher.so")
        self.assertCounts(self.observe([host, library], "-f", "relay"), "relay", calls=110)


@needs_privilege
class Signals(TruthCase):
    def check(self, *arguments, calls, unfinished=0):
        program = build("hazards/signals.c")
        report = self.observe([program, *arguments], "-f", "interrupted,handler,helper")
        self.assertCounts(report, "helper", calls=20)
        for name in "interrupted", "handler":
            self.assertCounts(report, name, calls, unfinished)
            self.assertEachLasts(report, name, ms=1)

    def test_on_the_same_stack(self):
        self.check(calls=20)

    @guests_too
    def test_on_a_stack_above(self):
        self.check("above", calls=20)

    def test_on_a_stack_below(self):
        self.check("below", calls=20)

    def test_left_by_siglongjmp(self):
        for side in "same", "above", "below":
            with self.subTest(side=side):
                self.check(side, "jump", calls=10, unfinished=10)

    def test_a_handler_that_switches_fibers(self):
        report = self.observe(build("hazards/interrupted.cc"), "-f", "spin")
        self.assertCounts(report, "spin", calls=2)

    def test_cancellation_at_any_instruction(self):
        report = self.observe(build("hazards/interrupted.cc", flags="-DCANCEL"), "-f", "spin")
        self.assertCounts(report, "spin", calls=0, unfinished=1)

    def test_arriving_at_any_instruction(self):
        for returns in SAFE_RETURNS:
            with self.subTest(returns=returns):
                report = self.observe(build("hazards/timer.c"), "-f", "work", "--returns", returns)
                self.assertCounts(report, "work", calls=report.told["work"])


@needs_privilege
class ReturnAddresses(TruthCase):
    def test_read_by_the_function(self):
        for source in "hazards/retaddr.c", "hazards/backtrace.c":
            for flags in "-O2", "-O0":
                with self.subTest(source=source, flags=flags):
                    report = self.observe(build(source, flags=flags), "-f", "work")
                    self.assertCounts(report, "work", calls=100)

    def test_read_by_a_callee(self):
        names = "outer_backtrace", "outer_frame_walk", "outer_tail", "outer_dlsym", "outer_error"
        for flags in "-fno-omit-frame-pointer", "-O0":
            program = build("hazards/callers.c", flags=flags)
            for name in names:
                with self.subTest(name=name, flags=flags):
                    report = self.observe(program, "-f", name)
                    self.assertCounts(report, name, 10, unfinished=10 * (name == "outer_error"))

    def test_backtrace(self):
        report = self.observe(build("hazards/backtrace.c"), "-f", "libc:backtrace")
        self.assertCounts(report, "backtrace", calls=101)

    def test_dlsym(self):
        report = self.observe(build("hazards/dlnext.c"), "-f", "libc:dlsym")
        self.assertCounts(report, "dlsym", calls=100)

    def test_dlopen(self):
        plugin = build("hazards/plugin.c", flags=SHARED, name="libplugin.so")
        flags = f"{SHARED} -Wl,-rpath,{plugin.parent}"
        opener = build("hazards/opener.c", flags=flags, name="libopener.so")
        report = self.observe([build("hazards/late_dlopen.c"), opener], "-f", "libc:dlopen")
        self.assertCounts(report, "dlopen", calls=101)
