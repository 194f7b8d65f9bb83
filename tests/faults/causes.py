"""Faults whose cause is not where things stopped. Each check is one run, and each `twin` a correct program."""

import os
import signal
import subprocess
from pathlib import Path

from faults.fault_tools import faults, line_of, run, started
from support.harness import MPICH, TESTS, build
from support.marks import line_in, lines_in
from support.other_host import in_shell
from support.waiting import wait_until

SOON = ["--hang-after", "300ms"]
PYTHON = "/usr/bin/python3"

# way: kind, cause, marked line, words
HANGS = {
    "section": ("deadlock", "own-lock", "inner section", "enters a critical section that it holds"),
    "openmp_locks": ("deadlock", None, "second OpenMP lock", "wants an OpenMP lock"),
    "spin_locks": ("deadlock", None, "second spin lock", "wants a spin lock"),
    "semaphore": ("deadlock", "own-lock", "semaphore", "a spin lock"),
    "rwlock": ("deadlock", "own-lock", "upgrade", "a read-write lock"),
    "fork_after_openmp": ("hang", "fork-with-threads", "fork after OpenMP", "a child of outside_mpi"),
    "fork_with_a_held_mutex": ("hang", "fork-with-threads", "fork with a mutex", "had 1 other thread"),
    "fifo": ("hang", "blocked-on-file", "open FIFO", "waiting to open feed"),
    "full_pipe": ("hang", "blocked-on-file", "write pipe", "held by outside_mpi, which waits for a child"),
    "unclosed_pipe": ("hang", "blocked-on-file", "read pipe", "only by that process itself"),
    "file_lock": ("hang", "blocked-on-file", "lock file", "table.\nThe lock is held by outside_mpi"),
    "unix_socket": ("hang", "blocked-on-file", "receive", "a socket.\nThe other end is held by outside_mpi"),
    "tcp_socket": ("hang", "blocked-on-file", "receive", "a socket to 127.0.0.1 port"),
    "input": ("hang", "blocked-on-file", "read input", "read from standard input"),
}


def outside_mpi(cc="gcc"):
    return build("faults/programs/outside_mpi.c", "-O1", "-fopenmp", "-D_GNU_SOURCE", cc=cc)


def check_hang(way, cc="gcc", env=None):
    kind, cause, mark, words = HANGS[way]
    silent, writer = os.pipe()
    try:
        run(outside_mpi(cc), way, options=SOON, status=124, stdin=silent, env=env)
    finally:
        os.close(silent)
        os.close(writer)
    [finding] = faults()
    assert (finding["kind"], finding["cause"]) == (kind, cause) and words in finding["message"] and finding["cure"], finding
    assert line_in(finding, "outside_mpi.c") == line_of("outside_mpi.c", mark)


def check_twin(*command, **keywords):
    run(*command, status=0, **keywords)
    assert faults() == []


LIMITS = {"files": "ulimit -n 64", "sockets": "ulimit -n 64", "connections": "ulimit -n 64",
          "threads": "ulimit -s 8192; ulimit -v 2000000", "mappings": ":"}
# way: noun, marked line
SHORTAGES = {"files": ("open descriptors", "open"), "sockets": ("open descriptors", "socket"), "threads": ("threads", "thread"),
             "connections": ("open descriptors", "accept"),
             "communicators": ("communicators", "communicator"), "windows": ("windows", "window"), "requests": ("requests", "request")}


def leaking(way, mpi=MPICH):
    if way in LIMITS:
        return [*in_shell(LIMITS[way]), build("faults/programs/runs_out.c", "-O1"), way]
    return [*mpi.launcher(2), mpi.build("faults/programs/runs_out.c", "-O1", "-DWITH_MPI"), way]


def check_shortage(way, mpi=MPICH, options=()):
    noun, mark = SHORTAGES[way]
    run(*leaking(way, mpi), options=options)
    [finding] = faults()
    assert finding["cause"] == "exhausted" and f"ran out of {noun}" in finding["message"], finding
    assert (finding["ranks"], line_in(finding, "runs_out.c")) == ("0" if way in LIMITS else "1", line_of("runs_out.c", mark))


def leaving(mpi):
    program = mpi.build("faults/programs/leaves.f90", "-O1", "-fopenmp", "-fstack-arrays", wrapper="mpif90")
    return [*in_shell("ulimit -s 8192"), *mpi.launcher(2), program]


def check_stop(mpi, way):
    run(*leaving(mpi), way)
    [finding] = faults()
    assert (finding["cause"], finding["ranks"], line_in(finding, "leaves.f90")) == ("early-exit", "1", line_of("leaves.f90", way))
    assert {"stop": "ran STOP", "error": "ran ERROR STOP", "eof": "Fortran's runtime"}[way] in finding["message"]


def check_overflow(thread, side, size):
    run(*leaving(MPICH), thread, side)
    [finding] = faults()
    assert (finding["cause"], finding["ranks"], line_in(finding, "leaves.f90")) == ("stack-overflow", "1", line_of("leaves.f90", "array"))
    assert f"stack has 8.39 MB, and the frame of smooth takes {size}, with the array scratch" in finding["message"]
    assert ("ulimit -s" in finding["cure"]) == (thread == "first") == (not finding.get("settings"))
    return finding


def pool(way):
    return [PYTHON, TESTS / "faults/programs/lost_worker.py", way]


def check_pool(way):
    run(*pool(way), options=[] if way == "executor" else SOON, status=1 if way == "executor" else 124)
    crash, *rest = faults()
    assert (crash["kind"], crash["cause"]) == ("crash", "signal" if way == "segv" else "killed") and "a child of" in crash["message"]
    assert line_in(crash, "lost_worker.py") == line_of("lost_worker.py", "segv" if way == "segv" else "kill")
    assert [(hang["cause"], lines_in(hang, "lost_worker.py")[-1]) for hang in rest] == \
        ([] if way == "executor" else [("dead-process", line_of("lost_worker.py", "map"))]), rest


def limited(mpi):
    return mpi.build("faults/programs/limited.c", "-O1")


def pid_of_rank(rank):
    ready = Path(f"ready.{rank}")
    return int(wait_until(lambda: ready.exists() and ready.read_text()))


def check_killed_rank(*command, ranks=3, victim=1):
    with started(*command, "run", stdout=subprocess.DEVNULL) as process:
        pids = [pid_of_rank(rank) for rank in range(ranks)]
        os.kill(pids[victim], signal.SIGKILL)
        process.wait(60)
    finding = faults()[0]
    assert (finding["kind"], finding["cause"], finding["ranks"]) == ("crash", "killed", str(victim)), finding
