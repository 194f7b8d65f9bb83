"""Another user of the node can neither read heddle's files nor lead it into a folder of theirs."""

import os
import shutil
import socket
from pathlib import Path

import pytest

from harm.strangers import as_stranger, is_untouched, public, waiting_job
from stacks.jobs import ready
from support.harness import HEDDLE, build, execute, heddle, need, record, report

pytestmark = pytest.mark.usefixtures("public")


def test_live_data_and_checkpoints_are_private():
    with waiting_job() as folder:
        for path in [next(Path().glob("*.live")), next(folder.glob("@*/*"))]:
            assert "Permission denied" in as_stranger(f"LC_ALL=C head -c1 {path}", status=1).stderr


@pytest.mark.parametrize("trap", ["mkdir -m 777 {}", "ln -s ../mine {}"], ids=["folder", "link"])
def test_a_folder_that_another_has_remade_is_left_alone(trap):
    os.mkdir("mine")
    with waiting_job() as folder:
        folder.parent.rename("moved")
        as_stranger(f"mkdir -m 777 {folder.parent}; {trap.format(folder)}")
    assert "not yours" in heddle("merge", "job.heddle", status=None).stderr
    record("true", output="next.heddle")
    assert is_untouched(folder)
    shutil.rmtree(folder.parent)
    os.rename("moved", folder.parent)
    assert report("job.heddle")["ranks"] == 1 and not list(Path().glob("*.live"))


def test_a_folder_that_another_has_made_first_is_refused():
    os.mkdir("mine")
    as_stranger("mkdir -m 777 one.heddle.parts; ln -s mine two.heddle.parts")
    for name in ("one.heddle", "two.heddle"):
        assert f"{name}.parts" in heddle("run", "-o", name, "true", status=125).stderr
        assert os.listdir(f"{name}.parts") == []


def test_a_library_that_anothers_job_names_is_not_loaded():
    starter = shutil.copy(build("stacks/programs/starter.c"), os.getcwd())
    library = shutil.copy(build("stacks/programs/queue_library.c", "-shared", "-fPIC", "-DCRASH"), os.getcwd())
    with ready(starter, library, socket.gethostname(), user=65534, group=65534) as process:
        assert "does not load a library that another user's" in heddle("stacks", process.pid).stdout


def test_the_profile_so_far_is_private_while_it_is_made():
    os.mkdir("scratch")
    with waiting_job():
        killed = [need("strace", "strace"), "-qq", "-f", "-o", "trace", "-e", "inject=/^unlink:signal=KILL"]
        execute(*killed, HEDDLE, "report", "job.heddle", env={"TMPDIR": "scratch"}, umask=0, status=None)
    files = [path for path in Path("scratch").rglob("*") if path.is_file()]
    assert any(path.name.startswith("snapshot") for path in files)
    for path in files:
        assert "Permission denied" in as_stranger(f"LC_ALL=C head -c1 {path}", status=1).stderr


def test_an_export_follows_no_link_of_anothers():
    as_stranger("ln -s mine theirs")
    export = ["export", record("true"), "--format", "folded", "-o"]
    assert "another user" in heddle(*export, "theirs", status=1).stderr and not Path("mine").exists()
    os.symlink("mine", "own")
    heddle(*export, "own")
    assert Path("mine").exists()


def test_clearing_up_follows_no_link_of_anothers():
    with waiting_job() as folder:
        pass
    kept = Path("mine", folder.name)
    kept.mkdir(parents=True)
    as_stranger("ln -s mine job.heddle.parts")
    report("job.heddle")
    assert kept.exists()


def test_a_rank_joins_no_folder_of_anothers():
    def rank(number, *command, **options):
        return heddle("run", "-q", "-o", "job.heddle", *command, env={"PMI_RANK": str(number), "PMI_SIZE": "3"}, **options)
    rank(1, "true")
    [folder] = Path("job.heddle.parts").iterdir()
    folder.parent.rename("moved")
    as_stranger(f"mkdir -m 777 {folder.parent} {folder}")
    rank(2, "true", status=125)
    assert is_untouched(folder)
