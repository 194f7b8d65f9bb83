"""OpenBLAS's pool: its work hangs under the call that asked for it, and its spinning is waiting."""

import platform
from pathlib import Path

import pytest
from agents.truth import blame
from support.harness import BUILD, build, execute, folded, record, report, seconds_under

FOLDER = Path(f"/usr/lib/{platform.machine()}-linux-gnu/openblas-pthread")


def program():
    if not FOLDER.exists():
        pytest.skip("needs OpenBLAS, from libopenblas0-pthread")
    return build("agents/programs/blas.c", str(FOLDER / "libopenblas.so.0"), f"-Wl,-rpath,{FOLDER}")


def run(case, size, threads=2, **env):
    return record(program(), case, size, env={"OPENBLAS_NUM_THREADS": str(threads), **env})


def kernels(recording):
    """Processor time by path, of the samples that end in a kernel for matrices."""
    found = {path: seconds for path, seconds in folded(recording, "--metric", "cpu").items()
             if "gemm_kernel" in path[-1]}
    assert found
    return found


@pytest.mark.parametrize("threads", [1, 2])
def test_the_kernels_hang_under_the_calls_that_asked_for_them(threads):
    paths = kernels(run("gemm", 500, threads))
    big, small = seconds_under(paths, "main", "big"), seconds_under(paths, "main", "small")
    assert big + small > 0.9 * sum(paths.values()) and big > small, paths
    assert not any(name.startswith(("_dl_", "exec_blas")) for path in paths for name in path)


@pytest.mark.long
def test_jobs_that_are_started_apart_from_their_wait_do_too():
    paths = kernels(run("solve", 1400))
    assert seconds_under(paths, "main", "solve") > 0.9 * sum(paths.values()), paths


@pytest.mark.long
def test_two_threads_that_call_at_once_keep_their_own_work():
    paths = kernels(run("threads", 600))
    assert seconds_under(paths, "main", "big") > 0 and seconds_under(paths, "keep_multiplying", "small") > 0
    assert not seconds_under(paths, "keep_multiplying", "big")


@pytest.mark.long
@pytest.mark.timed
def test_a_pool_that_spins_is_idle_while_serial_code_runs():
    recording = run("serial", 600, OPENBLAS_THREAD_TIMEOUT="30")
    assert seconds_under(blame(recording), "main", "serial_work") > 0.2
    assert report(recording)["efficiency"]["parallel"] < 0.9


@pytest.mark.long
@pytest.mark.timed
def test_serial_code_inside_the_library_gets_no_cure_that_cannot_be_followed():
    findings = report(run("invert", 900))["findings"]
    assert [(finding["kind"], finding["stack"][0]["function"]) for finding in findings] == [("serial", "invert")]
    assert "OPENBLAS_NUM_THREADS=1" in findings[0]["cure"] and not findings[0].get("saving_seconds")


def test_the_wrappers_pass_calls_on_in_a_process_that_is_not_measured():
    execute(program(), "gemm", 200, env={"LD_PRELOAD": str(BUILD / "lib/heddle/libheddle-preload.so")})
