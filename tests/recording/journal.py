"""Holding a recording against the account that programs/journal.c keeps of itself."""

import contextlib
import os
import signal
from pathlib import Path

from support.harness import build, folded
from support.processes import process_files
from support.waiting import wait_until

# A killed process loses what came after its last sample, and after the monitor's last look at it.
CPU_SLACK, WALL_SLACK = 0.015, 0.3


def journal_program():
    return build("recording/programs/journal.c")


def journal_of(rank, folder="."):
    """The wall-clock and processor seconds that a rank has noted so far."""
    with contextlib.suppress(FileNotFoundError, IndexError):
        return tuple(map(float, Path(folder, f"journal.{rank}").read_text().split("\n")[-2].split()))
    return 0, 0


def await_age(seconds, ranks=1, folder="."):
    wait_until(lambda: all(journal_of(rank, folder)[0] > seconds for rank in range(ranks)))


def assert_has_all_time(recording, ranks=1, folder=".", context=None):
    for rank in range(ranks):
        wall, cpu = journal_of(rank, folder)
        for metric, noted, slack in ("time", wall, WALL_SLACK), ("cpu", cpu, CPU_SLACK):
            recorded = sum(folded(recording, "--ranks", rank, "--metric", metric).values())
            assert recorded > noted - slack, (context, rank, metric, recorded, noted)


def marked(mark, *programs):
    """The living processes that were started with TEST_MARK=mark, and have one of those names if any is given."""
    setting = f"TEST_MARK={mark}".encode()
    found = [pid for pid, text in process_files("environ").items() if setting in text.split(b"\0")]
    names = process_files("comm") if programs else {}
    return [pid for pid in found if not programs or names.get(pid, b"").decode().strip() in programs]


def send(pids, number=signal.SIGKILL):
    for pid in pids:
        with contextlib.suppress(ProcessLookupError):
            os.kill(pid, number)
