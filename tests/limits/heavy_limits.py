"""Jobs of ten times the usual size are measured whole, and those past a limit lose only detail."""

import functools
import json
import os
import shutil
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from scale.unmerged import emulate
from stacks.jobs import functions, ready, stacks
from support.harness import build, execute, folded, heddle, report, seconds_under, unavailable
from support.waiting import wait_until

VIEWS = ["summary", "tree", "callers", "flat", "lines", "idle", "ranks", "timeline"]
FORMATS = ["pprof", "firefox", "html"]
ABORTED = 134
PATIENCE = 300
MOST_RANKS = 16_777_216


def large():
    return build("limits/programs/large.c")


def run(*arguments, options=(), **keywords):
    """The seconds that the program's threads lived, by its own clock."""
    return float(heddle("run", "-q", "-o", "job.heddle", *options, large(), *arguments, timeout=PATIENCE,
                        **keywords).stdout or 0)


def assert_everything_opens(recording="job.heddle", filters=()):
    commands = [("export", recording, "--format", name, "-o", name, *(filters if name == "firefox" else ()))
                for name in FORMATS] + [("report", recording, "--view", view) for view in VIEWS]
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(lambda command: heddle(*command, timeout=PATIENCE), commands))
    assert Path("html").stat().st_size < 10e6
    assert Path("firefox").stat().st_size < 150e6


def flat():
    return report("job.heddle", "--view", "flat")["flat"]


def own_seconds(*filters):
    """By function, for where folded paths would be huge."""
    seconds = Counter()
    for row in report("job.heddle", "--view", "flat", *filters)["flat"]:
        seconds[row["function"]] += row["self_seconds"]
    return seconds


def assert_no_time_is_dropped(measured, lived):
    """heddle also sees the moments before and after the program reads its clock, which load stretches."""
    assert 0.97 * lived < measured < 1.5 * lived + 5


def is_told(words, recording="job.heddle"):
    return any(words in notice for notice in report(recording)["notices"])


def assert_stacks_are_complete():
    samples = report("job.heddle")["samples"]
    assert samples["complete"] >= 0.9 * samples["total"] - 1 and samples["total"] > 0


def crash_stack(*arguments):
    run(*arguments, "crash", status=ABORTED)
    [crash] = [finding for finding in report("job.heddle")["findings"] if finding["kind"] == "crash"]
    return functions(crash)


def live_stack(*arguments):
    """That of the thread at the peak."""
    with ready(large(), *arguments, "wait") as process:
        return wait_until(lambda: next((stack for stack in map(functions, stacks(process.pid)["groups"])
                                        if stack[0] == "pause"), None))


@functools.cache
def need_threads(count):
    """The program must start them bare, with some to spare, and heddle needs 100 kB for each."""
    memory = [int(Path("/proc/meminfo").read_text().split("MemAvailable:")[1].split()[0]) * 1024]
    for limit in map(Path, ["/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes"]):
        if limit.exists() and limit.read_text().strip().isdigit():
            memory.append(int(limit.read_text()))
    if min(memory) < count * 300_000:
        unavailable(f"the memory for {count} threads")
    if execute(large(), "threads", count + 500, status=None, timeout=PATIENCE).returncode != 0:
        unavailable(f"a machine that lets a process start {count} threads")


def need_perf_events_at(hertz):
    if execute(build("limits/programs/may_sample.c"), hertz, status=None).returncode != 0:
        unavailable(f"perf events that tick {hertz:,} times a second")


def make_libraries(count, copy=shutil.copy):
    os.mkdir("lib")
    original = shutil.copy(build("limits/programs/link.c", "-shared", "-fPIC"), "link.so")
    for number in range(count):
        copy(original, f"lib/{number}.so")


@pytest.fixture(autouse=True)
def live_data_on_disk(monkeypatch, tmp_path):
    """A container's /dev/shm has 64 MB, which thousands of threads fill."""
    if shutil.disk_usage("/dev/shm").free < 1 << 30:
        monkeypatch.setenv("HEDDLE_LIVE_DIR", str(tmp_path))


def test_2560_threads():
    need_threads(2560)
    lived = run("threads", 2560)
    paths = folded("job.heddle")
    assert_no_time_is_dropped(sum(paths.values()), lived)
    assert seconds_under(paths, "member") > 2559 and seconds_under(paths, "member", "sem_wait") > 0
    assert seconds_under(paths, "[other]") == 0 and not is_told("not measured")
    assert_stacks_are_complete()
    assert_everything_opens()
    tracks = json.loads(Path("firefox").read_text())["threads"]
    assert len(tracks) == 2560
    assert sum(sum(track["samples"]["weight"]) for track in tracks) / 1000 == pytest.approx(sum(paths.values()))


def test_2560_threads_crash():
    need_threads(2560)
    assert crash_stack("threads", 2560)[:4] == ["abort", "at_peak", "threads", "main"]


def test_2560_threads_alive():
    need_threads(2560)
    with ready(large(), "threads", 2560, "wait") as process:
        wait_until(lambda: "(2,559 threads)" in heddle("stacks", process.pid).stdout)


def test_past_the_limit_on_threads():
    """At five mappings for each thread, Linux would refuse the program its 13,100th."""
    need_threads(16_400)
    lived = run("threads", 16_400)
    assert is_told("up to 16384 threads")
    # On a slow machine the live data is full a few hundred threads sooner.
    assert sum(folded("job.heddle").values()) > 0.9 * lived
    assert_everything_opens()


def test_20000_frames():
    lived = run("depth", 20_000)
    paths = folded("job.heddle")
    assert_no_time_is_dropped(sum(paths.values()), lived)
    assert {path.count("descend") for path in paths if "at_peak" in path or "rest" in path} == {20_000}
    assert_stacks_are_complete()
    assert_everything_opens()
    assert live_stack("depth", 20_000).count("descend") == 20_000


def test_a_crash_20000_frames_deep_keeps_both_ends():
    stack = crash_stack("depth", 20_000)
    [left_out] = [int(name[1:].split()[0]) for name in stack if name.endswith("more frames]")]
    assert stack[:2] == ["abort", "at_peak"] and "dive" in stack
    assert stack.count("descend") + left_out == 20_000


def test_past_the_limit_on_frames():
    lived = run("depth", 131_100)
    assert is_told("over 131,072 frames") and not is_told("could not be unwound")
    assert_no_time_is_dropped(own_seconds().total(), lived)
    assert_everything_opens()


def test_a_crash_past_the_limit_on_frames():
    stack = crash_stack("depth", 131_100)
    assert (stack[:2], stack[-1]) == (["abort", "at_peak"], "[incomplete]")


def test_100000_paths_and_then_past_the_limit_of_a_thread():
    lived = run("paths", 14, options=["--rate", "10000"])
    paths = folded("job.heddle")
    assert_no_time_is_dropped(sum(paths.values()), lived)
    need_perf_events_at(10_000)
    assert len({path[:path.index("spin")] for path in paths if "spin" in path}) > 100_000
    assert seconds_under(paths, "main", "paths", "[other]") > 0 and is_told("more call paths")
    assert_everything_opens()


def test_past_the_limit_on_prefixes():
    lived = run("prefixes", 540_000, options=["--check", "mem"])
    assert is_told("more call paths")
    assert_no_time_is_dropped(own_seconds().total(), lived)
    assert own_seconds("--metric", "cpu")["[other]"] > 0.05
    assert_everything_opens()


def test_3000_libraries():
    make_libraries(3000)
    lived = run("libraries", 3000)
    rows = flat()
    assert_no_time_is_dropped(sum(row["self_seconds"] for row in rows), lived)
    assert len({row["module"] for row in rows if row["function"] == "pass_on"}) == 3000
    assert_stacks_are_complete()
    assert_everything_opens()
    assert live_stack("libraries", 3000).count("pass_on") == 3000


def test_past_the_limit_on_libraries():
    """Linux would not map so many at once. Links will do, as each is closed before the next."""
    make_libraries(16_400, os.link)
    lived = run("libraries_in_turn", 16_400)
    paths = folded("job.heddle")
    assert is_told("over 16,383 different files")
    assert_no_time_is_dropped(sum(paths.values()), lived)
    assert seconds_under(paths, "[code of no module]", "at_peak") > 0
    assert_everything_opens()


def test_past_the_limit_on_names_a_new_library_is_still_named():
    make_libraries(1)
    run("names", 16_400)
    assert is_told("over 16,384 names")
    assert seconds_under(folded("job.heddle"), "[unnamed]", "pass_on", "at_peak") > 0


@pytest.mark.parametrize("regions", [64, 65])
def test_open_regions_up_to_the_limit_and_past_it(regions):
    run("regions", regions)
    assert {path.count("level") for path in folded("job.heddle") if "at_peak" in path} == {64}
    assert is_told("over 64 regions") == (regions > 64)


def test_2560_ranks():
    emulate(2560)
    heddle("merge", "kept/job.heddle", timeout=PATIENCE)
    assert report("kept/job.heddle")["ranks"] == 2560 and not is_told("no data", "kept/job.heddle")
    last = sum(folded("kept/job.heddle", "--ranks", "2559").values())
    assert sum(folded("kept/job.heddle").values()) == pytest.approx(2560 * last, rel=0.02)
    assert "--ranks" in heddle("export", "kept/job.heddle", "--format", "firefox", status=1).stderr
    assert_everything_opens("kept/job.heddle", ["--ranks", "0-7"])


@pytest.mark.parametrize("ranks", [MOST_RANKS, MOST_RANKS + 1])
def test_the_last_rank_at_the_limit_and_past_it(ranks):
    lived = float(heddle("run", "-q", "-o", "job.heddle", "env", f"OMPI_COMM_WORLD_RANK={ranks - 1}",
                         f"OMPI_COMM_WORLD_SIZE={ranks}", large(), "depth", 3).stdout)
    assert is_told("over 16,777,216 ranks") == (ranks > MOST_RANKS)
    assert report("job.heddle")["ranks"] == (ranks if ranks <= MOST_RANKS else 1)
    assert_no_time_is_dropped(sum(folded("job.heddle").values()), lived)
    assert_everything_opens()
