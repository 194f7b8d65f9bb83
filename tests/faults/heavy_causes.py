"""Each cause again and again, and those that need Slurm or much time. TEST_CAUSE_RUNS sets how often."""

import os
from pathlib import Path

import pytest

from faults import causes
from faults.fault_tools import faults, run
from support.harness import MPICH, OPEN_MPI, unavailable
from support.slurm import slurm  # noqa: F401

RUNS = int(os.environ.get("TEST_CAUSE_RUNS", 2))
CHECKS = {
    "section": lambda: causes.check_hang("section"),
    "section of libomp": lambda: causes.check_hang("section", "clang"),
    "fork": lambda: causes.check_hang("fork_after_openmp"),
    "fork while spinning": lambda: causes.check_hang("fork_after_openmp", env={"OMP_WAIT_POLICY": "active"}),
    "pool": lambda: causes.check_pool("kill"),
    "overflow": lambda: causes.check_overflow("worker", 6000, "288 MB"),
    "communicators": lambda: causes.check_shortage("communicators"),
    "stop": lambda: causes.check_stop(MPICH, "stop"),
    "kill under Hydra": lambda: causes.check_killed_rank(*MPICH.launcher(3), causes.limited(MPICH)),
}


@pytest.mark.parametrize("name", CHECKS)
def test_the_cause_each_time(name, tmp_path, monkeypatch):
    for attempt in range(RUNS):
        (tmp_path / str(attempt)).mkdir()
        monkeypatch.chdir(tmp_path / str(attempt))
        CHECKS[name]()


@pytest.mark.parametrize("mpi, way", [(MPICH, "windows"), (MPICH, "requests"), (OPEN_MPI, "communicators")], ids=str)
def test_other_handles(mpi, way, default_mpi):
    causes.check_shortage(way, mpi)
    causes.check_twin(*causes.leaking(way, mpi), "twin")


def test_mappings():
    if int(Path("/proc/sys/vm/max_map_count").read_text()) > 2_000_000:
        unavailable("a limit on mappings that a test can reach")
    run(*causes.leaking("mappings"))
    [finding] = faults()
    assert finding["cause"] == "exhausted" and "ran out of memory mappings" in finding["message"]
    assert "of them are of" in finding["message"] and "runs_out" in finding["message"].partition("of them are of")[2]


@pytest.mark.parametrize("options", [["srun", "--kill-on-bad-exit"], ["--hang-after", "1s", "srun"]], ids=["ended", "left hanging"])
def test_a_rank_that_is_killed_under_srun(slurm, options):
    causes.check_killed_rank(*options, "--mpi=pmi2", "--nodes=2", "--ntasks=3", causes.limited(MPICH))


def test_a_rank_that_is_killed_under_srun_with_pmix(slurm):
    causes.check_killed_rank("--hang-after", "1s", "srun", "--mpi=pmix", "--nodes=1", "--ntasks=3", causes.limited(OPEN_MPI))
