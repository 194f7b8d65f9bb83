"""Looking at a job changes nothing, and its recording is finished only once it is proved to be over."""

import json
import os
import shutil
import signal
import subprocess
from pathlib import Path

import pytest

from recording.journal import assert_has_all_time, await_age, journal_of, journal_program, marked, send
from support.harness import HEDDLE, IS_SANITIZED, build, each_mpi, execute, heddle, need, record, report
from support.other_host import as_rank, in_shell, line, on_host, without_locks
from support.waiting import wait_until

pytestmark = pytest.mark.usefixtures("live")
RUN = [HEDDLE, "run", "-q", "-o", "job.heddle"]


@pytest.fixture
def start(tmp_path):
    """Starts commands in the background. All that they start is marked with the test's folder."""
    started = []

    def start_one(*command):
        started.append(subprocess.Popen(list(map(str, command)), env={**os.environ, "TEST_MARK": str(tmp_path)},
                                        stdin=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True))
        return started[-1]
    yield start_one
    wait_until(lambda: not send(left := marked(tmp_path)) and not left)
    for process in started:
        process.communicate()


def own(*programs):
    return marked(Path.cwd(), *programs)


def kill(*programs):
    send(own(*programs))
    wait_until(lambda: not own(*programs))


def finish(*runs):
    Path("go").touch()
    said = "".join(run.communicate(timeout=60)[1] for run in runs)
    assert [run.returncode for run in runs] == [0] * len(runs), said
    return said


def contents():
    return {path: path.is_file() and path.read_bytes() for path in Path().rglob("*") if "job.heddle" in str(path)}


def look(*prefix):
    """Every command that opens a recording. Returns the report."""
    data = json.loads(execute(*prefix, HEDDLE, "report", "job.heddle", "--json").stdout)
    execute(*prefix, HEDDLE, "export", "job.heddle", "--format", "folded")
    execute(*prefix, HEDDLE, "diff", "job.heddle", "job.heddle")
    assert "running still" in execute(*prefix, HEDDLE, "merge", "job.heddle", status=1).stderr
    assert "running still" in data["notices"][0] and data["findings"] == [] and data["exit"] is None
    assert "killed" not in str(data["notices"])
    return data


def login_node():
    return [*on_host("login"), *without_locks()]


def start_ranks(start, *options):
    return [start(*as_rank(rank, 2), *RUN, *options, journal_program()) for rank in range(2)]


def test_a_young_job_has_data_for_another_host_and_keeps_all_of_it(start):
    runs = start_ranks(start, "--checkpoint", "10m")
    await_age(0, ranks=2)
    look(*login_node())
    await_age(2, ranks=2)
    data = look(*login_node())
    assert data["ranks"] == 2 and data["total_seconds"] > 1.5
    assert finish(*runs) == ""
    assert_has_all_time("job.heddle", ranks=2)
    assert report("job.heddle")["notices"] == [] and not Path("job.heddle.parts").exists()


@pytest.mark.parametrize("has_ranks", [False, True], ids=["one heddle", "one for each rank"])
def test_no_reader_changes_a_stopped_job(start, live, has_ranks):
    runs = start_ranks(start) if has_ranks else [start(*RUN, journal_program())]
    await_age(0.1, len(runs))
    send(own(), signal.SIGSTOP)
    wait_until(lambda: all("\tT" in task.read_text() for pid in own() for task in Path(f"/proc/{pid}/task").glob("*/status")))
    before = contents()
    look(*login_node())
    look(*login_node(), "env", f"HEDDLE_LIVE_DIR={live}")
    look(*login_node(), need("faketime", "faketime"), "-f", "+1y", "env", "ASAN_OPTIONS=verify_asan_link_order=0:detect_leaks=0")
    for setting in ["export HEDDLE_LIVE_DIR=/no/such/folder", *["ulimit -v 400000"] * (not IS_SANITIZED)]:
        assert look(*in_shell(setting))["total_seconds"] > 0.05 * len(runs)
    assert contents() == before
    send(own(), signal.SIGCONT)
    assert finish(*runs) == ""
    assert_has_all_time("job.heddle", len(runs))


def test_a_script_whose_heddle_was_killed_may_start_more(start):
    """Between its programs, nothing of such a job has a segment or a lock."""
    os.mkfifo("gate")
    start(*RUN, "sh", "-c", f"/bin/true; echo >waiting; read word <gate; {line(journal_program())}")
    wait_until(Path("waiting").exists)
    kill("heddle")
    look()
    Path("gate").write_text("on\n")
    await_age(0.2)
    kill()
    assert_has_all_time("job.heddle")
    assert not Path("job.heddle.parts").exists()


def test_a_signal_to_one_process_is_not_the_end_of_a_running_job(start):
    run = start(*RUN, "sh", "-c", f"{line(build('run/programs/ends.c'), 'raises', 15)}; {line(journal_program())}")
    wait_until(lambda: len(list(Path().glob("job.heddle.parts/*/@*/*"))) >= 2)
    look()
    look(*login_node())
    finish(run)


def test_checkpoints_that_are_rewritten_all_the_time_give_whole_snapshots(start):
    runs = start_ranks(start, "--checkpoint", "5ms")
    await_age(0.2, ranks=2)
    script = f"for i in $(seq 20); do {line(HEDDLE, 'report', 'job.heddle', '--json')} >$i.json; done"
    execute(*on_host("login"), "sh", "-ec", script)
    for path in Path().glob("*.json"):
        data = json.loads(path.read_text())
        assert data["total_seconds"] <= 2 * data["wall_seconds"] and "damaged" not in str(data["notices"])
    finish(*runs)


def test_a_dead_job_is_finished_where_it_ran_and_elsewhere_only_by_force(start, live):
    start_ranks(start)
    wait_until(lambda: len(list(Path().glob("job.heddle.parts/*/@*/*.a"))) == 2)
    await_age(0.5, ranks=2)
    kill("heddle")
    kill()
    look(*login_node())
    execute("cp", "-r", "job.heddle", "job.heddle.parts", os.mkdir("copy") or "copy")
    execute(*login_node(), HEDDLE, "merge", "--force", "copy/job.heddle")
    assert "may still be on" in str(report("copy/job.heddle")["notices"])
    heddle("report", "job.heddle", env={"HEDDLE_LIVE_DIR": "/no/such/folder"})
    assert not Path("job.heddle.parts").exists() and os.listdir(live) == []
    assert_has_all_time("job.heddle", ranks=2)


def test_force_costs_a_running_job_nothing_once_it_has_a_checkpoint(start):
    run = start(*RUN, "--checkpoint", "300ms", journal_program())
    wait_until(lambda: list(Path().glob("job.heddle.parts/*/@*/*.b")))
    assert "Wait for it" in heddle("merge", "--force", "job.heddle", status=1).stderr
    assert "is kept" in execute(*login_node(), HEDDLE, "merge", "--force", "job.heddle").stderr
    await_age(journal_of(0)[0] + 0.5)
    assert finish(run) == "" and not Path("job.heddle.parts").exists()
    assert_has_all_time("job.heddle")


def test_a_job_that_was_finished_by_force_before_that_says_so(start):
    os.mkfifo("gate")
    run = start(*RUN, "sh", "-c", "echo >waiting; read word <gate")
    wait_until(Path("waiting").exists)
    execute(*login_node(), HEDDLE, "merge", "--force", "job.heddle")
    Path("gate").write_text("on\n")
    assert "was finished while the job ran" in finish(run)


@pytest.fixture
def node1(start):
    """The command has ended, and left its program running on another host. Yields a way to merge there."""
    for name in ("to_node", "from_node", "gate"):
        os.mkfifo(name)
    shutil.copy(journal_program(), "journal")
    there = f"""{line(*as_rank(0, 1), './journal')} &
                while read word <to_node; do env -i {line(HEDDLE, 'merge', 'job.heddle')} >from_node 2>&1 || :; done"""
    run = start(*RUN, "sh", "-c", f"{line(*on_host('node1'), 'sh', '-c', there)} 2>/dev/null & read word <gate")
    await_age(0.6)
    Path("gate").write_text("on\n")
    assert "may still be on node1" in run.communicate(timeout=60)[1]

    def merge_there():
        Path("to_node").write_text("merge\n")
        return Path("from_node").read_text()
    return merge_there


def test_what_was_left_on_another_host_is_added_later(node1):
    assert "running still" in node1()
    assert "is kept" in heddle("merge", "--force", "job.heddle").stderr
    await_age(journal_of(0)[0] + 0.4)
    kill("journal")
    assert node1() == "heddle: merged job.heddle.\n"
    assert not Path("job.heddle.parts").exists() and "missing" not in str(report("job.heddle")["notices"])
    assert_has_all_time("job.heddle")


@pytest.mark.parametrize("gone", [["journal", "job.heddle.parts/*/modules/*"], ["job.heddle.parts/*/@*/*"]],
                         ids=["the program and its copy", "the checkpoints"])
def test_a_second_merge_makes_no_recording_worse(node1, gone):
    kill("journal")
    before = Path("job.heddle").read_bytes()
    for path in [path for pattern in gone for path in Path().glob(pattern)]:
        path.unlink()
    assert "left as it is" in heddle("merge", "--force", "job.heddle", status=1).stderr
    assert Path("job.heddle").read_bytes() == before


def test_what_was_kept_goes_with_the_next_run(node1):
    os.remove("job.heddle")
    record("true")
    assert not Path("job.heddle.parts").exists()


def test_what_was_kept_goes_though_it_is_still_written_to(node1, start):
    [checkpoints] = Path().glob("job.heddle.parts/*/@node1")
    start("sh", "-c", 'n=0; while true >"$0/late.$((n = n % 500 + 1))"; do :; done 2>/dev/null', checkpoints)
    wait_until((checkpoints / "late.1").exists)
    os.remove("job.heddle")
    record("true")
    assert not Path("job.heddle.parts").exists()


def test_a_running_job_is_read_through_a_link(start):
    run = start(*RUN, journal_program())
    await_age(0)
    os.symlink("job.heddle", "latest")
    assert "running still" in report("latest")["notices"][0]
    finish(run)


@pytest.mark.usefixtures("default_mpi")
@each_mpi
@pytest.mark.parametrize("side", ["outside", "inside"])
def test_a_crash_on_one_host_loses_nothing_and_claims_no_loss(mpi, side):
    run, launcher = [HEDDLE, "run", "-o", "job.heddle"], mpi.launcher(3)
    command = [*run, *launcher] if side == "outside" else [*launcher, *run]
    said = execute(*command, mpi.build("run/programs/uneven.c"), int(signal.SIGSEGV), status=None).stderr
    assert "is missing" not in said and "is missing" not in str(report("job.heddle")["notices"])
    assert os.listdir() == ["job.heddle"]


def leave_killed_job(start):
    os.mkdir("first")
    start(*in_shell("cd first"), *RUN, journal_program())
    await_age(0.4, folder="first")
    kill("heddle")
    kill()


@pytest.mark.parametrize("hide", ["renamed", "renamed and made again", "unseen from a container"])
def test_live_data_outlasts_a_sweep_that_cannot_find_its_folder(start, live, hide):
    leave_killed_job(start)
    folder, container = "first", []
    if "renamed" in hide:
        os.rename("first", folder := "second")
    if "again" in hide:
        os.mkdir("first")
        record("true", output="first/job.heddle")
    if "container" in hide:
        on_host("any")  # skips without the right to make namespaces
        container = ["unshare", "--mount", *in_shell("mount -t tmpfs none first")]
    execute(*container, *RUN, "true")
    assert len(os.listdir(live)) == 1
    assert_has_all_time(f"{folder}/job.heddle", folder=folder)
    assert os.listdir(live) == []


@pytest.mark.parametrize("original", ["first", "renamed"])
def test_a_copy_can_be_finished_without_robbing_the_original(start, original):
    leave_killed_job(start)
    os.rename("first", original)
    execute("cp", "-r", original, "second")
    for folder in ("second", original):
        assert_has_all_time(f"{folder}/job.heddle", folder=folder)


def test_live_data_goes_once_its_recording_is_finished(start, live):
    leave_killed_job(start)
    execute(*on_host("login"), HEDDLE, "merge", "--force", "first/job.heddle")
    shutil.rmtree("first/job.heddle.parts", ignore_errors=True)
    assert len(os.listdir(live)) == 1
    record("true")
    assert os.listdir(live) == []


def test_live_data_without_a_folder_is_kept_for_a_week(start, live):
    leave_killed_job(start)
    os.rename("first", "second")
    [segment] = live.iterdir()
    for days, is_kept in (6, True), (2, False):
        with segment.open("r+b") as file:
            start_epoch_ns = int.from_bytes(os.pread(file.fileno(), 8, 40), "little")
            os.pwrite(file.fileno(), (start_epoch_ns - days * 86400 * 10**9).to_bytes(8, "little"), 40)
        record("true", options=["--force"])
        assert segment.exists() == is_kept


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_a_snapshot_that_is_cut_short_leaves_nothing_in_tmpdir(start, number):
    run = start(*RUN, journal_program())
    await_age(0)
    Path("tmp").mkdir()
    # The signal comes as the command writes the snapshot's first page.
    cutting = [need("strace", "strace"), "-qq", "-o", "trace", "-y", "-e", "trace=pwrite64",
               "-e", f"inject=pwrite64:signal={number.name}"]
    result = execute(*cutting, HEDDLE, "report", "job.heddle", status=None, env={"TMPDIR": str(Path("tmp").resolve())},
                     preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL))
    assert result.returncode == 128 + number and "/tmp/heddle-" in Path("trace").read_text()
    wait_until(lambda: not os.listdir("tmp"))
    finish(run)


def test_a_snapshot_does_not_wait_for_the_disk(start):
    run = start(*RUN, journal_program())
    await_age(0)
    execute(need("strace", "strace"), "-qq", "-f", "-o", "trace", "-e", "trace=pwrite64,fsync,fdatasync",
            HEDDLE, "report", "job.heddle", env={"ASAN_OPTIONS": "detect_leaks=0"})
    assert "pwrite64(" in Path("trace").read_text() and "sync(" not in Path("trace").read_text()
    finish(run)
