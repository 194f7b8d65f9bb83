"""The systems that heddle is installed on, and what each installation must be able to do."""

import json
import re
from functools import cache
from pathlib import Path

from support.debian import debian
from support.harness import ROOT, execute, need, unavailable
from support.marks import line_of

ENDINGS = "packages/programs/endings.c"
# These suit a test machine with few processors and no network.
OPEN_MPI_RUN = "mpirun.openmpi --oversubscribe --bind-to none --mca pml ob1 --mca mpi_yield_when_idle 1 -n 2"


@cache
def debian_11():
    return debian("debian11", "bullseye", "mpich")


@cache
def debian_13():
    return debian("debian13", "trixie", "openmpi-bin")


@cache
def debian_13_with_tools():
    """It has what `make` asks for, by the lists that `make` reads."""
    lists = sorted((ROOT / "tools" / "packages").glob("build*.txt"))
    to_build = [word for path in lists for word in re.sub("#.*", "", path.read_text()).split()]
    return debian("debian13-tools", "trixie", *to_build, "git", "libopenmpi-dev", "gdb", "flang", "python3-pytest",
                  "slurmctld", "slurmd", "slurm-client", "munge", "iproute2", base=debian_13())


def clone(folder):
    """Packages are made from what is committed."""
    if not (ROOT / ".git").exists():
        unavailable("a git repository to clone")
    execute(need("git", "git"), "clone", "--quiet", "--depth=1", ROOT.as_uri(), folder)
    return folder


def check_endings(run, launcher, home=Path()):
    """heddle profiles ./endings, and explains its crash and its deadlock. `run` takes a shell script."""
    def record(ending, options="", status=0):
        summary = run(f"heddle run --force -o job.heddle {options} {launcher} ./endings {ending}", status=status, timeout=200)
        run("heddle report job.heddle --json > job.json")
        return summary.stderr, json.loads((home / "job.json").read_text())

    summary, report = record("")
    assert (report["ranks"], report["exit"]) == (2, 0) and "Where the time went" in summary
    assert sum(call["count"] for call in report["mpi"]["calls"] if call["function"] == "MPI_Sendrecv") == 2
    assert ";main;compute" in run("heddle export job.heddle --format folded").stdout

    summary, report = record("crash", status=None)
    assert report["exit"] != 0
    line = line_of(ENDINGS, "crash")
    assert re.search(rf"Crash of rank 1: .*null pointer.*\n +rank 1 .* endings.c:{line}\n", summary), summary

    summary, report = record("deadlock", "--hang-after 3s", status=124)
    assert "Deadlock on MPI_COMM_WORLD: ranks 0-1 wait for each other's messages." in summary, summary
    assert len(re.findall(rf"rank [01] +MPI_Recv.* endings.c:{line_of(ENDINGS, 'deadlock')}\n", summary)) == 2, summary
