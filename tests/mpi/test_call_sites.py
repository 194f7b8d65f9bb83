"""A PMPI tool sees the callers that it sees without heddle, and the profile sees the program's calls."""

from pathlib import Path

import pytest

from mpi.checks import calls_at, line_of, run_ring, tools, totals
from support.harness import MPICH, OPEN_MPI, each_mpi, execute, report

RING = "mpi/programs/ring.c"
FORTRAN_RING = ["mpi/programs/ring.F90", "-DMPIF", "-fallow-argument-mismatch", "-w"]


def site_tool(mpi, *flags):
    return mpi.build("mpi/programs/site_tool.c", "-shared", "-fPIC", *flags, name="libsites.so")


def sites(result):
    return [line for line in result.stdout.splitlines() if line.startswith("site ")]


def check(mpi, way, tool, source, *flags, **how):
    """Runs the ring with the tool, bare and under heddle, and returns the profile."""
    program = mpi.build(source, *(["-Wl,--no-as-needed", tool] if way == "linked" else []), *flags, **how)
    preload = [] if way == "linked" else ["sh", "-c", f'LD_PRELOAD="$LD_PRELOAD {tool}" exec "$0"']
    bare = sites(execute(*mpi.launcher(2), *preload, program))
    recording, result = run_ring(mpi, *([] if way == "named" else preload), program,
                                 options=tools(tool) if way == "named" else [])
    assert len(bare) >= 10 and sites(result) == bare
    data = report(recording)
    name = source.rpartition("/")[2]
    assert calls_at(data, name, line_of(name, "send")) == [("MPI_Isend", 20, 160)]
    counts = totals(data)
    assert (counts["MPI_Recv"], counts["MPI_Wait"], counts["MPI_Comm_rank"]) == (20, 20, 2)
    assert not {"MPI_Barrier", "MPI_Irecv"} & set(counts)
    return data


@each_mpi
@pytest.mark.parametrize("way", ["linked", "preloaded", "named"])
def test_from_c(mpi, way):
    check(mpi, way, site_tool(mpi), RING)


@pytest.mark.parametrize("way", ["linked", "named"])
def test_from_a_fortran_binding(way):
    check(MPICH, way, site_tool(MPICH), *FORTRAN_RING, wrapper="mpifort")


@pytest.mark.parametrize("mpi, way", [(MPICH, "linked"), (OPEN_MPI, "preloaded")], ids=str)
def test_a_fortran_wrapper(mpi, way):
    data = check(mpi, way, site_tool(mpi, "-DFORTRAN", "-Wl,--allow-shlib-undefined"), *FORTRAN_RING,
                 wrapper="mpifort")
    assert totals(data)["MPI_Comm_get_attr"] == 2


@pytest.mark.parametrize("options", [["--check", "mpi,handle"], ["--hang-after", "20s", "--log"]], ids=" ".join)
def test_a_linked_tool_misleads_no_check(options):
    recording, _ = run_ring(MPICH, MPICH.build(RING, "-Wl,--no-as-needed", site_tool(MPICH)), options=options)
    data = report(recording)
    assert totals(data)["MPI_Recv"] == 20 and not [each for each in data["findings"] if "rule" in each]


@each_mpi
@pytest.mark.parametrize("way", ["linked", "named"])
def test_a_tools_own_changed_and_kept_calls_alter_no_figure(mpi, way):
    source = "mpi/programs/busy_tool.c"
    tool = mpi.build(source, "-shared", "-fPIC", name="libbusy.so")
    program = mpi.build(source, "-DPROGRAM", *(["-Wl,--no-as-needed", tool] if way == "linked" else []))
    recording, result = run_ring(mpi, program, options=tools(tool) if way == "named" else [])
    assert [line.split()[2] for line in sites(result)] == [Path(program).name] * 24
    data = report(recording)
    sizes = {"MPI_Barrier": 0, "MPI_Bcast": 4000, "MPI_Irecv": 400, "MPI_Send": 400, "MPI_Wait": 0,
             "MPI_Allreduce": 40, "MPI_Allgather": 20}
    counts, volumes = totals(data), totals(data, "bytes")
    assert {name: (counts[name], volumes[name]) for name in sizes} == {
        name: (8, 8 * size) for name, size in sizes.items()}
