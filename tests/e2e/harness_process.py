"""A process that a test started. Its output goes to files, so that it never blocks on a pipe."""

import contextlib
import os
import re
import shlex
import signal
import subprocess
import time
import unittest
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, TypeVar

from harness_build import IN_GUEST, ON_ARM64

TIMEOUT = 240 if IN_GUEST else 90
READS_OF_STDIN = ("63 0x0 ", "65 0x0 ") if ON_ARM64 else ("0 0x0 ", "19 0x0 ")
INSTRUCTION_ALIGNMENT = 4 if ON_ARM64 else 1
Value = TypeVar("Value")


def wait_until(condition: Callable[[], Value | None], what: str = "the condition") -> Value:
    """Polls until `condition()` is true, and returns its value."""
    deadline = time.monotonic() + TIMEOUT
    while not (value := condition()):
        assert time.monotonic() < deadline, f"timed out waiting for {what}"
        time.sleep(0.1 if IN_GUEST else 0.005)
    return value


class Process:
    # Set while the host fills the fixture cache for the guests.
    only_building = False

    def __init__(
        self,
        command: Sequence[object],
        folder: Path,
        env: Mapping[str, object] | None = None,
        **options: Any,
    ) -> None:
        if self.only_building:
            raise unittest.SkipTest("only building")
        self.command = [os.fsdecode(p) if isinstance(p, bytes) else str(p) for p in command]
        self._stdout, self._stderr = folder / "stdout", folder / "stderr"
        environment = {**os.environ, **{key: str(value) for key, value in (env or {}).items()}}
        with self._stdout.open("ab") as stdout, self._stderr.open("ab") as stderr:
            defaults: dict[str, Any] = {
                "stdin": subprocess.PIPE,
                "stdout": stdout,
                "stderr": stderr,
            }
            self.popen: subprocess.Popen[Any] = subprocess.Popen(
                self.command, env=environment, start_new_session=True, **{**defaults, **options}
            )
        self.pid = self.popen.pid

    @property
    def stdout(self) -> str:
        return self._stdout.read_bytes().decode(errors="replace")

    @property
    def stderr(self) -> str:
        return self._stderr.read_bytes().decode(errors="replace")

    @property
    def returncode(self) -> int | None:
        """None while it runs, negative after a signal. It stays a zombie until `close`."""
        if self.popen.returncode is not None:
            return self.popen.returncode
        end = os.waitid(os.P_PID, self.pid, os.WEXITED | os.WNOHANG | os.WNOWAIT)
        if end is None:
            return None
        return end.si_status if end.si_code == os.CLD_EXITED else -end.si_status

    def __str__(self) -> str:
        return (
            f"{shlex.join(self.command)} (status {self.returncode})\n"
            f"--- stdout\n{self.stdout[-3000:]}\n--- stderr\n{self.stderr[-3000:]}"
        )

    def send(self, text: str = "\n", last: bool = False) -> None:
        """Writes to its standard input; by default the start line."""
        if self.popen.stdin is None:
            return
        with contextlib.suppress(BrokenPipeError):
            self.popen.stdin.write(text.encode())
            self.popen.stdin.flush()
        if last:
            self._close_input()

    def _close_input(self) -> None:
        if self.popen.stdin:
            with contextlib.suppress(BrokenPipeError):
                self.popen.stdin.close()

    def signal(self, number: int) -> None:
        if self.returncode is None:
            os.kill(self.pid, number)

    def _wait_until(self, condition: Callable[[], Value | None], what: str) -> Value:
        try:
            return wait_until(condition, what)
        except AssertionError as error:
            raise AssertionError(f"{error}: {self}") from None

    def wait(self) -> int | None:
        self._wait_until(lambda: self.returncode is not None, "its end")
        return self.returncode

    def wait_for(self, condition: Callable[[], Value | None], what: str) -> Value:
        """As wait_until, but fails at once if the process ends first."""

        def check() -> Value | None:
            ended = self.returncode is not None
            value = condition()
            assert value or not ended, f"ended before {what}"
            return value

        return self._wait_until(check, what)

    def wait_for_stdout(self, pattern: str) -> re.Match[str]:
        return self.wait_for(lambda: re.search(pattern, self.stdout), repr(pattern))

    def wait_for_stderr(self, pattern: str) -> re.Match[str]:
        return self.wait_for(lambda: re.search(pattern, self.stderr), repr(pattern))

    def _is_reading(self) -> bool:
        with contextlib.suppress(OSError):  # Threads come and go.
            for thread in Path(f"/proc/{self.pid}/task").iterdir():
                if (thread / "syscall").read_text().startswith(READS_OF_STDIN):
                    return True
        return False

    def wait_for_read(self) -> None:
        """Waits until one of its threads is blocked in read or readv on standard input."""
        self.wait_for(self._is_reading, "a read of standard input")

    def breakpoints(self, path: Path | None = None) -> list[int]:
        """The file offsets at which the code of a mapped file, by default its own, is changed."""
        folder, offsets = Path(f"/proc/{self.pid}"), []
        path = path or (folder / "exe").readlink()
        lines = (line.split(maxsplit=5) for line in (folder / "maps").read_text().splitlines())
        mappings = [fields for fields in lines if fields[1] == "r-xp" and fields[-1] == str(path)]
        assert mappings, f"{path} is not mapped: {self}"
        for span, _, offset, *_ in mappings:
            start, end = (int(address, 16) for address in span.split("-"))
            with open(folder / "mem", "rb", buffering=0) as memory:
                code = os.pread(memory.fileno(), end - start, start)
            original = path.read_bytes()[int(offset, 16) :][: len(code)]
            if code != original:
                pairs = enumerate(zip(code, original), int(offset, 16))
                offsets += [place for place, (now, before) in pairs if now != before]
        return list(dict.fromkeys(place - place % INSTRUCTION_ALIGNMENT for place in offsets))

    def told(self) -> dict[str, int]:
        """The numbers that a fixture wrote with tell()."""
        return {name: int(value) for name, value in re.findall(r"(?m)^(\w+)=(\d+)$", self.stderr)}

    def close(self) -> None:
        """Ends it and its process group. Until it is reaped, nothing else can have its ID."""
        if self.popen.returncode is None:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(self.pid, signal.SIGKILL)
        self._close_input()
        self.popen.wait()
