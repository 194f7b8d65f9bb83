"""Ranks that torchrun starts."""

import json
import subprocess
from pathlib import Path

import pytest

from python.scripts import line_of, program
from support.conda import conda_prefix
from support.harness import heddle, record, report
from support.marks import line_in
from support.waiting import wait_until


@pytest.fixture
def torchrun(monkeypatch):
    monkeypatch.setenv("GLOO_SOCKET_IFNAME", "lo")
    prefix = conda_prefix("pytorch", "python=3.12", "pytorch-cpu")
    return [prefix / "bin/torchrun", "--rdzv-backend=c10d", "--rdzv-endpoint=127.0.0.1:0", "--local-addr=127.0.0.1",
            "--nproc-per-node=3", program("skips.py")]


def test_ranks_that_take_turns_do_not_hang(torchrun):
    data = report(record(*torchrun, "none", options=["--hang-after", "3s"], timeout=240))
    assert data["ranks"] == 3 and [finding for finding in data["findings"] if finding["class"] == "fault"] == []


def test_the_rank_that_skips_a_collective_is_named(torchrun):
    hang = report(record(*torchrun, "skip", options=["--hang-after", "3s"], status=None, timeout=240))["findings"][0]
    assert (hang["kind"], hang["ranks"], line_in(hang, "skips.py")) == ("hang", "1", line_of("skips.py", "skip"))
    wait = hang["related"][0]
    assert (wait["ranks"], line_in(wait, "skips.py")) == ("0,2", line_of("skips.py", "reduce"))


def test_stacks(torchrun):
    with subprocess.Popen(["timeout", "240", *torchrun, "skip"], stderr=subprocess.DEVNULL) as job:
        def places():
            groups = json.loads(heddle("stacks", "--json", job.pid).stdout)["groups"]
            return [(group["ranks"], line_in(group, "skips.py")) for group in groups if line_in(group, "skips.py")]
        try:
            wait_until(Path("stuck").exists, seconds=200)
            wait_until(lambda: places() == [("1", line_of("skips.py", "skip")), ("0,2", line_of("skips.py", "reduce"))])
        finally:
            job.terminate()
