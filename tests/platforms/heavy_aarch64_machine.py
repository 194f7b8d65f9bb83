"""All of heddle on an aarch64 kernel: what qemu-user cannot show, such as perf events, sleeping
threads and ptrace, and MPICH. This machine's heddle reads the recordings."""

import json
import shutil

import pytest

from faults.fault_tools import faults, line_of
from loops.verdicts import assert_verdicts_agree, compile_kernels
from mpi import checks
from mpi.test_profile import FORTRAN_COUNTS, RING_COUNTS, check_ring
from platforms.aarch64 import PROTECTED, cross, cross_mpi, plain_tree, protected_tree
from platforms.machine import boot
from support.harness import folded, report, seconds_under
from support.marks import lines_in

KERNELS = "loops/programs/kernels.c"
VECTOR_FLAGS = {"neon": ["-O3"], "sve": ["-O3", "-march=armv8.2-a+sve"]}
VECTORISED = {}
SCRIPT = """
record() {{
    name=$1; shift
    timeout 200 {heddle} run -q -o $name.heddle -- "$@" >$name.out 2>$name.err
}}
look() {{
    name=$1; shift
    "$@" >$name.out 2>$name.err &
    until [ -s $name.out ]; do sleep 0.1; done
    sleep 0.3
    {heddle} stacks $! >$name.stacks 2>&1
    sleep 0.1
    kill $!
}}
record split {split} phases
record steady {split} steady 2
record calls {split} system_calls
record leaves {leaves}
record openmp {openmp}
record null {dies} null
record neon {neon} 0.02
record sve {sve} 0.02
record columns {faults} columns
record unoptimised {unoptimised} in_cache
HEDDLE_COUNTERS=cycles,instructions record counted {split} phases
HEDDLE_COUNTERS=cycles,r11,r011,r0011,r00011,r000011,r0000011,r00000011,r000000011,r0000000011 \
    record crowded {split} steady 1
{heddle} info --json >info.json
mpirun="mpiexec.hydra -launcher fork -n 2"
record ring $mpirun {ring}
record fortran $mpirun {fortran}
record tail $mpirun {jobs} tail
look spin {single} spin
look clock {single} clock
look epoll {leaves} waits
"""


@pytest.fixture(scope="module", name="out")
def run_everything(tmp_path_factory):
    folder = tmp_path_factory.mktemp("machine")
    shutil.copytree(plain_tree() / "bin", folder / "heddle" / "bin")
    shutil.copytree(protected_tree() / "lib", folder / "heddle" / "lib")
    for name, flags in VECTOR_FLAGS.items():
        VECTORISED[name] = compile_kernels(KERNELS, "aarch64-linux-gnu-gcc", flags, folder / name)
    programs = {
        **{name: folder / name for name in VECTOR_FLAGS},
        "faults": cross("loops/programs/faults.c", "-lm"),
        "unoptimised": cross("loops/programs/faults.c", "-O0", "-g0", "-lm"),
        "heddle": folder / "heddle" / "bin" / "heddle",
        "split": cross("runtime/programs/split.c", PROTECTED),
        "leaves": cross("platforms/programs/leaves.c", PROTECTED),
        "openmp": cross("platforms/programs/team.c", "-fopenmp"),
        "dies": cross("faults/programs/dies.c", "-O1", "-w", PROTECTED),
        "single": cross("stacks/programs/single.c", PROTECTED),
        "ring": cross_mpi("mpi/programs/ring.c", PROTECTED),
        "jobs": cross_mpi("mpi/programs/jobs.c"),
        "fortran": cross_mpi("mpi/programs/ring.F90", "-DMPIF", "-fallow-argument-mismatch", "-w",
                             cc="aarch64-linux-gnu-gfortran")}
    libraries = (folder / "heddle" / "lib").rglob("*.so")
    return boot(folder, SCRIPT.format(**programs), [*programs.values(), *libraries],
                ["/usr/bin/mpiexec.hydra", "/usr/bin/hydra_pmi_proxy"])


def test_known_split_and_its_sleep(out):
    paths = folded(out / "split.heddle")
    assert seconds_under(paths, "main", "long_sleep") > 0.2
    paths = folded(out / "split.heddle", "--metric", "cpu")
    assert seconds_under(paths, "main", "large", "leaf") == pytest.approx(0.5, rel=0.3)
    assert seconds_under(paths, "main", "small", "leaf") == pytest.approx(0.2, rel=0.3)
    assert "heddle: cannot" not in (out / "split.err").read_text()


def test_all_but_one_sample_in_a_thousand_are_complete(out):
    counts = [report(out / f"{name}.heddle")["samples"] for name in ("split", "steady", "calls")]
    print(counts)
    total, complete = (sum(each[key] for each in counts) for key in ("total", "complete"))
    assert total > 1000 and complete >= 0.999 * total


def test_system_calls_are_not_charged_to_the_work_after_them(out):
    paths = folded(out / "calls.heddle", "--metric", "cpu")
    assert seconds_under(paths, "in_kernel") == pytest.approx(seconds_under(paths, "large"), rel=0.4)


def test_sleep_in_a_leaf_has_its_callers(out):
    assert seconds_under(folded(out / "leaves.heddle"), "main", "outer", "in_leaf") > 0.3


def test_openmp_threads_hang_below_their_region(out):
    paths = folded(out / "openmp.heddle", "--metric", "cpu")
    assert seconds_under(paths, "main", "team", "share") == pytest.approx(0.4, rel=0.3)


def test_crash(out):
    [crash] = faults(out / "null.heddle")
    assert "null pointer" in crash["message"]
    assert line_of("dies.c", "null") in lines_in(crash, "dies.c")[:2]


@pytest.mark.parametrize("name, source, counts", [("ring", "ring.c", RING_COUNTS),
                                                  ("fortran", "ring.F90", FORTRAN_COUNTS)])
def test_mpi_calls_and_their_lines(out, name, source, counts):
    assert "sum 19\n" in (out / f"{name}.out").read_text(), (out / f"{name}.err").read_text()
    data = report(out / f"{name}.heddle")
    check_ring(data, source)
    assert checks.totals(data) == counts


def test_an_mpi_tail_call_keeps_its_line_and_its_frame(out):
    line = checks.line_of("jobs.c", "tail")
    assert checks.calls_at(report(out / "tail.heddle"), "jobs.c", line) == [("MPI_Barrier", 2, 0)]
    assert seconds_under(folded(out / "tail.heddle"), "main", "meet", "MPI_Barrier") > 0


@pytest.mark.parametrize("state, function", [("spin", "spin"), ("clock", "read_clock")])
def test_stacks_of_a_running_process(out, state, function):
    stacks = (out / f"{state}.stacks").read_text()
    assert "main" in stacks and function in stacks


def test_a_wait_that_had_to_be_stopped_goes_on(out):
    stacks = (out / "epoll.stacks").read_text()
    assert "main" in stacks and "waits" in stacks
    assert (out / "epoll.err").read_text() == ""


@pytest.mark.parametrize("name, bits", [("neon", 128), ("sve", 256)])
def test_vector_verdicts(out, name, bits):
    loops = assert_verdicts_agree(out / f"{name}.heddle", KERNELS, VECTORISED[name])
    assert (loops["triad"]["vector_share"], loops["triad"]["vector_bits"]) == (1, bits)
    assert loops["divide"]["instructions"]["division"] and loops["filter"]["recurrence"]


@pytest.mark.parametrize("name, cause", [("columns", "strided"), ("unoptimised", "unoptimised")])
def test_advice_on_loops(out, name, cause):
    assert [each["cause"] for each in report(out / f"{name}.heddle")["findings"]] == [cause]


def test_cycles_and_instructions(out):
    """The machine runs an instruction every 4 ns, and counts a cycle in each one."""
    assert "cycles" in json.loads((out / "info.json").read_text())["counters"]["hardware"]
    data = report(out / "counted.heddle")
    assert not any(each["scaled"] for each in data["counters"])
    assert data["derived"]["instructions_per_cycle"] == pytest.approx(0.25, rel=0.02)
    cycles, time = (folded(out / "counted.heddle", "--metric", name) for name in ("cycles", "cpu"))
    for part in "large", "small":
        assert seconds_under(cycles, "main", part) / 1e3 == pytest.approx(seconds_under(time, "main", part), rel=0.25)


def test_counters_that_take_turns_are_scaled_and_marked(out):
    data = report(out / "crowded.heddle")
    counts = [each["count"] for each in data["counters"]]
    assert len(counts) == 10 and max(counts) < 1.1 * min(counts)
    assert sum(each["scaled"] and each["counted_share"] < 0.9 for each in data["counters"]) >= 9
    assert any("scaled up" in notice for notice in data["notices"])
