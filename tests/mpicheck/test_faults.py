"""Each fault is named with its line, and its correct twin passes in silence."""

import pytest

from mpicheck.twins import check, check_fortran, check_twins, marks
from support.harness import HEDDLE, MPICH, OPEN_MPI, each_mpi, execute, heddle, report
from support.marks import line_finder, line_in

line_of = line_finder("mpicheck/programs")


def twins(mpi):
    """A call through a pointer that ends in a tail call would leave no line."""
    return mpi.build("mpicheck/programs/twins.c", "-fno-optimize-sibling-calls")


def check_ending(mpi, case, rule, ranks=1, options=()):
    program = mpi.build("mpicheck/programs/endings.c")
    findings, result = check(*mpi.launcher(ranks), program, case, options=options, status=None)
    assert findings and {each["rule"] for each in findings} == {rule}
    assert {(case, line_in(each, "endings.c")) for each in findings} <= marks("endings.c")
    return result


@each_mpi
def test_faults_that_mpi_survives(mpi):
    findings = check_twins(mpi, twins(mpi), "twins.c")
    first, = (each for each in findings if "of 5 MPI_FLOAT" in each["message"])
    assert first["ranks"] == "1" and "3 MPI_INT" in first["message"]
    sender, = first["related"]
    assert (sender["ranks"], line_in(sender, "twins.c")) == ("0", line_of("twins.c", "the first send"))
    assert [each["ranks"] for each in findings if each["rule"] == "never-received"] == ["0"]


@each_mpi
def test_fortran(mpi):
    program = check_fortran(mpi)
    finding, = check(program, "early", status=None)[0]
    assert (finding["rule"], line_in(finding, "twins.F90")) == ("before-init", line_of("twins.F90", "early"))


@each_mpi
def test_a_long_message_is_named_and_mpi_still_ends_the_job(mpi):
    result = check_ending(mpi, "long", "truncation", ranks=2)
    assert result.returncode != 0 and "sum" not in result.stdout


@pytest.mark.parametrize("case, rule", [("early", "before-init"), ("late", "after-finalize"),
                                        ("twice", "init-twice"), ("unfinished", "no-finalize")])
def test_the_phases_of_mpi(case, rule):
    check_ending(MPICH, case, rule)


def test_an_invalid_call_ends_the_job_as_it_would_have():
    """With no launcher, which may lose the last words of a rank."""
    program = MPICH.build("mpicheck/programs/endings.c")
    bare = execute(program, "null", status=None)
    (finding,), result = check(program, "null", status=bare.returncode)
    assert finding["rule"] == "invalid-argument"
    assert ("null", line_in(finding, "endings.c")) in marks("endings.c")
    assert bare.returncode != 0 and all("Null buffer pointer" in each.stderr for each in (bare, result))


def test_crossed_collectives_are_named_before_they_hang():
    result = check_ending(MPICH, "order", "collective-order", ranks=2, options=["--hang-after", "300ms"])
    assert result.returncode == 124


@pytest.mark.parametrize("mpi, mode", [(MPICH, "plain"), (OPEN_MPI, "threads")], ids=str)
def test_tangled_traffic_keeps_its_result(mpi, mode):
    command = [*mpi.launcher(3), mpi.build("mpicheck/programs/shuffle.c"), mode]
    findings, result = check(*command)
    assert findings == [] and result.stdout == execute(*command).stdout != ""
    assert "sent messages of its own" in result.stderr


@pytest.mark.parametrize("without", [0, 1])
def test_it_refuses_where_a_rank_lacks_it(without):
    program = MPICH.build("mpicheck/programs/endings.c")
    ranks = [[program], [program]]
    ranks[without] = ["env", "-u", "HEDDLE_CHECK", program]
    findings, result = check(*MPICH.launcher(1), *ranks[0], ":", "-n", "1", *ranks[1])
    assert findings == [] and result.stdout == "sum 1\n" * 2
    assert "not all ranks have the check" in result.stderr and "messages of its own" not in result.stderr


def test_behind_the_launcher():
    program = twins(MPICH)
    execute(*MPICH.launcher(2), HEDDLE, "run", "-q", "-o", "job.heddle", "--check", "mpi", program, "wrong")
    text = heddle("report", "job.heddle", "--view", "findings").stdout
    assert "only because MPI buffers it" in text and "never received" in text


def test_layouts_cover_the_bytes_that_mpi_moves():
    """The check `handle` notices a changed byte of a send buffer just if the layout covers it."""
    changed = heddle("run", "-q", "-o", "job.heddle", "--check", "handle", MPICH.build("mpicheck/programs/layouts.c"))
    finding, = (each for each in report("job.heddle")["findings"] if each["kind"] == "handle-misuse")
    assert finding["count"] == int(changed.stdout) > 1000
    assert "MPI_Waitall" not in str(finding)


def test_heap_blocks_windows_and_threads():
    program = MPICH.build("mpicheck/programs/alone.c")
    assert check(program, options=["--check", "mem"])[0] == []
    findings, _ = check(program, "wrong", options=["--check", "mem"], status=None)
    assert {(each["rule"], line_in(each, "alone.c")) for each in findings} == marks("alone.c")
