"""Private copies of the system's files, since --follow probes a file in every process that maps it."""

import ctypes
import functools
import re
import shutil
import subprocess
from pathlib import Path

from harness_build import BUILD, IN_GUEST

CLONE_NEWNS = 0x20000
# All that the tests follow: with --heap, any file that calls an allocator may get probes.
FOLLOWED = [f"/usr/bin/{name}" for name in ("sh", "cp", "seq", "unshare", "python3")]


@functools.cache
def use_private_system_files() -> None:
    """From now on, this process's children see copies of those and their libraries, in place."""
    if IN_GUEST or ctypes.CDLL(None).unshare(CLONE_NEWNS) != 0:
        return  # A guest is private as a whole, and without privilege nothing is probed.
    folder = BUILD / "system"
    folder.mkdir(exist_ok=True)
    subprocess.run(["mount", "--make-rprivate", "/"], check=True)
    subprocess.run(["mount", "-t", "tmpfs", "none", folder], check=True)
    libraries = re.findall(r"(/\S+) \(0x", subprocess.check_output(["ldd", *FOLLOWED], text=True))
    for path in {Path(name).resolve() for name in FOLLOWED + libraries}:
        subprocess.run(["mount", "--bind", shutil.copy2(path, folder), path], check=True)
