"""The prompt on a terminal, joining jobs, and other hosts."""

import os
import re
import signal
from pathlib import Path

from debug.debugging import (KILL_RANK, Terminal, alone, at, background, batch, nothing_is_left,
                             own_settings, steps, values, who_said)
from support.harness import HEDDLE, MPICH, OPEN_MPI, each_mpi, execute, heddle, unavailable
from support.hosts import on_two_hosts


def test_editing_input_interrupts_and_quitting():
    with Terminal("--", *MPICH.launcher(2), steps(), "spin") as terminal:
        terminal.enter("continue")
        terminal.see(r"\[0\] first")
        terminal.press("C-c")
        terminal.see(r"rank 0 +interrupted.*\(heddle 0-1\)")
        terminal.press("print spinn", "Tab")
        terminal.see("print spinning")
        terminal.press("+ 1", "Enter")
        terminal.see(r"ranks 0-1  \$1 = 2\n\(heddle")
        terminal.press("Up", "BSpace", "5", "Enter")
        terminal.see(r"ranks 0-1  \$2 = 6\n\(heddle")
        terminal.press("rubbish")
        terminal.see("rubbish")
        terminal.press("C-c")
        terminal.enter("ranks 7")
        terminal.see("Choose among 0-1")
        terminal.enter("quit")
        terminal.see(r"status 0\.")
    nothing_is_left()
    assert "spinning" in Path("heddle/debug_history").read_text()


def test_what_is_typed_while_rank_0_reads_is_its_input():
    with Terminal("--ranks", "0", "--", *MPICH.launcher(2), steps(), "read") as terminal:
        terminal.enter("continue")
        terminal.see(r"\[0\] first")
        terminal.press("31", "Enter")
        terminal.see(r"\[0\] read 31.*status 0\.")


def test_a_rank_that_is_killed_while_the_prompt_waits_ends_the_session():
    with Terminal("--ranks", "1", "--", *MPICH.launcher(2), steps()) as terminal:
        terminal.enter("ranks")
        os.kill(int(terminal.see(r"process (\d+) on .*\(heddle 1\)")[1]), signal.SIGKILL)
        terminal.see(r"rank 1 +Program terminated with signal SIGKILL.*status [1-9]\d*\.")
    nothing_is_left()


@each_mpi
def test_commands_from_a_pipe_and_nothing_left_at_its_end(mpi):
    result = heddle("debug", "--ranks", "0", "--", *mpi.launcher(3), steps(mpi), "read", env=own_settings(),
                    input=f"input 8\n{at('BARRIER')}\ncontinue\nprint number\n")
    assert values(result.stdout) == [("0", "8")]
    nothing_is_left()


def test_ctrl_c_that_ends_a_session_is_heddles_death():
    with background(HEDDLE, "debug", "--wait", "--", steps(), "spin") as (process, see):
        see("process")
        [session] = Path(f"/proc/{process.pid}/task/{process.pid}/children").read_text().split()
        os.kill(int(session), signal.SIGINT)
        assert process.wait() == -signal.SIGINT
    nothing_is_left()


def test_a_signal_to_heddle_ends_the_job():
    with background(HEDDLE, "debug", "-ex", "continue", "--", *MPICH.launcher(2), steps(), "spin") as (process, see):
        see("first")
        process.terminate()
        assert process.wait() == 128 + signal.SIGTERM
    nothing_is_left()


@each_mpi
def test_attaching_and_detaching(mpi):
    with background(*mpi.launcher(3), steps(mpi), "spin") as (job, see):
        see("(hello.*){3}")
        assert "no rank 5" in batch([], options=["--attach", job.pid, "--ranks", "5"], status=2).stderr
        output = batch(["print rank", "set var spinning = 0"], options=["--attach", job.pid, "--ranks", "0,2"]).stdout
        assert values(output) == [("0", "0"), ("2", "2")]
        assert job.wait() == 0


def test_mpir_being_debugged_is_set_while_attached():
    flag = "print (int) MPIR_being_debugged"
    with background(*OPEN_MPI.launcher(1), steps(OPEN_MPI), "spin") as (job, see):
        see("first")
        output = batch([flag, "ranks"], options=["--attach", job.pid]).stdout
        assert values(output) == [("0", "1")]
        after = execute("gdb", "-batch", "-p", re.search(r"process (\d+)", output)[1], "-ex", flag, env=own_settings())
        assert "$1 = 0" in after.stdout


def test_wait_holds_a_rank_for_the_users_own_debugger():
    with background(HEDDLE, "debug", "--wait", "--ranks", "1", "--", *MPICH.launcher(2), steps(), "fail") as (job, see):
        pid = see(r"rank 1 waits as process (\d+) on ")[1]
        output = execute("gdb", "-batch", "-p", pid, "-ex", "break main", "-ex", "continue", env=own_settings())
        assert "/* START */" in output.stdout
        assert job.wait() == 7


def steps_on_two_hosts(mpi):
    if execute("unshare", "--uts", "true", status=None).returncode != 0:
        unavailable("the right to make a namespace")
    passed_on = ["-x", "TEST_FOLDER"] if mpi is OPEN_MPI else []
    return [*on_two_hosts(mpi, 2), *passed_on, steps(mpi)]


@each_mpi
def test_other_hosts(mpi):
    output = batch(["ranks", at("FIRST"), "continue", "ranks 1", "print rank"], *steps_on_two_hosts(mpi),
                   env={"OWN_HOST_NAMES": "1"}).stdout
    assert len(set(re.findall(r"process \d+ on (\S+)", output))) == 2
    assert who_said(output, "waiting in MPI_Barrier") == ["1"]
    assert values(output) == [("1", "1")]
    assert "[1] hello from 1" in output and "\036" not in output


def test_a_rank_on_another_host_that_is_killed_while_stopped():
    output = batch([at("HELLO"), "continue", KILL_RANK, "print rank"], *steps_on_two_hosts(MPICH),
                   options=["--ranks", "1"], env={"OWN_HOST_NAMES": "1"}, status=None).stdout
    assert who_said(output, "terminated with signal SIGKILL") == ["1"] and values(output) == []


def test_attaching_to_ranks_on_other_hosts():
    with background(*steps_on_two_hosts(MPICH), "spin") as (job, see):
        see("(hello.*){2}")
        output = batch(["print rank", "set var spinning = 0"], options=["--attach", job.pid]).stdout
        assert values(output) == [("0", "0"), ("1", "1")]
        assert job.wait() == 0


def test_attaching_to_a_frozen_crash():
    with background(HEDDLE, "run", "-q", "--on-error", "freeze", "--", alone()) as (job, see):
        pid = see(r"heddle debug --attach (\d+)\n")[1]
        output = batch(["print status", "bt"], options=["--attach", pid]).stdout
        assert who_said(output, "crashed in") == who_said(output, "/* ABORT */") == ["0"]
        assert values(output) == [("0", "-1")]
        assert "hd_" not in output and job.poll() is None
