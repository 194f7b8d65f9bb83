"""Which glibc a binary needs. As a program, it fails if its argument needs too new a one."""

from __future__ import annotations

import re
import subprocess
import sys
from pathlib import Path

NEWEST_ALLOWED = (2, 28)


def output(*command: str | Path, env: dict[str, str] | None = None) -> str:
    return subprocess.run(command, env=env, check=True, stdout=subprocess.PIPE, text=True).stdout


def needed_by(binary: Path) -> tuple[int, int]:
    needs = output("readelf", "--version-info", "--wide", binary).partition(".gnu.version_r")[2]
    # Packed relocations are asked for by a name, and came with 2.36.
    versions = re.findall(r"GLIBC_(\d+)\.(\d+)", needs.replace("GLIBC_ABI_DT_RELR", "GLIBC_2.36"))
    return max(((int(major), int(minor)) for major, minor in versions), default=(2, 0))


if __name__ == "__main__":
    if needed_by(Path(sys.argv[1])) > NEWEST_ALLOWED:
        sys.exit(f"{sys.argv[1]} is left out, since it needs too new a glibc.")
