"""Real applications give the same results under heddle, with the log and a tool on the stack."""

import re
from pathlib import Path

import pytest

from mpi.checks import run, tools, totals
from support.harness import OPEN_MPI, execute, need, report

pytestmark = pytest.mark.usefixtures("default_mpi")

OPTIONS = ["--log", *tools("watch")]

LIQUID = """
units lj
lattice fcc 0.8
region box block 0 8 0 8 0 8
create_box 1 box
create_atoms 1 box
mass 1 1.0
velocity all create 1.5 77 loop geom
pair_style lj/cut 2.5
pair_coeff 1 1 1.0 1.0
fix 1 all nve
run 200
write_dump all custom atoms.txt id x y z modify sort id format float %.17g
"""


def check_all_that_was_sent_arrived(recording):
    data = report(recording, "--view", "mpi")
    size = totals(data, "bytes")
    sent = sum(size.get(f"MPI_{name}", 0) for name in ("Send", "Isend", "Rsend", "Issend"))
    assert sent == size.get("MPI_Recv", 0) + size.get("MPI_Irecv", 0)
    assert 0 < sent + size.get("MPI_Sendrecv", 0) == sum(p["bytes"] for p in data["mpi"]["matrix"])


def run_checked(*command, **keywords):
    """The rules of what the checks of memory find, with every check on."""
    recording, _ = run(*command, options=["--check", "all"], **keywords)
    data = report(recording)
    assert {"mem", "meminit"} <= set(data["checks"]["ran"])
    return {each["rule"] for each in data["findings"] if each["kind"] in ("leak", "heap-misuse")}


def test_lammps():
    Path("liquid.lmp").write_text(LIQUID)
    command = [*OPEN_MPI.launcher(2), need("lmp", "lammps"), "-log", "none", "-in", "liquid.lmp"]
    execute(*command)
    bare = Path("atoms.txt").rename("bare.txt").read_text()
    recording, _ = run(*command, options=OPTIONS)
    assert Path("atoms.txt").read_text() == bare
    check_all_that_was_sent_arrived(recording)
    Path("atoms.txt").unlink()
    assert run_checked(*command) == set()
    assert Path("atoms.txt").read_text() == bare


def test_gromacs():
    gmx = [need("gmx", "gromacs"), "-quiet", "-nobackup"]
    Path("box.top").write_text('#include "oplsaa.ff/forcefield.itp"\n#include "oplsaa.ff/spce.itp"\n'
                               "[ system ]\nbox\n[ molecules ]\n")
    Path("box.mdp").write_text("nsteps = 100\ndt = 0.001\ncoulombtype = PME\n")
    execute(*gmx, "solvate", "-cs", "spc216.gro", "-box", 3, 3, 3, "-o", "box.gro", "-p", "box.top")
    execute(*gmx, "grompp", "-f", "box.mdp", "-c", "box.gro", "-p", "box.top", "-o", "box.tpr")
    command = [*OPEN_MPI.launcher(2), need("gmx_mpi", "gromacs"), "-nobackup", "mdrun", "-ntomp", 1,
               "-reprod", "-s", "box.tpr", "-c"]
    execute(*command, "bare.gro", timeout=200)
    recording, _ = run(*command, "measured.gro", options=OPTIONS, timeout=200)
    assert Path("measured.gro").read_text() == Path("bare.gro").read_text()
    check_all_that_was_sent_arrived(recording)
    # It never frees its domain decomposition, as LeakSanitizer finds too.
    assert run_checked(*command, "checked.gro", timeout=200) <= {"leak"}
    assert Path("checked.gro").read_text() == Path("bare.gro").read_text()


def test_hpcc(monkeypatch):
    """Its input names a 2 by 2 grid, which becomes 1 by 2."""
    # HPL splits its updates by when messages arrive, and only the reference BLAS rounds all splits alike.
    monkeypatch.setenv("LD_LIBRARY_PATH", str(next(Path("/usr/lib").glob("*/blas/libblas.so.3")).parent))
    command = [*OPEN_MPI.launcher(2), need("hpcc", "hpcc")]
    example = Path("/usr/share/doc/hpcc/examples/_hpccinf.txt").read_text()
    Path("hpccinf.txt").write_text(re.sub(r"(?m)^2( +Ps)", r"1\1", example))

    def results():
        summary = Path("hpccoutf.txt").read_text()
        Path("hpccoutf.txt").unlink()
        return re.findall(r"(?m)^(?:Success|HPL_[RX]norm\w*|\w+_Errors|MPIFFT_N)=.*", summary)

    execute(*command, timeout=300)
    bare = results()
    recording, _ = run(*command, options=tools("watch"), timeout=300)
    assert results() == bare and "Success=1" in bare
    assert totals(report(recording))["MPI_Alltoall"] > 0
    # Its latency test writes only the ends of a message, and RandomAccess sends half-full buckets.
    assert run_checked(*command, timeout=300) == {"send-unwritten"}
    assert results() == bare
