"""Quick calls skip the tool stack after their first thousand, and must lose nothing by it."""

from mpi.checks import calls_at, line_of, run
from support.harness import MPICH, each_mpi, report

SOURCE = "mpi/programs/often.c"
TURNS = 3000
EXPECTED = {  # calls and bytes in a turn
    "derived": ("MPI_Bsend", 1, 6), "probe": ("MPI_Iprobe", 1, 0), "receive": ("MPI_Recv", 1, 6),
    "nobody": ("MPI_Send", 1, 0), "exchange": ("MPI_Sendrecv", 1, 12), "refused": ("MPI_Send", 1, 0),
    "expect": ("MPI_Irecv", 8, 160), "isend": ("MPI_Isend", 8, 160), "usual": ("MPI_Irecv", 1, 8),
    "start": ("MPI_Start", 1, 4), "cancelled": ("MPI_Irecv", 1, 0)}


@each_mpi
def test_counts_bytes_and_peers_are_exact(mpi):
    data = report(run(*mpi.launcher(1), mpi.build(SOURCE, "-w"))[0], "--view", "mpi")
    for mark, (function, calls, size) in EXPECTED.items():
        assert calls_at(data, "often.c", line_of("often.c", mark)) == [(function, calls * TURNS, size * TURNS)]
    failures = 3 if mpi is MPICH else 0
    assert calls_at(data, "often.c", line_of("often.c", "short")) == [("MPI_Irecv", TURNS, 4 * (TURNS - failures))]
    assert [(pair["messages"], pair["bytes"]) for pair in data["mpi"]["matrix"]] == [
        (13 * TURNS, (6 + 12 + 160 + 16) * TURNS + 4 * failures)]


@each_mpi
def test_a_fortran_call_counts_once_at_its_own_line(mpi):
    program = mpi.build("mpi/programs/often.F90", "-fallow-argument-mismatch", "-w", wrapper="mpifort")
    data = report(run(*mpi.launcher(1), program)[0])
    for mark, function, size in ("expect", "MPI_Irecv", 12), ("send", "MPI_Send", 12), ("wait", "MPI_Wait", 0):
        assert calls_at(data, "often.F90", line_of("often.F90", mark)) == [(function, TURNS, size * TURNS)]


def test_a_crash_shows_the_latest_calls():
    recording, _ = run(*MPICH.launcher(1), MPICH.build(SOURCE, "-w"), "crash", status=None)
    [crash] = [each for each in report(recording)["findings"] if each["kind"] == "crash"]
    [latest] = [each["stack"] for each in crash["related"] if each["message"] == "latest MPI calls"]
    assert [(call["function"], call["line"]) for call in latest[:5]] == [
        (function, line_of("often.c", mark)) for function, mark in [
            ("MPI_Send to 1, tag 0", "refused"), ("MPI_Sendrecv to 0, tag 6", "exchange"),
            ("MPI_Send, tag 5", "nobody"), ("MPI_Recv from 0, tag 5", "receive"),
            ("MPI_Iprobe from 0, tag 5", "probe")]]
