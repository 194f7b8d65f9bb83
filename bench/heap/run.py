"""The checks mem and meminit: their time beside heaptrack's, and their memory for each block."""

import os
import re
import tempfile
from functools import partial
from pathlib import Path

from measure import (CONTROL, HEDDLE, OPEN_MPI, ROOT, Command, in_pairs, in_turn, is_chosen, print_table, ratios,
                     rounds, run, seconds, spread)

ROUNDS = rounds(3)
PAIRS = 10_000_000
LIVE_BLOCKS = 1_500_000


def under(checks: str, command: Command) -> Command:
    return [HEDDLE, "run", "-q", "--force", "-o", "job.heddle", "--check", checks, *command]


def loop_seconds(command: Command) -> float:
    """The program's own clock, which leaves out starting and merging."""
    return float(re.findall(r"Loop time of (\S+)", run(command))[0])


def whole_run(command: Command) -> list[float]:
    return [seconds(command)]


def only_allocating() -> None:
    job = ["./churn", str(PAIRS)]
    cases: dict[str, Command] = {
        "bare": job, **{f"--check {checks}": under(checks, job) for checks in ("none", "mem,meminit", "mem")}}
    if not any(map(is_chosen, cases)):
        return
    results = in_pairs(partial(whole_run, ["heaptrack", "-o", "peer", *job]),
                       {name: partial(whole_run, command) for name, command in cases.items() if is_chosen(name)},
                       most=6)
    print_table([[f"{PAIRS:,} of malloc and free", "whole command, s", "x heaptrack"],
                 *(["heaptrack again" if name == CONTROL else name, spread([each[0] for each in pairs.other], 2),
                    pairs.times()] for name, pairs in results.items())])


def bytes_for_each_block(size: int) -> float:
    """From the peak of resident memory, so the search for leaks counts too."""
    def peak(checks: str, blocks: int) -> int:
        words = [str(word) for word in under(checks, ["./churn", str(blocks), str(size)])]
        return 1024 * int(os.wait4(os.posix_spawn(words[0], words, os.environ), 0)[2].ru_maxrss)

    def growth(checks: str) -> int:
        return peak(checks, 2 * LIVE_BLOCKS) - peak(checks, LIVE_BLOCKS)

    return (growth("mem") - growth("none")) / LIVE_BLOCKS


def lammps() -> None:
    job: Command = [*OPEN_MPI, "-n", "2", "lmp", "-log", "none", "-in", ROOT / "examples/decks/melt.lmp",
                    "-var", "steps", "250"]
    cases = {"bare": job, "mem,meminit": under("mem,meminit", job), "all": under("all", job)}
    loops = in_turn({name: partial(loop_seconds, command) for name, command in cases.items()}, ROUNDS)
    print_table([[f"LAMMPS melt, 2 ranks, {spread(loops['bare'], 2)} s bare", "x bare"],
                 *([f"--check {name}", spread(ratios(loops[name], loops["bare"]))] for name in list(cases)[1:])])


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        run(["cc", "-O2", "-g", Path(__file__).with_name("churn.c"), "-o", "churn"])
        only_allocating()
        sizes = [16, 24, 40, 56, 64, 120, 248]
        if is_chosen("sizes"):
            print_table([["block, bytes", *map(str, sizes)],
                         ["bytes added", *(f"{bytes_for_each_block(size):.1f}" for size in sizes)]])
        if is_chosen("LAMMPS"):
            lammps()


if __name__ == "__main__":
    main()
