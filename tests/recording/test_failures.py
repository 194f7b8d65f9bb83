"""A file system that fails, fills or is cleaned costs no data, or else the run says what was lost."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from recording.journal import assert_has_all_time, await_age, journal_program
from run.test_command import on_small_disk
from scale.unmerged import NO_LEAK_CHECK, emulate, fresh_copy, keep_unmerged, merged_on_threads, rows_of
from support.harness import HEDDLE, MPICH, TESTS, build, each_mpi, execute, folded, heddle, need, report, seconds_under
from support.other_host import as_rank, line, on_host
from support.waiting import wait_until

pytestmark = pytest.mark.usefixtures("live")
ENDS = "run/programs/ends.c"
MERGED = "copy/job.heddle"


def traced(*options):
    return [need("strace", "strace"), "-qq", "-f", "-o", "trace", *options]


def careless(monkeypatch):
    monkeypatch.setenv("CANARY", "what it leaks")
    return build("harm/programs/careless.c", "-O0", "-w")


def only_in_parts():
    return [word for path in Path("copy").rglob("*") if ".parts" in str(path) for word in ("-P", path.resolve())]


@pytest.mark.long
@pytest.mark.parametrize("call", ["openat", "read", "getdents64"])
@pytest.mark.parametrize("error, lasting", [("ESTALE", ""), ("EIO", "+"), ("EMFILE", "")])
def test_a_merge_removes_nothing_that_it_could_not_read(call, error, lasting):
    emulate(2, "--older", paths=5)
    expected, nth = merged_on_threads(1), 0
    while nth == 0 or "INJECTED" in Path("trace").read_text():
        nth += 1
        recording = fresh_copy()
        failing = traced(*only_in_parts(), "-e", f"trace={call}", "-e", f"inject={call}:error={error}:when={nth}{lasting}")
        result = execute(*failing, HEDDLE, "merge", recording, status=None, env=NO_LEAK_CHECK)
        assert result.returncode == (0 if "merged copy" in result.stderr else 1), result.stderr
        heddle("merge", recording)
        assert rows_of(recording) == expected, (nth, result.stderr)
    assert nth > 3


@pytest.mark.parametrize("how", [["--threads", 4], []], ids=["threads", "MPI"])
@pytest.mark.parametrize("first_failure", [1, 2], ids=["the listing", "a pass"])
def test_a_helper_that_cannot_read_fails_the_merge(how, first_failure):
    emulate(64, "--per-host", 4, paths=5)
    expected, recording = merged_on_threads(1), fresh_copy()
    victim = max(recording.parent.rglob("*.y"), key=lambda path: path.parent.name.zfill(32))
    failing = traced("-P", victim.resolve(), "-e", "trace=read", "-e", f"inject=read:error=EIO:when={first_failure}+")
    said = execute(*([] if how else MPICH.launcher(2)), *failing, HEDDLE, "merge", *how, recording, status=1,
                   env=NO_LEAK_CHECK).stderr
    assert f"{victim.name}: Input/output error" in said
    heddle("merge", recording)
    assert rows_of(recording) == expected


def keep_without_copies():
    """The job's copy of the program would make up for the failure."""
    keep_unmerged(build(ENDS), "exits", 0)
    [copies] = Path("kept").glob("*.parts/*/modules")
    shutil.rmtree(copies)


@pytest.mark.parametrize("victim", ["program", "source"])
def test_one_failed_open_costs_no_names_or_lines(victim):
    keep_without_copies()
    failing = traced("-P", build(ENDS) if victim == "program" else TESTS / ENDS, "-e", "trace=openat", "-e", "inject=openat:error=EIO:when=1")
    execute(*failing, HEDDLE, "merge", fresh_copy(), env=NO_LEAK_CHECK)
    assert "INJECTED" in Path("trace").read_text() and seconds_under(folded(MERGED), "before_the_end") > 0.12
    assert "work(0.15);" in heddle("report", MERGED, "--view", "lines").stdout


@pytest.mark.parametrize("victim", ["program", "source"])
def test_a_lasting_failure_to_open_keeps_the_checkpoints_for_another_try(victim):
    keep_without_copies()
    failing = traced("-P", build(ENDS) if victim == "program" else TESTS / ENDS, "-e", "trace=openat", "-e", "inject=openat:error=EIO")
    assert "folder is kept" in execute(*failing, HEDDLE, "report", fresh_copy(), "--json", env=NO_LEAK_CHECK).stdout
    heddle("merge", MERGED)
    assert "work(0.15);" in heddle("report", MERGED, "--view", "lines").stdout and os.listdir("copy") == ["job.heddle"]


def test_a_lasting_failure_to_open_the_copy_of_a_program_keeps_it_for_another_try():
    keep_unmerged(shutil.copy(build(ENDS), Path.cwd()), "exits", 0)
    os.remove("ends")
    recording = fresh_copy()
    failing = traced(*(word for path in Path("copy").glob("*.parts/*/modules/*") for word in ("-P", path.resolve())),
                     "-e", "trace=openat", "-e", "inject=openat:error=EIO")
    assert "folder is kept" in execute(*failing, HEDDLE, "report", recording, "--json", env=NO_LEAK_CHECK).stdout
    heddle("merge", MERGED)
    assert seconds_under(folded(MERGED), "before_the_end") > 0 and os.listdir("copy") == ["job.heddle"]


def test_the_recording_is_on_the_disk_before_the_checkpoints_go():
    emulate(2, paths=5)
    execute(*traced("-y", "-e", "trace=/^(f(data)?sync|rename|unlink)"), HEDDLE, "merge", fresh_copy(), env=NO_LEAK_CHECK)
    steps = [r"sync\(\d+<[^>]*/merged", r'rename.*"copy/job.heddle"', r"sync\(\d+<[^>]*/copy>", r"\.merged\"", r"unlink.*\.y"]
    assert re.search("(?s:.*)".join(steps), Path("trace").read_text())
    for nth in (1, 2):
        execute(*traced("-e", "trace=fsync", "-e", f"inject=fsync:error=EIO:when={nth}"), HEDDLE, "merge", fresh_copy(),
                status=None, env=NO_LEAK_CHECK)
        assert len(list(Path("copy").rglob("*.y"))) == 2


@each_mpi
@pytest.mark.parametrize("cleaning", ["rm -r out/*", "rm -r out"])
def test_ranks_whose_job_cleans_their_folder(mpi, cleaning):
    os.mkdir("out")
    script = f"""rank=$PMI_RANK$OMPI_COMM_WORLD_RANK; : >started.$rank
        until [ -e started.0 -a -e started.1 ]; do :; done
        [ $rank = 1 ] || {{ {cleaning}; : >cleaned; }}
        until [ -e cleaned ]; do :; done; exec {line(build(ENDS))} exits 0"""
    said = execute(*mpi.launcher(2), HEDDLE, "run", "-o", "out/job.heddle", "sh", "-c", script).stderr
    assert "was removed during the run" in said and said.count("Where the time went") == 1
    assert os.listdir("out") == ["job.heddle"] and "was removed" in str(report("out/job.heddle")["notices"])
    for rank in range(2):
        assert seconds_under(folded("out/job.heddle", "--ranks", rank), "before_the_end") > 0.12


def test_a_cleaning_after_a_rank_has_ended_is_not_silent():
    run = [HEDDLE, "run", "-q", "-o", "job.heddle"]
    execute(*as_rank(1, 2), *run, "true")
    said = execute(*as_rank(0, 2), *run, "sh", "-c", f"rm -r ./*; exec {line(build(ENDS))} exits 0").stderr
    assert "heddle merge --force job.heddle" in said
    heddle("merge", "--force", "job.heddle")
    assert seconds_under(folded("job.heddle"), "before_the_end") > 0.12


def test_a_cleaned_folder_is_back_in_time_for_other_hosts():
    script = f"rm -r ./*; {line(*on_host('node1'), journal_program())}"
    with subprocess.Popen([HEDDLE, "run", "-q", "-o", "job.heddle", "sh", "-c", script], stderr=subprocess.DEVNULL):
        await_age(0)
        wait_until(lambda: list(Path().glob("job.heddle.parts/*/restored")))
        Path("go").touch()
    assert_has_all_time("job.heddle")


def test_suppressions_outlast_a_cleaning(monkeypatch):
    leaky = careless(monkeypatch)
    heddle("run", "-q", "-o", "first", "--check", "mem", leaky, "misuse")
    Path("known").write_text(heddle("report", "first", "--view", "suppressions").stdout)
    heddle("run", "-q", "-o", "job.heddle", "--check", "mem", "--suppress", "known",
           "sh", "-c", f"rm -r job.heddle*; exec {line(leaky)} misuse")
    assert report("first")["findings"] and not report("job.heddle")["findings"]


@pytest.mark.parametrize("loss", ["rm -r job.heddle*", "truncate -s 5000 job.heddle.parts/*/@*/*",
                                  "truncate -s 0 job.heddle.parts/*/@*/*"])
def test_a_job_whose_checks_were_lost_does_not_pass(monkeypatch, loss):
    said = heddle("run", "-q", "-o", "job.heddle", "--check", "mem", "--error-exitcode", 9,
                  "sh", "-c", f"{line(careless(monkeypatch))} misuse; {loss}", status=9).stderr
    assert "could not be read in full" in said


def test_a_host_whose_only_checkpoints_are_empty_may_have_more():
    emulate(2, "--per-host", 1, paths=5)
    os.truncate(victim := max(Path("kept").rglob("*.y")), 0)
    merged_on_threads(1, keeps_parts=True)
    assert f"may still be on {victim.parent.name[1:]}" in str(report(MERGED)["notices"])


def test_a_recording_that_is_moved_during_the_run_is_finished_where_it_is():
    os.mkdir("out")
    work = line(build(ENDS), "exits", 0)
    assert heddle("run", "-q", "-o", "out/job.heddle", "sh", "-c", f"{work}; mv out done; {work}").stderr == ""
    assert os.listdir() == ["done"] and os.listdir("done") == ["job.heddle"]
    assert seconds_under(folded("done/job.heddle"), "before_the_end") > 0.27


def test_a_move_between_the_starts_of_two_ranks_is_not_silent():
    os.mkdir("out")
    run = [HEDDLE, "run", "-q", "-o", "out/job.heddle"]
    assert "was moved to" in execute(*as_rank(1, 3), *run, "sh", "-c", "mv out old; mkdir out").stderr


@pytest.mark.parametrize("program, temporary, status, words", [
    ("$LEAKY misuse", "$PWD", 9, "Leak"), ("true", "$PWD", 0, "No space left"),
    ("$LEAKY misuse", "$PWD/disk", 9, "could not be read")], ids=["a leak", "no leak", "no room anywhere"])
def test_the_checks_decide_the_status_though_the_disk_fills(program, temporary, status, words, monkeypatch):
    leaky = careless(monkeypatch)
    result = on_small_disk("1m", f'''export LEAKY={line(leaky)}
        TMPDIR={temporary} "$HEDDLE" run -o disk/job --check mem --error-exitcode 9 \\
            sh -c '{program} >/dev/null; head -c 2M /dev/zero >disk/filler 2>/dev/null || :' ''')
    assert result.returncode == status and words.lower() in result.stderr.lower(), result.stderr
    assert "heddle merge disk/job" in result.stderr and "at all" not in result.stderr


def test_a_rank_that_cannot_say_that_it_has_ended_says_that():
    result = on_small_disk("4m,nr_inodes=40", f'''
        {line(*as_rank(1, 2))} "$HEDDLE" run -q -o disk/job sh -c 'i=0; while touch disk/$((i += 1)); do :; done 2>/dev/null' ''')
    assert "no rank will merge" in result.stderr and "No space left" in result.stderr


def test_a_recording_that_cannot_be_finished_can_be_read():
    emulate(2, paths=5)
    fresh_copy()
    failing = traced("-e", "trace=/^rename", "-e", "inject=/^rename:error=EROFS:when=2")
    assert "The data is kept" in " ".join(execute(*failing, HEDDLE, "report", MERGED, env=NO_LEAK_CHECK).stdout.split())
