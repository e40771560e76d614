"""Private copies of the system's files, since --follow probes a file in every process that maps it."""

import ctypes
import functools
import os
import platform
import shutil
import subprocess
from pathlib import Path

from harness_build import BUILD, IN_GUEST

CLONE_NEWNS = 0x20000
LIBRARIES = Path(f"/usr/lib/{platform.machine()}-linux-gnu")
# Those in which ebprof finds a loader, an allocator, an unwinder or an interpreter by itself.
PROBED_UNASKED = (
    *LIBRARIES.glob("ld-linux*"),
    *(LIBRARIES / name for name in ("libc.so.6", "libgcc_s.so.1", "libstdc++.so.6")),
    Path("/usr/bin/python3"),
    Path("/usr/bin/cp"),  # It has an allocator function of its own.
)


@functools.cache
def use_private_system_files() -> None:
    """From now on, this process's children see copies of them, at the same paths."""
    if IN_GUEST or ctypes.CDLL(None).unshare(CLONE_NEWNS) != 0:
        return  # A guest is private as a whole, and without privilege nothing is probed.
    folder = BUILD / "system"
    folder.mkdir(exist_ok=True)
    subprocess.run(["mount", "--make-rprivate", "/"], check=True)
    subprocess.run(["mount", "-t", "tmpfs", "none", folder], check=True)
    for path in map(os.path.realpath, PROBED_UNASKED):
        subprocess.run(["mount", "--bind", shutil.copy2(path, folder), path], check=True)
