"""How long each view and export takes, and the size and drawing time of the page.

The recordings are made up: 2,000 call paths a rank, with source, in up to 100 groups of equal ranks.
"""

import json
import os
import random
import sqlite3
import subprocess
import sys
import tempfile
from contextlib import closing
from functools import partial
from pathlib import Path

from measure import BUILD, HEDDLE, Command, in_turn, print_table, seconds, spread

PATHS = 2000
BINS = 1024
BIN_NS = 1 << 26
GROUPS = 100
JOB_SIZES = [int(word) for word in sys.argv[2:]] or [4, 100_000]


def thread(rng: random.Random) -> dict[str, object]:
    """A few paths take most of the time, as in real programs."""
    weights = [rng.uniform(0.5, 1.5) / (PATHS - path) for path in range(PATHS)]
    scale = BINS * BIN_NS / sum(weights)
    times = [round(weight * scale) for weight in weights]
    costs = [[i + 1, i + 1, 3 * (i % 7 == 0), time, time, time // 9, time // 10**6] for i, time in enumerate(times)]
    bins = [[cost, 0xFFFF, 0xFFFF] for cost in rng.choices(range(PATHS), weights, k=BINS)]
    return {"bin_ns": BIN_NS, "costs": costs, "bins": bins}


def make_recording(path: Path, ranks: int) -> None:
    rng = random.Random(1)
    groups = min(ranks, GROUPS)
    content = {
        "command": ["./app"], "wall_ns": BINS * BIN_NS, "ranks": ranks,
        "paths": [[rng.randint(i // 2, i), f"physics::Solver<double>::step{i}", "/opt/app", 0,
                   f"/src/part{i % 50}.cpp", 10 + i, 0] for i in range(PATHS)],
        "source": [[f"/src/part{i % 50}.cpp", 10 + i + near, "u[i] += weight * (left[i] + right[i] - 2 * u[i]);"]
                   for i in range(PATHS) for near in range(-3, 4)],
        "processes": [{"rank": group * (ranks // groups), "copies": ranks // groups, "host": "node",
                       "threads": [thread(rng)]} for group in range(groups)]}
    subprocess.run([BUILD / "tests" / "make_recording", path], input=json.dumps(content), text=True, check=True)
    with closing(sqlite3.connect(path)) as database, database:
        database.execute("DELETE FROM checksums WHERE name = 'mpi_traffic'")
        database.executemany("INSERT INTO mpi_traffic VALUES(?, ?, 100, 800000, 1)",
                             ((rank, (rank + step) % ranks) for rank in range(ranks) for step in (-1, 1, ranks // 8)))


def screenshot(page: Path) -> Command:
    return ["chromium", "--headless", "--disable-gpu", "--no-first-run", "--disable-background-networking",
            "--disable-component-update", "--disable-sync", "--host-resolver-rules=MAP * ~NOTFOUND",
            *(["--no-sandbox"] if os.geteuid() == 0 else []), f"--user-data-dir={page.parent / 'browser'}",
            "--window-size=1400,1400", f"--screenshot={page}.png", page.as_uri()]


def measure(folder: Path, ranks: int) -> dict[str, str]:
    recording, page, blank = folder / f"{ranks}.heddle", folder / "page.html", folder / "blank.html"
    make_recording(recording, ranks)
    blank.write_text("<!DOCTYPE html>")
    views = {view: [HEDDLE, "report", recording, "--view", view]
             for view in ["summary", "tree", "callers", "flat", "lines", "matrix", "ranks", "timeline"]}
    commands: dict[str, Command] = {name: [str(word) for word in words] for name, words in views.items()}
    commands |= {"diff": [HEDDLE, "diff", recording, recording],
                 "pprof export": [HEDDLE, "export", recording, "--format", "pprof", "-o", folder / "pprof"],
                 "html export": [HEDDLE, "export", recording, "--format", "html", "-o", page],
                 "Chromium starts and draws the page": screenshot(page),
                 "Chromium starts and draws a blank page": screenshot(blank)}
    figures = {}
    for name, command in commands.items():
        first = seconds(command)
        times = [first] if first > 3 else in_turn({name: partial(seconds, command)}, 5)[name]
        figures[f"{name}, s"] = spread(times, 2) if len(times) > 1 else f"{first:.1f}"
    return {**figures, "page, MB": f"{page.stat().st_size / 1e6:.2f}"}


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        columns = [measure(Path(folder), ranks) for ranks in JOB_SIZES]
    print_table([["", *(f"{ranks:,} ranks" for ranks in JOB_SIZES)],
                 *([name, *(column[name] for column in columns)] for name in columns[0])])


if __name__ == "__main__":
    main()
