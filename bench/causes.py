"""What --sample and --why cost redis at full load, and what they cost other processes."""

import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

from harness_workbench import Redis, Workbench
from scoreboard import Scoreboard
from servers import private_redis, requests_per_second
from tools import printed_figure, target_program

REQUESTS = 1_000_000
PROBED = "-f", "readQueryFromClient"
Watcher = Callable[[Workbench, int], object]


def nothing(bench: Workbench, pid: int) -> None:
    """Leaves it alone."""


def ebprof_with(*options: str) -> Watcher:
    return lambda bench, pid: bench.attach("-p", pid, *options)


def peer(*command: str) -> Watcher:
    def watch(bench: Workbench, pid: int) -> None:
        process = bench.spawn(*command, "-p", pid, cwd=bench.tmp)
        time.sleep(1)  # Neither says when it is ready.
        assert process.returncode is None, str(process)

    return watch


def cpu_ns(redis: Redis) -> int:
    return int(Path(f"/proc/{redis.pid}/schedstat").read_text().split()[0])


def requests_per_cpu_second(watch: Watcher, bench: Workbench) -> float:
    """The throughput of a server that is bound by its CPU, whatever the client gets of one."""
    redis, _ = private_redis(bench)
    watch(bench, redis.pid)
    before = cpu_ns(redis)
    requests_per_second(redis, "get", REQUESTS)
    return REQUESTS * 1e9 / (cpu_ns(redis) - before)


def percent_whole(bench: Workbench) -> float:
    redis, _ = private_redis(bench)
    profiler = bench.attach("-p", redis.pid, "--sample")
    requests_per_second(redis, "get,set", REQUESTS)
    samples = [sample for sample in profiler.stop()["samples"] if sample["cause"] == "cpu"]
    whole = sum(sample["ns"] for sample in samples if sample["stack_complete"])
    return float(100 * whole / sum(sample["ns"] for sample in samples))


def round_trip_beside(watch: Watcher, bench: Workbench) -> float:
    watch(bench, bench.redis().pid)
    return printed_figure(bench.start(target_program("pingpong.c")))


def causes(board: Scoreboard) -> None:
    """pipelined GET under --sample and --why, and another process's context switches"""
    watchers = {
        "unprobed": nothing,
        "--sample": ebprof_with("--sample"),
        "probed": ebprof_with(*PROBED),
        "--why": ebprof_with(*PROBED, "--why"),
        "perf": peer("perf", "record", "-F", "499", "--call-graph", "dwarf"),
        "offcputime": peer("/usr/sbin/offcputime"),
    }
    rates = board.interleaved(
        {name: partial(requests_per_cpu_second, watch) for name, watch in watchers.items()}
    )

    def cost(name: str, base: str = "unprobed") -> float:
        return 100 * (1 - rates[name] / rates[base])

    board.note("unprobed, for each second of CPU", rates["unprobed"], "/s")
    board.at_most("--sample", cost("--sample"), 1, "%")
    board.at_most("--why, over the same probes", cost("--why", "probed"), 3, "%")
    board.note("perf record --call-graph dwarf", cost("perf"), "%")
    board.note("offcputime", cost("offcputime"), "%")
    board.at_least("whole stacks", percent_whole(board), 95, "%")
    trips = board.interleaved(
        {name: partial(round_trip_beside, watchers[name]) for name in ("unprobed", "--sample")}
    )
    slowed = 100 * (trips["--sample"] / trips["unprobed"] - 1)
    board.at_most("another process's context switches, slowed by", slowed, 5, "%")
