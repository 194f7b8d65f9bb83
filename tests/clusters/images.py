"""Apptainer from conda-forge, and small images made of this machine's files."""

import os
import re
import shutil
from pathlib import Path

import pytest

from platforms.heavy_old_glibc import write_compiler
from support.conda import conda_prefix
from support.harness import BUILD, execute, unavailable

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


@pytest.fixture
def apptainer(monkeypatch):
    monkeypatch.setenv("PATH", f"{os.environ['PATH']}:{conda_prefix('apptainer', 'apptainer') / 'bin'}")
    monkeypatch.setenv("APPTAINER_NO_MOUNT", "home")
    if execute("unshare", "--user", "--map-root-user", "--mount", "true", status=None).returncode:
        unavailable("the right to make user and mount namespaces")


def old_compiler():
    return write_compiler(BUILD / "tests/clusters/old-gcc",
                          "-Wl,--dynamic-linker={root}/lib64/ld-linux-x86-64.so.2,-rpath,{root}/lib64,--disable-new-dtags")
