"""What sampling costs a Python script, beside py-spy at the same rate. py-spy comes from conda-forge."""

import contextlib
import os
import shutil
import tempfile
from functools import partial
from pathlib import Path

from measure import HEDDLE, Command, in_pairs, print_table, run

SCRIPT = ["/usr/bin/python3", "-B", Path(__file__).resolve().parent / "work.py"]
UNDER_HEDDLE = [HEDDLE, "run", "-q", "--force", "-o", "job.heddle"]
RATE = "100"
TARGET = 1.02
MOST_PAIRS = 15


def py_spy() -> Path | None:
    prefix = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "heddle" / "py-spy"
    if not prefix.exists() and shutil.which("micromamba"):
        run(["micromamba", "create", "-y", "-q", "-p", prefix, "-c", "conda-forge", "py-spy"])
    return prefix / "bin" / "py-spy" if prefix.exists() else None


def seconds_of(command: Command) -> list[float]:
    return [next(float(line) for line in run(command).splitlines() if line[:1].isdigit())]


def main() -> None:
    cases: dict[str, Command] = {}
    if peer := py_spy():
        # py-spy may fail to reap the script after it has written its profile.
        cases[f"py-spy record --native, {RATE} Hz"] = ["sh", "-c", 'rm -f job.svg; "$@" || test -s job.svg', "sh", peer, "record",
                                                       "--native", "--rate", RATE, "-o", "job.svg", "--"]
    else:
        print("py-spy is left out: it needs micromamba.")
    cases |= {f"heddle, {RATE} Hz": [*UNDER_HEDDLE, "--rate", RATE, "--"], "heddle": [*UNDER_HEDDLE, "--"]}
    results = in_pairs(partial(seconds_of, SCRIPT),
                       {name: partial(seconds_of, [*tool, *SCRIPT]) for name, tool in cases.items()}, MOST_PAIRS, TARGET)
    print_table([["", "bare, s", "times bare"],
                 *([name, pairs.bare_spread(), pairs.times()] for name, pairs in results.items())])
    print(results["heddle"].verdict(TARGET))


with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
    main()
