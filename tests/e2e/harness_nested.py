"""Profiles the query() of fixtures/nested.c, beside an unprobed twin that gives its true time."""

from harness_build import build
from harness_workbench import Report, Workbench


def profile_query(bench: Workbench, calls: int, beneath: str, *more: object) -> tuple[Report, int]:
    """With the pattern `beneath` probed too, unless it is empty. Also gives the true median."""
    library = build("nested.c", flags="-shared -fPIC -Wl,-Bsymbolic", name="libnested.so")
    probed, twin = bench.private_copy(library), bench.private_copy(library, "libtwin.so")
    target = bench.start(build("twins.c"), probed, twin, calls)
    patterns = ",".join(f"{probed}:{pattern}" for pattern in ("query", beneath) if pattern)
    profiler = bench.attach("-p", target.pid, "-i", 0, "-f", patterns, *more)
    bench.finish(target)
    return profiler.report(), target.told()["median_ns"]
