"""Programs whose use of time is known are measured as they are."""

import contextlib
import os
import subprocess
from collections import Counter
from pathlib import Path

import pytest

from support.harness import HEDDLE, build, execute, folded, heddle, record, report, seconds_under

SPLIT = "runtime/programs/split.c"
OLD_KERNEL = ("setarch", "--uname-2.6")


def run_timed(program, scenario, env=None, wrapper=()):
    """The seconds that each function took by the program's own clock."""
    printed = execute(*wrapper, HEDDLE, "run", "-q", "-o", "job.heddle", program, scenario, env=env).stdout
    truth = Counter()
    for function, seconds in map(str.split, printed.splitlines()):
        truth[function] += float(seconds)
    return truth


def assert_shares_match(program, scenario, points=3, env=None, wrapper=()):
    truth = run_timed(program, scenario, env, wrapper)
    paths = folded("job.heddle")
    total = sum(paths.values())
    assert total == pytest.approx(truth.total(), rel=0.03)
    for function, seconds in truth.items():
        assert seconds_under(paths, "main", function) / total == pytest.approx(
            seconds / truth.total(), abs=points / 100), function


@contextlib.contextmanager
def beside(neighbour):
    """Yields the words that run a command on one processor with that line of shell."""
    pinned = ["taskset", "-c", str(min(os.sched_getaffinity(0)))]
    with subprocess.Popen([*pinned, "timeout", "60", "sh", "-c", neighbour]) as crowd:
        try:
            yield pinned
        finally:
            crowd.terminate()


@pytest.mark.timed
@pytest.mark.parametrize("cc, flags", [("gcc", ()), ("clang", ()), ("gcc", ("-O0",)),
                                       ("clang", ("-fno-omit-frame-pointer", "-no-pie"))])
def test_known_split_and_its_sleep(cc, flags):
    assert_shares_match(build(SPLIT, *flags, cc=cc), "phases")
    samples = report("job.heddle")["samples"]
    assert samples["complete"] >= samples["total"] - 1
    assert seconds_under(folded("job.heddle", "--metric", "cpu"), "long_sleep") < 0.005


@pytest.mark.timed
def test_the_cpu_timer_gives_the_same_split():
    assert_shares_match(build(SPLIT), "phases", env={"HEDDLE_CLOCK": "timer"})


@pytest.mark.timed
def test_brief_sleeps_are_not_charged_to_the_work_after_them():
    truth = run_timed(build(SPLIT), "brief_sleeps")
    paths = folded("job.heddle")
    # A wait for a processor just after a sleep may count as either, so each has one bound.
    assert seconds_under(paths, "large") < truth["large"] + 0.03 * truth.total()
    assert seconds_under(paths, "short_sleep") > 0.9 * 250 * 0.0015
    # On a busy host the kernel counts a virtual processor's stalls and slow waking as the thread's running.
    worked, ran = map(float, Path("cpu").read_text().split())
    assert 0.9 * worked < seconds_under(folded("job.heddle", "--metric", "cpu"), "large") < 1.01 * ran


@pytest.mark.timed
def test_system_calls_are_not_charged_to_the_work_after_them():
    assert_shares_match(build(SPLIT), "system_calls", points=5)


@pytest.mark.long
@pytest.mark.timed
def test_page_faults_are_not_charged_to_system_calls():
    assert_shares_match(build(SPLIT), "page_faults", points=7)


@pytest.mark.timed
@pytest.mark.parametrize("scenario", ["system_calls", "long_system_calls"])
def test_an_old_kernel_shows_where_reads_spend_their_time(scenario):
    """A long phase shows it plainly if the rest of its time goes to the next."""
    assert_shares_match(build(SPLIT), scenario, wrapper=OLD_KERNEL)
    assert seconds_under(folded("job.heddle"), "in_kernel", "read") > 0.4


@pytest.mark.timed
def test_an_old_kernel_gives_reads_their_waits_for_a_processor():
    program = build(SPLIT)
    with beside("while :; do :; done") as pinned:
        assert_shares_match(program, "system_calls", wrapper=(*pinned, *OLD_KERNEL))


@pytest.mark.long
def test_an_old_kernel_gives_its_other_time_to_no_code():
    run_timed(build(SPLIT), "page_faults", wrapper=OLD_KERNEL)
    paths = folded("job.heddle", "--metric", "cpu")
    large, reads = seconds_under(paths, "large"), seconds_under(paths, "in_kernel")
    assert large / reads == pytest.approx(3 / 2, rel=0.15)
    assert seconds_under(paths, "[not sampled]", "[kernel]") > seconds_under(paths, "first_touch")
    assert sum(paths.values()) == pytest.approx(2, rel=0.03)


def test_an_old_kernels_timer_signals_only_in_user_code():
    run_timed(build(SPLIT), "system_calls", {"HEDDLE_CLOCK": "timer"}, OLD_KERNEL)
    paths = folded("job.heddle", "--metric", "cpu")
    assert seconds_under(paths, "in_kernel") < 0.05
    assert [seconds_under(paths, "large"), seconds_under(paths, "[kernel]")] == pytest.approx([0.5, 0.5], abs=0.1)


@pytest.mark.timed
@pytest.mark.parametrize("neighbour", ["", "while :; do :; done"], ids=["alone", "crowded"])
def test_time_with_signals_blocked_is_given_to_no_code(neighbour):
    program = build(SPLIT)
    with beside(neighbour) as pinned:
        run_timed(program, "blocked_signals", wrapper=pinned)
    paths = folded("job.heddle", "--metric", "cpu")
    assert seconds_under(paths, "[not sampled]") == pytest.approx(0.4, abs=0.05)
    assert seconds_under(paths, "small") == pytest.approx(0.1, abs=0.03)


def test_stretches_between_pauses_add_up():
    printed = heddle("run", "-q", "-o", "job.heddle", build(SPLIT), "brief_resumes").stdout
    paths = folded("job.heddle", "--metric", "cpu")
    assert seconds_under(paths, "large") == pytest.approx(sum(map(float, printed.split())), rel=0.2)
    assert seconds_under(paths, "small") == 0


def test_parallel_work_counts_in_full():
    paths = folded(record(build(SPLIT), "serial_then_parallel"), "--metric", "cpu")
    assert seconds_under(paths, "large") == pytest.approx(0.4, abs=0.024)
    assert seconds_under(paths, "worker", "small") == pytest.approx(0.4, abs=0.024)


@pytest.mark.long
def test_the_default_rate_falls_without_losing_time():
    recording = record(build(SPLIT), "steady", 3)
    assert 1100 < report(recording)["samples"]["total"] < 1700
    assert seconds_under(folded(recording, "--metric", "cpu"), "large") == pytest.approx(3, rel=0.01)


@pytest.mark.parametrize("typed, hertz", [("200", 200), ("2 kHz", 2000)])
def test_a_fixed_rate(typed, hertz):
    recording = record(build(SPLIT), "steady", 0.6, options=["--rate", typed])
    assert report(recording)["samples"]["total"] == pytest.approx(0.6 * hertz, rel=0.25)


def test_rate_zero_takes_no_samples():
    job = report(record(build(SPLIT), "steady", 0.1, env={"HEDDLE_RATE": "0"}))
    assert job["samples"]["total"] == 0 and job["wall_seconds"] >= 0.1


def test_ten_thousand_frames_of_recursion():
    paths = folded(record(build(SPLIT), "deep", 10000))
    deepest = max(paths, key=paths.get)
    assert deepest.count("descend") == 10000 and "main" in deepest


def test_a_long_chain_of_calls_fits_a_log():
    said = heddle("run", "python3", "-c", "import json; [json.loads(json.dumps([1] * 99)) for _ in range(9999)]").stderr
    assert "call path" in said and max(map(len, said.splitlines())) <= 120


@pytest.mark.timed
def test_a_window_of_time_holds_what_ran_in_it():
    start = run_timed(build(SPLIT), "one_sleep")["large"] + 0.15
    paths = folded("job.heddle", "--from", start, "--to", start + 0.3)
    assert [seconds_under(paths, "long_sleep"), sum(paths.values())] == pytest.approx([0.3, 0.3], abs=0.009)


@pytest.mark.parametrize("cc", ["gcc", "clang"])
def test_regions_hang_below_the_function_that_began_them(cc):
    paths = folded(record(build(SPLIT, cc=cc), "regions"), "--metric", "cpu")
    tails = {";".join(path[path.index("regions"):path.index("leaf")])
             for path, seconds in paths.items() if seconds > 0.02}
    assert tails == {"regions;outer é;large", "regions;outer é;inlined_step;inner;small", "regions"}


def test_nothing_is_charged_while_paused():
    paths = folded(record(build(SPLIT), "pauses"))
    assert seconds_under(paths, "small") + seconds_under(paths, "long_sleep") < 0.01
    assert sum(folded("job.heddle", "--metric", "cpu").values()) == pytest.approx(0.2, abs=0.02)


@pytest.mark.parametrize("cc, flags", [("gcc", ("-no-pie",)), ("gcc", ("-DHEDDLE_DISABLE",)),
                                       ("g++", ("-Wall", "-Werror"))])
def test_the_header_needs_no_heddle(cc, flags):
    assert execute(build(SPLIT, *flags, cc=cc), "regions").stderr == ""
