"""Each export, opened by the tool that it is for. Its totals must be those of `heddle report`."""

import json
import os
import re
import tempfile
from collections import Counter
from pathlib import Path
from xml.etree import ElementTree

import pytest
from pytest import approx

from report.known import BLOCKED, Known, Spell, hostile, is_harmless, solver
from support.conda import conda_prefix
from support.harness import MPICH, build, execute, heddle, need, record, report

FLAMEGRAPH = Path("/usr/share/perl5/Devel/NYTProf/flamegraph.pl")
FIREFOX_READER = "@firefox-devtools/profiler-cli@0.10.0"


def unbinned():
    """Most of its costs are too short for any bin of the timeline."""
    short = [Spell(f"main short{i}", 0.004) for i in range(10)]
    return Known().process(0, [Spell("main long", 1), *short], [Spell("pool wait", 1, BLOCKED)]).write()


def real():
    return record(*MPICH.launcher(2), MPICH.build("report/programs/uneven.c"))


each_case = pytest.mark.parametrize("make, filters", [
    (solver, []), (solver, ["--ranks", "1", "--from", "1.55"]), (solver, ["--metric", "idle", "--physical"]),
    (unbinned, []), (unbinned, ["--metric", "cpu"]), (real, [])], ids=lambda value: getattr(value, "__name__", None))


def own_seconds(recording, filters):
    seconds = Counter()
    for function in report(recording, "--view", "flat", *filters)["flat"]:
        seconds[function["function"]] += function["self_seconds"]
    return +seconds


def exported(recording, name, filters=()):
    heddle("export", recording, "--format", name, "-o", f"out.{name}", *filters)
    return f"out.{name}"


def pprof(*arguments):
    result = execute(need("go", "golang-go"), "tool", "pprof", *arguments, env={"HOME": os.getcwd()})
    assert not result.stderr
    return result.stdout


@each_case
def test_pprof(make, filters):
    recording = make()
    top = pprof("-top", "-unit=ns", "-nodefraction=0", exported(recording, "pprof", filters))
    seconds = Counter()
    for own, name in re.findall(r"^ *(\d+)ns +\S+% +\S+% +\S+ +\S+% +(.*)$", top, re.M):
        seconds[name] += int(own) / 1e9
    assert seconds == approx(own_seconds(recording, filters))


def test_pprof_reads_bytes():
    recording = record(build("heap/programs/profile.c", "-w", "-fopenmp"), options=["--check", "mem"])
    top = pprof("-top", "-unit=B", exported(recording, "pprof", ["--metric", "heap"]))
    assert "Type: heap" in top and re.search(r"3000000B .* at_peak", top)


def test_pprof_has_lines_and_states():
    profile = exported(solver(), "pprof")
    assert re.search(r"3200ms .* smooth /src/solve.c:8", pprof("-top", "-lines", profile))
    assert "accounting for 2s," in pprof("-top", "-tagfocus=state=mpi", profile)


def test_pprof_prints_users_text_as_text():
    output = pprof("-top", "-lines", exported(hostile(), "pprof"))
    assert "</script>" in output and is_harmless(output)


def flamegraph(folded):
    if not FLAMEGRAPH.exists():
        pytest.skip("needs flamegraph.pl, from libdevel-nytprof-perl")
    result = execute("perl", FLAMEGRAPH, folded)
    assert not result.stderr
    return result.stdout


@each_case
def test_flamegraph(make, filters):
    recording = make()
    [total] = re.findall(r"<title>all \(([\d,]+) samples", flamegraph(exported(recording, "folded", filters)))
    assert int(total.replace(",", "")) / 1e6 == approx(report(recording, *filters)["total_seconds"], abs=1e-4)


def test_flamegraph_draws_users_text_as_text():
    picture = flamegraph(exported(hostile(), "folded"))
    titles = [title.text for title in ElementTree.fromstring(picture).iterfind(".//{*}title")]
    assert len(titles) == 3 and any("img src=x" in title for title in titles)


@pytest.fixture(scope="module")
def firefox_folder():
    """Node 24 and the reader, installed once into a cache outside the tree."""
    folder = conda_prefix("firefox-reader", "nodejs=24")
    if not (folder / "bin" / "profiler-cli").exists():
        execute(folder / "bin" / "npm", "install", "--global", "--prefix", folder, "--ignore-scripts",
                FIREFOX_READER, env={"PATH": f"{folder / 'bin'}:{os.environ['PATH']}"}, timeout=600)
    return folder


@pytest.fixture
def firefox(firefox_folder):
    """Runs the reader. Its daemon has a folder of its own, short enough for a socket's name.

    The reader gives its daemon half a second to start, so its tests are timed."""
    with tempfile.TemporaryDirectory() as sessions:
        env = {"PATH": f"{firefox_folder / 'bin'}:{os.environ['PATH']}", "PROFILER_CLI_SESSION_DIR": sessions,
               "PROFILER_CLI_NO_SYMBOLICATE": "1"}
        yield lambda *arguments: execute("profiler-cli", *arguments, env=env).stdout
        execute("profiler-cli", "stop", env=env, status=None)


@pytest.mark.timed
@each_case
def test_firefox(make, filters, firefox):
    recording = make()
    firefox("load", exported(recording, "firefox", filters))
    seconds = Counter()
    for thread in json.loads(firefox("thread", "list", "--json"))["threads"]:
        listing = firefox("thread", "functions", "--thread", thread["threadHandle"], "--include-idle",
                          "--limit", "0", "--json")
        for function in json.loads(listing)["functions"]:
            seconds[function["name"]] += function["selfSamples"] / 1e3
    assert +seconds == approx(own_seconds(recording, filters), rel=1e-5)


@pytest.mark.timed
def test_firefox_timeline(firefox):
    firefox("load", exported(solver(), "firefox"))
    assert json.loads(firefox("thread", "list", "--json"))["threads"][0]["cpuMs"] == approx(4000, rel=0.03)
    firefox("zoom", "push", "0.1,0.9")
    listing = firefox("thread", "functions", "--thread", "t-0")
    assert "setup" in listing and "smooth" not in listing


@pytest.mark.timed
def test_firefox_prints_users_text_as_text(firefox):
    firefox("load", exported(hostile(), "firefox"))
    output = firefox("profile", "info") + firefox("thread", "functions", "--thread", "t-0")
    assert "</script>" in output and is_harmless(output)
