"""Time that all ranks or threads lose alike: in messages, in the threading runtime, or asleep."""

from casebook import PROGRAMS, Case, Job, built
from measure import Command


def messages(name: str, shape: str, kind: str, cause: str | None, place: str) -> Case:
    program = built("mpicc.mpich", PROGRAMS / "messages.c")
    command: Command = ["mpirun.mpich", "-bind-to", "core", "-n", "2", program, shape]
    return Case(name, kind, cause, place, Job(command), Job([*command, "cured"]))


def grain(name: str, shape: str, place: str) -> Case:
    program = built("gcc", PROGRAMS / "grain.c", "-fopenmp")
    return Case(name, "overhead", None, place, Job([program, shape, "2"]), Job([program, shape, "5000"]),
                promises_saving=False)


def cases() -> list[Case]:
    return [
        messages("a halo sent value by value", "small halo", "communication", "small-messages", "swap_halo"),
        messages("sums made one by one", "small sums", "communication", "small-messages", "sum_up"),
        messages("a whole array sent for its edge", "large halo", "communication", "large-messages", "post_and_wait"),
        messages("a whole array summed for a part", "large sums", "communication", "large-messages", "sum_up"),
        messages("a pause in each step", "pause", "sleep", None, "pause_then_meet"),
        messages("polling with long sleeps", "poll", "sleep", None, "poll_for_peer"),
        grain("tiny tasks", "tasks", "make_tasks"),
        grain("tiny parallel loops", "loops", "run_loops"),
    ]
