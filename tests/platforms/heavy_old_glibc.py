"""The libraries, built against glibc 2.17 and run in programs that use it, with its own loader."""

import os
import shutil
import sys
from functools import cache

import pytest

from platforms.other_builds import build_tree, needed_by, preloaded_libraries
from support.conda import conda_prefix
from support.harness import HEDDLE, TESTS, execute, need

PARTS_OF_LIBC = {"libc.so.6", "libdl.so.2", "libpthread.so.0", "ld-linux-x86-64.so.2"}
COMPILER = """#!/bin/sh
exec {gcc} --sysroot={root} -B{root}/usr/lib64 -L{root}/usr/lib64 -L{root}/lib64 -nostdinc \\
    -isystem {own} -isystem {root}/usr/include "$@" {linking}
"""


def write_compiler(path, linking=""):
    # pthread_exit loads libgcc_s, and this machine's needs a later glibc.
    prefix = conda_prefix("glibc2.17", "sysroot_linux-64=2.17", "libgcc=14")
    root = prefix / "x86_64-conda-linux-gnu" / "sysroot"
    gcc = need("gcc", "gcc")
    own = execute(gcc, "-print-file-name=include").stdout.strip()
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(COMPILER.format(gcc=gcc, root=root, own=own, linking=linking.format(root=root)))
    path.chmod(0o755)
    return path


@cache
def old_tree():
    compiler = write_compiler(HEDDLE.parents[1] / "tests" / "platforms" / "old-gcc")
    return build_tree("glibc2.17", f"-DCMAKE_C_COMPILER={compiler}", "-DHEDDLE_HOST=OFF",
                      "-DCMAKE_C_FLAGS=-O1 -Werror=implicit-function-declaration")


def test_the_libraries_need_only_parts_of_that_libc():
    for library in preloaded_libraries(old_tree()):
        assert needed_by(library) <= PARTS_OF_LIBC | {"libheddle-preload.so"}, library


@pytest.mark.parametrize("tests, choice", [
    pytest.param("runtime/test_accuracy.py", "known_split and gcc", marks=pytest.mark.timed),
    ("runtime/test_accuracy.py", "parallel_work or ten_thousand"),
    # This libc has no C11 threads, and its timers' threads can be followed.
    ("runtime/test_following.py", "not c11_threads and not cannot_be_followed"),
    ("runtime/test_harmless.py", "(same_as_bare and not own_profiler) or fatal_signal"),
    ("faults/test_crashes.py", "cause_and_line or beside_the_programs"),
    # This libc answers a bad timeout otherwise than that program expects, even without heddle.
    ("agents/test_posix.py", "not manners and not timed"),
    pytest.param("agents/test_posix.py", "timed", marks=pytest.mark.timed)])
def test_the_preload_tests_pass(tests, choice, tmp_path):
    """They get a heddle whose libraries are the old ones, and a gcc that builds for the old libc."""
    (old_tree() / "bin").mkdir(exist_ok=True)
    shutil.copy(HEDDLE, old_tree() / "bin")
    write_compiler(tmp_path / "path" / "gcc", "-D__NO_STRING_INLINES -ldl -lrt -lutil "
                   "-Wl,--disable-new-dtags,-rpath,{root}/lib64:{root}/../../lib "
                   "-Wl,--dynamic-linker={root}/lib64/ld-linux-x86-64.so.2")
    said = execute(sys.executable, "-m", "pytest", "-q", "--tb=short", "-p", "no:cacheprovider",
                   f"--basetemp={tmp_path / 'runs'}", TESTS / tests, "-k", choice, timeout=600,
                   env={"TEST_BUILD_DIR": str(old_tree()),
                        "PATH": f"{tmp_path / 'path'}:{os.environ['PATH']}"}).stdout
    assert " passed" in said
