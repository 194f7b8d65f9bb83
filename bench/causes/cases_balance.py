"""Work that is shared unevenly, or not at all."""

from casebook import TESTS, Case, Job, built


def ranks(pattern: str, who: str) -> Job:
    program = built("mpicc.mpich", TESTS / "blame/programs/late_rank.c")
    return Job(["mpirun.mpich", "-n", "2", program, pattern, who, "10", "0.02", "0.04"])


def threads(shape: str) -> Job:
    return Job([built("gcc", TESTS / "blame/programs/team.c", "-fopenmp"), shape, "0.4"])


def cases() -> list[Case]:
    even_ranks, even_threads = ranks("allreduce", "shared"), threads("openmp spread")
    return [
        Case("late to MPI_Allreduce", "imbalance", None, "extra_work", ranks("allreduce", "1"), even_ranks),
        Case("late by turns", "imbalance", None, "extra_work", ranks("allreduce", "rotating"), even_ranks),
        Case("late to MPI_Recv", "imbalance", None, "extra_work", ranks("receive", "1"), ranks("receive", "shared")),
        Case("uneven threads", "imbalance", None, "extra_work", threads("openmp uneven"), even_threads),
        Case("serial code", "serial", None, "serial_work", threads("openmp serial"), even_threads),
        Case("work under a lock", "contention", "lock", "locked_work", threads("pthreads locked"),
             threads("pthreads free")),
    ]
