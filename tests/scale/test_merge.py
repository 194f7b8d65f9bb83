"""Threads and MPI processes make the same recording as one thread, and lose nothing."""

import fcntl
import glob
import os
import re
import resource
import signal
import sqlite3
import subprocess
import time
from collections import Counter
from contextlib import closing, suppress
from pathlib import Path

import pytest

from scale.unmerged import (NO_LEAK_CHECK, emulate, fresh_copy, keep_unmerged, merged_on_threads,
                            merged_over, rows_of)
from support.harness import HEDDLE, MPICH, OPEN_MPI, build, each_mpi, execute, folded, heddle, need, report
from support.waiting import wait_until

MERGED = "copy/job.heddle"
RANKS = 400  # enough for several turns


@pytest.fixture(scope="module")
def large_job(tmp_path_factory):
    """The folder of an emulated job, and the rows that one thread makes of it."""
    folder = tmp_path_factory.mktemp("large")
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        emulate(RANKS, "--per-host", 16)
        return folder, merged_on_threads(1)


@pytest.fixture
def expected(large_job):
    os.symlink(large_job[0] / "kept", "kept")
    return large_job[1]


def test_threads_give_the_emulated_figures(expected):
    assert merged_on_threads(5) == expected
    data = report(MERGED, "--view", "mpi")
    assert (data["ranks"], data["wall_seconds"], data["exit"]) == (RANKS, 60, 0)
    assert sum(folded(MERGED).values()) == pytest.approx(60 * RANKS, rel=1e-6)
    [allreduce] = [call for call in data["mpi"]["calls"] if call["function"] == "MPI_Allreduce"]
    assert (allreduce["count"], allreduce["ranks"]) == (2400 * RANKS, f"0-{RANKS - 1}")
    assert sum(pair["bytes"] for pair in data["mpi"]["matrix"]) == RANKS * 6 * 2400 * 4096
    assert (data["findings"][0]["kind"], data["findings"][0]["ranks"]) == ("imbalance", str(RANKS // 3))


@each_mpi
def test_mpi_processes(mpi, expected):
    assert merged_over(mpi, 3) == expected


def test_teams_of_threads_that_a_time_limit_ended():
    emulate(9, "--threads", 3, "--terminated")
    assert merged_on_threads(1) == merged_on_threads(4)
    assert "ended by SIGTERM" in report(MERGED)["findings"][0]["message"]


@pytest.mark.parametrize("options, ending", [([], ["11"]), (["--log", "--check", "mem"], [])],
                         ids=["crash", "log and check"])
def test_real_checkpoints(options, ending):
    keep_unmerged(*MPICH.launcher(2), MPICH.build("run/programs/uneven.c"), *ending, options=options)
    assert merged_on_threads(1) == merged_on_threads(2) == merged_over(MPICH, 3)
    if ending:
        assert report(MERGED)["findings"][0]["kind"] == "crash"
    else:
        assert report(MERGED, "--view", "log")["log"]["events"]


def test_faults_of_checks_in_the_ranks_that_helpers_merge():
    program = MPICH.build("mpicheck/programs/twins.c", "-fno-optimize-sibling-calls")
    keep_unmerged(*MPICH.launcher(2), program, "wrong", options=["--check", "mpi"])
    assert merged_on_threads(1) == merged_on_threads(2)
    of_rank_1 = {finding["rule"] for finding in report(MERGED)["findings"] if finding["ranks"] in ("1", "0-1")}
    assert {"needs-buffering", "buffer-size"} <= of_rank_1


def test_heddle_links_no_mpi():
    assert "mpi" not in execute("ldd", HEDDLE).stdout


def test_without_a_usable_mpi_rank_0_merges_alone():
    emulate(4)
    for options, cause in [(["--mpi", "libnone.so"], "cannot load MPI"),
                                      (["--mpi", "libc.so.6"], "no MPI that heddle can start"),
                                      ([], "neither PMI nor PMIx")]:
        recording = fresh_copy()
        step = {"SLURM_STEP_NUM_TASKS": "2", "SLURM_STEP_ID": "0"}
        assert not heddle("merge", *options, recording, env={**step, "SLURM_PROCID": "1"}).stderr
        said = heddle("merge", *options, recording, env={**step, "SLURM_PROCID": "0"}).stderr
        assert cause in said and "Rank 0 merges alone" in said and rows_of(recording)


def test_a_helper_that_cannot_see_the_folder_loses_nothing(expected):
    recording = fresh_copy()
    merge = [HEDDLE, "merge", "/proc/self/cwd/job.heddle"]  # one path to two places, as on hosts' own disks
    said = execute(*MPICH.launcher(1), "-wdir", recording.parent.resolve(), *merge,
                   ":", "-n", 1, "-wdir", os.getcwd(), *merge, env=NO_LEAK_CHECK).stderr
    assert "cannot be read on" in said and "Rank 0 merges alone" in said
    assert rows_of(recording) == expected


def test_force_is_no_cure_for_a_second_merge():
    emulate(2)
    [folder] = Path("kept/job.heddle.parts").iterdir()
    with open(folder / "lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        assert "Wait for it" in heddle("merge", "--force", "kept/job.heddle", status=1).stderr


def test_a_refusal_over_mpi_is_said_once():
    result = execute(*MPICH.launcher(2), HEDDLE, "merge", "none.heddle", status=1, env=NO_LEAK_CHECK)
    assert result.stderr.count("cannot open none.heddle") == 1


def checkpoint(rank, slot):
    [path] = Path("kept").rglob(f"{1000 + rank}-*.{slot}")
    return path


def flip(path, offset):
    data = bytearray(path.read_bytes())
    data[offset] ^= 0x40
    path.write_bytes(data)


def test_bad_checkpoints_cost_only_their_own_ranks_latest_data():
    emulate(12, "--older")
    checkpoint(1, "y").unlink()
    flip(checkpoint(2, "y"), 86)  # the size of its world
    os.truncate(checkpoint(3, "y"), 100)
    os.truncate(checkpoint(5, "y"), 20000)
    flip(checkpoint(6, "y"), 20000)
    for slot in "ay":
        flip(checkpoint(7, slot), 20000)
        checkpoint(10, slot).unlink()
    os.mkfifo(checkpoint(0, "y").with_name("pipe.y"))
    assert merged_on_threads(1, keeps_parts=True) == merged_on_threads(3, keeps_parts=True) == merged_over(MPICH, 2, keeps_parts=True)
    data = report(MERGED)
    assert (data["ranks"], data["wall_seconds"]) == (12, 60)
    assert sum(folded(MERGED).values()) == pytest.approx(60 * 10, rel=1e-6)
    assert not folded(MERGED, "--ranks", "7,10")
    notices = "\n".join(data["notices"])
    for words in ["rank 10: no data was found", "ranks 1-3: the time after the last checkpoint is missing",
                  "ranks 5-7: the newest checkpoint is cut or damaged", "3 checkpoint files could not be read"]:
        assert words in notices


def stop_once_begun(command, victim):
    """Kills a process of the merge as soon as the output has been started."""
    with subprocess.Popen(["timeout", "--kill-after=5", "60", *map(str, command)], stderr=subprocess.DEVNULL,
                          stdout=subprocess.DEVNULL, env={**os.environ, **NO_LEAK_CHECK}) as merge:
        while merge.poll() is None and not glob.glob("copy/job.heddle.parts/*/merged.*"):
            time.sleep(0.002)
        if merge.poll() is None:
            with suppress(ProcessLookupError):
                os.kill(int(Path(f"pid{victim}").read_text()), signal.SIGKILL)
    assert merge.returncode != 124


@pytest.mark.parametrize("launcher, victim", [(None, ""), (MPICH, "1"), (OPEN_MPI, "0")],
                         ids=["threads", "a helper", "the leader"])
def test_a_killed_merge_can_be_run_again(expected, launcher, victim):
    recording = fresh_copy()
    script = f'echo $$ > pid$PMI_RANK$OMPI_COMM_WORLD_RANK; exec "{HEDDLE}" merge --threads 2 {recording}'
    stop_once_begun([*(launcher.launcher(2) if launcher else []), "sh", "-c", script], victim)
    wait_until(lambda: heddle("merge", recording, status=None).returncode == 0)  # a dying leader has the lock
    assert rows_of(recording) == expected


def test_a_full_disk_keeps_the_checkpoints(expected):
    def small_files():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))
    said = heddle("merge", "--threads", 2, recording := fresh_copy(), status=1, preexec_fn=small_files).stderr
    assert "The data is kept" in said
    heddle("merge", recording)
    assert rows_of(recording) == expected


def test_a_merge_that_was_killed_while_clearing_up():
    emulate(2)
    merged_on_threads(1)
    [folder] = Path("kept/job.heddle.parts").iterdir()
    os.renames(folder, f"{MERGED}.parts/{folder.name}.merged")
    assert "merged already" in heddle("merge", MERGED).stderr
    assert os.listdir("copy") == ["job.heddle"]


def opened_by_each(*command):
    """For each process that the command starts, its program and the files that it opens or makes."""
    execute(need("strace", "strace"), "-ff", "-qq", "-o", "trace", "-e", "trace=execve,openat,mkdir,mkdirat",
            *command, env=NO_LEAK_CHECK)
    return [re.findall(r'^\w+\((?:AT_FDCWD, )?"(.*?)"', path.read_text(), re.M) for path in Path().glob("trace.*")]


def test_only_the_merging_process_reads_debug_data_and_no_folder_has_a_file_for_each_rank():
    """Three ranks of 5,000, with the variables that srun would give them."""
    program = build("run/programs/ends.c")
    script = "; ".join(f'SLURM_PROCID={rank} "{HEDDLE}" run -q -o job.heddle "{program}" exits 0'
                       for rank in (1, 2500, 4999))
    files = opened_by_each("env", "SLURM_STEP_NUM_TASKS=5000", "SLURM_STEP_ID=0", "SLURM_JOB_ID=7", "sh", "-c", script)
    assert not [name for names in files for name in names if "/debug/" in name or name.endswith((".debug", ".c"))]
    [folder] = Path("job.heddle.parts").iterdir()
    assert not [path for path in folder.iterdir() if path.is_file() and re.search(r"\d", path.name)]
    assert {path.parent.name[0] for path in folder.glob("*/*.y")} == {"@"}
    assert max(Counter(path.parent for path in folder.glob("*/joined-*")).values()) == 1

    for trace in Path().glob("trace.*"):
        trace.unlink()
    files = opened_by_each(HEDDLE, "merge", "--force", "--threads", 3, "job.heddle")
    assert sum(any(name.endswith(".y") for name in names) for names in files) >= 3
    assert sum(str(program) in names for names in files) == 1


def test_stored_spreads_and_timelines_are_those_of_the_processes(expected):
    """Choosing all ranks makes a view read each process."""
    assert merged_on_threads(2) == expected
    def both(view):
        return [report(MERGED, "--view", view, *ranks) for ranks in ([], ["--ranks", f"0-{RANKS - 1}"])]
    stored, read = both("ranks")
    assert stored["spread"] == read["spread"] and stored["spread"]["paths"]
    stored, read = ([percent for row in data["timeline"]["rows"] for state in row["percent"].values()
                     for percent in state] for data in both("timeline"))
    assert stored == pytest.approx(read, abs=1) and sum(stored) > 0
    with closing(sqlite3.connect(MERGED)) as database, database:
        database.execute("DELETE FROM profiles")
    for view in ("ranks", "timeline"):
        heddle("report", MERGED, "--view", view)
