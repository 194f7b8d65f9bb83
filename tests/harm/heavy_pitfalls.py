"""The known ways in which a profiler breaks a process or misleads, one class for each.

heavy_pitfalls_mpi.py has those of MPI jobs.
"""

import os
import re
import shutil
import signal
import subprocess
import tempfile
from pathlib import Path

import pytest

from harm.strict import (RECORDING, STRICT, TELLING, as_bare, assert_took, cpu_paths, faults,
                         strictly)
from stacks.jobs import finish, job, processes_of, stacks
from support.harness import (HEDDLE, TESTS, build, execute, folded, need, report,
                             seconds_under, unavailable)

TOUCHY, FAMILY = "runtime/programs/touchy.c", "runtime/programs/family.c"
OWNER, FORKS = "harm/programs/owner.c", "harm/programs/forks.c"
SHARED = ("-shared", "-fPIC")
each_clock = pytest.mark.parametrize("clock", ["perf", "timer"])


def odd_stacks():
    return build("harm/programs/odd_stacks.c", TESTS / "unwind/programs/assembly.S", "-Wl,-z,now")


def dies():
    return build("faults/programs/dies.c", "-O1", "-w")


def plugin(name):
    return build("runtime/programs/plugin.c", *SHARED, f"-DNAME={name}")


def unharmed(*command, **keywords):
    """For a program that spends 0.1 s in `measured`."""
    as_bare(*command, **keywords)
    assert_took(0.1, "measured")


class TestDeadlockOnTheLoadersLock:
    def test_threads_throw_trace_list_load_and_fork(self):
        libraries = [build("unwind/programs/plugin.cpp", *SHARED, f"-DFRAME={size}", cc="g++")
                     for size in (16, 400)]
        as_bare(build("harm/programs/loader_lock.cpp", "-Wl,-z,now", cc="g++"), *libraries)
        paths = cpu_paths()
        # A tick that interrupts heddle as it learns of a new library cannot get past that library.
        assert seconds_under(paths, "repeat") + seconds_under(paths, "[incomplete]") == pytest.approx(
            5 * 0.25, rel=0.15)
        assert all(seconds_under(paths, "repeat", step) > 0.05
                   for step in ("throws", "traces", "lists", "loads"))


class TestBadReadWhileUnwinding:
    @pytest.mark.parametrize("scenario", ["no_unwind_data", "frame_in_guard_page", "coroutines"])
    def test_odd_stack(self, scenario):
        unharmed(odd_stacks(), scenario)

    def test_generated_code(self):
        unharmed(odd_stacks(), "generated_code")
        assert any(path[-1] == "[code of no module]" for path in cpu_paths())


class TestInterruptedCalls:
    @each_clock
    @pytest.mark.parametrize("source, scenario", [(TOUCHY, "never_retries"),
                                                  (OWNER, "waits_without_retry")])
    def test_no_retry(self, source, scenario, clock):
        as_bare(build(source), scenario, env={"HEDDLE_CLOCK": clock})
        if clock == "perf":  # the timer's few ticks say little about a tenth of a second
            assert_took(0.1, "measured")


class TestForkThatNeverEnds:
    def test_four_gibibytes(self):
        unharmed(build(FORKS), "large")

    def test_from_a_handler_that_interrupted_malloc(self):
        if tuple(map(int, os.confstr("CS_GNU_LIBC_VERSION").split()[1].split(".")[:2])) < (2, 36):
            unavailable("glibc 2.36")
        unharmed(build(FORKS), "from_a_handler")
        # The checks hold freed blocks back, so without them far more of the loop is in libc's lock.
        strictly(build(FORKS), "from_a_handler", options=["--check", "none"])


class TestProcessThatNeverEnds:
    @pytest.mark.parametrize("scenario, status", [("raw_exit", 7), ("raw_exit_of_a_later_thread", 0),
                                                  ("raw_exit_of_an_earlier_thread", 0)])
    def test_raw_exit(self, scenario, status):
        unharmed(build(FORKS), scenario, status=status)


class TestChildKilledByAnInheritedTimer:
    @pytest.mark.parametrize("scenario", ["forks", "execs", "spawns", "vforks", "forks_from_thread"])
    def test_child(self, scenario):
        as_bare(build(FAMILY), scenario)
        assert_took(0.1, "in_parent")
        assert_took(0.1, "in_child")

    def test_cleared_environment(self):
        unharmed(build(FORKS), "clears_environment")


class TestStolenSignal:
    @pytest.mark.parametrize("source, scenario", [
        (TOUCHY, "own_profiler"), (TOUCHY, "own_tick_signal"), (TOUCHY, "sees_default_signals"),
        (TOUCHY, "waits_for_any_signal"), (OWNER, "one_thread_takes_all_signals")])
    def test_signals(self, source, scenario):
        unharmed(build(source), scenario)

    def test_a_build_for_gprof(self):
        program = build("runtime/programs/split.c", "-pg")
        strictly(program, "steady", 0.5)
        assert faults() == []
        assert_took(0.5, "large", "leaf")
        table = execute(need("gprof", "binutils"), "--flat-profile", "--brief", program).stdout
        seconds, calls = re.search(r"(\S+) +(\d+) +\S+ +\S+ +leaf$", table, re.M).groups()
        assert float(seconds) > 0 and calls == "1"


class TestStolenDescriptor:
    @pytest.mark.parametrize("scenario", ["owns_every_descriptor", "closes_a_pipe"])
    def test_descriptors(self, scenario):
        unharmed(build(TOUCHY), scenario)

    def test_reused_numbers_at_the_limit(self):
        unharmed(build(OWNER), "reuses_descriptors")
        assert {path.name: path.read_text() for path in Path().glob("file-*")} == {
            f"file-{number}": str(number) for number in range(3, 64)}


class TestDeliberateFault:
    def test_a_handler_resumes_or_jumps(self):
        as_bare(dies(), "survive")

    def test_threads_with_a_write_barrier_on_the_heap(self):
        unharmed(build(OWNER), "write_barrier")


class TestCrashThatHangsOrCarriesOn:
    @pytest.mark.parametrize("way, number", [
        (["raise"], signal.SIGFPE), (["divide"], signal.SIGFPE), (["thread-overflow"], signal.SIGSEGV),
        (["null", "raises"], signal.SIGSEGV), (["abort", "returns"], signal.SIGABRT)], ids=str)
    def test_wait_status(self, way, number):
        assert as_bare(*TELLING, dies(), *way, findings=["crash"]) == f"{-number}\n"

    def test_a_fault_inside_malloc(self):
        assert as_bare(*TELLING, build(OWNER), "faults_in_malloc", findings=["crash"]) == "-11\n"
        assert "faults_in_malloc" in [frame["function"] for frame in faults()[0]["stack"]]


class TestLostSearchPath:
    def test_a_library_with_its_own_runpath(self):
        Path("lib/plugins").mkdir(parents=True)
        shutil.copy(plugin("plugin"), "lib/plugins/libplugin.so")
        opener = shutil.copy(build("harm/programs/opener.c", *SHARED,
                                   "-Wl,--enable-new-dtags,-rpath,$ORIGIN/plugins"), "lib")
        as_bare(build(OWNER), "opens_through_a_library", opener)
        assert_took(0.1, "run_plugin", "plugin")


class TestSmallStackOverrun:
    @pytest.mark.parametrize("scenario", ["nearly_full_stack", "small_signal_stack"])
    def test_work(self, scenario):
        unharmed(build(TOUCHY), scenario)

    def test_allocations_and_locks(self):
        unharmed(odd_stacks(), "allocates_on_a_full_stack")


class TestEmptyRecording:
    @pytest.mark.parametrize("scenario, argument, status, findings", [
        ("raises", 15, 143, ["interrupted"]), ("raises", 9, 137, ["crash"]), ("exits_at_once", 7, 7, [])])
    def test_ending(self, scenario, argument, status, findings):
        program = build("run/programs/ends.c")
        bare = subprocess.call([program, scenario, str(argument)])
        assert status == (bare if bare >= 0 else 128 - bare)
        strictly(program, scenario, argument, status=status)
        assert [each["kind"] for each in faults()] == findings
        assert_took(0.15, "main", "before_the_end")


class TestWrongNames:
    def test_a_library_loads_where_another_was(self):
        as_bare(build(FAMILY), "loads", plugin("alpha"), "alpha", plugin("omega"), "omega")
        assert_took(0.1, "main", "alpha")
        assert_took(0.1, "main", "omega")

    @pytest.fixture
    def stripped(self):
        whole = build("harm/programs/nameless.c", *SHARED, "-fno-toplevel-reorder")
        execute("objcopy", "--only-keep-debug", whole, "kept.debug")
        execute("objcopy", "--strip-all", "--add-gnu-debuglink=kept.debug", whole, "libnameless.so")
        return Path("libnameless.so").resolve()

    def test_a_stripped_library(self, stripped):
        os.unlink("kept.debug")
        as_bare(build(FAMILY), "loads", stripped, "entry")
        paths = cpu_paths()
        *_, caller, name = max(paths, key=paths.get)
        assert caller == "entry" and re.fullmatch(r"libnameless\.so\+0x[0-9a-f]+", name)
        assert_took(0.1, name)
        assert seconds_under(paths, "neighbour") == 0

    def test_debug_data_in_a_separate_file(self, stripped):
        as_bare(build(FAMILY), "loads", stripped, "entry")
        assert_took(0.1, "entry", "unexported")


class TestParallelWorkUnderCounted:
    def test_totals_match_getrusage_and_views_each_other(self):
        used = float(strictly(build(FORKS), "serial_then_parallel").stdout)
        assert faults() == []
        assert seconds_under(cpu_paths(), "serially") == pytest.approx(0.4, rel=0.1)
        assert seconds_under(cpu_paths(), "in_parallel") == pytest.approx(0.4, rel=0.1)

        def view(name):
            return report(RECORDING, "--view", name, "--metric", "cpu", "--min-percent", "0")
        total = view("tree")["total_seconds"]
        assert total == pytest.approx(used, rel=0.1)
        lines = view("lines")
        assert [sum(cpu_paths().values()),
                sum(row["self_seconds"] for row in view("tree")["tree"]),
                sum(row["self_seconds"] for row in view("flat")["flat"]),
                sum(row["seconds"] for row in view("callers")["callers"] if row["parent"] is None),
                sum(row["self_seconds"] for row in lines["lines"]) + lines["seconds_without_lines"],
                ] == pytest.approx([total] * 5, rel=0.001)


def measured_threads():
    """Its threads are in calls that must not be disturbed."""
    program = build("stacks/programs/threads.c")
    return program, job(HEDDLE, "run", "-q", "-o", RECORDING, *STRICT, program, ranks=1)


class TestAttachDenied:
    def test_a_filter_without_ptrace_and_perf(self):
        program, started = measured_threads()
        deny = [build("runtime/programs/deny.c"), "perf_event_open", build("stacks/programs/without_ptrace.c")]
        quiet = {"LSAN_OPTIONS": "detect_leaks=0"}  # the leak checker needs ptrace
        with started as process:
            [pid] = processes_of(program, process.pid)
            assert "seccomp" in execute(*deny, HEDDLE, "stacks", pid, env=quiet, status=None).stderr
            assert finish(process) == "unharmed\n"
        said = execute(*deny, HEDDLE, "run", "-q", "--force", "-o", RECORDING, *STRICT, build(TOUCHY),
                       "keeps_errno", env=quiet).stderr
        assert "cannot use perf events" in said and "seccomp" in said
        assert sum(cpu_paths().values()) >= 0.1

    def test_an_unprivileged_user(self):
        if os.geteuid() != 0:
            unavailable("root, to act as another user")
        program, started = measured_threads()
        with tempfile.TemporaryDirectory() as public, started as process:
            os.chmod(public, 0o755)
            [pid] = processes_of(program, process.pid)
            result = execute(shutil.copy(HEDDLE, public), "stacks", pid, status=1, cwd=public,
                             user=65534, group=65534, extra_groups=[])
            assert "another user, root" in result.stderr
            assert finish(process) == "unharmed\n"


class TestAttachWearsTheJobOut:
    def test_200_snapshots(self):
        program, started = measured_threads()
        with started as process:
            [pid] = processes_of(program, process.pid)
            assert stacks(pid, "--repeat", "200", "--interval", "0", timeout=100)["problems"] == []
            assert finish(process) == "unharmed\n"
        assert faults() == []
        assert seconds_under(folded(RECORDING), "wait_for_event") > 0

    def test_a_tick_that_is_pending_at_a_stop_ends_no_sleep(self):
        program = build("harm/programs/sleepy_poll.c")
        with job(HEDDLE, "run", "-q", "-o", RECORDING, "--rate", "10000", program, ranks=1) as process:
            [pid] = processes_of(program, process.pid)
            stacks(pid, "--repeat", "200", "--interval", "0", timeout=100, status=None)
            assert finish(process) == "unharmed\n"
