"""A recording and its exports are no more readable than the source that they hold."""

import os
import struct
import subprocess
import tempfile
from pathlib import Path

import pytest

from support.harness import HEDDLE, execute, heddle, record, unavailable

PROGRAM = "#include <unistd.h>\nint main(void)\n{\n    return usleep(80000); /* secret */\n}\n"
ANOTHER_GROUP = 65534


@pytest.fixture(autouse=True)
def program(monkeypatch):
    """Works in a folder that everyone may enter, as pytest's own is private."""
    umask = os.umask(0o022)
    with tempfile.TemporaryDirectory(dir="/tmp") as folder, monkeypatch.context() as patch:
        os.chmod(folder, 0o755)
        patch.chdir(folder)
        Path("home/src").mkdir(parents=True)
        Path("home/src/app.c").write_text(PROGRAM)
        Path("link").symlink_to("home/src")
        execute("gcc", "-g", "link/app.c", "-o", "app")
        yield
    os.umask(umask)


def mode(path):
    return os.stat(path).st_mode & 0o777


def recorded():
    recording = record("./app")
    assert b"secret" in recording.read_bytes()
    return recording


def set_access_list(path, kind, owner, stranger, group, others):
    entries = [(1, owner, 0), (2, stranger, 65534), (4, group, 0), (16, stranger | group, 0), (32, others, 0)]
    try:
        os.setxattr(path, f"system.posix_acl_{kind}", struct.pack("<I", 2) + b"".join(struct.pack("<HHI", *each) for each in entries))
    except OSError:
        unavailable("a file system with access lists")


@pytest.mark.parametrize("path, given, expected", [
    ("home/src/app.c", 0o644, 0o644), ("home/src/app.c", 0o600, 0o600), ("home/src/app.c", 0o640, 0o640),
    ("home/src/app.c", 0o604, 0o600), ("home", 0o700, 0o600), ("home", 0o750, 0o640), ("home", 0o711, 0o644)])
def test_the_source_and_its_folders_set_the_mode(path, given, expected):
    os.chmod(path, given)
    heddle("export", recorded(), "--format", "html", "-o", "page.html")
    assert (mode("job.heddle"), mode("page.html")) == (expected, expected)
    assert sorted(os.listdir()) == ["app", "home", "job.heddle", "link", "page.html"]


def test_the_umask_still_applies():
    os.umask(0o027)
    assert mode(recorded()) == 0o640


def test_without_source_the_umask_decides():
    os.chmod("home", 0o700)
    assert mode(record("./app", options=["--no-source"])) == 0o644


def test_source_of_another_group():
    if os.geteuid() != 0:
        unavailable("root, to give a file to another group")
    os.chown("home", -1, ANOTHER_GROUP)
    os.chmod("home", 0o750)
    assert mode(recorded()) == 0o600


@pytest.mark.parametrize("stranger, group, others", [(4, 0, 0), (0, 4, 4)])
def test_source_with_an_access_list(stranger, group, others):
    set_access_list("home/src/app.c", "access", 6, stranger, group, others)
    assert mode(recorded()) == 0o600


def test_an_inherited_access_list_lets_nobody_else_in():
    os.chmod("home", 0o750)
    set_access_list(".", "default", 7, 5, 5, 5)
    assert mode(recorded()) == 0o600


def test_every_way_to_export_stays_private():
    os.chmod("home", 0o700)
    export = ["export", recorded(), "--format", "html"]
    for name in "old", "target":
        Path(name).write_text("x" * 1000000)
    Path("to_target").symlink_to("target")
    Path("to_nothing").symlink_to("nothing")
    for name in "old", "to_target", "to_nothing":
        heddle(*export, "-o", name)
    with open("redirected", "w") as stream:
        subprocess.run([HEDDLE, *export], stdout=stream, check=True)
    for name in "old", "target", "nothing", "redirected":
        assert mode(name) == 0o600 and Path(name).read_text() == Path("old").read_text()


def test_an_export_opens_up_no_file_that_it_replaces():
    Path("old").touch(0o600)
    heddle("export", recorded(), "--format", "html", "-o", "old")
    assert mode("old") == 0o600


def test_export_says_what_it_gives_away():
    def said(recording, name):
        return heddle("export", recording, "--format", name, "-o", "out").stderr
    recording, bare = recorded(), record("./app", options=["--no-source"], output="bare.heddle")
    assert "source, the names of hosts and files, and the job's command line" in said(recording, "html")
    for words in said(recording, "pprof"), said(recording, "firefox"), said(bare, "html"):
        assert "command line" in words and "source" not in words
    assert said(recording, "folded") == ""
