"""The steps of a batch script in a real Slurm."""

import shlex

import pytest

from steps.scripts import kinds
from support.harness import HEDDLE, MPICH, execute, report
from support.slurm import jobs_left, slurm  # noqa: F401
from support.waiting import wait_until

pytestmark = pytest.mark.timed


def test_each_srun_and_mpirun_is_a_step(slurm):
    stage = shlex.quote(str(MPICH.build("steps/programs/stage.c", "-O1")))
    srun = "srun --mpi=pmi2 --overlap"
    script = (f"{srun} -N1 -n1 {stage} even; {srun} -n2 {stage} even; mpirun.mpich -n 2 -ppn 1 {stage} none\n"
              f"{srun} -n2 {stage} progress 0 & sleep 0.5; {srun} -n2 {stage} deadlock; wait")
    execute("sbatch", "--time=2", "--nodes=2", "--ntasks=4", "--output=log",
            input=f"#!/bin/sh\n{shlex.quote(str(HEDDLE))} run --hang-after 2s -o job.heddle sh -c {shlex.quote(script)}\n")
    wait_until(lambda: not jobs_left())
    data = report("job.heddle")
    assert [(step["command"][0], step["ranks"]) for step in data["steps"]] == [
        ("srun", 1), ("srun", 2), ("mpirun.mpich", 2), ("srun", 2), ("srun", 2)]
    assert data["steps"][1]["efficiency"]["load_balance"] > 0.9
    [stuck] = [step["step"] for step in data["steps"] if step["command"][-1] == "deadlock"]
    assert (data["exit"], kinds(data)) == (124, [(stuck, "deadlock")])
