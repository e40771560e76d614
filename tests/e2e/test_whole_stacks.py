"""Stacks through code whose unwind rules or names are unusual."""

from harness import Case, build, generated, guests_too, needs_privilege


@needs_privilege
class WholeStacks(Case):
    def stacks(self, program):
        """Those of the blocks of 1,000 bytes, innermost first."""
        target = self.start(program)
        profiler = self.attach("-p", target.pid, "--heap")
        target.send()
        target.wait_for_stdout("ok")
        sites = [s for s in profiler.report()["heap"]["sites"] if s["allocated_bytes"] == 1000]
        self.assertTrue(all(site["stack_complete"] for site in sites), sites)
        return [[frame["function"] for frame in site["stack"]] for site in sites]

    def up_to_main(self, program):
        return {" ".join(names[: names.index("main")]) for names in self.stacks(program)}

    @guests_too
    def test_frames_kept_in_rbx_or_behind_a_pointer(self):
        callers = "huge", "realigned", "in_rbx", "spoils_rbx in_rbx", "behind_pointer"
        found = self.up_to_main(build("heap/odd_frames.c"))
        self.assertEqual(found, {f"keep {caller}" for caller in callers})

    def test_samples_during_a_stepped_return(self):
        """The kernel has SP past the return address before it has done with the probe."""
        source = """__attribute__((noipa)) void empty(void) {}
                    __attribute__((noipa)) void spin(void) {
                        for (int i = 0; i < 50000; i++) empty();
                        for (volatile int i = 0; i < 20000000; i++) {}
                    }
                    int main(void) { spin(); return 0; }"""
        program = build(generated("stepped.c", source), flags="-O2 -fcf-protection=none")
        samples = self.launch("-f", "empty", "--sample", 4000, "--", program).report()["samples"]
        running = [sample["stack"] for sample in samples if sample["cause"] == "cpu"]
        stacks = [[frame["function"] for frame in stack] for stack in running]
        callers = {names[names.index("empty") + 1] for names in stacks if "empty" in names}
        self.assertLessEqual(callers, {"spin"})
        self.assertTrue(any("spin" in names for names in stacks))

    def test_only_debug_frame(self):
        for packing in "none", "zlib":
            flags = f"-g -gz={packing} -fno-asynchronous-unwind-tables -fomit-frame-pointer"
            self.assertEqual(self.up_to_main(build("heap/split.c", flags=flags)), {"rarely"})

    def test_parts_that_clang_splits_off(self):
        program = build("heap/split.c", cc="clang", flags="-fbasic-block-sections=all")
        self.assertEqual(self.up_to_main(program), {"rarely"})

    def test_from_c_to_its_go_caller(self):
        for program in build("heap/from_go.go"), build("heap/from_go.go", flags=["-ldflags=-s -w"]):
            (names,) = self.stacks(program)
            self.assertEqual(names[-4:], ["main.viaC", "main.main", "runtime.main", "runtime.goexit"])
