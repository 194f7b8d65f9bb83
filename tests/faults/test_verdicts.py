"""What a verdict of --hang-after says is true, it spares what will end, and it leaves nothing running."""

import os
import re
import signal
import socket
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from faults.fault_tools import faults, job, run
from support.harness import HEDDLE, MPICH, build, each_mpi, execute, heddle, unavailable
from support.hosts import SECOND, on_two_hosts
from support.marks import comments, line_in
from support.processes import process_files

WATCH = ["--hang-after", "300ms"]
TIMED = "faults/programs/timed.c"
PLACES = "faults/programs/places.c"
ENDING = ["alarm_pause", "alarm_read", "itimer_suspend", "timer_sigwait", "timer_semaphore", "timer_thread",
          "alarm_signalfd", "timerfd_read", "timerfd_poll", "timerfd_select", "timerfd_epoll"]
ENDLESS = ["no_timer", "blocked_alarm", "watchdog", "handled_watchdog", "processor_timer", "other_timerfd"]


@pytest.fixture(autouse=True)
def nothing_is_left(tmp_path, monkeypatch):
    """Every process of a test's job has this variable, unless it is on another host."""
    monkeypatch.setenv("OF_TEST", str(tmp_path))
    yield
    left = [pid for pid, variables in process_files("environ").items()
            if f"OF_TEST={tmp_path}\0".encode() in variables]
    for pid in left:
        os.kill(pid, signal.SIGKILL)
    assert left == []


def ranks_in(entry):
    bounds = (part.partition("-") for part in entry["ranks"].split(","))
    return {rank for first, _, last in bounds for rank in range(int(first), int(last or first) + 1)}


def test_a_wait_that_a_timer_will_end_is_no_hang():
    program = build(TIMED)
    expected = dict.fromkeys(ENDING, 0) | dict.fromkeys(ENDLESS, 124) | {"fatal_alarm_pause": 128 + signal.SIGALRM}
    with ThreadPoolExecutor(len(expected)) as pool:
        results = dict(zip(expected, pool.map(
            lambda way: heddle("run", "-o", way, *WATCH, program, way, status=None), expected)))
    assert {way: result.returncode for way, result in results.items()} == expected
    assert "the job sleeps" in results["alarm_pause"].stderr
    assert not [way for way, result in results.items() if "computes" in result.stderr]


@pytest.mark.parametrize("way", ["sleep", "doze"])
def test_a_sleeping_rank_is_not_called_busy(way):
    run(*MPICH.launcher(2), MPICH.build(PLACES, "-O0"), way, options=WATCH, status=124)
    [finding] = faults()
    assert "rank 1, which others wait for, sleeps, and" in finding["message"]


@pytest.mark.parametrize("way", ["cycle", "skip", "mismatch"])
def test_every_rank_was_at_its_stack(way):
    run(*MPICH.launcher(4), MPICH.build(PLACES, "-O0"), way, options=WATCH, status=124)
    [finding] = faults()
    truth = {(int(rank), line) for line, comment in comments(PLACES).items() if comment.startswith(f"{way} ")
             for rank in comment.split()[1:]}
    assert finding["kind"] == "deadlock" and truth == {
        (rank, line_in(entry, PLACES)) for entry in [finding, *finding["related"]] for rank in ranks_in(entry)}


@pytest.mark.parametrize("script", [
    '"$0" no_timer; echo next',
    'bash -c \'"$0" no_timer; echo next\' "$0" | cat; (echo next)',
    'trap "echo next" TERM; "$0" no_timer; echo next',
    '(setsid sh -c \'"$0" no_timer; echo next\' "$0" &); env -i "$0" no_timer & "$0" no_timer; echo next',
    f'{sys.executable} -c "import subprocess; subprocess.call([\'$0\', \'no_timer\']); print(\'next\')"; echo next',
], ids=["plain", "nested", "trap", "orphans", "python"])
def test_a_script_does_not_go_on(script):
    result = run("bash", "-c", script, build(TIMED), options=WATCH, status=124)
    assert result.stdout == "" and "survived" not in result.stderr


def test_a_script_still_clears_up_as_it_exits():
    result = run("bash", "-c", 'trap "touch cleared" EXIT; "$0" no_timer; echo next', build(TIMED),
                 options=WATCH, status=124)
    assert result.stdout == "" and Path("cleared").exists()


@each_mpi
def test_a_script_does_not_go_on_after_its_launcher(mpi):
    result = run("bash", "-c", '"$@"; touch next', "bash", *mpi.launcher(4), job(mpi), "skip",
                 options=WATCH, status=124)
    assert not Path("next").exists() and "survived" not in result.stderr


def test_workers_that_are_replaced_as_they_end_do_not_outlive_the_job():
    pool = ("import os, signal\nsignal.signal(signal.SIGTERM, signal.SIG_IGN)\nworkers = 0\nwhile True:\n"
            "    if workers == 3: os.wait(); workers -= 1\n    workers += 1\n"
            "    if os.fork() == 0: signal.signal(signal.SIGTERM, signal.SIG_DFL); signal.pause()\n")
    assert "survived" not in run(sys.executable, "-c", pool, options=WATCH, status=124).stderr


def test_a_survivor_is_named():
    if os.geteuid() != 0:
        unavailable("root, to start a process that heddle may not end")
    script = ('env -i setpriv --reuid 65534 sleep 60 >/dev/null 2>&1 & echo $!; "$0" no_timer')
    result = execute("setpriv", "--bounding-set", "-kill", "--inh-caps", "-kill", HEDDLE, "run", "-q", *WATCH,
                     "sh", "-c", script, build(TIMED), status=124)
    pid = int(result.stdout)
    os.kill(pid, signal.SIGKILL)
    assert re.findall(r"process (\d+) \(sleep\) on (\S+) has survived", result.stderr) == [
        (str(pid), socket.gethostname())]


def test_a_deaf_rank_on_another_host_is_named():
    if os.geteuid() != 0:
        unavailable("root, to give hosts their own names")
    result = run(*on_two_hosts(MPICH, 4), job(MPICH), "stop", options=WATCH, status=124,
                 env={"OWN_HOST_NAMES": "1"})
    [(pid, host)] = re.findall(r"process (\d+) on (\S+) does not answer, and may", result.stderr)
    assert host == SECOND and f"process {pid} on {host}" in faults()[0]["message"]


@pytest.mark.parametrize("side", ["outside", "inside"])
def test_a_ranks_wrapper_script_does_not_go_on(side):
    ranks = ["bash", "-c", '"$@"; echo > next', "bash", job(MPICH), "skip"]
    if side == "outside":
        run(*on_two_hosts(MPICH, 4), *ranks, options=WATCH, status=124)
    else:
        execute(*MPICH.launcher(4), HEDDLE, "run", "-o", "job.heddle", *WATCH, *ranks, status=None)
    assert not Path("next").exists() and faults()[0]["kind"] == "deadlock"
