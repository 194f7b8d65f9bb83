"""What can be checked of the exports without their readers."""

import gzip
import json
from pathlib import Path

import pytest
from pytest import approx

from report.known import Known, Spell, on_terminal, solver
from support.harness import heddle


def test_firefox_weights_add_up_by_thread():
    profile = json.loads(heddle("export", solver(), "--format", "firefox", "--to", "2.5").stdout)
    assert [sum(thread["samples"]["weight"]) for thread in profile["threads"]] == approx([2500, 2500])


def firefox_samples(thread):
    """Triples of a path, a time in milliseconds and a weight."""
    def path(stack):
        if stack is None:
            return ()
        function = thread["frameTable"]["func"][thread["stackTable"]["frame"][stack]]
        return (*path(thread["stackTable"]["prefix"][stack]), thread["stringArray"][thread["funcTable"]["name"][function]])
    samples = thread["samples"]
    return list(zip(map(path, samples["stack"]), samples["time"], samples["weight"]))


def test_firefox_invents_no_moment():
    recording = Known().process(0, [Spell("main brief", 0.002), Spell("main long", 1), Spell("main short", 0.003)]).write()
    [thread] = json.loads(heddle("export", recording, "--format", "firefox").stdout)["threads"]
    assert firefox_samples(thread) == [
        *[(("main", "long"), 100 * bin, approx(100)) for bin in range(10)],
        (("[moment unknown]", "main", "brief"), 1005, 2), (("[moment unknown]", "main", "short"), 1005, 3)]


def test_firefox_refuses_what_its_reader_cannot_show():
    large = Known().process(0, [Spell("main", 1)], copies=1025).write("large")
    assert "--ranks" in heddle("export", large, "--format", "firefox", "-o", "out", status=1).stderr
    assert "nothing was measured" in heddle("export", Known().write(), "--format", "firefox", status=1).stderr
    assert not Path("out").exists()
    heddle("export", large, "--format", "firefox", "--ranks", "0-7")


def test_pprof_is_gzipped_and_kept_off_a_terminal():
    heddle("export", solver(), "--format", "pprof", "-o", "out")
    assert b"smooth" in gzip.decompress(Path("out").read_bytes())
    assert "-o FILE" in on_terminal("export", "solver.heddle", "--format", "pprof", status=2)


@pytest.mark.parametrize("name", ["folded", "pprof", "firefox", "html"])
def test_a_full_disk_is_an_error(name):
    result = heddle("export", solver(), "--format", name, "-o", "/dev/full", status=1)
    assert "No space left" in result.stderr


@pytest.mark.long
@pytest.mark.parametrize("name", ["pprof", "firefox", "html"])
def test_a_path_100000_deep(name):
    recording = Known().process(0, [Spell(["even", "odd"] * 50000, 1)]).write()
    heddle("export", recording, "--format", name, "-o", "out")
    assert 0 < Path("out").stat().st_size < 5e6
