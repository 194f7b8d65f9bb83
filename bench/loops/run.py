"""What decoding adds to the merge of real codes, against a build without a decoder, and what counters add to a run."""

import contextlib
import json
import tempfile
import time
from functools import partial
from pathlib import Path

from measure import (CONTROL, HEDDLE, OPEN_MPI, ROOT, Command, in_pairs, in_turn, is_chosen, print_table, rounds, run,
                     seconds, spread)

DECKS = ROOT / "examples/decks"
JOBS: dict[str, Command] = {
    "LAMMPS": [*OPEN_MPI, "-n", "2", "lmp", "-log", "none", "-in", DECKS / "melt.lmp", "-var", "steps", "100"],
    "GROMACS": [*OPEN_MPI, "-n", "2", "gmx_mpi", "-nobackup", "mdrun", "-notunepme", "-s", "water.tpr", "-ntomp", "1"]}


def without_decoder() -> Path:
    tree = Path(HEDDLE).parents[1] / "without-decoder"
    run(["cmake", "-S", ROOT, "-B", tree, "-DHEDDLE_LOOPS=OFF", "-DHEDDLE_TESTS=OFF", "-DHEDDLE_CUDA=OFF"])
    run(["cmake", "--build", tree, "--parallel", "2"])
    return tree / "bin/heddle"


def milliseconds_beyond(heddle: Path, job: Command) -> float:
    """All that `heddle run` takes beyond the job's own wall time, which is mostly the merge."""
    start = time.perf_counter()
    run([heddle, "run", "-q", "--force", "-o", "job.heddle", "--", *job])
    taken = time.perf_counter() - start
    return 1000 * (taken - float(json.loads(run([heddle, "report", "job.heddle", "--json"]))["wall_seconds"]))


def merge_row(name: str, job: Command, plain: Path) -> list[str]:
    results = in_turn({"without": partial(milliseconds_beyond, plain, job),
                       "with": partial(milliseconds_beyond, Path(HEDDLE), job)}, rounds(7))
    more = [one - other for one, other in zip(results["with"], results["without"])]
    return [name, spread(results["without"], 0), spread(more, 0)]


def counters_table() -> None:
    """Hardware counters where there are any. Else two clocks, which interrupt as often as those would."""
    has_hardware = "cycles" in json.loads(run([HEDDLE, "info", "--json"]))["counters"]["hardware"]
    counters = "cycles,instructions,cache-misses" if has_hardware else "task-clock,cpu-clock,page-faults"
    run(["gcc", "-O2", "-g", f"-I{ROOT}/tests", ROOT / "tests/loops/programs/faults.c", "-o", "loops", "-lm"])

    def measure(*options: str) -> list[float]:
        return [seconds([HEDDLE, "run", "-q", "--force", "-o", "job.heddle", *options, "./loops", "smooth"],
                        {"BENCH_REPEATS": "40000"})]
    pairs = in_pairs(measure, {counters: partial(measure, "--counters", counters)}, 15, target=1.01)
    print_table([["counters", "without, s", "times that", "control", "target"],
                 [counters, pairs[counters].bare_spread(), pairs[counters].times(), pairs[CONTROL].times(),
                  pairs[counters].verdict(1.01)]])


def main() -> None:
    if is_chosen("merge"):
        plain = without_decoder()
        run(["sh", DECKS / "water.sh", "300"])
        print_table([["ms after the job", "without a decoder", "more with one"],
                     *(merge_row(name, job, plain) for name, job in JOBS.items())])
    if is_chosen("counters"):
        counters_table()


with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
    main()
