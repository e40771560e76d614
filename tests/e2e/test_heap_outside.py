"""Memory that grows outside the allocators that ebprof sees."""

from harness import Case, build, needs_privilege


@needs_privilege
class Outside(Case):
    def report(self, source, *ways):
        target = self.start(build(source), *ways)
        profiler = self.attach("-p", target.pid, "--heap")
        target.send()
        target.wait_for_stdout("ok")
        return profiler.stop()

    def warnings(self, *ways):
        report = self.report("heap/outside.c", *ways)
        return "\n".join(report["warnings"]).replace(str(report["targets"][0]["pid"]), "PID")

    def test_is_pointed_out(self):
        for ways, size in (["static"], r"[34]\."), (["fixed"], "4[89]"), (["raw", "tiny"], "4[89]"):
            with self.subTest(ways):
                self.assertRegex(self.warnings(*ways), f"process PID grew by {size}.* MiB")

    def test_a_rust_program_with_its_own_allocator(self):
        """Recent compilers inline it, and then its blocks cannot be seen."""
        report = self.report("heap/own_allocator.rs")
        self.assertNotEqual("grew" in str(report["warnings"]), report["heap"]["live_bytes"] >= 10**6)

    def test_ordinary_growth_is_not(self):
        for way in "mmap", "malloc", "tiny", "threads", "deep", "buffer":
            with self.subTest(way):
                self.assertNotIn("grew", self.warnings(way))
