"""Launchers of another MPI, and commands that only submit a job."""

import os
from pathlib import Path

import pytest

from placement.jobs import crowd, of_kind
from support.harness import HEDDLE, MPICH, OPEN_MPI, execute, heddle, record
from support.other_host import as_rank, line

NAMES = {MPICH: "MPICH", OPEN_MPI: "Open MPI"}


def check_names_both(launcher, library):
    [finding] = of_kind("launch")
    assert (finding["class"], finding["cause"]) == ("fault", "wrong-launcher")
    assert f"crowd uses {NAMES[library]}, but was started by the mpirun of {NAMES[launcher]}" in finding["message"]
    assert f"`mpirun.{library} -n 2 {crowd(library)}" in finding["cure"]


@pytest.mark.parametrize("launcher, library", [(OPEN_MPI, MPICH), pytest.param(MPICH, OPEN_MPI, marks=pytest.mark.long)],
                         ids=str)
@pytest.mark.parametrize("side", ["before", pytest.param("behind", marks=pytest.mark.long)])
def test_the_other_mpis_launcher_is_a_fault(launcher, library, side):
    run, program = [HEDDLE, "run", "-o", "job.heddle"], [crowd(library), "steps", 0]
    words = [*run, *launcher.launcher(2)] if side == "before" else [*launcher.launcher(2), *run]
    # Two singletons of Open MPI may both try to make its temporary folder, and one then fails.
    apart = ["sh", "-c", 'export TMPDIR="$(mktemp -d)"; exec "$@"', "sh"]
    assert execute(*words, *apart, *program).stderr.count("Wrong launcher") == 1
    check_names_both(launcher, library)


def test_the_right_launcher_is_none():
    record(*MPICH.launcher(2), crowd(MPICH), "steps", 0)
    assert of_kind("launch") == []


@pytest.mark.parametrize("arguments, causes", [(["0", "0"], ["wrong-launcher"]), (["0", "0.0"], [])], ids=["same", "farm"])
def test_srun_without_a_pmi_is_a_fault_unless_the_tasks_differ(arguments, causes):
    record("sh", "-c", ";".join(line(*as_rank(rank, 2), crowd(MPICH), "steps", argument)
                                for rank, argument in enumerate(arguments)))
    findings = of_kind("launch")
    assert [finding["cause"] for finding in findings] == causes
    assert all("`srun --mpi=pmi2 -n 2 " in finding["cure"] for finding in findings)


@pytest.mark.parametrize("submitter", ["qsub", "bsub"])
def test_a_submission_is_not_the_job(submitter):
    os.symlink("/bin/true", submitter)
    said = heddle("run", "-o", "job.heddle", Path(submitter).absolute(), "job.sh").stderr
    assert f"Only the submission was measured: {submitter}" in said
    assert [finding["cause"] for finding in of_kind("launch")] == ["only-submitted"]
