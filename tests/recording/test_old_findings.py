"""Format 1 had findings as rows and a hang's verdict as JSON, with causes and waits only in their words."""

import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

from support.harness import TESTS, execute, heddle, report

FORMATS = TESTS / "recording" / "formats"
FRAME = {"function": "exchange", "file": "/src/halo.c", "line": 42}
CYCLE = "Deadlock on MPI_COMM_WORLD: ranks 0-1 wait for each other's messages.\nRank 0 waits in MPI_Recv from 1, tag 7."


def assert_is_the_cycle(finding):
    assert [finding[key] for key in ("kind", "class", "ranks", "message", "stack")] == [
        "deadlock", "fault", "0-1", CYCLE, [FRAME]]
    assert finding["culprit"] == {"ranks": "0", "message": "MPI_Recv from 1, tag 7", "waits_for": "1"}
    assert finding["related"] == [{"ranks": "1", "message": "MPI_Recv from 0, tag 7", "stack": [], "waits_for": "0"}]


def test_the_advice_of_format_1_stays():
    [finding] = report(FORMATS / "1.heddle")["findings"]
    assert [finding[key] for key in ("kind", "class", "ranks", "saving_seconds")] == ["imbalance", "advice", "1", 0.1154136515]


def test_the_rows_of_format_1():
    shutil.copyfile(FORMATS / "1.heddle", "old.heddle")
    with closing(sqlite3.connect("old.heddle")) as database, database:
        database.executescript("""
            DELETE FROM findings; DELETE FROM finding_frames;
            CREATE TABLE finding_rules(finding INT, rule TEXT, count INT, bytes INT);
            INSERT INTO finding_rules VALUES(4, 'leak', 2, 64);
            INSERT INTO finding_frames VALUES(2, 'exchange', '/src/halo.c', 42);""")
        database.executemany("INSERT INTO findings VALUES(?, ?, ?, ?, ?, 0)", [
            (1, 0, "crash", "1", "Crash of rank 1: stack overflow (SIGSEGV)."), (2, 0, "deadlock", "0-1", CYCLE),
            (3, 2, None, "1", "MPI_Recv from 0, tag 7"), (4, 0, "leak", "0", "Leak.")])
    crash, deadlock, leak = report("old.heddle")["findings"]
    assert (crash["cause"], crash["waits_for"]) == ("stack-overflow", None)
    assert_is_the_cycle(deadlock)
    assert (leak["rule"], leak["count"], leak["bytes"]) == ("leak", 2, 64)


def test_the_verdict_beside_checkpoints_of_format_1():
    execute("tar", "--no-same-owner", "-xf", FORMATS / "1-unfinished.tar.gz")
    [folder] = Path("job.heddle.parts").iterdir()
    (folder / "verdict").write_text(json.dumps({
        "kind": "deadlock", "ranks": "0-1", "message": CYCLE, "stack": [FRAME],
        "related": [{"ranks": "1", "message": "MPI_Recv from 0, tag 7", "stack": []}]}))
    heddle("merge", "--force", "job.heddle")
    assert_is_the_cycle(report("job.heddle")["findings"][0])
