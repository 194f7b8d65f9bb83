"""Real codes with nothing wrong. Any advice that they get is false."""

from collections.abc import Iterator

from casebook import Job
from measure import OPEN_MPI, ROOT, run

DECKS = ROOT / "examples/decks"
MDRUN = ["gmx_mpi", "-nobackup", "mdrun", "-notunepme", "-s", "water.tpr"]


def healthy_jobs() -> Iterator[tuple[str, Job]]:
    two_ranks = [*OPEN_MPI, "-n", "2"]
    yield "LAMMPS, 2 ranks", Job([*two_ranks, "lmp", "-log", "none", "-in", DECKS / "melt.lmp", "-var", "steps", "300"])
    yield "GROMACS, 2 ranks", Job([*two_ranks, *MDRUN, "-ntomp", "1"])
    yield "GROMACS, 2 threads", Job([*MDRUN, "-ntomp", "2"])


def prepare_decks() -> None:
    run(["sh", DECKS / "water.sh", "1000"])
