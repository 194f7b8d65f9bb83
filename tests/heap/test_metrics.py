"""The heap's metrics are exact, and every view and export shows them in their own unit."""

import gzip
import json

import pytest

from support.harness import TESTS, build, heddle, record, report
from support.marks import line_of


@pytest.fixture(scope="module")
def recording(tmp_path_factory):
    return record(build("heap/programs/profile.c", "-w", "-fopenmp", "-fno-optimize-sibling-calls"),
                  options=["--check", "mem"], output=tmp_path_factory.mktemp("heap") / "job.heddle")


def under(recording, metric, names, *filters):
    text = heddle("export", recording, "--format", "folded", "--metric", metric, *filters).stdout
    pairs = [line.rsplit(" ", 1) for line in text.splitlines()]
    return [sum(int(value) for path, value in pairs if {name, "wrapped"} <= {*path.split(";")})
            for name in names.split()]


def test_amounts_by_logical_path(recording):
    names = "lasting early at_peak soon late first_team second_team"
    assert under(recording, "allocations", names) == [1, 1, 1, 1000, 1000, 30, 60]
    assert under(recording, "allocated", names) == [1000000, 2000000, 3000000, 10000, 10000, 30, 60]
    assert under(recording, "heap", names) == [1000000, 0, 3000000, 0, 0, 0, 0]
    assert under(recording, "heap", names, "--ranks", "0") == under(recording, "heap", names)


@pytest.mark.parametrize("view", ["summary", "tree", "callers", "flat", "lines", "ranks"])
def test_views(recording, view):
    text = heddle("report", recording, "--view", view, "--metric", "heap").stdout
    assert text.count("4.00 MB") > 1
    data = report(recording, "--view", view, "--metric", "heap")
    assert data["total_bytes"] == data["heap"]["peak_bytes"] >= 4000000
    assert "seconds" not in json.dumps([data.get(key) for key in ("tree", "callers", "flat", "lines", "spread")])


def test_lines(recording):
    lines = report(recording, "--view", "lines", "--metric", "heap")["lines"]
    assert [line["bytes"] for line in lines if line["file"].endswith("profile.c")
            and line["line"] == line_of("heap/programs/profile.c", "at_peak")] == [3000000]


@pytest.mark.parametrize("view", ["idle", "timeline"])
def test_views_of_time_ignore_the_metric(recording, view):
    assert report(recording, "--view", view, "--metric", "heap")[view] == report(recording, "--view", view)[view]


def test_exports_and_diff(recording, tmp_path):
    def export(form):
        heddle("export", recording, "--format", form, "--metric", "allocated", "-o", tmp_path / form)
        return (tmp_path / form).read_bytes()

    total = report(recording)["heap"]["allocated_bytes"]
    samples = json.loads(export("firefox"))["threads"][0]["samples"]
    assert (samples["weightType"], sum(samples["weight"])) == ("bytes", total)
    profile = gzip.decompress(export("pprof"))
    assert b"bytes" in profile and b"nanoseconds" not in profile
    assert b'"allocated memory"' in export("html")
    changes = json.loads(heddle("diff", recording, recording, "--metric", "allocations", "--json").stdout)["changes"]
    assert max(change["new_count"] for change in changes) == 1000


@pytest.mark.parametrize("filters, words", [
    (["--metric", "gpu"], "has no GPU time"), (["--metric", "heap", "--to", "1ms"], "whole run")])
def test_what_was_not_measured_is_refused(recording, filters, words):
    assert words in heddle("report", recording, *filters, status=2).stderr


def test_an_older_recording_has_no_heap():
    result = heddle("report", TESTS / "recording/formats/1.heddle", "--metric", "heap", status=2)
    assert "--check mem" in result.stderr
