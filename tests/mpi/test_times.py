"""The call tree and the MPI table give a call the same time."""

import os

import pytest

from mpi.checks import run, totals
from support.harness import each_mpi, folded, report, seconds_under

pytestmark = pytest.mark.timed


@each_mpi
@pytest.mark.parametrize("options", [(), ("--check", "mpi")], ids=["plain", "checked"])
def test_the_tree_agrees_with_the_table_when_ranks_share_a_processor(mpi, options):
    crowd = ["taskset", "-c", min(os.sched_getaffinity(0))]
    recording, _ = run(*mpi.launcher(3), *crowd, mpi.build("mpi/programs/stragglers.c"), options=options)
    paths = folded(recording)
    for function, seconds in totals(report(recording, "--view", "mpi"), "seconds").items():
        assert seconds_under(paths, function) == pytest.approx(seconds, rel=0.03, abs=0.04), function
    # The threads that MPI starts work long after MPI_Init has returned.
    assert not any("MPI_Init" in path and "event_base_loop" in path for path in paths)
