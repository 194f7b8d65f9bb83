"""Running a program bare, and then at the highest rate with every check on."""

import sys

import pytest

from support.harness import execute, folded, heddle, report, seconds_under

STRICT = ["--rate", "10000", "--check", "all"]
RECORDING = "job.heddle"
# Tells death by a signal from an exit status, which a shell does not.
TELLING = [sys.executable, "-S", "-c", "import subprocess, sys; print(subprocess.call(sys.argv[1:]))"]


def strictly(*command, options=(), **keywords):
    return heddle("run", "-q", "--force", "-o", RECORDING, *STRICT, *options, "--", *command, **keywords)


def faults():
    return [each for each in report(RECORDING)["findings"] if each["class"] != "advice"]


def as_bare(*command, findings=(), **keywords):
    """Compares the status and the output, and expects these kinds of finding. Returns the output."""
    bare = execute(*command, **keywords)
    result = strictly(*command, **keywords)
    assert result.stdout == bare.stdout
    assert [each["kind"] for each in faults()] == list(findings), faults()
    assert {"mem", "meminit", "mutex"} <= set(report(RECORDING)["checks"]["ran"])
    return result.stdout


def cpu_paths():
    return folded(RECORDING, "--metric", "cpu")


def assert_took(seconds, *names):
    """The programs work by their own processor clocks, which the machine's load does not move."""
    assert seconds_under(cpu_paths(), *names) == pytest.approx(seconds, rel=0.3)
