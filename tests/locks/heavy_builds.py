"""--check mutex in optimised and sanitized programs, and beside the runtimes' own locks."""

import pytest

from handles.scenarios import assert_found, checked, marks
from support.harness import MPICH, build, each_mpi, folded, record

C, CPP = "locks/programs/locks.c", "locks/programs/locks.cpp"
HANDLES = "handles/programs/handles.c"
QUIET = {"TSAN_OPTIONS": "report_bugs=0 detect_deadlocks=0", "ASAN_OPTIONS": "detect_leaks=0"}
SCENARIOS = ["not_the_owner", "locked_twice", "thread_ends", "opposite_orders", "gates"]


@pytest.mark.parametrize("cc", ["gcc", "clang"])
@pytest.mark.parametrize("sanitizer", ["thread", "address"])
def test_a_sanitized_program_is_checked(cc, sanitizer):
    program = build(C, "-O0", f"-fsanitize={sanitizer}", cc=cc)
    assert_found(C, SCENARIOS, checked("mutex", program, "wrong", *SCENARIOS, env=QUIET)[0])
    assert checked("all", program, "right", *SCENARIOS, "correct_many_locks", env=QUIET)[0] == []


def test_thread_sanitizer_sees_no_race_in_the_check():
    program = build(CPP, "-fsanitize=thread", cc="g++")
    findings, result = checked("mutex", program, "right", "guards", "correct_notice_at_exit")
    assert findings == [] and "ThreadSanitizer" not in result.stderr


def test_handles_under_thread_sanitizer():
    program = MPICH.build(HANDLES, "-O0", "-fsanitize=thread")
    names = ["leaks", "gap_changed", "interleaved"]
    findings, _ = checked("handle", program, "wrong", *names,
                          env={**QUIET, "UCX_MEM_EVENTS": "no"})
    assert_found(HANDLES, names, findings)


def test_optimised_guards_keep_their_lines():
    names = ["guards", "same_lock_at_two_lines"]
    assert_found(CPP, names, checked("mutex", build(CPP, cc="g++"), "wrong", *names)[0])


@pytest.mark.usefixtures("default_mpi")
@each_mpi
def test_the_locks_of_mpi_are_no_finding(mpi):
    names = [*(name for name in marks(HANDLES) if name != "threads"), "threads"]
    assert checked("mutex", *mpi.launcher(2), mpi.build(HANDLES, "-O0"), "right", *names)[0] == []


def test_a_python_of_many_threads_is_silent():
    script = ("import concurrent.futures as f, os, zlib\n"
              "with f.ThreadPoolExecutor(8) as pool: list(pool.map(zlib.compress, [bytes(9999)] * 999))\n"
              "os.wait() if os.fork() else None")
    assert checked("mutex", "/usr/bin/python3", "-c", script)[0] == []


def test_a_wait_of_c11_hides_its_insides_as_one_of_posix_does():
    paths = folded(record(build(C, "-O0"), "right", "correct_c11_wait"))
    assert ("correct_c11_wait", "cnd_timedwait") in {path[-2:] for path in paths}
