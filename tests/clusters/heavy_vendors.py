"""Intel MPI, MVAPICH, Intel's Fortran runtime, a recent oneTBB and RHEL 9's gdb, from conda-forge."""

import os

import pytest

from clusters.jobs import HANDLES_END, check_interrupted
from debug.debugging import batch, steps, values
from faults import test_hangs, test_ranks
from faults.fault_tools import faults, run
from mpi import test_jobs, test_profile
from mpi.checks import totals
from mpicheck.twins import check
from support.conda import conda_prefix
from support.conda_mpi import INTEL_MPI, MVAPICH
from support.harness import HEDDLE, MPICH, build, execute, report
from support.hosts import FIRST, SECOND, remote_shell
from support.slurm import private_network

each_vendor = pytest.mark.parametrize("mpi", [INTEL_MPI, MVAPICH], ids=str)


@pytest.fixture
def network(monkeypatch):
    """These MPIs choose among the interfaces for themselves. Over UCX, MVAPICH 4.1 often hangs across hosts, also bare."""
    for variable, value in {"MPIR_CVAR_CH4_NETMOD": "ofi", "FI_PROVIDER": "tcp", "FI_TCP_IFACE": "lo"}.items():
        monkeypatch.setenv(variable, value)
    assert INTEL_MPI.prefix and MVAPICH.prefix
    with private_network():
        yield


@pytest.mark.usefixtures("network")
@each_vendor
def test_counts_are_exact(mpi):
    test_profile.check_bytes_and_peers(mpi)


@pytest.mark.usefixtures("network")
@pytest.mark.parametrize("mpi, name, version", [(INTEL_MPI, "Intel MPI", "2021.17"), (MVAPICH, "MVAPICH", "4.1")], ids=str)
def test_each_side_of_the_launcher_on_two_hosts(mpi, name, version):
    shell = ["-bootstrap", "ssh", "-bootstrap-exec"] if mpi is INTEL_MPI else ["-launcher", "ssh", "-launcher-exec"]
    launcher = [*mpi.launcher(2), "-iface", "lo", *shell, remote_shell(), "-ppn", 1, "-hosts", f"{FIRST},{SECOND}"]
    test_jobs.check_two_hosts(mpi, launcher)
    execute(*launcher, HEDDLE, "run", "-o", "inside.heddle", mpi.build("mpi/programs/ring.c"))
    data = report("inside.heddle")
    assert (data["ranks"], data["notices"], totals(data)["MPI_Isend"]) == (2, [], 20)
    assert data["mpi"]["implementation"] == name and data["mpi"]["version"].startswith(version)
    assert not [name for name in os.listdir() if name.endswith(".parts")]


@pytest.mark.usefixtures("network")
@each_vendor
def test_a_crash(mpi, monkeypatch):
    monkeypatch.setenv("MEET", "1")
    test_ranks.test_crash(mpi, "null", "null pointer")


@pytest.mark.usefixtures("network")
@each_vendor
def test_a_deadlock(mpi):
    test_hangs.check_stuck(mpi, "skip")


@pytest.mark.usefixtures("network")
@each_vendor
def test_correct_traffic_passes_the_check(mpi):
    assert check(*mpi.launcher(3), mpi.build("mpi/programs/traffic.c"))[0] == []


def test_intel_fortrans_answer_to_sigterm_is_no_crash():
    libraries = conda_prefix("intel-fortran", "intel-fortran-rt") / "lib"
    program = MPICH.build(HANDLES_END, "-DINTEL_FORTRAN", str(libraries / "libifcore.so.5"), f"-Wl,-rpath,{libraries}")
    assert "forrtl: error (78)" in run(*MPICH.launcher(2), program, "runtime").stderr
    [ended] = faults()
    check_interrupted(ended)


def test_onetbb_gives_inline_code_the_programs_own_task():
    prefix = conda_prefix("tbb2023", "tbb-devel=2023")
    program = build("clusters/programs/transfer.cpp", f"-I{prefix / 'include'}", f"-L{prefix / 'lib'}", "-ltbb",
                    f"-Wl,-rpath,{prefix / 'lib'}", cc="g++")
    assert run(program, status=0).stdout == execute(program).stdout == "inner\nlast\n"


def test_start_with_gdb_10():
    gdb = conda_prefix("gdb10", "gdb=10") / "bin/gdb"
    output = batch(["start", "print argc", "quit"], *MPICH.launcher(2), steps(), options=["--gdb", gdb]).stdout
    assert values(output) == [("0-1", "1")]
