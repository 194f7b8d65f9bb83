"""Threads that lack a processor keep their time where and when they spent it."""

from collections import Counter

import pytest

from support.harness import build, folded, heddle, report, seconds_under

pytestmark = pytest.mark.timed

CROWDED = "runtime/programs/crowded.c"
# The rate to which every long run falls. Sleeps and preemptions then come between the same ticks.
LONG_RUN = ("--rate", "100")


def run(*arguments, options=(), env=None):
    """The seconds that each function took by the program's own clock, and its last call's period."""
    printed = heddle("run", "-q", "-o", "job.heddle", *options, build(CROWDED), *arguments, env=env).stdout
    truth, periods = Counter(), {}
    for function, start, end in map(str.split, printed.splitlines()):
        truth[function] += float(end) - float(start)
        periods[function] = ("--from", start, "--to", end)
    return truth, periods


def assert_period_holds(function, periods):
    paths = folded("job.heddle", *periods[function])
    length = float(periods[function][3]) - float(periods[function][1])
    assert seconds_under(paths, function) > 0.75 * max(sum(paths.values()), length)


def assert_times_match(truth, points):
    paths = folded("job.heddle")
    for function, seconds in truth.items():
        assert seconds_under(paths, function) == pytest.approx(
            seconds, abs=points / 100 * truth.total()), function


def test_a_team_on_one_processor_keeps_its_time_axis():
    truth, periods = run("team", options=LONG_RUN)
    assert_period_holds("last", periods)
    assert seconds_under(folded("job.heddle"), "[not sampled]") < 0.08 * 2 * truth.total()


@pytest.mark.long
@pytest.mark.parametrize("clock", ["perf", "timer"])
def test_waiting_for_a_rival_process_is_no_sleep(clock):
    truth, periods = run("naps", options=LONG_RUN, env={"HEDDLE_CLOCK": clock})
    assert_period_holds("finish", periods)
    assert_times_match(truth, points=10)


def test_a_loop_that_yields_keeps_its_time():
    truth, _ = run("yields")
    assert_times_match(truth, points=4)
    assert seconds_under(folded("job.heddle"), "give_way", "sched_yield") > 0.8 * truth["give_way"]


def test_yields_behind_libcs_back_are_given_to_no_other_code():
    truth, _ = run("yields", "directly")
    assert seconds_under(folded("job.heddle"), "compute") < truth["compute"] + 0.1 * truth.total()


def test_a_stop_shifts_nothing_and_is_given_to_no_later_sleep():
    truth, periods = run("stopped")
    assert_period_holds("finish", periods)
    assert seconds_under(folded("job.heddle"), "doze") < truth["doze"] + 0.05


def test_equal_work_is_balanced_though_one_thread_shares_its_processor():
    run("equal_work")
    assert report("job.heddle")["efficiency"]["load_balance"] > 0.95
