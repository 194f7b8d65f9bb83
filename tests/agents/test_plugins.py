"""The interface for agents, through the example scheduler."""

from pathlib import Path

import pytest
from agents.truth import check_leaves, check_serial_code, is_whole_recursion
from support.harness import BUILD, build, folded, heddle, record, seconds_under

EXAMPLE = BUILD / "examples" / "scheduler"


def plug_in(*flags):
    return build("agents/programs/plug_in.c", "-fPIC", "-shared", *flags)


def run(agent):
    return record(EXAMPLE / "scheduler-demo", options=["--agent", agent])


@pytest.mark.timed
def test_the_example_gives_whole_paths_and_blame():
    recording = run(EXAMPLE / "libscheduler-agent.so")
    check_leaves(recording, is_whole_recursion)
    check_serial_code(recording, seconds=1)


def test_a_run_becomes_many_frames():
    paths = folded(run(plug_in()))
    assert seconds_under(paths, "first", "second", "divide", "leaf") > 0
    assert seconds_under(paths, "scheduler_wait") == 0


def test_a_runtime_between_states_keeps_its_physical_path():
    paths = folded(run(plug_in("-DPUZZLED")))
    assert seconds_under(paths, "[unresolved]", "work_until", "divide", "leaf") > 0
    assert seconds_under(paths, "first") == 0


@pytest.mark.parametrize("agent, cause", [
    (lambda: "missing.so", "No such file"),
    (lambda: __file__, "invalid ELF header"),
    (lambda: EXAMPLE / "libscheduler.so", "does not define heddle_agent_definition"),
    (lambda: plug_in("-DVERSION=99"), "version 99"),
    (lambda: plug_in("-DCRASHES"), "signal"),
    (lambda: plug_in("-DEXITS"), "ended with status 0"),
])
def test_a_bad_plug_in_is_refused(agent, cause):
    result = heddle("run", "-o", "job.heddle", "--agent", agent(), "touch", "ran", status=125)
    assert cause in result.stderr
    assert not list(Path().iterdir())
