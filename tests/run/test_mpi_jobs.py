"""`heddle run` on either side of a real launcher leaves one recording."""

import os
import signal
import sqlite3

import pytest

from support.harness import HEDDLE, build, each_mpi, execute, folded, report, seconds_under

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


@pytest.mark.parametrize("variables", [
    lambda rank: {"SLURM_PROCID": rank, "SLURM_STEP_NUM_TASKS": "2", "SLURM_JOB_ID": "7", "SLURM_STEP_ID": "0"},
    lambda rank: {"PMIX_RANK": rank, "PMIX_NAMESPACE": "job@1"}], ids=["slurm", "pmix"])
def test_ranks_come_from_the_launchers_variables(variables):
    for rank in "10":
        execute(HEDDLE, "run", "-q", "-o", "job.heddle", build("run/programs/ends.c"), "exits", 0,
                env=variables(rank))
    assert report("job.heddle")["ranks"] == 2
    for rank in "01":
        assert seconds_under(folded("job.heddle", "--ranks", rank), "before_the_end") > 0.12
