"""Threads and ranks that lack processors, or leave some idle. Each job keeps to two of the machine's."""

import os
from pathlib import Path

from casebook import TESTS, Case, Job, built
from measure import OPEN_MPI

PROGRAMS = TESTS / "placement/programs"
FIRST, SECOND = map(str, sorted(os.sched_getaffinity(0))[:2])
BOTH = ["taskset", "-c", f"{FIRST},{SECOND}"]
SECONDS = "1.2"


def crowd(compiler: str = "gcc") -> Path:
    return built(compiler, PROGRAMS / "crowd.c", "-fopenmp", *(["-DWITH_MPI"] if compiler != "gcc" else []))


def team(threads: int, processors: str = BOTH[-1], **env: str) -> Job:
    return Job(["taskset", "-c", processors, crowd(), "steps", SECONDS], {"OMP_NUM_THREADS": str(threads), **env})


def apart(way: str, threads: int, seconds: str = SECONDS, processors: str = BOTH[-1]) -> Job:
    return Job(["taskset", "-c", processors, crowd(), way, seconds, str(threads)])


def mpich(ranks: int, *options: str, threads: int = 1) -> Job:
    before = [] if options else BOTH
    return Job([*before, "mpirun.mpich", "-n", str(ranks), *options, crowd("mpicc.mpich"), "steps", SECONDS],
               {"OMP_NUM_THREADS": str(threads)})


def open_mpi(*options: str, **env: str) -> Job:
    return Job([*OPEN_MPI, "-n", "1", *options, crowd("mpicc.openmpi"), "steps", SECONDS], env)


def products(threads: int) -> Job:
    program = built("mpicc.mpich", PROGRAMS / "products.c", "-l:libopenblas.so.0")
    return Job([*BOTH, "mpirun.mpich", "-n", "2", program, "200"], {"OPENBLAS_NUM_THREADS": str(threads)})


def beside_hog(job: Job) -> Job:
    return Job(job.command, job.env, ["taskset", "-c", FIRST, crowd(), "steps", "120"])


def with_quota(percent: int, job: Job) -> Job:
    return Job([PROGRAMS / "with_quota.sh", str(percent), *job.command], job.env)


def allotted(job: Job) -> Job:
    """With the variable that Slurm gives a batch script."""
    return Job(job.command, {"SLURM_CPUS_ON_NODE": "2"})


def launched(launcher: list[str], compiler: str) -> Job:
    return Job([*launcher, "-n", "2", crowd(compiler), "steps", "0.8"], {"OMP_NUM_THREADS": "1"})


def case(name: str, cause: str, flawed: Job, cured: Job, promises_saving: bool = True) -> Case:
    return Case(name, "placement", cause, None, flawed, cured, promises_saving)


def cases() -> list[Case]:
    one_thread = apart("apart", 1, "0.6", FIRST)
    spread = ["-bind-to", f"user:{FIRST},{SECOND}"]
    return [
        case("threads bound by mpirun", "shared-processor", open_mpi("--bind-to", "core", OMP_NUM_THREADS="2"),
             open_mpi("--bind-to", "none", OMP_NUM_THREADS="2")),
        case("ranks bound together", "shared-processor", mpich(2, "-bind-to", f"user:{FIRST},{FIRST}"),
             mpich(2, *spread)),
        case("threads bound by OpenMP", "shared-processor", team(2, OMP_PROC_BIND="master"),
             team(2, OMP_PROC_BIND="false")),
        case("threads that bind themselves", "shared-processor", apart("pinned", 2), apart("apart", 2)),
        case("too many ranks", "oversubscribed", mpich(4, *spread), mpich(2, *spread)),
        case("ranks times OpenMP", "oversubscribed", mpich(2, threads=2), mpich(2)),
        case("ranks times OpenBLAS", "oversubscribed", products(2), products(1)),
        case("a neighbour on a rank's core", "other-process", beside_hog(mpich(2, *spread)), mpich(2, *spread)),
        case("a neighbour of a serial program", "other-process", beside_hog(one_thread), one_thread),
        case("threads under a quota", "quota", with_quota(100, team(2)), with_quota(200, team(2))),
        case("a serial program under a quota", "quota", with_quota(50, one_thread), with_quota(100, one_thread)),
        case("OMP_NUM_THREADS=1", "unused-processors", team(1), team(2), False),
        case("a team of one, by mpirun's binding", "unused-processors", open_mpi("--bind-to", "core"),
             open_mpi("--bind-to", "none", OMP_NUM_THREADS="2"), False),
        case("one thread on two allotted cores", "unused-processors", allotted(apart("apart", 1)),
             allotted(apart("apart", 2)), False),
        Case("Open MPI under MPICH's mpirun", "launch", "wrong-launcher", None,
             launched(["mpirun.mpich"], "mpicc.openmpi"), launched(OPEN_MPI, "mpicc.openmpi"), False),
        Case("MPICH under Open MPI's mpirun", "launch", "wrong-launcher", None,
             launched(OPEN_MPI, "mpicc.mpich"), launched(["mpirun.mpich"], "mpicc.mpich"), False),
    ]
