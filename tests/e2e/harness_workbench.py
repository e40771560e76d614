"""Starting targets, ebprof and redis, for the tests and for the benchmark."""

import json
import shutil
import signal
import socket
import subprocess
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NoReturn, Self, TypeVar

from harness_build import BUILD
from harness_private import use_private_system_files
from harness_process import TIMEOUT, Process

EBPROF = BUILD / "ebprof"
Row = dict[str, Any]
AnyProcess = TypeVar("AnyProcess", bound=Process)


def free_port() -> int:
    with socket.socket() as listener:
        listener.bind(("127.0.0.1", 0))
        return int(listener.getsockname()[1])


def _refuse_constant(name: str) -> NoReturn:
    raise AssertionError(f"the report holds {name}, which is not JSON")


class Report(dict[str, Any]):
    """A JSON report."""

    @staticmethod
    def load(path: Path) -> "Report":
        return Report(json.loads(Path(path).read_bytes(), parse_constant=_refuse_constant))

    def names(self, table: str = "functions") -> list[str]:
        return sorted(row["name"] for row in self[table])

    def row(self, name: str, table: str = "functions") -> Row:
        """The one row of that name in "functions", "groups" or "spans"."""
        rows: list[Row] = [row for row in self[table] if row["name"] == name]
        assert len(rows) == 1, f"{len(rows)} rows named {name} in {self.names(table)[:40]}"
        return rows[0]

    def categories(self, name: str) -> dict[str, Row]:
        return {row["key"]: row for row in self.row(name)["categories"]}

    def entries(self, name: str) -> int:
        return entries(self.row(name))

    def losses(self) -> dict[str, int]:
        return {reason: count for reason, count in self["lost"].items() if count}


def entries(row: Row) -> int:
    return int(row["calls"] + row["unfinished"] + row["untimed"])


class Profiler(Process):
    """A running ebprof that writes a JSON report."""

    def __init__(
        self,
        arguments: Sequence[object],
        folder: Path,
        prefix: Sequence[object] = (),
        program: Path = EBPROF,
        **options: Any,
    ) -> None:
        self.report_path = folder / "report.json"
        command = [*prefix, program, "-o", self.report_path, *arguments]
        super().__init__(command, folder, **options)

    def report(self, status: int = 0) -> Report:
        """Waits until the run ends by itself."""
        actual = self.wait()
        assert actual == status, f"exit status {actual}, not {status}: {self}"
        return Report.load(self.report_path)

    def stop(self, how: int = signal.SIGINT) -> Report:
        self.signal(how)
        return self.report()


class Redis:
    """A redis-server on loopback."""

    def __init__(self, process: Process, port: int) -> None:
        self.process, self.pid, self.port = process, process.pid, port
        self.address = ["-h", "127.0.0.1", "-p", str(port)]

    def _client(self, program: str, arguments: Sequence[object]) -> str:
        command = [program, *self.address, *map(str, arguments)]
        result = subprocess.run(command, capture_output=True, text=True, timeout=TIMEOUT)
        assert result.returncode == 0, f"{command}: {result.stderr}\n{self.process}"
        return result.stdout

    def cli(self, *arguments: object) -> str:
        return self._client("redis-cli", arguments)

    def benchmark(self, *arguments: object) -> str:
        return self._client("redis-benchmark", ("--csv", *arguments))

    def command_calls(self) -> dict[str, int]:
        """Redis's own count of each command, such as {"get": 1000}."""
        lines = self.cli("info", "commandstats").split()
        pairs = (line.split(":calls=") for line in lines if line.startswith("cmdstat_"))
        return {name.removeprefix("cmdstat_"): int(rest.split(",")[0]) for name, rest in pairs}


class Workbench:
    """Inside `with`: an empty folder `tmp`, and processes that are ended afterwards."""

    def __enter__(self) -> Self:
        use_private_system_files()
        self._processes: list[Process] = []
        self.tmp = Path(tempfile.mkdtemp(prefix="ebprof-test-"))
        self.tmp.chmod(0o755)
        return self

    def __exit__(self, *_: object) -> None:
        while self._processes:
            self._processes.pop().close()
        shutil.rmtree(self.tmp, ignore_errors=True)

    def _own(self, kind: type[AnyProcess], command: Sequence[object], **options: Any) -> AnyProcess:
        process = kind(command, Path(tempfile.mkdtemp(dir=self.tmp)), **options)
        self._processes.append(process)
        return process

    def spawn(self, *command: object, **options: Any) -> Process:
        """Starts any program. Options are Popen's, but `env` adds to the environment."""
        return self._own(Process, command, **options)

    def execute(
        self, *command: object, status: int | None = 0, input: str = "", **options: Any
    ) -> Process:
        """Runs any program to its end, and checks its status unless that is None."""
        process = self.spawn(*command, **options)
        process.send(input, last=True)
        assert status in (process.wait(), None), f"expected exit status {status}: {process}"
        return process

    def start(self, *command: object, **options: Any) -> Process:
        """Starts a fixture, and returns once it waits for its start line."""
        target = self.spawn(*command, **options)
        target.wait_for_read()
        return target

    def finish(self, target: Process, output: str = "ok\n") -> None:
        """Sends the start line, and checks that the fixture ends undisturbed."""
        target.send("\n", last=True)
        assert (target.wait(), target.stdout) == (0, output), f"expected {output!r}: {target}"

    def ebprof(self, *arguments: object, **options: Any) -> Process:
        """Runs ebprof to its end, with exactly these arguments. Options as for `execute`."""
        return self.execute(EBPROF, *arguments, **options)

    def launch(self, *arguments: object, **options: Any) -> Profiler:
        """Starts ebprof with a JSON report. `prefix=[...]` is a command to run it under."""
        return self._own(Profiler, arguments, **options)

    def attach(self, *arguments: object, **options: Any) -> Profiler:
        """As `launch`, and returns once the probes are live."""
        profiler = self.launch(*arguments, **options)
        profiler.wait_for_stderr(r"(?m)^ebprof: attached")
        return profiler

    def profile(self, command: object, *arguments: object, output: str = "ok\n") -> Report:
        """The report of one whole, undisturbed run of a fixture (a path, or a command's list)."""
        target = self.start(*(command if isinstance(command, list) else [command]))
        profiler = self.attach("-p", target.pid, *arguments)
        self.finish(target, output)
        return profiler.report()

    def redis(self, *arguments: object, program: object = "redis-server") -> Redis:
        port = free_port()
        address = "--bind", "127.0.0.1", "--port", port
        process = self.spawn(program, *address, "--save", "", "--dir", self.tmp, *arguments)
        process.wait_for_stdout("Ready to accept connections")
        return Redis(process, port)

    def private_copy(self, path: Path | str, name: str | None = None) -> Path:
        """A copy that no other process maps, and that any user can run."""
        folder = Path(tempfile.mkdtemp(dir=self.tmp))
        folder.chmod(0o755)
        return Path(shutil.copy(path, folder / (name or Path(path).name)))
