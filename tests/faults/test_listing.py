"""How a verdict lists the ranks."""

import re

from faults.fault_tools import RECORDING, run
from support.harness import MPICH, heddle


def test_ranks_at_one_place_are_each_listed_once():
    summary = run(*MPICH.launcher(4), MPICH.build("faults/programs/places.c", "-O0"), "ring",
                  options=["--hang-after", "300ms"], status=124).stderr
    for text in summary, heddle("report", RECORDING, "--view", "findings").stdout:
        rows = re.findall(r"^  ranks? ([\d,-]+)(?:$|:? +MPI_Recv)", text, re.MULTILINE)
        assert sorted(rows) == ["0", "1", "2", "3"]
