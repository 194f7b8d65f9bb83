"""LAMMPS and GROMACS from Debian, started by their own launcher."""

import re

import pytest

from support.harness import OPEN_MPI, ROOT, execute, folded, heddle, need, record, report

pytestmark = [pytest.mark.timed, pytest.mark.usefixtures("default_mpi")]

DECKS = ROOT / "examples" / "decks"


def assert_stacks_are_whole(recording):
    samples = report(recording)["samples"]
    assert samples["total"] > 2000 and samples["complete"] >= 0.999 * samples["total"]


def seconds_in(paths, part):
    return sum(seconds for path, seconds in paths.items() if any(part in frame for frame in path))


def test_lammps_agrees_with_its_own_timer():
    job = [*OPEN_MPI.launcher(2), need("lmp", "lammps"), "-log", "none", "-in", DECKS / "melt.lmp"]
    bare = execute(*job).stdout
    measured = heddle("run", "--rate", "1000", "-o", "job.heddle", *job)

    def physics(output):
        return re.findall(r"^ +\d+ +\d\S* +-\d.*", output, re.MULTILINE)
    assert len(physics(bare)) == 6 and physics(measured.stdout) == physics(bare)
    assert "PairLJCut::compute" in measured.stderr

    own_percent = float(re.search(r"^Pair .*\| *([\d.]+)$", measured.stdout, re.MULTILINE)[1])
    paths = folded("job.heddle")
    percent = 100 * seconds_in(paths, "PairLJCut::compute") / seconds_in(paths, "Verlet::run")
    assert percent == pytest.approx(own_percent, abs=2)
    assert_stacks_are_whole("job.heddle")


@pytest.mark.parametrize("ranks, threads", [(2, 1), (1, 2)])
def test_gromacs_is_unwound(ranks, threads):
    program = need("gmx_mpi", "gromacs")
    execute(DECKS / "water.sh", 1000)
    recording = record(*OPEN_MPI.launcher(ranks), "--bind-to", "none", program, "mdrun", "-s", "water.tpr",
                       "-ntomp", threads, options=["--rate", "2000"], timeout=200)
    assert_stacks_are_whole(recording)
    paths = folded(recording, "--metric", "cpu")
    assert seconds_in(paths, "do_force") > 0.3 * sum(paths.values())
