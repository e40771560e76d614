"""Compares ebprof's counts of Python functions with cProfile's, on CPython's own tests."""

import json
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from harness_build import FIXTURES
from harness_workbench import Report, Workbench

Function = tuple[str, str, int]  # Its file, its name, and up to 3.10 its line.


@dataclass
class Run:
    results: dict[str, Any]
    functions: list[dict[str, Any]]  # cProfile's.
    report: Report | None


def run_tests(
    bench: Workbench, python: Path, modules: Sequence[Path], *, cprofile: bool, ebprof: bool
) -> Run:
    output = bench.tmp / "results.json"
    driver = FIXTURES / "python/run_tests.py", "cprofile" if cprofile else "plain", output
    target = bench.spawn("env", "PYTHONHASHSEED=0", python, "-B", *driver, *modules, cwd=bench.tmp)
    target.wait_for_stdout("loaded\n")
    profiler = bench.attach("-p", target.pid, "-f", "py:*") if ebprof else None
    target.send()
    target.wait_for_stdout("ran\n")
    report = profiler.stop() if profiler else None
    target.send(last=True)
    assert target.wait() == 0, str(target)
    return Run(**json.loads(output.read_text()), report=report)


def counts(reference: Run, probed: Run) -> tuple[Counter[Function], Counter[Function]]:
    """cProfile's and ebprof's, less generators, of which cProfile counts each resumption."""
    assert probed.report and not probed.report.losses(), probed.report and probed.report.losses()
    theirs: Counter[Function] = Counter()
    ours: Counter[Function] = Counter()
    for row in probed.report["functions"]:
        if row["name"] != "run_beneath":
            ours[row["object"], row["name"], row.get("line", 0)] += row["calls"] + row["unfinished"]
    for function in reference.functions:
        theirs[function["file"], function["name"], function["line"]] += function["calls"]
    for function in reference.functions:
        if function["yields"]:
            key = function["file"], function["name"], function["line"]
            del theirs[key], ours[key]
    return theirs, ours


def differences(reference: Run, probed: Run) -> dict[Function, tuple[int, int]]:
    theirs, ours = counts(reference, probed)
    return {key: (theirs[key], ours[key]) for key in theirs | ours if theirs[key] != ours[key]}
