"""What vendors' runtimes do, by stand-ins. heavy_vendors.py has the real ones."""

import pytest

from clusters.jobs import HANDLES_END, check_interrupted
from faults.fault_tools import faults, run
from support.harness import MPICH, OPEN_MPI, build, execute
from support.marks import line_of, lines_in


@pytest.mark.parametrize("flags", [[], ["-fopenmp"]], ids=["alone", "before libgomp"])
def test_a_library_with_only_the_locks_of_openmp(flags):
    stubs = build("clusters/programs/lock_stubs.c", "-DLIBRARY", "-shared", "-fPIC", name="libstubs.so")
    program = build("clusters/programs/lock_stubs.c", str(stubs), *flags)
    assert run(program, status=0).stdout == execute(program).stdout == "set stub\nunset stub\n"


@pytest.mark.parametrize("mpi, way", [(MPICH, "exit"), (OPEN_MPI, "exit"), (MPICH, "abort"), (MPICH, "mpi-abort")], ids=str)
def test_a_handler_of_sigterm_that_ends_the_rank_is_no_crash(mpi, way):
    assert run(*mpi.launcher(2), mpi.build(HANDLES_END), way).returncode not in (0, 124)
    [ended] = faults()
    check_interrupted(ended)


def test_leaving_after_the_handler_has_returned_is_a_crash():
    run(*MPICH.launcher(2), MPICH.build(HANDLES_END), "returns")
    [crash] = faults()
    assert crash["kind"] == "crash" and line_of(HANDLES_END, "deserts") in lines_in(crash, HANDLES_END)
