"""Memory that is faulted in again and again, or that keeps growing."""

from casebook import TESTS, Case, Job, built

PROGRAMS = TESTS / "memory/programs"
KEEP_FREED = {"MALLOC_MMAP_MAX_": "0", "MALLOC_TRIM_THRESHOLD_": "68719476736", "MALLOC_TOP_PAD_": "67108864"}


def shape(*words: str) -> Job:
    return Job([built("gcc", PROGRAMS / "shapes.c", "-pthread"), *words])


def vectors(*words: str) -> Job:
    return Job([built("g++", PROGRAMS / "vectors.cpp"), *words])


def ranks(kept: str) -> Job:
    return Job(["mpirun.mpich", "-n", "2", built("mpicc.mpich", PROGRAMS / "ranks.c"), "64", "200", kept])


def cases() -> list[Case]:
    churn, temporaries = shape("churn", "30"), vectors("temporaries", "50")
    return [
        Case("a large scratch array", "paging", "reallocation", "flux", churn, Job(churn.command, KEEP_FREED)),
        Case("temporary vectors", "paging", "reallocation", "calc_forces", temporaries,
             Job(temporaries.command, KEEP_FREED)),
        Case("a mapping for each step", "paging", "reallocation", "flux", shape("remap", "60"),
             shape("remap", "60", "once")),
        Case("a leak after large arrays", "memory", "growth", "remember", shape("leak", "120"),
             shape("leak", "120", "frees"), promises_saving=False),
        Case("a leak on one rank", "memory", "growth", "pack_halo", ranks("1"), ranks("0"), promises_saving=False),
        Case("a map that is never emptied", "memory", "growth", "log_step", vectors("log", "80"),
             vectors("window", "80"), promises_saving=False),
    ]
