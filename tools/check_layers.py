#!/usr/bin/env python3
"""Checks that each folder includes only itself and the folders before it."""

import re
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
SHARED = ["heddle", "core/base", "core/os", "core/memory", "core/format", "core/metrics", "core/job", "core/unwind", "core/tally"]
INJECT = ["inject/runtime", "inject/interpose", "inject/sample", "inject/fault", "inject/annotations",
          "inject/hold", "inject/threads", "inject/cuda", "inject/python", "inject/mpi",
          "inject/mpi/entry", "inject/mpi/state", "inject/mpi/tools", "inject/check"]
HOST = ["host/util", "host/model", "host/symbols", "host/store", "host/query",
        "host/segment", "host/merge",
        "host/attach", "host/mpi", "host/blame", "host/fault", "host/cuda", "host/checks", "host/advice",
        "host/report", "host/debug", "host/run", "host/info", "host/cli"]
LIBRARY = ["lib"]
INCLUDE = re.compile(r'^\s*#\s*include\s*["<]((?:heddle|core|inject|host|lib|\.\.)/[^">]+)', re.MULTILINE)


def layer_of(path: str) -> str | None:
    layers = SHARED + INJECT + HOST + LIBRARY
    return max((layer for layer in layers if path.startswith(layer + "/")), key=len, default=None)


def layers_for(source: str) -> list[str]:
    if source.startswith("lib/lines/"):
        return HOST[:HOST.index("host/symbols") + 1] + LIBRARY
    return {"inject": INJECT, "lib": LIBRARY}.get(source.split("/")[0], HOST)


def may_include(source: str, header: str) -> bool:
    order = SHARED + layers_for(source)
    own, other = layer_of(source), layer_of(header)
    return own in order and other in order and order.index(str(other)) <= order.index(str(own))


def faults(root: Path) -> list[str]:
    found = []
    for top in (root / "include", root / "src"):
        for path in sorted(top.rglob("*.[chS]")):
            source = path.relative_to(top).as_posix()
            found += [f"{path.relative_to(root)} may not include {header}"
                      for header in INCLUDE.findall(path.read_text())
                      if not may_include(source, header)]
    return found


if __name__ == "__main__":
    sys.exit("\n".join(faults(Path(sys.argv[1]) if len(sys.argv) > 1 else ROOT)) or None)
