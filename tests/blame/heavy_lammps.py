"""A real code with a known imbalance, checked against its own table of timings."""

import re

import pytest

from support.harness import OPEN_MPI, TESTS, folded, heddle, need, report

pytestmark = pytest.mark.timed


def test_the_report_names_the_overloaded_rank_and_its_pair_computation():
    result = heddle("run", "-o", "job.heddle", *OPEN_MPI.launcher(2), need("lmp", "lammps"), "-log",
                    "none", "-in", TESTS / "blame/programs/slab.lmp", timeout=140,
                    env={"OMP_NUM_THREADS": "1"})
    least, most = map(float, re.search(r"^Pair +\| (\S+) +\| \S+ +\| (\S+)", result.stdout,
                                       re.MULTILINE).groups())
    assert most > 1.5 * least

    finding = report("job.heddle")["findings"][0]
    assert (finding["kind"], finding["ranks"]) == ("imbalance", "0")
    assert "PairLJCut::compute" in finding["message"]
    assert finding["message"].splitlines()[0] in " ".join(result.stderr.split())

    idle = folded("job.heddle", "--metric", "idle", "--ranks", "0")
    pair = sum(seconds for path, seconds in idle.items()
               if any("PairLJCut::compute" in name for name in path))
    assert pair == pytest.approx(most - least, rel=0.25)
