"""To its parent, `heddle run` behaves as the program would: it takes its signals and shares its end."""

import contextlib
import ctypes
import os
import signal
import subprocess
from pathlib import Path

import pytest

from support.harness import HEDDLE, MPICH, build, each_mpi, execute, folded, report, seconds_under
from support.waiting import wait_until

SIGNALLED = "run/programs/signalled.c"
ENDS = "run/programs/ends.c"
RUN = [HEDDLE, "run", "-q", "-o", "job.heddle"]
CATCHABLE = sorted(signal.valid_signals() - {signal.SIGKILL, signal.SIGSTOP, signal.SIGCHLD})


@contextlib.contextmanager
def listening(*command):
    """The process, in a group of its own, and the program's process id."""
    def prepare():
        os.setpgid(0, 0)
        for number in CATCHABLE:
            signal.signal(number, signal.SIG_DFL)
    with subprocess.Popen(list(map(str, command)), stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True,
                          preexec_fn=prepare) as process:
        try:
            yield process, int(process.stdout.readline())
        finally:
            if process.poll() is None:
                os.killpg(process.pid, signal.SIGKILL)


def state_of(pid):
    return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0]


def limited(*command):
    return ["sh", "-c", 'ulimit -s 128; exec "$@"', "sh", *command]


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGSEGV, signal.SIGABRT, signal.SIGKILL, signal.SIGPIPE,
                                    signal.SIGXFSZ, signal.SIGRTMIN + 3])
def test_heddle_dies_of_the_programs_signal_without_a_core(number):
    with listening("sh", "-c", 'ulimit -Sc "$(ulimit -Hc)"; exec "$@"', "sh", *RUN,
                   "sh", "-c", 'ulimit -c 0; exec "$0" default', build(SIGNALLED)) as (run, program):
        os.kill(program, number)
        ending = os.waitid(os.P_PID, run.pid, os.WEXITED | os.WNOWAIT)
    assert (ending.si_code, ending.si_status) == (os.CLD_KILLED, number)
    assert report("job.heddle")["exit"] == 128 + number


def test_a_status_that_only_looks_like_a_signal_stays_one():
    assert subprocess.run([*RUN, "sh", "-c", "exit 130"], timeout=60).returncode == 130


def test_ctrl_c_ends_a_loop_of_runs():
    with listening("bash", "-c", 'for i in 1 2 3; do "$0" run -q "$1" default; done', HEDDLE,
                   build(SIGNALLED)) as (shell, _):
        os.killpg(shell.pid, signal.SIGINT)
        assert shell.stdout.readline() == "" and shell.wait(30) == -signal.SIGINT


@each_mpi
def test_a_launcher_sees_the_death_that_it_would_see_without_heddle(mpi):
    dies = ["perl", "-e", "kill 'USR1', $$; sleep 60"]
    bare, measured = (execute(*mpi.launcher(1), *prefix, *dies, status=None) for prefix in ([], RUN))
    assert measured.returncode == bare.returncode and "signal 10" in measured.stdout + measured.stderr


@pytest.mark.parametrize("send", [os.kill, os.killpg])
@pytest.mark.parametrize("wrap", [lambda *command: command, limited], ids=["plain", "small-stack"])
def test_every_signal_reaches_the_program_once(send, wrap):
    with listening(*wrap(*RUN, build(SIGNALLED))) as (run, _):
        for number in CATCHABLE:
            send(run.pid, number)
            assert run.stdout.readline() == f"{number:d} 0\n"
            if send is os.killpg:
                # Signals are handled in order, so this one shows that heddle is done with the last.
                queue(run.pid, signal.SIGRTMAX, 1)
                assert run.stdout.readline() == f"{signal.SIGRTMAX:d} 1\n"
            if number == signal.SIGTTOU:
                assert state_of(run.pid) != "T", "the program did not stop"
        assert run.communicate(timeout=30)[0] == "" and run.returncode == 0


def queue(pid, number, value):
    assert ctypes.CDLL(None).sigqueue(pid, number, ctypes.c_void_p(value)) == 0


def test_real_time_signals_keep_their_number_and_values():
    with listening(*RUN, build(SIGNALLED)) as (run, _):
        for value in range(1, 21):
            queue(run.pid, signal.SIGRTMIN, value)
        assert [int(run.stdout.readline().split()[1]) for _ in range(20)] == list(range(1, 21))


@pytest.mark.parametrize("send", [os.kill, os.killpg])
def test_heddle_stops_and_goes_on_with_the_program(send):
    with listening(*RUN, build(SIGNALLED), "default") as (run, program):
        send(run.pid, signal.SIGTSTP)
        assert os.WSTOPSIG(os.waitpid(run.pid, os.WUNTRACED)[1]) == signal.SIGTSTP
        assert state_of(program) == "T"
        send(run.pid, signal.SIGCONT)
        wait_until(lambda: state_of(program) != "T")
        run.communicate(timeout=30)
        assert run.returncode == 0


def test_a_small_stack_limit_is_the_programs_alone():
    execute(*limited(*RUN, build(ENDS), "exits", 0))
    assert seconds_under(folded("job.heddle"), "main", "before_the_end") > 0.12
    assert execute(*limited(HEDDLE, "run", "-q", "sh", "-c", "ulimit -Ss; ulimit -Hs")).stdout == "128\n128\n"
    for command in (["report", "job.heddle", "--view", "lines"], ["export", "job.heddle", "--format", "html"],
                    ["diff", "job.heddle", "job.heddle"], ["info", build(ENDS)]):
        execute(*limited(HEDDLE, *command))
    with listening(build(SIGNALLED)) as (_, program):
        assert "signalled.c" in execute(*limited(HEDDLE, "stacks", program)).stdout


def test_a_small_stack_limit_behind_a_launcher():
    execute(*MPICH.launcher(2), *limited(*RUN, build(ENDS), "exits", 0))
    assert report("job.heddle")["ranks"] == 2
