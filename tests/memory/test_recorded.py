"""What every run records of memory, and what a crash says of it."""

import json
import sqlite3

import pytest

from memory.memory_tools import MB, RECORDING, amount_in, amounts, findings, line_of, run, shapes
from support.harness import heddle, report
from support.marks import line_in


def test_the_peak_and_the_faults_are_those_of_getrusage():
    result = run(shapes(), "spike", 160, 0.05, env={"SLURM_MEM_PER_CPU": "300", "SLURM_CPUS_ON_NODE": "2"})
    peak, faults = map(int, result.stdout.split())
    data = report(RECORDING, "--view", "memory")
    assert data["memory"] == {"peak_bytes": pytest.approx(peak, rel=0.02), "peak_rank": 0,
                              "limit_bytes": 600 * MB, "limit_source": "slurm"}
    peak = data["memory"]["peak_bytes"]
    assert "Memory: peak 1" in result.stderr and "Slurm's limit of 629 MB" in result.stderr
    assert sum(amounts("faults").values()) == pytest.approx(faults, rel=0.02)
    assert sum(amounts("resident").values()) == peak

    [rank], [host] = data["memory_use"]["ranks"], data["memory_use"]["hosts"]
    assert rank["peak_bytes"] == host["peak_bytes"] == peak == pytest.approx(max(rank["bytes"]), abs=4096)
    assert max(report(RECORDING, "--view", "timeline")["timeline"]["resident_bytes"]) == max(rank["bytes"])
    assert "slurm" in heddle("report", RECORDING, "--view", "memory").stdout
    with sqlite3.connect(RECORDING) as database:
        assert database.execute("SELECT peak_bytes, limit_bytes FROM heddle_memory").fetchall() == [(peak, 600 * MB)]
        assert database.execute("SELECT sum(amount) FROM heddle_amounts WHERE metric = 'resident'").fetchone() == (peak,)
    assert json.loads(heddle("diff", RECORDING, RECORDING, "--metric", "resident", "--json").stdout)["changes"]


def test_info_gives_the_limit():
    memory = json.loads(heddle("info", "--json", env={"SLURM_MEM_PER_NODE": "100"}).stdout)["memory"]
    assert (memory["measured"], memory["limit_bytes"], memory["limit_source"]) == (True, 100 * MB, "slurm")


def test_a_parents_peak_is_not_the_programs():
    run("python3", "-c", f"import os; held = bytearray(b'x') * {96 * MB}; os.execv('{shapes()}', ['x', 'spike', '1', '0'])")
    with sqlite3.connect(RECORDING) as database:
        [(peak,)] = database.execute("SELECT peak_bytes FROM heddle_memory WHERE program IN ('x', 'shapes')")
    assert peak < 48 * MB


def test_without_sampling_the_peak_is_still_known():
    result = heddle("run", "-o", RECORDING, "--rate", "0", shapes(), "spike", 96, 0)
    assert report(RECORDING)["memory"]["peak_bytes"] == pytest.approx(int(result.stdout.split()[0]), rel=0.02)


@pytest.mark.long
@pytest.mark.parametrize("clock", ["perf", "timer"])
def test_growth_is_charged_to_the_code_that_touched_it(clock):
    run(shapes(), "fill", 400, 0, env={"HEDDLE_CLOCK": clock})
    assert 300 * MB < amount_in(amounts("resident"), "set_up") < 420 * MB
    assert 300 * MB < 4096 * amount_in(amounts("faults"), "set_up") < 420 * MB


@pytest.mark.timed
def test_a_null_pointer_from_malloc():
    run(shapes(), "null", 0, status=139)
    [crash] = findings("crash")
    assert crash["cause"] == "out-of-memory" and "An allocation had failed just before" in crash["message"]
    assert line_in(crash, "shapes.c") == line_of("shapes.c", "null")


@pytest.mark.parametrize("words, is_named", [(["null", "-"], False), (["gives_up"], True),
                                             pytest.param(["null", 0.3], True, marks=pytest.mark.timed)])
def test_only_a_fresh_null_is_blamed_on_memory(words, is_named):
    run(shapes(), *words, status=None)
    [crash] = findings("crash")
    assert crash["cause"] == "signal" and ("allocation had failed" in crash["message"]) == is_named
