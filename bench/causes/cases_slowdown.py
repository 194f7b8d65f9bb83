"""Steps that take ever longer."""

from casebook import TESTS, Case, Job, built


def growing(name: str, shape: str, place: str) -> Case:
    command = ["mpirun.mpich", "-n", "2", str(built("mpicc.mpich", TESTS / "advice/programs/growing.c")), shape]
    return Case(name, "slowdown", None, place, Job([*command, "flawed"]), Job([*command, "cured"]))


def cases() -> list[Case]:
    return [growing("a search of a growing list", "list", "search_seen"),
            growing("one rank sums its whole past", "history", "sum_history")]
