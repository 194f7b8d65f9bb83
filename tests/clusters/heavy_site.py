"""The manual's line, in the task prolog of a real Slurm."""

import os
import re
from pathlib import Path

import pytest

from clusters.jobs import worker
from run.heavy_slurm import SRUN, check_whole, submit, uneven
from support.harness import BUILD, ROOT, execute, heddle
from support.slurm import cluster, jobs_left
from support.waiting import wait_until


@pytest.fixture
def site(monkeypatch):
    [line] = re.findall(r"^    (/opt/heddle/bin/heddle site .*true)$", (ROOT / "docs/site.md").read_text(), re.MULTILINE)
    prolog, folder = Path("prolog").resolve(), Path("site").resolve()
    prolog.write_text("#!/bin/sh\n" + line.replace("/opt/heddle", str(BUILD)).replace("/scratch/heddle", str(folder)))
    prolog.chmod(0o755)
    folder.mkdir()
    with cluster(monkeypatch, lambda node: [], f"TaskProlog={prolog}\n"):
        yield folder


def log_of(script, *options):
    job = submit(script, "--output=log", *options)
    wait_until(lambda: not jobs_left())
    return job, Path("log").read_text()


def test_batch_jobs_and_lone_steps_are_recorded(site):
    job, log = log_of(f"{SRUN} {uneven()}", "--nodes=2", "--ntasks=2")
    assert (log.count("done\n"), log.count("Where the time went")) == (1, 1)
    check_whole(site / f"{job}.heddle", 2)
    said = execute("sh", "-c", f"{SRUN} --nodes=2 --ntasks=2 {uneven()}").stderr
    assert said.count("Where the time went") == 1
    check_whole(site / f"{int(job) + 1}.0.heddle", 2)
    assert len(os.listdir(site)) == 2 and "2 jobs" in heddle("survey", site).stdout


def test_a_job_that_submits_the_next(site):
    Path("next").write_text(f"#!/bin/sh\n{worker()}\n")
    job, _ = log_of("sbatch --output=next.log next")
    assert "first_build" in Path("next.log").read_text() and (site / f"{int(job) + 1}.heddle").exists()


def test_jobs_that_cannot_be_recorded_run_as_they_do_bare(site):
    static = worker("first_build", "-static")
    assert log_of(f"srun {static}", "--ntasks=2")[1] == 2 * "done\n"
    assert execute("srun", static).stderr == "" and os.listdir(site) == []
    site.rmdir()
    assert log_of(f"{SRUN} {uneven()}", "--ntasks=2")[1] == "done\n"
