"""Each launch of a script is a step with its own figures."""

import json
import os
import shlex
import sqlite3
import sys
from pathlib import Path

import pytest

from scale.unmerged import keep_unmerged, merged_on_threads, merged_over
from steps.scripts import kinds, launch, record_script
from support.harness import MPICH, OPEN_MPI, each_mpi, folded, heddle, record, report, seconds_under


@pytest.fixture(scope="module")
def three(tmp_path_factory):
    """Balanced steps of 1 and 2 ranks, a serial program, and an unbalanced step of another MPI."""
    return record_script(launch(MPICH, 1, "even"), launch(MPICH, 2, "even"), "sleep 0.6", launch(OPEN_MPI, 2, "uneven"),
                         options=["--log"], output=tmp_path_factory.mktemp("three") / "job.heddle")


def query(recording, text):
    return sqlite3.connect(f"file:{recording}?immutable=1", uri=True).execute(text).fetchall()


def test_the_steps_are_listed(three):
    data = report(three)
    steps = data["steps"]
    assert [(step["step"], step["ranks"], step["command"][-1], step["exit"]) for step in steps] == [
        (1, 1, "even", 0), (2, 2, "even", 0), (3, 2, "uneven", 0)]
    assert steps[0]["command"][:-2] == MPICH.launcher(1)
    ends = [step["start_seconds"] + step["wall_seconds"] for step in steps]
    assert ends[0] <= steps[1]["start_seconds"] and ends[1] + 0.6 <= steps[2]["start_seconds"]
    assert ends[2] <= data["wall_seconds"] + 1e-9 and all(step["wall_seconds"] > 0.4 for step in steps)
    assert [notice for notice in data["notices"] if "beside them: sleep" in notice]


@pytest.mark.timed
def test_efficiency_and_advice_are_each_steps_own(three):
    data = report(three)
    first, second, third = (step["efficiency"] for step in data["steps"])
    assert data["efficiency"] is None and first is None
    assert second["load_balance"] > 0.9 and third["load_balance"] < 0.7
    assert kinds(data) == [(3, "imbalance")] and data["findings"][0]["ranks"] == "1"
    text = heddle("report", three).stdout
    assert "3 steps" in text.splitlines()[0] and "Step 3: Imbalance: rank 1" in text
    assert "Parallel efficiency" not in text and "each of 2 ranks" not in text
    assert seconds_under(folded(three, "--metric", "idle", "--step", 3), "uneven") > 0.3
    assert seconds_under(folded(three, "--metric", "idle", "--step", 2), "even") < 0.1


@pytest.mark.timed
def test_a_step_reads_like_a_job(three):
    step, data = report(three)["steps"][1], report(three, "--step", 2)
    assert all(data[key] == step[key] for key in ("command", "ranks", "wall_seconds", "exit", "efficiency"))
    assert (data["filter"]["step"], data["findings"], data["mpi"]["implementation"]) == (2, [], "MPICH")
    assert report(three, "--step", 3)["mpi"]["implementation"] == "Open MPI"
    assert heddle("report", three, "--step", 2).stdout.startswith("heddle: step 2 of 3: ")
    parts = [folded(three, "--step", number) for number in (1, 2, 3)]
    assert [seconds_under(part, "even") > 0 for part in parts] == [True, True, False]
    assert sum(sum(part.values()) for part in parts) == pytest.approx(sum(folded(three).values()), abs=0.002)
    assert 0.35 < seconds_under(folded(three, "--step", 2, "--ranks", 1), "even") < seconds_under(parts[1], "even") - 0.35


def test_periods_count_from_the_start_of_what_is_shown(three):
    step = report(three)["steps"][2]
    within = folded(three, "--from", f"{step['start_seconds']:.3f}")
    assert seconds_under(within, "uneven") > 0.5 and seconds_under(within, "even") == 0
    assert seconds_under(folded(three, "--step", 3, "--to", f"{step['wall_seconds'] - 0.001:.3f}"), "uneven") > 0.5
    events = report(three, "--view", "log")["log"]["events"]
    assert [event["step"] for event in events] == sorted(event["step"] for event in events)
    alone = report(three, "--view", "log", "--step", 3)["log"]["events"]
    starts = [event["start"] for event in events if event["step"] == 3]
    assert starts == pytest.approx([event["start"] + step["start_seconds"] for event in alone])
    assert [start for start, in query(three, "SELECT start FROM heddle_mpi_log WHERE step = 3 ORDER BY start")] == (
        pytest.approx(starts))


def test_ranks_of_different_steps_are_not_compared(three):
    pairs = report(three, "--view", "mpi")["mpi"]["matrix"]
    assert [(pair["step"], pair["source"], pair["dest"], pair["bytes"]) for pair in pairs] == [(2, 0, 1, 4), (3, 0, 1, 6)]
    data = report(three, "--view", "matrix")
    assert data["matrix"] is None and data["steps"][2]["matrix"] == report(three, "--view", "matrix", "--step", 3)["matrix"]
    data = report(three, "--view", "ranks", "--ranks", 1)
    assert [step["spread"] and len(step["spread"]["ranks"]) for step in data["steps"]] == [None, 1, 1]


def test_sql_views(three):
    assert query(three, "SELECT step, ranks, exit, command LIKE '%uneven' FROM heddle_steps") == [
        (1, 1, 0, 0), (2, 2, 0, 0), (3, 2, 0, 1)]
    assert query(three, "SELECT step, rank FROM heddle_ranks") == [(1, 0), (2, 0), (2, 1), (3, 0), (3, 1)]
    assert query(three, "SELECT step, bytes FROM heddle_mpi_matrix") == [(2, 4), (3, 6)]
    assert query(three, "SELECT step, bytes FROM heddle_mpi_calls WHERE function = 'MPI_Send'") == [(2, 4), (3, 6)]


@pytest.mark.parametrize("filters", [[], ["--step", "2"]], ids=["all", "one"])
def test_every_view_and_export(three, filters):
    for view in "summary tree callers flat lines mpi idle steps ranks timeline matrix findings log".split():
        assert heddle("report", three, "--view", view, *filters).stdout and report(three, "--view", view, *filters)
    for form in ("html", "pprof", "firefox"):
        heddle("export", three, "--format", form, "-o", form, *filters)
    names = {thread["processName"] for thread in json.loads(Path("firefox").read_text())["threads"]}
    assert names == ({"rank 0", "rank 1"} if filters else
                     {"step 1 rank 0", "step 2 rank 0", "step 2 rank 1", "step 3 rank 0", "step 3 rank 1"})


def test_diff(three):
    walls = [step["wall_seconds"] for step in report(three)["steps"]]
    assert json.loads(heddle("diff", three, three, "--step", 2, "--json").stdout)["wall_seconds"] == [walls[1]] * 2
    data = json.loads(heddle("diff", three, three, "--step", 1, "--new-step", 2, "--scaling", "weak", "--json").stdout)
    assert (data["ranks"], data["wall_seconds"]) == ([1, 2], walls[:2])
    assert "--step" in heddle("diff", three, three, "--scaling", "weak", status=2).stderr


@pytest.mark.parametrize("filters, words", [
    (["--step", "4"], "has no step 4"), (["--step", "0"], "count from 1"), (["--step", "x"], "count from 1"),
    (["--step", "1", "--ranks", "1"], "has no rank 1")])
def test_wrong_calls(three, filters, words):
    assert words in heddle("report", three, *filters, status=2).stderr


@pytest.mark.timed
def test_a_job_with_one_launch_is_its_own_step():
    recording = record_script("/bin/true", launch(MPICH, 2, "uneven"))
    data = report(recording)
    assert "steps" not in data and data["efficiency"] and kinds(data) == [(None, "imbalance")]
    assert report(recording, "--step", 1) == data
    assert query(recording, "SELECT step, ranks FROM heddle_steps") == [(1, 2)]


def test_the_commands_of_a_shell_that_srun_started_are_no_step():
    inside = {"SLURM_PROCID": "0", "SLURM_STEP_NUM_TASKS": "1", "SLURM_STEP_ID": "0", "SLURM_JOB_ID": "5"}
    assert "steps" not in report(record_script("/bin/true", launch(MPICH, 2, "none"), env=inside))


@each_mpi
def test_launches_at_once_from_a_driver(mpi):
    driver = ("import shlex, subprocess, sys\n"
              "for child in [subprocess.Popen(shlex.split(line)) for line in sys.argv[1:]]: child.wait()")
    # Two of Open MPI's launchers that start together can trip over a folder that they share.
    lines = [f"env TMPDIR={shlex.quote(os.path.abspath(way))} {launch(mpi, 2, way)}" for way in ("even", "none")]
    for way in ("even", "none"):
        os.mkdir(way)
    data = report(record(sys.executable, "-c", driver, *lines), "--view", "mpi")
    assert sorted((step["command"][-1], step["ranks"]) for step in data["steps"]) == [("even", 2), ("none", 2)]
    assert [(pair["step"], pair["messages"]) for pair in data["mpi"]["matrix"]] == [(1, 1), (2, 1)]


def test_spawned_processes_stay_in_their_step():
    spawner = shlex.join([*OPEN_MPI.launcher(2), str(OPEN_MPI.build("scale/programs/spawner.c"))])
    data = report(record_script(launch(OPEN_MPI, 1, "none"), spawner), "--view", "mpi")
    assert [step["ranks"] for step in data["steps"]] == [1, 6]
    assert [(pair["step"], pair["source"], pair["dest"]) for pair in data["mpi"]["matrix"]] == [
        (2, 0, 1), (2, 2, 3), (2, 4, 5)]


def test_any_number_of_workers_merges_alike():
    keep_unmerged("bash", "-c", "; ".join(launch(MPICH, *step) for step in [(3, "none"), (1, "none"), (2, "uneven")]))
    assert merged_on_threads(1) == merged_on_threads(3) == merged_over(MPICH, 2)


def test_the_summary_of_many_steps_is_a_screen():
    """With Slurm's variables, as real launchers are slow."""
    recording = record("bash", "-c", "for step in {1..300}; do for rank in 0 1; do SLURM_JOB_ID=1 SLURM_STEP_ID=$step "
                       "SLURM_STEP_NUM_TASKS=3 SLURM_PROCID=$rank /bin/true; done; done")
    data = report(recording)
    assert [step["ranks"] for step in data["steps"]] == [3] * 300
    assert [notice[:36] for notice in data["notices"] if "no data" in notice] == ["in steps 1-300, rank 2: no data was "]
    summary = heddle("report", recording).stdout
    assert len(summary.splitlines()) <= 40 and "295 more steps" in summary
    assert len(heddle("report", recording, "--view", "steps").stdout.splitlines()) == 302
