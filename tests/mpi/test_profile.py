"""Counts, bytes and sites, on every MPI and in every language."""

import re
import shutil
import sqlite3
from collections import Counter
from pathlib import Path

import pytest

from mpi.checks import calls_at, each_abi, line_of, run, run_ring, totals
from support.harness import (MPICH, OPEN_MPI, TESTS, each_mpi, execute, folded, heddle, record,
                             report, seconds_under)

RING = {"send": ("MPI_Isend", 20, 160), "recv": ("MPI_Recv", 20, 160), "wait": ("MPI_Wait", 20, 0),
        "reduce": ("MPI_Allreduce", 2, 8)}
RING_COUNTS = {"MPI_Init": 2, "MPI_Comm_rank": 2, "MPI_Comm_size": 2, "MPI_Finalize": 2,
               **{function: count for function, count, _ in RING.values()}}
FORTRAN_COUNTS = {**RING_COUNTS, "MPI_Wtime": 4, **{f"MPI_{name}": 2 for name in (
    "Get_address", "Type_create_hindexed", "Type_commit", "Bcast", "Type_free", "Gatherv",
    "Comm_get_attr", "Comm_get_name")}}


def check_ring(data, source):
    for mark, expected in RING.items():
        assert calls_at(data, source, line_of(source, mark)) == [expected]


def check_fortran(mpi, binding):
    program = mpi.build("mpi/programs/ring.F90", f"-D{binding}", "-fallow-argument-mismatch", "-w",
                        wrapper="mpifort")
    data = report(run_ring(mpi, program)[0])
    check_ring(data, "ring.F90")
    assert totals(data) == FORTRAN_COUNTS
    assert calls_at(data, "ring.F90", line_of("ring.F90", "bottom")) == [("MPI_Bcast", 2, 8)]
    assert calls_at(data, "ring.F90", line_of("ring.F90", "attribute")) == [
        ("MPI_Comm_get_attr", 2, 0)]


def check_bytes_and_peers(mpi):
    recording = record(*mpi.launcher(3), mpi.build("mpi/programs/traffic.c"))
    data = report(recording, "--view", "mpi")
    has_mpi_4 = "openmpi" not in mpi.name
    lines = (TESTS / "mpi/programs/traffic.c").read_text().splitlines()
    truths = [(number + 2, re.search(r"// @(4?) (\w+) (\d+) (\d+)", line))
              for number, line in enumerate(lines) if "// @" in line]
    assert len(truths) > 20
    for line, truth in truths:
        if has_mpi_4 or not truth[1]:
            assert calls_at(data, "traffic.c", line) == [(truth[2], int(truth[3]), int(truth[4]))]
    assert all(call["site"]["file"].endswith("traffic.c") for call in data["mpi"]["calls"])

    around_ring = 96 + 320 + 24 + 32 + 160
    expected = Counter({(0, 1): around_ring, (1, 2): around_ring, (2, 0): around_ring,
                        (0, 2): 100 + 11, (2, 1): 16, (1, 0): 24, (0, 0): 64 * has_mpi_4})
    assert {(pair["source"], pair["dest"]): pair["bytes"]
            for pair in data["mpi"]["matrix"]} == +expected
    return data


@each_abi
def test_bytes_and_peers_of_every_kind_of_call(mpi):
    data = check_bytes_and_peers(mpi)
    implementation = "Open MPI" if "openmpi" in mpi.name else "MPICH"
    version = execute(mpi.launcher(1)[0], "--version").stdout
    assert data["mpi"]["implementation"] == implementation and data["mpi"]["version"] in version
    assert data["mpi"]["abi"] == re.match("mpich|openmpi|standard", mpi.name)[0]


@each_mpi
@pytest.mark.parametrize("binding", ["MPIF", "MODULE", "F08"])
def test_fortran(mpi, binding):
    check_fortran(mpi, binding)


@each_mpi
@pytest.mark.parametrize("level", ["-O0", "-O2"])
def test_cxx_bindings(mpi, level):
    program = mpi.build("mpi/programs/ring.cpp", level, "-w", wrapper="mpicxx")
    check_ring(report(run_ring(mpi, program)[0]), "ring.cpp")


def check_mpi4py(mpi, python):
    Path("mpi4py").mkdir()  # the user's own folder, and not the package
    script = shutil.copy(TESTS / "mpi/programs/ring.py", "mpi4py/\u00fc\u4e2d ring.py")
    recording, _ = run_ring(mpi, python, Path(script).resolve())
    data = report(recording)
    for call in data["mpi"]["calls"]:
        call["function"] = call["function"].removesuffix("_c")  # mpi4py 4 uses the large counts
    for mark, call in RING.items():
        assert call in calls_at(data, script, line_of("ring.py", mark))
    assert calls_at(data, script, line_of("ring.py", "callback")) == [("MPI_Comm_get_name", 2, 0)]
    start, = (call["site"] for call in data["mpi"]["calls"] if call["function"] == "MPI_Init_thread")
    assert (start["function"], start["line"]) == ("<module>", line_of("ring.py", "import"))
    assert any(path[-1].startswith("MPI_Allreduce") and path[-2] == "add_up" for path in folded(recording))


def test_mpi4py():
    if execute("/usr/bin/python3", "-c", "import mpi4py", status=None).returncode:
        pytest.skip("needs mpi4py, from python3-mpi4py")
    check_mpi4py(OPEN_MPI, "/usr/bin/python3")


def test_views_and_filters():
    recording, _ = run_ring(OPEN_MPI, OPEN_MPI.build("mpi/programs/ring.c"))
    data = report(recording)
    check_ring(data, "ring.c")
    assert totals(data) == RING_COUNTS
    send, = (call for call in data["mpi"]["calls"] if call["function"] == "MPI_Isend")
    assert (send["ranks"], send["site"]["function"]) == ("0-1", "main")
    assert send["sizes"] == [{"at_least": 8, "count": 20}]

    one = report(recording, "--view", "mpi", "--ranks", "1")
    assert totals(one) == {function: count // 2 for function, count in RING_COUNTS.items()}
    assert one["mpi"]["matrix"] == [{"source": 1, "dest": 0, "messages": 10, "bytes": 80}]

    text = heddle("report", recording, "--view", "mpi").stdout
    assert re.search(rf"20 +160 B +MPI_Isend +main +ring.c:{line_of('ring.c', 'send')} +0-1", text)
    assert re.search(r"MPI_Isend +8 to <16 B +20 +100%", text)
    assert re.search(r"\n +0 +- +80 B\n +1 +80 B +-\n", text)
    assert "MPI (Open MPI" in heddle("report", recording).stdout


def test_a_program_without_mpi():
    recording = record("true")
    assert report(recording, "--view", "mpi")["mpi"] is None
    assert "No MPI calls" in heddle("report", recording, "--view", "mpi").stdout
    assert "--log" in heddle("report", recording, "--view", "log").stdout


@pytest.mark.timed
@each_mpi
def test_a_long_wait_among_short_calls_is_timed_and_folded(mpi):
    recording = record(*mpi.launcher(2), mpi.build("mpi/programs/jobs.c"), "late")
    data = report(recording, "--ranks", "1")
    barrier, = (call for call in data["mpi"]["calls"] if call["function"] == "MPI_Barrier")
    assert barrier["count"] == 20001 and 0.1 < barrier["seconds"] < data["wall_seconds"]

    logical = folded(recording, "--ranks", "1")
    waiting = seconds_under(logical, "main", "wait_for_late_rank", "MPI_Barrier")
    assert waiting == pytest.approx(barrier["seconds"], rel=0.25)
    assert {path[path.index("MPI_Barrier") + 1:] for path in logical if "MPI_Barrier" in path} <= {
        (), ("[heddle]",)}
    physical = folded(recording, "--ranks", "1", "--physical")
    assert any(path[:-2].count("wait_for_late_rank") for path in physical)


@each_mpi
def test_a_call_that_never_returns_has_the_time_of_its_samples(mpi):
    recording, _ = run(*mpi.launcher(2), mpi.build("mpi/programs/jobs.c"), "stranded", status=None)
    data = report(recording, "--ranks", "0")
    receive, = (call for call in data["mpi"]["calls"] if call["function"] == "MPI_Recv")
    assert (receive["count"], receive["sampled"]) == (1, 1)
    assert 0.1 < receive["seconds"] < data["wall_seconds"]


@pytest.mark.parametrize("flag", ["-Wl,-z,lazy", "-fno-plt", "-Wl,-z,ibtplt"])
def test_a_tail_call_keeps_its_line_and_its_frame(flag):
    program = MPICH.build("mpi/programs/jobs.c", flag)
    code = execute("objdump", "--disassemble=meet", program).stdout
    assert re.search(r"jmp .*<MPI_Barrier", code)
    recording = record(*MPICH.launcher(2), program, "tail")
    data = report(recording)
    for mark in "tail", "tiny":
        assert calls_at(data, "jobs.c", line_of("jobs.c", mark)) == [("MPI_Barrier", 2, 0)]
    paths = folded(recording)
    assert seconds_under(paths, "main", "meet", "MPI_Barrier") > 0.5 * seconds_under(
        paths, "MPI_Barrier")


def test_pcontrol_pauses_and_resumes():
    recording = record(OPEN_MPI.build("mpi/programs/jobs.c"), "pause", options=["--log"])
    data = report(recording, "--view", "log")
    assert totals(data)["MPI_Barrier"] == 4 + 16
    assert sum(event["function"] == "MPI_Barrier" for event in data["log"]["events"]) == 4 + 16


def test_sql_views_and_damaged_tables():
    recording, _ = run_ring(MPICH, MPICH.build("mpi/programs/ring.c"), options=["--log"])
    database = sqlite3.connect(recording)
    line = line_of("ring.c", "send")
    for query, expected in [
            ("caller, line, count, bytes FROM heddle_mpi_calls WHERE function = 'MPI_Isend'",
             [("main", line, 20, 160)]),
            ("* FROM heddle_mpi_matrix", [(0, 1, 10, 80, 1), (1, 0, 10, 80, 1)]),
            ("line, count(seconds) FROM heddle_mpi_log WHERE function = 'MPI_Isend'", [(line, 20)])]:
        assert database.execute("SELECT " + query).fetchall() == expected

    for damage, view in [("UPDATE mpi_events SET site = 1 << 30", "log"),
                         ("DROP TABLE mpi_dropped", "log"),
                         ("UPDATE mpi_calls SET tally = substr(tally, 1, 12)", "mpi"),
                         ("UPDATE mpi_calls SET ranks = 'all'", "summary")]:
        shutil.copy(recording, "damaged.heddle")
        sqlite3.connect("damaged.heddle").executescript(f"DELETE FROM checksums; {damage}")
        assert "is damaged" in heddle("report", "damaged.heddle", "--view", view, status=1).stderr
