"""A checkpoint from Linux, rewritten in each way that another system's would differ, is merged."""

import struct
from pathlib import Path

import pytest

from macos.mach_o import Toolchain, instructions, uuid
from scale.unmerged import keep_unmerged
from support.harness import build, report

MASK = (1 << 64) - 1
HEADER_BYTES, BLOCK_HEADER_BYTES, CHECKSUM_AT = 4096, 64, 24
EXIT_RECORD_BEFORE_MUTEX, SIGNAL_IN_EXIT_RECORD = 96, 20
SIGBUS, BUS_OR_PROTECTED = 7, 0x81


def checksum(content):
    result = 0
    for word, in struct.iter_unpack("<Q", content):
        mixed = ((result + 1) ^ word * 0x9e3779b97f4a7c15) * 0xd6e8feb86659fd93 & MASK
        mixed = (mixed ^ mixed >> 32) * 0xd6e8feb86659fd93 & MASK
        result = mixed ^ mixed >> 32
    return result


def block(content, kind, owner=0xffffffff):
    """Where the first block of a table starts."""
    at = HEADER_BYTES
    while content[at + 8:at + 16] != kind + struct.pack("<I", owner):
        at += struct.unpack_from("<Q", content, at)[0]
    return at


def rewrite_checkpoints(change):
    for path in Path("kept/job.heddle.parts").glob("*/@*/*"):
        content = bytearray(path.read_bytes())
        change(content)
        struct.pack_into("<Q", content, CHECKSUM_AT, 0)
        struct.pack_into("<Q", content, CHECKSUM_AT, checksum(content))
        path.write_bytes(content)


@pytest.mark.parametrize("mutex_bytes", [48, 64], ids=["linux-aarch64", "macos"])
def test_a_crash_in_mach_o_code(mutex_bytes):
    program = Path("program").resolve()
    elf = build("macos/programs/phases.c", "-Wl,--build-id=0x" + "ab" * 16)
    program.write_bytes(elf.read_bytes())
    program.chmod(0o755)
    keep_unmerged(program, "crash")
    program.unlink()
    Toolchain("lld", "arm64").link(program, "named.cpp")

    def change(content):
        content[:] = content.replace(b"\xab" * 16, bytes.fromhex(uuid(program)))
        exit_record = block(content, b"FATE")
        struct.pack_into("<III", content, exit_record + 16, EXIT_RECORD_BEFORE_MUTEX + mutex_bytes, 0, 1)
        struct.pack_into("<ii", content, exit_record + BLOCK_HEADER_BYTES + SIGNAL_IN_EXIT_RECORD, SIGBUS,
                         BUS_OR_PROTECTED)
        stack = block(content, b"STAK") + BLOCK_HEADER_BYTES
        innermost = stack + 16 + 8 * (struct.unpack_from("<I", content, stack + 4)[0] - 1)
        content[innermost:innermost + 6] = instructions(program)["exported"][1].to_bytes(6, "little")

    rewrite_checkpoints(change)
    [crash] = [finding for finding in report("kept/job.heddle")["findings"] if finding["kind"] == "crash"]
    assert "access to protected memory, or past the end of a mapped file" in crash["message"]
    assert "SIGBUS" in crash["message"] and crash["stack"][0]["function"] == "exported"
