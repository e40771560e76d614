"""The heap: exact totals, stacks, allocators, limits and the log."""

import json
import os
import signal
from pathlib import Path

from harness import (
    FIXTURES, Case, build, guest_only, guests_too, needs_privilege, needs_program, wait_until,
)  # fmt: skip
from harness_heap import heaptrack_peak, valgrind_totals
from harness_truth import MS, SLACK

PAGE = 4096
HEAP_C = {
    "allocations": 1105, "allocated_bytes": 1217776, "frees": 1005, "failed": 2,
    "unknown_frees": 1, "live_blocks": 100, "live_bytes": 100000, "peak_bytes": 1148576,
}  # fmt: skip
LIBRARIES = {"jemalloc": "-l:libjemalloc.so.2", "tcmalloc": "-l:libtcmalloc_minimal.so.4"}


def cases(*arguments, **options):
    return [build("heap/cases.c", **{"flags": "-g", **options}), *arguments]


def names(site):
    return [frame["function"] for frame in site["stack"]]


def allocator(heap, name):
    (found,) = [row for row in heap["allocators"] if row["name"] == name]
    return found


def through(heap, function, key):
    return sum(site[key] for site in heap["sites"] if function in names(site))


def site_of(heap, size):
    (found,) = [site for site in heap["sites"] if site["allocated_bytes"] == size]
    return found


def complete_share(heap):
    complete = [site for site in heap["sites"] if site["stack_complete"]]
    total = sum(site["allocations"] for site in heap["sites"])
    return sum(site["allocations"] for site in complete) / total


class HeapCase(Case):
    def heap(self, command, *arguments):
        report = self.profile(command, "--heap", *arguments)
        self.assertEqual(report.losses(), {})
        return report["heap"]

    def launched(self, command, *arguments, input=""):
        profiler = self.launch("--heap", *arguments, "--", *command)
        profiler.send(input, last=True)
        return profiler.report()

    def unwatched(self, profiler, target):
        """Runs a target to its end while ebprof can read nothing of it."""
        profiler.signal(signal.SIGSTOP)
        status = Path(f"/proc/{profiler.pid}/status")
        wait_until(lambda: "T (stopped)" in status.read_text(), "a stop")
        target = self.start(*target) if isinstance(target, list) else target
        self.finish(target)
        profiler.signal(signal.SIGCONT)
        return target

    def assertValues(self, totals, **expected):
        self.assertEqual({key: totals[key] for key in expected}, expected)


@needs_privilege
class Totals(HeapCase):
    @guests_too
    def test_every_total(self):
        heap = self.heap(build("heap.c", flags="-g"))
        self.assertValues(heap, **HEAP_C)
        self.assertValues(heap["sizes"], count=1105, min=64, max=1 << 20)
        self.assertEqual(heap["lifetimes"]["count"], 1005)
        self.assertEqual(max(point["peak_bytes"] for point in heap["timeline"]), 1148576)
        self.assertEqual({row["name"]: row["calls"] for row in heap["latencies"]}["malloc"], 1101)
        site = heap["sites"][0]
        self.assertValues(site, live_bytes=100000, live_blocks=100, stack_complete=True)
        self.assertEqual(names(site)[:3], ["keep_one", "load_rows", "main"])
        self.assertEqual((Path(site["stack"][0]["file"]).name, site["stack"][0]["line"]),
                         ("heap.c", self.line_of("heap.c", "malloc(1000)")))  # fmt: skip

    def line_of(self, fixture, text):
        lines = enumerate((FIXTURES / fixture).read_text().splitlines(), 1)
        return next(number for number, line in lines if text in line)

    def test_a_threads_cache_is_no_source_of_unknown_frees(self):
        for flags in "-O2", "-O2 -static":
            with self.subTest(flags):
                program = build("heap_thread_exit.c", flags=flags)
                heap = self.launch("--heap", "--", program).report()["heap"]
                self.assertGreaterEqual(heap["frees"], 20)
                self.assertEqual(heap["unknown_frees"], 0)

    def test_threads_that_free_each_others_blocks(self):
        target = self.start(*cases("threads"))
        profiler = self.attach("-p", target.pid, "--heap")
        self.finish(target)
        self.assertValues(profiler.report()["heap"], allocations=16000, frees=15996,
                          allocated_bytes=8000 * 224, live_bytes=800)  # fmt: skip

    def test_no_stack_begins_with_the_allocator(self):
        heap = self.launched(cases("threads"), input="\n" * 4)["heap"]
        self.assertTrue(through(heap, "_dl_allocate_tls", "allocations"))
        self.assertFalse({names(site)[0] for site in heap["sites"]} & {"malloc", "calloc"})

    def test_bytes_inside_functions_count_recursion_once(self):
        heap = self.heap(cases("deep"), "-f", "deep,descend,keep,churn")
        inside = {row["name"]: row["allocated_bytes"] for row in heap["functions"]}
        self.assertEqual(inside, {"deep": 2007, "descend": 2000, "keep": 2007})

    def test_bytes_inside_functions_leave_out_the_warm_up(self):
        heap = self.heap(build("heap.c", flags="-g"), "-f", "keep_one", "--warmup", 10)
        (inside,) = heap["functions"]
        self.assertValues(inside, allocations=90, allocated_bytes=90000)

    def test_growth_age_and_mean(self):
        report = self.profile(cases("growing"), "--heap")
        self.assertEqual(report.losses(), {})
        heap = report["heap"]
        leak, churn = heap["sites"]
        self.assertValues(leak, growing=True, live_blocks=100, short_lived=0)
        self.assertFalse(churn["growing"])
        self.assertGreater(churn["short_lived"], 50)
        self.assertGreater(leak["mean_age_ns"], 500e6)
        # A block comes every 10 ms or later. So on average each is live, and each is yet to come,
        # for at least half a second, however long the run took.
        least = leak["live_bytes"] * 500 * MS * SLACK / report["duration_ns"]
        self.assertTrue(least < heap["mean_bytes"] < heap["peak_bytes"] - least, heap["mean_bytes"])

    def phases(self, *signals):
        target = self.start(*cases("phases"))
        profiler = self.attach("-p", target.pid, "--heap")
        for count, (number, word) in enumerate(signals, 1):
            target.send()
            target.wait_for(lambda: target.stderr.count("waiting") == count, "a meeting")
            profiler.signal(number)
            profiler.wait_for_stderr(word)
        self.finish(target)
        return profiler.report()["heap"]

    def test_a_pause_still_follows_frees(self):
        heap = self.phases((signal.SIGUSR1, "paused"), (signal.SIGUSR1, "resumed"))
        self.assertValues(heap, allocations=4, live_bytes=204, peak_bytes=51200)

    def test_a_reset_keeps_live_blocks(self):
        heap = self.phases((signal.SIGUSR2, "reset"))
        self.assertValues(heap, allocations=2, frees=1, live_bytes=234, peak_bytes=1200)
        self.assertEqual(sum(site["allocated_bytes"] for site in heap["sites"]), 34)

    def test_an_exec_takes_its_blocks_along(self):
        heap = self.launched(cases("executing"))["heap"]
        self.assertValues(heap, allocations=6, live_bytes=80, peak_bytes=1 << 20)
        self.assertEqual(sum(site["live_bytes"] for site in heap["sites"]), 80)

    def test_the_peak_is_of_processes_that_ran_together(self):
        targets = [self.start(*cases("many", count)) for count in (100, 300, 200)]
        profiler = self.attach("-p", ",".join(str(each.pid) for each in targets), "--heap")
        for target in targets:
            self.finish(target)
        report = profiler.report()
        heap = report["heap"]
        for totals in heap, allocator(heap, "glibc malloc"):
            self.assertValues(totals, live_bytes=600 * 16, peak_bytes=300 * 16)
        self.assertEqual(max(point["peak_bytes"] for point in heap["timeline"]), 300 * 16)
        self.assertRegex(" ".join(report["warnings"]), "exited.*not in the peak")

    def test_a_child_is_left_out(self):
        report = self.profile(cases("forking"), "--heap")
        self.assertValues(report["heap"], allocations=2, live_bytes=1030)
        self.assertEqual(report.losses(), {})
        self.assertIn("only with --follow", " ".join(report["warnings"]))

    def test_a_master_gets_the_offer_to_follow(self):
        for script, offered in ("sleep 1000 & read line", True), ("read line", False):
            with self.subTest(script):
                profiler = self.attach("-p", self.start("sh", "-c", script).pid, "--heap")
                self.assertEqual("--follow" in " ".join(profiler.stop()["warnings"]), offered)
                text = self.ebprof("report", profiler.report_path).stdout
                self.assertEqual("--follow --heap" in text, offered, text)


@needs_privilege
@guest_only
class Children(HeapCase):
    @classmethod
    def setUpClass(cls):
        cls.command = cases("forking", flags="-static")

    def test_a_followed_child(self):
        heap = self.heap(self.command, "--follow")
        self.assertValues(heap, allocations=3, live_bytes=1230)
        self.assertEqual(through(heap, "main", "allocations"), 3)

    def test_a_process_that_is_gone_before_it_can_be_read(self):
        program = self.private_copy(self.command[0], "passing")
        self.start(program)
        profiler = self.attach("--comm", "passing", "--heap")
        passer = self.unwatched(profiler, [program, "many", 777])
        report = profiler.stop()
        site = site_of(report["heap"], 777 * 16)
        self.assertEqual(names(site)[:3], ["keep", "many", "main"])
        self.assertTrue(site["stack_complete"])
        names_by_pid = {target["pid"]: target["comm"] for target in report["targets"]}
        self.assertEqual(names_by_pid.get(passer.pid), "passing")
        self.assertEqual(report.losses(), {})


@needs_privilege
class Allocators(HeapCase):
    def test_every_function_of_each(self):
        builds = [
            ("glibc malloc", {}), ("glibc malloc", {"flags": "-static"}),
            ("musl malloc", {"cc": "musl-gcc"}),
            ("musl malloc", {"cc": "musl-gcc", "flags": "-static"}),
            *((name, {"flags": flag}) for name, flag in LIBRARIES.items()),
        ]  # fmt: skip
        for name, options in builds:
            with self.subTest(name, **options):
                heap = self.heap(cases("kinds", **options))
                self.assertValues(heap, allocations=8, frees=8, allocated_bytes=11111111,
                                  failed=1, unknown_frees=0, live_bytes=0)  # fmt: skip
                self.assertEqual({names(site)[0] for site in heap["sites"]}, {"kinds"})
                self.assertEqual(allocator(heap, name)["allocations"], 8)

    def test_latencies_say_whose_they_are(self):
        musl = cases("many", 20, cc="musl-gcc", flags="-static")
        targets = self.start(*cases("many", 10)), self.start(*musl)
        profiler = self.attach("-p", f"{targets[0].pid},{targets[1].pid}", "--heap")
        for target in targets:
            self.finish(target)
        rows = profiler.report()["heap"]["latencies"]
        calls = {row["allocator"]: row["calls"] for row in rows if row["name"] == "malloc"}
        self.assertEqual(calls, {"glibc malloc": 10, "musl malloc": 20})
        text = self.ebprof("report", profiler.report_path).stdout
        self.assertIn("malloc latency [glibc malloc in libc.so.6]", text)
        self.assertIn(f"malloc latency [musl malloc in {musl[0].name}]", text)

    def test_every_operator(self):
        for flags in "", "-static", *LIBRARIES.values():
            with self.subTest(flags):
                program = build("heap/operators.cc", flags=flags)
                heap = self.heap(program)
                self.assertValues(heap, allocations=105, allocated_bytes=(100 << 20) + 1111,
                                  live_blocks=100, unknown_frees=0)  # fmt: skip
                self.assertEqual(names(heap["sites"][0])[:2], ["leak_arrays", "main"])
                self.assertValues(self.heap([program, "throw"]), failed=1, unknown_frees=0)

    def test_a_replaced_new_is_booked_to_what_serves_it(self):
        builds = ("", "operator new"), ("-static", "operator new"), ("-DWRAPS", "glibc malloc")
        for flags, name in builds:
            with self.subTest(flags):
                heap = self.heap(build("heap/own_new.cc", flags=flags))
                self.assertValues(heap, allocations=110, live_bytes=1300)
                self.assertEqual([row["name"] for row in heap["allocators"]], [name])

    def test_mappings_are_shown_apart(self):
        heap = self.heap(cases("mappings"))
        self.assertValues(heap, allocations=1, peak_bytes=1 << 24, failed=0)
        self.assertValues(allocator(heap, "mmap"), allocations=3, allocated_bytes=112 * PAGE,
                          frees=1, live_bytes=106 * PAGE, live_blocks=2, failed=1,
                           unknown_frees=0)  # fmt: skip

    def test_the_c_librarys_mappings_are_left_out(self):
        for cc in "gcc", "musl-gcc":
            for flags in "-g", "-static":
                with self.subTest(cc=cc, flags=flags):
                    heap = self.heap(cases("spawning", cc=cc, flags=flags))
                    self.assertValues(allocator(heap, "mmap"), allocations=1,
                                      allocated_bytes=PAGE, unknown_frees=0)  # fmt: skip

    def test_a_pool_beside_malloc(self):
        heap = self.heap(cases("pooled"), "--allocator", "pool_take(size=arg2),pool_give(ptr=arg2)")
        self.assertValues(heap, allocations=1, live_bytes=65536)
        self.assertValues(allocator(heap, "pool_take"), allocations=100, frees=90, live_bytes=480)

    def test_a_pool_that_throws_has_failed(self):
        program = build("heap/operators.cc", flags="")
        heap = self.heap([program, "pool"], "--allocator", "pool_take(size=arg1)")
        self.assertValues(allocator(heap, "pool_take"), allocations=2, live_bytes=30, failed=2)

    def test_bad_pools(self):
        target = self.start(*cases())
        for text, status, words in [
            ("pool_take", 2, "size=argN"), ("pool_take(size=arg17)", 2, "arg1 to arg16"),
            ("pool_give(ptr=arg2)", 2, "no function allocates"),
            ("a(size=arg1) b(ptr=arg1)", 2, "comma"), ("pool_tak(size=arg2)", 1, "pool_take"),
        ]:  # fmt: skip
            result = self.ebprof("-p", target.pid, "--allocator", text, status=status)
            self.assertIn(words, result.stderr)
        self.finish(target)

    def test_go_has_none(self):
        target = self.start(build("hazards/grow.go"))
        result = self.ebprof("-p", target.pid, "--heap", status=1)
        self.assertRegex(result.stderr, "no allocator.*Go")
        self.finish(target)
        result = self.ebprof("--heap", "--", build("hazards/grow.go"))
        self.assertRegex(result.stderr, "warning: .*no allocator.*Go")


@needs_privilege
class Stacks(HeapCase):
    def test_deep_and_through_trampolines(self):
        heap = self.heap(cases("deep"), "-f", "deep,keep", "--returns", "trampoline")
        self.assertEqual(complete_share(heap), 1)
        self.assertIn(["keep", *["descend"] * 200, "deep", "main"],
                      [names(site)[:203] for site in heap["sites"]])  # fmt: skip

    def test_through_a_signal_handler(self):
        (site,) = self.heap(cases("signalled"), "--returns", "sites")["sites"]
        known = [name for name in names(site) if name in ("handler", "signalled", "main")]
        self.assertEqual((known, site["stack_complete"]), (["handler", "signalled", "main"], True))

    def test_frame_pointers_and_cut_stacks(self):
        for pointers, complete in ("-fno-omit-frame-pointer", 1), ("-fomit-frame-pointer", 0):
            flags = f"-fno-asynchronous-unwind-tables {pointers}"
            heap = self.heap(cases("many", 1, flags=flags))
            self.assertEqual(names(heap["sites"][0])[0], "keep")
            self.assertEqual(through(heap, "many", "allocations"), complete)

    def test_from_a_late_library(self):
        library = build("heap/late.c", flags="-shared -fPIC", name="liblate.so")
        heap = self.launched(cases("loading", library))["heap"]
        self.assertEqual(names(heap["sites"][0])[:3], ["late_keep", "loading", "main"])

    def libraries(self):
        flags = "-shared -fPIC -Dlate_keep=next_keep"
        return (build("heap/late.c", flags="-shared -fPIC", name="liblate.so"),
                build("heap/late.c", flags=flags, name="libnext.so"))  # fmt: skip

    def test_from_a_library_in_the_place_of_another(self):
        first, second = self.libraries()
        target = self.start(*cases("reloading", first, second))
        other = self.start(*cases(), env={"LD_PRELOAD": second})
        profiler = self.attach("-p", f"{target.pid},{other.pid}", "--heap")
        self.unwatched(profiler, target)
        report = profiler.stop()
        for size, name in (11111, "late_keep"), (22222, "next_keep"):
            self.assertEqual(names(site_of(report["heap"], size))[:3], [name, "reloading", "main"])
        self.assertEqual(report.losses(), {})

    def test_from_a_library_that_was_never_read(self):
        target = self.start(*cases("reloading", *self.libraries()))
        profiler = self.attach("-p", target.pid, "--heap")
        self.unwatched(profiler, target)
        report = profiler.report()
        self.assertRegex(names(site_of(report["heap"], 22222))[0], r"^libnext\.so\+0x1...$")
        self.assertEqual(report.losses(), {"heap_code_not_yet_read": 1})

    def test_sampling_keeps_the_totals_exact(self):
        heap = self.heap(cases("many", 20000), "--heap-sample", 320)
        self.assertValues(heap, allocations=20000, live_bytes=320000, sample_bytes=320)
        self.assertAlmostEqual(through(heap, "many", "live_bytes") / 320000, 1, delta=0.2)


@needs_privilege
class LimitsAndLog(HeapCase):
    def test_full_maps_are_counted(self):
        report = self.profile(cases("deep"), "--heap", "--max-blocks", 150, "--max-sites", 100)
        self.assertValues(report["heap"], allocations=201, allocated_bytes=2007, live_blocks=150)
        self.assertEqual(report.losses(), {"heap_blocks_full": 51, "heap_sites_full": 101})
        self.assertEqual(sum(site["allocations"] for site in report["heap"]["sites"]), 201)

    def test_the_log_has_every_event(self):
        log, target = self.tmp / "heap.jsonl", self.start(build("heap.c"))
        caller = {"SUDO_UID": "1234", "SUDO_GID": "1234"}
        profiler = self.attach("-p", target.pid, "--heap-log", log, env=caller)
        self.finish(target)
        profiler.report()
        lines = [json.loads(line) for line in log.read_text().splitlines()]
        kinds = [line["kind"] for line in lines]
        self.assertEqual({kind: kinds.count(kind) for kind in kinds},
                         {"alloc": 1105, "free": 1005, "failed": 2, "unknown_free": 1})  # fmt: skip
        self.assertValues(lines[100], site="keep_one", size=1000, live_bytes=100000,
                          thread=target.pid, allocator="glibc malloc")  # fmt: skip
        self.assertEqual(lines[1]["stack"][:3], ["keep_one", "load_rows", "main"])
        self.assertGreater(lines[102]["lifetime_ns"], 0)
        if os.geteuid() == 0:
            self.assertEqual(log.stat().st_uid, 1234)

    def test_a_full_disk_loses_only_lines(self):
        report = self.profile(build("heap.c"), "--heap-log", "/dev/full")
        self.assertValues(report["heap"], **HEAP_C)
        self.assertEqual(report.losses(), {"heap_log_lines": 2113})

    def test_a_full_ring_loses_only_lines(self):
        log, target = self.tmp / "heap.jsonl", self.start(build("heap.c"))
        profiler = self.attach("-p", target.pid, "--heap-log", log, "--ring-size", 4096)
        profiler.signal(signal.SIGSTOP)
        self.finish(target)
        profiler.signal(signal.SIGCONT)
        report = profiler.report()
        self.assertValues(report["heap"], **HEAP_C)
        written = len(log.read_text().splitlines())
        self.assertEqual(report.losses(), {"heap_events_ring_full": 2113 - written})


@needs_privilege
class RealPrograms(HeapCase):
    @needs_program("sqlite3")
    @needs_program("valgrind")
    @needs_program("heaptrack")
    def test_sqlite_beside_valgrind_and_heaptrack(self):
        script = (FIXTURES / "queries.sql").read_text().replace("$ROWS", "3000")
        command = ["sqlite3", ":memory:"]
        heap = self.launched(command, input=script)["heap"]
        allocations, size = valgrind_totals(self, command, script)
        peak = heaptrack_peak(self, command, script)
        self.assertAlmostEqual(heap["allocations"] / allocations, 1, delta=0.001)
        self.assertAlmostEqual(heap["allocated_bytes"] / size, 1, delta=0.001)
        self.assertAlmostEqual(heap["peak_bytes"] / peak, 1, delta=0.01)
        self.assertGreater(complete_share(heap), 0.95)

    @needs_program("redis-server")
    def test_redis_growth_is_explained(self):
        redis = self.redis()
        profiler = self.attach("-p", redis.pid, "--heap")
        redis.benchmark("-t", "set", "-n", 10000, "-r", 10**9, "-d", 500, "-P", 16, "-c", 1)
        heap = profiler.stop()["heap"]
        self.assertTrue(5e6 < allocator(heap, "jemalloc")["live_bytes"] < 7e6, heap["live_bytes"])
        self.assertGreater(through(heap, "main", "live_bytes"), 0.95 * heap["live_bytes"])
        self.assertGreater(complete_share(heap), 0.95)

    def test_python(self):
        command = ["/usr/bin/python3.11", "-IS", "-c", "import json, decimal, email.parser"]
        heap = self.launched(command)["heap"]
        self.assertGreater(heap["allocations"], 1000)
        self.assertGreater(complete_share(heap), 0.95)
