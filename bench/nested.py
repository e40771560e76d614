"""Whether a caller's stated uncertainty holds, whatever is probed beneath it."""

import statistics
from dataclasses import dataclass

from harness_nested import profile_query
from harness_workbench import Workbench
from scoreboard import Scoreboard

RUNS = 20
# The pattern, and as many calls as take a fraction of a second with it.
BENEATH = {
    "nothing": ("", 2000),
    "one function": ("copy_text", 150),
    "a glob": ("op_*", 50),
    "everything": ("*", 15),
}
CALLS_UNDER_BUDGET = 15000


@dataclass
class Run:
    median_ns: int
    uncertainty_ns: int
    truth_ns: int


def one_run(calls: int, beneath: str, *options: object) -> Run:
    with Workbench() as bench:
        report, truth_ns = profile_query(bench, calls, beneath, *options)
    row = report.row("query")
    return Run(row["median_ns"], row["uncertainty_ns"], truth_ns)


def nested(board: Scoreboard) -> None:
    """a caller's uncertainty, by what is probed beneath it"""
    for name, (pattern, calls) in BENEATH.items():
        runs = [one_run(calls, pattern) for _ in range(RUNS)]
        covered = sum(abs(run.median_ns - run.truth_ns) <= run.uncertainty_ns for run in runs)
        board.at_least(f"{name}: runs of {RUNS} with the truth within it", covered, RUNS - 1)
        error = statistics.median(100 * abs(run.median_ns / run.truth_ns - 1) for run in runs)
        stated = statistics.median(100 * run.uncertainty_ns / run.truth_ns for run in runs)
        board.note(f"{name}: error of the median", error, "%")
        if pattern:
            board.note(f"{name}: uncertainty", stated, "%")
        else:
            board.at_most(f"{name}: uncertainty", stated, 5, "%")
    runs = [one_run(CALLS_UNDER_BUDGET, "*", "--budget", 5) for _ in range(board.options.rounds)]
    worst = max(runs, key=lambda run: abs(run.median_ns / run.truth_ns - 1))
    board.within("everything, --budget 5: worst median in ns", worst.median_ns, worst.truth_ns, 10)
