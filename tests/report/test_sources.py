"""What the views make of real programs' functions and source files."""

import re
import shutil
from pathlib import Path

import pytest

from support.harness import TESTS, build, execute, heddle, need, record, report

PROGRAMS = TESTS / "report" / "programs"
SLEEPER = ["#include <unistd.h>", "/* a", "   b */", "int main(void)", "{", "    return usleep(80000);", "}", ""]


def recursive(recording):
    tree = heddle("report", recording, "--view", "tree", "--min-percent", "0").stdout
    marked = re.findall(r"(\w+) +\S+ +recursive$", tree, re.M)
    return [name for name in marked if name in {"step", "inlined", "helper", "descend", "solve"}]


@pytest.mark.parametrize("compiler", ["g++ -g", "clang++ -g", "g++ -g -gsplit-dwarf", "g++ -g -flto", "g++"])
def test_functions_of_one_name_are_not_recursive(compiler):
    shutil.copy(PROGRAMS / "namesakes.cpp", "second.cpp")
    name, *flags = compiler.split()
    command = [need(name, name), *flags, "-O2", f"-I{TESTS}"]
    execute(*command, "-DSECOND", "-c", "second.cpp")
    execute(*command, PROGRAMS / "namesakes.cpp", "second.o", "-o", "app")
    recording = record("./app")
    assert recursive(recording) == ["descend"]
    names = [row["function"] for row in report(recording, "--view", "flat")["flat"]]
    assert [names.count(name) for name in ["step", "helper", "descend", "main"]] == [2, 2, 1, 1]
    if flags:
        assert (names.count("inlined"), names.count("work")) == (2, 1)


@pytest.mark.parametrize("debug", ["-g", "-g0"])
def test_a_split_function_is_not_recursive(debug):
    program = build("report/programs/split.c", debug, "-fno-optimize-sibling-calls", "-fno-ipa-cp")
    assert b"solve.part.0" in program.read_bytes()
    assert recursive(record(program)) == []


def test_a_call_in_a_region_is_shown_at_its_line():
    line = next(number for number, text in enumerate((PROGRAMS / "phases.c").read_text().splitlines(), 1) if "@call" in text)
    callers = report(record(build("report/programs/phases.c")), "--function", "brief")["callers"]
    assert [(row["function"], row["line"]) for row in callers[1:]] == [("steps", None), ("main", line)]


def line_in(recording, file, function="main"):
    lines = report(recording, "--view", "lines")["lines"]
    line = max((row for row in lines if row["function"] == function), key=lambda row: row["seconds"])
    assert line["file"].endswith(file)
    return line


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
@pytest.mark.parametrize("ends", [["\r"], ["\r\n"], ["\n", "\r", "\r\r\n", "\n\r"]], ids=ascii)
def test_lines_are_counted_as_the_compiler_counts_them(compiler, ends):
    Path("app.c").write_bytes(("\ufeff" + "".join(line + ends[i % len(ends)] for i, line in enumerate(SLEEPER))).encode())
    execute(need(compiler, compiler), "-g", "app.c", "-o", "app")
    recording = record("./app")
    assert line_in(recording, "app.c")["text"] == SLEEPER[5] and "\ufeff".encode() not in recording.read_bytes()


@pytest.mark.parametrize("name", ["app.f90", "app.F90"])
def test_fortran_counts_a_lone_return_only_when_preprocessed(name):
    Path(name).write_bytes(b"! a\r! b\r! c\nprogram app\n  call execute_command_line('sleep 0.1')\nend\n")
    execute(need("gfortran", "gfortran"), "-g", name, "-o", "app")
    assert "call execute" in line_in(record("./app"), name, "app")["text"]


@pytest.mark.parametrize("folder, source, is_kept", [(".", "app.c", True), (".", "./app.c", False), ("build", "../app.c", True),
                                                     ("build", "../app.c", False)])
def test_a_relative_source_path_is_the_users(folder, source, is_kept):
    Path("build").mkdir()
    Path("app.c").write_text("\n".join(SLEEPER))
    execute("gcc", "-g", f"-ffile-prefix-map={Path(folder).resolve()}=.", source, "-o", "app", cwd=folder)
    if not is_kept:
        Path("app.c").unlink()
    recording = record(Path(folder, "app").resolve(), output=Path("job.heddle").resolve(), cwd="/")
    assert line_in(recording, "app.c")["text"] == (SLEEPER[5] if is_kept else None)
    summary = heddle("report", recording).stdout
    assert re.search(r"% +app\.c:6 ", summary), summary
