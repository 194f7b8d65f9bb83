"""Scripts that make several launches."""

import shlex

from support.harness import record


def launch(mpi, ranks, *arguments):
    return shlex.join([*mpi.launcher(ranks), str(mpi.build("steps/programs/stage.c", "-O1")), *arguments])


def record_script(*lines, **keywords):
    return record("bash", "-c", "\n".join(lines), **keywords)


def kinds(data):
    return [(finding.get("step"), finding["kind"]) for finding in data["findings"]]


def functions(entry):
    return [frame["function"] for frame in entry["stack"]]
