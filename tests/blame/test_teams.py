"""The verdict and the idle view, on threaded programs with one known flaw or none."""

import pytest

from support.harness import build, heddle, record, report

pytestmark = pytest.mark.timed

both_apis = pytest.mark.parametrize("api", ["openmp", "pthreads"])


def run(shape, seconds=0.4):
    return record(build("blame/programs/team.c", "-fopenmp"), shape, seconds)


def functions(finding):
    return [frame["function"] for frame in finding["stack"]]


def idle_rows(recording, function):
    return [row for row in report(recording, "--view", "idle")["idle"]
            if row["function"] == function]


@both_apis
def test_balanced_threads_get_no_advice_for_those_that_only_join_or_sleep(api):
    recording = run(f"{api} spread")
    verdict = report(recording)
    asleep = sum(row["work_seconds"] for row in idle_rows(recording, "bystander")[:1])
    assert asleep < 0.5 * verdict["wall_seconds"]
    assert verdict["findings"] == []
    assert verdict["efficiency"]["workers"] == 2


@both_apis
def test_serial_code_is_named_with_the_time_that_two_threads_would_save(api):
    recording = run(f"{api} mostly serial")
    verdict = report(recording)
    finding = verdict["findings"][0]
    assert (finding["kind"], functions(finding)[0]) == ("serial", "serial_work")
    [row] = idle_rows(recording, "serial_work")
    assert finding["saving_seconds"] == pytest.approx(row["work_seconds"] / 2, rel=0.2)
    assert verdict["efficiency"]["load_balance"] < 0.9


@both_apis
def test_a_thread_with_more_work_is_an_imbalance(api):
    finding = report(run(f"{api} mostly uneven"))["findings"][0]
    assert finding["kind"] == "imbalance"
    assert "take_step" in functions(finding)


@both_apis
def test_contention_names_the_holder(api):
    recording = run(f"{api} mostly locked", 0.25)
    finding = report(recording)["findings"][0]
    assert (finding["kind"], functions(finding)[0]) == ("contention", "locked_work")
    [row] = idle_rows(recording, "locked_work")
    assert row["idle_seconds"] > 0.25 * row["work_seconds"]
    assert "hold the lock less" in heddle("report", recording, "--view", "idle").stdout


def test_the_idle_view_asks_for_parallelism_where_threads_have_no_work():
    recording = run("openmp mostly serial")
    [row] = idle_rows(recording, "serial_work")
    assert row["advice"] == "add parallelism"
    assert row["idle_seconds"] == pytest.approx(row["work_seconds"], rel=0.2)
    assert row["overhead_seconds"] == 0
    lines = heddle("report", recording, "--view", "idle").stdout.splitlines()
    assert any("serial_work" in line and "add parallelism here" in line for line in lines)


def test_the_idle_view_asks_for_larger_tasks_where_the_runtime_takes_the_time():
    recording = run("tasks")
    assert "scheduling work took" in heddle("report", recording).stdout
    [row] = idle_rows(recording, "main")
    assert row["overhead_seconds"] > row["work_seconds"]
    assert row["advice"] in ("larger tasks", "divide differently")


def test_one_thread_has_no_efficiency_and_no_advice():
    verdict = report(record("sleep", "0.1"))
    assert (verdict["efficiency"], verdict["findings"]) == (None, [])
