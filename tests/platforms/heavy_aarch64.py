"""The unwinder and the preloaded library for aarch64, under qemu-user. This machine's heddle merges
and reports what they record."""

import hashlib
import re

import pytest

from faults.fault_tools import faults, line_of
from platforms.aarch64 import GCC, PROCESSOR, PROTECTED, cross, plain_tree, protected_tree
from platforms.other_builds import needed_by, preloaded_libraries
from support.harness import ROOT, TESTS, execute, folded, heddle, need, report, seconds_under
from support.marks import lines_in
from symbols.test_locate import locate
from unwind.stepping import assert_exact, counts_of

ASSEMBLY = TESTS / "platforms" / "programs" / "aarch64" / "assembly.S"
LIBC = "/usr/aarch64-linux-gnu"
each_build = pytest.mark.parametrize("tree, flags", [(plain_tree, ()), (protected_tree, (PROTECTED,))],
                                     ids=["plain", "protected"])


def qemu():
    return [need("qemu-aarch64", "qemu-user"), "-cpu", PROCESSOR, "-L", LIBC, "-E",
            f"LD_LIBRARY_PATH={LIBC}/lib"]


def driver(source):
    core = protected_tree() / "src" / "core" / "libheddle_core.a"
    inputs = hashlib.sha1(core.read_bytes() + ASSEMBLY.read_bytes()).hexdigest()
    return cross(source, "-D_GNU_SOURCE", f"-DBUILT_FROM={inputs}", f"-I{ROOT}/src", PROTECTED,
                 f"-I{ROOT}/src/core/os/aarch64", "-rdynamic", "-Wl,-z,now", ASSEMBLY, core)


def step(scenario, *flags, source="unwind/programs/subject.c", cc=GCC):
    subject = cross(source, "-shared", "-fPIC", *flags, cc=cc)
    return counts_of(*qemu(), driver("platforms/programs/aarch64/stepper.c"), scenario, subject)


@pytest.mark.parametrize("cc", [GCC, "clang"])
@pytest.mark.parametrize("flags", [
    "-O0", "-O2", "-Os -fomit-frame-pointer -fno-plt -fstack-protector-all",
    f"-O2 {PROTECTED} -Wl,-z,now", "-O2 -march=armv8.3-a -mbranch-protection=pac-ret+leaf+b-key"])
def test_every_instruction_of_compiled_code(cc, flags):
    counts = step("compiled", *flags.split(), cc=cc)
    assert_exact(counts, 800)
    assert counts["signed_returns"] > 50 or "branch-protection" not in flags
    assert counts["blocked_cut"] <= 0.05 * counts["calls"] or "omit-frame-pointer" in flags


def test_every_instruction_of_a_frame_with_scalable_vectors():
    assert_exact(step("compiled", "-march=armv8.2-a+sve",
                      source="platforms/programs/aarch64/scalable.c"), 20)


@pytest.mark.parametrize("scenario, least_steps", [("by-hand", 30), ("loading", 5000)])
def test_every_instruction_of_other_code(scenario, least_steps):
    assert_exact(step(scenario, "-O2"), least_steps)


def test_code_without_unwind_data_is_followed_and_counts_as_known_if_it_is_innermost():
    counts = step("kernel", "-O2")
    assert counts["wrong"] == 0 and counts["steps"] >= 10 and counts["incomplete"] == 2  # in the function that it calls


@pytest.mark.parametrize("scenario, pattern", [
    ("deep", r"(1 \d+ \d+\n){4}0 131072 0\n1 \d 0"),
    ("innermost", r"cut descend descend look"),
    ("missing_cfi", r"rooted _start .* main missing_cfi no_cfi_frame_pointer look"),
    ("generated", r"rooted _start .* main generated \? look"),
    ("guard_page", r"(cut no_cfi_bad_frame_pointer look\n?){5}"),
    ("coroutine", r"(cut|complete) \S+ in_coroutine descend descend look"),
    ("in_handler", r"complete _start .* in_handler cfa_by_expression raiser .* on_signal look\n\d+"),
    ("null_call", r"rooted _start .* null_call cfa_in_register \? \S+ on_signal look\n\d+"),
    ("nonsense", r"\d{5,}"),
    ("reuse", r"\d{4} \d{5}")])
def test_unusual_stacks(scenario, pattern):
    assert re.fullmatch(pattern, execute(*qemu(), driver("unwind/programs/stacks.c"), scenario).stdout.strip())


def test_a_call_through_null_wherever_the_stack_pointer_lies_in_its_page():
    program = driver("unwind/programs/stacks.c")
    for padding in range(0, 4096, 256):
        assert "cfa_in_register" in execute(*qemu(), program, "null_call", env={"PADDING": "x" * padding}).stdout


def run(tree, *command, status=0):
    """Only the emulated program gets a library, and that is the one built for it."""
    library = tree() / "lib" / "heddle" / "libheddle-preload.so"
    return heddle("run", "-o", "job.heddle", "--", "env", "-u", "LD_PRELOAD", *qemu(), "-E",
                  f"LD_PRELOAD={library}", *command, status=status, env={"HEDDLE_CLOCK": "timer"})


@each_build
def test_known_split(tree, flags):
    run(tree, cross("runtime/programs/split.c", *flags), "phases")
    paths = folded("job.heddle", "--metric", "cpu")
    assert seconds_under(paths, "main", "large", "leaf") == pytest.approx(0.5, abs=0.05)
    assert seconds_under(paths, "main", "small", "leaf") == pytest.approx(0.2, abs=0.05)


def test_running_samples_are_complete():
    """When the emulator itself sleeps, /proc shows its registers, and that sample has no stack."""
    run(protected_tree, cross("runtime/programs/split.c", PROTECTED), "steady", 3)
    samples = report("job.heddle")["samples"]
    print(samples)
    assert samples["total"] >= 100 and samples["complete"] >= 0.95 * samples["total"]
    assert seconds_under(folded("job.heddle", "--metric", "cpu"), "[incomplete]") < 0.001 * 3


@each_build
@pytest.mark.parametrize("way, words", [("null", "null pointer"), ("abort", "called abort")])
def test_crash(tree, flags, way, words):
    run(tree, cross("faults/programs/dies.c", "-O1", "-w", *flags), way, status=None)
    [crash] = faults()
    assert words in crash["message"]
    assert line_of("dies.c", way) in lines_in(crash, "dies.c")[:2]


@pytest.mark.parametrize("flags", [(), ("-Wl,-z,pac-plt,-z,force-bti",)], ids=["plain", "protected"])
def test_stubs_are_named_as_objdump_names_them(flags):
    library = cross("unwind/programs/subject.c", "-shared", "-fPIC", *flags)
    listing = execute("aarch64-linux-gnu-objdump", "-d", "-j", ".plt", library).stdout
    stubs = re.findall(r"^(\w+) <(\w+@plt)>:", listing, re.MULTILINE)
    assert len(stubs) > 5
    for offset in (0, 12):
        chains = locate(library, [int(address, 16) + offset for address, _ in stubs])
        assert [chain[0]["function"] for chain in chains] == [name for _, name in stubs]


def test_the_libraries_bring_only_libc():
    for library in preloaded_libraries(protected_tree()):
        assert needed_by(library) <= {"libc.so.6", "ld-linux-aarch64.so.1", "libheddle-preload.so"}, library
