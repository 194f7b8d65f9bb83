"""Jobs that the release of format 1 recorded. Each has its finished recording, the checkpoints that
it was merged from, and in shown.json what that release showed of it."""

import json
from pathlib import Path

import pytest

from support.harness import TESTS, execute, heddle, report

SAMPLES = TESTS / "recording" / "formats" / "1-features.tar.gz"


@pytest.fixture(params=["crash", "deadlock", "heap", "python"])
def shown(request):
    execute("tar", "--no-same-owner", "--strip-components=2", "-xf", SAMPLES, f"./{request.param}")
    return json.loads(Path("shown.json").read_text())


def as_before(new, old):
    """`new` without the keys that have been added since `old`."""
    if isinstance(new, dict) and isinstance(old, dict):
        return {key: as_before(new[key], old[key]) for key in old}
    if isinstance(new, list) and isinstance(old, list) and len(new) == len(old):
        return [as_before(*pair) for pair in zip(new, old)]
    return new


def stacks(recording, metric):
    return heddle("export", recording, "--format", "folded", "--metric", metric).stdout


def total(text):
    return sum(int(line.rsplit(" ", 1)[1]) for line in text.splitlines())


def test_a_finished_recording_shows_what_it_did_and_stays_as_it_is(shown):
    content = Path("finished.heddle").read_bytes()
    old = shown["report"]
    if old["efficiency"]:
        # These two are worked out at each reading, and waiting for a processor no longer counts as work.
        for key in "load_balance", "communication":
            old["efficiency"][key] = pytest.approx(old["efficiency"][key], abs=old["efficiency"]["preempted"])
    assert as_before(report("finished.heddle"), old) == old
    for metric, text in shown["folded"].items():
        assert stacks("finished.heddle", metric) == text
    assert Path("finished.heddle").read_bytes() == content


def test_its_checkpoints_give_the_same_figures_and_findings(shown):
    """The programs are not at hand, so their frames have no names."""
    heddle("merge", "--force", "job.heddle")
    new, old = report("job.heddle"), shown["report"]
    for key in "command", "ranks", "exit", "samples", "total_seconds":
        assert as_before(new[key], old[key]) == old[key]
    assert [each["kind"] for each in new["findings"]] == [each["kind"] for each in old["findings"]]
    for metric, text in shown["folded"].items():
        assert total(stacks("job.heddle", metric)) == pytest.approx(total(text), abs=text.count("\n"))


@pytest.mark.parametrize("shown", ["python"], indirect=True)
def test_python_frames_in_checkpoints_keep_their_lines(shown):
    def calls(job):
        return sorted((call["function"], call["count"], *call["site"].values()) for call in job["mpi"]["calls"]
                      if (call["site"]["file"] or "").endswith("ring.py"))
    heddle("merge", "--force", "job.heddle")
    assert calls(report("job.heddle")) == calls(shown["report"]) != []
