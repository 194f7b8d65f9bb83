"""The cause of a hang or a death, where that is not the place at which things stopped."""

import signal
import subprocess
import time

import pytest

from faults import causes
from faults.causes import HANGS, SOON, check_twin
from faults.fault_tools import RECORDING, faults, line_of, run, started
from support.harness import MPICH, each_mpi, report
from support.marks import line_in


@pytest.mark.parametrize("way", HANGS)
def test_hang_outside_mpi(way):
    causes.check_hang(way)
    check_twin(causes.outside_mpi(), way, "twin", options=SOON)


@pytest.mark.parametrize("way", ["section", "openmp_locks"])
def test_locks_of_libomp(way):
    causes.check_hang(way, "clang")


@pytest.mark.parametrize("way", ["files", "sockets", "connections", "threads", "communicators"])
def test_what_ran_out(way):
    causes.check_shortage(way)
    check_twin(*causes.leaking(way), "twin")


def test_the_refusal_of_another_process_explains_no_crash():
    run(*causes.leaking("files")[:-1], "another")
    [crash] = faults()
    assert (crash["cause"], line_in(crash, "runs_out.c")) == ("signal", line_of("runs_out.c", "unrelated"))


def test_a_check_reports_its_leak_without_mpi_finalize():
    causes.check_shortage("communicators", options=["--check", "handle"])
    [leak] = (finding for finding in report(RECORDING)["findings"] if finding["kind"] == "handle-leak")
    assert line_in(leak, "runs_out.c") == line_of("runs_out.c", "communicator")


@each_mpi
@pytest.mark.parametrize("way", ["stop", "error", "eof"])
def test_fortran_leaves_on_one_rank(mpi, way):
    causes.check_stop(mpi, way)


@pytest.mark.parametrize("side, size", [(1100, "9.68 MB"), (6000, "288 MB"), (40000, "12.8 GB")])
def test_overflow_of_any_size(side, size):
    causes.check_overflow("first", side, size)


def test_the_setting_cures_an_overflow_in_openmp():
    finding = causes.check_overflow("worker", 6000, "288 MB")
    check_twin(*causes.leaving(MPICH), "worker", 6000, env=finding["settings"])


@pytest.mark.parametrize("way", ["kill", "segv", "executor"])
def test_a_lost_worker_leads(way):
    causes.check_pool(way)


def test_a_helper_that_the_job_killed_is_no_cause():
    run(*causes.pool("dismissed"), status=1)
    [crash] = faults()
    assert (crash["cause"], line_in(crash, "lost_worker.py")) == ("exception", line_of("lost_worker.py", "raise"))


def test_the_kill_of_a_group_explains_no_later_death():
    script = ("import os, subprocess, time; child = subprocess.Popen(['sleep', '60'], start_new_session=True);"
              "os.killpg(child.pid, 9); child.wait(); open('ready.0', 'w').write(str(os.getpid())); time.sleep(60)")
    causes.check_killed_rank(causes.PYTHON, "-c", script, ranks=1, victim=0)
    assert "not known who killed it" in faults()[0]["message"]


@each_mpi
def test_a_rank_that_is_killed_from_outside(mpi):
    causes.check_killed_rank(*mpi.launcher(3), causes.limited(mpi))


def at_time_limit(way):
    """The limit is long enough for a rest to count, however slowly the job has started."""
    start = time.monotonic()
    with started("-q", *MPICH.launcher(2), causes.limited(MPICH), way, stdout=subprocess.DEVNULL) as process:
        causes.pid_of_rank(1)
        time.sleep(2 + (time.monotonic() - start) / 4)
        process.send_signal(signal.SIGTERM)
        process.wait(60)
    return report(RECORDING)["findings"]


def test_a_time_limit_says_since_when_the_job_was_stuck():
    [finding] = at_time_limit("stuck")
    assert (finding["kind"], finding["cause"]) == ("interrupted", "stuck") and "stuck since" in finding["message"]


def test_a_time_limit_does_not_deny_that_a_rank_computed():
    assert "some waited in MPI while others computed" in at_time_limit("endless")[0]["message"]


@pytest.mark.timed
def test_a_job_that_advanced_until_its_limit_gets_advice():
    ending, advice = at_time_limit("run")
    assert (ending["kind"], ending["cause"]) == ("interrupted", "advancing")
    assert (advice["kind"], advice["ranks"], line_in(advice, "limited.c")) == ("imbalance", "1", line_of("limited.c", "solve"))
