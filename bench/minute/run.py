"""Whole runs of about a minute, with default settings: LAMMPS and GROMACS on two ranks."""

import json
import os
import tempfile

from measure import CONTROL, HEDDLE, OPEN_MPI, ROOT, Command, in_pairs, is_chosen, print_table, run, seconds

TARGET = 1.01
DECKS = ROOT / "examples" / "decks"
LAUNCH = [*OPEN_MPI, "-n", "2"]
JOBS: dict[str, Command] = {
    "LAMMPS": [*LAUNCH, "lmp", "-log", "none", "-in", DECKS / "melt.lmp", "-var", "steps", "11000"],
    "GROMACS": [*LAUNCH, "gmx_mpi", "-nobackup", "mdrun", "-ntomp", "1", "-notunepme", "-s", "water.tpr"]}


def row(name: str, job: Command) -> list[str]:
    measured: Command = [HEDDLE, "run", "--force", "-o", "job.heddle", *job]
    results = in_pairs(lambda: [seconds(job)], {"heddle": lambda: [seconds(measured)]}, most=8, target=TARGET)
    pairs = results["heddle"]
    report = json.loads(run([HEDDLE, "report", "job.heddle", "--json"]))
    return [name, pairs.bare_spread(digits=1), results[CONTROL].times(), pairs.times(), pairs.verdict(TARGET),
            f"{report['samples']['total'] / report['ranks'] / report['wall_seconds']:.0f}",
            f"{report['handler_seconds'] / report['total_seconds']:.2%}"]


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        run([DECKS / "water.sh", "36000"])
        print_table([["", "bare, s", CONTROL, "heddle, x bare", "target", "samples a second", "in the handler"],
                     *(row(name, job) for name, job in JOBS.items() if is_chosen(name))])
