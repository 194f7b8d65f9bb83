"""heddle's fixed costs: for a run, for each further process or thread, and around a real job."""

import json
import os
import shutil
import subprocess
import tempfile
from collections.abc import Callable
from pathlib import Path

from measure import HEDDLE, OPEN_MPI, ROOT, Command, in_turn, print_table, run, seconds, spread

ROUNDS = int(os.environ.get("BENCH_ROUNDS", "7"))
HEDDLE_RUN = [HEDDLE, "run", "--force", "-o", "job.heddle"]
TOOLS: dict[str, Command] = {
    "bare": ["env"],
    "perf": ["env", "perf", "record", "-q", "-F", "1000", "--call-graph", "dwarf", "--no-bpf-event",
             "--no-buildid", "-o", "job.perf"],
    "gperftools": ["env", "LD_PRELOAD=libprofiler.so.0", "CPUPROFILE=job.gperf", "CPUPROFILE_FREQUENCY=1000"],
    "heddle": ["env", *HEDDLE_RUN],
}
BEGINNINGS = {"fork": ("fork", 100), "posix_spawn of true": ("spawn", 40),
              "fork and exec of true": ("exec", 40), "thread, created and joined": ("thread", 1500)}


def whole_milliseconds(tool: Command) -> Callable[[], float]:
    return lambda: 1e3 * seconds([*tool, "true"])


def each_microseconds(tool: Command, how: str, count: int) -> Callable[[], float]:
    return lambda: float(run([*tool, "./beginnings", how, str(count)]))


def row(title: str, cases: dict[str, Callable[[], float]], digits: int) -> list[str]:
    results = in_turn(cases, ROUNDS)
    bare = results.pop("bare")
    return [title, spread(bare, digits),
            *(spread([value - base for value, base in zip(values, bare)], digits)
              for values in results.values())]


def compare_tools() -> None:
    run(["cc", "-O2", "-pthread", Path(__file__).with_name("beginnings.c"), "-o", "beginnings"])
    print_table([
        ["", "bare", *(f"added by {name}" for name in TOOLS if name != "bare")],
        row("a run of true, ms", {name: whole_milliseconds(tool) for name, tool in TOOLS.items()}, 1),
        *(row(f"each {title}, us", {name: each_microseconds(tool, *work) for name, tool in TOOLS.items()}, 0)
          for title, work in BEGINNINGS.items())])


def melt() -> Command:
    return [*OPEN_MPI, "-n", "2", "lmp", "-log", "none", "-in", ROOT / "examples/decks/melt.lmp", "-var", "steps", "50"]


def milliseconds_around(*options: str) -> Callable[[], float]:
    """All of `heddle run` but the life of the launcher."""

    def measure() -> float:
        whole = seconds([*HEDDLE_RUN, *options, *melt()])
        return 1e3 * (whole - float(json.loads(run([HEDDLE, "report", "job.heddle", "--json"]))["wall_seconds"]))
    return measure


def around_a_job() -> None:
    results = in_turn({"default": milliseconds_around(), "--check all": milliseconds_around("--check", "all")},
                      min(ROUNDS, 5))
    print_table([["before and after LAMMPS on 2 ranks", "ms"],
                 *([name, spread(values, 0)] for name, values in results.items())])


def debug_path_for_zlib() -> str:
    """Holds libc's debug file in GNU's older compression, which heddle leaves to libdw and its zlib."""
    libc = run(["cc", "-print-file-name=libc.so.6"]).strip()
    build_id = run(["readelf", "-n", libc]).split("Build ID: ")[1].split()[0]
    name = Path(".build-id", build_id[:2], f"{build_id[2:]}.debug")
    ("zlib" / name).parent.mkdir(parents=True)
    run(["objcopy", "--compress-debug-sections=zlib-gnu", "/usr/lib/debug" / name, "zlib" / name])
    return os.path.abspath("zlib")


def milliseconds_of_merge(*prefix: str) -> Callable[[], float]:
    def measure() -> float:
        shutil.rmtree("merged", ignore_errors=True)
        shutil.copytree("killed", "merged")
        return 1e3 * seconds([*prefix, HEDDLE, "merge", "--force", "--threads", "1", "merged/job.heddle"])
    return measure


def reading_symbols() -> None:
    """What the symbol prefetch and libdeflate are worth. The job kills its own heddle, which leaves the checkpoints."""
    os.mkdir("killed")
    subprocess.run([str(word) for word in ["timeout", "60", HEDDLE, "run", "-o", "killed/job.heddle",
                                           "sh", "-c", '"$@"; kill -9 $PPID', "sh", *melt()]], capture_output=True)
    one_processor = str(min(os.sched_getaffinity(0)))
    zlib = f"HEDDLE_DEBUG_PATH={debug_path_for_zlib()}"
    results = in_turn({"as it is": milliseconds_of_merge("env"),
                       "without the symbol prefetch": milliseconds_of_merge("taskset", "-c", one_processor),
                       "with zlib for libdeflate": milliseconds_of_merge("env", zlib)},
                      3 * ROUNDS)
    print_table([["merging LAMMPS on 2 ranks", "ms"], *([name, spread(values, 0)] for name, values in results.items())])


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        compare_tools()
        around_a_job()
        reading_symbols()
