"""Python at work, 30 frames deep. For each line of input, prints the nanoseconds of a request.

That is the least mean of many batches, which leaves out the machine's slow spells.
"""

import difflib
import json
import sys
import time

WORDS = [f"product number {number}" for number in range(20)]


def handle(depth):
    if depth:
        return handle(depth - 1)
    return json.loads(json.dumps(difflib.get_close_matches("prodcut numbr 4", WORDS)))


def timed(requests):
    start = time.perf_counter_ns()
    for _ in range(requests):
        handle(25)
    return (time.perf_counter_ns() - start) / requests


for _ in sys.stdin:
    print(min(timed(60) for _ in range(25)), flush=True)
