"""`heddle adapt`, on an MPI with an ABI of its own and on a real one under another name."""

import json
from pathlib import Path

import pytest

from support.harness import MPICH, TESTS, build, heddle, need, record, report

ACME = TESTS / "packages" / "programs" / "acme"


@pytest.fixture(autouse=True)
def own_adapters(monkeypatch, tmp_path):
    monkeypatch.setenv("HEDDLE_ADAPTER_PATH", f"/absent::{tmp_path / 'adapters'}")


def linking(source, name, *flags):
    folder = build(f"packages/programs/{source}", "-shared", "-fPIC", *flags,
                   name=f"lib{name}.so").parent
    return [f"-L{folder}", f"-Wl,-rpath,{folder}", "-Wl,--no-as-needed", f"-l{name}"]


def adapt(*compiler, **options):
    return heddle("adapt", "-o", "adapters", *compiler, **options).stderr


def totals(recording):
    found = {}
    for call in report(recording)["mpi"]["calls"]:
        count, size = found.get(call["function"], (0, 0))
        found[call["function"]] = (count + call["count"], size + call["bytes"])
    return found


def test_an_mpi_with_its_own_abi():
    flags = linking("acme/acme.c", "acmempi")
    program = build("packages/programs/acme/to_self.c", *flags)
    assert "heddle adapt" in heddle("run", "-o", "before.heddle", program).stderr

    assert "added an adapter for Acme MPI 2.7.1" in adapt("gcc", f"-I{ACME}", *flags)
    assert json.loads(heddle("info", "--json", program).stdout)["mpi"]["adapter"] == "site"
    recording = record(program, options=["--log"])
    assert totals(recording)["MPI_Send"] == totals(recording)["MPI_Recv"] == (1, 24)
    assert ("datatype=MPI_DOUBLE, source=MPI_ANY_SOURCE, tag=7, comm=MPI_COMM_WORLD"
            in heddle("report", recording, "--view", "log").stdout)

    newer = build("packages/programs/acme/to_self.c",
                  *linking("acme/acme.c", "acmempi", '-DRELEASE="2.7.1 patched"'))
    assert report(record(newer, output="newer.heddle"))["mpi"] is None

    next(Path("adapters").iterdir()).write_text("damaged")
    assert "cannot use this MPI's adapter" in " ".join(heddle("run", "-o", "bad.heddle", program).stderr.split())


def test_a_real_mpi_under_another_name():
    flags = linking("disguise.c", "disguise")
    adapt(need("mpicc.mpich", "libmpich-dev"), *flags)
    recording = record(*MPICH.launcher(2), MPICH.build("packages/programs/swap.c", *flags))
    assert report(recording)["mpi"]["abi"] == "site"
    assert totals(recording)["MPI_Send"] == totals(recording)["MPI_Irecv"] == (200, 200 * 64)


def test_a_known_mpi_needs_none():
    assert "the openmpi adapter serves it" in adapt(need("mpicc.openmpi", "libopenmpi-dev"))
    assert not Path("adapters").exists()


@pytest.mark.parametrize("compiler, said", [
    (["absent-mpicc"], "Name the MPI's C compiler"),
    (["gcc", "-nostdinc"], "the flags that find its mpi.h"),
    (["gcc", f"-I{ACME}", "-DWIDE_STATUS"], "heddle needs sizeof(MPI_Status) <= 32"),
    (["gcc", f"-I{ACME}"], "cannot be loaded"),
    (["gcc", f"-I{ACME}", ACME / "acme.c"], "links MPI statically"),
])
def test_refusals_name_the_cause(compiler, said):
    Path("scratch").mkdir()
    assert said in adapt(*compiler, status=1, env={"TMPDIR": str(Path("scratch").resolve())})
    assert not Path("adapters").exists() and not any(Path("scratch").iterdir())
