"""What a source adds to a call, and to the time to attach."""

import re
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

from harness_build import build, generated
from harness_workbench import Workbench
from readings import MB
from scoreboard import Scoreboard
from tools import printed_figure, target_program

TWO_LOADS = "node->shape->rows"
# Clang gives no sibling pointers, so a reader must parse all of it to get past it.
FILLER = "#include <bits/stdc++.h>\n"
FILLER += "__attribute__((used)) static bool fill(const char *s) { return std::regex(s).flags(); }\n"
ELSEWHERE = "struct elsewhere { long member; } elsewhere;\n"


def cost_with(*options: str) -> Callable[[Workbench], float]:
    def trial(bench: Workbench) -> float:
        target = bench.start(target_program("loads.c", flags="-g"))
        bench.attach("-p", target.pid, "-f", "work", *options)
        return printed_figure(target)

    return trial


def dwarf_bytes(bench: Workbench, path: Path) -> int:
    sizes = re.findall(r"(?m)^\.debug_\w+ +(\d+)", bench.execute("size", "-A", path).stdout)
    return sum(map(int, sizes))


def large_program(bench: Workbench) -> Path:
    """One unit of C++ is linked many times over, before the one that defines `elsewhere`."""
    unit = build(generated("filler.cc", FILLER), cc="clang++", flags="-c -g -O1", name="filler.o")
    last = generated("elsewhere.c", ELSEWHERE)

    def linked(copies: int) -> Path:
        return target_program("loads.c", *[unit] * copies, last, flags="-g -lstdc++")

    one, two = (dwarf_bytes(bench, linked(copies)) for copies in (1, 2))
    return linked(100 * MB // (two - one) + 1)


def seconds_to_attach(program: Path, source: str, bench: Workbench) -> float:
    target = bench.start(program)
    start = time.monotonic()
    bench.attach("-p", target.pid, "--by", f"work={source}")
    return time.monotonic() - start


def sources(board: Scoreboard) -> None:
    """what a source adds to a call, and attaching by name to a large program"""
    ns = board.interleaved({
        "none": cost_with(),
        "--by": cost_with("--by", TWO_LOADS),
        "--value": cost_with("--value", TWO_LOADS),
    })  # fmt: skip
    for option in "--by", "--value":
        board.at_most(f"{option} {TWO_LOADS}: added to a call", ns[option] - ns["none"], 150, "ns")
    program = large_program(board)
    board.at_least("DWARF in the large program", dwarf_bytes(board, program) / MB, 100, "MB")
    names = TWO_LOADS, "node->elsewhere->member"
    seconds = board.interleaved({name: partial(seconds_to_attach, program, name) for name in names})
    for name in names:
        board.at_most(f"until attached with {name}", seconds[name], 2, "s")
