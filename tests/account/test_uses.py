"""The account of real jobs agrees with their thread time and with getrusage."""

import json
import sqlite3
from contextlib import closing

import pytest
from pytest import approx

from support.harness import HEDDLE, TESTS, build, execute, folded, heddle, report, seconds_under

USES = "account/programs/uses.c"
KEYS = ["computing", "kernel", "io", "mpi", "waiting", "runtime", "no_processor", "asleep"]
OLD_KERNEL = ("setarch", "--uname-2.6")
TIMER = {"HEDDLE_CLOCK": "timer"}
ROUTES = {"perf": ((), None), "timer": ((), TIMER), "old": (OLD_KERNEL, None), "old-timer": (OLD_KERNEL, TIMER)}


def run(seconds, *uses, route="perf", output="job.heddle"):
    """The first thread's user, kernel and wall time, by its own readings."""
    wrapper, env = ROUTES[route]
    printed = execute(*wrapper, HEDDLE, "run", "-q", "-o", output, build(USES), seconds, *uses, env=env).stdout
    before, after = ([float(word) for word in line.split()] for line in printed.splitlines())
    return [late - early for early, late in zip(before, after)]


def account(*filters):
    data = report("job.heddle", *filters)
    assert list(data["time"]) == KEYS
    assert sum(seconds or 0 for seconds in data["time"].values()) == approx(data["total_seconds"], rel=0.001)
    return data["time"]


@pytest.mark.parametrize("route, uses", [
    pytest.param(route, uses, id="-".join([route, *uses]), marks=[pytest.mark.long])
    for route in ROUTES for uses in [("compute",), ("calls", "faults")]])
@pytest.mark.timed
def test_kernel_and_processor_time_agree_with_getrusage(route, uses):
    user, kernel, wall = run(1 / len(uses), *uses, route=route)
    time = account()
    assert sum(seconds or 0 for seconds in time.values()) == approx(wall, rel=0.01)
    assert time["kernel"] / wall == approx(kernel / wall, abs=0.03)
    assert (time["computing"] + time["kernel"]) / wall == approx((user + kernel) / wall, abs=0.03)


@pytest.mark.long
@pytest.mark.timed
@pytest.mark.parametrize("route", ["perf", "timer"])
def test_kernel_time_is_charged_to_the_code_that_entered_the_kernel(route):
    run(0.5, "calls", "faults", route=route)
    paths = folded("job.heddle", "--metric", "kernel")
    assert seconds_under(paths, "call_kernel") + seconds_under(paths, "touch_pages") > 0.9 * sum(paths.values())
    assert seconds_under(paths, "touch_pages") > 0.2


@pytest.mark.long
@pytest.mark.timed
def test_a_period_has_its_own_account():
    run(0.4, "faults", "sleep")
    early, late = account("--to", "0.3"), account("--from", "0.55")
    assert early["kernel"] > 0.1 and early["asleep"] < 0.03
    assert late["asleep"] > 0.2 and late["kernel"] < 0.03


def test_threads_on_one_processor_lack_it_half_of_the_time():
    run(0.15, "share")
    time = account()
    assert time["computing"] + time["kernel"] == approx(0.3, abs=0.03)
    assert time["no_processor"] > 0.1


@pytest.mark.timed
def test_kernel_time_is_a_metric_like_any_other():
    run(0.15, "faults")
    run(0.01, "sleep", output="old.heddle")
    time = account()
    paths = folded("job.heddle", "--metric", "kernel")
    in_kernel = sum(paths.values())
    # The account gives all of the program's last write to I/O, the kernel's part too.
    assert 0.02 < time["kernel"] and -0.001 < in_kernel - time["kernel"] < time["io"] + 0.001
    for view in ["summary", "tree", "callers", "flat", "lines", "ranks", "timeline", "idle"]:
        assert heddle("report", "job.heddle", "--metric", "kernel", "--view", view).stdout
    assert report("job.heddle", "--metric", "kernel", "--ranks", "0")["total_seconds"] == approx(in_kernel, abs=0.001)
    for format in ["pprof", "firefox", "html"]:
        heddle("export", "job.heddle", "--metric", "kernel", "--format", format, "-o", format)
    changes = json.loads(heddle("diff", "old.heddle", "job.heddle", "--metric", "kernel", "--json").stdout)["changes"]
    assert changes[0].get("parts", changes)[0]["function"] in ("touch_pages", "munmap")
    with closing(sqlite3.connect("job.heddle")) as database:
        [(nanoseconds,)] = database.execute("SELECT total(amount) FROM heddle_amounts WHERE metric = 'kernel'")
        [row] = database.execute(f"SELECT {', '.join(KEYS)} FROM heddle_time")
    assert nanoseconds / 1e9 == approx(time["kernel"], abs=0.001)
    assert list(row) == approx([time[key] or 0 for key in KEYS], abs=0.001)


def test_format_1_shows_only_what_it_measured():
    old = TESTS / "recording" / "formats" / "1.heddle"
    for filters in [(), ("--ranks", "0")]:
        data = report(old, *filters)
        assert data["time"]["kernel"] is None and data["time"]["io"] is None
        assert sum(seconds or 0 for seconds in data["time"].values()) == approx(data["total_seconds"], rel=0.001)
    assert "has no kernel time" in heddle("report", old, "--metric", "kernel", status=2).stderr
