"""Each fault of the check mem is named with its line, and its correct twin gives no finding."""

import shutil
from pathlib import Path

import pytest

from heap.cases import CASES, program, silent
from heap.findings import checked, faults, mark
from support.harness import BUILD, TESTS, build, execute, heddle, need, record, report


@pytest.mark.parametrize("case", CASES)
def test_fault_and_twin(case):
    CASES[case](case, "libc")


def test_a_block_behind_a_leak_counts_with_it():
    finding, = checked(program("leaks.c"), "nested")["findings"]
    assert (mark(finding), finding["count"], finding["bytes"]) == ("nested", 2, (3 << 20) + 24)
    twin = checked(program("leaks.c"), "nested", "twin")
    assert not faults(twin) and twin["heap"]["reachable_bytes"] >= (3 << 20) + 24


def test_exit_and_fork_among_running_threads():
    assert silent(program("leaks.c"), "busy", checks="mem,meminit")


def test_a_leak_of_new():
    assert faults(checked(program("operators.cpp"), "lost")) == [("leak", "lost")]


@pytest.mark.parametrize("source", ["misuse.c", "operators.cpp"])
def test_functions_keep_their_contracts(source):
    assert silent(program(source), "contracts", checks="mem,meminit")


def test_replaced_operators_stay_in_use():
    assert silent(program("operators.cpp", "libc", "-DREPLACED"), "contracts")


def test_a_million_repeats_are_one_finding():
    finding, = checked(program("misuse.c"), "million")["findings"]
    assert (finding["rule"], finding["count"]) == ("double-free", 1000000)


@pytest.mark.parametrize("options, expected", [
    (["--check", "meminit"], "nan nan nan 1 nan nan 0\n"), (["--fill", "zero"], "0 0 0 1 0 0 0\n")])
def test_fills(options, expected):
    assert heddle("run", "-q", *options, program("misuse.c"), "fills").stdout == expected


def test_fortran():
    built = build("heap/programs/arrays.f90", "-O0", cc="gfortran")
    result = heddle("run", "-q", "-o", "job.heddle", "--check", "mem,meminit", built)
    assert result.stdout.split() == ["T"]
    assert faults(report("job.heddle")) == [("leak", "lost"), ("overrun", "short", "short made")]
    assert silent(built, "twin")


@pytest.mark.parametrize("level", ["-O0", "-O2"])
def test_what_a_fortran_main_program_holds_is_no_leak(level):
    built = build("heap/programs/lasting.f90", level, cc="gfortran")
    assert faults(checked(built)) == []
    assert faults(checked(built, "wrong")) == [("leak", "lost")]


@pytest.mark.parametrize("level", ["-O0", "-O2"])
def test_allocatables_are_told_from_pointer_arrays(level):
    built = build("heap/programs/beside.f90", level, cc="gfortran")
    data = checked(built)
    assert faults(data) == [] and "Fortran" not in str(data["notices"])
    assert faults(checked(built, "wrong")) == [("leak", "lost")]


@pytest.mark.parametrize("name, level, arguments, lost_bytes", [
    ("beside.f90", "-O0", ["wrong"], [48]), ("beside.f90", "-O2", ["wrong"], [48]),
    ("continued.f90", "-O0", [], [16, 24]), ("continued.f", "-O0", [], [16]),
    ("scopes.f90", "-O0", [], [16, 24, 32]), ("scopes.f90", "-O2 -fno-inline", [], [16, 24, 32])])
def test_fortran_leaks_are_the_same_without_the_source(name, level, arguments, lost_bytes):
    source = Path(shutil.copy(TESTS / "heap" / "programs" / name, "."))
    execute(need("gfortran", "gfortran"), "-g", *level.split(), source.resolve(), "-o", "program")
    present = checked("./program", *arguments)
    source.unlink()
    for data in present, checked("./program", *arguments):
        assert sorted((each["rule"], each["bytes"]) for each in data["findings"]) == [("leak", n) for n in lost_bytes]
        assert "Fortran" not in str(data["notices"])


def test_a_single_leak_of_clang_beside_fortran_is_found():
    need("gfortran", "gfortran")
    built = build("heap/programs/leaks.c", "-w", "-fno-optimize-sibling-calls",
                  "-Wl,-u,_gfortran_set_args,--no-as-needed", "-l:libgfortran.so.5", cc="clang")
    assert "_gfortran_" in built.read_text(encoding="latin-1")
    assert [each["rule"] for each in checked(built, "mapped")["findings"]] == ["leak"]


def test_fortran_without_debug_data_has_only_sure_leaks():
    built = build("heap/programs/lasting.f90", "-g0", cc="gfortran")
    data = checked(built)
    assert faults(data) == [] and "build it with -g" in str(data["notices"])
    assert [each["rule"] for each in checked(built, "wrong")["findings"]] == ["leak"]


def test_a_single_leak_of_c_needs_no_debug_data():
    [finding] = checked(program("leaks.c", "libc", "-g0"), "mapped")["findings"]
    assert (finding["rule"], finding["count"]) == ("leak", 1)


def test_a_leak_below_frames_that_an_agent_named_is_found():
    scheduler = BUILD / "examples" / "scheduler"
    built = build("heap/programs/scheduled.c", f"-L{scheduler}", "-lscheduler", f"-Wl,-rpath,{scheduler}")
    agent = build("agents/programs/plug_in.c", "-fPIC", "-shared")
    [finding] = report(record(built, options=["--check", "mem", "--agent", agent]))["findings"]
    assert (finding["rule"], mark(finding)) == ("leak", "lost")
    assert [frame["function"] for frame in finding["stack"][:3]] == ["lose", "second", "first"]


def test_other_checks_leave_the_allocator_alone():
    for check, expected in ("mutex", False), ("mem", True):
        maps = heddle("run", "-q", "--check", check, "cat", "/proc/self/maps").stdout
        assert ("libheddle-heap" in maps) == expected
