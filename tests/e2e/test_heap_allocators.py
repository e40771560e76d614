"""Allocators that have entry points of their own."""

import re

from harness import Case, build, generated, needs_privilege


def live(report, function):
    """The blocks and bytes that are left from under a function."""
    sites = [site for site in report["heap"]["sites"]
             if function in [frame["function"].split("::")[-1] for frame in site["stack"]]]  # fmt: skip
    return sum(site["live_blocks"] for site in sites), sum(site["live_bytes"] for site in sites)


@needs_privilege
class OwnEntryPoints(Case):
    def check(self, flags, allocator):
        target = self.start(build("heap/own_api.c", flags=flags))
        profiler = self.attach("-p", target.pid, "--heap")
        self.finish(target)
        report = profiler.report()
        kept = int(re.findall(r"kept\D+(\d+)", target.stdout + target.stderr)[0])
        self.assertEqual(report.losses(), {})
        self.assertEqual(live(report, "allocate"), (kept, 1000 * kept))
        self.assertIn(allocator, [row["name"] for row in report["heap"]["allocators"]])

    def test_mimalloc(self):
        self.check("-DMIMALLOC -lmimalloc", "mimalloc")

    def test_onetbb(self):
        self.check("-ltbbmalloc", "tbbmalloc")

    def test_a_heap_that_is_freed_at_once_is_a_loss(self):
        program = build("heap/own_api.c", flags="-DMIMALLOC -lmimalloc")
        self.assertEqual(self.profile([program, "destroy"], "--heap")["lost"]["heap_freed_in_bulk"], 1)

    def test_rusts_global_allocator(self):
        report = self.profile(build("heap/global_allocator.rs", flags="-A warnings"), "--heap")
        self.assertEqual(live(report, "keep"), (30, 60000))
        self.assertNotIn("inlined", str(report["warnings"]))

    def test_one_that_was_inlined_is_whole_or_gets_a_warning(self):
        program = build("heap/global_allocator.rs", flags="-A warnings -g --cfg inlined")
        report = self.profile(program, "--heap")
        if live(report, "keep") != (30, 60000):
            self.assertIn("inlined copies of its global", str(report["warnings"]))

    def test_mimalloc_as_a_linker_leaves_it_for_rust(self):
        text = """#include "fixture.h"
            static char arena[4096], *next = arena;
            PROBED void *mi_malloc_aligned(long size, long alignment) { return next += size; }
            PROBED void mi_free(char *block) { *block = 0; }
            int main(void) {
                wait_for_line();
                mi_malloc_aligned(1000, 8), mi_free(mi_malloc_aligned(64, 8));
                puts("ok");
            }"""
        report = self.profile(build(generated("few.c", text)), "--heap")
        (mimalloc,) = [row for row in report["heap"]["allocators"] if row["name"] == "mimalloc"]
        self.assertEqual((mimalloc["allocations"], mimalloc["live_bytes"]), (2, 1000))
