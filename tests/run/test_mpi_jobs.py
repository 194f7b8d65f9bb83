"""`heddle run` on either side of a real launcher leaves one recording."""

import os
import signal
import sqlite3

import pytest

from support.harness import HEDDLE, MPICH, build, each_mpi, execute, folded, report, seconds_under

UNEVEN = "run/programs/uneven.c"
each_side = pytest.mark.parametrize("side", ["outside", "inside"])


def job(side, launcher, options, *program):
    run = [HEDDLE, "run", *options]
    return [*run, *launcher, *program] if side == "outside" else [*launcher, *run, *program]


def assert_each_rank_is_whole(recording, ranks):
    assert report(recording)["ranks"] == ranks
    for rank in range(ranks):
        paths = folded(recording, "--metric", "cpu", "--ranks", rank)
        assert seconds_under(paths, "main", "compute") == pytest.approx(0.15 * (rank + 1), abs=0.03)
    assert os.listdir() == [recording]


@each_mpi
@each_side
def test_one_recording_and_one_summary(mpi, side):
    result = execute(*job(side, mpi.launcher(3), [], mpi.build(UNEVEN)))
    assert result.stdout == "done\n"
    assert result.stderr.count("Where the time went") == 1
    assert_each_rank_is_whole("uneven.heddle", 3)
    assert report("uneven.heddle")["exit"] == 0
    programs = sqlite3.connect("uneven.heddle").execute("SELECT program FROM processes").fetchall()
    assert programs == [("uneven",)] * 3
    # MPI's own threads sleep all along, and would otherwise double the total.
    assert sum(folded("uneven.heddle").values()) < 3 * report("uneven.heddle")["wall_seconds"]


@pytest.mark.usefixtures("default_mpi")
@each_mpi
@each_side
def test_a_killed_rank_loses_nothing(mpi, side):
    command = job(side, mpi.launcher(2), ["-q", "-o", "job.heddle"], mpi.build(UNEVEN), int(signal.SIGKILL))
    assert execute(*command, status=None).returncode not in (0, 124)
    assert_each_rank_is_whole("job.heddle", 2)
    assert report("job.heddle")["exit"] not in (0, None)


@each_mpi
def test_ranks_do_not_take_an_earlier_run_for_their_own(mpi):
    def command(*options):
        return job("inside", mpi.launcher(2), ["-q", "-o", "job.heddle", *options], "true")
    execute(*command())
    assert "exists already" in execute(*command(), status=None).stderr
    execute(*command("--force"))
    assert report("job.heddle")["ranks"] == 2 and os.listdir() == ["job.heddle"]


@each_mpi
def test_two_steps_of_one_rank_script_stay_apart(mpi):
    """Rank 0 begins its second step while rank 1 is in its first."""
    run = f'"{HEDDLE}" run -q "{build("runtime/programs/split.c")}"'
    script = f"rank=$PMI_RANK$OMPI_COMM_WORLD_RANK; {run} steady 0.$((1 + 4 * rank)); {run} deep 1"
    execute(*mpi.launcher(2), "sh", "-c", script)
    assert sorted(os.listdir()) == ["split-2.heddle", "split.heddle"]
    for recording, function, seconds in ("split.heddle", "large", 0.6), ("split-2.heddle", "descend", 0.2):
        paths = folded(recording, "--metric", "cpu")
        assert [seconds_under(paths, function), sum(paths.values())] == pytest.approx([seconds] * 2, abs=0.08)


def test_a_rank_that_is_alone_says_so():
    said = execute(HEDDLE, "run", "true", env={"PMI_RANK": "0", "PMI_SIZE": "4"}).stderr
    assert "has not joined true.heddle" in said


@each_mpi
def test_a_static_program_behind_a_launcher_is_explained(mpi):
    program = build("run/programs/ends.c", "-static")
    said = execute(HEDDLE, "run", "-q", *mpi.launcher(1), program, "exits", 0).stderr
    assert "statically linked" in said


# What each launcher sets for a rank of two, with what it inherits from those around it.
SLURM_DAEMON = "SLURM_PROCID=0 SLURM_STEP_NUM_TASKS=1 SLURM_JOB_ID=7 SLURM_STEP_ID=0"
LAUNCHERS = {
    "slurm": "SLURM_PROCID={0} SLURM_STEP_NUM_TASKS=2 SLURM_JOB_ID=7 SLURM_STEP_ID=0 PALS_RANKID={0} PALS_APID=3",
    "intel": f"PMI_RANK={{0}} PMI_SIZE=2 MPI_LOCALRANKID=0 I_MPI_HYDRA_UUID=9d26-7c26 {SLURM_DAEMON}",
    "flux": f"FLUX_TASK_RANK={{0}} FLUX_JOB_SIZE=2 FLUX_JOB_ID=f2Kx PMI_RANK={{0}} PMI_SIZE=2 {SLURM_DAEMON}",
    "mpirun_rsh": "PMI_ID={0} MV2_COMM_WORLD_RANK={0} MV2_COMM_WORLD_SIZE=2 MPIRUN_ID=4242",
    "jsrun": "JSM_NAMESPACE_RANK={0} JSM_NAMESPACE_SIZE=2 LSB_JOBID=5 PMIX_RANK={0} PMIX_NAMESPACE=1",
    "pals": "PALS_RANKID={0} PALS_APID=a-1 PMI_RANK={0} PMI_SIZE=2",
    "pals with pmix": "PALS_RANKID={0} PALS_APID=a-1 PMIX_RANK={0} PMIX_NAMESPACE=a HEDDLE_WORLD_SIZE=2",
    "described": "OUR_RANK={0} HEDDLE_RANK_VARIABLE=OUR_RANK HEDDLE_WORLD_SIZE=2 HEDDLE_JOB=9",
    "pmix": "PMIX_RANK={0} PMIX_NAMESPACE=job@1"}


@pytest.mark.parametrize("step", ["-5", "4294967291"])
def test_a_batch_script_is_no_rank(step):
    script = {"SLURM_PROCID": "0", "SLURM_JOB_ID": "7", "SLURM_STEP_ID": step}
    assert "exit 0" in execute(HEDDLE, "run", "true", env=script).stderr
    assert os.listdir() == ["true.heddle"]


def test_an_unknown_launcher_gets_a_notice_that_says_what_to_set():
    """MPICH still finds its launcher through PMI_FD and the rank, which heddle is not shown."""
    hiding = 'r=$PMI_RANK s=$PMI_SIZE; unset PMI_RANK PMI_SIZE; exec "$0" run -q -o $r.heddle "$1" "$r" "$s"'
    execute(*MPICH.launcher(2), "sh", "-c", hiding, HEDDLE, MPICH.build("run/programs/late_rank.c"))
    for rank in "01":
        [notice] = report(f"{rank}.heddle")["notices"]
        assert "HEDDLE_RANK_VARIABLE" in notice


@pytest.mark.parametrize("launcher", LAUNCHERS)
def test_ranks_come_from_the_launchers_variables(launcher):
    """Each rank has a parent of its own, as on two hosts."""
    for rank in "10":
        execute("sh", "-c", '"$@"; exit', "sh", "env", *LAUNCHERS[launcher].format(rank).split(),
                HEDDLE, "run", "-q", "-o", "job.heddle", build("run/programs/ends.c"), "exits", 0)
    assert launcher == "pmix" or os.listdir() == ["job.heddle"]
    assert report("job.heddle")["ranks"] == 2
    for rank in "01":
        assert seconds_under(folded("job.heddle", "--ranks", rank), "before_the_end") > 0.12
