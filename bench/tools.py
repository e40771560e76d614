"""Ways to probe one function of a process. The peers and the floor get only private files."""

import time
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

from harness_build import BUILD, ROOT, build, generated
from harness_process import Process
from harness_workbench import EBPROF, Profiler, Workbench

Tool = Callable[[Workbench, Process, Path, str], object]
RELEASE = BUILD / "release/build/ebprof"  # `make bench` builds it.

# What funclatency does, as people write it for bpftrace.
LATENCY_SCRIPT = """
uprobe:{0}:{1} {{ @start[tid] = nsecs; }}
uretprobe:{0}:{1} /@start[tid]/ {{ @ns = hist(nsecs - @start[tid]); delete(@start[tid]); }}
"""
MOUNT_TRACEFS = 'mount -t tracefs none /sys/kernel/tracing; exec "$@"'
WITH_TRACEFS = "unshare", "--mount", "sh", "-c", MOUNT_TRACEFS, "-"


def target_program(name: str, *more: Path, flags: str = "") -> Path:
    return build(ROOT / "bench/targets" / name, *more, flags=flags)


def many_functions(count: int) -> Path:
    """A source file with op_0 and so on, and call_all(), which calls each once."""
    names = [f"op_{index}" for index in range(count)]
    body = "push %rbx\nlea 1(%rdi),%rax\npop %rbx\nret"
    call_all = "".join(f"call {name}\n" for name in names) + "ret"
    bodies = dict.fromkeys(names, body) | {"call_all": call_all}
    lines = [
        f".globl {name}\n.type {name},@function\n{name}:\n{code}\n.size {name},.-{name}"
        for name, code in bodies.items()
    ]
    return generated("many.S", "\n".join([*lines, '.section .note.GNU-stack,"",@progbits\n']))


def unprobed(bench: Workbench, target: Process, path: Path, function: str) -> None:
    """Leaves it alone."""


def ebprof(bench: Workbench, target: Process, path: Path, function: str) -> Profiler:
    return ebprof_build(EBPROF, bench, target, path, function)


def ebprof_build(
    program: Path, bench: Workbench, target: Process, path: Path, function: str
) -> Profiler:
    patterns = ",".join(f"{path}:{pattern}" for pattern in function.split(","))
    return bench.attach("-p", target.pid, "-f", patterns, program=program)


def _peer(bench: Workbench, target: Process, path: Path, *command: object) -> Process:
    """Neither peer says when its last probe is live."""
    peer = bench.spawn(*command)
    peer.wait_for(lambda: target.breakpoints(path), "its first probe")
    time.sleep(0.5)
    assert peer.returncode is None, str(peer)
    return peer


def funclatency(bench: Workbench, target: Process, path: Path, function: str) -> Process:
    command = "/usr/sbin/funclatency", "-p", target.pid, f":{function}"
    return _peer(bench, target, path, *command)


def bpftrace_script(bench: Workbench, target: Process, path: Path, script: str) -> Process:
    return _peer(bench, target, path, *WITH_TRACEFS, "bpftrace", "-p", target.pid, "-e", script)


def bpftrace(bench: Workbench, target: Process, path: Path, function: str) -> Process:
    return bpftrace_script(bench, target, path, LATENCY_SCRIPT.format(path, function))


def empty_probes(
    bench: Workbench, target: Process, path: Path, plain: Iterable[int], returns: Iterable[int]
) -> Process:
    loader = bench.spawn(build(ROOT / "bench/floor.c"), target.pid, path)
    lines = [*(f"at {offset}\n" for offset in plain), *(f"return {offset}\n" for offset in returns)]
    loader.send("".join(lines), last=True)
    loader.wait_for_stdout("attached")
    return loader


def floor(bench: Workbench, target: Process, path: Path, function: str) -> Process:
    """Empty programs on the very bytes at which ebprof puts its breakpoints."""
    profiler = ebprof(bench, target, path, function)
    sites = target.breakpoints(path)
    hooked = "return by the trampoline" in profiler.stop().row(function)["method"]
    assert sites and not target.breakpoints(path), str(profiler)
    return empty_probes(bench, target, path, sites, returns=sites if hooked else [])


PEERS: dict[str, Tool] = {"funclatency": funclatency, "bpftrace": bpftrace}


def printed_figure(target: Process) -> float:
    """Lets a target run that prints one number."""
    target.send(last=True)
    assert target.wait() == 0, str(target)
    return float(target.stdout)


def cost_under(
    function: str, command: Sequence[object], tool: Tool
) -> Callable[[Workbench], float]:
    """A trial: the figure that the program prints while the tool probes the function."""

    def trial(bench: Workbench) -> float:
        path = bench.private_copy(str(command[0]))
        target = bench.start(path, *command[1:])
        tool(bench, target, path, function)
        return printed_figure(target)

    return trial
