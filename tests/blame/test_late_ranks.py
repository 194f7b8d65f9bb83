"""Blame across ranks and the verdict, on MPI programs that time themselves."""

import os
import sqlite3
from dataclasses import dataclass
from pathlib import Path

import pytest

from support.harness import MPICH, OPEN_MPI, each_mpi, folded, heddle, report, seconds_under

pytestmark = pytest.mark.timed

RECORDING = "job.heddle"


@dataclass
class Job:
    useful: list
    in_mpi: list
    worked: list
    summary: str

    @property
    def waited(self):
        return sum(self.in_mpi)

    @property
    def balance(self):
        return sum(self.worked) / len(self.worked) / max(self.worked)


def run(mpi, ranks, *arguments, flags=(), options=(), **keywords):
    program = mpi.build("blame/programs/late_rank.c", *flags)
    result = heddle("run", "-o", RECORDING, *options, *mpi.launcher(ranks), program, *arguments,
                    **keywords)
    rows = sorted(line.split() for line in result.stdout.splitlines() if line[:1].isdigit())
    return Job(*([float(row[column]) for row in rows] for column in (1, 2, 3)), result.stderr)


def blamed(*names, ranks=None):
    filters = ["--ranks", ranks] if ranks else []
    return seconds_under(folded(RECORDING, "--metric", "idle", *filters), *names)


def functions(finding):
    return [frame["function"] for frame in finding["stack"]]


@each_mpi
@pytest.mark.parametrize("pattern", ["allreduce", "receive"])
def test_a_wait_lands_on_the_late_ranks_extra_work(mpi, pattern):
    job = run(mpi, 2, pattern, 1, 4, 0.04, 0.12)
    assert blamed("extra_work", ranks="1") > 0.8 * job.in_mpi[0]
    assert blamed() == pytest.approx(job.waited, rel=0.15)

    verdict = report(RECORDING)
    efficiency = verdict["efficiency"]
    assert efficiency["load_balance"] == pytest.approx(job.balance, abs=0.03)
    assert efficiency["parallel"] == pytest.approx(
        efficiency["load_balance"] * efficiency["communication"])
    [finding] = verdict["findings"]
    assert (finding["kind"], finding["ranks"]) == ("imbalance", "1")
    top = finding["stack"][0]
    assert top["function"] == "extra_work"
    assert "extra_work" in Path(top["file"]).read_text().splitlines()[top["line"] - 1]
    assert finding["saving_seconds"] == pytest.approx(job.waited / 2, rel=0.2)
    assert job.summary.index("This job could be") < job.summary.index("Imbalance: rank 1")
    assert job.summary.index("Imbalance") < job.summary.index("Parallel efficiency") < job.summary.index("Where the time went")


@pytest.mark.parametrize("mpi, pattern", [(MPICH, "halo"), (OPEN_MPI, "halo+allreduce"),
                                          (MPICH, "rooted"), (OPEN_MPI, "split")], ids=str)
def test_ranks_that_pass_a_delay_on_are_not_blamed(mpi, pattern):
    job = run(mpi, 4, pattern, 2, 2, 0.005, 0.15)
    assert blamed("extra_work", ranks="2") > 0.8 * blamed()
    assert blamed() == pytest.approx(job.waited, rel=0.25)
    assert [finding["ranks"] for finding in report(RECORDING)["findings"]] == ["2"]


@pytest.mark.parametrize("pattern, call", [("halo+allreduce", "MPI_Waitall"), ("allreduce", "MPI_Allreduce")])
def test_a_rank_that_yields_its_processor_is_seen_in_its_call(pattern, call):
    """Beside the late rank on one processor, it runs too little for a tick to come."""
    one_processor = ["taskset", "-c", str(min(os.sched_getaffinity(0)))]
    job = run(OPEN_MPI, 2, pattern, 1, 4, 0.005, 0.1, options=one_processor,
              env={"OMPI_MCA_mpi_yield_when_idle": "1", "OMPI_MCA_hwloc_base_binding_policy": "none"})
    assert seconds_under(folded(RECORDING, "--ranks", "0"), call) == pytest.approx(job.in_mpi[0], rel=0.1)
    assert blamed("extra_work", ranks="1") > 0.8 * job.waited


@each_mpi
def test_ranks_that_are_late_by_turns_are_found_though_their_totals_are_equal(mpi):
    job = run(mpi, 2, "allreduce", "rotating", 6, 0.02, 0.08)
    assert blamed("extra_work") > 0.8 * job.waited
    [finding] = report(RECORDING)["findings"]
    assert (finding["kind"], finding["ranks"]) == ("imbalance", "0-1")
    assert "extra_work" in functions(finding)


@each_mpi
def test_ranks_that_are_late_by_turns_to_messages_are_found_too(mpi):
    job = run(mpi, 2, "halo", "rotating", 4, 0.03, 0.12)
    assert blamed("extra_work") > 0.8 * job.waited
    assert blamed() == pytest.approx(job.waited, rel=0.15)
    assert "communication" not in [finding["kind"] for finding in report(RECORDING)["findings"]]


@pytest.mark.long
def test_a_long_series_of_short_steps_is_blamed_from_a_bounded_sample():
    """At this rate the late rank takes more samples than its log of work can hold."""
    job = run(OPEN_MPI, 2, "allreduce", 1, 300, 0.001, 0.004, options=["--rate", "4000"])
    assert blamed("extra_work", ranks="1") > 0.8 * (job.useful[1] - job.useful[0])
    assert blamed() == pytest.approx(job.waited, rel=0.2)


def test_ranks_that_wait_for_each_others_messages_share_the_blame():
    job = run(MPICH, 2, "turns", 1, 4, 0.005, 0.08)
    assert blamed("extra_work", ranks="1") > 0.8 * job.in_mpi[0]
    assert blamed("reply_work", ranks="0") > 0.8 * job.in_mpi[1]


@each_mpi
def test_work_that_others_sit_out_in_finalize_is_blamed(mpi):
    job = run(mpi, 2, "none", 1, 1, 0.02, 0.25)
    assert blamed("extra_work", ranks="1") > 0.8 * (job.useful[1] - job.useful[0])


@each_mpi
@pytest.mark.parametrize("ranks, steps", [(2, 0), (2, 25), (5, 5)])
def test_a_balanced_job_gets_no_advice_even_with_more_ranks_than_processors(mpi, ranks, steps):
    job = run(mpi, ranks, "halo+allreduce", "shared", steps, 0.015, 0.01)
    verdict = report(RECORDING)
    assert verdict["findings"] == []
    if steps == 25:
        assert verdict["efficiency"]["load_balance"] == pytest.approx(job.balance, abs=0.03)


def test_time_that_messages_take_is_not_blamed_on_work():
    run(OPEN_MPI, 2, "bulk", "shared", 60, 0, 0)
    verdict = report(RECORDING)
    assert verdict["efficiency"]["communication"] < 0.5
    [finding] = verdict["findings"]
    assert (finding["kind"], finding["ranks"]) == ("communication", "0-1")
    assert finding["cause"] == "large-messages" and "8.39 MB" in finding["message"]
    assert verdict["efficiency"]["transfer"] < 0.6
    assert functions(finding)[:2] == ["MPI_Allreduce", "meet"]


@each_mpi
def test_a_team_that_idles_while_its_rank_waits_is_charged_to_the_late_rank(mpi):
    job = run(mpi, 2, "allreduce", 1, 3, 0.01, 0.13, flags=["-fopenmp"],
              env={"OMP_NUM_THREADS": "2", "OMP_WAIT_POLICY": "passive"})
    assert blamed("extra_work", ranks="1") > 0.8 * 2 * job.in_mpi[0]
    assert blamed("MPI_Allreduce") < 0.2 * job.in_mpi[0]
    verdict = report(RECORDING)
    assert verdict["efficiency"]["workers"] == 4
    finding = verdict["findings"][0]
    assert (finding["kind"], finding["ranks"]) == ("imbalance", "1")
    assert "extra_work" in functions(finding)


def test_a_job_that_crashed_gets_no_advice():
    run(MPICH, 2, "allreduce", 1, 3, 0.01, 0.1, env={"THEN_CRASH": "1"}, status=None)
    assert blamed("extra_work") > 0
    assert {finding["kind"] for finding in report(RECORDING)["findings"]} <= {"crash"}


def test_efficiency_follows_the_filters_and_refuses_a_damaged_table():
    run(MPICH, 3, "allreduce", 0, 2, 0.03, 0.09)
    whole = report(RECORDING)["efficiency"]
    others = report(RECORDING, "--ranks", "1-2")["efficiency"]
    assert (whole["workers"], others["workers"]) == (3, 2)
    assert others["load_balance"] > whole["load_balance"]
    assert others["communication"] < whole["communication"]
    assert report(RECORDING, "--ranks", "1")["efficiency"] is None
    period = report(RECORDING, "--from", "1ms")["efficiency"]
    assert period["load_balance"] == pytest.approx(whole["load_balance"], abs=0.05)

    with sqlite3.connect(RECORDING) as database:
        database.execute("DELETE FROM checksums")
        database.execute("UPDATE processes SET rank = 999999 WHERE id = 0")
    assert "damaged" in heddle("report", RECORDING, status=1).stderr
