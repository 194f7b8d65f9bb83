"""Running jobs in the background, and asking `heddle stacks` about them."""

import contextlib
import json
import os
import signal
import subprocess
import time
from pathlib import Path

from support.harness import build, heddle
from support.waiting import wait_until

HANG = "stacks/programs/hang.c"
SINGLE = "stacks/programs/single.c"


@contextlib.contextmanager
def running(*command, **options):
    process = subprocess.Popen(list(map(str, command)), stdin=subprocess.DEVNULL,
                               stdout=subprocess.PIPE, text=True, **options)
    try:
        yield process
    finally:
        process.terminate()
        process.send_signal(signal.SIGCONT)
        try:
            process.wait(10)
        except subprocess.TimeoutExpired:
            process.kill()
            process.wait()
        process.stdout.close()


@contextlib.contextmanager
def ready(*command, **options):
    """A program that prints a line once it has started."""
    with running(*command, **options) as process:
        assert process.stdout.readline() == "ready\n"
        yield process


def single(state, *flags, **options):
    return ready(build(SINGLE, *flags), state, **options)


@contextlib.contextmanager
def job(*command, ranks, **options):
    """An MPI job under a time limit, once each rank has said that it is ready."""
    with running("timeout", "--kill-after=5", "120", *command, **options) as process:
        wait_until(lambda: len(list(Path().glob("ready.*"))) == ranks)
        yield process


def finish(process):
    Path("go").touch()
    output = process.communicate(timeout=60)[0]
    assert process.returncode == 0
    return output


def stacks(*arguments, **options):
    return json.loads(heddle("stacks", "--json", *arguments, **options).stdout)


def functions(group):
    return [frame["function"] for frame in group["stack"]]


def places(result, source):
    """For each group in order, its ranks and its innermost function in `source`."""
    return [(group["ranks"], next((frame["function"] for frame in group["stack"]
                                   if (frame["file"] or "").endswith(source)), None))
            for group in result["groups"]]


def settled(process, expected, *arguments, source="hang.c"):
    """The first answer in which all have arrived at the expected places."""
    deadline = time.monotonic() + 30
    while places(result := stacks(process.pid, *arguments), source) != expected:
        assert time.monotonic() < deadline, result
    return result


def descendants(pid):
    family = [pid]
    for member in family:
        with contextlib.suppress(OSError):
            for thread in os.listdir(f"/proc/{member}/task"):
                with contextlib.suppress(OSError):
                    family += map(int, Path(f"/proc/{member}/task/{thread}/children").read_text().split())
    return family[1:]


def processes_of(program, root):
    def runs(pid):
        with contextlib.suppress(OSError):
            return os.path.samefile(f"/proc/{pid}/exe", program)
    return [pid for pid in descendants(root) if runs(pid)]


HANG_OF_4 = [("2", "exchange"), ("3", "dawdle"), ("0-1", "residual")]
