"""Apptainer from conda-forge, on small images made of this machine's files."""

import os
import re
import shutil
from pathlib import Path

import pytest

from clusters.jobs import check_named, worker
from faults.fault_tools import faults, job, line_of, run
from platforms.heavy_old_glibc import write_compiler
from support.conda import conda_prefix
from support.harness import BUILD, MPICH, execute, heddle, report, unavailable
from support.marks import lines_in

EXEC = ["apptainer", "--silent", "exec", "--userns", "--no-privs"]


def image_with(program):
    """A folder with the program at /opt/app, and the libraries that it loads."""
    image = Path("image").resolve()
    for folder in "opt", "tmp", "proc", "dev", "sys", "etc":
        (image / folder).mkdir(parents=True, exist_ok=True)
    shutil.copy(program, image / "opt/app")
    [loader] = re.findall(r"interpreter: (.*)\]", execute("readelf", "-l", program).stdout)
    listed = execute(loader, "--list", program).stdout + execute("ldd", "/bin/sh").stdout
    execute("cp", "--dereference", "--parents", "/bin/sh", loader, os.path.realpath(loader).removeprefix("/usr"), *set(re.findall(r"/\S+", listed)), image)
    return image


def binds():
    return ["--bind", f"{BUILD / 'lib/heddle'},{Path.cwd()}"]


@pytest.fixture(autouse=True)
def apptainer(monkeypatch):
    monkeypatch.setenv("PATH", f"{os.environ['PATH']}:{conda_prefix('apptainer', 'apptainer') / 'bin'}")
    monkeypatch.setenv("APPTAINER_NO_MOUNT", "home")
    if execute("unshare", "--user", "--map-root-user", "--mount", "true", status=None).returncode:
        unavailable("the right to make user and mount namespaces")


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


def old_compiler():
    return write_compiler(BUILD / "tests/clusters/old-gcc",
                          "-Wl,--dynamic-linker={root}/lib64/ld-linux-x86-64.so.2,-rpath,{root}/lib64,--disable-new-dtags")


@pytest.mark.parametrize("compiler", [lambda: "musl-gcc", old_compiler], ids=["musl", "glibc 2.17"])
def test_a_program_in_an_image_that_heddle_does_not_fit_still_starts(compiler):
    result = run(*EXEC, *binds(), image_with(worker(cc=str(compiler()))), "/opt/app", options=["-q"], status=0)
    [notice] = report("job.heddle")["notices"]
    assert result.stdout == "done\n" and "musl will not do" in notice and "ld.so" not in result.stderr


def test_a_sites_heddle_stays_out_of_containers():
    result = heddle("site", ".", *EXEC, image_with(worker()), "/opt/app")
    assert (result.stdout, result.stderr, os.listdir()) == ("done\n", "", ["image"])
