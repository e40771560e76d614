"""The interpreters that tests of Python run on."""

import os
from pathlib import Path

from harness_build import IN_GUEST, build

DEBIAN = Path("/usr/bin/python3")  # Stripped, and with no library.
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "ebprof/python"


def _minor(python: Path) -> int:
    return int(python.parts[-3].split(".")[1])


def interpreters() -> list[Path]:
    """Debian's, and on the host those of 3.9 to 3.14 that scripts/fetch-pythons has fetched."""
    return [DEBIAN, *([] if IN_GUEST else sorted(CACHE.glob("3.*/bin/python3"), key=_minor))]


def with_shared_library() -> Path:
    """Debian's interpreter as a library, in a program that only starts it."""
    (library,) = Path("/usr/lib").glob(f"*/lib{DEBIAN.resolve().name}.so.1.0")
    return build("python/shared.c", flags=[library])
