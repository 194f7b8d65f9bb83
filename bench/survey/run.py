"""The time and memory of a survey of 10,000 recordings: copies of those of LAMMPS and of a job with advice."""

import contextlib
import json
import shutil
import tempfile
import time
from pathlib import Path

from measure import HEDDLE, OPEN_MPI, ROOT, Command, print_table, run

RECORDINGS = 10_000
JOBS: list[Command] = [
    [*OPEN_MPI, "-n", "2", "lmp", "-log", "none", "-in", ROOT / "examples/decks/melt.lmp", "-var", "steps", "100"],
    ["./loops", "columns"]]


def main() -> None:
    run(["gcc", "-O2", "-g", f"-I{ROOT}/tests", ROOT / "tests/loops/programs/faults.c", "-o", "loops", "-lm"])
    for number, job in enumerate(JOBS):
        run([HEDDLE, "run", "-q", "-o", f"{number}.heddle", "--", *job])
    Path("site").mkdir()
    for number in range(RECORDINGS):
        shutil.copy(f"{number % len(JOBS)}.heddle", f"site/{number}.heddle")
    start = time.perf_counter()
    jobs = json.loads(run(["/usr/bin/time", "-f", "%M", "-o", "peak", HEDDLE, "survey", "--json", "site"]))["jobs"]
    taken = time.perf_counter() - start
    print_table([["recordings", "seconds", "peak MB"],
                 [f"{jobs:,}", f"{taken:.1f}", f"{int(Path('peak').read_text()) / 1000:.0f}"]])


with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
    main()
