"""The casebook: each flawed job must lead with its cause and place, its cured twin must get no finding, and the promised
saving must be within 25% of the measured one. BENCH_CASES=REGEX chooses cases by "file: name".
Then healthy LAMMPS and GROMACS must get no advice; BENCH_CASES=healthy: chooses those alone."""

import contextlib
import importlib
import json
import os
import re
import statistics
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from casebook import Case, Job
from healthy import healthy_jobs, prepare_decks
from measure import HEDDLE, print_table, rounds, run, spread

ROUNDS = rounds(3)
HEALTHY_RUNS = rounds(20)
TOLERANCE = 0.25

Report = dict[str, Any]


@contextlib.contextmanager
def neighbour_of(job: Job) -> Iterator[None]:
    process = subprocess.Popen([str(word) for word in job.beside]) if job.beside else None
    try:
        yield
    finally:
        if process:
            process.kill()
            process.wait()


def report_of(job: Job) -> Report:
    with neighbour_of(job):
        run([HEDDLE, "run", "-q", "--force", "-o", "job.heddle", "--", *job.command], job.env, timeout=120)
    report: Report = json.loads(run([HEDDLE, "report", "job.heddle", "--json"]))
    return report


def lead_of(report: Report) -> Report:
    findings: list[Report] = report["findings"]
    return findings[0] if findings else {"kind": "none", "cause": None, "stack": []}


def label(kind: str, cause: str | None) -> str:
    return f"{kind}: {cause}" if cause else kind


def mistakes_in(case: Case, flawed: Report, cured: Report) -> Iterator[str]:
    lead = lead_of(flawed)
    functions = [frame["function"] or "" for frame in lead["stack"]]
    if (lead["kind"], lead["cause"]) != (case.kind, case.cause):
        yield f"leads with {label(lead['kind'], lead['cause'])}"
    elif case.place and not any(case.place in function for function in functions):
        yield f"points to {functions[0] if functions else 'no code'}"
    for finding in cured["findings"]:
        yield f"twin gets {label(finding['kind'], finding['cause'])}"


def row_of(case: Case) -> list[str]:
    pairs = [(report_of(case.flawed), report_of(case.cured)) for _ in range(ROUNDS)]
    mistakes = {mistake for pair in pairs for mistake in mistakes_in(case, *pair)}
    promised = statistics.median(lead_of(flawed).get("saving_seconds", 0) for flawed, _ in pairs)
    saved = [flawed["wall_seconds"] - cured["wall_seconds"] for flawed, cured in pairs]
    usual = statistics.median(saved)
    if (case.promises_saving or promised) and abs(promised - usual) > TOLERANCE * usual:
        mistakes.add("wrong saving")
    return [case.name, label(case.kind, case.cause), f"{statistics.median(p[0]['wall_seconds'] for p in pairs):.2f}",
            f"{promised:.2f}" if promised else "none", spread(saved, 2), ", ".join(sorted(mistakes)) or "right"]


def chosen_cases() -> Iterator[Case]:
    wanted = re.compile(os.environ.get("BENCH_CASES", ""))
    only_file = wanted.pattern.partition(":")[0] if ":" in wanted.pattern else ""
    for path in sorted(Path(__file__).parent.glob("cases_*.py")):
        file = path.stem.removeprefix("cases_")
        if re.search(only_file, file):  # which spares compiling the other files' programs
            yield from (case for case in importlib.import_module(path.stem).cases()
                        if wanted.search(f"{file}: {case.name}"))


def healthy_row(name: str, job: Job) -> list[str]:
    reports = [report_of(job) for _ in range(HEALTHY_RUNS)]
    advice = Counter(label(each["kind"], each["cause"]) for report in reports for each in report["findings"])
    return [name, str(len(reports)), f"{statistics.median(report['wall_seconds'] for report in reports):.2f}",
            ", ".join(f"{count} x {words}" for words, count in advice.most_common()) or "none"]


def healthy_rows() -> list[list[str]]:
    jobs = [(name, job) for name, job in healthy_jobs()
            if re.search(os.environ.get("BENCH_CASES", ""), f"healthy: {name}")]
    if jobs:
        prepare_decks()
    return [healthy_row(name, job) for name, job in jobs]


def main() -> None:
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        rows = [row_of(case) for case in chosen_cases()]
        if rows:
            print_table([["flaw", "finding", "run, s", "promised, s", "saved, s", "verdict"], *rows])
        healthy = healthy_rows()
    if healthy:
        print_table([["healthy job", "runs", "run, s", "false advice"], *healthy])
    sys.exit(any(row[-1] != "right" for row in rows) or any(row[-1] != "none" for row in healthy))


if __name__ == "__main__":
    main()
