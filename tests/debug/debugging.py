"""What the tests of `heddle debug` share."""

import contextlib
import os
import re
import shlex
import subprocess
import time
from pathlib import Path

from support.debug_data import inflated_debug_data
from support.harness import HEDDLE, MPICH, build, execute, heddle, need
from support.marks import line_of
from support.processes import process_files
from support.waiting import wait_until

STEPS = "debug/programs/steps.c"
ALONE = "debug/programs/alone.c"
ARRAYS = "debug/programs/arrays.c"
FORTRAN_ARRAYS = "debug/programs/arrays.f90"
KILL_RANK = "python import os, time; os.kill(gdb.selected_inferior().pid, 9); time.sleep(0.5)"


def steps(mpi=MPICH):
    return mpi.build(STEPS, "-O0")


def alone():
    return build(ALONE, "-O0")


def at(mark, source=STEPS):
    return f"break {line_of(source, mark)}"


def own_settings():
    """Keeps the user's settings for gdb out, and marks all that this test starts."""
    need("gdb", "gdb")
    here = str(Path.cwd())
    if not Path(".gdbinit").exists():
        Path(".gdbinit").write_text(f"set debug-file-directory {inflated_debug_data()}\n")
    return {"HOME": here, "XDG_STATE_HOME": here, "XDG_CONFIG_HOME": here, "DEBUGINFOD_URLS": "",
            "NO_COLOR": "1", "TEST_FOLDER": here}


def survivors():
    mark = f"TEST_FOLDER={Path.cwd()}\0".encode()
    names = process_files("comm")
    return [names.get(pid) for pid, variables in process_files("environ").items() if mark in variables]


def nothing_is_left():
    wait_until(lambda: not survivors(), survivors, seconds=30)


def batch(commands, *job, options=(), **keywords):
    flags = [word for command in commands for word in ("-ex", command)]
    if "input" not in keywords:
        keywords["stdin"] = subprocess.DEVNULL
    return heddle("debug", "--batch", *options, *flags, *(("--", *job) if job else ()),
                  env={**own_settings(), **keywords.pop("env", {})}, **keywords)


def answers(output):
    """(ranks, text) for each line of an answer."""
    found, ranks = [], None
    for line in output.splitlines():
        if match := re.match(r"(?:ranks? ([\d,-]+)| ) +(.*)", line):
            ranks = match[1] or ranks
            found.append((ranks, match[2]))
    return found


def replies(commands, *job, source=ARRAYS, **keywords):
    """Stops where the arrays are filled. Gives the (ranks, text) of each command, and stderr."""
    script = [line for command in commands for line in ("echo @next\\n", command)]
    result = batch([at("FILLED", source), "continue", *script, "quit"], *job, **keywords)
    _, *parts = re.split(r"^ranks? [\d,-]+ +@next\n", result.stdout, flags=re.M)
    return dict(zip(commands, map(answers, parts))), result.stderr


def differences(reply):
    return [(ranks, text.split(": ", 1)[-1]) for ranks, text in reply if text.startswith("differs from")]


def values(output):
    return [(ranks, text.split(" = ", 1)[1]) for ranks, text in answers(output) if text[:1] == "$"]


def who_said(output, words):
    return [ranks for ranks, text in answers(output) if words in text]


@contextlib.contextmanager
def background(*command, env=None):
    """The process, and a function that waits for a pattern in its output."""
    log = Path(f"log-{time.monotonic_ns()}")
    with log.open("w") as file:
        process = subprocess.Popen(["timeout", "--kill-after=10", "120", *map(str, command)],
                                   stdin=subprocess.PIPE, stdout=file, stderr=file, text=True, bufsize=1,
                                   env={**os.environ, **own_settings(), **(env or {})})
    try:
        yield process, lambda pattern: wait_until(
            lambda: re.search(pattern, log.read_text(errors="replace"), re.S), log.read_text)
    finally:
        process.terminate()
        process.wait()


class Terminal:
    """heddle on a real terminal, in a tmux of the test's own."""

    def __init__(self, *arguments, inside_tmux=False):
        command = shlex.join([str(HEDDLE), "debug", "--timeout", "2m", *map(str, arguments)])
        script = f"{'' if inside_tmux else 'unset TMUX;'} {command}; echo status $?.; read line"
        self.tmux("-f", "/dev/null", "new-session", "-d", "-x", "200", "-y", "100", "bash", "-c", script)

    def tmux(self, *words, **options):
        return execute(need("tmux", "tmux"), "-S", "socket", *words, env=own_settings(), **options).stdout

    def screen(self):
        panes = self.tmux("list-panes", "-a", "-F", "#{pane_id}").split()
        return "".join(self.tmux("capture-pane", "-p", "-J", "-t", pane, status=None) for pane in panes)

    def see(self, pattern):
        return wait_until(lambda: re.search(pattern, self.screen(), re.S), self.screen)

    def press(self, *keys):
        self.tmux("send-keys", *keys)

    def enter(self, line):
        self.see(r"\(heddle [\d,-]+\)\s*$")
        self.press(line, "Enter")

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.tmux("kill-server", status=None)
