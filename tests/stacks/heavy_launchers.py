"""`heddle stacks` under MPICH 5, Open MPI 5 and Slurm. Hosts live in a private network."""

from pathlib import Path

import pytest

from stacks.jobs import (HANG, HANG_OF_4, finish, job, places, processes_of, settled,
                         stacks)
from support.conda_mpi import MPICH_5, OPEN_MPI_5, every_mpi
from support.harness import MPICH
from support.hosts import on_two_hosts, remote_shell
from support.slurm import ADDRESS, private_network, slurm  # noqa: F401


@pytest.mark.parametrize("mpi, table", [(MPICH_5, "mpir"), (OPEN_MPI_5, "pmix")], ids=str)
def test_the_launchers_table_agrees_with_proc(mpi, table):
    with job(*mpi.launcher(4), mpi.build(HANG), ranks=4) as process:
        settled(process, HANG_OF_4, "--find-by", "proc")
        for _ in range(10):
            assert places(stacks(process.pid, "--find-by", table), "hang.c") == HANG_OF_4
        assert finish(process) == "sum 103\n"


@pytest.mark.usefixtures("spinning_mpi")
@every_mpi
def test_a_job_finishes_correctly_after_200_snapshots(mpi):
    with job(*mpi.launcher(4), mpi.build(HANG), ranks=4) as process:
        assert stacks(process.pid, "--repeat", "200", "--interval", "0", timeout=110)["problems"] == []
        assert finish(process) == "sum 103\n"


def test_open_mpi_5_shows_its_pending_receive():
    with job(*OPEN_MPI_5.launcher(4), OPEN_MPI_5.build(HANG), ranks=4) as process:
        settled(process, HANG_OF_4)
        assert stacks(process.pid)["messages"] == [
            {"rank": 2, "kind": "receive", "peer": 3, "tag": 77, "bytes": 4,
             "communicator": "MPI_COMM_WORLD"}]


def check_hosts(launcher, program):
    with job(*launcher, program, ranks=4) as process:
        assert processes_of(program, process.pid) == []
        assert settled(process, HANG_OF_4)["problems"] == []
        assert "heddle remote '" in Path("calls").read_text()
        assert finish(process) == "sum 103\n"


def test_mpich_5_on_other_hosts():
    check_hosts(on_two_hosts(MPICH_5, 4), MPICH_5.build(HANG))


def test_open_mpi_5_on_other_hosts(monkeypatch):
    program = OPEN_MPI_5.build(HANG)
    monkeypatch.setenv("OWN_HOST_NAMES", "1")
    with private_network():
        check_hosts([OPEN_MPI_5.launcher(4)[0], "--allow-run-as-root", "-n", "4", "--bind-to", "none",
                     "--mca", "pml", "ob1", "--mca", "btl", "self,tcp", "--prtemca", "plm_ssh_agent",
                     remote_shell(), "--host", "192.0.2.2:2,192.0.2.3:2"], program)


@pytest.mark.parametrize("launcher", [
    ["srun", "--mpi=pmi2", "-n", "4"],
    ["salloc", "-n", "4", "mpirun.mpich", "-localhost", ADDRESS]], ids=lambda words: words[0])
def test_ranks_under_slurm_are_reached_through_srun(slurm, launcher):
    program = MPICH.build(HANG)
    with job(*launcher, program, ranks=4) as process:
        assert processes_of(program, process.pid) == []
        assert settled(process, HANG_OF_4)["problems"] == []
        assert finish(process) == "sum 103\n"
