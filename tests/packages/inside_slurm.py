"""heavy_debian13.py runs this inside that system, as root, with the installation as the build."""

from pathlib import Path

import pytest

from support.harness import HEDDLE, execute, report
from support.slurm import cluster, jobs_left
from support.waiting import wait_until


@pytest.mark.parametrize("line", ["{run} {srun} /home/endings", "{srun} {run} /home/endings"])
def test_either_side_of_srun(monkeypatch, line):
    Path("cgroup.conf").write_text("CgroupPlugin=disabled\n")
    script = line.format(run=f"{HEDDLE} run -o job.heddle", srun="srun --mpi=pmix")
    with cluster(monkeypatch, lambda node: []):
        execute("sbatch", "--nodes=1", "--ntasks=2", "--output=log", input=f"#!/bin/sh\n{script}\n")
        wait_until(lambda: not jobs_left(), seconds=200)
    assert Path("log").read_text().count("Where the time went") == 1, Path("log").read_text()
    data = report("job.heddle")
    assert (data["ranks"], data["exit"]) == (2, 0)
    assert sum(call["count"] for call in data["mpi"]["calls"] if call["function"] == "MPI_Sendrecv") == 2
