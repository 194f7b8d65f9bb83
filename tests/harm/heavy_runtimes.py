"""Other people's runtimes give the same results under heddle, sampled fast and with every check."""

import filecmp
import os
import re
from pathlib import Path

import pytest

from support.harness import ROOT, TESTS, execute, folded, heddle, need, report

PROGRAMS = TESTS / "harm/programs"
HARSH = ["--rate", "4000", "--check", "all"]


def reports_of(*command, true_of_it=()):
    """Yields a report for each way to measure. Leaks may well be true; a claim of misuse would be ours."""
    bare = execute(*command, timeout=120)
    for options in [], HARSH:
        measured = heddle("run", "-q", "--force", "-o", "job.heddle", *options, "--", *command, timeout=120)
        assert measured.stdout == bare.stdout != ""
        data = report("job.heddle")
        assert not [finding for finding in data["findings"] if finding["kind"].endswith(("misuse", "crash"))
                    and finding.get("rule") not in true_of_it]
        yield data


def is_whole_or_says_so(data):
    samples = data["samples"]
    return samples["total"] > 20 and (samples["complete"] >= 0.9 * samples["total"] or
                                      any("could not be unwound" in notice for notice in data["notices"]))


def cpu_seconds_in(part):
    return sum(seconds for path, seconds in folded("job.heddle", "--metric", "cpu").items()
               if any(part in frame for frame in path))


def test_python_with_numpy_and_multiprocessing():
    if execute("/usr/bin/python3", "-c", "import numpy", status=None).returncode:
        pytest.skip("needs numpy, from python3-numpy")
    for data in reports_of("/usr/bin/python3", PROGRAMS / "sums.py"):
        assert is_whole_or_says_so(data)


def test_a_jvm():
    execute(need("javac", "openjdk-17-jdk-headless"), "-d", ".", PROGRAMS / "Sums.java")
    # HotSpot's own thread ends inside the last safepoint, with its lock held.
    for data in reports_of("java", "-cp", ".", "Sums", true_of_it=["ends-holding"]):
        assert is_whole_or_says_so(data)


def test_go():
    execute(need("go", "golang-go"), "build", "-o", "sums", PROGRAMS / "sums.go", timeout=200)
    for data in reports_of("./sums"):
        assert is_whole_or_says_so(data)
        assert cpu_seconds_in("main.spin") > 0.05
        assert not re.search(r"sums\.go:\d{4}", heddle("report", "job.heddle", "--view", "lines").stdout)


def test_rust():
    execute(need("rustc", "rustc"), "-O", "-g", "-o", "sums", PROGRAMS / "sums.rs", timeout=200)
    for data in reports_of("./sums"):
        assert data["samples"]["complete"] >= 0.95 * data["samples"]["total"] and cpu_seconds_in("sums::digits") > 0.05


def test_a_shell_pipeline():
    script = "seq 600000 | awk '{ print $1 * 7919 % 100003 }' | sort -n --parallel=2 | gzip | gunzip | uniq -c"
    for data in reports_of("bash", "-c", f"{script} | sha1sum; yes | head -1"):
        assert is_whole_or_says_so(data)


def test_a_parallel_make_of_this_project():
    execute("cmake", "-S", ROOT, "-B", "tree", "-G", "Unix Makefiles", "-DHEDDLE_HOST=OFF", "-DHEDDLE_TESTS=OFF",
            "-DCMAKE_BUILD_TYPE=Debug")
    make = ["make", "-C", "tree", "-j4", "heddle_core"]
    uncached = {"CCACHE_DISABLE": "1"}
    execute(*make, env=uncached, timeout=200)
    library, = Path("tree").rglob("libheddle_core.a")
    os.rename(library, "bare.a")
    execute("make", "-C", "tree", "clean")
    heddle("run", "-q", "-o", "job.heddle", *HARSH, *make, env=uncached, timeout=400)
    assert filecmp.cmp(library, "bare.a", shallow=False)
    assert is_whole_or_says_so(report("job.heddle"))
