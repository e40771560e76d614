"""Runs the sections that were asked for, and prints each figure beside its target."""

import argparse
import os
import platform
import re
import signal
import statistics
import traceback
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TypeVar

from harness_workbench import EBPROF, Workbench

Key = TypeVar("Key")


def number(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 100 or value == int(value) else f"{value:.3g}"


class Scoreboard(Workbench):
    """One section's workbench and verdicts."""

    def __init__(self, options: argparse.Namespace) -> None:
        self.options = options
        self.verdicts: list[bool] = []

    def note(self, what: str, value: float | str, unit: str = "") -> None:
        """A figure that has no target."""
        self._line(what, value if isinstance(value, str) else f"{number(value)} {unit}", "", "")

    def at_most(self, what: str, value: float, limit: float, unit: str = "") -> None:
        self._judge(what, value, "<=", limit, unit, value <= limit)

    def at_least(self, what: str, value: float, limit: float, unit: str = "") -> None:
        self._judge(what, value, ">=", limit, unit, value >= limit)

    def exactly(self, what: str, value: float, right: float) -> None:
        self._judge(what, value, "=", right, "", value == right)

    def within(self, what: str, value: float, right: float, percent: float) -> None:
        error = 100 * (value - right) / right
        measured, target = f"{number(value)} ({error:+.2f}%)", f"{number(right)} +-{percent:g}%"
        self._verdict(what, measured, target, abs(error) <= percent)

    def _judge(
        self, what: str, value: float, sign: str, limit: float, unit: str, met: bool
    ) -> None:
        self._verdict(what, f"{number(value)} {unit}", f"{sign} {number(limit)} {unit}", met)

    def _verdict(self, what: str, measured: str, target: str, met: bool) -> None:
        self.verdicts.append(met)
        self._line(what, measured, target, "met" if met else "MISSED")

    @staticmethod
    def _line(what: str, measured: str, target: str, verdict: str) -> None:
        line = f"  {what:58} {measured.strip():>20} {target.strip():>18}  {verdict}"
        print(line.rstrip(), flush=True)

    def interleaved(self, trials: Mapping[Key, Callable[[Workbench], float]]) -> dict[Key, float]:
        """Each trial's median. They take turns, so that a slow spell of the machine hits all."""
        figures: dict[Key, list[float]] = {key: [] for key in trials}
        for _ in range(self.options.rounds):
            for key, trial in trials.items():
                with Workbench() as bench:
                    figures[key].append(trial(bench))
        return {key: statistics.median(values) for key, values in figures.items()}


Section = Callable[[Scoreboard], None]


def machine() -> str:
    info = Path("/proc/cpuinfo").read_text()
    model = re.findall(r"model name\s*: (.*)", info)[0]
    kind = "virtual" if " hypervisor" in info else "bare metal"
    load = os.getloadavg()[0]
    return f"Linux {platform.release()}, {os.cpu_count()} x {model}, {kind}, load {load:.1f}"


def run_sections(parser: argparse.ArgumentParser, sections: list[Section]) -> bool:
    """True if a target was missed or a section could not run."""
    known = {section.__name__: section for section in sections}
    parser.add_argument("sections", nargs="*", metavar="SECTION", help="by default, all")
    parser.formatter_class = argparse.RawDescriptionHelpFormatter
    parser.epilog = "sections:\n" + "\n".join(f"  {n:16}{s.__doc__}" for n, s in known.items())
    options = parser.parse_args()
    if unknown := set(options.sections) - set(known):
        parser.error(f"no section is called {unknown.pop()}; there are: {' '.join(known)}")
    if os.geteuid() != 0 or not EBPROF.exists():
        parser.exit(1, f"this needs root, and {EBPROF}: run make, then run this with sudo\n")

    print(f"{machine()}\n{'measured':>81} {'target':>18}")
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # So that children are ended too.
    verdicts, broken = [], []
    for name in options.sections or known:
        print(f"{name}: {known[name].__doc__}", flush=True)
        with Scoreboard(options) as board:
            try:
                known[name](board)
            except Exception:  # The other sections are still worth having.
                traceback.print_exc()
                broken.append(name)
        verdicts += board.verdicts
    trouble = f"; could not finish: {' '.join(broken)}" if broken else ""
    print(f"{sum(verdicts)} met, {verdicts.count(False)} missed{trouble}")
    return bool(broken) or not all(verdicts)
