"""The readers of Mach-O on libraries that zig links, and the arm64 unwinder under qemu."""

import pytest

from macos import checks
from macos.mach_o import PROCESSORS, Toolchain
from support.harness import ROOT, execute, need

each_processor = pytest.mark.parametrize(
    "toolchain", [Toolchain("zig", processor) for processor in PROCESSORS], ids=str)


@pytest.fixture(scope="module")
def arm_stepper(tmp_path_factory):
    core, output = ROOT / "src" / "core", tmp_path_factory.mktemp("arm") / "stepper"
    patterns = ["base/*.c", "os/a64_*.c", "os/macho*.c", "os/aarch64/*.c", "os/linux/aarch64/*.c",
                "os/linux/peek.c", "os/linux/memory.c", "os/linux/task.c", "os/darwin/macho_image.c",
                "os/linux/clock.c", "os/linux/call_filter.c",
                "unwind/*.c", "unwind/darwin/*.c", "unwind/darwin/aarch64/*.c"]
    execute(need("aarch64-linux-gnu-gcc", "gcc-aarch64-linux-gnu"), "-static", "-D_GNU_SOURCE",
            "-ffunction-sections", "-Wl,--gc-sections", f"-I{ROOT / 'src'}",
            f"-I{core / 'os/aarch64'}", ROOT / "tests/macos/stepper.c", "-o", output,
            *(path for pattern in patterns for path in core.glob(pattern)), timeout=300)
    return need("qemu-aarch64", "qemu-user"), output


@each_processor
def test_names_and_lines(toolchain):
    checks.check_names_and_lines(toolchain)


@each_processor
def test_compact_entries_agree_with_llvm(toolchain):
    checks.check_compact_entries(toolchain)


@pytest.mark.parametrize("flags", checks.FLAGS, ids="".join)
def test_walks_on_x86_64(flags):
    checks.check_walks(Toolchain("zig", "x86_64"), flags, checks.STEPPER)


@pytest.mark.parametrize("flags", checks.FLAGS, ids="".join)
def test_walks_on_arm64(arm_stepper, flags):
    checks.check_walks(Toolchain("zig", "arm64"), flags, *arm_stepper)
