"""Launchers that say too little, export too little, or leave a rank behind."""

import os
import re
import shutil
import signal
from pathlib import Path

import pytest

from clusters.jobs import worker
from mpi.test_jobs import check_two_hosts
from support.harness import HEDDLE, MPICH, OPEN_MPI, build, execute, heddle, need, record, report
from support.hosts import on_two_hosts


@pytest.mark.parametrize("line, flags", [
    ("mca_base_env_list = OWN=kept", []), ("-x OWN=kept", ["--tune", ".openmpi/tuned.conf"])], ids=["list", "tune"])
def test_open_mpi_carries_heddle_beside_the_variables_of_a_parameter_file(tmp_path, line, flags):
    Path(".openmpi").mkdir()
    Path(flags[-1] if flags else ".openmpi/mca-params.conf").write_text(line + "\n")
    launcher = [*on_two_hosts(OPEN_MPI, 2), *flags, "sh", "-c", 'echo "own $OWN"; exec "$0"']
    _, result = check_two_hosts(OPEN_MPI, launcher, env={"HOME": str(tmp_path)})
    assert result.stdout.count("own kept") == 2


def test_the_number_of_ranks_comes_from_mpi_if_the_launcher_gives_none():
    hiding = 'unset PMI_SIZE; exec "$0" run -o job.heddle "$1"'
    said = execute(*MPICH.launcher(2), "sh", "-c", hiding, HEDDLE, MPICH.build("clusters/programs/sizeless.c")).stderr
    assert said.count("2 ranks, exit 0") == 1 and os.listdir() == ["job.heddle"]
    assert (report("job.heddle")["ranks"], report("job.heddle")["notices"]) == (2, [])


@pytest.mark.parametrize("quiet", ["-q", ""])
def test_an_unknown_launcher_gets_one_notice(quiet):
    hiding = f'r=$PMI_RANK s=$PMI_SIZE; unset PMI_RANK PMI_SIZE; exec "$0" run {quiet} "$1" "$r" "$s"'
    said = execute(*MPICH.launcher(3), "sh", "-c", hiding, HEDDLE, MPICH.build("run/programs/late_rank.c")).stderr
    assert said.count("HEDDLE_RANK_VARIABLE") == 1


def test_a_launcher_that_does_not_name_the_launch_gets_a_notice_whose_cure_works():
    def launch(*variables):
        return "".join(execute("sh", "-c", '"$@"; exit', "sh", "env", f"PMI_RANK={rank}", "PMI_SIZE=2", *variables,
                               HEDDLE, "run", "-q", worker()).stderr for rank in "10")
    assert launch().count("HEDDLE_JOB") == 1
    assert launch("HEDDLE_JOB=7") == "" and report("app-3.heddle")["ranks"] == 2


def test_a_process_that_is_left_behind_is_named():
    os.mkfifo("input")
    script = '"$0" lingers <>input >pid 2>&1 & until [ -s pid ]; do :; done'
    try:
        [notice] = report(record("sh", "-c", script, build("run/programs/ends.c")))["notices"]
    finally:
        os.kill(int(Path("pid").read_text()), signal.SIGKILL)
    assert f"`kill {int(Path('pid').read_text())}`" in notice


def test_a_heddle_that_the_launcher_has_copied_says_what_to_do():
    Path("spool").mkdir()
    assert "in front of the launcher" in execute(shutil.copy(HEDDLE, "spool"), "run", "true", status=125).stderr


def test_a_rank_opens_the_folder_of_votes_before_each_look_for_the_decision():
    """That is what makes NFS forget that the name was absent."""
    traced = [need("strace", "strace"), "-ff", "-o", "calls", "-e", "trace=openat"]
    heddle("run", "--check", "mpi", *MPICH.launcher(2), *traced, MPICH.build("mpi/programs/ring.c"))
    looks = [pair for path in Path().glob("calls.*") for lines in [path.read_text().splitlines()]
             for pair in zip(lines, lines[1:]) if '/decision", O_RDONLY' in pair[1]]
    assert looks and all(re.search(r'/mpi-check-\w+/", O_RDONLY.* = \d', before) for before, _ in looks)
