"""What end-to-end tests share: building programs, starting jobs, reading recordings."""

import fcntl
import hashlib
import json
import os
import shutil
import subprocess
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import pytest

TESTS = Path(__file__).resolve().parents[1]
ROOT = TESTS.parent
BUILD = Path(os.environ.get("TEST_BUILD_DIR", ROOT / "build"))
HEDDLE = BUILD / "bin" / "heddle"
IS_SANITIZED = HEDDLE.exists() and b"libasan" in HEDDLE.read_bytes()
UNAVAILABLE = "no package provides it"
DISTURBED = "the machine was too busy"


def need(program, package):
    """The path of `program`; skips the test if it is not installed."""
    return shutil.which(program) or pytest.skip(f"needs {program}, from {package}")


def unavailable(what):
    """Skips for a thing that not even CI can install."""
    pytest.skip(f"needs {what}; {UNAVAILABLE}")


def disturbed(evidence):
    """Skips because the situation under test did not come about. The evidence must not be heddle's."""
    pytest.skip(f"{DISTURBED}: {evidence}")


def execute(*command, status=0, timeout=60, env=None, **options):
    """Runs a command under a time limit and checks its status, unless `status` is None.

    The status is as a shell shows it: 128 + N for a death by signal N."""
    limited = ["timeout", "--kill-after=5", str(timeout), *map(str, command)]
    result = subprocess.run(limited, capture_output=True, text=True, errors="replace",
                            env={**os.environ, **(env or {})}, **options)
    if result.returncode < 0:
        result.returncode = 128 - result.returncode
    assert status is None or result.returncode == status, (
        f"{command} gave {result.returncode}\n{result.stdout[-3000:]}\n{result.stderr[-3000:]}")
    return result


def heddle(*arguments, **options):
    return execute(HEDDLE, *arguments, **options)


@contextmanager
def locked(path):
    """Suites run side by side, so what they share is made under a lock."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with open(path, "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield


def build(source, *flags, cc="gcc", name=None, env=None):
    """Compiles `source`, a path below tests/, with -O2 -g and `flags`; reuses an equal build."""
    source = TESTS / source
    headers = sorted([*source.parent.glob("*.h"), *(TESTS / "support").glob("*.h"),
                      *(ROOT / "include").rglob("*.h")])
    key = hashlib.sha1(repr((str(source), str(cc), flags, env)).encode())
    for path in [source, *headers]:
        key.update(path.read_bytes())
    output = BUILD / "tests" / "programs" / key.hexdigest()[:16] / (name or source.stem)
    with locked(output.parent.with_suffix(".lock")):
        if not output.exists():
            output.parent.mkdir(exist_ok=True)
            partial = output.with_name("partial")
            execute(need(cc, "tools/packages"), "-O2", "-g", "-pthread", f"-I{ROOT / 'include'}",
                    f"-I{TESTS}", source, "-o", partial, *flags, env=env, cwd=output.parent,
                    timeout=300)
            partial.rename(output)
        # A checkout that touches the source would make it look edited since it was built.
        if output.stat().st_mtime < max(path.stat().st_mtime for path in [source, *headers]):
            os.utime(output)
    return output


@dataclass(frozen=True)
class Mpi:
    """One of Debian's MPIs."""

    name: str
    poll: str
    flags: tuple = ()

    def __str__(self):
        return self.name

    def build(self, source, *flags, wrapper="mpicc", **options):
        napping = build("support/napping_mpi.c", "-shared", "-fPIC", "-g0", f"-DPOLL={self.poll}", name="libnapping.so")
        flags = (*flags, f"-Wl,--push-state,--no-as-needed,{napping},--pop-state")
        return build(source, *flags, cc=f"{wrapper}.{self.name}", **options)

    def launcher(self, ranks):
        return [need(f"mpirun.{self.name}", self.name), *self.flags, "-n", str(ranks)]


MPICH = Mpi("mpich", "ucp_worker_progress")
OPEN_MPI = Mpi("openmpi", "opal_progress", ("--allow-run-as-root", "--oversubscribe"))
each_mpi = pytest.mark.parametrize("mpi", [MPICH, OPEN_MPI], ids=str)


def record(*command, options=(), output="job.heddle", **keywords):
    """Runs `command` under heddle and returns the recording's path."""
    heddle("run", "-q", "-o", output, *options, "--", *command, **keywords)
    return Path(output)


def whole_report(recording, *arguments):
    return json.loads(heddle("report", recording, "--json", *arguments).stdout)


def report(recording, *arguments):
    """Without advice on placement, which is true of any job that the other suites take processors from."""
    data = whole_report(recording, *arguments)
    data["findings"] = [finding for finding in data["findings"] if finding["kind"] != "placement"]
    return data


def folded(recording, *filters):
    """Seconds by call path, each path a tuple of names, root first."""
    lines = heddle("export", recording, "--format", "folded", *filters).stdout.splitlines()
    pairs = (line.rsplit(" ", 1) for line in lines)
    return {tuple(path.split(";")): int(value) / 1e6 for path, value in pairs}


def seconds_under(paths, *names):
    """The time of the paths that hold all of `names`, in that order."""
    def holds(path):
        frames = iter(path)
        return all(name in frames for name in names)
    return sum(seconds for path, seconds in paths.items() if holds(path))
