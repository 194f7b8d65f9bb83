"""`heddle stacks` on one process or core file, in every state that it can be in."""

import collections
import json
import os
import random
import resource
import shutil
import signal
import subprocess
import tempfile
import time
from pathlib import Path

import pytest

from stacks.jobs import (SINGLE, descendants, finish, functions, job, places, ready, running, settled,
                         single, stacks)
from support.harness import HEDDLE, build, execute, heddle, need, unavailable
from support.marks import line_of
from support.waiting import wait_until

THREADS = "stacks/programs/threads.c"
WRITE, EPOLL_WAIT = "1", "232"
NOBODY = {"user": 65534, "group": 65534, "extra_groups": []}


def at(process, function, *arguments):
    return settled(process, [("0", function)], *arguments, source="single.c")


def state(pid):
    return Path(f"/proc/{pid}/stat").read_text().rsplit(")", 1)[1].split()[0]


@pytest.mark.parametrize("flags", ["-O2", "-O0", "-static", "-no-pie"])
def test_a_stack_has_lines_and_reaches_the_start(flags):
    with single("rest", flags) as process:
        result = at(process, "rest")
    stack = result["groups"][0]["stack"]
    assert [frame["line"] for frame in stack if frame["function"] == "rest"] == [line_of(SINGLE, "rests")]
    assert stack[-1]["function"] == "_start"
    assert (result["ranks"], result["findings"], result["problems"]) == (1, [], [])


def test_a_waiting_thread_is_not_stopped():
    with single("rest") as process:
        wait_until(lambda: state(process.pid) == "S")
        assert at(process, "rest")["longest_stop_seconds"] == 0


def test_the_vdso_is_crossed():
    with single("clock") as process:
        at(process, "read_clock")
        for _ in range(3):
            assert functions(stacks(process.pid)["groups"][0])[-1] == "_start"


def test_deep_recursion_is_whole_in_json_and_short_in_text():
    with single("deep") as process:
        assert functions(at(process, "rest")["groups"][0]).count("descend") == 50001
        assert len(heddle("stacks", process.pid).stdout.splitlines()) < 10


@pytest.mark.parametrize("mode, motion", [("rest", "stuck"), ("spin", "busy"), ("wander", "moving")])
def test_repeated_snapshots_tell_moving_from_stuck(mode, motion):
    with single(mode) as process:
        at(process, mode)
        assert stacks(process.pid, "-n", "3", "--interval", "100 ms")["groups"][0]["motion"] == motion


def test_a_sampled_program_is_found_below_heddle_run():
    with ready(HEDDLE, "run", "-q", "--rate", "1000", build(SINGLE), "spin") as process:
        at(process, "spin")
        [group] = stacks(process.pid, "-n", "200", "--interval", "0")["groups"]
    assert (functions(group)[:2], group["motion"]) == (["spin", "main"], "busy")


def test_a_process_whose_main_thread_has_ended():
    with single("leaderless") as process:
        at(process, "rest")


def test_a_thread_that_cannot_be_stopped_is_read_in_place():
    with single("vfork") as process:
        assert at(process, "wait_for_vfork")["problems"] == []


def test_a_stopped_process_stays_stopped():
    with single("spin", "-O0") as process:
        at(process, "spin")
        process.send_signal(signal.SIGSTOP)
        wait_until(lambda: state(process.pid) == "T")
        assert "main" in functions(at(process, "spin")["groups"][0])
        wait_until(lambda: state(process.pid) == "T")


def thread_counts(result):
    counts = collections.Counter()
    for (_, function), group in zip(places(result, "threads.c"), result["groups"]):
        counts[function] += group["threads"]
    return counts


def await_threads(process):
    """Until the calls that must not be disturbed have begun."""
    [program] = descendants(process.pid)
    def blocked():
        calls = [path.read_text().split()[0] for path in Path(f"/proc/{program}/task").glob("*/syscall")]
        return (calls.count(WRITE), calls.count(EPOLL_WAIT)) == (1, 2)
    wait_until(blocked)


@pytest.mark.long
@pytest.mark.parametrize("flags", ["-O2", "-O0"])
def test_200_snapshots_disturb_no_call_and_lose_no_signal(flags):
    with job(build(THREADS, flags), ranks=1) as process:
        await_threads(process)
        counts = thread_counts(stacks(process.pid, "--repeat", "200", "--interval", "0"))
        assert counts["wait_for_event"] == 2
        assert {"main", "write_much", "spin"} < counts.keys()
        assert "monitor" not in counts
        assert "monitor" in thread_counts(stacks(process.pid, "--all"))
        assert finish(process) == "unharmed\n"


def test_the_program_goes_on_when_heddle_is_killed():
    generator = random.Random(1)
    with job(build(THREADS), ranks=1) as process:
        await_threads(process)
        for _ in range(12):
            with running(HEDDLE, "stacks", "-n", "1000", "--interval", "0", process.pid) as tool:
                time.sleep(generator.uniform(0.01, 0.25))
                tool.kill()
        assert finish(process) == "unharmed\n"


def test_a_deleted_program_keeps_its_names():
    program = shutil.copy(build(SINGLE), Path("my progräm").resolve())
    with ready(program, "rest") as process:
        os.unlink(program)
        at(process, "rest")


def test_a_stripped_program_shows_offsets():
    execute("strip", "-o", "bare", build(SINGLE))
    with ready("./bare", "spin") as process:
        wait_until(lambda: functions(stacks(process.pid)["groups"][0])[0].startswith("bare+0x"))


def refusal(*arguments, status=1):
    result = heddle("stacks", *arguments, status=status)
    assert result.stdout == ""
    return result.stderr


def test_no_such_process_and_a_zombie():
    assert "no process 2147483647" in refusal(2147483647)
    with running("true") as process:
        wait_until(lambda: state(process.pid) == "Z")
        assert "zombie" in refusal(process.pid)


@pytest.mark.parametrize("arguments, words", [
    ([], "give the id"), (["0"], "PID"), (["1", "2"], "one process"), (["-n", "0", "1"], "--repeat"),
    (["--interval", "soon", "1"], "--interval"), (["--find-by", "luck", "1"], "--find-by")])
def test_wrong_calls(arguments, words):
    assert words in refusal(*arguments, status=2)


def test_a_traced_process_names_its_tracer():
    with single("traced") as process:
        wait_until(lambda: f"(process {os.getpid()})" in
                   heddle("stacks", process.pid, status=None).stderr)
        process.kill()


def test_without_ptrace_waiting_threads_are_shown_and_the_filter_is_named():
    with job(build(THREADS), ranks=1) as process:
        await_threads(process)
        result = execute(build("stacks/programs/without_ptrace.c"), HEDDLE, "stacks", process.pid,
                         env={"LSAN_OPTIONS": "detect_leaks=0"})  # the leak checker needs ptrace
    assert "wait_for_event" in result.stdout
    assert "seccomp" in result.stderr


@pytest.fixture
def public():
    """A folder with heddle and a program that another user may run."""
    if os.geteuid() != 0:
        unavailable("root, to act as another user")
    with tempfile.TemporaryDirectory() as folder:
        os.chmod(folder, 0o755)
        for program in HEDDLE, build(SINGLE):
            shutil.copy(program, folder)
        yield Path(folder)


def as_nobody(public, pid, status):
    return execute(public / "heddle", "stacks", "--json", pid, status=status, cwd=public, **NOBODY)


def test_another_users_process_names_the_owner(public):
    with single("rest") as process:
        assert "another user, root" in as_nobody(public, process.pid, 1).stderr


def test_an_undumpable_process_is_called_so(public):
    with ready(public / "single", "undumpable", cwd=public, **NOBODY) as process:
        assert "not dumpable" in as_nobody(public, process.pid, 1).stderr


def test_a_deleted_library_is_crossed_without_root(public):
    library = shutil.copy(execute("gcc", "-print-file-name=libc.so.6").stdout.strip(), public)
    scope = Path("/proc/sys/kernel/yama/ptrace_scope")
    with ready(public / "single", "rest", cwd=public, env={"LD_LIBRARY_PATH": public},
               **NOBODY) as process:
        os.unlink(library)
        at(process, "rest")
        if scope.exists() and scope.read_text() != "0\n":
            assert "ptrace_scope" in as_nobody(public, process.pid, 1).stderr
        else:
            result = json.loads(as_nobody(public, process.pid, 0).stdout)
            assert places(result, "single.c") == [("0", "rest")]


def test_cores_of_living_ranks_are_merged():
    cores = []
    for rank in 4, 5:
        with single("rest", env={"PMI_RANK": str(rank)}) as process:
            at_rest = [(str(rank), "rest")]
            settled(process, at_rest, source="single.c")
            execute(need("gcore", "gdb"), "-o", "core", process.pid)
            cores.append(f"core.{process.pid}")
    result = stacks(*cores)
    assert places(result, "single.c") == [("4-5", "rest")]
    assert result["findings"] == []


@pytest.fixture
def crash_core():
    if (Path("/proc/sys/kernel/core_pattern").read_text()[0] in "|/@" or
            resource.getrlimit(resource.RLIMIT_CORE)[1] != resource.RLIM_INFINITY):
        unavailable("a kernel that writes cores into the current folder")
    shutil.copy(build(SINGLE), "single")
    subprocess.run("ulimit -c unlimited; exec ./single crash", shell=True, timeout=60, check=False)
    return next(path for path in Path().iterdir() if path.name != "single")


def test_a_crash_is_found_in_its_core(crash_core):
    result = stacks(crash_core)
    [finding] = result["findings"]
    assert (finding["kind"], finding["stack"][0]["line"]) == ("crash", line_of(SINGLE, "crashes"))
    assert "signal 11" in finding["message"]


def test_a_core_of_a_rebuilt_program_gets_no_wrong_names(crash_core):
    shutil.copy(build(SINGLE, "-O1"), "single")
    result = stacks(crash_core)
    assert functions(result["groups"][0])[0].startswith("single+0x")
    assert "has changed" in result["problems"][0]["message"]


def test_cut_cores_and_other_files(crash_core):
    os.truncate(crash_core, 100_000)
    assert "cut short" in stacks(crash_core)["problems"][0]["message"]
    os.truncate(crash_core, 200)
    assert "cut short" in refusal(crash_core)
    os.mkfifo("pipe")
    for path in "pipe", "single", ".":
        assert "not a core file" in refusal(path)
    assert "No such file" in refusal("missing")
