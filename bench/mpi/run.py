"""The cost of the default profile, with sampling on, beside the bare run, EZTrace and mpiP.

The rows for BENCH_CASES are openmpi, mpich and "peers of" each.
No package has mpiP. BENCH_MPIP_OPENMPI and BENCH_MPIP_MPICH name its shared libraries, if you have them.
"""

import os
import shutil
import tempfile
from functools import partial
from pathlib import Path

from measure import CONTROL, HEDDLE, OPEN_MPI, Command, Pairs, in_pairs, is_chosen, print_table, run

SOURCE = Path(__file__).resolve().with_name("latency.c")
LAUNCHERS = {"openmpi": OPEN_MPI, "mpich": ["mpirun.mpich"]}
LIBRARIES = {"openmpi": "libmpi.so.40", "mpich": "libmpich.so.12"}
FIGURES = ["8-byte latency", "MPI_Iprobe", "a call of an exchange"]
UNDER_HEDDLE = [HEDDLE, "run", "-q", "--force", "-o", "job.heddle"]


def nanoseconds(command: Command) -> list[float]:
    """For each of FIGURES, its time through MPI's exported names, and then past them."""
    lines = [line.split() for line in run(command).splitlines() if line.startswith("result")]
    for trace in Path().glob("*_trace"):
        shutil.rmtree(trace)
    return [float(words[1]) for words in lines]


def within_runs(pairs: Pairs, figure: int) -> Pairs:
    """The speed of the machine drifts between runs, but hardly between the batches of one."""
    return Pairs([[each[2 * figure + 1]] for each in pairs.other], [[each[2 * figure]] for each in pairs.other])


def compare(mpi: str, launcher: Command, job: Command) -> None:
    results = in_pairs(partial(nanoseconds, [*launcher, *job]),
                       {"heddle": partial(nanoseconds, [*UNDER_HEDDLE, *launcher, *job])}, most=15)
    rows = []
    for figure, title in enumerate(FIGURES):
        control, inside = within_runs(results[CONTROL], figure), within_runs(results["heddle"], figure)
        rows.append([title, results[CONTROL].bare_spread(2 * figure, 0), control.more(), inside.more(),
                     inside.times(digits=2), results[CONTROL].times(2 * figure, 2),
                     results["heddle"].times(2 * figure, 2)])
    print_table([[f"{mpi}, 2 ranks", "bare, ns", "within a run: bare, ns more", "heddle, ns more", "heddle, x",
                  f"between runs: {CONTROL}, x", "heddle, x"], *rows])


def compare_peers(mpi: str, launcher: Command, job: Command) -> None:
    commands: dict[str, Command] = {"--log": [*UNDER_HEDDLE, "--log", *launcher, *job],
                                    "EZTrace": [*launcher, "eztrace", "-t", mpi, *job]}
    if mpip := os.environ.get(f"BENCH_MPIP_{mpi.upper()}"):
        commands["mpiP"] = [*launcher, "env", f"LD_PRELOAD={mpip}", *job]
    results = {name: nanoseconds(command) for name, command in commands.items()}
    print_table([[f"{mpi}, x within one run", *FIGURES],
                 *([name, *(f"{through / past:.1f}" for through, past in zip(each[::2], each[1::2]))]
                   for name, each in results.items())])


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        for mpi, start in LAUNCHERS.items():
            run([f"mpicc.{mpi}", "-O2", "-g", SOURCE, "-o", "latency", "-ldl"])
            launcher, job = [*start, "-bind-to", "core", "-n", "2"], ["./latency", LIBRARIES[mpi]]
            if is_chosen(mpi):
                compare(mpi, launcher, job)
            if is_chosen(f"peers of {mpi}"):
                compare_peers(mpi, launcher, job)


if __name__ == "__main__":
    main()
