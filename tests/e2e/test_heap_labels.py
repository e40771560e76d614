"""Memory by label, and by the categories of the functions that allocate it."""

import json
import signal

from harness import FIXTURES, Case, build, guests_too, needs_privilege

POOL = "pool_get({}),pool_grow(ptr=arg1,size=arg2),pool_put(ptr={})"
BY_NAME = POOL.format("size=size,label=owner->name", "block")
# Allocations, live bytes and peak.
LABELS = {"query": (20, 0, 256), "weights": (20, 10000, 10000), "norm": (10, 0, 64),
          "(null)": (1, 5, 5)}  # fmt: skip


def program():
    return build("heap/labelled.c", flags="-g")


def figures(part):
    return part["allocations"], part["live_bytes"], part["peak_bytes"]


def labels(report):
    return {part["label"]: figures(part) for part in report["heap"]["labels"]}


@needs_privilege
class Labels(Case):
    @guests_too
    def test_labels_and_categories(self):
        log = self.tmp / "heap.jsonl"
        report = self.profile(program(), "--allocator", BY_NAME, "--heap-log", log,
                              "--by", "compute=node->kind", "--by", "pass=number")  # fmt: skip
        self.assertEqual(report.losses(), {})
        self.assertEqual(labels(report), LABELS)
        heap = report["heap"]
        for label, (allocations, live, _) in LABELS.items():
            sites = [site for site in heap["sites"] if site["label"] == label]
            self.assertEqual(sum(site["allocations"] for site in sites), allocations)
            self.assertEqual(sum(site["live_bytes"] for site in sites), live)
            self.assertTrue(all(site["stack_complete"] for site in sites))
        found = {(p["function"], p["key"], p["allocator"]): figures(p) for p in heap["categories"]}
        self.assertEqual(found, {
            ("compute", "MULTIPLY", "pool_get"): (40, 10000, 10000),
            ("compute", "NORMALIZE", "pool_get"): (10, 0, 64),
            ("compute", "NORMALIZE", None): (10, 1000, 1000),
            **{("pass", key, "pool_get"): (25, 5000, 5000) for key in "01"},
            **{("pass", key, None): (5, 500, 500) for key in "01"},
        })  # fmt: skip

        lines = [json.loads(line) for line in log.read_text().splitlines()]
        frees = [line for line in lines if line.get("label") == "query" and line["kind"] == "free"]
        self.assertEqual([line["label_live_bytes"] for line in frees], [128, 0] * 10)
        self.assertEqual({(line["function"], line["category"]) for line in frees},
                         {("compute", "MULTIPLY")})  # fmt: skip
        self.assertEqual({line["site"] for line in frees}, {"get"})
        (query,) = [part for part in heap["labels"] if part["label"] == "query"]
        self.assertEqual(query["total_lifetime_ns"], sum(line["lifetime_ns"] for line in frees))

    def test_without_dwarf_and_through_every_output(self):
        pool = POOL.format("size=*(arg1+8)**(arg1+16),label=arg1+24:str", "arg1")
        saved = self.tmp / "run.json"
        report = self.profile(build("heap/labelled.c"), "--allocator", pool, "-o", saved)
        self.assertEqual(labels(report)["weights"], LABELS["weights"])
        self.assertEqual(report.losses(), {"heap_sources_unread": 2})
        for output in "text", "csv", "folded", "prometheus":
            self.assertIn("weights", self.ebprof("report", saved, "--format", output).stdout)
        merged = json.loads(self.ebprof("merge", saved, saved, "--format", "json").stdout)
        self.assertEqual(labels(merged)["weights"], (40, 20000, 20000))

    def test_names_from_a_dwo_file(self):
        for compiler in "gcc", "clang":
            self.execute(compiler, "-O2", "-g", "-gsplit-dwarf", f"-I{FIXTURES}", "-c",
                         FIXTURES / "heap/labelled.c", "-o", self.tmp / f"{compiler}.o")  # fmt: skip
            self.execute("gcc", self.tmp / f"{compiler}.o", "-o", self.tmp / compiler)
            self.assertEqual(labels(self.profile(self.tmp / compiler, "--allocator", BY_NAME)), LABELS)

    def test_a_reset_leaves_labels_their_live_blocks(self):
        target = self.start(program(), "twice")
        profiler = self.attach("-p", target.pid, "--allocator", BY_NAME, "--by", "pass=number")
        target.send()
        target.wait_for(lambda: "rounds" in target.stdout + target.stderr, "the first round")
        profiler.signal(signal.SIGUSR2)
        profiler.wait_for_stderr("reset")
        self.finish(target)
        report = profiler.report()
        self.assertEqual(labels(report), {**LABELS, "weights": (20, 20000, 20000), "(null)": (1, 10, 10)})
        self.assertEqual({part["live_bytes"] for part in report["heap"]["categories"]}, {5000, 500})

    def test_a_cgroup_has_its_path(self):
        report = self.profile(program(), "--heap", "--by", "compute=cgroup")
        keys = [part["key"] for part in report["heap"]["categories"]]
        self.assertEqual(keys, [report["targets"][0]["cgroup"]])

    def test_mistakes_are_found_before_attaching(self):
        target = self.start(program())
        for role, said in [
            ("size=size,label=owner->nam", "row_bytes"), ("size=size,label=", "expected"),
            ("label=arg1", "needs a size"), ("size=ret", "at the entry"), ("size=arg1:str", "number"),
            ("size=arg2,size=arg2", "twice"), ("size=arg2,name=arg1", "label="),
        ]:  # fmt: skip
            with self.subTest(role):
                result = self.ebprof("-p", target.pid, "--allocator", f"pool_get({role})", status=2)
                self.assertIn(said, result.stderr)
