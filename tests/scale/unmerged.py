"""Jobs that are left just before their merge, and copies of them to merge in several ways."""

import os
import shlex
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

from support.harness import BUILD, HEDDLE, execute, heddle

# An MPI library keeps its memory until the process ends.
NO_LEAK_CHECK = {"ASAN_OPTIONS": "detect_leaks=0"}


def emulate(ranks, *options, paths=40):
    """Leaves kept/job.heddle and its checkpoints."""
    os.mkdir("kept")
    execute(BUILD / "tests" / "emulate", "--ranks", ranks, "--paths", paths, *options, "kept/job.heddle")


def keep_unmerged(*command, options=()):
    """The same for a real job."""
    os.mkdir("kept")
    script = f"{shlex.join(map(str, command))}; cp -r job.heddle job.heddle.parts kept"
    heddle("run", "-q", "-o", "job.heddle", *options, "sh", "-c", script)


def fresh_copy():
    shutil.rmtree("copy", ignore_errors=True)
    shutil.copytree("kept", "copy", copy_function=os.link, symlinks=True)
    return Path("copy/job.heddle")


def rows_of(recording, keeps_parts=False):
    assert sorted(os.listdir(recording.parent)) == [recording.name] + [f"{recording.name}.parts"] * keeps_parts
    with closing(sqlite3.connect(recording)) as database:
        database.text_factory = lambda text: text.decode("latin-1")
        return list(database.iterdump())


def merged_on_threads(threads, keeps_parts=False):
    heddle("merge", "--threads", threads, recording := fresh_copy())
    return rows_of(recording, keeps_parts)


def merged_over(mpi, processes, *options, keeps_parts=False):
    result = execute(*mpi.launcher(processes), HEDDLE, "merge", *options, recording := fresh_copy(),
                     env=NO_LEAK_CHECK)
    assert result.stderr.count(f"merged {recording} on {processes} MPI processes") == 1, result.stderr
    return rows_of(recording, keeps_parts)
