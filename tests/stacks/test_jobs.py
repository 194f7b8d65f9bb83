"""`heddle stacks` on real MPI jobs, on one host and on several."""

import os
import re
from pathlib import Path

import pytest

from stacks.jobs import (HANG, HANG_OF_4, finish, functions, job, places, processes_of, running, settled,
                         stacks)
from support.harness import HEDDLE, MPICH, OPEN_MPI, each_mpi, execute, heddle
from support.hosts import SECOND, on_two_hosts
from support.marks import line_of
from support.waiting import wait_until


def hang(mpi, *wrapper):
    return job(*mpi.launcher(4), *wrapper, mpi.build(HANG), ranks=4)


@pytest.mark.usefixtures("spinning_mpi")
@each_mpi
def test_odd_ranks_come_first_and_waiters_merge_at_the_mpi_call(mpi):
    with hang(mpi) as process:
        settled(process, HANG_OF_4)
        odd, _, waiters = (result := stacks(process.pid, "-n", "2", "--interval", "0"))["groups"]
        assert (result["ranks"], result["findings"], result["problems"]) == (4, [], [])
        assert functions(odd)[:3] == ["MPI_Recv", "exchange", "main"]
        assert functions(waiters)[:3] == ["MPI_Allreduce", "residual", "main"]
        assert odd["stack"][1]["line"] == line_of(HANG, "receives")
        assert waiters["motion"] == "stuck"
        assert re.search(r"ranks 0-1 +MPI_Allreduce +residual +hang.c:\d+",
                         heddle("stacks", process.pid).stdout)
        assert places(stacks(process.pid, "--ranks", "1-2"), "hang.c") == [
            ("1", "residual"), ("2", "exchange")]
        assert "ranks 0 to 3" in heddle("stacks", "--ranks", "9", process.pid, status=1).stderr
        assert finish(process) == "sum 103\n"


@pytest.mark.usefixtures("spinning_mpi")
@each_mpi
@pytest.mark.parametrize("outside", [True, False])
def test_a_job_under_heddle_run_shows_nothing_of_heddle(mpi, outside):
    tool = [HEDDLE, "run", "-q", "-o", "job.heddle"]
    words = [*tool, *mpi.launcher(4)] if outside else [*mpi.launcher(4), *tool]
    with job(*words, mpi.build(HANG), ranks=4) as process:
        settled(process, HANG_OF_4)
        odd, _, waiters = stacks(process.pid, "-n", "20", "--interval", "0")["groups"]
        assert functions(odd)[:3] == ["MPI_Recv", "exchange", "main"]
        assert (functions(waiters)[0], waiters["motion"]) == ("MPI_Allreduce", "stuck")
        assert finish(process) == "sum 103\n"


def test_a_rank_is_found_inside_a_script_and_can_be_asked_alone():
    with hang(MPICH, "sh", "-c", '"$0"; exit $?') as process:
        settled(process, HANG_OF_4)
        alone = [stacks(pid) for pid in processes_of(MPICH.build(HANG), process.pid)]
    assert sorted(result["groups"][0]["ranks"] for result in alone) == ["0", "1", "2", "3"]
    assert all(result["ranks"] == 1 and not result["problems"] for result in alone)


@each_mpi
def test_fortran_calls_have_their_c_names(mpi):
    with job(*mpi.launcher(3), mpi.build("stacks/programs/hang.f90", wrapper="mpif90"),
             ranks=3) as process:
        wait_until(lambda: [(group["ranks"], *functions(group)[:2])
                            for group in stacks(process.pid)["groups"]] ==
                   [("0", "MPI_Recv", "hang"), ("1-2", "MPI_Finalize", "hang")])


def being_debugged(pid):
    mapping = next(line.split() for line in Path(f"/proc/{pid}/maps").read_text().splitlines()
                   if "libopen-rte" in line)
    offset = re.search(r"(\w+) . MPIR_being_debugged", execute("nm", "-D", mapping[5]).stdout)[1]
    with open(f"/proc/{pid}/mem", "rb", buffering=0) as memory:
        memory.seek(int(mapping[0].split("-")[0], 16) + int(offset, 16))
        return memory.read(1)[0]


def test_open_mpis_table_is_read_and_its_flags_are_set_and_cleared():
    with hang(OPEN_MPI) as process:
        settled(process, HANG_OF_4)
        assert places(stacks(process.pid, "--find-by", "mpir"), "hang.c") == HANG_OF_4
        everyone = [*processes_of(OPEN_MPI.launcher(1)[0], process.pid),
                    *processes_of(OPEN_MPI.build(HANG), process.pid)]
        assert list(map(being_debugged, everyone)) == [0] * 5
        with running(HEDDLE, "stacks", "--interval", "1m", process.pid) as tool:
            wait_until(lambda: all(map(being_debugged, everyone)))
            tool.kill()
        wait_until(lambda: not any(map(being_debugged, everyone)))
        assert finish(process) == "sum 103\n"


@each_mpi
def test_a_job_that_is_looked_at_while_it_starts_still_runs(mpi):
    with running("timeout", "120", *mpi.launcher(4), mpi.build(HANG)) as process:
        def all_ready():
            heddle("stacks", process.pid, status=None)
            return len(list(Path().glob("ready.*"))) == 4
        wait_until(all_ready)
        assert finish(process) == "sum 103\n"


def test_ranks_that_have_ended_are_named():
    script = 'touch ready.$PMI_RANK; [ $PMI_RANK = 1 ] || exec sleep 100'
    with job(*MPICH.launcher(3), "sh", "-c", script, ranks=3) as process:
        def problems():
            return [(problem["ranks"], "ended" in problem["message"])
                    for problem in stacks(process.pid)["problems"]]
        wait_until(lambda: problems() == [("1", True)])


@each_mpi
def test_other_hosts_are_reached_through_the_launchers_remote_shell(mpi):
    with job(*on_two_hosts(mpi, 4), mpi.build(HANG), ranks=4) as process:
        assert processes_of(mpi.build(HANG), process.pid) == []
        assert settled(process, HANG_OF_4)["problems"] == []
        assert re.search(rf"^{SECOND} .*heddle remote '", Path("calls").read_text(), re.M)

        for trouble, cause in ("silent", "no answer within 2 s"), ("refusing", "Connection refused"):
            Path(f"{trouble}.{SECOND}").touch()
            result = stacks(process.pid, "--timeout", "2s" if trouble == "silent" else "1m")
            assert (result["ranks"], places(result, "hang.c")) == (4, [("0-1", "residual")])
            assert SECOND in result["problems"][0]["message"]
            assert cause in result["problems"][0]["message"]
            assert result["problems"][-1]["ranks"] == "2-3"
            os.unlink(f"{trouble}.{SECOND}")
        assert finish(process) == "sum 103\n"
