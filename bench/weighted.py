"""The mean cost of a call when every function of a real program is probed.

The cost is the CPU time that the target takes beyond an unprobed run, over the calls made. The
baseline is empty programs on each function's first byte, with uretprobes.
"""

import shutil
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from harness_build import FIXTURES, build
from harness_process import Process
from harness_workbench import Report, Workbench, entries
from readings import cpu_ns, function_offsets
from scoreboard import Scoreboard
from servers import private_redis
from tools import cost_under, ebprof, empty_probes

SQLITE_LIBRARY = "/usr/lib/x86_64-linux-gnu/libsqlite3.so.0"


@dataclass
class Workload:
    target: Process
    probed_file: Path
    run: Callable[[], object]


def feed(target: Process, text: str) -> None:
    target.send(text, last=True)
    assert target.wait() == 0, str(target)


def sql_script(rows: int) -> str:
    return (FIXTURES / "queries.sql").read_text().replace("$ROWS", str(rows))


def redis(bench: Workbench) -> Workload:
    server, path = private_redis(bench)
    load = "-t", "get,set,incr,lpush,lpop,sadd,hset", "-P", 16, "-n", 1600, "-c", 4
    return Workload(server.process, path, partial(server.benchmark, *load))


def sqlite3(bench: Workbench) -> Workload:
    library = bench.private_copy(SQLITE_LIBRARY)
    shell = bench.start("sqlite3", ":memory:", env={"LD_LIBRARY_PATH": library.parent})
    return Workload(shell, library, partial(feed, shell, sql_script(2000)))


def cppcheck(bench: Workbench) -> Workload:
    path = bench.private_copy(shutil.which("cppcheck") or "cppcheck")
    broken = bench.tmp / "broken.c"  # A syntax error is an exception.
    broken.write_text("int f(void) { if ) ( }\n")
    target = bench.start(path, "--quiet", "--file-list=-")
    files = broken, *sorted(FIXTURES.glob("*.c"))[::2]
    return Workload(target, path, partial(feed, target, "".join(f"{file}\n" for file in files)))


def first_bytes(
    bench: Workbench, target: Process, path: Path, function: str = "", uretprobes: bool = True
) -> None:
    offsets = function_offsets(path)
    chosen = {offsets[function]} if function else {offsets[n] for n in offsets if n != "_start"}
    empty_probes(bench, target, path, chosen, returns=chosen if uretprobes else [])


def cost_of_a_uretprobe(board: Scoreboard) -> float:
    trial = partial(cost_under, "push_first", [build("cost.c"), "push_first"])
    ns = board.interleaved({on: trial(partial(first_bytes, uretprobes=on)) for on in (True, False)})
    return ns[True] - ns[False]


def note_paths(board: Scoreboard, name: str, report: Report) -> None:
    calls: Counter[str] = Counter()
    for row in report["functions"]:
        calls[row["method"].partition(":")[0][:30]] += entries(row)
    for path, count in (+calls).most_common():
        board.note(f"{name}: calls on the path '{path}'", 100 * count / calls.total(), "%")
    untimed = sum(row["untimed"] for row in report["functions"])
    board.note(f"{name}: calls left untimed", 100 * untimed / calls.total(), "%")


def compare(board: Scoreboard, start: Callable[[Workbench], Workload], throws: bool) -> None:
    reports = []

    def cpu_time(tool: str, bench: Workbench) -> float:
        load = start(bench)
        place = bench, load.target, load.probed_file
        profiler = ebprof(*place, "*") if tool == "ebprof" else None
        if tool == "baseline":
            first_bytes(*place, uretprobes=not throws)
        before = cpu_ns(load.target)
        load.run()
        spent = cpu_ns(load.target) - before
        if profiler:
            reports.append(profiler.stop())
        return spent

    ns = board.interleaved(
        {tool: partial(cpu_time, tool) for tool in ("none", "baseline", "ebprof")}
    )
    name, calls = start.__name__, sum(map(entries, reports[-1]["functions"]))
    ours, baseline = ((ns[tool] - ns["none"]) / calls for tool in ("ebprof", "baseline"))
    board.note(f"{name}: calls", calls)
    if throws:  # Uretprobes would kill it, so they are left out and their cost is added.
        baseline += cost_of_a_uretprobe(board)
    board.note(f"{name}: first bytes and uretprobes{', summed' if throws else ''}", baseline, "ns")
    board.note(f"{name}: ebprof", ours, "ns")
    board.note(f"{name}: ebprof, as it says itself", reports[-1]["probe_cost_ns"] / calls, "ns")
    note_paths(board, name, reports[-1])
    board.at_most(f"{name}: ebprof / first bytes and uretprobes", ours / baseline, 0.5, "x")


def weighted(board: Scoreboard) -> None:
    """mean cost of a call with every function of a real program probed"""
    for start in redis, sqlite3, cppcheck:
        compare(board, start, throws=start is cppcheck)
