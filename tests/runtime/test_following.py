"""The sampler follows threads, forks, execs and libraries."""

import os
import re
import sqlite3

import pytest

from support.harness import (HEDDLE, build, execute, folded, heddle, need, record, report,
                             seconds_under, unavailable)

FAMILY = "runtime/programs/family.c"


def cpu_paths(recording):
    return folded(recording, "--metric", "cpu")


@pytest.mark.parametrize("scenario", ["forks", "forks_from_thread", "execs", "vforks", "spawns",
                                      "c11_threads", "masked_thread", "main_ends_first",
                                      "forks_with_terminal"])
def test_parent_and_child_each_count_once(scenario):
    paths = cpu_paths(record(build(FAMILY), scenario))
    assert seconds_under(paths, "in_parent") == pytest.approx(0.1, abs=0.015)
    assert seconds_under(paths, "in_child") == pytest.approx(0.1, abs=0.015)
    assert report("job.heddle")["ranks"] == 1


def test_the_process_ends_with_its_last_thread():
    assert heddle("run", "-q", build(FAMILY), "main_ends_first").stdout == "the last thread's output"


def test_brief_threads_lose_no_time_and_take_no_room():
    recording = record(build(FAMILY), "many_threads")
    assert seconds_under(cpu_paths(recording), "brief_thread") >= 2000 * 0.0002 * 0.9
    assert recording.stat().st_size < 400_000


def assert_each_library_has_its_time(*wrapper):
    arguments = []
    for name in ("alpha", "omega"):
        arguments += [build("runtime/programs/plugin.c", "-shared", "-fPIC", f"-DNAME={name}"), name]
    execute(*wrapper, HEDDLE, "run", "-q", "-o", "job.heddle", build(FAMILY), "loads", *arguments)
    paths = cpu_paths("job.heddle")
    for name in ("alpha", "omega"):
        assert seconds_under(paths, "main", name) == pytest.approx(0.1, abs=0.015), paths


def test_a_library_that_loads_where_another_was_keeps_its_own_name():
    assert_each_library_has_its_time()


def test_work_is_sampled_while_the_monitor_is_held_up():
    if tuple(map(int, re.findall(r"\d+", os.uname().release)[:2])) < (5, 10):
        unavailable("Linux 5.10, whose CPU timers spare system calls")
    assert_each_library_has_its_time(need("strace", "strace"), "-f", "--seccomp-bpf", "-o", "trace",
                                     "-e", "trace=perf_event_open",
                                     "-e", "inject=perf_event_open:delay_enter=150000")


def test_shells_stay_out_of_the_totals():
    recording = record("sh", "-c", f"env {build(FAMILY)} child; true")
    assert sqlite3.connect(recording).execute("SELECT program FROM processes").fetchall() == [("family",)]
    assert seconds_under(folded(recording), "in_child") > 0.08


def test_work_that_cannot_be_followed_is_named():
    assert "CPU time is missing" in heddle("run", "-q", build(FAMILY), "timer_thread").stderr
    assert heddle("run", "-q", build(FAMILY), "many_threads").stderr == ""


def test_a_background_job_that_is_cut_off_is_named():
    said = heddle("run", "-q", "sh", "-c", "sleep 2 >/dev/null 2>&1 & sleep 0.3").stderr
    assert "still running when the command ended" in said
