"""Recordings of known content, so that a view's every figure can be checked."""

import fcntl
import json
import os
import pty
import re
import sqlite3
import struct
import subprocess
import termios
import unicodedata
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote

from support.harness import BUILD, HEDDLE, execute

WORK, OVERHEAD, IDLE, MPI, BLOCKED = range(5)
FULL_BIN = 0xFFFF
LIBC = "/lib/x86_64-linux-gnu/libc.so.6"

# Each of these has broken some tool's terminal, page or parser. The lone surrogate is the byte 0xff.
HOSTILE = "</script><img src=x onerror=window.hacked=1>\"'`;\x1b[31m\x07\x9b\n\udcff<!--${x}%s%n"


@dataclass(frozen=True)
class Frame:
    name: str
    file: str = None
    line: int = 0
    module: str = "/opt/app"
    unnamed: bool = False
    inlined: bool = False


@dataclass(frozen=True)
class Spell:
    """A stretch of a thread's time. A path is frames, or words like "main" and "solve@a.c:7"."""

    path: object
    seconds: float
    state: int = WORK
    idle: float = 0
    physical: object = None
    samples: int = None
    cpu: float = None  # seconds on a processor; by default all, unless it is blocked


def frames(path):
    def frame(word):
        if isinstance(word, Frame):
            return word
        name, _, place = word.partition("@")
        file, _, line = place.partition(":")
        return Frame(name, f"/src/{file}" if file else None, int(line or 0))
    return [frame(word) for word in (path.split() if isinstance(path, str) else path)]


def kind_of(frame):
    """As hd_frame_kind numbers them."""
    return 1 if frame.unnamed else 3 if frame.name.startswith("[") else 4 if frame.name.startswith("MPI_") else 0


def encoded(text):
    return text and quote(text, errors="surrogateescape")


def nanoseconds(seconds):
    return round(seconds * 1e9)


def finding(kind, ranks, message, stack=(), related=(), waits_for=None, saving=0, cure=None, settings=()):
    """`stack` is a path, root first."""
    listed = [[encoded(f.name), encoded(f.file), f.line] for f in reversed(frames(stack))]
    return [kind, ranks, encoded(message), {"stack": listed, "related": list(related), "waits_for": waits_for,
                                            "saving_ns": nanoseconds(saving), "cure": cure, "settings": list(settings)}]


class Known:
    def __init__(self, command=("./app",), bin_seconds=0.1):
        self.bin_seconds = bin_seconds
        self.paths = {}
        self.content = {"command": [encoded(word) for word in command], "wall_ns": 0, "ranks": 1,
                        "processes": [], "source": []}

    def _path(self, path):
        parent = 0
        for f in frames(path):
            key = (parent, encoded(f.name), encoded(f.module), kind_of(f), encoded(f.file),
                   f.line, int(f.inlined))
            parent = self.paths.setdefault(key, len(self.paths) + 1)
        return parent

    def _thread(self, spells):
        costs, bins, end = [], [], 0
        for spell in spells:
            running = spell.state != BLOCKED
            samples = round(spell.seconds * 1000) * running if spell.samples is None else spell.samples
            path, time = self._path(spell.path), nanoseconds(spell.seconds)
            costs.append([path, self._path(spell.physical) if spell.physical else path, spell.state,
                          time, time * running if spell.cpu is None else nanoseconds(spell.cpu), nanoseconds(spell.idle), samples])
            end += spell.seconds
            count = round(end / self.bin_seconds) - len(bins)
            bins += [[len(costs) - 1, FULL_BIN, FULL_BIN * running]] * count
        self.content["wall_ns"] = max(self.content["wall_ns"], nanoseconds(end))
        return {"bin_ns": nanoseconds(self.bin_seconds), "costs": costs, "bins": bins}

    def process(self, rank, *threads, copies=1, host="node"):
        """Each thread is a list of spells, in order of time. Add ranks in rising order."""
        self.content["ranks"] = max(self.content["ranks"], rank + copies)
        self.content["processes"].append({"rank": rank, "copies": copies, "host": encoded(host),
                                          "threads": [self._thread(spells) for spells in threads]})
        return self

    def source(self, file, first, *lines):
        self.content["source"] += [[encoded(file), first + i, encoded(text)]
                                   for i, text in enumerate(lines)]
        return self

    def write(self, path="known.heddle", findings=(), notices=(), traffic=(), **overrides):
        """`traffic` holds rows of sender, receiver, messages and bytes. With `judged=1` the processes have ended,
        and have the loads and accounts that the rules need."""
        content = {**self.content, "paths": list(self.paths), "findings": list(findings),
                   "notices": [encoded(notice) for notice in notices], **overrides}
        execute(BUILD / "tests" / "make_recording", path, input=json.dumps(content), timeout=600)
        if traffic:
            with closing(sqlite3.connect(path)) as database, database:
                database.execute("DELETE FROM checksums WHERE name = 'mpi_traffic'")
                database.executemany("INSERT INTO mpi_traffic VALUES(?, ?, ?, ?, 1)", traffic)
        return Path(path)


def solver(smooth=(3, 1), path="solver.heddle", **options):
    """Two ranks of 1 s of set-up, `smooth` seconds of work, and a wait for the slower."""
    start = [Frame("_start"), Frame("__libc_start_main", module=LIBC),
             Frame("libc.so.6+0x27249", module=LIBC, unnamed=True)]
    known = Known(["mpirun", "-n", str(len(smooth)), "./app"])
    for rank, seconds in enumerate(smooth):
        wait = max(smooth) - seconds
        solve = start + frames("main@main.c:12 solve@solve.c:30")
        known.process(rank, [
            Spell(start + frames("main@main.c:10 setup@main.c:4"), 1),
            Spell(solve + frames("smooth@solve.c:8"), seconds * 0.8, idle=0 if wait else 2,
                  physical=solve + frames("GOMP_parallel smooth._omp_fn.0@solve.c:8")),
            Spell(solve + frames("smooth@solve.c:9"), seconds * 0.2),
            Spell(start + frames("main@main.c:12 solve@solve.c:31 MPI_Allreduce poll"), wait, MPI)])
    known.process(-1, [Spell("launcher", 1, BLOCKED)])
    known.source("/src/solve.c", 7, "for (int i = 0; i < n; i++) {", "\tu[i] = f(i);", "\tsum += u[i];", "}")
    return known.write(path, **options)


DEADLOCK = finding("deadlock", "1", "Rank 1 never entered collective 4.",
                   "main@main.c:12 exchange@halo.c:42 MPI_Recv",
                   [finding(None, "0", "MPI_Allreduce", "main@main.c:12 residual@solve.c:118 MPI_Allreduce",
                            waits_for="1")])


def ring(ranks):
    return [(rank, (rank + 1) % ranks, 10, 1000 * (rank + 1)) for rank in range(ranks)]


def hostile(path="hostile.heddle", seconds=1):
    frame = Frame("f" + HOSTILE, "/src/file" + HOSTILE.replace("/", ""), 3, "/lib/module" + HOSTILE)
    known = Known(["./app", HOSTILE]).source(frame.file, 3, "code" + HOSTILE)
    for rank in range(2):
        known.process(rank, [Spell(["main", frame], seconds)], host=HOSTILE)
    waiter = finding(None, "1", HOSTILE, [frame])
    return known.write(path, [finding("crash", "0", HOSTILE, [frame], [waiter])], [HOSTILE])


def open_terminal(columns, rows=40):
    ours, theirs = pty.openpty()
    fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("4H", rows, columns, 0, 0))
    return ours, theirs


def on_terminal(*arguments, columns=80, status=0, **env):
    """What heddle prints on a terminal of that width."""
    ours, theirs = open_terminal(columns)
    environment = {**os.environ, "TERM": "xterm", "LC_ALL": "C.UTF-8", "NO_COLOR": "", **env}
    with subprocess.Popen([HEDDLE, *map(str, arguments)], stdin=theirs, stdout=theirs, stderr=theirs,
                          env=environment) as process:
        os.close(theirs)
        output = b""
        try:
            while chunk := os.read(ours, 65536):
                output += chunk
        except OSError:  # a terminal's way to say that its last writer has gone
            pass
        os.close(ours)
    assert process.returncode == status, output
    return output.decode().replace("\r\n", "\n")


def without_colour(text):
    return re.sub(r"\x1b\[[0-9;]*m", "", text)


def columns_of(line):
    return sum(2 if unicodedata.east_asian_width(letter) in "WF" else 1 for letter in line)


def is_harmless(text):
    return not any(unicodedata.category(letter) == "Cc" for letter in text.replace("\n", ""))
