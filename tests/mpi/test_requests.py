"""The table of requests that the tools share."""

import pytest

from mpi.checks import calls_at, line_of, run
from support.harness import MPICH, each_mpi, report

SOURCE = "mpi/programs/requests.c"


def run_case(mpi, case, *options, ranks=1):
    shim = mpi.build(SOURCE, "-shared", "-fPIC", "-DSHIM", name="libshim.so")
    program = mpi.build(SOURCE, "-pthread", str(shim))
    recording, result = run(*mpi.launcher(ranks), program, case, options=options)
    return report(recording), result.stdout.strip()


def faults(data):
    return [each["rule"] for each in data["findings"] if each.get("rule")]


@each_mpi
@pytest.mark.parametrize("options", [(), ("--check", "handle,mpi", "--hang-after", "60")],
                         ids=["profile", "all_followers"])
def test_a_handle_is_reused_before_its_wait_returns(mpi, options):
    data, output = run_case(mpi, "reuse", *options)
    assert output == "reused" and faults(data) == []
    for mark, size in ("first", 8), ("second", 24):
        assert calls_at(data, "requests.c", line_of("requests.c", mark)) == [("MPI_Irecv", 1, size)]


def test_a_send_that_reuses_the_handle_of_a_receive_lends_it_no_status():
    data, output = run_case(MPICH, "send")
    assert output == "reused"
    assert calls_at(data, "requests.c", line_of("requests.c", "first")) == [("MPI_Irecv", 1, 8)]


@each_mpi
def test_a_persistent_receive_that_fails_gives_its_buffer_back(mpi):
    data, output = run_case(mpi, "fail", "--check", "handle", ranks=2)
    assert output.count("failed") == 2 and faults(data) == []


@each_mpi
def test_short_sends_that_are_never_completed_take_no_memory(mpi):
    bytes_each = int(run_case(mpi, "forget", "--hang-after", "60")[1])
    assert bytes_each < 16
