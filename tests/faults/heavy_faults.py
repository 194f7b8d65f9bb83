"""The rarer kinds of stuck and slow jobs, fifty crashes in a row, and faults planted in LAMMPS."""

from pathlib import Path

import pytest

from faults.fault_tools import faults, job, line_of, on_far_hosts, ranks_at, run
from support.harness import BUILD, MPICH, OPEN_MPI, build, each_mpi, need
from faults.test_hangs import PLAINEST, STUCK, WATCH, check_correct, check_stuck, is_explained
from support.marks import lines_in

MELT = """units lj
lattice fcc 0.8442
region box block 0 6 0 6 0 6
create_box 1 box
create_atoms 1 box
mass 1 1.0
velocity all create 3.0 87287
pair_style lj/cut 2.5
pair_coeff 1 1 1.0 1.0 2.5
fix 1 all nve
thermo 5
run 2000
"""


@pytest.mark.usefixtures("spinning_mpi")
@each_mpi
@pytest.mark.parametrize("way", [way for way in STUCK if way not in PLAINEST])
def test_stuck(mpi, way):
    check_stuck(mpi, way)


@pytest.mark.usefixtures("spinning_mpi")
@each_mpi
@pytest.mark.parametrize("way", ["asleep", "overlap", "relay", "marks"])
def test_slow_and_correct(mpi, way):
    check_correct(mpi, way)


def test_the_right_rank_fifty_times():
    """Hydra kills the others soonest, and its own banner is the one that errs."""
    for _ in range(50):
        run(*MPICH.launcher(4), job(MPICH), "null")
        [crash] = faults()
        assert crash["ranks"] == "2" and lines_in(crash, "job.c")[0] == line_of("job.c", "null")


@pytest.mark.usefixtures("default_mpi")
@each_mpi
def test_exit_without_finalize(mpi):
    run(*mpi.launcher(4), job(mpi), "exit")
    [crash] = faults()
    assert crash["ranks"] == "2" and "without MPI_Finalize" in crash["message"]
    assert lines_in(crash, "job.c")[0] == line_of("job.c", "exit")


@pytest.mark.usefixtures("default_mpi")
def test_open_mpi_across_hosts():
    launcher = on_far_hosts(OPEN_MPI)
    run(*launcher, job(OPEN_MPI), "skip", options=WATCH, status=124)
    assert ranks_at(is_explained("skip"), "allreduce") == {0, 1, 3}
    run(*launcher, job(OPEN_MPI), "kill")
    assert [(finding["kind"], finding["ranks"]) for finding in faults()] == [("crash", "2")]


@pytest.mark.parametrize("planted, kind", [("crash", "crash"), ("hang", "deadlock")])
def test_planted_in_lammps(planted, kind):
    Path("in.melt").write_text(MELT)
    tool = build("faults/programs/plant.c", "-shared", "-fPIC", f"-I{BUILD / 'generated'}",
                 name="plant.so")
    run(*OPEN_MPI.launcher(3), need("lmp", "lammps"), "-in", "in.melt", "-log", "none",
        options=["--tool", tool, "--hang-after", "2s"], env={"PLANT": planted})
    [finding] = faults()
    assert (finding["kind"], finding["ranks"]) == (kind, "1")
    assert any("LAMMPS_NS::" in frame["function"] for frame in finding["stack"])
    assert planted == "hang" or lines_in(finding, "plant.c") == [line_of("plant.c", "crash")]
    assert any(entry["stack"] and entry["stack"][0]["function"] == "MPI_Allreduce"
               for entry in finding["related"])
