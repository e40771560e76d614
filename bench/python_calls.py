"""What timing Python functions costs a call."""

from collections.abc import Callable
from pathlib import Path

from harness_build import ROOT
from harness_process import Process
from harness_python import DEBIAN, interpreters
from harness_workbench import Workbench
from scoreboard import Scoreboard
from tools import empty_probes, printed_figure

Tool = Callable[[Workbench, Process, Path], object]


def choosing(function: str) -> Tool:
    return lambda bench, target, _: bench.attach("-p", target.pid, "-f", f"py:{function}")


def floor(bench: Workbench, target: Process, python: Path) -> None:
    """Empty programs on the very bytes at which ebprof puts its breakpoints. A call passes two."""
    profiler = bench.attach("-p", target.pid, "-f", "py:work")
    sites = target.breakpoints(python)
    profiler.stop()
    assert sites and not target.breakpoints(python), str(profiler)
    empty_probes(bench, target, python, sites, returns=[])


def under(python: Path, tool: Tool | None, *arguments: str) -> Callable[[Workbench], float]:
    def trial(bench: Workbench) -> float:
        target = bench.start(python, "-B", ROOT / "bench/targets/python_calls.py", *arguments)
        if tool:
            tool(bench, target, python)
        return printed_figure(target)

    return trial


def python_calls(board: Scoreboard) -> None:
    """what -f py:NAME adds to a Python call, beside cProfile"""
    for python in dict.fromkeys(path.resolve() for path in (DEBIAN, interpreters()[-1])):
        tools: dict[str, Tool] = {"two empty probes": floor}
        tools |= {"not chosen": choosing("never"), "chosen": choosing("work")}
        trials = {name: under(python, tool) for name, tool in tools.items()}
        trials["cProfile, which must be started inside"] = under(python, None, "cprofile")
        ns = board.interleaved({"plain": under(python, None), **trials})
        added = {name: ns[name] - ns["plain"] for name in trials}
        for name, cost in added.items():
            board.note(f"{python.name}: {name}", cost, "ns")
        for name, limit in ("not chosen", 1.3), ("chosen", 1.8):
            ratio = added[name] / added["two empty probes"]
            board.at_most(f"{python.name}: {name} / two empty probes", ratio, limit, "x")
