"""Crashes, hangs and the checks' findings belong to their steps."""

import os
import re

import pytest

from steps.scripts import functions, kinds, launch, record_script
from support.harness import MPICH, build, each_mpi, heddle, report

WATCH = ["--hang-after", "0.7s"]


def faults(data):
    return [pair for pair in kinds(data) if pair[1] not in ("imbalance", "communication", "serialisation")]


def apart(name, line):
    """Two of Open MPI's launchers that start together can trip over a folder that they share."""
    os.mkdir(name)
    return f"TMPDIR=$PWD/{name} {line} &"


def step_that_ran(data, way):
    [number] = [step["step"] for step in data["steps"] if way in step["command"]]
    return number


def check_crash(finding, ranks):
    """The others' stacks are those of the moment, so they answered the call."""
    assert finding["ranks"] == str(ranks - 1) and functions(finding)[0] == "crash"
    [others] = [entry for entry in finding["related"] if "wait_for_last" in functions(entry) and entry["ranks"] != finding["ranks"]]
    assert others["ranks"] == ("0" if ranks == 2 else f"0-{ranks - 2}") and "last seen" not in others["message"]


@pytest.mark.timed
@each_mpi
def test_each_step_has_its_own_crash_and_advice(mpi):
    data = report(record_script(launch(mpi, 2, "crash"), launch(mpi, 3, "crash"), launch(mpi, 2, "uneven")))
    assert kinds(data) == [(1, "crash"), (2, "crash"), (3, "imbalance")]
    assert [step["exit"] != 0 for step in data["steps"]] == [True, True, False]
    check_crash(data["findings"][0], 2)
    check_crash(data["findings"][1], 3)


def test_two_steps_crash_at_once():
    data = report(record_script(launch(MPICH, 2, "crash", "a", "b") + " &", launch(MPICH, 2, "crash", "b", "a"), "wait"))
    assert kinds(data) == [(1, "crash"), (2, "crash")]
    for finding in data["findings"]:
        check_crash(finding, 2)


@each_mpi
@pytest.mark.parametrize("way, kind", [("deadlock", "deadlock"), ("spin", "hang")])
def test_a_step_is_stuck_while_another_makes_progress(mpi, way, kind):
    recording = record_script(apart("one", launch(mpi, 2, "progress", "0")), apart("two", launch(mpi, 2, way)), "wait",
                              options=WATCH, status=124, timeout=30)
    data = report(recording)
    stuck = step_that_ran(data, way)
    assert kinds(data) == [(stuck, kind)]
    assert f"Step {stuck}: {kind.title()}" in heddle("report", recording).stdout
    assert report(recording, "--step", 3 - stuck)["findings"] == []
    assert kind == "deadlock" or re.search(r"rank 1, which others wait for", data["findings"][0]["message"])


def test_two_steps_deadlock_at_once():
    line = launch(MPICH, 2, "deadlock")
    data = report(record_script(f"{line} & {line}; wait", options=WATCH, status=124, timeout=15))
    assert [kind for _, kind in kinds(data)] == ["deadlock"]


@pytest.mark.long
@pytest.mark.timed
def test_a_step_before_a_deadlock_keeps_its_advice():
    data = report(record_script(launch(MPICH, 2, "uneven"), launch(MPICH, 2, "deadlock"), options=["--hang-after", "1s"], status=124))
    assert kinds(data) == [(2, "deadlock"), (1, "imbalance")]


def test_a_step_may_wait_on_a_pipe_for_one_that_makes_progress():
    os.mkfifo("pipe")
    recording = record_script(launch(MPICH, 2, "read", "pipe") + " &", launch(MPICH, 1, "progress", "2.5"),
                              "echo >pipe; wait", options=["--hang-after", "1s"])
    assert faults(report(recording)) == []


def test_a_program_between_the_launches_deadlocks():
    line = launch(MPICH, 1, "none")
    data = report(record_script(line, line, f"{build('faults/programs/threads.c')} twice", options=WATCH, status=124))
    assert kinds(data) == [(None, "deadlock")] and len(data["steps"]) == 2


@each_mpi
def test_checks(mpi):
    recording = record_script(apart("one", launch(mpi, 2, "none")), apart("two", launch(mpi, 2, "mismatch")), "wait",
                              launch(mpi, 3, "mismatch"), options=["--check", "mpi"])
    data = report(recording)
    clean = step_that_ran(data, "none")
    assert faults(data) == [(3 - clean, "mpi-mismatch"), (3, "mpi-mismatch")]
    assert [finding["count"] for finding in data["findings"][:2]] == [1, 1]
    assert "Checked mpi: no finding" in heddle("report", recording, "--step", clean).stdout
