"""A damaged recording gives an error or the same figures, also after plain sqlite3 has edited it."""

import random
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from support.harness import HEDDLE, MPICH, execute, heddle, need, record, report

PAGE = 2048
COPY = Path("copy.heddle")
# Between them these read every table.
COMMANDS = [["export", COPY, "--format", "html"], ["report", COPY, "--view", "lines"], ["report", COPY],
            ["report", COPY, "--view", "log", "--json"], ["report", COPY, "--metric", "allocated", "--ranks", "1", "--json"],
            ["diff", COPY, COPY, "--json"]]
UPKEEP = ["VACUUM", "PRAGMA page_size = 1024; VACUUM",
          "CREATE INDEX mine ON source(text); CREATE INDEX by_time ON costs(time_ns); ANALYZE; CREATE TABLE notes(text)"]


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    return record(*MPICH.launcher(2), MPICH.build("run/programs/uneven.c"), options=["--log", "--check", "mem"],
                  output=tmp_path_factory.mktemp("original") / "job.heddle")


def edit(statements):
    with closing(sqlite3.connect(COPY)) as database:
        database.executescript(statements)


def outputs():
    return [heddle(*command).stdout for command in COMMANDS]


def is_refused(expected):
    """Fails unless each command gives what it gave before, up to one that gives a clear error."""
    for command, output in zip(COMMANDS, expected):
        result = heddle(*command, status=None)
        if result.returncode:
            assert result.returncode == 1 and f"heddle: {COPY} " in result.stderr, result.stderr
            return True
        assert result.stdout == output, command
    return False


@pytest.mark.long
@pytest.mark.parametrize("upkeep", ["", UPKEEP[0], UPKEEP[2]], ids=["untouched", "vacuumed", "indexed"])
def test_flipped_bits(original, upkeep):
    shutil.copy(original, COPY)
    edit(upkeep)
    whole, expected, chance = COPY.read_bytes(), outputs(), random.Random(15)
    refused = 0
    for start in range(0, len(whole), PAGE):
        changed = bytearray(whole)
        used = [offset for offset in range(start, start + PAGE) if whole[offset]]
        changed[chance.choice(used)] ^= 1 << chance.randrange(8)
        COPY.write_bytes(changed)
        refused += is_refused(expected)
    assert refused >= 5


def test_pages_that_are_lost_moved_or_of_another_recording(original):
    shutil.copy(original, COPY)
    whole, expected = COPY.read_bytes(), outputs()
    with closing(sqlite3.connect(COPY)) as database:
        [(page,)] = database.execute("SELECT rootpage FROM sqlite_master WHERE name = 'arguments'")
    start = (page - 1) * PAGE
    for content in bytes(PAGE), whole[start + PAGE:][:PAGE], record("true").read_bytes()[start:][:PAGE]:
        COPY.write_bytes(whole[:start] + content + whole[start + PAGE:])
        assert is_refused(expected)


@pytest.mark.parametrize("upkeep", UPKEEP)
def test_upkeep_with_sqlite_changes_nothing(original, upkeep):
    shutil.copy(original, COPY)
    expected = outputs()
    edit(upkeep)
    assert outputs() == expected
    with closing(sqlite3.connect(COPY)) as database:
        assert database.execute("PRAGMA integrity_check").fetchall() == [("ok",)]


@pytest.mark.parametrize("change", ["UPDATE costs SET time_ns = time_ns + 1", "DELETE FROM source", "DROP TABLE checks",
                                    "UPDATE processes SET monitor_ns = 1", "DROP TABLE checksums", "PRAGMA user_version = 0"])
def test_changed_rows(original, change):
    shutil.copy(original, COPY)
    expected = outputs()
    edit(change)
    assert is_refused(expected)


def test_a_change_made_on_purpose(original):
    shutil.copy(original, COPY)
    edit("DELETE FROM checksums WHERE name = 'arguments'; UPDATE arguments SET text = 'x'")
    assert set(report(COPY)["command"]) == {"x"}


def test_a_recording_is_on_the_disk_before_it_is_named():
    execute(need("strace", "strace"), "-y", "-o", "calls", "-e", "trace=/^(fsync|rename.*|pwrite64)$",
            HEDDLE, "run", "-q", "-o", "job.heddle", "true", env={"ASAN_OPTIONS": "detect_leaks=0"})
    calls = [line.partition("(")[0] for line in Path("calls").read_text().splitlines() if "/merged" in line]
    assert calls[0] == "pwrite64" and [call[:6] for call in calls[calls.index("fsync"):]][:2] == ["fsync", "rename"]
    assert "pwrite64" not in calls[calls.index("fsync"):]
