#!/usr/bin/env python3
"""Checks that each folder includes only itself and the folders before it, and that no modules
include each other in a circle. A module is a header and the sources of the same name on one system.
It also checks that only one file of the host starts processes.
"""

import re
import sys
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
SHARED = ["heddle", "core/base", "core/os", "core/memory", "core/format", "core/metrics", "core/job", "core/unwind",
          "core/python", "core/tally"]
INJECT = ["inject/runtime", "inject/interpose", "inject/sample", "inject/fault", "inject/python",
          "inject/annotations", "inject/io", "inject/hold", "inject/starter", "inject/threads", "inject/cuda",
          "inject/mpi", "inject/mpi/entry", "inject/mpi/state", "inject/mpi/tools", "inject/check"]
HOST = ["host/util", "host/model", "host/symbols", "host/store", "host/query",
        "host/segment", "host/merge",
        "host/attach/read", "host/attach/remote", "host/attach/find", "host/attach/sample", "host/attach",
        "host/mpi", "host/blame", "host/placement", "host/account", "host/memory", "host/io",
        "host/loops", "host/counters", "host/fault", "host/cuda", "host/checks", "host/advice",
        "host/report/text", "host/report", "host/survey", "host/run", "host/run/mpi", "host/run/hang",
        "host/debug/gdb", "host/debug", "host/info", "host/cli"]
LIBRARY = ["lib"]
SYSTEMS = ["linux", "darwin"]
PLATFORM = re.compile(r"/(linux|darwin|x86_64|aarch64)(?=/)")
INCLUDE = re.compile(r'^\s*#\s*include\s*["<]((?:heddle|core|inject|host|lib|\.\.)/[^">]+)', re.MULTILINE)
STARTER = "host/util/subprocess.c"
START = re.compile(r"(?<![\w.>])(v?fork|forkpty|clone|daemon|popen|system|posix_spawnp?|g_spawn_(?:a?sync|command)\w*"
                   r"|g_subprocess_\w+)\(")


def layer_of(path: str) -> str | None:
    around = [layer for layer in SHARED + INJECT + HOST + LIBRARY if path.startswith(layer + "/")]
    return max(around, key=len) if around else None


def layers_for(source: str) -> list[str]:
    if source.startswith("lib/lines/"):
        return HOST[:HOST.index("host/symbols") + 1] + LIBRARY
    return {"inject": INJECT, "lib": LIBRARY}.get(source.split("/")[0], HOST)


def may_include(source: str, header: str) -> bool:
    order = SHARED + layers_for(source)
    own, other = layer_of(source), layer_of(header)
    return own in order and other in order and order.index(str(other)) <= order.index(str(own))


def module_of(path: str) -> str:
    return PLATFORM.sub("", path).rpartition(".")[0]


def circles(includes: dict[str, list[str]], system: str) -> list[str]:
    needs: dict[str, list[str]] = {}
    for source, headers in includes.items():
        if all(f"/{other}/" not in source for other in SYSTEMS if other != system):
            own = module_of(source)
            needs.setdefault(own, []).extend(module for module in map(module_of, headers) if module != own)
    found: list[str] = []
    while True:
        try:
            TopologicalSorter(needs).prepare()
            return found
        except CycleError as error:
            members = error.args[1][:0:-1]
            start = members.index(min(members))
            circle = members[start:] + members[:start + 1]
            found.append("these modules include each other in a circle: " + " > ".join(circle))
            # Without the circle's last include, the next search finds another circle.
            needs[circle[-2]] = [module for module in needs[circle[-2]] if module != circle[-1]]


def faults(root: Path) -> list[str]:
    found = []
    includes = {}
    for top in (root / "include", root / "src"):
        for path in sorted(top.rglob("*.[chS]")):
            source = path.relative_to(top).as_posix()
            text = path.read_text()
            includes[source] = INCLUDE.findall(text)
            found += [f"{path.relative_to(root)} may not include {header}"
                      for header in includes[source] if not may_include(source, header)]
            if source.startswith("host/") and source != STARTER:
                found += [f"{path.relative_to(root)} may not call {call}: use host/util/subprocess.h"
                          for call in START.findall(text)]
    return found + sorted({circle for system in SYSTEMS for circle in circles(includes, system)})


if __name__ == "__main__":
    sys.exit("\n".join(faults(Path(sys.argv[1]) if len(sys.argv) > 1 else ROOT)) or None)
