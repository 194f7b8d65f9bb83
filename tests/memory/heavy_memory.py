"""Advice on real jobs, and jobs that the kernel kills in a memory cgroup of the test's own."""

import pytest

from memory.memory_tools import (MB, RECORDING, amount_in, amounts, findings, functions_in, line_of, memory_cgroup, run,
                                 shapes)
from support.harness import HEDDLE, MPICH, each_mpi, execute, report
from support.marks import line_in

pytestmark = pytest.mark.timed


@pytest.mark.parametrize("shape, megabytes", [("churn", 36), ("churn_on_thread", 72)])
def test_the_settings_cure_reallocation(shape, megabytes):
    run(shapes(), shape, 900 // megabytes)
    [paging] = findings("paging", "memory")
    assert (paging["cause"], functions_in(paging)[0]) == ("reallocation", "flux") and paging["saving_seconds"] > 0
    cured = execute(shapes(), shape, 10, env=paging["settings"])
    assert int(cured.stdout.split()[1]) * 4096 < 2 * megabytes * MB


def test_no_setting_reaches_the_programs_own_mappings():
    run(shapes(), "remap", 60)
    [paging] = findings("paging", "memory")
    assert paging["settings"] is None and "flux" in paging["cure"]


@pytest.mark.parametrize("words, culprit", [(["leak", 100], "remember"), (["leak_below_scratch", 60], "remember"),
                                            (["leak_by_reading", 100], "load")])
def test_steady_growth(words, culprit):
    run(shapes(), *words)
    [growth] = findings("memory")
    assert growth["cause"] == "growth" and functions_in(growth)[0] == culprit and "would reach" in growth["message"]
    assert amount_in(amounts("resident"), culprit) > 100 * MB


@pytest.mark.parametrize("words", [["fill", 200, 0.8], ["results", 80], ["churn", 30, "once"]])
def test_filling_arrays_once_is_no_finding(words):
    run(shapes(), *words)
    assert findings("paging", "memory") == []


def test_a_kill_that_no_cgroup_counted():
    run(shapes(), "leak", 100, "dies", status=137)
    [crash] = findings("crash")
    assert crash["cause"] == "killed" and "out of memory" not in crash["message"].lower()
    assert "remember" in functions_in(crash) and "last seen" in crash["related"][0]["message"]


def blames_the_leak(killed):
    [crash] = findings("crash")
    assert (crash["cause"], crash["ranks"]) == ("out-of-memory", "1") and f"killed rank {killed}" in crash["message"]
    assert line_in(crash, "ranks.c") in (line_of("ranks.c", "grows"), line_of("ranks.c", "grows") - 1)
    assert crash["related"][0]["ranks"] == str(killed)


@each_mpi
def test_the_rank_that_grew_is_blamed_though_another_was_killed(mpi):
    program = mpi.build("memory/programs/ranks.c")
    with memory_cgroup(500 * MB) as inside:
        execute(*inside, HEDDLE, "run", "-o", RECORDING, *mpi.launcher(2), program, 300, 600, 1, status=None)
    blames_the_leak(killed=0)
    assert report(RECORDING)["memory"] | {"peak_bytes": 0} == {
        "peak_bytes": 0, "peak_rank": 0, "limit_bytes": 500 * MB, "limit_source": "cgroup"}


def test_a_heddle_for_each_rank():
    program = MPICH.build("memory/programs/ranks.c")
    with memory_cgroup(200 * MB) as inside:
        execute(*inside, *MPICH.launcher(2), HEDDLE, "run", "-o", RECORDING, program, 1, 600, 1, status=None)
    blames_the_leak(killed=1)


def test_heddle_outside_the_cgroup():
    with memory_cgroup(160 * MB) as inside:
        run(*inside, shapes(), "leak", 200, status=137)
    [crash] = findings("crash")
    assert crash["cause"] == "out-of-memory" and "remember" in functions_in(crash)
