"""What the benchmarks share: timing commands in turn or in pairs, and printing figures with their spread.

BENCH_ROUNDS fixes the number of rounds, and BENCH_CASES is a regular expression that chooses rows.
"""

import math
import os
import random
import re
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
BUILD = Path(sys.argv[1] if len(sys.argv) > 1 else ROOT / "build").resolve()
HEDDLE = str(BUILD / "bin" / "heddle")
OPEN_MPI = ["mpirun.openmpi", "--allow-run-as-root", "--oversubscribe"]

Command = Sequence[str | Path]


def run(command: Command, env: Mapping[str, str] | None = None, timeout: int = 600) -> str:
    """Runs a command under a time limit and returns its standard output."""
    result = subprocess.run(["timeout", "--kill-after=5", str(timeout), *map(str, command)],
                            env={**os.environ, **(env or {})}, capture_output=True, text=True,
                            errors="replace", stdin=subprocess.DEVNULL)
    if result.returncode != 0:
        sys.exit(f"{' '.join(map(str, command))} gave {result.returncode}:\n{result.stderr[-2000:]}")
    return result.stdout


def seconds(command: Command, env: Mapping[str, str] | None = None) -> float:
    start = time.perf_counter()
    run(command, env)
    return time.perf_counter() - start


def rounds(usual: int) -> int:
    return int(os.environ.get("BENCH_ROUNDS", usual))


def in_turn(cases: Mapping[str, Callable[[], float]], count: int) -> dict[str, list[float]]:
    """Measures each case once a round, in rotating order, so that drift hits all of them alike."""
    names = list(cases)
    results: dict[str, list[float]] = {name: [] for name in names}
    for number in range(count):
        first = number % len(names)
        for name in names[first:] + names[:first]:
            results[name].append(cases[name]())
    return results


def is_chosen(row: str) -> bool:
    return bool(re.search(os.environ.get("BENCH_CASES", ""), row))


CONTROL = "bare again"


def centre(values: Sequence[float]) -> tuple[float, float, float]:
    """Hodges and Lehmann's estimate, with its 95% interval from Wilcoxon's signed ranks.

    It assumes only that chance errs alike in both directions, which a random order ensures. A few
    disturbed runs hardly move it."""
    means = sorted((one + other) / 2 for index, one in enumerate(values) for other in values[index:])
    chances = [1.0] + [0.0] * len(means)  # of each sum of ranks
    for rank in range(1, len(values) + 1):
        chances = [(chance + (chances[total - rank] if total >= rank else 0)) / 2
                   for total, chance in enumerate(chances)]
    left_out, tail = 0, chances[0]
    if tail > 0.025:
        return statistics.median(means), -math.inf, math.inf
    while (tail := tail + chances[left_out + 1]) <= 0.025:
        left_out += 1
    return statistics.median(means), means[left_out], means[-1 - left_out]


def with_interval(figures: Sequence[float], digits: int) -> str:
    middle, low, high = figures
    return f"{middle:.{digits}f} " + (f"[{low:.{digits}f}, {high:.{digits}f}]" if high < math.inf else "[too few]")


Figures = Sequence[float]


@dataclass
class Pairs:
    """The figures of bare runs, and of the run that was next to each."""
    bare: list[Figures] = field(default_factory=list)
    other: list[Figures] = field(default_factory=list)

    def ratio(self, figure: int = 0) -> list[float]:
        logarithms = [math.log(other[figure] / bare[figure]) for bare, other in zip(self.bare, self.other)]
        return [math.exp(each) for each in centre(logarithms)]

    def times(self, figure: int = 0, digits: int = 3) -> str:
        return with_interval(self.ratio(figure), digits)

    def more(self, figure: int = 0, digits: int = 1) -> str:
        return with_interval(centre([other[figure] - bare[figure] for bare, other in zip(self.bare, self.other)]),
                             digits)

    def bare_spread(self, figure: int = 0, digits: int = 2) -> str:
        return spread([bare[figure] for bare in self.bare], digits)

    def verdict(self, target: float, figure: int = 0) -> str:
        _, low, high = self.ratio(figure)
        outcome = "met" if high <= target else "missed" if low > target else "undecided"
        return f"{target}: {outcome} in {len(self.bare)} pairs"


def in_pairs(bare: Callable[[], Figures], cases: Mapping[str, Callable[[], Figures]], most: int,
             target: float = 1) -> dict[str, Pairs]:
    """Measures each case next to a bare run, either of them first. CONTROL is one more case.

    Rounds go on until the interval of the last case's first figure is narrower than what `target`
    allows above 1, but for no more than `most`."""
    measures = {CONTROL: bare, **cases}
    results = {name: Pairs() for name in measures}
    bare()  # The first run pays for cold caches.
    for _ in range(rounds(most)):
        for name in random.sample(list(measures), len(measures)):
            for figures, measure in random.sample([(results[name].bare, bare),
                                                   (results[name].other, measures[name])], 2):
                figures.append(measure())
        if target > 1 and "BENCH_ROUNDS" not in os.environ:
            _, low, high = results[list(measures)[-1]].ratio()
            if high - low < target - 1:
                break
    return results


def ratios(values: Sequence[float], baseline: Sequence[float]) -> list[float]:
    return [value / base for value, base in zip(values, baseline)]


def spread(values: Sequence[float], digits: int = 3) -> str:
    """The median, and the quartiles."""
    low, middle, high = (statistics.quantiles(values, n=4, method="inclusive") if len(values) > 1
                         else [values[0]] * 3)
    return f"{middle:.{digits}f} ({low:.{digits}f} to {high:.{digits}f})"


def print_table(rows: Sequence[Sequence[str]]) -> None:
    """As Markdown; the first row is the heading."""
    widths = [max(len(row[column]) for row in rows) for column in range(len(rows[0]))]
    for row in [rows[0], ["-" * width for width in widths], *rows[1:]]:
        print("| " + " | ".join(cell.ljust(width) for cell, width in zip(row, widths)) + " |")
    print(flush=True)
