"""Compiles fixtures into build/fixtures, once for each content and command."""

import hashlib
import os
import platform
import shlex
import subprocess
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = ROOT / os.environ.get("EBPROF_BUILD", "build")
FIXTURES = ROOT / "tests/fixtures"
IN_GUEST = "EBPROF_GUEST" in os.environ
# scripts/matrix sets this for a guest of another architecture, and for the host that builds for it.
CROSS = os.environ.get("EBPROF_CROSS", "")
ON_ARM64 = (CROSS or platform.machine()).startswith("aarch64")

CACHE = BUILD / "fixtures"
# A guest cannot write to the checkout. It compiles, slowly, only what the host did not foresee.
WRITABLE_CACHE = Path("/tmp/ebprof-fixtures") if IN_GUEST else CACHE

COMPILERS = {".c": "gcc", ".S": "gcc", ".cc": "g++", ".rs": "rustc", ".go": "go"}


def _digest(parts: list[bytes]) -> str:
    return hashlib.sha256(b"\0".join(parts)).hexdigest()[:16]


def _cached(name: str, key: str, make: Callable[[Path], object]) -> Path:
    """The file `name` of this key. If there is none yet, `make(path)` writes it."""
    for cache in CACHE, WRITABLE_CACHE:
        if (cache / key / name).exists():
            return cache / key / name
    folder = WRITABLE_CACHE / key
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder) as scratch:
        make(Path(scratch, name))
        try:
            os.link(Path(scratch, name), folder / name)
        except FileExistsError:
            pass  # Another run was quicker, and may be probing its file: keep that one.
    return folder / name


def _command(compiler: str, sources: list[str], flags: Sequence[str]) -> list[str]:
    if compiler == "go":
        return ["go", "build", *flags, "-o", "{output}", *sources]
    if compiler == "rustc":
        return ["rustc", "-O", *flags, "-o", "{output}", *sources]
    common = ["-O2", "-pthread", f"-I{FIXTURES}", "-Wno-unknown-attributes"]
    if CROSS:  # For <sys/sdt.h>, which is the same everywhere.
        common += ["-idirafter", "/usr/include/x86_64-linux-gnu"]
    if CROSS and compiler.startswith("clang"):
        common.append(f"--target={CROSS}")
    elif CROSS:
        compiler = f"{CROSS}-{compiler}"
    return [compiler, *common, *sources, *flags, "-o", "{output}"]


def build(
    *sources: str | Path,
    cc: str | None = None,
    flags: str | Sequence[object] = (),
    name: str | None = None,
) -> Path:
    """The path of a compiled program or library. Never change it: use Case.private_copy.

    sources: paths in tests/fixtures, or absolute ones, as from `build` and `generated`
    cc:      by default gcc, g++, rustc or go, as suits the first source
    flags:   a string or a list; they follow `-O2 -pthread` and the sources, and so override
    name:    the file's name; by default the first source's, without its ending

        library = build("hazards/plugin.c", flags="-shared -fPIC", name="libplugin.so")
    """
    paths = [FIXTURES / source for source in sources]
    words = shlex.split(flags) if isinstance(flags, str) else list(map(str, flags))
    command = _command(cc or COMPILERS[paths[0].suffix], list(map(str, paths)), words)
    folders = sorted({FIXTURES, *(path.parent for path in paths)})
    headers = [header for folder in folders for header in sorted(folder.glob("*.h"))]
    key = _digest([*map(str.encode, command), *(path.read_bytes() for path in paths + headers)])

    def compile_to(output: Path) -> None:
        arguments = [str(output) if part == "{output}" else part for part in command]
        environment = {**os.environ, "GOCACHE": str(WRITABLE_CACHE / "go")}
        if CROSS:
            go_name = "arm64" if ON_ARM64 else "amd64"
            environment |= {"GOARCH": go_name, "CGO_ENABLED": "1", "CC": f"{CROSS}-gcc"}
        result = subprocess.run(arguments, capture_output=True, text=True, env=environment)
        assert result.returncode == 0, f"{shlex.join(arguments)}\n{result.stderr}"

    return _cached(name or paths[0].stem, key, compile_to)


def generated(name: str, text: str) -> Path:
    """The path of a source file with this text, for `build`."""
    return _cached(name, _digest([text.encode()]), lambda path: path.write_text(text))
