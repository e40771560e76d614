"""Prints the nanoseconds that a call of work() takes; with an argument, under cProfile."""

import cProfile
import os
import sys
import time


def work(x):
    return x + 1


def never():
    pass


def burst(calls=100):
    """It is short, so that most are not preempted."""
    start = time.perf_counter_ns()
    for i in range(calls):
        work(i)
    return (time.perf_counter_ns() - start) / calls


os.read(0, 1)
if sys.argv[1:]:
    cProfile.Profile().enable()
print(sorted(burst() for _ in range(1000))[200])
