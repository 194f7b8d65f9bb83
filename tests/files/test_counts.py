"""Calls and bytes are exact: by file, as strace has them, and by call path."""

import os
import sqlite3
import sys
from pathlib import Path

import pytest

from files.tracing import assert_agrees_with_strace, files_of
from support.harness import TESTS, build, each_mpi, heddle, record, report
from support.marks import line_of

FILES = "files/programs/files.c"


def bytes_by_path(metric, *filters):
    lines = heddle("export", "job.heddle", "--format", "folded", "--metric", metric, *filters).stdout.splitlines()
    return {tuple(path.split(";")): int(amount) for path, amount in (line.rsplit(" ", 1) for line in lines)}


def bytes_under(paths, *names):
    return sum(amount for path, amount in paths.items() if set(names) <= set(path))


@pytest.mark.parametrize("flags", [(), ("-D_FORTIFY_SOURCE=2", "-D_FILE_OFFSET_BITS=64")], ids=["plain", "fortified"])
@pytest.mark.parametrize("scenario", ["posix", "stdio", "tail_call"])
def test_c_agrees_with_strace(scenario, flags):
    assert_agrees_with_strace(build(FILES, *flags), scenario)


def test_cxx_agrees_with_strace():
    assert assert_agrees_with_strace(build("files/programs/streams.cpp", cc="g++"))["data.log"]["writes"] == 1


def test_fortran_agrees_with_strace():
    files = assert_agrees_with_strace(build("files/programs/units.f90", cc="gfortran"))
    assert files["data.open"]["bytes_written"] == Path("data.open").stat().st_size > 0


def test_python_agrees_with_strace():
    assert_agrees_with_strace(sys.executable, "-S", TESTS / "files/programs/files.py")


@each_mpi
def test_mpi_io_counts_once_and_mpis_own_files_do_not(mpi):
    record(*mpi.launcher(2), mpi.build("files/programs/shared_file.c"))
    files = files_of()
    assert list(files) == ["data.bin"]
    row = files["data.bin"]
    assert (row["ranks"], row["bytes_written"], row["bytes_read"], row["syncs"]) == ("0-1", 48000, 16000, 2)
    assert bytes_under(bytes_by_path("written"), "main", "MPI_File_write_at") == 16000
    own = files_of("job.heddle", "--ranks", "1")["data.bin"]
    assert (own["ranks"], own["bytes_read"]) == ("1", 8000)


def test_each_call_path_has_its_own_bytes():
    record(build(FILES), "paths")
    paths = bytes_by_path("written")
    assert [bytes_under(paths, name, "put", "write") for name in ("from_left", "from_right", "from_thread", "late")] == [
        10_000, 1_000_000, 9_000, 101_000]
    calls = report("job.heddle", "--view", "io")["io_calls"]
    [threads] = [call for call in calls if any(frame["function"] == "from_thread" for frame in call["stack"])]
    assert (threads["count"], threads["sizes"]) == (3000, [{"at_least": 0, "count": 3000}])
    assert threads["stack"][1]["line"] == line_of(FILES, "put")
    query = sqlite3.connect("job.heddle").execute
    assert query("SELECT writes, bytes_written FROM heddle_io").fetchall() == [(5000, 1_019_000)]
    assert query("SELECT sum(count) FROM heddle_io_calls WHERE operation = 'write'").fetchone() == (5000,)
    assert query("SELECT sum(amount) FROM heddle_amounts WHERE metric = 'written'").fetchone() == (1_019_000,)
    assert "I/O: 0 B read and 1.02 MB written in" in heddle("report", "job.heddle").stdout


def test_bytes_that_no_wrapper_saw_are_shown():
    record(build(FILES), "unwrapped")
    files = files_of()
    assert files["data.bin"]["bytes_written"] == 1000
    assert files["[not seen]"]["bytes_written"] == 1 << 20
    assert 1 << 20 <= files["[not seen]"]["bytes_read"] < (1 << 20) + 65536
    assert sum(bytes_by_path("written").values()) == 1000 + (1 << 20)


def test_asynchronous_requests_count_as_they_complete():
    record(build(FILES), "asynchronous")
    row = files_of()["data.bin"]
    assert (row["writes"], row["bytes_written"], row["reads"], row["bytes_read"]) == (1, 5000, 1, 5000)


def test_a_family_has_one_row_that_keeps_the_numbers_it_shares():
    record(build(FILES), "names", "run7.out.0", "run7.out.1", "run7.out.12", "alone.5")
    rows = [line.split() for line in heddle("report", "job.heddle", "--view", "io").stdout.splitlines()]
    by_name = {Path(row[-1]).name: row for row in rows if row and row[-1].startswith("/")}
    assert sorted(by_name) == ["alone.5", "run7.out.N"]
    assert by_name["run7.out.N"][-2] == "3"
    assert files_of()["run7.out.12"]["family"] == f"{Path.cwd()}/run7.out.N"


def test_a_file_has_the_type_of_its_file_system():
    path = Path(os.environ["HEDDLE_LIVE_DIR"]) / "data"
    record(build(FILES), "names", path)
    assert files_of()[str(path)]["file_system"] == "tmpfs"


@each_mpi
def test_writes_in_callbacks_and_destructors_count(mpi):
    library = build("files/programs/last_words.c", "-DAS_LIBRARY", "-shared", "-fPIC", name="liblast.so")
    record(*mpi.launcher(1), mpi.build("files/programs/last_words.c", "-Wl,--no-as-needed", library))
    assert {name: row["bytes_written"] for name, row in files_of().items()} == {
        "callback.out": 100_000, "destructor.out": 100_000}


def test_resolving_a_name_and_changing_its_mode_are_metadata():
    record(build("files/programs/chores.c"), "resolves")
    assert files_of()["data"]["metadata"] == 101


@pytest.mark.timed
@pytest.mark.parametrize("scenario, cure", [("removes", "Use fewer files"), ("rereads", "Open the file once")])
def test_the_cure_fits_the_call(scenario, cure):
    [finding] = report(record(build("files/programs/chores.c"), scenario))["findings"]
    assert finding["cause"] == "metadata" and finding["cure"].startswith(cure)


def test_a_run_without_writes_can_be_compared():
    old, new = record(build(FILES), "paths"), record("true", output="new.heddle")
    assert "1.02 MB" in heddle("diff", old, new, "--metric", "written").stdout


def test_the_spread_of_a_metric_has_its_unit():
    recording = record(sys.executable, "-c", "import time; block = b'x' * 200_000_000; time.sleep(0.2)")
    [rank] = report(recording, "--view", "ranks", "--metric", "resident")["spread"]["ranks"]
    assert sum(rank["bytes"].values()) > 1e8
    assert " ms " not in heddle("report", recording, "--view", "ranks", "--metric", "resident").stdout
