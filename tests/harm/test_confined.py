"""A program that takes system calls or the counter of time from itself runs as it does bare."""

import os
import re
import signal

import pytest

from support.harness import ROOT, build, execute, folded, heddle, report, seconds_under

CONFINED = "harm/programs/confined.c"
ENDS_THERE = "its profile ends there"


def as_bare(scenario, status=0, options=()):
    """Returns what heddle said."""
    program = build(CONFINED)
    assert execute(program, scenario, status=status).stdout == "ok\n"
    result = heddle("run", "-q", "-o", "job.heddle", *options, program, scenario, status=status)
    assert result.stdout == "ok\n" and os.listdir(os.environ["HEDDLE_LIVE_DIR"]) == []
    assert status or "crash" not in [finding["kind"] for finding in report("job.heddle")["findings"]]
    return result.stderr


def cpu_under(name):
    return seconds_under(folded("job.heddle", "--metric", "cpu"), name)


def test_what_came_before_an_allow_list_is_kept():
    assert ENDS_THERE in as_bare("allow_list")
    assert sum(folded("job.heddle", "--metric", "cpu").values()) >= 0.025


@pytest.mark.parametrize("scenario, status", [("at_once", 0), ("strict_mode", 0), ("all_threads", 0),
                                              ("crashes", 128 + signal.SIGILL)])
def test_heddle_leaves_a_sandbox_that_has_no_room_for_it(scenario, status):
    assert ENDS_THERE in as_bare(scenario, status)


@pytest.mark.long
@pytest.mark.parametrize("scenario", ["allow_list", "all_threads", "deny_list", "execs", "bars_the_counter"])
def test_with_every_check(scenario):
    as_bare(scenario, options=["--rate", "10000", "--check", "all"])


def test_heddle_does_without_the_calls_that_are_forbidden():
    assert ENDS_THERE not in as_bare("deny_list")
    assert cpu_under("inside") > 0


def test_the_death_of_the_last_thread_is_that_of_the_process():
    as_bare("breaks_its_own_rule", 128 + signal.SIGSYS)


@pytest.mark.parametrize("scenario", ["execs", "spawns"])
def test_heddle_does_not_start_in_an_image_that_inherits_the_filter(scenario):
    assert "the programs that it runs are not measured" in as_bare(scenario)


def test_each_call_of_heddles_is_held_against_the_filter_of_a_new_image():
    sources = [path for part in ("core", "inject") for path in (ROOT / "src" / part).rglob("*.c")
               if "internal" not in path.parts]
    made = {name for path in sources for name in re.findall(r"HD_SYSCALL\(\s*(\w+)", path.read_text())}
    listed = re.findall(r"SYS_(\w+)", (ROOT / "src/inject/interpose/linux/sandbox/confinement.c").read_text())
    # The first is listed by its number, the second is not made under any filter, and a program needs the others itself.
    assert made - set(listed) <= {"close_range", "process_vm_readv", "exit_group", "restart_syscall"}


def test_a_filter_that_the_kernel_refuses_costs_nothing():
    assert as_bare("is_refused") == ""
    assert cpu_under("inside") > 0


def test_sampling_goes_on_without_the_counter_of_time():
    as_bare("bars_the_counter")
    assert cpu_under("bars_the_counter") > 0
