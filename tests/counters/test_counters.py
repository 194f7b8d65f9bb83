"""`heddle run --counters`, with software events. tests/platforms has cycles, on an emulated machine."""

import gzip
import json
import os
import re
from pathlib import Path

import pytest

from support.harness import HEDDLE, build, each_mpi, execute, folded, heddle, need, record, seconds_under, whole_report

FAULTS = "counters/programs/faults.c"


def counted(*command, counters="page-faults", **options):
    return record(*command, options=["--counters", counters], **options)


def totals(recording, *filters):
    return {each["name"]: each.get("count", each.get("seconds")) for each in whole_report(recording, *filters)["counters"]}


def perf_stat(*command):
    said = execute(need("perf", "linux-perf"), "stat", "-x,", "-e", "page-faults:u", *command).stderr
    return int(re.search(r"^(\d+),", said, re.MULTILINE)[1])


def refusal(*options, prefix=()):
    result = execute(*prefix, HEDDLE, "run", *options, "touch", "ran", status=125)
    assert os.listdir() == []
    return result.stderr


@pytest.mark.parametrize("threads", [0, 200], ids=["one thread", "brief threads"])
def test_the_total_is_that_of_perf_stat(threads):
    program = build(FAULTS)
    assert totals(counted(program, threads))["page-faults"] == pytest.approx(perf_stat(program, threads), rel=0.02)


def test_events_go_to_the_code_that_had_them_and_not_to_that_which_took_the_time():
    recording = counted(build(FAULTS))
    paths = folded(recording, "--metric", "page-faults")
    large, small = seconds_under(paths, "main", "large", "touch"), seconds_under(paths, "main", "small", "touch")
    assert large / (large + small) == pytest.approx(0.75, abs=0.1) and large + small > 0.9 * sum(paths.values())
    assert seconds_under(paths, "work") < 0.03 * sum(paths.values())  # It has a fault of its own, in the vDSO.
    line = whole_report(recording, "--view", "lines", "--metric", "page-faults", "--function", "touch")["lines"]
    assert "memory[i * page] = 1" in max(line, key=lambda each: each["self_count"])["text"]
    rows = whole_report(recording, "--view", "counters")["counted_functions"]
    assert max(rows, key=lambda row: row["counts"]["page-faults"])["function"] == "touch"


def test_brief_threads_have_places_too():
    paths = folded(counted(build(FAULTS), 400), "--metric", "page-faults")
    assert seconds_under(paths, "touch") > 0.75 * sum(paths.values())


def test_two_clocks_do_not_hide_each_others_signals():
    recording = counted(build("loops/programs/faults.c", "-lm"), "smooth", counters="task-clock,cpu-clock")
    placed = [seconds_under(folded(recording, "--metric", name), "smooth") for name in ("task-clock", "cpu-clock")]
    assert min(placed) > 0.8 * max(placed) > 0.25


def test_every_view_and_export_takes_a_counter():
    recording = counted(build(FAULTS), counters="Page-Faults, major-faults task-clock,faults")
    assert list(totals(recording)) == ["page-faults", "major-faults", "task-clock"]
    assert re.search(r"Counters: [\d,]+ page-faults, [\d,]+ major-faults, .*s task-clock", heddle("report", recording).stdout)
    for view in "tree", "callers", "flat", "lines", "counters":
        assert "touch" in heddle("report", recording, "--view", view, "--metric", "page-faults").stdout
    for form in "pprof", "firefox", "html":
        heddle("export", recording, "--format", form, "--metric", "page-faults", "-o", form)
    assert b"page-faults" in gzip.decompress(Path("pprof").read_bytes())
    assert "page-faults" in heddle("diff", recording, recording, "--metric", "page-faults").stdout


def test_a_clocks_time_in_the_kernel_is_not_given_to_the_code_after_it():
    recording = counted(build(FAULTS), counters="task-clock")
    assert seconds_under(folded(recording, "--metric", "task-clock"), "work") < 0.5


@each_mpi
def test_each_rank_has_its_own(mpi):
    recording = counted(*mpi.launcher(1), build(FAULTS), ":", "-n", 1, "true")
    assert totals(recording, "--ranks", 0)["page-faults"] == pytest.approx(200000, rel=0.02)
    assert totals(recording, "--ranks", 1)["page-faults"] < 2000


def test_children_are_counted():
    recording = counted("sh", "-c", f"{build(FAULTS)} & {build(FAULTS)}; wait")
    assert totals(recording)["page-faults"] == pytest.approx(400000, rel=0.02)


def test_libpfm_knows_other_names():
    if "HEDDLE_PFM" in json.loads(heddle("info", "--json").stdout)["built_without"]:
        pytest.skip("needs libpfm4, from libpfm4-dev")
    recording = counted(build(FAULTS), counters="perf::PERF_COUNT_SW_PAGE_FAULTS")
    assert totals(recording)["perf::perf_count_sw_page_faults"] == pytest.approx(200000, rel=0.02)


def test_info_lists_only_what_works():
    listed = json.loads(heddle("info", "--json").stdout)["counters"]
    assert "page-faults" in listed["software"] and "page-faults" in heddle("info").stdout
    names = listed["software"] + listed["hardware"][:2]
    assert list(totals(counted("true", counters=",".join(names)))) == names


def test_an_absent_counter_is_refused():
    if "cycles" in json.loads(heddle("info", "--json").stdout)["counters"]["hardware"]:
        assert totals(counted(build(FAULTS), counters="cycles"))["cycles"] > 10**8
    else:
        assert "no hardware counters" in refusal("--counters", "page-faults,cycles")


@pytest.mark.parametrize("options, words", [
    (["--counters", "cahce-misses"], "nearest are cache-misses"), (["--counters", "a\x1b[2J"], "a\\x1b[2j"),
    (["--counters", "cpu/../../"], "no counter named"), (["--counters", "x" * 64], "63 characters"),
    (["--counters", " , "], "names no counter"), (["--counters", "page-faults", "--rate", "0"], "needs samples"),
    (["--counters", ",".join("page-faults:" + "u" * length for length in range(1, 14))], "more than 12")])
def test_bad_lists_are_refused_before_the_program_starts(options, words):
    assert words in refusal(*options)


def test_a_denied_counter_is_refused_with_what_to_ask_for():
    denying = [need("strace", "strace"), "-qq", "-o", "/dev/null", "-E", "ASAN_OPTIONS=detect_leaks=0",
               "-e", "trace=perf_event_open", "-e", "inject=perf_event_open:error=EACCES"]
    level = int(Path("/proc/sys/kernel/perf_event_paranoid").read_text())
    assert ("perf_event_paranoid=1" if level > 1 else "seccomp") in refusal("--counters", "cs", prefix=denying)
    assert ("perf_event_paranoid=2" if level > 2 else "seccomp") in refusal("--counters", "faults", prefix=denying)


def test_a_recording_without_counters_says_how_to_get_them():
    recording = record("true")
    assert "counters" not in whole_report(recording)
    assert "--counters" in heddle("report", recording, "--view", "counters", status=1).stderr
