"""Each cause in a build or a loop is named at its line, and its twins get no such advice."""

import os
import platform
from pathlib import Path

import pytest

from loops.verdicts import loops_of
from support.harness import MPICH, build, disturbed, record, report, unavailable
from support.marks import line_in, line_of

FAULTS = "loops/programs/faults.c"
SWEEP = "loops/programs/sweep.f90"
SCALAR = ("-fno-tree-vectorize", "-fno-tree-slp-vectorize")
LIBRARIES = Path(f"/usr/lib/{platform.machine()}-linux-gnu")
each_compiler = pytest.mark.parametrize("cc", ["gcc", pytest.param("clang", marks=pytest.mark.long)])


def advice_on(*command, **options):
    """{cause: finding}"""
    findings = report(record(*command, **options))["findings"]
    return {each["cause"]: each for each in findings
            if each["kind"] in ("build", "loop") or each["cause"] == "false-sharing"}


def only(cause, advice):
    assert list(advice) == [cause]
    assert advice[cause]["cure"] and not advice[cause].get("saving_seconds")
    return advice[cause]


def faults(*flags, cc="gcc"):
    return build(FAULTS, *flags, "-lm", cc=cc)


def x86():
    if platform.machine() != "x86_64":
        unavailable("an x86-64 processor")


@each_compiler
@pytest.mark.parametrize("case, stride", [("columns", 8192), ("multiply", 4096), ("masses", 128), ("cube", 69160)])
def test_strides(cc, case, stride):
    finding = only("strided", advice_on(faults(cc=cc), case))
    assert line_in(finding, FAULTS) == line_of(FAULTS, case) and f"{stride:,} bytes" in finding["message"]
    assert ("last index" in finding["cure"]) == (case != "masses")
    assert loops_of("job.heddle")[0]["stride_bytes"] == stride


def test_a_matrix_of_row_pointers():
    finding = only("strided", advice_on(faults(), "pointers"))
    assert line_in(finding, FAULTS) == line_of(FAULTS, "pointers") and "about" in finding["message"]
    assert loops_of("job.heddle")[0]["stride_bytes"] == pytest.approx(8208, rel=0.05)


def test_fortran_is_told_of_its_first_index():
    program = build(SWEEP, "-fno-inline", cc="gfortran")
    finding = only("strided", advice_on(program))
    assert line_in(finding, SWEEP) == line_of(SWEEP, "across") and "first index" in finding["cure"]
    assert "strided" not in advice_on(program, "cured", output="cured.heddle")


@pytest.mark.parametrize("case", ["transpose", "in_memory", "smooth", "sines", "sieve", "kahan", "echo"])
def test_loops_that_no_such_cure_would_help(case):
    assert advice_on(faults(*SCALAR), case) == {}


@each_compiler
def test_an_unrolled_vector_loop_has_no_stride(cc):
    assert advice_on(faults("-O3", "-march=native", "-funroll-loops", cc=cc), "in_cache") == {}
    assert loops_of("job.heddle")[0]["stride_bytes"] is None


@each_compiler
@pytest.mark.parametrize("case, mark", [("in_cache", "update"), ("dot", "dot")])
def test_scalar_arithmetic(cc, case, mark):
    finding = only("scalar", advice_on(faults(*SCALAR, cc=cc), case))
    assert line_in(finding, FAULTS) == line_of(FAULTS, mark)
    assert "-fopt-info-vec-missed" in finding["cure"] and ("reduction" in finding["cure"]) == (case == "dot")


def test_narrow_instructions():
    x86()
    if " avx2 " not in Path("/proc/cpuinfo").read_text():
        unavailable("a processor with AVX2")
    finding = only("narrow-instructions", advice_on(faults("-O3"), "in_cache"))
    assert "128 bits" in finding["message"] and "-march=native" in finding["cure"]
    assert advice_on(faults("-O3"), "in_memory", output="starved.heddle") == {}


@pytest.mark.parametrize("flags", [SCALAR, ("-O3", "-march=native")], ids=["scalar", "vector"])
def test_denormals(flags):
    x86()
    finding = only("denormal", advice_on(faults(*flags), "decay"))
    assert line_in(finding, FAULTS) == line_of(FAULTS, "decay")
    assert "denormal" not in advice_on(faults(*flags), "decay", "flushed", output="flushed.heddle")


def test_integers_are_no_denormals():
    assert "denormal" not in advice_on(faults("-O3"), "convert")
    assert not loops_of("job.heddle")[0]["denormals"]


@pytest.mark.timed
def test_false_sharing():
    before = os.times()
    recording = record(faults(), "count")
    after = os.times()
    if after.children_user - before.children_user < 1.3 * (after.elapsed - before.elapsed):
        disturbed("the two threads did not have a processor each")
    [finding] = [each for each in report(recording)["findings"] if each["cause"] == "false-sharing"]
    assert finding["kind"] == "contention" and line_in(finding, FAULTS) == line_of(FAULTS, "count")


def test_the_loop_is_marked_even_if_the_threads_take_turns_on_a_processor():
    assert advice_on("taskset", "-c", min(os.sched_getaffinity(0)), faults(), "count") == {}
    assert loops_of("job.heddle")[0]["false_sharing"]


@pytest.mark.parametrize("words", [("count", "padded"), ("count_as_one",), ("count_in_turn",)], ids=" ".join)
def test_sharing_that_is_not_false(words):
    assert advice_on(faults(), *words) == {}
    assert not loops_of("job.heddle")[0]["false_sharing"]


@pytest.mark.parametrize("cc, source, flags, evidence", [
    ("gcc", FAULTS, (), "flags"), ("gcc", FAULTS, ("-s",), "instructions"), ("clang", FAULTS, (), "instructions"),
    ("gfortran", SWEEP, (), "flags"), ("g++", "loops/programs/vectors.cpp", (), "flags"),
    pytest.param("clang++", "loops/programs/vectors.cpp", (), "instructions", marks=pytest.mark.long)])
def test_unoptimised_builds(cc, source, flags, evidence):
    finding = only("unoptimised", advice_on(build(source, "-O0", *flags, "-lm", cc=cc), "in_cache"))
    assert evidence in finding["message"] and "-O2" in finding["cure"]
    assert loops_of("job.heddle")[0]["unoptimised"]


@each_compiler
@pytest.mark.parametrize("level", ["-O1", "-Os", "-O2"])
def test_frame_pointers_are_no_sign_of_that(cc, level):
    program = build("loops/programs/kernels.c", level, "-g0", "-fno-omit-frame-pointer", "-lm", cc=cc)
    loops = loops_of(record(program, 0.01, options=["--rate", 2000]))
    assert len(loops) > 25 and not any(loop["unoptimised"] for loop in loops)


def test_nor_is_a_volatile_counter():
    program = build("counters/programs/faults.c", "-Os", "-g0", "-fno-omit-frame-pointer")
    assert advice_on(program) == {}


@pytest.mark.parametrize("folder, package", [("blas", "libblas3"), ("openblas-pthread", "libopenblas0-pthread")])
def test_reference_blas(folder, package):
    if not (LIBRARIES / folder / "libblas.so.3").exists():
        pytest.skip(f"needs {folder}, from {package}")
    program = build("loops/programs/products.c", str(LIBRARIES / "blas" / "libblas.so.3"))
    advice = advice_on(program, 0.6, env={"LD_LIBRARY_PATH": str(LIBRARIES / folder), "OPENBLAS_NUM_THREADS": "1"})
    if folder != "blas":
        assert advice == {}
        return
    finding = only("reference-blas", advice)
    assert "dgemm" in finding["message"] and "-lopenblas" in finding["cure"]
    assert "multiply" in [frame["function"] for frame in finding["stack"]]


def test_a_reference_blas_that_is_linked_in():
    if not (LIBRARIES / "blas" / "libblas.a").exists():
        pytest.skip("needs libblas.a, from libblas-dev")
    program = build("loops/programs/products.c", str(LIBRARIES / "blas" / "libblas.a"), "-lgfortran")
    only("reference-blas", advice_on(program, 0.6))


def test_only_the_ranks_that_ran_the_loop_are_named():
    launcher = MPICH.launcher(1)
    advice = advice_on(*launcher, faults(), "smooth", ":", "-n", 2, faults(), "columns")
    assert only("strided", advice)["ranks"] == "1-2"
