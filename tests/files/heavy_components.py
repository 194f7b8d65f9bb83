"""Real programs and libraries, against strace or against their own counts."""

import json
import os
import shutil
from pathlib import Path

import pytest

from files.tracing import assert_agrees_with_strace, files_of
from support.harness import HEDDLE, OPEN_MPI, ROOT, build, execute, folded, need, record, report, seconds_under, unavailable

SLABS = "files/programs/slabs.c"
CAVITY = Path("/usr/share/doc/openfoam-examples/examples/incompressible/icoFoam/cavity/cavity")


def flags_of(module, package):
    found = execute("pkg-config", "--cflags", "--libs", module, status=None)
    return found.stdout.split() if found.returncode == 0 else pytest.skip(f"needs {module}, from {package}")


@pytest.mark.parametrize("engine", ["sync", "psync", "pvsync2", "posixaio"])
def test_fio_agrees_with_its_own_counts(engine):
    record(need("fio", "fio"), "--name=job", "--filename=data", "--size=2M", "--bs=4k", "--rw=randrw", "--thread",
           f"--ioengine={engine}", "--overwrite=0", "--output-format=json", "--output=fio.json")
    [own] = json.loads(Path("fio.json").read_text())["jobs"]
    row = files_of()["data"]
    assert (row["reads"], row["bytes_read"]) == (own["read"]["total_ios"], own["read"]["io_bytes"])
    assert row["bytes_written"] == own["write"]["io_bytes"] + (2 << 20)  # It fills the file first.


def test_parallel_hdf5_counts_once_under_its_own_calls():
    record(*OPEN_MPI.launcher(2), OPEN_MPI.build(SLABS, *flags_of("hdf5-openmpi", "libhdf5-openmpi-dev")))
    assert 1_600_000 < files_of()["data.h5"]["bytes_written"] < 1_610_000
    calls = report("job.heddle", "--view", "io")["io_calls"]
    assert sum(call["bytes"] for call in calls if any(frame["function"] == "H5Dwrite" for frame in call["stack"])) == 1_600_000


def test_netcdf_agrees_with_strace():
    files = assert_agrees_with_strace(build(SLABS, "-DNETCDF", *flags_of("netcdf", "libnetcdf-dev")))
    assert files["data.nc"]["bytes_written"] > 800_000


def test_lammps_dumps_agree_with_their_sizes():
    deck = (ROOT / "examples/decks/melt.lmp").read_text().replace("thermo 100", "dump all all atom 5 dump.*")
    Path("deck").write_text(deck)
    record(*OPEN_MPI.launcher(2), need("lmp", "lammps"), "-log", "none", "-in", "deck", "-var", "cells", 8, "-var", "steps", 50)
    dumps = {name: (row["ranks"], row["bytes_written"], row["family"]) for name, row in files_of().items() if "dump" in name}
    assert len(dumps) == 11
    assert dumps == {path.name: ("0", path.stat().st_size, f"{Path.cwd()}/dump.N") for path in Path().glob("dump.*")}


def test_openfoam_agrees_with_strace():
    solver, settings = need("icoFoam", "openfoam"), {"WM_PROJECT_DIR": "/usr/share/openfoam"}
    if not CAVITY.exists():
        pytest.skip("needs the cavity, from openfoam-examples")
    shutil.copytree(CAVITY, "data")
    execute("blockMesh", "-case", "data", env=settings)
    assert assert_agrees_with_strace(solver, "-case", "data", env=settings)["data/0.5/U"]["writes"] > 0


@pytest.mark.timed
def test_a_slow_file_system_over_fuse():
    server = build("files/programs/slow_files.c", *flags_of("fuse3", "libfuse3-dev"))
    if not os.access("/dev/fuse", os.R_OK | os.W_OK) or execute("unshare", "-mpf", "true", status=None).returncode:
        unavailable("/dev/fuse, and the right to make a mount namespace")
    Path("slow").mkdir()
    # The server and its mount end with the namespaces.
    execute("unshare", "-mpf", "--mount-proc", "sh", "-c", '"$0" slow && "$@"', server, HEDDLE, "run", "-q", "-o", "job.heddle",
            "dd", "if=/dev/zero", "of=slow/data", "bs=100", "count=5000", "conv=notrunc")
    row, whole = files_of()["slow/data"], report("job.heddle")
    assert (row["file_system"], row["writes"]) == ("fuse", 5000) and row["seconds"] >= 0.5
    assert whole["time"]["io"] > 0.8 * row["seconds"]
    assert seconds_under(folded("job.heddle", "--metric", "io"), "write") == pytest.approx(whole["time"]["io"], rel=0.05)
    [finding] = whole["findings"]
    assert (finding["kind"], finding["cause"]) == ("io", "small-requests") and "slow/data" in finding["message"]
    assert finding["saving_seconds"] == pytest.approx(row["seconds"], rel=0.1)
