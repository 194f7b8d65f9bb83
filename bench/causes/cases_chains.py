"""Ranks that work one after another, and chains that only pass on the delay of one rank."""

from casebook import TESTS, Case, Job, built


def job(shape: str, steps: int, common: float, sweep: float) -> Job:
    program = built("mpicc.mpich", TESTS / "blame/programs/chain.c")
    return Job(["mpirun.mpich", "-bind-to", "core", "-n", "2", program, shape, str(steps), str(common), str(sweep)])


def chain(name: str, shape: str, place: str, steps: int = 40, common: float = 0, sweep: float = 0.006) -> Case:
    return Case(name, "serialisation", None, place, job(shape, steps, common, sweep),
                job(f"{shape} cured", steps, common, sweep))


def cases() -> list[Case]:
    return [
        chain("wavefront", "wave", "MPI_Recv"),
        chain("reversed wavefront with MPI_Wait", "wave reversed nonblocking", "MPI_Wait", common=0.004),
        chain("token ring", "ring", "MPI_Recv", common=0.004),
        chain("token ring of short steps", "ring nonblocking", "MPI_Wait", steps=1000, sweep=0.00025),
        chain("turns between barriers", "turns", "MPI_Barrier"),
        Case("chain behind a sleeping rank", "imbalance", "sleep", "sweep", job("wave sleepy cured", 20, 0.01, 0.002),
             job("wave cured", 20, 0.01, 0.002)),
    ]
