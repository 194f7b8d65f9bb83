"""`heddle survey`."""

import json
import os
import shutil
from pathlib import Path

import pytest

from support.harness import TESTS, heddle, record, whole_report

FORMATS = TESTS / "recording" / "formats"


def survey(*paths):
    return json.loads(heddle("survey", "--json", *paths).stdout)


@pytest.fixture(name="uneven")
def uneven_recording():
    """Two ranks, of which one is late."""
    os.makedirs("jobs/deep")
    return Path(shutil.copy(FORMATS / "1.heddle", "jobs/uneven.heddle"))


def test_savings_are_summed_by_cause_and_by_program(uneven):
    shutil.copy(uneven, "jobs/deep/again.heddle")
    record("true", output="jobs/true.heddle")
    facts = whole_report(uneven)
    processors = 2 * (1 - facts["efficiency"]["preempted"])
    data = survey("jobs", "jobs/deep", uneven)
    assert (data["jobs"], data["skipped"]) == (3, 0)
    assert data["saving_hours"] == pytest.approx(2 * processors * facts["findings"][0]["saving_seconds"] / 3600)
    cause, program = data["causes"][0], data["programs"][0]
    assert (cause["kind"], cause["jobs"], program["program"], program["jobs"]) == ("imbalance", 2, "uneven", 2)
    assert cause["saving_hours"] == program["saving_hours"] == data["saving_hours"]
    assert cause["processor_hours"] == pytest.approx(2 * processors * facts["wall_seconds"] / 3600)
    assert Path(data["recordings"][2]["recording"]).name == "true.heddle"
    text = heddle("survey", "jobs").stdout
    assert text.startswith("3 jobs used") and "imbalance" in text and "jobs/uneven.heddle" in text


def test_what_cannot_be_read_is_skipped_counted_and_left_as_it_is(uneven):
    Path("jobs/empty.heddle").touch()
    Path("jobs/cut\x1b.heddle").write_bytes(uneven.read_bytes()[:20000])
    os.symlink("nowhere", "jobs/link.heddle")
    os.symlink("..", "jobs/deep/up")
    os.mkfifo("jobs/pipe.heddle")
    shutil.unpack_archive(FORMATS / "1-unfinished.tar.gz", "jobs/deep")
    before = sorted(Path("jobs/deep").rglob("*.*"))
    data = survey("jobs")
    assert (data["jobs"], data["skipped"]) == (1, 5) and any("not been merged" in why for why in data["skips"])
    text = heddle("survey", "jobs").stdout
    assert "5 could not be read" in text and "\x1b" not in text
    assert sorted(Path("jobs/deep").rglob("*.*")) == before


def test_every_format_and_a_job_of_several_steps():
    data = survey(FORMATS)
    assert (data["jobs"], data["skipped"]) == (len(list(FORMATS.glob("*.heddle"))), 0)
    assert 0 <= data["saving_hours"] < data["processor_hours"]


def test_nothing_to_survey():
    assert "No such file" in heddle("survey", "absent", status=1).stderr
    assert "end in .heddle" in heddle("survey", ".", status=1).stderr
    assert "folder" in heddle("survey", status=2).stderr
