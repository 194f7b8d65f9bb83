"""OpenMP under GCC's libgomp and LLVM's libomp."""

import shutil
from pathlib import Path

import pytest
from agents.truth import (blame, check_holder, check_leaves, check_serial_code,
                          is_whole_recursion, starts_once_at_main, summary)
from support.harness import BUILD, build, each_mpi, execute, folded, heddle, need, record, report, seconds_under

each_compiler = pytest.mark.parametrize("cc", ["gcc", "clang"])
# On a busy machine, a thread that yields is hardly ever sampled.
SPINS = {"OMP_WAIT_POLICY": "active", "KMP_USE_YIELD": "0"}
SLEEPS = {"OMP_WAIT_POLICY": "passive"}
CONSTRUCTS = ["static_loop", "dynamic_loop", "monotonic_loop", "guided_loop", "runtime_loop",
              "sections", "nested", "reductions", "task_loop"]
NOTICE = "have physical call paths"


def program(cc, *flags):
    return build("agents/programs/openmp.c", "-fopenmp", *flags, cc=cc)


def library_of(cc, name):
    return Path(execute(cc, f"-print-file-name={name}").stdout.strip())


@each_compiler
def test_loops_hang_under_their_callers(cc):
    leaves = check_leaves(record(program(cc), "loops"), lambda path: (
        starts_once_at_main(path) and path.count("phase") == 1
        and sum(map(path.count, CONSTRUCTS)) == 1
        and ("nested" not in path or path.count("inner") == 1)))
    assert all(seconds_under(leaves, "main", "loops", "phase", name) for name in CONSTRUCTS)


@pytest.mark.parametrize("cc, flags", [("gcc", []), ("clang", []), ("clang", ["-DTIED=untied"])])
def test_tasks_hang_under_their_makers(cc, flags):
    check_leaves(record(program(cc, *flags), "tasks"), is_whole_recursion)


@pytest.mark.parametrize("case", ["loops", "tasks"])
def test_a_team_of_one_has_the_same_paths(case):
    recording = record(program("gcc"), case, env={"OMP_NUM_THREADS": "1"})
    check_leaves(recording, is_whole_recursion if case == "tasks" else starts_once_at_main)
    assert not any("GOMP_" in name for path in folded(recording) if path[-1] == "leaf" for name in path)


def test_code_of_gcc_runs_on_libomp():
    libomp = execute("ldd", program("clang")).stdout.split("libomp.so.5 => ")[1].split()[0]
    recording = record(program("gcc"), "tasks", env={"LD_PRELOAD": libomp})
    check_leaves(recording, is_whole_recursion)


@pytest.mark.timed
@each_compiler
@pytest.mark.parametrize("policy", [SPINS, SLEEPS], ids=["spins", "sleeps"])
def test_serial_code_is_blamed(cc, policy):
    check_serial_code(record(program(cc), "serial", env=policy))


@pytest.mark.timed
def test_a_sleeping_master_is_blamed():
    check_serial_code(record(program("gcc"), "sleep", env=SPINS), "serial_sleep")


@pytest.mark.timed
def test_brief_serial_phases_are_blamed():
    caused = blame(record(program("gcc"), "fine", env=SPINS))
    assert seconds_under(caused, "fine_grained", "serial") > 0


def test_waits_during_a_slow_exit_leave_no_idleness_without_a_cause():
    calls = "openat,pwrite64"
    slow_files = [need("strace", "strace"), "-o", "trace", "-e", f"trace={calls}", "-e", f"inject={calls}:delay_enter=20000"]
    blame(record(*slow_files, program("gcc"), "tasks", 1, env=SPINS))


def test_the_old_form_of_a_region():
    check_leaves(record(program("gcc"), "old"),
                 lambda path: starts_once_at_main(path) and "old_region" in path)


def test_fortran():
    recording = record(build("agents/programs/waves.f90", "-fopenmp", "-O0", cc="gfortran"))
    check_leaves(recording, lambda path: starts_once_at_main(path) and "solve" in path)


def test_memory_follows_paths_and_not_tasks():
    """A record for each of these 560,000 tasks would take 68 MiB."""
    result = heddle("run", "-q", "--rate", 10, "-o", "job.heddle", program("gcc"), "growth")
    assert int(result.stdout) < 16 * 1024


@each_mpi
def test_a_master_in_mpi_passes_its_blame_to_the_late_rank(mpi):
    """Three threads wait for half a second: both of rank 0, and the second of rank 1."""
    hybrid = mpi.build("agents/programs/hybrid.c", "-fopenmp")
    recording = record(*mpi.launcher(2), hybrid, env=SLEEPS)
    check_leaves(recording, lambda path: starts_once_at_main(path) and "solve" in path)
    caused = folded(recording, "--metric", "idle")
    assert seconds_under(caused, "main", "serial_sleep") > 1.1


@each_compiler
@pytest.mark.parametrize("case", ["critical", "lock"])
def test_the_holder_is_blamed(cc, case):
    check_holder(record(program(cc), case, env={"KMP_USE_YIELD": "0"}))


@each_compiler
def test_tiny_tasks_show_as_overhead(cc):
    recording = record(program(cc), "tasks", 17)
    paths = folded(recording, "--metric", "cpu")
    assert seconds_under(paths, "[runtime]") > 0.1 * sum(paths.values())
    assert seconds_under(paths, "[other]") == 0
    blame(recording)


@pytest.mark.parametrize("cancellation", ["false", "true"])
def test_arguments_reach_tasks(cancellation):
    record(program("gcc"), "arguments", env={"OMP_CANCELLATION": cancellation})


@each_compiler
def test_wrappers_work_where_nothing_is_measured(cc):
    execute(program(cc), "tasks", 6,
            env={"LD_PRELOAD": str(BUILD / "lib/heddle/libheddle-preload.so")})


def test_each_module_keeps_its_own_copy_of_the_runtime():
    def module(cc, *flags):
        return build("agents/programs/module.c", "-fopenmp", "-fPIC", "-shared", *flags, cc=cc)

    # A second libgomp, under a name that tells nothing.
    rename = lambda path: path.read_bytes().replace(b"libgomp.so.1\0", b"libgomq.so.1\0")
    Path("libgomq.so.1").write_bytes(rename(library_of("gcc", "libgomp.so.1")))
    Path("twin.so").write_bytes(rename(module("gcc")))
    recording = record(build("agents/programs/loader.c"), module("gcc"), "./twin.so",
                       module("clang"), env={"LD_LIBRARY_PATH": ".", **SLEEPS})
    paths = folded(recording)
    assert seconds_under(paths, "main", "compute", "leaf") > 0.6 * seconds_under(paths, "leaf")
    [notice] = [each for each in report(recording)["notices"] if "libgomq" in each]
    assert "renamed libgomp" in notice and "statically" not in notice


def test_a_libgomp_named_as_in_pythons_wheels_is_followed():
    copy = Path(shutil.copy(library_of("gcc", "libgomp.so.1"), "libgomp-a34b3233.so.1.0.0")).resolve()
    recording = record(program("gcc"), "tasks", env={"LD_PRELOAD": str(copy)})
    assert NOTICE not in summary(recording)
    check_leaves(recording, is_whole_recursion)


def test_a_static_runtime_gives_physical_paths_and_a_notice():
    static = program("gcc", library_of("gcc", "libgomp.a"), "-Wl,--as-needed")
    recording = record(static, "tasks")
    assert summary(recording).count(NOTICE) == 1 and "statically" in summary(recording)
    assert not any("main" in path and "gomp_thread_start" in path for path in folded(recording))


def test_an_unknown_version_gives_physical_paths_and_a_notice():
    rename = lambda path: path.read_bytes().replace(b"libgomp.so.1\0", b"libgomp.so.9\0")
    Path("libgomp.so.9").write_bytes(rename(library_of("gcc", "libgomp.so.1")))
    Path(shutil.copy(program("gcc"), "later")).write_bytes(rename(program("gcc")))
    recording = record("./later", "tasks", env={"LD_LIBRARY_PATH": "."})
    assert summary(recording).count(NOTICE) == 1 and "this version" in summary(recording)
    assert seconds_under(folded(recording), "[idle]") == 0


@pytest.mark.parametrize("variable", ["OMP_TOOL_LIBRARIES", "LD_PRELOAD"])
def test_the_programs_own_tool_keeps_working(variable):
    tool = build("agents/programs/own_tool.c", "-fPIC", "-shared", cc="clang")
    result = heddle("run", "-q", "-o", "job.heddle", program("clang"), "tasks",
                    env={variable: str(tool)})
    assert result.stdout == "own tool\n"
    assert summary("job.heddle").count(NOTICE) == 1


@pytest.mark.parametrize("flags", [(), ("-Wl,--no-as-needed", "-lgomp")], ids=str)
def test_probing_for_a_runtime_gets_the_bare_answers(flags):
    probes = build("agents/programs/probes.c", *flags)
    bare = execute(probes).stdout
    assert bare.startswith("weak 1 1" if flags else "weak 0 0")
    assert heddle("run", "-q", probes).stdout == bare


def test_weak_references_of_libraries_opened_later_are_as_bare():
    source, shared = "agents/programs/weak_probes.c", ("-shared", "-fPIC", "-Wl,--no-as-needed", "-DPLUG_IN")
    plain, parallel = build(source, *shared), build(source, *shared, "-lgomp")
    needed = build(source, *shared, "-Wl,--hash-style=sysv")
    beside_runtime = build(source, *shared, needed, "-lgomp")
    # The runtime stays loaded, where `plain` cannot see it and `needed` can.
    command = build(source), f"-{plain}", parallel, f"-{plain}", plain, beside_runtime
    bare = execute(*command).stdout
    assert bare.count("constructor 0 0 0 0") == 3 and bare.count("constructor 1 0 0 0") == 3
    assert heddle("run", "-q", *command).stdout == bare


def test_a_runtime_in_a_plug_ins_scope_is_found_from_there_alone():
    source, shared = "agents/programs/local_probes.c", ("-shared", "-fPIC", "-Wl,--no-as-needed")
    plain, parallel = build(source, *shared, "-DPLUG_IN"), build(source, *shared, "-DPLUG_IN", "-lgomp")
    beside_runtime = build("agents/programs/probes.c", *shared, plain, "-lgomp")
    command = build(source), plain, parallel, beside_runtime, plain
    bare = execute(*command).stdout
    assert bare.count("plug-in 1") == 2 and bare.count("unloaded") == 4 and "program 1" not in bare
    assert heddle("run", "-q", *command).stdout == bare
