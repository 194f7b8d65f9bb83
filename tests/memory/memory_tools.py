"""What the tests of memory share."""

import os
import re
import time
from contextlib import contextmanager
from pathlib import Path

from support.harness import build, heddle, report, unavailable
from support.marks import line_finder

MB = 1 << 20
RECORDING = "job.heddle"
line_of = line_finder("memory/programs")


def shapes():
    return build("memory/programs/shapes.c")


def run(*command, status=0, **keywords):
    return heddle("run", "-o", RECORDING, "--", *command, status=status, **keywords)


def findings(*kinds):
    return [finding for finding in report(RECORDING)["findings"] if finding["kind"] in kinds]


def functions_in(entry):
    return [frame["function"] for frame in entry["stack"]]


def amounts(metric, *filters):
    """By call path."""
    lines = heddle("export", RECORDING, "--format", "folded", "--metric", metric, *filters).stdout.splitlines()
    return {tuple(path.split(";")): int(value) for path, value in (line.rsplit(" ", 1) for line in lines)}


def amount_in(paths, function):
    return sum(amount for path, amount in paths.items() if function in path)


def own_memory_cgroup():
    """Its folder, and the name of the file for the limit."""
    memberships = Path("/proc/self/cgroup").read_text()
    if old := re.search(r"^\d+:memory:/(.*)$", memberships, re.MULTILINE):
        return Path("/sys/fs/cgroup/memory") / old[1], "memory.limit_in_bytes"
    new = re.search(r"^0::/(.*)$", memberships, re.MULTILINE)
    return Path("/sys/fs/cgroup") / (new[1] if new else ""), "memory.max"


@contextmanager
def memory_cgroup(limit_bytes):
    """A new group below the test's own. Gives the words that start a command in it."""
    parent, limit_file = own_memory_cgroup()
    group = parent / f"heddle-test-{os.getpid()}"
    try:
        try:
            group.mkdir()
            with open(group / limit_file, "r+") as limit:
                limit.write(str(limit_bytes))
        except OSError:
            unavailable("the right to make a memory cgroup")
        for no_swap in group / "memory.swappiness", group / "memory.swap.max":
            if no_swap.exists():
                no_swap.write_text("0")
        yield ["sh", "-c", 'echo $$ > "$0/cgroup.procs" && exec "$@"', group]
    finally:
        deadline = time.monotonic() + 30
        while group.exists():
            try:
                group.rmdir()
            except OSError:  # a killed process is still freeing its memory
                assert time.monotonic() < deadline
                time.sleep(0.01)
