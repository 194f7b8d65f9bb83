"""What counting I/O adds to each call, and the memory that a million files take."""

import contextlib
import tempfile
from functools import partial
from pathlib import Path

from measure import HEDDLE, Command, in_turn, print_table, rounds, run, spread

SOURCE = Path(__file__).resolve().parent / "calls.c"
ROUNDS = rounds(11)
UNDER_HEDDLE = [HEDDLE, "run", "-q", "--force", "-o", "job.heddle", "--"]
CALLS = {"write": "`write` to `/dev/null`", "read": "`read` from `/dev/zero`", "pwrite": "`pwrite` to a file",
         "stat": "`stat`", "open": "`open` and `close`", "fwrite": "a buffered `fwrite`", "putc": "`putc`",
         "getc": "`getc`"}


def number_from(command: Command) -> float:
    return float(run(command))


def row(title: str, name: str, count: int, digits: int) -> list[str]:
    results = in_turn({"bare": partial(number_from, ["./calls", name]),
                       "heddle": partial(number_from, [*UNDER_HEDDLE, "./calls", name])}, count)
    more = [measured - bare for measured, bare in zip(results["heddle"], results["bare"])]
    return [title, spread(results["bare"], digits), spread(more, digits)]


def main() -> None:
    run(["gcc", "-O2", "-g", SOURCE, "-o", "calls"])
    print_table([["ns for a call", "bare", "more under heddle"],
                 *(row(title, name, ROUNDS, 1) for name, title in CALLS.items())])
    print_table([["peak kB", "bare", "more under heddle"], row("a million files", "files", 1, 0)])
    print(f"That recording has {Path('job.heddle').stat().st_size / 1000:.0f} kB.")


with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
    main()
