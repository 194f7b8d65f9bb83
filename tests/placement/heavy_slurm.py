"""Launches and placement under a real Slurm."""

from placement.jobs import crowd, host_of, of_kind
from support.harness import HEDDLE, MPICH, execute, heddle, record
from support.slurm import slurm  # noqa: F401


def test_srun_without_a_pmi_and_sbatch_are_told(slurm):
    srun, program = ["srun", "--nodes=1", "--ntasks=2"], [crowd(MPICH), "steps", 0]
    record(*srun, "--mpi=none", *program)
    execute(*srun, "--mpi=none", HEDDLE, "run", "-o", "behind.heddle", *program)
    for recording in "job.heddle", "behind.heddle":
        [finding] = of_kind("launch", recording)
        assert "uses MPICH, but was started by srun" in finding["message"]

    record(*srun, crowd(MPICH), "steps", 0.4, options=["--force"], env={**finding["settings"], "OMP_NUM_THREADS": "1"})
    assert of_kind("launch") == [] and host_of()["ranks"] == "0-1"

    assert "Only the submission was measured" in heddle("run", "sbatch", "--hold", "--wrap", "true").stderr
