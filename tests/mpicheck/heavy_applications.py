"""Real applications give the same results under every check, and no finding that is not true."""

import re
from pathlib import Path

import pytest

from support.harness import OPEN_MPI, ROOT, execute, heddle, need, report

pytestmark = pytest.mark.usefixtures("default_mpi")

DECKS = ROOT / "examples" / "decks"


def run_checked(*command):
    """The standard output, and the rules that were broken."""
    result = heddle("run", "-q", "-o", "job.heddle", "--check", "all", *command, timeout=400)
    data = report("job.heddle")
    assert {"mem", "meminit", "handle", "mutex", "mpi"} <= set(data["checks"]["ran"])
    return result.stdout, {each["rule"] for each in data["findings"] if each.get("rule")}


def test_lammps():
    job = [*OPEN_MPI.launcher(2), need("lmp", "lammps"), "-log", "none", "-in", DECKS / "melt.lmp",
           "-var", "cells", "8", "-var", "steps", "200"]

    def physics(output):
        return re.findall(r"(?m)^ +\d+ +\d\S* +-\d.*", output)
    output, faults = run_checked(*job)
    assert len(physics(output)) == 3 and physics(output) == physics(execute(*job).stdout)
    assert faults == set()


def test_gromacs():
    need("gmx", "gromacs")
    execute(DECKS / "water.sh", 100)
    job = [*OPEN_MPI.launcher(2), need("gmx_mpi", "gromacs"), "-nobackup", "mdrun", "-ntomp", 1,
           "-reprod", "-s", "water.tpr", "-c"]
    execute(*job, "bare.gro", timeout=200)
    _, faults = run_checked(*job, "checked.gro")
    assert Path("checked.gro").read_text() == Path("bare.gro").read_text()
    # It leaves its decomposition and some more to the exit, and so does the libpciaccess of hwloc.
    assert faults == {"leak", "never-freed"}


def test_hpcc():
    job = [*OPEN_MPI.launcher(2), need("hpcc", "hpcc")]
    example = Path("/usr/share/doc/hpcc/examples/_hpccinf.txt").read_text()
    Path("hpccinf.txt").write_text(re.sub(r"(?m)^2( +Ps)", r"1\1", re.sub(r"(?m)^1000( +Ns)", r"400\1", example)))

    def results():
        summary = Path("hpccoutf.txt")
        found = re.findall(r"(?m)^(?:Success|HPL_[RX]norm\w*|\w+_Errors|MPIFFT_N)=.*", summary.read_text())
        summary.unlink()
        return found
    execute(*job, timeout=300)
    bare = results()
    _, faults = run_checked(*job)
    assert results() == bare and "Success=1" in bare
    # Its benchmarks send buffers that they fill only in part, and its ping-pong passes a token
    # that is received only after a broadcast from the receiver.
    assert faults == {"send-unwritten", "needs-buffering"}
