"""Advice puts each rank where it was."""

import pytest

from support.harness import MPICH, record, report
from support.marks import line_of, lines_in

pytestmark = pytest.mark.timed

SOURCE = "blame/programs/two_ways.c"


def test_ranks_that_reach_a_function_by_two_ways_each_have_their_stack():
    finding, *others = report(record(*MPICH.launcher(2), MPICH.build(SOURCE, "-O0")))["findings"]
    assert {other["cause"] for other in others} <= {"unoptimised"}
    assert finding["kind"] == "imbalance" and "ranks 0-1" in finding["message"]
    assert {entry["ranks"]: lines_in(entry, SOURCE)[-1] for entry in [finding, *finding["related"]]} == {
        rank: line_of(SOURCE, rank) for rank in "01"}
