"""MPI_Alloc_mem, and sends of memory that was never written."""

import pytest

from heap.findings import checked, faults
from support.harness import each_mpi

UNWRITTEN = {"reals": "reals", "integers": "integers", "in_place": "integers", "fields": "fields",
             "bytes": "fields", "broadcast": "broadcast", "column": "column", "started": "started",
             "faces": "faces"}


def job(mpi, *arguments):
    program = mpi.build("heap/programs/messages.c", "-w", "-O0")
    return checked(*mpi.launcher(2), program, *arguments, checks="mem,meminit")


@each_mpi
def test_faults(mpi):
    data = job(mpi)
    assert faults(data) == sorted([
        ("double-free", "twice", "twice first", "twice made"),
        ("overrun", "overrun", "overrun made"),
        ("mismatched-free", "freed", "freed made"),
        ("mismatched-free", "malloced", "malloced made"),
        ("invalid-free", "static"),
        ("leak", "lost"),
        ("send-freed", "stale", "stale first", "reals made"),
        *(("send-unwritten", send, f"{block} made") for send, block in UNWRITTEN.items())])
    leak, = (finding for finding in data["findings"] if finding["kind"] == "leak")
    assert leak["ranks"] == "0-1" and leak["count"] <= 16
    assert leak["bytes"] == leak["count"] * (2 << 20)


@pytest.mark.usefixtures("default_mpi")
@each_mpi
def test_twins(mpi):
    data = job(mpi, "twin")
    assert faults(data) == []
    assert data["heap"]["leaked_bytes"] == 0 and data["heap"]["reachable_bytes"] > 0
