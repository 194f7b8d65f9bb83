#!/usr/bin/env python3
"""Checks the undefined symbols of the code that runs in signal handlers.

That code is all of src/core, and each file of src/inject whose opening comment says "Signal-safe".
It may call only other such code and the functions listed here. The argument is a build folder.
"""

import json
import re
import shlex
import subprocess
import sys
from pathlib import Path

ALLOWED = {
    "memchr", "memcmp", "bcmp", "memcpy", "memmem", "memmove", "memset", "strchr", "strcmp", "strcspn",
    "strlen", "strncmp", "strnlen", "strrchr", "strspn", "strstr", "clock_gettime",
    "getauxval", "getpgrp", "sigdelset", "_GLOBAL_OFFSET_TABLE_",
}
# Data, and the table of services, whose hooks each state their own rules.
ALLOWED_PATTERN = re.compile(r"hd_service_\w+|_r_debug|_DYNAMIC|__ehdr_start")


def runs_at_signal_time(source: Path) -> bool:
    if "/src/core/" in source.as_posix():
        return True
    opening = re.match(r"\s*/\*.*?\*/", source.read_text(), re.DOTALL)
    return "/src/inject/" in source.as_posix() and bool(opening and "Signal-safe" in opening[0])


def objects(build: Path) -> dict[Path, Path]:
    """Object files by source file."""
    found = {}
    for entry in json.loads((build / "compile_commands.json").read_text()):
        words = shlex.split(entry["command"])
        if re.search(r"heddle_(core|preload)\.dir", entry["command"]):
            found[Path(entry["file"])] = Path(entry["directory"]) / words[words.index("-o") + 1]
    return found


def symbols(path: Path) -> list[tuple[str, str]]:
    listing = subprocess.run(["nm", "--portability", path], check=True, capture_output=True, text=True)
    return [(line.split()[0], line.split()[1]) for line in listing.stdout.splitlines()]


def faults(build: Path) -> list[str]:
    tables = {source: symbols(path) for source, path in objects(build).items()}
    checked = {source: table for source, table in tables.items() if runs_at_signal_time(source)}
    if not checked:
        return [f"{build} has no signal-time objects"]
    code = {name for table in checked.values() for name, kind in table if kind in "TW"}
    data = {name for table in tables.values() for name, kind in table if kind in "BCDRV"}
    return [f"{source} uses {name}, which is not known to be signal-safe"
            for source, table in checked.items() for name, kind in table
            if kind == "U" and name not in ALLOWED | code | data and not ALLOWED_PATTERN.fullmatch(name)]


if __name__ == "__main__":
    sys.exit("\n".join(faults(Path(sys.argv[1]))) or None)
