"""Programs in Apptainer's containers are measured where heddle fits, and start in any case."""

import os
import re
from pathlib import Path

import pytest

from clusters.images import EXEC, apptainer, image_with, old_compiler  # noqa: F401
from clusters.jobs import check_named, worker
from faults.fault_tools import faults, job, line_of, run
from support.harness import BUILD, MPICH, heddle, report
from support.marks import lines_in

pytestmark = pytest.mark.usefixtures("apptainer")


def binds():
    return ["--bind", f"{BUILD / 'lib/heddle'},{Path.cwd()}"]


def test_the_notice_says_what_to_bind_and_then_the_code_is_named():
    command = [image_with(worker()), "/opt/app"]
    assert run(*EXEC, *command, status=0).stdout == "done\n"
    [notice] = report("job.heddle")["notices"]
    [wanted] = re.findall(r"`--bind (\S+)`", notice)
    assert run(*EXEC, "--bind", wanted, *command, options=["-q"], status=0).stderr == ""
    check_named("job.heddle")


def test_ranks_in_containers_are_counted_and_their_crash_is_named():
    command = [*MPICH.launcher(4), *EXEC, *binds(), image_with(job(MPICH)), "/opt/app", "null"]
    assert run(*command, env={"MEET": "1", "UCX_TLS": "self,sysv"}).returncode != 0
    [crash] = faults()
    assert crash["ranks"] == "2" and line_of("job.c", "null") in lines_in(crash, "job.c")
    assert report("job.heddle")["ranks"] == 4


@pytest.mark.parametrize("compiler", [lambda: "musl-gcc", old_compiler], ids=["musl", "glibc 2.17"])
def test_a_program_in_an_image_that_heddle_does_not_fit_still_starts(compiler):
    result = run(*EXEC, *binds(), image_with(worker(cc=str(compiler()))), "/opt/app", options=["-q"], status=0)
    [notice] = report("job.heddle")["notices"]
    assert result.stdout == "done\n" and "musl will not do" in notice and "ld.so" not in result.stderr


def test_a_musl_program_outside_a_container_is_refused_or_left_alone():
    program = worker(cc="musl-gcc")
    assert "uses musl" in heddle("run", program, status=125).stderr
    result = heddle("site", ".", program)
    assert (result.stdout, result.stderr, os.listdir()) == ("done\n", "", [])


def test_a_sites_heddle_stays_out_of_containers():
    result = heddle("site", ".", *EXEC, image_with(worker()), "/opt/app")
    assert (result.stdout, result.stderr, os.listdir()) == ("done\n", "", ["image"])
