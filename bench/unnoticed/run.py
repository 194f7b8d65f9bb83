"""What a program of one thread loses: in libc's quick ways, and for each child that it starts.

The rows for BENCH_CASES are the names in LOOPS and CHILDREN.
"""

import os
import tempfile
from functools import partial
from pathlib import Path

from measure import CONTROL, HEDDLE, ROOT, Command, in_pairs, is_chosen, print_table, run

LOOPS = ["shared_ptr", "getc", "malloc"]
CHILDREN = {"fork": "fork", "posix_spawn of true": "spawn", "fork and exec of true": "exec"}
TARGET = 1.02
RUN = [HEDDLE, "run", "-q", "--force", "-o", "job.heddle"]
PRELOADED = ["env", f"LD_PRELOAD={Path(HEDDLE).parents[1] / 'lib/heddle/libheddle-preload.so'}"]


def figure(command: Command) -> list[float]:
    return [float(run(command))]


def loops() -> None:
    run(["c++", "-O2", Path(__file__).with_name("loops.cpp"), "-o", "loops"])
    rows = [["one thread", "bare, ns", CONTROL, "the first second", "--rate 100, as in a long run", "target"]]
    for name in filter(is_chosen, LOOPS):
        job = ["./loops", name]
        control, first, later = in_pairs(partial(figure, job), {
            "first": partial(figure, [*RUN, *job]),
            "later": partial(figure, [*RUN, "--rate", "100", *job])}, most=100, target=TARGET).values()
        rows.append([name, control.bare_spread(), control.times(), first.times(), later.times(), later.verdict(TARGET)])
    print_table(rows)


def children() -> None:
    run(["cc", "-O2", "-pthread", ROOT / "bench/startup/beginnings.c", "-o", "beginnings"])
    rows = [["each child, us", "bare", CONTROL, "more with the library idle", "more with heddle"]]
    for name in filter(is_chosen, CHILDREN):
        job = ["./beginnings", CHILDREN[name], "40"]
        results = in_pairs(partial(figure, job), {"idle": partial(figure, [*PRELOADED, *job]),
                                                  "heddle": partial(figure, [*RUN, *job])}, most=20)
        rows.append([name, results[CONTROL].bare_spread(digits=0),
                     *(pairs.more(digits=0) for pairs in results.values())])
    print_table(rows)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        loops()
        children()
