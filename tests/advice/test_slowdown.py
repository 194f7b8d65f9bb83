"""A real job whose steps take ever longer."""

import pytest

from support.harness import MPICH, record, report


@pytest.mark.timed
@pytest.mark.long
def test_the_growing_call_leads_and_takes_the_blame_for_the_waits():
    program = MPICH.build("advice/programs/growing.c")
    [finding] = report(record(*MPICH.launcher(2), program, "history", "flawed"))["findings"]
    assert (finding["kind"], finding["ranks"]) == ("slowdown", "1")
    assert "sum_history" in [frame["function"] for frame in finding["stack"]]
