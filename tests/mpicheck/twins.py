"""What the tests of the check `mpi` share."""

from pathlib import Path

from support.harness import heddle, report
from support.marks import line_in, tags


def marks(source):
    return tags(f"mpicheck/programs/{source}")


def check(*command, options=(), status=0):
    """The check's findings, and the result of the run."""
    Path("job.heddle").unlink(missing_ok=True)
    result = heddle("run", "-o", "job.heddle", "--check", "mpi", *options, "--", *command,
                    status=status)
    return [each for each in report("job.heddle")["findings"] if each["kind"] == "mpi-mismatch"], result


def check_twins(mpi, program, source):
    """Returns the findings of the wrong twin."""
    assert check(*mpi.launcher(2), program)[0] == []
    findings, _ = check(*mpi.launcher(2), program, "wrong")
    found = {(each["rule"], line_in(each, source)) for each in findings}
    assert found == marks(source), f"missed {marks(source) - found}, unmarked {found - marks(source)}"
    return findings


def check_fortran(mpi, *flags):
    program = mpi.build("mpicheck/programs/twins.F90", "-fallow-argument-mismatch",
                        "-ffree-line-length-none", "-w", *flags, wrapper="mpifort")
    check_twins(mpi, program, "twins.F90")
    return program
