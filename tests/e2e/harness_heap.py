"""Other tools' totals for a program's heap. Each runs it through a Case or a Workbench."""

import re
from collections.abc import Sequence

from harness_workbench import Workbench


def valgrind_totals(bench: Workbench, command: Sequence[object], text: str) -> tuple[int, ...]:
    """Allocations and bytes."""
    summary = bench.execute("valgrind", *command, input=text).stderr.replace(",", "")
    return tuple(map(int, re.findall(r"(\d+) allocs \d+ frees (\d+) bytes", summary)[0]))


def heaptrack_peak(bench: Workbench, command: Sequence[object], text: str) -> int:
    """Summed from its stacks, since its summary is rounded; less its own C++ runtime's share."""
    bench.execute("heaptrack", "-o", bench.tmp / "data", *command, input=text)
    stacks = bench.tmp / "peak.folded"
    data = next(bench.tmp.glob("data.*"))
    bench.execute("heaptrack_print", "--flamegraph-cost-type", "peak", "-F", stacks, data)
    lines = stacks.read_text().splitlines()
    return sum(int(line.split()[-1]) for line in lines if "_dl_init" not in line)
