"""Each fault of placement in a real job."""

from pathlib import Path

import pytest

from placement.jobs import FIRST, crowd, host_of, of_kind, two_processors
from stacks.jobs import ready
from support.harness import MPICH, OPEN_MPI, TESTS, disturbed, each_mpi, execute, record, report, unavailable

pytestmark = pytest.mark.timed


def idle_ticks():
    with open("/proc/stat") as times:
        return sum(map(int, times.readline().split()[4:6]))


def record_beside_an_idle_processor(*command, **options):
    """The commands take 0.6 s."""
    two_processors()
    before = idle_ticks()
    record(*command, **options)
    if (idle := idle_ticks() - before) < 55:
        disturbed(f"the processors were idle for {idle} ticks")


def told(cause):
    [finding] = [finding for finding in of_kind("placement") if finding["cause"] == cause]
    return finding


def test_threads_that_mpirun_binds_to_one_core():
    record_beside_an_idle_processor(*OPEN_MPI.launcher(1), "--bind-to", "hwthread", crowd(OPEN_MPI), "steps", 0.6,
                                    env={"OMP_NUM_THREADS": "2"})
    finding = told("shared-processor")
    assert "`mpirun --bind-to none`" in finding["cure"] and finding["saving_seconds"] > 0.2
    assert report("job.heddle")["findings"] == []


def test_a_team_of_one():
    if len({path.read_text() for path in Path("/sys/devices/system/cpu").glob("cpu*/topology/thread_siblings_list")}) < 2:
        unavailable("two cores")
    record_beside_an_idle_processor(crowd(), "steps", 0.6, env={"OMP_NUM_THREADS": "1"})
    assert int(told("unused-processors")["settings"]["OMP_NUM_THREADS"]) > 1


@each_mpi
def test_more_threads_than_processors(mpi):
    record("taskset", "-c", two_processors(), *mpi.launcher(2), "--bind-to", "none", crowd(mpi), "steps", 0.8,
           env={"OMP_NUM_THREADS": "3"})
    [finding] = [finding for finding in of_kind("placement") if finding["cause"] != "other-process"]
    assert finding["ranks"] == "0-1" and "6 threads of 2 ranks" in finding["message"]
    if len(host_of()["processors"]) == 2:
        assert (finding["cause"], finding["settings"]) == ("oversubscribed", {"OMP_NUM_THREADS": "1"})


def test_another_process_on_a_ranks_core():
    with ready("taskset", "-c", FIRST, crowd(), "hog", 60):
        record(*MPICH.launcher(1), "-bind-to", f"user:{FIRST}", crowd(MPICH), "steps", 0.5)
    finding = told("other-process")
    assert f"of processor {FIRST}." in finding["message"] and finding["saving_seconds"] > 0.3


def test_a_quota_that_throttles():
    with_quota = [TESTS / "placement/programs/with_quota.sh", 30]
    if execute(*with_quota, "true", status=None).returncode != 0:
        unavailable("the right to make a cgroup")
    record(*with_quota, crowd(), "apart", 0.25)
    assert "quota of 0.3 processors" in told("quota")["message"]
    quota = host_of()["quota"]
    assert quota["processors"] == pytest.approx(0.3) and quota["throttled_seconds"] > 0
