"""Warm-up, roots, groups, spans, categories, values, slow calls and the call tree."""

from statistics import median

from harness import build, guests_too, needs_privilege
from harness_truth import MS, SAFE_RETURNS, SLACK, TruthCase

LAYERS = "forward,conv_*,pool_max,lookup"


def calls_by_key(row):
    return {category["key"]: category["calls"] for category in row["categories"]}


@needs_privilege
class Model(TruthCase):
    def model(self, *arguments):
        return self.observe(build("model.c"), *arguments)

    def test_warmup_skips_each_functions_first_calls(self):
        report = self.model("-f", LAYERS, "--warmup", 3)
        for name, calls in ("forward", 47), ("conv_3x3", 97), ("pool_max", 47), ("lookup", 197):
            self.assertCounts(report, name, calls)
            self.assertEqual(report.row(name)["warmup_calls"], 3)

    def test_warmup_counts_across_threads(self):
        report = self.observe(build("hazards/threads.c"), "-f", "work", "--warmup", 150)
        self.assertCounts(report, "work", calls=250)
        self.assertEqual(report.row("work")["warmup_calls"], 150)

    def test_a_function_that_never_warms_up_says_so(self):
        report = self.model("-f", LAYERS, "--warmup", 60, "-o", self.tmp / "out.txt")
        self.assertCounts(report, "forward", calls=0)
        self.assertEqual(report.row("forward")["warmup_calls"], 50)
        self.assertRegex((self.tmp / "out.txt").read_text(), r"forward.*warm")

    def test_root_and_loops(self):
        report = self.model("-f", LAYERS, "--root", "forward")
        root = report.row("forward")
        for name, per_loop in ("forward", 1), ("conv_3x3", 2), ("lookup", 4):
            row = report.row(name)
            self.assertEqual(row["calls_per_loop"], per_loop)
            self.assertAlmostEqual(row["ns_per_loop"], row["total_ns"] / 50, delta=1)
            share = 100 * row["total_ns"] / root["total_ns"]
            self.assertAlmostEqual(row["root_percent"], share, delta=0.01)

    def test_without_a_root_ratios_are_against_the_largest_total(self):
        self.assertEqual(self.model("-f", LAYERS).row("forward")["root_percent"], 100)

    def test_a_group_merges_its_members(self):
        report = self.model("-f", LAYERS, "--group", "conv=conv_*")
        group, members = report.row("conv", "groups"), map(report.row, ["conv_1x1", "conv_3x3"])
        small, large = members
        self.assertEqual(group["calls"], 150)
        self.assertEqual(group["total_ns"], small["total_ns"] + large["total_ns"])
        self.assertEqual(group["min_ns"], min(small["min_ns"], large["min_ns"]))
        self.assertEqual(group["max_ns"], max(small["max_ns"], large["max_ns"]))
        self.assertGreater(group["median_ns"], 0.4 * MS * SLACK)

    @guests_too
    def test_nested_members_count_once_in_a_groups_categories(self):
        report = self.model("--group", "all=forward,conv_*", "--by", "thread")
        (category,) = report.row("all", "groups")["categories"]
        self.assertEqual(category["calls"], 200)
        self.assertEqual(category["total_ns"], report.row("forward")["total_ns"])

    def test_nested_members_of_a_group_count_once(self):
        groups = "--group", "all=forward,conv_*", "--group", "conv=conv_*"
        report = self.model("-f", LAYERS, *groups)
        self.assertEqual(report.row("all", "groups")["total_ns"], report.row("forward")["total_ns"])
        self.assertEqual(report.row("conv", "groups")["calls"], 150)

    def test_a_span_between_two_functions(self):
        span = self.model("--span", "layers=conv_1x1,lookup").row("layers", "spans")
        self.assertEqual(span["calls"], 50)
        self.assertGreater(span["min_ns"], 0.4 * MS * SLACK)
        self.assertGreater(span["max_ns"], 5 * MS * SLACK)

    def test_by_a_returned_string_with_a_value(self):
        for returns in SAFE_RETURNS:
            with self.subTest(returns=returns):
                options = "--by", "ret:str", "--value", "arg1:i32", "--returns", returns
                report = self.model("-f", "lookup", *options)
                self.assertEqual(calls_by_key(report.row("lookup")), {"hit": 150, "miss": 50})
                hit, miss = map(report.categories("lookup").get, ["hit", "miss"])
                self.assertEqual((hit["value_sum"], hit["value_mean"]), (600, 4))
                self.assertEqual((miss["value_sum"], miss["value_mean"]), (50, 1))

    def test_work_and_its_shares(self):
        report = self.model("-f", "conv_*,pool_max", "--value", "arg1", "--group", "conv=conv_*")
        for name, total, mean in ("conv_3x3", 30000, 300), ("conv_1x1", 5000, 100):
            row = report.row(name)
            self.assertEqual((row["value_sum"], row["value_mean"]), (total, mean))
            self.assertAlmostEqual(row["value_percent"], 100 * total / 50000, delta=0.01)
        self.assertEqual(report.row("conv", "groups")["value_sum"], 35000)

    def test_slow_calls_are_counted_for_each_category(self):
        row = self.model("-f", "pool_max", "--slow", "4ms", "--by", "arg2:i32").row("pool_max")
        slow = {each["key"] for each in row["categories"] if each["slow_calls"]}
        # A busy machine can make any call slow, so each category's one call is the reference.
        self.assertEqual(
            slow, {each["key"] for each in row["categories"] if each["max_ns"] > 4 * MS}
        )
        self.assertLessEqual({"0", "1", "2"}, slow)
        self.assertEqual(row["slow_calls"], len(slow))

    def test_the_call_tree(self):
        report = self.model("-f", LAYERS, "--tree", "-o", self.tmp / "out.folded")
        paths = {line.split()[0] for line in (self.tmp / "out.folded").read_text().splitlines()}
        self.assertLessEqual({"forward;conv_3x3", "forward;conv_1x1", "forward;pool_max"}, paths)
        self.assertEqual(sorted(node["calls"] for node in report["tree"]), [50, 50, 50, 100, 200])

    @guests_too
    def test_everything_at_once(self):
        report = self.model(
            "-f", LAYERS, "--warmup", 4, "--root", "forward", "--group", "conv=conv_*", "--tree",
            "--span", "layers=conv_1x1,lookup", "--by", "lookup=ret:str", "--value", "conv_*=arg1",
            "--slow",
        )  # fmt: skip
        self.assertEqual(calls_by_key(report.row("lookup")), {"hit": 138, "miss": 46})
        self.assertEqual(report.row("conv_3x3")["value_sum"], 92 * 300)
        self.assertEqual(report.row("conv_3x3")["slow_calls"], 92)
        self.assertEqual(report.row("conv", "groups")["calls"], 92 + 46)
        self.assertEqual(report.names("spans"), ["layers"])

    def test_mistakes_are_found_before_attaching(self):
        target = self.start(build("model.c"))
        mistakes = [
            ("--root", "backward", "backward"),
            ("--group", "dense=dense_*", "dense"),
            ("--span", "step=forward,absent", "absent"),
            ("--by", "arg0", "arg0"),
            ("--by", "arg99", "arg99"),
            ("--value", "ret:float", "float"),
        ]
        for option, value, named in mistakes:
            with self.subTest(option=option, value=value):
                result = self.ebprof("-p", target.pid, "-f", LAYERS, option, value, status=None)
                self.assertIn(result.returncode, (1, 2))
                self.assertIn(named, result.stderr)
                self.assertNotIn("ebprof: attached", result.stderr)
        self.finish(target)

    def test_an_option_without_effect_gets_a_warning(self):
        report = self.model("--mark", "forward", "--warmup", 3, "--tree")
        self.assertIn("--warmup has no effect", report["warnings"][0])
        self.assertRegex(report.stderr, "(?s)--tree has no effect.*--warmup has no effect.*attached")

    def test_a_choice_that_is_all_left_out_is_refused(self):
        target = self.start(build("model.c"))
        for choice in [("-f", "conv_*"), ("-f", "forward", "--group", "conv=conv_*")]:
            with self.subTest(choice=choice):
                result = self.ebprof("-p", target.pid, *choice, "-x", "conv*", status=1)
                self.assertIn("-x leaves out every function that matches 'conv_*'", result.stderr)
        self.finish(target)

    def test_the_root_is_the_programs_own_where_a_library_has_the_name_too(self):
        program = build("names/overloads.cc", flags="-Dparse_all=step")  # libc exports step().
        report = self.profile(program, "-f", "ns::Parser::next", "--root", "step")
        self.assertEqual(report["root"], "step(int)")
        self.assertAlmostEqual(report.row("ns::Parser::next()")["calls_per_loop"], 4 / 3)


@needs_privilege
class Arguments(TruthCase):
    def by(self, name, source, *options):
        report = self.observe(build("arguments.c"), "-f", name, "--by", source, *options)
        return calls_by_key(report.row(name))

    def test_each_register_is_read_before_it_is_overwritten(self):
        for number in range(1, 7):
            with self.subTest(number=number):
                self.assertEqual(self.by("clobber", f"arg{number}"), {str(number): 10})

    def test_results_are_read_once_they_are_made(self):
        for returns in SAFE_RETURNS:
            with self.subTest(returns=returns):
                options = "--returns", returns
                self.assertEqual(self.by("late_result", "ret", *options), {"7": 8, "9": 2})
                self.assertEqual(self.by("result_of_tail", "ret", *options), {"42": 10})

    def test_each_suffix(self):
        keys = {
            "i32": -2,
            "u32": 2**32 - 2,
            "i64": -2,
            "u64": 2**64 - 2,
            "hex": hex(2**64 - 2),
        }
        for suffix, key in keys.items():
            with self.subTest(suffix=suffix):
                self.assertEqual(self.by("wide", f"arg1:{suffix}"), {str(key): 10})

    def test_a_negative_sum(self):
        row = self.observe(build("arguments.c"), "-f", "wide", "--value", "ret:i32").row("wide")
        self.assertEqual((row["value_sum"], row["value_mean"]), (-20, -2))

    @guests_too
    def test_strings_by_content_even_if_not_resident(self):
        calls = self.by("named", "arg1:str")
        readable = {"first": 1, "second": 2, "cold": 1, "edge": 1}
        self.assertEqual({key: calls.get(key) for key in readable}, readable, calls)
        self.assertEqual(sum(calls.values()), 7, "bad pointers are categories too")

    def test_categories_past_the_limit_share_one_row(self):
        options = "-f", "many", "--by", "arg1", "--max-categories", 50
        report = self.observe(build("arguments.c"), *options)
        calls = calls_by_key(report.row("many"))
        others = [count for key, count in calls.items() if "other" in key]
        self.assertEqual((len(calls), others), (51, [1950]))
        self.assertEqual(report.losses(), {"calls_past_category_limit": 1950})
        advice = report["lost_advice"]["calls_past_category_limit"]
        self.assertRegex(advice, "50 categories.*--max-categories")

    def test_by_thread(self):
        self.assertEqual(sorted(self.by("threaded", "thread").values()), [100, 200, 300])

    def test_by_process(self):
        targets = [self.start(build("rounds.c")) for _ in range(2)]
        pids = ",".join(str(target.pid) for target in targets)
        profiler = self.attach("-p", pids, "-f", "work", "--by", "process")
        targets[0].send()
        self.finish(targets[0], "done\ndone\n")
        self.finish(targets[1], "done\n")
        calls = calls_by_key(profiler.report().row("work"))
        for target, count in zip(targets, (200, 100)):
            self.assertEqual([calls[key] for key in calls if str(target.pid) in key], [count])

    def test_each_function_can_have_its_own(self):
        options = "--by", "clobber=arg3", "--by", "late_*=ret", "--value", "clobber=arg6"
        report = self.observe(build("arguments.c"), "-f", "clobber,late_result,wide", *options)
        self.assertEqual(calls_by_key(report.row("clobber")), {"3": 10})
        self.assertEqual(calls_by_key(report.row("late_result")), {"7": 8, "9": 2})
        self.assertFalse(report.row("wide").get("categories"))
        self.assertEqual(report.row("clobber")["value_sum"], 60)

    def test_spans_belong_to_their_thread(self):
        report = self.observe(build("arguments.c"), "--span", "step=begin_step,end_step")
        span = report.row("step", "spans")
        self.assertEqual(span["calls"], 15)
        self.assertGreater(span["min_ns"], 2 * MS * SLACK)

    def test_go(self):
        cases = (
            ("arg1", {"3": 30, "4": 10}, "arg3", 40 * 500),
            ("ret", {"543": 30, "544": 10}, "arg2", 40 * 40),
        )
        for by, calls, value, total in cases:
            with self.subTest(by=by):
                options = "-f", "main.add", "--by", by, "--value", value
                row = self.observe(build("arguments.go"), *options).row("main.add")
                self.assertEqual((calls_by_key(row), row["value_sum"]), (calls, total))


@needs_privilege
class SlowCalls(TruthCase):
    def test_the_slowest_are_kept_with_their_cause(self):
        report = self.observe(build("sleeper.c"), "-f", "uneven", "--slow", "15ms")
        calls = {int(str(call["arguments"][0]), 0) & 0xFF: call for call in report["slow_calls"]}
        self.assertEqual(report.row("uneven")["slow_calls"], len(calls))
        for call in map(calls.get, (17, 18, 19)):
            self.assertGreater(call["duration_ns"], 20 * MS * SLACK)
            self.assertGreater(call["off_cpu_ns"], 20 * MS * SLACK)
            self.assertGreater(call["tid"], 0)
            self.assertIn("main", [frame["function"] for frame in call["stack"]])

    @guests_too
    def test_slow_spans_are_counted_and_kept(self):
        options = "--span", "step=begin_step,end_step", "--slow", "1ms", "-o", self.tmp / "saved.json"
        report = self.observe(build("arguments.c"), *options)
        self.assertEqual(len(report["slow_calls"]), 15)
        for call in report["slow_calls"]:
            self.assertEqual((call["span"], call["function"], call["result"]), ("step", None, None))
            self.assertEqual(call["stack"][0]["function"], "worker")
        # A nap is no sleep at all if the machine stalls just as it begins.
        self.assertGreater(median(call["off_cpu_ns"] for call in report["slow_calls"]), MS / 2)
        saved = self.tmp / "saved.json"
        self.ebprof("merge", saved, saved, "-o", self.tmp / "both.txt", "-o", self.tmp / "a.trace.json")
        self.assertRegex((self.tmp / "both.txt").read_text(), r"(?s)Slow calls: 30 took.*step \(span\)")

    def test_a_flood_drops_details_and_never_counts(self):
        target = self.start(build("cost.c"), "push_first")
        profiler = self.attach("-p", target.pid, "-f", "push_first", "--raw", "--slow", "1ns")
        target.send()
        report = profiler.report()
        self.assertEqual(report.row("push_first")["slow_calls"], 50000)
        self.assertTrue(0 < len(report["slow_calls"]) < 50000)
