"""Waits that look like work: pools that spin, bare futexes, and the locks inside libc."""

import platform

from casebook import TESTS, Case, Job, built
from measure import Command

AGENTS = TESTS / "agents/programs"
OPENBLAS = f"/usr/lib/{platform.machine()}-linux-gnu/openblas-pthread"


def pool(wait: str, flaw: str, steps: int = 20) -> Job:
    return Job([built("gcc", AGENTS / "spinning.c", "-pthread"), wait, flaw, "0.5", str(steps)])


def spinning(name: str, wait: str, flaw: str, steps: int = 20) -> Case:
    kind, place = ("serial", "serial_work") if flaw == "serial" else ("imbalance", "extra_work")
    return Case(name, kind, None, place, pool(wait, flaw, steps), pool(wait, "none", steps))


def locked(name: str, lock: str, count: int, place: str, promises_saving: bool = True) -> Case:
    command: Command = [built("gcc", AGENTS / "hidden_locks.c", "-pthread"), lock, str(count)]
    flawed = Job(command, {"MALLOC_ARENA_MAX": "1"} if lock == "malloc" else {})
    return Case(name, "contention", "lock", place, flawed, Job([*command, "own"]), promises_saving)


def atomic_lock(shape: str) -> Job:
    return Job([built("g++", AGENTS / "atomic_waits.cpp", "-std=c++20", "-w", "-pthread"), shape, "200"])


def blas(shape: str) -> Job:
    program = built("gcc", AGENTS / "blas.c", "-pthread", f"{OPENBLAS}/libopenblas.so.0", f"-Wl,-rpath,{OPENBLAS}")
    return Job([program, shape, "700"], {"OPENBLAS_NUM_THREADS": "2"})


def team(shape: str) -> Job:
    return Job([built("gcc", TESTS / "blame/programs/team.c", "-fopenmp"), shape, "0.4"])


def cases() -> list[Case]:
    return [
        spinning("serial code, a pool that yields", "yield", "serial"),
        spinning("serial code, a pool that spins", "bare", "serial"),
        spinning("serial code in brief steps, a pool that pauses", "pause", "serial", 250),
        spinning("serial code, a pool on a futex", "futex", "serial"),
        spinning("uneven threads that pause", "pause", "uneven"),
        spinning("uneven threads that poll a queue", "queue", "uneven"),
        Case("serial code between calls of OpenBLAS", "serial", None, "serial_work", blas("serial"), blas("shared")),
        Case("serial code before the threads start", "serial", None, "serial_work", team("pthreads serial"),
             team("pthreads spread")),
        locked("rand in two threads", "rand", 8000000, "draw_numbers"),
        locked("one stdio stream", "stdio", 8000000, "log_values", promises_saving=False),
        locked("one malloc arena", "malloc", 4000000, "churn_blocks", promises_saving=False),
        locked("a lock made of a futex", "futex", 200, "update_under_futex"),
        Case("a lock made of an atomic wait", "contention", "lock", "update_table", atomic_lock("lock"),
             atomic_lock("own")),
        locked("a hand-written spin lock", "spin", 200, "update_under_spin"),
        locked("work under pthread_spin_lock", "pthread_spin", 200, "locked_work"),
    ]
