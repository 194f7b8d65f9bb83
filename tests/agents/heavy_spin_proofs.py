"""The proof of a spin, on what each compiler makes of the same loops for each processor."""

import platform

import pytest
from support.harness import ROOT, build, execute, need

SOURCES = {"x86_64": ["core/os/x86_64/decode.c", "core/base/cursor.c"], "aarch64": ["core/os/a64_decode.c"]}
NATIVE = platform.machine()


def verdicts(processor, cc, *flags):
    source = ROOT / "src"
    files = [*SOURCES[processor], f"core/os/{processor}/code_operation.c", f"core/os/linux/{processor}/context.c",
             "inject/threads/waits/spin.c", "inject/threads/waits/code_clues.c"]
    folders = ["", f"core/os/{processor}", f"core/os/linux/{processor}"]
    # The harness reuses a build whose flags are equal, so they must change with these files.
    stamp = f"-DSTAMP={max((source / name).stat().st_mtime_ns for name in files)}"
    program = build("agents/programs/spin_proofs.c", *flags, stamp, "-D_GNU_SOURCE=", "-static", "-ffunction-sections",
                    "-Wl,--gc-sections", *(f"-I{source / folder}" for folder in folders),
                    *(str(source / name) for name in files), cc=cc)
    emulator = [] if processor == NATIVE else [need(f"qemu-{processor}", "qemu-user")]
    return [line.split() for line in execute(*emulator, program).stdout.splitlines()]


@pytest.mark.parametrize("processor, cc, flags", [
    (NATIVE, "gcc", ()), (NATIVE, "gcc", ("-O0",)), (NATIVE, "clang", ()),
    ("aarch64", "aarch64-linux-gnu-gcc", ("-march=armv8.1-a",))], ids=str)
def test_spins_are_proved_and_work_never_is(processor, cc, flags):
    lines = verdicts(processor, cc, *flags)
    assert len(lines) == 7
    for name, *counts in lines:
        proofs, locks, ticks = map(int, counts)
        assert proofs > ticks / 2 if name.startswith("spins") else proofs == 0, lines
        assert locks == (proofs if name.endswith("lock") else 0), lines
