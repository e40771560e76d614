"""Points in the code (USDT probes and lines of source), and functions that exist only inlined."""

import json
import re
import signal

from harness import (
    FIXTURES,
    Case,
    Report,
    build,
    generated,
    guests_too,
    needs_privilege,
    needs_program,
    wait_until,
)

START, DONE = "usdt:shop:order__start", "usdt:shop:order__done"
ORDER = "--span", f"order={START},{DONE}"

# By its remark, each line's name and how often it runs; None if it has no single place.
LINES = {
    remark[1]: (f"lines.c:{number}", None if remark[2] == "none" else int(remark[2]))
    for number, text in enumerate((FIXTURES / "points/lines.c").read_text().splitlines(), 1)
    if (remark := re.search(r"// (\w+): (\d+|none)$", text))
}


def probes(*flags, cc="gcc"):
    return build("points/probes.c", cc=cc, flags=flags)


def lines(*flags, cc="gcc"):
    return build("points/lines.c", cc=cc, flags=["-g", *flags])


def line(remark):
    return LINES[remark][0]


def counts(report):
    return {row["name"]: row["calls"] for row in report["functions"]}


def categories(row):
    return {category["key"]: category["calls"] for category in row["categories"]}


class PointsCase(Case):
    def profile_timed(self, program, *arguments):
        """The report, and how long the fixture says that it ran."""
        target = self.start(program)
        profiler = self.attach("-p", target.pid, *arguments)
        self.finish(target)
        return profiler.report(), int(target.stderr.split("=")[1])

    def assertSpans(self, row, elapsed_ns):
        self.assertEqual((row["calls"], row["unfinished"]), (100, 0))
        self.assertGreater(row["min_ns"], 100_000)
        self.assertLess(row["total_ns"], elapsed_ns)


class Listing(Case):
    def test_usdt_probes_are_listed_once_each_with_their_arguments(self):
        program = probes("-s")
        names = self.ebprof("list", "--names", program).stdout.split()
        self.assertEqual(names.count(DONE), 1)
        listed = self.ebprof("list", program, "usdt:probes:shop:op*").stdout
        self.assertRegex(listed, r"usdt:shop:operands .* low .*arg1:i32, arg2:i32, arg3 \(unread")
        self.assertNotIn("usdt:", self.ebprof("list", probes(), "*").stdout)

    def test_a_wrong_name_gets_the_right_one(self):
        for name in "order__start", "shop:order__start", "usdt:order__start", "usdt:shop:order_start":
            self.assertIn(START, self.ebprof("list", probes(), name, status=1).stderr)

    def test_a_line_with_no_single_place_gets_the_nearest_that_have_one(self):
        for program in lines(), lines("-O0"), lines(cc="clang"):
            listed = self.ebprof("list", "--names", program, "lines.c:*").stdout.split()
            for name, count in LINES.values():
                self.assertEqual(name in listed, count is not None, f"{name} in {program}")
            refusal = self.ebprof("list", program, line("comment"), status=1).stderr
            self.assertIn(f"{line('end')} and {line('test')}", refusal)

    @needs_program("go")
    def test_a_go_function_starts_again_when_its_stack_grows(self):
        text = "package main\n//go:noinline\nfunc f(n int) int { if n > 0 { n += f(n - 1) }; return n }\n"
        program = build(generated("again.go", text + "func main() {\nprintln(f(9))\n}\n"))
        self.assertIn("again.go:5", self.ebprof("list", program, "again.go:4", status=1).stderr)
        self.ebprof("list", program, "again.go:3", status=1)

    def test_a_file_goes_by_the_end_of_its_path(self):
        for name in f"points/{line('end')}", f"lines:{FIXTURES}/points/../points/{line('end')}":
            self.ebprof("list", lines(), name)
        for name in f"oints/{line('end')}", line("end")[1:]:
            self.assertIn("-g", self.ebprof("list", lines(), name, status=1).stderr)

    def test_wrong_usage(self):
        for arguments in ("-f", "a.c:0"), ("-f", "usdt:a:"), ("--root", START), ("--callees", "a.c:1"):
            self.assertIn(arguments[1], self.ebprof(*arguments, "--", "true", status=2).stderr)


@needs_privilege
class Usdt(PointsCase):
    def test_counts_beside_probes_on_the_same_instructions(self):
        functions = "tiny", "edges", "choose", "order"
        points = "order__start", "order__done", "operands", "alone", "first", "last", "case"
        expected = dict.fromkeys([*functions, *(f"usdt:shop:{name}" for name in points)], 100)
        for program in probes(), probes("-O0", cc="clang"):
            report = self.profile(program, "-f", "usdt:shop:*," + ",".join(functions))
            self.assertEqual(counts(report), {**expected, "usdt:shop:rare": 10})
            row = report.row(START)
            self.assertEqual((row["point"], row["total_ns"], row["doubtful"]), (True, 0, False))
            self.assertEqual(report.losses(), {})

    def test_a_span_by_its_text_with_marks_and_slow_calls(self):
        options = "--by", "order=arg1:shape", "--mark", "usdt:shop:rare", "--slow", "100us"
        report, elapsed_ns = self.profile_timed(probes(), *ORDER, *options)
        self.assertSpans(report.row("order", "spans"), elapsed_ns)
        self.assertEqual(categories(report.row("order", "spans")), {"order ?": 75, "refund ?": 25})
        self.assertEqual([mark["name"] for mark in report["marks"]], ["usdt:shop:rare"] * 10)
        stack = [frame["function"] for frame in report["slow_calls"][0]["stack"]]
        self.assertEqual(stack[:2], ["order", "main"])

    def test_each_kind_of_operand(self):
        # Each span reads another argument.
        values = {1: "-7", 2: "-5", 3: "-300", 4: "250", 5: "-3", 7: "-7"}
        options = ["--by", "usdt:shop:case=arg1", "--value", "usdt:shop:operands=arg5"]
        for n in values:
            options += "--span", f"s{n}=usdt:shop:operands,usdt:shop:operands", "--by", f"s{n}=arg{n}"
        for program in probes(), probes("-no-pie", "-fno-pie"), probes(cc="clang"):
            report = self.profile(program, *options)
            for n, value in values.items():
                self.assertEqual(categories(report.row(f"s{n}", "spans")), {value: 99}, n)
            self.assertEqual(categories(report.row("usdt:shop:case")), dict.fromkeys("01234", 20))
            self.assertEqual(report.row("usdt:shop:operands")["value_sum"], -300)

    def test_an_argument_that_cannot_be_read_is_an_error(self):
        target = self.start(probes())
        for source, cause in ("arg8", "has 7 arguments"), ("arg6", "floating"), ("ret", "no result"):
            refusal = self.ebprof("-p", target.pid, "--by", f"usdt:shop:operands={source}", status=2)
            self.assertIn(cause, refusal.stderr)

    def test_notes_that_lie_get_no_probe(self):
        report = self.profile(build("points/forged.c"), "-f", "usdt:*")
        self.assertEqual([name for name, calls in counts(report).items() if calls], ["usdt:shop:honest"])
        self.assertEqual(report.losses(), {"functions_skipped": 4})


@needs_privilege
class Semaphores(Case):
    def semaphores(self, target):
        before = target.stdout.count("\n")
        target.send()
        target.wait_for(lambda: target.stdout.count("\n") > before, "a round")
        return target.stdout.splitlines()[-1]

    @guests_too
    def test_they_are_up_only_in_the_target_and_only_while_it_is_probed(self):
        program = build("points/guarded.c")
        target, bystander = self.start(program), self.start(program)
        profiler = self.attach("-p", target.pid, "--by", "usdt:shop:guarded=arg1")
        self.assertEqual((self.semaphores(target), self.semaphores(bystander)), ("1 0", "0 0"))
        self.assertEqual(categories(profiler.stop().row("usdt:shop:guarded")), {"7": 10})
        self.assertEqual(self.semaphores(target), "0 0")

    def test_a_function_leaves_a_semaphore_to_others_and_a_kill_lowers_it(self):
        target = self.start(build("points/guarded.c"))
        first = self.attach("-p", target.pid, "-f", "tiny")
        self.assertEqual(self.semaphores(target), "0 0")
        second = self.attach("-p", target.pid, "-f", "usdt:shop:unguarded")
        self.assertEqual(self.semaphores(target), "0 1")
        self.assertCounts(first.stop(), "tiny", 20)
        second.signal(signal.SIGKILL)
        second.wait()
        wait_until(lambda: self.semaphores(target) == "0 0", "the semaphore to fall")

    @needs_program("ld.lld")
    def test_one_that_the_kernel_would_miss_during_loading_is_skipped(self):
        program = self.private_copy(build("points/guarded.c", flags="-fuse-ld=lld"))
        target = self.start(program)
        refusal = self.ebprof("-p", target.pid, "--follow", "-f", "usdt:shop:guarded", status=1)
        self.assertIn("separate-loadable-segments", refusal.stderr)
        profiler = self.attach("-p", target.pid, "-f", "usdt:shop:guarded")
        self.semaphores(target)
        self.assertCounts(profiler.stop(), "usdt:shop:guarded", 10)
        self.assertEqual(self.semaphores(target), "0 0")

    def test_a_command(self):
        profiler = self.launch("-f", "usdt:shop:guarded", "--", build("points/guarded.c"))
        profiler.send("\n\n", last=True)
        self.assertCounts(profiler.report(), "usdt:shop:guarded", 20)


@needs_privilege
class Lines(PointsCase):
    def test_counts_and_spans_beside_functions(self):
        expected = {name: count for name, count in LINES.values() if count}
        options = ["-f", "work,iterate,lines.c:*", "--span", f"nap={line('begin')},{line('end')}"]
        options += "--span", f"entering=iterate,{line('start')}"
        for program in lines(), lines("-O0"), lines(cc="clang"):
            report, elapsed_ns = self.profile_timed(program, *options)
            self.assertEqual({name: report.row(name)["calls"] for name in expected}, expected)
            self.assertCounts(report, "iterate", 100)
            self.assertEqual(report.entries("work"), 1250)
            self.assertSpans(report.row("nap", "spans"), elapsed_ns)
            self.assertEqual(report.row("entering", "spans")["calls"], 100)

    def test_a_command_is_not_run_for_a_line_with_no_place(self):
        refusal = self.ebprof("--span", f"s={line('loop')},{line('end')}", "--", lines(), status=1)
        self.assertIn(line("start"), refusal.stderr)
        self.assertEqual(refusal.stdout, "")


@needs_privilege
class InlinedOnly(PointsCase):
    def setUp(self):
        self.program = build("points/inlined.c", flags="-g")

    def test_its_row_has_an_estimate_that_survives_a_merge(self):
        report, elapsed_ns = self.profile_timed(self.program, "-f", "doze,churn,host")
        self.assertEqual(counts(report), {"doze": 0, "churn": 0, "host": 10})
        self.assertEqual(report.losses(), {"functions_inlined": 2})
        self.assertIsNone(report.row("host")["sampled_ns"])
        dozed_ns = report.row("doze")["sampled_ns"]
        self.assertTrue(50e6 < dozed_ns < elapsed_ns - 50e6, f"{dozed_ns} of {elapsed_ns}")
        self.assertGreater(report.row("churn")["sampled_ns"], 0)

        saved, merged = self.tmp / "saved.json", self.tmp / "merged.json"
        saved.write_text(json.dumps(report))
        self.ebprof("merge", saved, saved, "-o", merged)
        self.assertEqual(Report.load(merged).row("doze")["sampled_ns"], 2 * dozed_ns)
        self.assertRegex(self.ebprof("report", merged).stdout, r"~\d.* doze \(inlined: an estimate")

    def test_a_command_that_has_nothing_else_to_probe(self):
        profiler = self.launch("-f", "doze", "--", self.program)
        profiler.wait_for_stderr("attached")
        profiler.send("\n", last=True)
        self.assertGreater(profiler.report().row("doze")["sampled_ns"], 50e6)
