"""libheddle's backtraces, names and crash handler, from programs that link it."""

import os
import random
import re
import shutil
import signal
import struct
import subprocess
from pathlib import Path

import pytest

from support.harness import BUILD, ROOT, build, execute, need, record
from support.marks import line_finder

LIBRARY = BUILD / "lib" / "libheddle.so.0"
PRINT, FREEZE, DEBUG = range(3)
line_of = line_finder("library/programs")


def program(name):
    return build(f"library/programs/{name}.c", f"-L{LIBRARY.parent}", "-lheddle", "-ldl",
                 "-Wl,--enable-new-dtags", f"-Wl,-rpath,{LIBRARY.parent}")


def relay(*flags):
    return build("library/programs/relay.c", "-shared", "-fPIC", *flags, name="librelay.so")


@pytest.fixture
def with_lines():
    """A plug-in that was built with ASan needs its runtime in the program."""
    linked = execute("ldd", BUILD / "lib" / "heddle" / "libheddle-lines.so").stdout
    runtime = re.search(r"libasan\S* => (\S+)", linked)
    return {"LD_PRELOAD": runtime[1]} if runtime else {}


@pytest.fixture
def without_lines():
    """The library alone, as where libdw is missing."""
    Path("alone").mkdir()
    shutil.copy(LIBRARY, "alone")
    return {"LD_LIBRARY_PATH": str(Path("alone").resolve())}


def names(library, *replacement, env):
    result = execute(program("names"), Path(library).resolve(), *replacement, env=env)
    return [line.split("\t") for line in result.stdout.splitlines()], result.stderr


def test_exports_its_interface_and_needs_libc_alone():
    headers = "".join((ROOT / "include" / "heddle" / f"{name}.h").read_text()
                      for name in ["backtrace", "crash", "modules", "shared_memory", "spinlock"])
    exported = execute("nm", "-D", "--defined-only", "--just-symbols", LIBRARY).stdout.split()
    assert set(exported) == set(re.findall(r"(heddle_\w+)\(", headers))
    needed = re.findall(r"NEEDED.*\[(lib\w+)", execute("readelf", "-d", LIBRARY).stdout)
    assert set(needed) <= {"libc", "libdl", "libpthread"}


@pytest.mark.parametrize("setting", ["plain", "coroutines", "signals"])
def test_backtraces_match_the_return_addresses(setting):
    execute(program("stacks"), setting)


def test_a_library_in_the_place_of_another():
    execute(program("stacks"), relay("-DFRAME=200"), relay("-DFRAME=600"))


def test_names_come_back_with_descriptors():
    execute(program("hindered"), "descriptors")


def test_a_library_is_found_though_the_last_listing_missed_it():
    execute(program("hindered"), relay("-DFRAME=200"), relay("-DFRAME=600"))


def test_works_under_heddle_run():
    record(program("stacks"), "plain")


def test_lines_and_inlined_calls(with_lines):
    found, _ = names(relay("-DPRIVATE"), env=with_lines)
    assert [(row[0], Path(row[1]).name, int(row[2]), row[3]) for row in found[:2]] == [
        ("inlined_step", "relay.c", line_of("relay.c", "the inlined line"), "1"),
        ("private_step", "relay.c", line_of("relay.c", "the outer line"), "0")]
    assert execute("addr2line", "-fe", found[2][4], found[2][5]).stdout.split()[0] == "relay"


@pytest.mark.parametrize("setting", ["with_lines", "without_lines"])
def test_symbols_and_then_offsets(setting, request):
    env = request.getfixturevalue(setting)
    execute("strip", "--strip-debug", relay("-DPRIVATE"), "-o", "lib.so")
    found, _ = names("lib.so", env=env)
    assert [row[:3] for row in found] == [["private_step", "-", "0"], ["relay", "-", "0"]]

    execute("strip", "lib.so")
    stripped, printed = names("lib.so", env=env)
    assert [(row[0], row[6]) for row in stripped] == [("-", "-"), ("relay", "-")]
    assert printed == f"  #0  lib.so+0x{found[0][5]}\n  #1  relay  (lib.so+0x{found[1][5]})\n"


@pytest.mark.parametrize("setting", ["with_lines", "without_lines"])
def test_damaged_files_give_addresses_and_a_notice(setting, request):
    env = request.getfixturevalue(setting)
    whole = relay("-DPRIVATE").read_bytes()
    table, = struct.unpack_from("<Q", whole, 0x28)

    def names_from(contents):
        Path("lib.so").write_bytes(whole)
        Path("other").write_bytes(contents)
        return names("lib.so", "other", env=env)

    offsets = [row[5] for row in names_from(whole)[0][-2:]]
    for contents in [b"", whole[:40], whole[:table + 100], b"text" * 99, relay().read_bytes()]:
        found, printed = names_from(contents)
        assert [(row[0], row[5], row[6]) for row in found] == [
            ("-", offset, "notice") for offset in offsets]
        assert printed.count("cannot name the code in") == 1

    dice = random.Random(9)
    for _ in range(25):
        damaged = bytearray(whole)
        for _ in range(30):
            damaged[dice.randrange(table - 1500, len(whole))] = dice.choice([0, 27, 127, 255])
        found, printed = names_from(damaged)
        assert found[-1][5] == offsets[-1] and "\x1b" not in printed


def crash(how, action=PRINT, *debugger, **options):
    """Not through timeout(1), which would hide the signal."""
    env = {**os.environ, **options.pop("env", {})}
    return subprocess.run([program("crashes"), how, str(action), *debugger], env=env, timeout=60,
                          stdin=subprocess.DEVNULL, capture_output=True, text=True)


@pytest.mark.parametrize("how, status, said", [
    ("suspended", -signal.SIGABRT, "an abort (SIGABRT)"),
    ("store", -signal.SIGSEGV, "(SIGSEGV) at 0x0\n  #0  store at crashes.c:LINE  (crashes+0x"),
    ("together", -signal.SIGSEGV, "#0  store at"),
    ("handled", signal.SIGSEGV + 30, "#0  store at"),
    ("overflow", -signal.SIGSEGV, "#99 recurse at"),
    ("heap", -signal.SIGABRT, " free_twice at"),
    ("raise", -signal.SIGFPE, " main at"),
])
def test_a_crash_is_printed_once_and_ends_as_it_would(how, status, said):
    result = crash(how)
    assert said.replace("LINE", str(line_of("crashes.c", "the faulty line"))) in result.stderr
    assert (result.returncode, result.stderr.count(" met "), result.stdout) == (status, 1, "")


def test_a_closed_pipe_does_not_change_the_end():
    assert crash("unread").returncode == -signal.SIGSEGV


def test_a_crash_without_the_helper_has_symbols(without_lines):
    assert "#0  store  (crashes+0x" in crash("store", env=without_lines).stderr


def test_a_frozen_process_waits_for_a_debugger():
    with subprocess.Popen([program("crashes"), "store", str(FREEZE)], stderr=subprocess.PIPE,
                          text=True) as process:
        try:
            assert any(f"gdb -p {process.pid}" in line for line in process.stderr)
            session = execute(need("gdb", "gdb"), "-nx", "-batch", "-p", process.pid,
                              "-ex", "continue", "-ex", "continue").stdout
            assert re.search(r"received signal SIGSEGV.*\n.*store", session)
            assert process.wait(30) == -signal.SIGSEGV
        finally:
            process.kill()


def test_a_debugger_is_started():
    need("gdb", "gdb")
    result = crash("store", DEBUG)
    assert re.search(r"<signal handler called>.*store \(", result.stdout, re.DOTALL)
    assert result.returncode == -signal.SIGSEGV
    assert re.fullmatch(r"a; b \d+\n", crash("store", DEBUG, "echo", "a; b").stdout)
    assert "cannot start the debugger absent" in crash("store", DEBUG, "absent").stderr
    assert crash("store", 3).returncode == crash("store", DEBUG, *"x" * 31).returncode == 22
