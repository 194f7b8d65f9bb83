"""The system's debug data for libc, in a form that is quick to read.

Where it is installed, heddle and gdb would else inflate and index it anew in nearly every test."""

import re
import shutil
from functools import cache
from pathlib import Path

from support.harness import BUILD, execute, locked

SYSTEM = Path("/usr/lib/debug")


@cache
def inflated_debug_data():
    """A folder of debug files to search before the system's."""
    folder = BUILD / "tests" / "debug-data"
    if not (SYSTEM.exists() and shutil.which("readelf")):
        return folder
    libraries = set(re.findall(r"/\S+/(?:libc\.so|ld-linux)\S*", Path("/proc/self/maps").read_text()))
    for build_id in re.findall(r"Build ID: (\w+)", execute("readelf", "--notes", *libraries).stdout):
        name = f".build-id/{build_id[:2]}/{build_id[2:]}.debug"
        with locked(folder / "lock"):
            if (SYSTEM / name).exists() and not (folder / name).exists():
                execute("objcopy", "--decompress-debug-sections", SYSTEM / name, folder / "partial")
                if shutil.which("gdb-add-index"):
                    execute("gdb-add-index", folder / "partial")
                (folder / name).parent.mkdir(parents=True, exist_ok=True)
                (folder / "partial").rename(folder / name)
    return folder
