"""The unwinder and the module table, driven by programs that link them directly."""

import hashlib
import re
import shutil
from pathlib import Path

import pytest

from support.harness import (BUILD, ROOT, TESTS, build, execute, folded, need, record,
                             seconds_under)
from unwind.stepping import assert_exact, counts_of

CORE = BUILD / "src" / "core" / "libheddle_core.a"
ASSEMBLY = TESTS / "unwind" / "programs" / "assembly.S"
LOADER = "/lib64/ld-linux-x86-64.so.2"
each_filter = pytest.mark.parametrize("seccomp", ["open", "filtered"])


def driver(name, *flags, **options):
    inputs = hashlib.sha1(CORE.read_bytes() + ASSEMBLY.read_bytes()).hexdigest()
    return build(f"unwind/programs/{name}.c", "-D_GNU_SOURCE", f"-DBUILT_FROM={inputs}",
                 f"-I{ROOT}/src", f"-I{ROOT}/src/core/os/x86_64", "-rdynamic", "-Wl,-z,now",
                 *flags, str(CORE), **options)


def step(scenario, *flags, cc="gcc"):
    subject = build("unwind/programs/subject.c", "-shared", "-fPIC", *flags, cc=cc)
    return counts_of(driver("stepper", str(ASSEMBLY), "-ldw"), scenario, subject, env={"DEBUGINFOD_URLS": ""})


def assert_like_libdw(counts):
    """libdw loses rbx under the lazy binder, and believes gcc about a realigned frame's end."""
    assert_exact(counts, 800)
    assert counts["like_libdw"] > 0.98 * counts["steps"]


@pytest.mark.parametrize("cc", ["gcc", "clang"])
@pytest.mark.parametrize("flags", [
    "-O0", "-O2", "-Os -fno-plt", "-O3 -fno-omit-frame-pointer",
    "-O2 -fcf-protection -Wl,-z,ibtplt -fstack-protector-all"])
def test_every_instruction_of_compiled_code(cc, flags):
    assert_like_libdw(step("compiled", *flags.split(), cc=cc))


def test_every_instruction_of_hand_written_unwind_data():
    assert_like_libdw(step("by-hand"))


def test_plt_without_unwind_data():
    assert_exact(step("without-libdw", "-Wl,--no-ld-generated-unwind-info"), 1000)


def test_every_instruction_of_loading_and_unloading():
    assert_exact(step("loading"), 5000)


def test_both_sides_of_clone():
    assert_exact(step("cloning"), 20)


def test_unwind_data_that_ignores_the_epilogue():
    assert_exact(step("epilogue"), 8)


def test_code_without_unwind_data_is_followed_and_counts_as_known_if_it_is_innermost():
    counts = step("kernel")
    assert counts["wrong"] == 0 and counts["steps"] >= 10 and counts["incomplete"] == 1  # in the function that it calls


@pytest.mark.parametrize("library", ["libc.so.6", "libmvec.so.1"])
def test_instruction_lengths_agree_with_objdump(library):
    path = execute("gcc", f"-print-file-name={library}").stdout.strip()
    listing = execute(need("objdump", "binutils"), "-d", "--insn-width=16", path).stdout
    # objdump joins fwait (9b) to the instruction after it.
    instructions = set(re.findall(r":\t(?!9b)(\w\w(?: \w\w)*) *\t", listing))
    assert len(instructions) > 5000
    assert execute(driver("lengths"), input="\n".join(instructions)).stdout == ""


def stacks(scenario):
    return execute(driver("stacks", str(ASSEMBLY)), scenario).stdout.splitlines()


def test_deep_recursion_up_to_the_limit_and_past_it():
    walks = [tuple(map(int, line.split())) for line in stacks("deep")]
    outer = walks[0][1] - 10000 - 1
    assert 2 <= outer <= 4
    assert [(complete, depth - outer - 1) for complete, depth, _ in walks] == [
        (1, 10000), (1, 10000), (1, 100000), (1, 90000), (0, 131072 - outer - 1), (1, 3)]
    assert walks[1][2] == walks[1][1]


def test_innermost_frames():
    assert stacks("innermost") == ["cut descend descend look"]


@pytest.mark.parametrize("scenario, pattern", [
    ("missing_cfi", r"rooted _start .* main missing_cfi no_cfi_frame_pointer look"),
    ("generated", r"rooted _start .* main generated \? look"),
    ("guard_page", r"cut no_cfi_bad_frame_pointer look"),
    ("coroutine", r"(cut|complete) \S+ in_coroutine descend descend look")])
def test_stacks_without_a_proven_root(scenario, pattern):
    lines = stacks(scenario)
    assert lines and all(re.fullmatch(pattern, line) for line in lines), lines


@pytest.mark.parametrize("scenario, pattern", [
    ("in_handler", r"complete _start .* in_handler cfa_by_expression raiser .* on_signal look"),
    ("null_call", r"rooted _start .* null_call cfa_in_register \? \S+ on_signal look")])
def test_from_a_signal_stack_with_little_room(scenario, pattern):
    walk, stack_bytes = stacks(scenario)
    assert re.fullmatch(pattern, walk)
    assert int(stack_bytes) < 2048


def test_nonsense_registers_and_stacks_never_fault():
    assert int(stacks("nonsense")[0]) > 20000


def test_reuse_gives_what_a_new_walker_gives():
    walks, unchanged = map(int, stacks("reuse")[0].split())
    assert walks > 3000 and unchanged > 5 * walks


@pytest.mark.parametrize("cc", ["gcc", "clang"])
@pytest.mark.parametrize("flags", ["-O0", "-O2", "-O2 -fno-omit-frame-pointer"])
def test_sleeping_thread_is_not_taken_for_its_stale_frames(cc, flags):
    walk = execute(driver("sleeper", *flags.split(), cc=cc)).stdout
    assert re.fullmatch(r"complete (\S+ ){2}sleeper errand with_alloca nap \S*read\n", walk)


@pytest.mark.parametrize("cc", ["gcc", "clang"])
def test_sleep_over_the_lazy_binders_stale_frames_has_the_right_path(cc):
    paths = folded(record(build("unwind/programs/naps.c", "-O0", "-Wl,-z,lazy", cc=cc)))
    assert seconds_under(paths, "main", "first", "with_array") > 0.15
    assert seconds_under(paths, "main", "again", "by_pointer", "again", "by_pointer", "again") > 0.15


def test_constructors_reach_the_loaders_entry():
    library = driver("early", "-shared", "-fPIC")
    assert execute("env", f"LD_PRELOAD={library}", "true").stdout == f"1 {LOADER}\n"


def plugins(*flags):
    return [build("unwind/programs/plugin.cpp", "-shared", "-fPIC", f"-DFRAME={size}", *flags,
                  cc="g++", name=f"plugin{size}.so") for size in (200, 600)]


def loader(scenario, seccomp, libraries, *flags, through=()):
    program = driver("loader", "-Wl,--no-as-needed", "-lstdc++", *flags)
    output = execute(*through, program, scenario, seccomp, *libraries, timeout=300).stdout
    return program, [line.split("\t") for line in output.splitlines()]


@each_filter
@pytest.mark.parametrize("scenario", ["bracketed", "unbracketed"])
@pytest.mark.parametrize("build_id", ["sha1", "none"])
def test_library_loaded_where_another_was(scenario, seccomp, build_id):
    libraries = plugins(f"-Wl,--build-id={build_id}")
    _, (first, second, third, fourth) = loader(scenario, seccomp, libraries)
    assert first[1] == second[1], "the test needs both at one address"
    assert first[0] != second[0] and (first, second) == (third, fourth)
    assert [first[2], second[2]] == list(map(str, libraries))


@each_filter
@pytest.mark.parametrize("through", [(), (LOADER,)], ids=["direct", "ld.so"])
@pytest.mark.parametrize("flag", ["-pie", "-no-pie"])
def test_paths_and_build_ids(seccomp, through, flag):
    library = Path("plug ïn.so")
    shutil.copy(plugins()[0], library)
    program, modules = loader("paths", seccomp, [f"./{library}"] * 2, flag, through=through)
    assert [module[2] for module in modules] == [
        str(library.resolve()), str(program.resolve()), "[vdso]"]
    for _, _, path, build_id in modules[:2]:
        assert f"Build ID: {build_id}\n" in execute(need("readelf", "binutils"), "-n", path).stdout


def test_library_linked_for_a_set_address():
    libraries = plugins("-Wl,-Ttext-segment=0x30000000")
    assert loader("bracketed", "open", libraries)[1][0][2] == str(libraries[0])


def test_a_file_in_two_namespaces_has_one_id():
    _, (first, second) = loader("namespaces", "open", plugins())
    assert first[0] == second[0] and first[1] != second[1]


def test_thousands_of_loads_take_no_more_memory():
    assert int(loader("cycles", "open", plugins())[1][0][0]) < 512


@pytest.mark.long
@each_filter
def test_sampling_threads_that_load_throw_and_unload(seccomp):
    complete, samples = map(int, loader("churn", seccomp, plugins())[1][0][0].split())
    print(complete, samples)
    assert complete > 0.5 * samples
