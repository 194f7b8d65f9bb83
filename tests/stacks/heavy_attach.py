"""`--job` on a Slurm whose nodes are hosts of their own, and `heddle attach` on LAMMPS."""

import re
from pathlib import Path

import pytest

from stacks.jobs import HANG, HANG_OF_4, places, running, stacks
from stacks.test_attach import RECORDING, SHARES, attach
from support.harness import MPICH, OPEN_MPI, ROOT, build, execute, folded, heddle, need, seconds_under
from support.slurm import jobs_left, slurm, slurm_of_separate_hosts  # noqa: F401
from support.waiting import wait_until


def submit(script, *options, ready=0):
    job = execute("sbatch", "--parsable", "--time=2", *options, input=f"#!/bin/sh\n{script}\n").stdout.strip()
    wait_until(lambda: len(list(Path().glob("ready.*"))) == ready)
    return job


def test_each_command_finds_the_ranks_of_a_job(slurm):
    job = submit(f"srun --mpi=pmi2 {MPICH.build(HANG)}", "--nodes=2", "--ntasks=4", ready=4)
    wait_until(lambda: places(stacks("--job", job), "hang.c") == HANG_OF_4)
    assert attach("--job", job)["ranks"] == 4 and seconds_under(folded(RECORDING, "--ranks", 2), "exchange", "MPI_Recv") > 0.5
    need("gdb", "gdb")
    assert "exchange" in heddle("debug", "--job", job, "--ranks", 2, "--batch", "-ex", "bt").stdout
    Path("go").touch()
    wait_until(lambda: not jobs_left())
    assert Path(f"slurm-{job}.out").read_text() == "sum 103\n"


def test_a_script_without_a_launcher_on_another_host(slurm_of_separate_hosts):
    job = submit(f"{build(SHARES)}; true", ready=1)
    assert attach("--job", job)["ranks"] == 1 and seconds_under(folded(RECORDING), "large") > 0


def test_jobs_that_cannot_be_read(slurm):
    held, done = submit("true", "--hold"), submit("true")
    wait_until(lambda: done not in jobs_left().split())
    for job, words in (held, "is pending"), (done, "has ended (completed)"), (9999, "knows no job 9999"):
        assert words in heddle("attach", "--job", job, status=1).stderr
        assert words in heddle("stacks", "--job", job, status=1).stderr


@pytest.mark.timed
def test_the_pair_force_of_lammps():
    """The period spans nearly all of the loop, whose shares LAMMPS times itself."""
    command = [*OPEN_MPI.launcher(2), need("lmp", "lammps"), "-in", ROOT / "examples/decks/melt.lmp", "-var", "steps", 1000]
    with running("timeout", 120, *command) as process:
        while "Step" not in process.stdout.readline():
            assert process.poll() is None
        data = attach(process.pid, "--rate", 500, seconds=100, timeout=120)
        own = float(re.search(r"^Pair .*\| *([\d.]+)$", process.communicate()[0], re.MULTILINE)[1])
    paths = {path: seconds for path, seconds in folded(RECORDING).items() if any("Verlet::run" in name for name in path)}
    pair = sum(seconds for path, seconds in paths.items() if any("PairLJCut::compute" in name for name in path))
    print(own, 100 * pair / sum(paths.values()), data["samples"])
    assert 100 * pair / sum(paths.values()) == pytest.approx(own, abs=3)
    assert data["samples"]["complete"] >= 0.995 * data["samples"]["total"]
