"""What LAMMPS loses while a tool is attached to it and afterwards, by its own clock."""

import contextlib
import re
import signal
import subprocess
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

from measure import HEDDLE, OPEN_MPI, ROOT, Command, in_pairs, print_table, run

TARGET = 1.03
MOST_PAIRS = 15
# The tool starts in the first loop, and writes its recording in the third.
STEPS = [100, 400, 100, 200]

Tool = Callable[[int], Command]


def heddle(launcher: int) -> Command:
    return [HEDDLE, "attach", "-q", "--force", "--for", "30s", "-o", "job.heddle", str(launcher)]


def perf(launcher: int) -> Command:
    mpirun = run(["pgrep", "-P", str(launcher)]).strip()
    return ["perf", "record", "-q", "-o", "perf.data", "--call-graph", "dwarf", "-p", ",".join(run(["pgrep", "-P", mpirun]).split())]


def loop_seconds(tool: Tool | None) -> list[float]:
    """Of the second loop, with the tool attached, and of the last."""
    command = ["timeout", "120", *OPEN_MPI, "-n", "2", "lmp", "-log", "none", "-in", "job.lmp", "-var", "steps", str(STEPS[0])]
    loops: list[float] = []
    attached = None
    with subprocess.Popen(command, stdout=subprocess.PIPE, stdin=subprocess.DEVNULL, text=True) as job:
        for line in job.stdout or ():
            if tool and not attached and "Step" in line:
                attached = subprocess.Popen(list(map(str, tool(job.pid))))
            loops += map(float, re.findall(r"^Loop time of (\S+)", line))
            if attached and line.startswith("Loop time") and len(loops) == 2:
                attached.send_signal(signal.SIGINT)
    if attached:
        attached.wait()
    return [loops[1], loops[3]]


with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
    Path("job.lmp").write_text((ROOT / "examples/decks/melt.lmp").read_text() + "".join(f"run {n}\n" for n in STEPS[1:]))
    tools: dict[str, Tool] = {"perf record --call-graph dwarf": perf, "heddle attach": heddle}
    results = in_pairs(partial(loop_seconds, None), {name: partial(loop_seconds, tool) for name, tool in tools.items()},
                       MOST_PAIRS, TARGET)
    print_table([["x bare", "while attached", "afterwards"], *([name, pairs.times(0), pairs.times(1)] for name, pairs in results.items())])
    print(results["heddle attach"].verdict(TARGET))
