"""Sessions in which heddle has to wait for seconds."""

from debug.debugging import alone, at, batch, nothing_is_left, steps, values, who_said
from support.harness import MPICH, disturbed


def test_a_look_at_a_slow_rank_does_not_cut_its_step_short():
    output = batch([at("SLOW"), "continue", "ranks 1", "next", "print number"],
                   *MPICH.launcher(2), steps(), "slow").stdout
    assert who_said(output, "AFTER_SLOW") == ["1"]
    assert values(output) == [("1", "42")]
    assert "SIGINT" not in output


def test_the_timeout_says_where_the_ranks_are_and_ends_the_job():
    output = batch(["continue"], *MPICH.launcher(2), steps(), "spin", status=124,
                   options=["--ranks", "1", "--timeout", "6s"]).stdout
    nothing_is_left()
    if "[0] first" not in output:
        disturbed("the job had printed nothing when its time was up")
    assert "rank 1  stopped in " in output


def test_a_look_does_not_cut_finish_short():
    output = batch(["break slow", "continue", "ranks 1", "finish"], *MPICH.launcher(2), steps(), "slow").stdout
    assert who_said(output, "Value returned is $1 = 42") == ["1"]


def test_the_prompt_comes_back_when_a_rank_loops_outside_mpi():
    output = batch([at("BARRIER"), "continue", "quit 5"], *MPICH.launcher(2), steps(), "spin", status=5).stdout
    assert who_said(output, "not there yet") == ["0"]
    nothing_is_left()


def test_a_gdb_that_falls_silent_after_its_rank_has_ended_is_given_up():
    hook = ["define hook-stop", "python import time; gdb.selected_inferior().pid or time.sleep(600)", "end"]
    assert who_said(batch([*hook, "continue"], alone(), 0).stdout, "exited normally") == ["0"]
    nothing_is_left()
