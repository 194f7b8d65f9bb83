"""`heddle stacks` on a job that is being sampled, so that some stops fall in a tick."""

import pytest

from stacks.jobs import HANG, HANG_OF_4, finish, job, settled, stacks
from support.harness import HEDDLE, MPICH


@pytest.mark.usefixtures("spinning_mpi")
def test_a_stop_in_a_tick_does_not_make_a_stuck_rank_seem_to_move():
    with job(HEDDLE, "run", "-q", "--rate", "5000", *MPICH.launcher(4), MPICH.build(HANG), ranks=4) as process:
        settled(process, HANG_OF_4)
        groups = stacks(process.pid, "-n", "500", "--interval", "0", timeout=100)["groups"]
        assert [(group["ranks"], group["motion"]) for group in groups if group["ranks"] != "3"] == [
            ("2", "stuck"), ("0-1", "stuck")]
        assert finish(process) == "sum 103\n"
