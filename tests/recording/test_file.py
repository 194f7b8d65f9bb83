"""The recording as a file: its SQL views, its older formats, and what is no recording."""

import random
import shutil
import sqlite3
from pathlib import Path

import pytest

from support.harness import TESTS, build, execute, folded, heddle, record, report, seconds_under

FORMAT_1 = TESTS / "recording" / "formats" / "1.heddle"
FORMAT_2 = FORMAT_1.with_name("2.heddle")


def query(recording, text):
    return sqlite3.connect(f"file:{recording}?immutable=1", uri=True).execute(text).fetchall()


def edited(statement):
    shutil.copyfile(FORMAT_1, "edited.heddle")
    with sqlite3.connect("edited.heddle") as database:
        database.executescript(statement)
    return "edited.heddle"


def test_the_views_agree_with_the_report():
    recording = record(build("run/programs/ends.c"), "exits", 3, status=3)
    total = sum(folded(recording).values())
    for view in ("paths", "functions", "ranks"):
        assert query(recording, f"SELECT total(seconds) FROM heddle_{view}") == [(pytest.approx(total, abs=1e-3),)]
    [(command, status, ranks)] = query(recording, "SELECT command, exit, ranks FROM heddle_run")
    assert command.endswith("ends exits 3") and (status, ranks) == (3, 1)
    [(file, text)] = query(recording, "SELECT file, text FROM heddle_lines ORDER BY seconds DESC LIMIT 1")
    assert file.endswith("work.h") and "volatile" in text


def test_source_can_be_left_out():
    recording = record(build("run/programs/ends.c"), "exits", 0, options=["--no-source"])
    assert b"volatile" not in recording.read_bytes()
    assert query(recording, "SELECT count(*) > 0, count(text) FROM heddle_lines") == [(1, 0)]


def test_the_environment_is_not_recorded():
    assert b"hunter2" not in record("true", env={"SECRET": "hunter2"}).read_bytes()


@pytest.mark.parametrize("content, cause", [
    (b"", "is empty"), (b"some text\n" * 20, "not a heddle recording"), (lambda whole: whole[:10], "cut short"),
    (lambda whole: whole[:-4096], "cut short"), (lambda whole: whole[:100] + bytes(len(whole)), "damaged")],
    ids=["empty", "text", "stub", "cut", "wiped"])
@pytest.mark.parametrize("command", ["report", "merge"])
def test_what_is_no_recording(command, content, cause):
    Path("bad").write_bytes(content(FORMAT_1.read_bytes()) if callable(content) else content)
    said = heddle(command, "bad", status=1).stderr
    assert cause in said and said.count("heddle:") == 1 and len(said.splitlines()) == 2


@pytest.mark.parametrize("statement, cause", [
    ("PRAGMA application_id = 0", "not a heddle recording"), ("PRAGMA user_version = 99", "newer heddle"),
    ("UPDATE paths SET parent = id WHERE id = 3", "damaged"), ("UPDATE costs SET path = 1000000", "damaged"),
    ("UPDATE processes SET rank = 7", "damaged"), ("UPDATE loads SET process = 999999 WHERE process = 0", "damaged"),
    ("DROP TABLE notices; CREATE VIEW notices AS SELECT 'x' AS text", "damaged")])
def test_an_edited_recording(statement, cause):
    assert cause in heddle("report", edited(statement), status=1).stderr


def test_missing_files_and_folders():
    assert "No such file" in heddle("report", "nothing", status=1).stderr
    assert "no plain file" in heddle("report", ".", status=1).stderr


def test_changed_bytes_never_crash_the_reader():
    chance = random.Random(1)
    whole = FORMAT_1.read_bytes()
    used = [offset for offset, byte in enumerate(whole) if byte]
    for _ in range(60):
        changed = bytearray(whole)
        for offset in chance.sample(used, 3):
            changed[offset] = chance.randrange(256)
        Path("changed").write_bytes(changed)
        result = heddle("report", "changed", "--ranks", "1", "--from", "0.1", status=None)
        assert result.returncode in (0, 1, 2) and "Sanitizer" not in result.stderr
        assert "runtime error" not in result.stderr


def test_format_1_opens_whole():
    job = report(FORMAT_1)
    assert (job["format"], job["ranks"], job["exit"]) == (1, 2, 0)
    assert job["command"] == ["mpirun.mpich", "-n", "2", "./uneven"]
    for rank, seconds in enumerate([0.15, 0.30]):
        paths = folded(FORMAT_1, "--metric", "cpu", "--ranks", rank)
        assert seconds_under(paths, "main", "compute") == pytest.approx(seconds, abs=0.01)
    assert "volatile int" in heddle("report", FORMAT_1, "--view", "lines").stdout


def test_format_1_is_one_step_and_stays_as_it_is():
    copy = Path(shutil.copy(FORMAT_1, "old.heddle"))
    for view in ("tree", "mpi", "ranks", "timeline", "matrix", "idle"):
        assert report(copy, "--view", view, "--step", 1) == report(copy, "--view", view)
    job = report(copy)
    assert "steps" not in job and job["efficiency"]["workers"] == 2
    assert sum(call["count"] for call in job["mpi"]["calls"] if call["function"] == "MPI_Barrier") == 4
    assert {call["ranks"] for call in report(copy, "--ranks", 1)["mpi"]["calls"]} == {"1"}
    assert copy.read_bytes() == FORMAT_1.read_bytes() and list(Path().glob("old*")) == [copy]


def test_the_tables_of_format_1_that_its_sample_lacks():
    old = edited("""
        CREATE TABLE checks(ran INT, suppressed INT); INSERT INTO checks VALUES(1, 3);
        CREATE TABLE IF NOT EXISTS monitor_times(rank INT, cpu_ns INT);
        DELETE FROM monitor_times; INSERT INTO monitor_times VALUES(0, 2000000000);
        CREATE TABLE gpu_losses(rank INT, dropped INT, untimed INT, unplaced INT); INSERT INTO gpu_losses VALUES(0, 4, 0, 0);
        CREATE TABLE IF NOT EXISTS amounts(metric TEXT, path INT, amount INT); INSERT INTO amounts VALUES('leaked', 1, 64);
        CREATE TABLE process_amounts(metric TEXT, process INT, amounts BLOB);
        -- A zstd frame that holds three bytes as they are: one pair, path 1, amount 64.
        INSERT INTO process_amounts SELECT 'leaked', min(id), x'28b52ffd2003190000010140' FROM processes WHERE rank = 1;
        CREATE TABLE spreads(path INTEGER PRIMARY KEY, min_ns INT, max_ns INT, sum_ns INT, min_rank INT, max_rank INT, ranks INT);
        INSERT INTO spreads SELECT id, 1000000000, 9000000000, 10000000000, 0, 1, 2 FROM paths;
        INSERT INTO mpi_traffic VALUES(0, 1, 5, 40);
        INSERT INTO mpi_events VALUES(1, 0, 1, 500000000, 1000, 'MPI_Barrier', 1, '()');
        INSERT INTO mpi_dropped VALUES(1, 1, 7);""")
    job = report(old, "--view", "log")
    assert (job["checks"]["suppressed"], job["monitor_seconds"], job["gpu"]["dropped"]) == (3, 2, 4)
    assert [event["start"] for event in job["log"]["events"]] == [0.5] and job["log"]["dropped"][0]["count"] == 7
    assert report(old, "--metric", "leaked")["total_bytes"] == 64
    assert [report(old, "--metric", "leaked", "--ranks", rank)["total_bytes"] for rank in (0, 1)] == [0, 64]
    assert report(old, "--view", "mpi")["mpi"]["matrix"] == [{"source": 0, "dest": 1, "messages": 5, "bytes": 40}]
    assert {path["max_seconds"] for path in report(old, "--view", "ranks")["spread"]["paths"]} == {9}


def test_format_1_opens_whole_from_its_checkpoints():
    """The figures are those that its own heddle made of them. It left no record of where it ran."""
    execute("tar", "--no-same-owner", "-xf", FORMAT_1.with_name("1-unfinished.tar.gz"))
    snapshot = report("job.heddle")
    heddle("merge", "--force", "job.heddle")
    for job in (snapshot, report("job.heddle")):
        assert (job["ranks"], job["total_seconds"], job["samples"]["total"]) == (2, 0.768207403, 641)
        assert sum(call["count"] for call in job["mpi"]["calls"] if call["function"] == "MPI_Barrier") == 4


def test_a_checkpoint_that_the_exit_cut_short_is_no_loss():
    execute("tar", "--no-same-owner", "-xf", FORMAT_1.with_name("1-unfinished.tar.gz"))
    next(Path("job.heddle.parts").glob("*/@*/*.y")).with_suffix(".a").touch()
    heddle("merge", "--force", "job.heddle")
    assert "could not be read" not in str(report("job.heddle")["notices"])


def test_format_2_opens_whole():
    job = report(FORMAT_2, "--view", "log")
    assert [(step["command"], step["exit"]) for step in job["steps"]] == [
        (["mpirun.mpich", "-n", ranks, "./uneven"], 0) for ranks in "12"]
    assert job["checks"]["ran"] == ["mpi"] and {event["step"] for event in job["log"]["events"]} == {1, 2}
    assert [(finding["step"], finding["kind"]) for finding in job["findings"]] == [(2, "imbalance")]
    for step, rank, seconds in [(1, 0, 0.15), (2, 0, 0.15), (2, 1, 0.30)]:
        paths = folded(FORMAT_2, "--metric", "cpu", "--step", step, "--ranks", rank)
        assert seconds_under(paths, "main", "compute") == pytest.approx(seconds, abs=0.01)
    assert "volatile int" in heddle("report", FORMAT_2, "--view", "lines").stdout
