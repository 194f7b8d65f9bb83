"""Python that loops in the interpreter, waits for the GIL, or imports for long."""

from casebook import PROGRAMS, Case, Job
from measure import Command

SCRIPT: Command = ["/usr/bin/python3", "-B", PROGRAMS / "scripts.py"]
ONE_THREAD = {"OPENBLAS_NUM_THREADS": "1"}


def cases() -> list[Case]:
    ranks: Command = ["mpirun.mpich", "-n", "2", *SCRIPT]
    return [
        Case("a loop over an array", "loop", "interpreted", "smooth", Job([*SCRIPT, "loop"], ONE_THREAD),
             Job([*SCRIPT, "arrays"], ONE_THREAD)),
        Case("a loop over random numbers", "loop", "interpreted", "throw_darts", Job([*SCRIPT, "darts"], ONE_THREAD),
             Job([*SCRIPT, "darts at once"], ONE_THREAD)),
        Case("a pool of threads that parse", "contention", "gil", "parse", Job([*SCRIPT, "thread pool"]),
             Job([*SCRIPT, "process pool"])),
        Case("threads that share the GIL", "contention", "gil", "add_up", Job([*SCRIPT, "threads"]),
             Job([*SCRIPT, "processes"])),
        Case("a slow import on each rank", "overhead", "imports", "load", Job([*ranks, "one import"]),
             Job([*ranks, "no imports"]), promises_saving=False),
        Case("many imports on each rank", "overhead", "imports", "load", Job([*ranks, "many imports"]),
             Job([*ranks, "no imports"]), promises_saving=False),
    ]
