"""From a git URL, as a user without root on Debian 13; then with that release's own tools."""

import re
from types import SimpleNamespace

import pytest

from debug.debugging import answers
from packages.systems import ENDINGS, OPEN_MPI_RUN, check_endings, clone, debian_13, debian_13_with_tools
from support.marks import line_of


@pytest.fixture(scope="module")
def user(tmp_path_factory):
    """The build and the clone are gone by the time that heddle runs."""
    home, system = tmp_path_factory.mktemp("home"), debian_13_with_tools()
    clone(home / "origin")
    system.run("git clone -q file:///home/origin heddle; make -C heddle OPTIONS='-DHEDDLE_STRICT=ON -DHEDDLE_FIT=OFF';"
               "cmake --install heddle/build --prefix .local; rm -rf heddle;"
               "mpicc -g origin/tests/packages/programs/endings.c -o endings", home, timeout=2400)
    return SimpleNamespace(home=home, run=lambda script, **options: system.run(
        f"PATH=/home/.local/bin:$PATH; {script}", home, **options))


def test_a_profile_a_crash_and_a_deadlock(user):
    check_endings(user.run, OPEN_MPI_RUN, user.home)


def test_the_tutorials_program_builds_from_the_installation(user):
    summary = user.run("export CPATH=$HOME/.local/include;"
                       "sed 's/STEPS = 2500/STEPS = 25/' .local/share/doc/heddle/examples/heat/heat.c > heat.c;"
                       f"mpicc -O2 -g heat.c -o heat -lm; heddle run {OPEN_MPI_RUN} ./heat", timeout=200)
    assert "mean temperature after 25 steps" in summary.stdout and re.search("2 ranks, .*exit 0", summary.stderr)


def test_its_gdb(user):
    line = line_of(ENDINGS, "swapped")
    said = user.run(f"heddle debug --batch -ex 'break endings.c:{line}' -ex continue -ex 'print other' -- "
                    f"{OPEN_MPI_RUN} ./endings", timeout=200).stdout
    assert answers(said)[-2:] == [("0", "$1 = 1"), ("1", "$1 = 0")]


def test_its_flang(user):
    source = "faults/programs/dies.f90"
    summary = user.run(f"flang-new -g origin/tests/{source} -o dies; heddle run ./dies", status=139, timeout=200).stderr
    assert re.search(rf"null pointer.*\n.* dies.f90:{line_of(source, 'null')}\n", summary)


def test_its_slurm(user):
    said = user.run("TEST_BUILD_DIR=/home/.local pytest-3 -q --tb=short origin/tests/packages/inside_slurm.py",
                    as_root=True, timeout=900).stdout
    assert "2 passed" in said


def test_without_micromamba_the_tarball_is_for_this_glibc_and_says_so(user):
    said = user.run("make -C origin tarball BUILD=/home/packed OPTIONS='-DCMAKE_C_FLAGS=-O0 -DHEDDLE_MPI=OFF';"
                    "mkdir unpacked; tar -xf packed/*.tar.gz --strip-components=1 -C unpacked; rm -r packed",
                    timeout=2400).stdout
    assert "built for this host's glibc" in said
    assert (user.home / "unpacked/share/doc/heddle/licences/libjansson4/copyright").exists()
    assert "exit 0" in debian_13().run("unpacked/bin/heddle run sleep 0.1", user.home).stderr
