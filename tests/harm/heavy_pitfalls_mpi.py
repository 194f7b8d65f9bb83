"""The known ways in which a profiler breaks an MPI job or misleads, one class for each.

Open MPI takes seconds to start, so it runs only where the two MPIs take different paths in heddle.
"""

import os

import pytest

from handles import cases
from harm.strict import RECORDING, STRICT, as_bare, assert_took, strictly
from mpi.checks import calls_at, line_of, totals
from mpi.test_profile import FORTRAN_COUNTS, RING, check_ring
from stacks.jobs import HANG, finish, job, stacks
from support.harness import HEDDLE, MPICH, OPEN_MPI, TESTS, each_mpi, execute, report


def shapes(mpi):
    return mpi.build("harm/programs/shapes.c", "-fPIE", "-pie")


class TestEmptyRecording:
    @pytest.mark.parametrize("mpi, scenario", [
        (MPICH, "aborts"), (OPEN_MPI, "aborts"), (MPICH, "never_finalizes")], ids=str)
    def test_ending(self, mpi, scenario):
        # A launcher's status depends on which end it sees first, so a lone process is compared.
        if mpi is MPICH:
            strictly(shapes(mpi), scenario, status=execute(shapes(mpi), scenario, status=None).returncode)
        assert strictly(*mpi.launcher(2), shapes(mpi), scenario, status=None).returncode != 124
        assert_took(0.2, "measured")


class TestOneCallSiteShownAsMany:
    def test_a_position_independent_program_on_8_ranks(self):
        as_bare(*MPICH.launcher(8), shapes(MPICH), "one_site")
        data = report(RECORDING, "--view", "tree", "--metric", "cpu")
        assert [(call["ranks"], call["count"]) for call in data["mpi"]["calls"]
                if call["function"] == "MPI_Barrier"] == [("0-7", 8)]
        assert [node["seconds"] for node in data["tree"] if node["function"] == "measured"] == [
            pytest.approx(0.8, rel=0.15)]


class TestFortranCallsMissedOrDoubled:
    def test_c(self):
        assert as_bare(*MPICH.launcher(2), MPICH.build("mpi/programs/ring.c")) == "sum 19\n"
        check_ring(report(RECORDING), "ring.c")

    @each_mpi
    @pytest.mark.parametrize("binding", ["MPIF", "MODULE", "F08"])
    def test_fortran(self, mpi, binding):
        program = mpi.build("mpi/programs/ring.F90", f"-D{binding}", "-fallow-argument-mismatch", "-w",
                            wrapper="mpifort")
        assert as_bare(*mpi.launcher(2), program) == "sum 19\n"
        data = report(RECORDING)
        check_ring(data, "ring.F90")
        assert totals(data) == FORTRAN_COUNTS
        assert calls_at(data, "ring.F90", line_of("ring.F90", "bottom")) == [("MPI_Bcast", 2, 8)]


class TestUnusualShape:
    @each_mpi
    def test_no_launcher(self, mpi):
        assert as_bare(mpi.build("mpi/programs/ring.c")) == "sum 9\n"
        assert totals(report(RECORDING))["MPI_Isend"] == 10

    def test_mpi4py(self):
        if execute("/usr/bin/python3", "-c", "import mpi4py", status=None).returncode:
            pytest.skip("needs mpi4py, from python3-mpi4py")
        as_bare(*OPEN_MPI.launcher(2), "/usr/bin/python3", TESTS / "mpi/programs/ring.py")
        data = report(RECORDING)
        for call in data["mpi"]["calls"]:
            call["function"] = call["function"].removesuffix("_c")  # mpi4py 4 uses the large counts
        for mark, call in RING.items():
            assert call in calls_at(data, "ring.py", line_of("ring.py", mark))

    @pytest.mark.parametrize("unmeasured", [None, 0, 1])
    def test_two_programs_and_an_intercommunicator(self, unmeasured):
        sides = [[*["env", "-u", "LD_PRELOAD"] * (side == unmeasured), shapes(MPICH), "coupled", side]
                 for side in (0, 1)]
        assert as_bare(*MPICH.launcher(2), *sides[0], ":", "-n", 2, *sides[1]) == "sum 5\n"
        sources = [rank for rank in range(4) if rank // 2 != unmeasured]
        assert [(pair["source"], pair["dest"], pair["bytes"])
                for pair in report(RECORDING, "--view", "mpi")["mpi"]["matrix"]] == [
                    (rank, (rank + 2) % 4, 4) for rank in sources]

    def test_files_past_4_gibibytes(self):
        os.symlink("/dev/null", "sink")
        as_bare(*MPICH.launcher(1), shapes(MPICH), "writes_much")
        assert totals(report(RECORDING), "bytes")["MPI_File_write_at"] == 5 << 30


class TestFalseAlarms:
    @each_mpi
    def test_derived_types_in_persistent_requests_with_wildcards(self, mpi):
        as_bare(*mpi.launcher(2), shapes(mpi), "all_correct")
        assert {"mpi", "handle"} <= set(report(RECORDING)["checks"]["ran"])

    def test_the_correct_twins_of_every_mismatch(self):
        as_bare(*MPICH.launcher(2), MPICH.build("mpicheck/programs/twins.c", "-fno-optimize-sibling-calls"))

    @each_mpi
    def test_the_correct_twins_of_every_misused_handle(self, mpi):
        as_bare(*mpi.launcher(2), cases.build_c(mpi), "right", *cases.survivable(cases.C),
                *cases.fatal(cases.C))

    def test_every_kind_of_call(self):
        """It also reads and writes a file at offsets past 4 GiB."""
        as_bare(*MPICH.launcher(3), MPICH.build("mpi/programs/traffic.c"))


class TestAttachWearsTheJobOut:
    @pytest.mark.usefixtures("spinning_mpi")
    def test_200_snapshots(self):
        with job(HEDDLE, "run", "-q", "-o", RECORDING, *STRICT, *MPICH.launcher(4),
                 MPICH.build(HANG), ranks=4) as process:
            assert stacks(process.pid, "--repeat", "200", "--interval", "0", timeout=110)["problems"] == []
            assert finish(process) == "sum 103\n"
        assert totals(report(RECORDING))["MPI_Allreduce"] == 4
