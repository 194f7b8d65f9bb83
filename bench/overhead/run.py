"""Short whole runs: LAMMPS beside perf and gperftools, and GROMACS with where its time goes.

The rows for BENCH_CASES are peers, LAMMPS (which is peers without the other tools), GROMACS, parts and sizes.
"""

import os
import re
import shutil
import tempfile
import time
from collections import Counter
from functools import partial
from pathlib import Path

from measure import (CONTROL, HEDDLE, OPEN_MPI, ROOT, Command, in_pairs, is_chosen, print_table, run, seconds)
from peers import GPERFTOOLS, PERF, gperftools_complete, heddle_complete, perf_complete

DECKS = ROOT / "examples" / "decks"
LAUNCH = [*OPEN_MPI, "-n", "2"]
WATER = [*LAUNCH, "gmx_mpi", "-nobackup", "mdrun", "-ntomp", "1", "-notunepme", "-s", "water.tpr"]
WATER_STEPS = "3000"
LOOP_TIME = r"Loop time of (\S+)"


def melt(steps: int = 500) -> Command:
    return ["lmp", "-log", "none", "-in", DECKS / "melt.lmp", "-var", "steps", str(steps)]


def under_heddle(output: str, job: Command) -> Command:
    return [HEDDLE, "run", "-q", "--force", "-o", output, *job]


def per_rank(script: str) -> Command:
    """Each rank runs the script, with its number in $R and the program in "$@"."""
    return [*LAUNCH, "sh", "-c", f"R=$OMPI_COMM_WORLD_RANK; {script}", "sh", *melt()]


JOBS: dict[str, Command] = {
    "bare": [*LAUNCH, *melt()],
    "perf": per_rank(f'exec {" ".join(PERF)} -F 1000 -o perf.$R "$@"'),
    "gperftools": per_rank(f'exec {" ".join(GPERFTOOLS)} CPUPROFILE=gperf.$R CPUPROFILE_FREQUENCY=1000 "$@"'),
    "heddle, 1000 Hz": under_heddle("fixed.heddle", ["--rate", "1000", *LAUNCH, *melt()]),
    "heddle": under_heddle("melt.heddle", [*LAUNCH, *melt()]),
}


def size(pattern: str) -> str:
    return f"{sum(path.stat().st_size for path in Path().glob(pattern)) / 1e3:,.0f} kB"


def timed(command: Command, pattern: str) -> list[float]:
    """The seconds of the whole run, and of its time steps by the program's own clock."""
    start = time.perf_counter()
    output = run(["sh", "-c", 'exec "$@" 2>&1', "sh", *command])
    return [time.perf_counter() - start, float(re.findall(pattern, output)[0])]


def compare(title: str, jobs: dict[str, Command], pattern: str, target: float) -> None:
    cases = {name: partial(timed, job, pattern) for name, job in jobs.items()}
    results = in_pairs(cases.pop("bare"), cases, most=30, target=target)
    print_table([[f"{title}, 2 ranks, {results[CONTROL].bare_spread()} s bare", "whole run, x bare",
                  "time steps, x bare", "target"],
                 *([name, pairs.times(0), pairs.times(1), pairs.verdict(target) if name == "heddle" else ""]
                   for name, pairs in results.items())])


def compare_recordings() -> None:
    program = shutil.which("lmp") or "lmp"
    profile = max(Path().glob("gperf.0*"), key=lambda path: path.stat().st_mtime)
    tools, recordings = list(JOBS)[1:], ["fixed.heddle", "melt.heddle"]
    reports: list[Command] = [["perf", "report", "--stdio", "-i", "perf.0"],
                              ["google-pprof", "--text", program, profile],
                              *([HEDDLE, "report", recording] for recording in recordings)]
    print_table([
        ["LAMMPS melt", *tools],
        ["stacks unwound to the root", perf_complete("perf.0"), gperftools_complete(program, profile),
         *map(heddle_complete, recordings)],
        ["recording", size("perf.?"), size(profile.name) + " a rank", *map(size, recordings)],
        ["time to a report", *(f"{seconds(report):.2f} s" for report in reports)]])


PARTS = ["heddle's library", "the kernel, in the ranks", "heddle's own threads and processes"]


def shares(command: Command) -> list[str]:
    """By perf's samples of the whole machine, which do not depend on how fast it is just now."""
    run(["perf", "record", "-q", "-a", "-F", "997", "-o", "parts.perf", *command])
    counts = Counter[str]()
    for line in run(["perf", "script", "-i", "parts.perf", "-F", "comm,ip,dso"]).splitlines():
        if line.split()[0].startswith("heddle"):
            counts[PARTS[2]] += 1
        elif line.split()[0] == "gmx_mpi":
            counts[PARTS[0] if "libheddle" in line else PARTS[1] if "[kernel" in line else "program"] += 1
    return [f"{counts[part] / counts['program']:.2%}" for part in PARTS]


def switch_parts_off() -> None:
    settings = {"--rate 0": "without samples",
                "--rate 100": "with the samples of a long run", "": "the default"}
    print_table([["GROMACS, per time in the program's own code", *PARTS], ["bare", *shares(WATER)],
                 *([f"{name} {options}", *shares(under_heddle("parts.heddle", [*options.split(), *WATER]))]
                   for options, name in settings.items())])


def added_kilobytes(job: Command) -> float:
    """Peak resident memory, as the process itself sees it while it ends."""
    def peak(command: Command) -> float:
        return float(re.findall(r"VmHWM:\s*(\d+)", run(command))[0])
    return peak(under_heddle("memory.heddle", job)) - peak(job)


def heddle_alone() -> None:
    run(under_heddle("long.heddle", [*LAUNCH, *melt(5000)]))
    run(under_heddle("water.heddle", WATER))
    Path("status.sh").write_text("cat /proc/$PPID/status\n")
    Path("status.lmp").write_text(f'include "{DECKS / "melt.lmp"}"\nshell . ./status.sh\n')
    run(["cc", "-O2", "-pthread", f"-I{ROOT / 'tests'}", Path(__file__).with_name("threads.c"), "-o", "threads"])
    each_thread = (added_kilobytes(["./threads", "101"]) - added_kilobytes(["./threads", "1"])) / 100
    print_table([
        ["heddle", ""],
        ["recording of a run ten times as long", size("long.heddle")],
        ["GROMACS stacks unwound to the root", heddle_complete("water.heddle")],
        ["resident memory added to a LAMMPS rank", f"{added_kilobytes([*LAUNCH, *melt()[:4], 'status.lmp']):,.0f} kB"],
        ["and for each further thread", f"{each_thread:,.0f} kB"]])


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        run([DECKS / "water.sh", WATER_STEPS])
        if is_chosen("peers"):
            compare("LAMMPS melt", JOBS, LOOP_TIME, 1.03)
            compare_recordings()
        elif is_chosen("LAMMPS"):
            compare("LAMMPS melt", {name: JOBS[name] for name in ("bare", "heddle")}, LOOP_TIME, 1.03)
        if is_chosen("GROMACS"):
            compare("GROMACS water", {"bare": WATER, "heddle": under_heddle("water.heddle", WATER)},
                    r"Time: +\S+ +(\S+)", 1.02)
        if is_chosen("parts"):
            switch_parts_off()
        if is_chosen("sizes"):
            heddle_alone()
