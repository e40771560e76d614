"""Each format, given to its real consumer. The saved report has names that try to break them."""

import csv
import json
import re
import unittest

from harness import ROOT, Case, Report, build, needs_privilege, needs_program

try:
    import jsonschema
except ImportError:
    jsonschema = None

# Written by the first release, and never to be written again: it must keep opening.
SAVED = ROOT / "tests/reports/version-1.json"
needs_jsonschema = unittest.skipUnless(jsonschema, "needs jsonschema: run scripts/setup --tests")


def undocumented(value, schema, definitions):
    """The keys in a value that its schema does not describe."""
    if value is None:
        return set()
    schema = schema.get("anyOf", [schema])[0]
    if "$ref" in schema:
        schema = definitions[schema["$ref"].split("/")[-1]]
    if isinstance(value, list):
        return {key for item in value for key in undocumented(item, schema["items"], definitions)}
    if "properties" not in schema:
        return set()
    known = dict(schema["properties"])
    for base in schema.get("allOf", []):
        known |= definitions[base["$ref"].split("/")[-1]]["properties"]
    inner = (undocumented(value[key], known[key], definitions) for key in value if key in known)
    return (value.keys() - known.keys()).union(*inner)


def without_new_keys(value, old):
    """`value`, less the keys that its older self does not have, at every depth."""
    if isinstance(value, dict) and isinstance(old, dict):
        return {key: without_new_keys(value[key], old[key]) for key in value if key in old}
    if isinstance(value, list) and isinstance(old, list) and len(value) == len(old):
        return list(map(without_new_keys, value, old))
    return value


class FormatCase(Case):
    def convert(self, ending, *options, source=SAVED):
        path = self.tmp / f"out.{ending}"
        self.ebprof("report", source, "-o", path, *options)
        return path

    def assertFollowsSchema(self, report):
        schema = json.loads((ROOT / "docs/report.schema.json").read_text())
        jsonschema.Draft202012Validator.check_schema(schema)
        jsonschema.Draft202012Validator(schema).validate(report)
        self.assertEqual(undocumented(report, schema, schema["$defs"]), set())

    def pprof_flat(self, path, kind, *options):
        top = "-top", "-nodefraction=0", f"-sample_index={kind}", *options
        unit = {"time": ["-unit=ns"], "inuse_space": ["-unit=B"]}.get(kind, [])
        result = self.execute("go", "tool", "pprof", *top, *unit, path, env={"HOME": str(self.tmp)})
        rows = re.findall(r"(?m)^ *(\d+)\w* +\S+% +\S+% +\S+ +\S+%  (.*)$", result.stdout)
        return {name: int(flat) for flat, name in rows}


class SavedReport(FormatCase):
    def setUp(self):
        self.saved = Report.load(SAVED)

    def test_version_1_keeps_every_key_and_value(self):
        again = Report.load(self.convert("json"))
        self.assertEqual(without_new_keys(again, self.saved), self.saved)

    @needs_jsonschema
    def test_schema(self):
        self.assertFollowsSchema(self.saved)
        self.ebprof("merge", SAVED, SAVED, "-o", self.tmp / "sum.json")
        self.assertFollowsSchema(Report.load(self.tmp / "sum.json"))
        self.saved["functions"][0]["calls"] = -1
        self.assertRaises(jsonschema.ValidationError, self.assertFollowsSchema, self.saved)

    def test_opens_after_an_editor(self):
        text = json.dumps(self.saved, indent="\t", sort_keys=True, ensure_ascii=False)
        unedited = Report.load(self.convert("json"))
        for encoding in "utf-8-sig", "utf-16", "utf-16-be":
            edited = self.tmp / "edited.json"
            edited.write_text(text, encoding=encoding, newline="\r\n")
            self.assertEqual(Report.load(self.convert("json", source=edited)), unedited)

    def test_csv(self):
        with self.convert("csv").open(newline="", encoding="utf-8") as file:
            header, *lines = csv.reader(file, strict=True)
        self.assertEqual({len(line) for line in lines}, {len(header)})
        formulas = [cell for line in lines for cell in line if re.match(r"[=+@]|-\D", cell)]
        self.assertEqual(formulas, [])
        rows = [dict(zip(header, line)) for line in lines]
        functions = [row for row in rows if row["kind"] == "function"]
        for key in "calls", "median_ns", "total_ns":
            expected = ["" if row[key] is None else str(row[key]) for row in self.saved["functions"]]
            self.assertEqual([row[key] for row in functions], expected)
        names = {row["name"] for row in rows}
        self.assertLessEqual({'say "hi", then\\leave', "conv[3x3]", "layers", "step"}, names)

    @needs_program("go")
    def test_pprof(self):
        path = self.convert("pb.gz")
        times = self.pprof_flat(path, "time")
        self.assertEqual(sum(times.values()), sum(n["self_ns"] for n in self.saved["tree"]))
        self.assertEqual(times["forward"], self.saved.row("forward")["self_ns"])
        self.assertEqual(self.pprof_flat(path, "calls")["relu"], 3100)
        self.assertEqual(self.pprof_flat(path, "inuse_space")["cache_insert"], 150 * 1024)

    def folded(self, *options):
        lines = self.convert("folded", *options).read_text().splitlines()
        return {stack: int(weight) for stack, weight in (line.rsplit(" ", 1) for line in lines)}

    def test_folded(self):
        stacks = self.folded()
        self.assertEqual(list(stacks.values()), [node["self_ns"] for node in self.saved["tree"]])
        self.assertEqual([s for s in stacks if ";" in s], ["forward;conv", "forward;relu"])
        self.assertEqual(self.folded("--heap-stacks")["main;forward;scratch"], 300 * 4096)

    def test_trace(self):
        events = json.loads(self.convert("trace.json").read_text())["traceEvents"]
        slices = [(e["ts"] * 1000, e["dur"] * 1000) for e in events if e["ph"] == "X"]
        self.assertEqual(slices, [(c["at_ns"], c["duration_ns"]) for c in self.saved["calls"]])
        marks = [e["name"] for e in events if e["ph"] == "i"]
        self.assertEqual(marks, [mark["name"] for mark in self.saved["marks"]])
        levels = [e["args"]["live_bytes"] for e in events if e["ph"] == "C"]
        self.assertEqual(levels, [point["live_bytes"] for point in self.saved["heap"]["timeline"]])

    @needs_program("promtool")
    def test_prometheus(self):
        text = self.convert("prom").read_text()
        self.execute("promtool", "check", "metrics", input=text)
        series = [line.rsplit(" ", 1)[0] for line in text.splitlines() if line[0] != "#"]
        self.assertEqual(len(series), len(set(series)))
        buckets = self.saved.row("forward")["histogram"]["buckets"]
        bounds = re.findall(r'_bucket\{function="forward",object="model",le="(.*)"\} (\d+)', text)
        self.assertGreater(len(bounds), 100)
        for bound, count in bounds:
            below = sum(calls for least, calls in buckets if least + 0.5 < float(bound) * 1e9)
            self.assertEqual(int(count), below, bound)

    def test_says_what_the_run_did_not_record(self):
        flat = self.tmp / "flat.json"
        flat.write_text(json.dumps({**self.saved, "tree": [], "has_tree": False}))
        result = self.ebprof("report", flat, "-o", self.tmp / "flat.folded")
        self.assertIn("--tree", result.stderr)
        self.assertIn("\nrelu ", (self.tmp / "flat.folded").read_text())


class SavedCauses(FormatCase):
    def setUp(self):
        def stack(*names):
            return {"stack": [{"function": name} for name in names], "stack_complete": True}

        report = Report.load(SAVED)
        report.row("forward")["causes"] = {"cpu": 700, "lock": 200}
        waker = {"pid": 1, "tid": 2, **stack("compact")}
        report["slow_calls"][0]["causes"] = {"lock": 200}
        report["slow_calls"][0]["waits"] = [
            {"cause": "lock", "ns": 150, **stack("commit"), "waker": waker},
            {"cause": "lock", "ns": 50, **stack("commit"), "waker": None},
        ]
        report["has_samples"], report["sample_hz"] = True, 499
        report["samples"] = [
            {"function": "forward", "cause": "cpu", "ns": 700, **stack("gemm", "forward")},
            {"function": "forward", "cause": "lock", "ns": 200, **stack("commit", "forward")},
            {"function": None, "cause": "io", "ns": 900, **stack("listen")},
        ]
        self.source = self.tmp / "causes.json"
        self.source.write_text(json.dumps(report))

    @needs_jsonschema
    def test_schema(self):
        self.assertFollowsSchema(Report.load(self.convert("json", source=self.source)))

    @needs_program("go")
    def test_pprof(self):
        path = self.convert("pb.gz", source=self.source)
        wall = {"gemm": 700, "commit": 200, "listen": 900, "forward": 0}
        self.assertEqual(self.pprof_flat(path, "wall"), wall)
        self.assertEqual(self.pprof_flat(path, "cpu"), {"gemm": 700, "forward": 0})
        locks = self.pprof_flat(path, "wall", "-tagfocus=cause=lock")
        self.assertEqual(locks, {"commit": 200, "forward": 0})
        self.assertEqual(self.pprof_flat(path, "calls")["relu"], 3100)

    @needs_program("promtool")
    def test_prometheus(self):
        text = self.convert("prom", source=self.source).read_text()
        self.execute("promtool", "check", "metrics", input=text)
        lock = re.search(r'function="forward",object="model",cause="lock"\} (\S+)', text)
        self.assertEqual(float(lock[1]), 200e-9)


@needs_privilege
class RealRun(FormatCase):
    @needs_jsonschema
    def test_every_format_can_be_made_again_from_the_json(self):
        endings = "txt", "csv", "pb.gz", "folded", "trace.json", "prom"
        outputs = [word for ending in endings for word in ("-o", self.tmp / f"live.{ending}")]
        questions = "--root", "forward", "--slow", "1ms", "--by", "thread", "--heap"
        report = self.profile(build("model.c"), "-f", "forward,conv_*", *questions, *outputs)
        self.assertFollowsSchema(report)
        saved = self.tmp / "saved.json"
        saved.write_text(json.dumps(report))
        for ending in endings:
            live = (self.tmp / f"live.{ending}").read_bytes()
            self.assertEqual(self.convert(ending, source=saved).read_bytes(), live, ending)
