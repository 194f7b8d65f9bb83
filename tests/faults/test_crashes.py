"""Crashes of one process: the cause, the line, and an end like that of a bare run."""

import os
import re
import resource
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from faults.fault_tools import faults, line_of, run, started
from support.harness import HEDDLE, build, execute, heddle, need, unavailable
from support.marks import lines_in


def dies():
    return build("faults/programs/dies.c", "-O1", "-w")


def ends_as_bare(*command):
    """Python tells a signal from an exit status, which a shell does not."""
    telling = [sys.executable, "-S", "-c", "import subprocess, sys; print(subprocess.call(sys.argv[1:]))"]
    assert run(*telling, *command).stdout == execute(*telling, *command).stdout


@pytest.mark.parametrize("way, mark, words", [
    ("null", "null", "null pointer, at address 0x0 (SIGSEGV)"),
    ("thread-null", "null", "null pointer"),
    ("overflow", "overflow", "stack overflow"),
    ("thread-overflow", "overflow", "stack overflow"),
    ("divide", "divide", "integer division by zero"),
    ("raise", "raise", "raised a signal (SIGFPE)"),
    ("malloc", "malloc", "SIGSEGV"),
    ("free", "free", "double free"),
    ("abort", "abort", "the program called abort (SIGABRT)"),
    ("assert", "assert", 'Assertion `strcmp(way, "assert") != 0\' failed'),
])
def test_cause_and_line(way, mark, words):
    result = run(dies(), way)
    [crash] = faults()
    assert crash["kind"] == "crash" and words in crash["message"]
    assert (crash["class"], crash["cause"]) == ("fault", "stack-overflow" if mark == "overflow" else "signal")
    assert line_of("dies.c", mark) in lines_in(crash, "dies.c")[:2]
    assert "Crash of dies" in result.stderr and f"dies.c:{line_of('dies.c', mark)}" in result.stderr
    assert result.returncode == 128 - subprocess.call([dies(), way], stderr=subprocess.DEVNULL)


@pytest.mark.parametrize("way, handler", [
    ("null", "raises"), ("null", "exits"), ("null", "aborts"), ("null", "once"),
    ("abort", "returns"), ("abort", "raises"), ("overflow", "exits")])
def test_beside_the_programs_handler(way, handler):
    ends_as_bare(dies(), way, handler)
    [crash] = faults()
    assert way in crash["message"]
    assert line_of("dies.c", way) in lines_in(crash, "dies.c")[:2]


def test_an_ignored_fault_still_kills():
    ends_as_bare(dies(), "null", "ignores")


def test_a_survived_fault_is_no_crash():
    run(dies(), "survive", status=0)
    assert faults() == []


def test_a_childs_crash_is_not_called_the_programs():
    run(dies(), "child", status=0)
    [crash] = faults()
    assert crash["message"].startswith("Crash of a child of dies")
    assert lines_in(crash, "dies.c")[0] == line_of("dies.c", "null")


def test_without_sampling():
    run(dies(), "thread-null", options=["--rate", "0"], status=139)
    [crash] = faults()
    assert lines_in(crash, "dies.c")[0] == line_of("dies.c", "null")
    assert any(frame["function"] == "on_thread" for entry in crash["related"] for frame in entry["stack"])


def test_uncaught_exception():
    run(build("faults/programs/throws.cpp", cc="g++"), status=134)
    [crash] = faults()
    assert "uncaught exception of type std::out_of_range" in crash["message"]
    assert (crash["cause"], crash["settings"], crash["waits_for"]) == ("exception", None, None) and crash["cure"]
    assert lines_in(crash, "throws.cpp")[0] == line_of("throws.cpp", "throw")


def test_beside_fortrans_handler():
    result = run(build("faults/programs/dies.f90", "-O0", cc="gfortran"), status=139)
    [crash] = faults()
    assert "Backtrace for this error" in result.stderr and "null pointer" in crash["message"]
    assert lines_in(crash, "dies.f90")[0] == line_of("dies.f90", "null")


def test_core_is_as_bare():
    if not Path("/proc/sys/kernel/core_pattern").read_text().startswith("core") or (
            resource.getrlimit(resource.RLIMIT_CORE)[1] != resource.RLIM_INFINITY):
        unavailable("a kernel that writes core files to the working folder")
    run("sh", "-c", f"ulimit -c unlimited; exec {dies()} null", status=139)
    [core] = Path().glob("core*")
    shown = execute(need("gdb", "gdb"), "-nx", "-batch", "-ex", "bt 1", "-ex", "p $_siginfo.si_code",
                    dies(), core).stdout
    assert re.search(r"#0 .*write_null", shown) and "$1 = 1" in shown
    assert core.stat().st_blocks * 512 < 50e6


def test_freeze_holds_the_process_for_gdb():
    with started("--on-error", "freeze", "--hang-after", "200ms", dies(), "null",
                 stderr=subprocess.PIPE) as process:
        pid = next(line.split()[-1] for line in process.stderr if "gdb -p" in line)
        shown = execute(need("gdb", "gdb"), "-nx", "-batch", "-p", pid, "-ex", "bt").stdout
        assert "write_null" in shown and process.poll() is None
        os.kill(int(pid), signal.SIGTERM)
        assert process.wait(30) == -signal.SIGSEGV
    assert [finding["kind"] for finding in faults()] == ["crash"]


def test_debug_without_a_terminal_prints_variables():
    need("gdb", "gdb")
    result = run(dies(), "divide", options=["--on-error", "debug"], status=136,
                 start_new_session=True)
    assert re.search(r'way = .*"divide"', result.stderr)


def test_debug_gives_the_terminal_to_the_debugger():
    need("gdb", "gdb")
    result = execute(need("script", "bsdutils"), "-qec",
                     f"{HEDDLE} run -q --on-error debug {dies()} null", "/dev/null",
                     input="print 6 * 7 + 1000\nquit\n", status=139)
    assert "1042" in result.stdout


@pytest.mark.parametrize("option, value, words", [
    ("--on-error", "panic", "freeze"), ("--hang-after", "soon", "--hang-after"),
    ("--hang-after", "0", "cannot be zero"), ("--hang-after", "5ms", "below 200ms")])
def test_bad_options(option, value, words):
    assert words in heddle("run", option, value, "true", status=125).stderr
    assert list(Path().iterdir()) == []


def test_debug_needs_gdb():
    result = execute("env", "PATH=/nowhere", HEDDLE, "run", "--on-error", "debug", dies(), status=125)
    assert "needs gdb" in result.stderr
