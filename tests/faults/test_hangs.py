"""--hang-after: deadlocks that are proved, hangs that are named, and slow jobs left alone."""

import signal
from pathlib import Path

import pytest

from faults.fault_tools import RECORDING, faults, job, line_of, on_far_hosts, ranks_at, run, started
from support.harness import HEDDLE, MPICH, build, each_mpi, execute, report
from support.marks import lines_in
from support.waiting import wait_until

WATCH = ["--hang-after", "300ms"]
STUCK = {
    "skip": ("deadlock", "2", "skip", "rank 2 never entered collective 2, MPI_Allreduce"),
    "cycle": ("deadlock", "0-2", "cycle", "ranks 0-2 send in a cycle"),
    "tag": ("deadlock", "1", "tag", "waits for tag 77 from rank 0, but was sent tag 76"),
    "spin": ("hang", "2", "spin", "rank 2, which others wait for, is busy"),
    "finalize": ("deadlock", "2", "finalize", "never entered collective 2"),
    "mismatch": ("deadlock", "2", "mismatch", "rank 2 called MPI_Barrier but ranks 0-1,3 called"),
    "wildcard": ("deadlock", "2", None, "MPI_Recv from any rank"),
    "requests": ("deadlock", "3", "requests", "waits for tag 9 from rank 2, but was sent tag 8"),
    "split": ("deadlock", None, "allreduce", "never entered collective"),
    "poll": ("hang", "2", "spin", "rank 2, which others wait for"),
    "half-done": ("hang", "2", "spin", "rank 2, which others wait for"),
    "stop": ("hang", "2", None, "does not answer"),
}
PLAINEST = ["skip", "spin"]


def is_explained(way):
    kind, ranks, mark, words = STUCK[way]
    [finding] = faults()
    assert finding["kind"] == kind and words in finding["message"], finding["message"]
    assert ranks in (None, finding["ranks"])
    assert not (mark and ranks) or lines_in(finding, "job.c")[0] == line_of("job.c", mark)
    return finding


def check_stuck(mpi, way):
    result = run(*mpi.launcher(4), job(mpi), way, options=WATCH, status=124)
    finding = is_explained(way)
    assert finding["message"].splitlines()[0] in " ".join(result.stderr.split())
    assert way not in ("skip", "spin") or ranks_at(finding, "allreduce") == {0, 1, 3}


def check_correct(mpi, way):
    run(*mpi.launcher(4), job(mpi), way, options=["--hang-after", "0.8s"], status=0)
    assert faults() == []


@pytest.mark.usefixtures("spinning_mpi")
@each_mpi
@pytest.mark.parametrize("way", PLAINEST)
def test_stuck(mpi, way):
    check_stuck(mpi, way)


@each_mpi
def test_a_long_balanced_computation_is_no_hang(mpi):
    check_correct(mpi, "balanced")


@each_mpi
def test_threads_of_a_rank_lock_in_opposite_orders(mpi):
    program = mpi.build("faults/programs/threads.c", "-O1", "-DWITH_MPI")
    run(*mpi.launcher(2), program, "cross", options=WATCH, status=124)
    [finding] = faults()
    assert (finding["kind"], finding["ranks"]) == ("deadlock", "1")
    assert lines_in(finding, "threads.c")[0] == line_of("threads.c", "cross")


def test_collectives_that_wait_for_each_other_are_both_named():
    run(*MPICH.launcher(4), job(MPICH), "split", options=WATCH, status=124)
    message = is_explained("split")["message"]
    for words in ("MPI_COMM_WORLD", f"made at job.c:{line_of('job.c', 'made')}",
                  "rank 1 never entered", "rank 3 never entered"):
        assert words in message


def test_a_heddle_for_each_rank():
    result = execute(*MPICH.launcher(4), HEDDLE, "run", "-o", RECORDING, *WATCH, job(MPICH), "skip",
                     status=None)
    assert "Deadlock on MPI_COMM_WORLD" in result.stderr and result.returncode != 0
    assert is_explained("skip") and report(RECORDING)["exit"] == 124


def test_across_hosts_that_take_longer_to_start_than_the_limit():
    Path("slow").touch()
    run(*on_far_hosts(MPICH), job(MPICH), "skip", options=WATCH, status=124)
    assert ranks_at(is_explained("skip"), "allreduce") == {0, 1, 3}


@pytest.mark.parametrize("way, kind, mark, words", [
    ("cross", "deadlock", "cross", "each hold a mutex"),
    ("join", "deadlock", "hold", "in a join and a mutex"),
    ("twice", "deadlock", "twice", "locks a mutex that it holds"),
    ("condition", "hang", "condition", "sleeps with no time limit"),
    ("marks", "hang", "marks", "is busy")])
def test_threads(way, kind, mark, words):
    run(build("faults/programs/threads.c", "-O1"), way, options=["--hang-after", "300ms"], status=124)
    [finding] = faults()
    assert finding["kind"] == kind and words in finding["message"]
    assert lines_in(finding, "threads.c")[0] == line_of("threads.c", mark)
    assert finding["stack"][0]["function"] not in ("[idle]", "[waiting for a lock]")


def test_a_mutex_that_is_held_for_long_is_no_fault():
    run(build("faults/programs/threads.c", "-O1"), "slow", options=["--hang-after", "300ms"], status=0)
    assert faults() == []


def test_a_lone_computation_goes_on_and_is_explained_once():
    said = Path("said")
    with said.open("w") as errors, started("--hang-after", "200ms", "awk", "BEGIN { while (1); }",
                                           stderr=errors) as process:
        wait_until(lambda: "heddle_progress()" in said.read_text())
        process.terminate()
        assert process.wait(30) == -signal.SIGTERM
    assert said.read_text().count("takes for long work") == 1
