"""Crashes, kills and interruptions of MPI jobs."""

import signal
import subprocess

import pytest

from faults.fault_tools import RECORDING, faults, job, line_of, on_far_hosts, ranks_at, run, started
from support.harness import HEDDLE, MPICH, OPEN_MPI, each_mpi, execute, unavailable
from support.marks import lines_in


@pytest.fixture(autouse=True)
def others_arrive_first(monkeypatch):
    monkeypatch.setenv("MEET", "1")


def blames_rank_2(mark, words):
    [crash] = faults()
    assert (crash["kind"], crash["ranks"]) == ("crash", "2") and words in crash["message"]
    assert line_of("job.c", mark) in lines_in(crash, "job.c")[:2]
    return crash


@each_mpi
@pytest.mark.parametrize("way, words", [
    ("null", "null pointer"), ("overflow", "stack overflow"), ("abort", "called abort"),
    ("mpi-abort", "MPI_Abort with code 3")])
def test_crash(mpi, way, words):
    assert run(*mpi.launcher(4), job(mpi), way).returncode != 0
    crash = blames_rank_2(way, words)
    [calls] = [entry for entry in crash["related"] if entry["message"] == "latest MPI calls"]
    assert [frame["function"] for frame in calls["stack"]][:2] == [
        "MPI_Sendrecv_replace to 3, tag 7", "MPI_Barrier"]
    assert ranks_at(crash, "allreduce") == {0, 1, 3}


def test_a_fatal_error_of_mpich():
    assert run(*MPICH.launcher(4), job(MPICH), "bad-rank").returncode != 0
    crash = blames_rank_2("bad-rank", "MPI ended it for an error in MPI_Send")
    assert ranks_at(crash, "allreduce") == {0, 1, 3}


@pytest.mark.parametrize("way", ["returns", "jumps"])
def test_an_error_that_the_program_handles_is_no_crash(way):
    result = run(*MPICH.launcher(2), MPICH.build("faults/programs/handles_errors.c"), way, status=5)
    assert result.stdout == 2 * "handled\n" and faults() == []


@pytest.mark.usefixtures("default_mpi")
@pytest.mark.parametrize("mpi", [pytest.param(MPICH, marks=pytest.mark.timed), OPEN_MPI], ids=str)
def test_killed_rank(mpi):
    """Hydra kills the rest within milliseconds, so heddle's watcher needs a processor at once."""
    if mpi is MPICH and execute("chrt", "-f", "1", "true", status=None).returncode != 0:
        unavailable("real-time priority, to be sure of looking before Hydra kills the rest")
    run(*mpi.launcher(4), job(mpi), "kill")
    crash = blames_rank_2("kill", "killed by SIGKILL")
    assert "MB of memory" in crash["message"] and ranks_at(crash, "allreduce") == {0, 1, 3}


@pytest.mark.parametrize("way, words", [("null", "null pointer"), ("kill", "SIGKILL")])
def test_a_heddle_for_each_rank_reports_before_the_job_ends(way, words):
    result = execute(*MPICH.launcher(4), HEDDLE, "run", "-o", RECORDING, job(MPICH), way, status=None)
    assert "Crash of rank 2" in result.stderr
    assert ranks_at(blames_rank_2(way, words), "allreduce") == {0, 1, 3}


def test_across_hosts():
    run(*on_far_hosts(MPICH), job(MPICH), "null")
    assert ranks_at(blames_rank_2("null", "null pointer"), "allreduce") == {0, 1, 3}


@pytest.mark.usefixtures("default_mpi", "spinning_mpi")
@each_mpi
@pytest.mark.parametrize("sent", [signal.SIGTERM, signal.SIGINT], ids=["term", "int"])
def test_where_ranks_were_at_a_signal(mpi, sent):
    with started(*mpi.launcher(4), job(mpi), "ready", stdout=subprocess.PIPE) as process:
        assert process.stdout.readline() == "ready\n"
        process.send_signal(sent)
        process.communicate(timeout=60)
    [ended] = faults()
    assert ended["kind"] == "interrupted"
    assert any(entry["ranks"] == "2" and lines_in(entry, "job.c") for entry in ended["related"])
    assert ranks_at(ended, "allreduce") == {0, 1, 3}
