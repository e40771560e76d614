"""The mean cost of a call when every function of a real program is probed.

The cost is the CPU time that the target takes beyond an unprobed run, over the calls made. The
baseline is release 0.1, which gave uretprobes on a guess.
"""

import shutil
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from harness_build import FIXTURES
from harness_process import Process
from harness_workbench import EBPROF, Report, Row, Workbench, entries
from readings import cpu_ns
from scoreboard import Scoreboard
from servers import private_redis
from tools import RELEASE, ebprof_build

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
    load = "-t", "get,set,incr,lpush,lpop,sadd,hset", "-P", 16, "-n", 3200, "-c", 4
    return Workload(server.process, path, partial(server.benchmark, *load))


def sqlite3(bench: Workbench) -> Workload:
    library = bench.private_copy(SQLITE_LIBRARY)
    shell = bench.start("sqlite3", ":memory:", env={"LD_LIBRARY_PATH": library.parent})
    return Workload(shell, library, partial(feed, shell, sql_script(4000)))


def cppcheck(bench: Workbench) -> Workload:
    path = bench.private_copy(shutil.which("cppcheck") or "cppcheck")
    broken = bench.tmp / "broken.c"  # A syntax error is an exception.
    broken.write_text("int f(void) { if ) ( }\n")
    target = bench.start(path, "--quiet", "--file-list=-")
    files = broken, *sorted(FIXTURES.glob("*.c"))[::2]
    return Workload(target, path, partial(feed, target, "".join(f"{file}\n" for file in files)))


def gofmt(bench: Workbench) -> Workload:
    original = Path(shutil.which("gofmt") or "gofmt").resolve()
    path = bench.private_copy(original)
    target = bench.start(path)
    source = (original.parents[1] / "src/net/http/client.go").read_text()
    return Workload(target, path, partial(feed, target, source))


def percent(report: Report, count: Callable[[Row], Any]) -> float:
    return 100 * float(sum(map(count, report["functions"]))) / sum(map(entries, report["functions"]))


def compare(board: Scoreboard, start: Callable[[Workbench], Workload], most: float | None) -> None:
    reports: list[Report] = []

    def cpu_time(program: Path | None, bench: Workbench) -> float:
        load = start(bench)
        place = bench, load.target, load.probed_file
        profiler = ebprof_build(program, *place, "*") if program else None
        before = cpu_ns(load.target)
        load.run()
        spent = cpu_ns(load.target) - before
        if profiler and program == EBPROF:
            reports.append(profiler.stop())
        return spent

    programs = {"none": None, "release": RELEASE, "ebprof": EBPROF}
    ns = board.interleaved({tool: partial(cpu_time, path) for tool, path in programs.items()})
    name, report = start.__name__, reports[-1]
    calls = sum(map(entries, report["functions"]))
    ours, release = ((ns[tool] - ns["none"]) / calls for tool in ("ebprof", "release"))
    board.note(f"{name}: calls", calls)
    board.note(f"{name}: release 0.1", release, "ns")
    board.note(f"{name}: ebprof", ours, "ns")
    board.note(f"{name}: ebprof, as it says itself", report["probe_cost_ns"] / calls, "ns")
    if most:
        board.at_most(f"{name}: ebprof / release 0.1", ours / release, most, "x")
    else:
        board.note(f"{name}: ebprof / release 0.1", ours / release, "x")
    entered = percent(report, lambda row: entries(row) * row["method"].startswith("stepped entry"))
    returned = percent(report, lambda row: row["stepped_returns"])
    board.note(f"{name}: calls through a stepped entry", entered, "%")
    board.at_most(f"{name}: calls through a stepped exit", returned, 5, "%")
    board.at_most(f"{name}: calls left untimed", percent(report, lambda row: row["untimed"]), 1, "%")


def weighted(board: Scoreboard) -> None:
    """mean cost of a call with every function of a real program probed"""
    for start, most in (redis, 1.15), (sqlite3, 1.15), (cppcheck, 0.75), (gofmt, None):
        compare(board, start, most)
