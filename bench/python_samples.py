"""What --sample costs Python, beside py-spy."""

from functools import partial

from causes import Watcher, ebprof_with, peer
from harness_build import ROOT
from harness_process import Process
from harness_python import CACHE, DEBIAN, interpreters
from harness_workbench import Workbench
from scoreboard import Scoreboard

HANDLERS = ROOT / "bench/targets/handlers.py"
PY_SPY = CACHE / "py-spy/bin/py-spy"
TEST_MODULES = "test.test_heapq", "test.test_difflib", "test.test_fractions"


def request_ns(target: Process) -> float:
    known = target.stdout.count("\n")
    target.send()
    target.wait_for(lambda: target.stdout.count("\n") > known, "its figure")
    return float(target.stdout.split()[-1])


def percent_slower(watch: Watcher, bench: Workbench) -> float:
    """Within one process, since two differ by more than samples cost."""
    target = bench.start(DEBIAN, HANDLERS)
    before = request_ns(target)
    with Workbench() as watching:
        watch(watching, target.pid)
        during = request_ns(target)
    return 100 * (2 * during / (before + request_ns(target)) - 1)


def percent_whole(board: Scoreboard, *command: object) -> float:
    """Of the CPU time. A stack in the interpreter must reach the outermost Python frame too."""
    profiler = board.launch("--sample", "--", *command)
    profiler.send(last=True)
    samples = [sample for sample in profiler.report()["samples"] if sample["cause"] == "cpu"]
    whole = 0
    for sample in samples:
        names = [frame["function"] for frame in sample["stack"]]
        is_named = "<module>" in names or "_run_module_as_main" in names
        if sample["stack_complete"] and (is_named or "_PyEval_EvalFrameDefault" not in names):
            whole += sample["ns"]
    return float(100 * whole / sum(sample["ns"] for sample in samples))


def python_samples(board: Scoreboard) -> None:
    """--sample on Python, beside py-spy at the same rate"""
    watchers = {"--sample": ebprof_with("--sample")}
    record = str(PY_SPY), "record", "--rate", "499", "--output", "flames.svg"
    if PY_SPY.exists():
        watchers["py-spy"] = peer(*record)
        watchers["py-spy --nonblocking"] = peer(*record, "--nonblocking")
    costs = board.interleaved({name: partial(percent_slower, w) for name, w in watchers.items()})
    board.at_most("--sample slows a request by", costs.pop("--sample"), 1, "%")
    for name, cost in costs.items():
        board.note(name, cost, "%")
    if not costs:
        board.note("py-spy", "run scripts/fetch-pythons")
    whole = percent_whole(board, DEBIAN, "-m", "unittest", *TEST_MODULES)
    board.at_least("whole stacks in CPython's tests", whole, 95, "%")
    least = min(percent_whole(board, python, HANDLERS) for python in interpreters())
    board.at_least(f"whole stacks, the least of {len(interpreters())} builds", least, 95, "%")
