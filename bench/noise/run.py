"""What interrupts two ranks that only spin, and what that would do to a large job.

A job that synchronises each millisecond waits at each step for its most delayed rank. So each
millisecond of each rank here is taken as one draw, and the step's delay is the expected greatest of
RANKS such draws. That takes all ranks to be interrupted independently.

The rows for BENCH_CASES are the names in SETTINGS.
"""

import os
import statistics
import tempfile
from collections import Counter
from functools import partial
from pathlib import Path

from measure import CONTROL, HEDDLE, OPEN_MPI, Command, in_pairs, is_chosen, print_table, run

RANKS = 10_000
STEP_NS, SECOND_NS = 10**6, 10**9
SECONDS = 1
# The default rate falls to 100 within 8 s, and the monitor looks less often as a run gets older.
SETTINGS: dict[str, list[str]] = {
    "--rate 0": ["--rate", "0"], "--rate 100, as in a long run": ["--rate", "100"], "the first second": []}
FIGURES = ["interruptions a second", "their total, ms", "the longest, us", f"{RANKS:,} ranks lose, %",
           "2 ranks lose, %"]


def expected_greatest(draws: list[int], count: int) -> float:
    ordered = sorted(draws)
    return sum(value * (((index + 1) / len(ordered)) ** count - (index / len(ordered)) ** count)
               for index, value in enumerate(ordered))


def figures(command: Command) -> list[float]:
    run(command)
    ranks = [[(int(line.split()[0]), int(line.split()[1])) for line in Path(f"jumps.{rank}").read_text().splitlines()]
             for rank in range(2)]
    delays = []
    for jumps in ranks:
        by_step = Counter[int]()
        for start, length in jumps:
            by_step[start // STEP_NS] += length
        delays.append([by_step[step] for step in range(SECONDS * SECOND_NS // STEP_NS)])
    lengths = [length for jumps in ranks for _, length in jumps]
    return [len(lengths) / len(ranks) / SECONDS, sum(lengths) / len(ranks) / SECONDS / 1e6, max(lengths, default=0) / 1e3,
            100 * expected_greatest(delays[0] + delays[1], RANKS) / STEP_NS,
            100 * statistics.mean(max(step) for step in zip(*delays)) / STEP_NS]


def main() -> None:
    run(["mpicc.openmpi", "-O2", Path(__file__).with_name("spinner.c"), "-o", "spinner"])
    job = [*OPEN_MPI, "-bind-to", "core", "-n", "2", "./spinner", str(SECONDS)]
    results = in_pairs(partial(figures, job),
                       {name: partial(figures, [HEDDLE, "run", "-q", "--force", "-o", "job.heddle", *options, *job])
                        for name, options in SETTINGS.items() if is_chosen(name)}, most=12)
    columns = range(len(FIGURES))
    print_table([["a spinning rank", *FIGURES],
                 ["bare", *(results[CONTROL].bare_spread(figure, 1) for figure in columns)],
                 *([f"more with {name}", *(pairs.more(figure) for figure in columns)]
                   for name, pairs in results.items())])


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        main()
