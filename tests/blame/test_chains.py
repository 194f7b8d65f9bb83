"""Ranks that work one after another, and what only looks like that."""

import pytest

from support.harness import MPICH, OPEN_MPI, folded, heddle, record, report, seconds_under
from support.marks import line_of, lines_in

pytestmark = pytest.mark.timed

SOURCE = "blame/programs/chain.c"
long = pytest.mark.long


def run(shape, common=0, mpi=MPICH, steps=8, sweep=0.02):
    return record(*mpi.launcher(2), mpi.build(SOURCE), shape, steps, common, sweep)


@pytest.mark.parametrize("mpi, shape, waiter, awaited, call", [
    (MPICH, "wave", "1", "0", "recv"),
    pytest.param(OPEN_MPI, "wave reversed nonblocking", "0", "1", "wait", marks=long)], ids=str)
def test_a_wavefront_is_named_with_its_receive(mpi, shape, waiter, awaited, call):
    recording = run(shape, mpi=mpi)
    verdict = report(recording)
    [finding] = verdict["findings"]
    assert (finding["kind"], finding["ranks"], finding["waits_for"]) == ("serialisation", waiter, awaited)
    assert lines_in(finding, SOURCE)[0] == line_of(SOURCE, call)
    assert f"{awaited} -> {waiter}" in finding["message"]
    efficiency = verdict["efficiency"]
    assert finding["saving_seconds"] == pytest.approx(efficiency["runtime_seconds"] / 2, rel=0.25)
    assert efficiency["serialisation"] < 0.6 and efficiency["transfer"] > 0.8
    assert efficiency["serialisation"] * efficiency["transfer"] == pytest.approx(efficiency["communication"])
    assert report(recording, "--from", "1ms")["efficiency"]["transfer"] is None
    blame = folded(recording, "--metric", "idle")
    assert seconds_under(blame, "sweep_work") > 0.9 * seconds_under(blame)


@long
@pytest.mark.parametrize("shape, common, words", [("ring", 0.02, "0 -> 1 -> 0"), ("turns", 0, "take turns")])
def test_other_ways_of_taking_turns(shape, common, words):
    [finding] = report(run(shape, common, steps=12))["findings"]
    assert finding["kind"] == "serialisation" and words in finding["message"]


@long
@pytest.mark.parametrize("shape", ["wave", "ring"])
def test_sending_before_the_work_cures_it(shape):
    assert report(run(f"{shape} cured"))["findings"] == []


@long
def test_a_slow_rank_at_the_root_of_a_chain_is_named_instead():
    [finding] = report(run("wave slow", sweep=0.003))["findings"]
    assert (finding["kind"], finding["ranks"], finding["stack"][0]["function"]) == ("imbalance", "0", "boundary_work")


def test_so_is_one_that_sleeps():
    recording = run("wave sleepy", sweep=0.003)
    [finding] = report(recording)["findings"]
    assert (finding["kind"], finding["cause"], finding["ranks"]) == ("imbalance", "sleep", "0")
    assert lines_in(finding, SOURCE)[0] == line_of(SOURCE, "sleep")
    assert "parallelism" not in heddle("report", recording, "--view", "idle").stdout
