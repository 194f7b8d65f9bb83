"""`--view loops`, and the instructions of `--view lines --function`."""

import platform
import re
import shutil

import pytest

from loops.verdicts import loops_of
from support.harness import MPICH, TESTS, build, folded, heddle, record, seconds_under, unavailable, whole_report
from support.marks import line_of

FAULTS = "loops/programs/faults.c"
ODD = "loops/programs/odd_code.c"


def faults(*flags):
    return build(FAULTS, "-fno-tree-vectorize", *flags, "-lm")


def test_a_loop_has_its_lines_time_and_mix():
    recording = record(faults(), "in_cache")
    loop = loops_of(recording)[0]
    assert (loop["function"], loop["line"], loop["depth"]) == ("update", line_of(FAULTS, "update loop"), 2)
    assert (loop["first_line"], loop["last_line"]) == (loop["line"], line_of(FAULTS, "update"))
    assert loop["seconds"] == pytest.approx(seconds_under(folded(recording), "update"), rel=0.1)
    assert (loop["vector_share"], loop["vector_bits"]) == (0, 0)
    mix = loop["instructions"]
    assert (mix["floating_point"], mix["memory"], mix["division"], mix["calls"]) == (2, 3, 0, 0)
    [outer] = [each for each in loops_of(recording) if each["function"] == "in_cache"]
    assert outer["nest_seconds"] == pytest.approx(outer["seconds"] + loop["seconds"], abs=1e-6)
    text = heddle("report", recording, "--view", "loops").stdout
    assert re.search(rf"% +0% +- .* update +faults.c:{loop['line']}-{loop['last_line']}\n", text), text


def test_the_maths_library_counts_for_the_loop_that_calls_it():
    recording = record(faults(), "sines")
    loop = loops_of(recording)[0]
    assert loop["line"] == line_of(FAULTS, "sines loop") and loop["called_seconds"] > loop["seconds"] / 2
    assert loop["seconds"] == pytest.approx(seconds_under(folded(recording), "sines"), rel=0.1)


def test_a_loop_of_the_standard_library_is_at_the_users_line():
    source = "loops/programs/vectors.cpp"
    loop = loops_of(record(build(source, cc="g++")))[0]
    assert loop["file"].endswith(source) and loop["line"] == line_of(source, "scale")


def test_stripped_code():
    recording = record(faults("-s"), "columns")
    loop = loops_of(recording)[0]
    assert (loop["file"], loop["first_line"], loop["stride_bytes"]) == (None, None, 8192) and loop["seconds"] > 0.4
    assert f"+0x{loop['address']:x}" in heddle("report", recording, "--view", "loops").stdout
    listed = whole_report(recording, "--view", "lines", "--function", loop["function"])["instructions"]
    assert loop["address"] in [each["address"] for each in listed]


def test_instructions_stand_beside_the_source_and_outlast_the_program():
    shutil.copy(faults(), "program")
    recording = record("./program", "dot")
    shutil.move("program", "gone")
    text = heddle("report", recording, "--view", "lines", "--function", "dot").stdout
    assert re.search(rf"\| \w+ .* faults.c:{line_of(FAULTS, 'dot')} +sum \+= a\[i\]", text) and "mul" in text, text
    listed = whole_report(recording, "--view", "lines", "--function", "dot")["instructions"]
    assert sum(each["seconds"] for each in listed) == pytest.approx(seconds_under(folded(recording), "dot"), rel=0.05)
    assert "instructions" not in whole_report(recording, "--view", "lines")


def test_no_source_leaves_the_instructions_out_too():
    recording = record(faults(), "dot", options=["--no-source"])
    assert whole_report(recording, "--view", "lines", "--function", "dot")["instructions"] == []
    assert loops_of(recording)[0]["function"] == "dot"


def test_filters_and_metrics():
    recording = record(*MPICH.launcher(1), faults(), "dot", ":", "-n", 1, faults(), "smooth")
    for rank, function in enumerate(["dot", "smooth"]):
        names = [loop["function"] for loop in loops_of(recording, "--ranks", rank)]
        assert names[0] == function and len({"dot", "smooth"} & set(names)) == 1
    assert loops_of(recording, "--metric", "cpu")[0]["seconds"] == pytest.approx(0.55, abs=0.1)
    assert "--view lines" in heddle("report", recording, "--view", "loops", "--metric", "idle", status=1).stderr


def test_a_rank_has_no_loop_whose_callee_alone_it_shares():
    recording = record(*MPICH.launcher(1), faults(), "sines", ":", "-n", 1, faults(), "cosines")
    names = [loop["function"] for loop in loops_of(recording, "--ranks", 1)]
    assert names[0] == "cosines" and "sines" not in names


def test_data_among_code_leaves_its_function_unjudged():
    if platform.machine() != "x86_64":
        unavailable("an x86-64 processor")
    recording = record(build(ODD), options=["--rate", 2000])
    data = whole_report(recording, "--view", "loops")
    assert {each["function"] for each in data["unjudged"]} == {"invalid_bytes", "swallowed_target", "swallowed_loop"}
    assert sorted(loop["function"] for loop in data["loops"] if loop["function"] != "main") == ["interpret", "two_entries"]
    [switch] = [loop for loop in data["loops"] if loop["function"] == "interpret"]
    assert switch["seconds"] == pytest.approx(seconds_under(folded(recording), "interpret"), rel=0.05)
    assert "Not judged: invalid_bytes" in heddle("report", recording, "--view", "loops").stdout


def test_a_recording_that_was_made_without_a_decoder_says_so():
    result = heddle("report", TESTS / "recording" / "formats" / "1.heddle", "--view", "loops", status=1)
    assert "no decoder" in result.stderr and "again" in result.stderr
