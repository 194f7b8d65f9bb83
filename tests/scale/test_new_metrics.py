"""Metrics are data: one that heddle has never heard of reaches every view and export."""

import gzip
import json
import re
import shutil
import sqlite3
from contextlib import closing

import pytest

from scale.unmerged import emulate, merged_on_threads
from support.harness import TESTS, heddle, report

RANKS, THREADS = 6, 2
PACKETS = THREADS * (1 + 3 + 5)
MISSES = RANKS * THREADS * 60_000_000


@pytest.fixture(scope="module")
def recording(tmp_path_factory):
    folder = tmp_path_factory.mktemp("counters")
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        emulate(RANKS, "--threads", THREADS, "--counters")
        assert merged_on_threads(3) == merged_on_threads(1)
    return folder / "copy" / "job.heddle"


def lines_of(recording, metric, *filters):
    text = heddle("export", recording, "--format", "folded", "--metric", metric, *filters).stdout
    return {path: int(value) for path, value in (line.rsplit(" ", 1) for line in text.splitlines())}


@pytest.mark.parametrize("metric, total", [("packets", PACKETS), ("cache-misses", MISSES)])
def test_every_view_and_export(recording, metric, total):
    total = pytest.approx(total, rel=1e-5)
    for view in ("tree", "flat"):
        data = report(recording, "--view", view, "--metric", metric)
        assert data["total_count"] == total and sum(row["self_count"] for row in data[view]) == total
    for view in ("summary", "callers", "lines", "ranks"):
        assert metric.replace("-", " ") in heddle("report", recording, "--view", view, "--metric", metric).stdout
    assert heddle("diff", recording, recording, "--metric", metric).stdout
    assert sum(lines_of(recording, metric).values()) == total

    for format in ("firefox", "pprof", "html"):
        heddle("export", recording, "--format", format, "--metric", metric, "-o", format)
    with open("firefox") as firefox, gzip.open("pprof") as pprof, open("html") as page:
        assert sum(sum(thread["samples"]["weight"]) for thread in json.load(firefox)["threads"]) == total
        assert metric.encode() in pprof.read() and metric in page.read()
    with closing(sqlite3.connect(recording)) as database:
        assert database.execute("SELECT sum(amount) FROM heddle_amounts WHERE metric = ?", [metric]).fetchone() == (total,)


@pytest.mark.parametrize("filters", [[], ["--ranks", "2"], ["--physical"]])
def test_a_sampled_metric_follows_the_time_that_it_came_with(recording, filters):
    misses, microseconds = (lines_of(recording, metric, *filters) for metric in ("cache-misses", "time"))
    misses.pop("brief", None)
    assert misses == pytest.approx(microseconds, rel=1e-4)


def test_a_sampled_metric_has_a_time_axis(recording):
    whole, early, late = (lines_of(recording, "cache-misses", *period) for period in ([], ["--to", "20s"], ["--from", "20s"]))
    assert sum(early.values()) == pytest.approx(MISSES / 3, rel=0.01)
    assert {path: early.get(path, 0) + late.get(path, 0) for path in whole} == pytest.approx(whole, abs=RANKS * THREADS)


def test_each_rank_has_its_own_values(recording):
    assert lines_of(recording, "packets", "--ranks", "2-3") == {"brief": 3 * THREADS}
    assert lines_of(recording, "packets", "--ranks", "2") == {}
    assert lines_of(recording, "cache-misses", "--ranks", "3")["brief"] == 7 * THREADS
    assert "whole run" in heddle("report", recording, "--metric", "packets", "--to", "1s", status=2).stderr
    assert "|cache-misses|packets" in heddle("report", recording, "--metric", "cycles", status=2).stderr


@pytest.mark.parametrize("change", ["UPDATE metrics SET unit = 3", "UPDATE metrics SET words = char(27)",
                                    "UPDATE metrics SET id = 9 WHERE id = 4", "UPDATE amounts SET metric = 9 WHERE metric = 4",
                                    "UPDATE amounts SET path = path + 1000000"])
def test_metrics_that_make_no_sense(recording, change):
    with closing(sqlite3.connect(shutil.copy(recording, "changed.heddle"))) as database:
        database.executescript(f"DELETE FROM checksums; {change}; VACUUM")
    assert "damaged" in heddle("report", "changed.heddle", "--metric", "packets", status=1).stderr


def test_a_line_of_the_list_gives_a_choice_and_its_help(recording):
    listed = re.findall(r"^\w+", (TESTS.parent / "src/core/metrics/metrics.txt").read_text(), re.MULTILINE)
    names = [name.replace("_", "-") for name in listed]
    assert "|".join(names) in heddle("report", recording, "--metric", "cycles", status=2).stderr
    for command in ("report", "export", "diff"):
        assert re.findall(r"^  ([a-z-]+)  +\w", heddle(command, "--help").stdout.split("Metrics", 1)[1], re.MULTILINE) == names
