"""`heddle run` in batch scripts of a real Slurm."""

import shlex
from pathlib import Path

from stacks.jobs import HANG
from support.harness import HEDDLE, MPICH, execute, folded, report, seconds_under
from support.slurm import jobs_left, slurm  # noqa: F401
from support.waiting import wait_until

RUN = f"{shlex.quote(str(HEDDLE))} run"
SRUN = "srun --mpi=pmi2"


def submit(script, *options):
    return execute("sbatch", "--parsable", "--time=2", *options, input=f"#!/bin/sh -e\n{script}\n").stdout.strip()


def uneven():
    return shlex.quote(str(MPICH.build("run/programs/uneven.c")))


def check_whole(recording, ranks):
    data = report(recording)
    assert (data["ranks"], data["exit"], data["notices"]) == (ranks, 0, [])
    assert sum(call["count"] for call in data["mpi"]["calls"] if call["function"] == "MPI_Barrier") == 2 * ranks
    for rank in range(ranks):
        assert seconds_under(folded(recording, "--ranks", rank), "main", "compute") > 0.1


def test_either_side_of_srun(slurm):
    submit(f"{SRUN} {RUN} -o inside.heddle {uneven()}\n{RUN} -o outside.heddle {SRUN} {uneven()}",
           "--nodes=2", "--ntasks=4", "--output=log")
    wait_until(lambda: not jobs_left())
    log = Path("log").read_text()
    assert (log.count("done\n"), log.count("Where the time went")) == (2, 2)
    assert not list(Path().glob("*.parts"))
    check_whole("inside.heddle", 4)
    check_whole("outside.heddle", 4)


def test_a_job_that_exports_nothing(slurm):
    submit(f"export SLURM_EXPORT_ENV=NONE\n{RUN} -o job.heddle {SRUN} {uneven()}", "--nodes=2", "--ntasks=2", "--output=log")
    wait_until(lambda: not jobs_left())
    check_whole("job.heddle", 2)


def test_merging_over_mpi(slurm):
    Path("kept").mkdir()
    script = shlex.quote(f"{SRUN} {uneven()}; cp -r job.heddle job.heddle.parts kept")
    submit(f"{RUN} -q -o job.heddle sh -c {script}\n{SRUN} {shlex.quote(str(HEDDLE))} merge kept/job.heddle",
           "--nodes=2", "--ntasks=4", "--output=log")
    wait_until(lambda: not jobs_left())
    assert "alone" not in Path("log").read_text() and not Path("kept/job.heddle.parts").exists()
    assert folded("kept/job.heddle") == folded("job.heddle")


def test_the_jobs_of_an_array_do_not_collide(slurm):
    submit(f"{SRUN} {RUN} {uneven()}\n{RUN} {SRUN} {uneven()}", "--ntasks=2", "--array=1-4")
    wait_until(lambda: not jobs_left())
    recordings = list(Path().glob("uneven*"))
    assert len(recordings) == 8
    for recording in recordings:
        check_whole(recording, 2)


def test_a_job_that_hits_its_time_limit(slurm):
    """Slurm counts limits in minutes, so the test moves the end forward."""
    stuck = shlex.quote(str(MPICH.build(HANG)))
    jobs = [submit(script, "--ntasks=4", f"--output={name}.log") for name, script in [
        ("inside", f"{SRUN} {RUN} -o inside.heddle {stuck}"),
        ("outside", f"{RUN} -o outside.heddle {SRUN} {stuck}")]]
    wait_until(lambda: execute("squeue", "--steps", "--noheader", "--format=%j").stdout.count("\n") == 4)
    for job in jobs:
        execute("scontrol", "update", f"JobId={job}", "EndTime=now+5")
    wait_until(lambda: not jobs_left(), seconds=120)
    for name in ("inside", "outside"):
        assert "DUE TO TIME LIMIT" in Path(f"{name}.log").read_text()
        data = report(f"{name}.heddle")
        assert data["ranks"] == 4
        assert [finding["kind"] for finding in data["findings"]] == ["interrupted"]
        for rank in range(4):
            assert seconds_under(folded(f"{name}.heddle", "--ranks", rank), "main") > 1
