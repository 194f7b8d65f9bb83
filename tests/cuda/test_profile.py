"""Kernels and copies under their call paths, and who waited for whom."""

import os
from types import SimpleNamespace

import pytest

from cuda.machines import REAL, STAND_IN, line_at, machine, static_machine
from support.harness import MPICH, disturbed, execute, folded, heddle, report, seconds_under

KERNEL = ("cudaLaunchKernel", "spin")


def amounts(recording, metric, *filters):
    """Counts or bytes by call path."""
    paths = folded(recording, "--metric", metric, *filters)
    return {path: round(value * 1e6) for path, value in paths.items()}


def ending(paths, *names):
    return sum(value for path, value in paths.items() if path[-len(names):] == names)


@pytest.fixture(scope="module")
def run(machine, tmp_path_factory):
    os.chdir(tmp_path_factory.mktemp("profile"))
    result, job = machine.run("profile")
    seen = {metric: folded("job.heddle", "--metric", metric)
            for metric in ("time", "gpu", "gpu-wait", "gpu-idle")}
    seen |= {metric: amounts("job.heddle", metric) for metric in ("launches", "copies", "copied")}
    return SimpleNamespace(result=result, job=job, seen=seen, path=os.path.abspath("job.heddle"))


def test_kernels_are_leaves_under_the_line_and_range_that_launched_them(run):
    path = ("main", "profile", "solve", 'phase "one"', *KERNEL)
    assert ending(run.seen["launches"], *path) == 3
    assert ending(run.seen["gpu"], *path) == pytest.approx(0.06, rel=0.02)
    (row,) = [row for row in run.job["gpu"]["work"] if row["site"]["function"] == "solve"]
    assert (row["name"], row["site"]["line"], row["launches"]) == ("spin", line_at("solve"), 3)


def test_copies_have_their_count_and_bytes(run):
    assert ending(run.seen["copies"], "upload", "cudaMemcpy", "[copy to device]") == 2
    assert ending(run.seen["copied"], "upload", "cudaMemcpy", "[copy to device]") == 2 << 20
    assert ending(run.seen["copied"], "download", "cudaMemcpy", "[copy to host]") == 1000
    assert ending(run.seen["copied"], "upload", "cudaMemset", "[memset]") == 4096


def test_the_kernels_of_a_graph_go_to_its_launch(run):
    for kernel, seconds in ("spin", 0.06), ("shapes::spin_more<2>", 0.09):
        assert ending(run.seen["launches"], "replay", "cudaGraphLaunch", kernel) == 3
        assert ending(run.seen["gpu"], "cudaGraphLaunch", kernel) == pytest.approx(seconds, rel=0.02)
    assert seconds_under(run.seen["launches"], "replay") == 6


def test_a_wait_for_a_stream_is_blamed_on_the_graph_that_was_launched_into_it(run):
    waited, ran = (seconds_under(run.seen[metric], "replay") for metric in ("gpu-wait", "gpu"))
    assert 0 < waited <= ran + 1e-5


def test_threads_launch_below_their_creator(run):
    assert seconds_under(run.seen["launches"], "in_threads", "worker", *KERNEL) == 2


def test_nothing_is_lost_and_a_pause_is_left_out(run):
    gpu = run.job["gpu"]
    assert (gpu["launches"], gpu["dropped"], gpu["untimed"], gpu["unplaced"]) == (17, 0, 0, 0)
    assert not seconds_under(run.seen["launches"], "paused")
    assert run.job["notices"] == []


def test_a_wait_is_blamed_on_the_kernels_that_it_was_for(run):
    waits = run.seen["gpu-wait"]
    assert seconds_under(waits, "solve", *KERNEL) + seconds_under(waits, "overlap", *KERNEL) > 0
    assert seconds_under(waits, "overlap", *KERNEL) < 0.062  # for 20 of its 80 ms the host worked
    launching = float(run.result.stdout.split()[1])  # a slow launch counts as a wait for any stream
    assert ending(waits, "two_streams", "cudaLaunchKernel", "shapes::spin_more<2>") <= launching + 2e-6
    assert all(waits[path] <= 2 * run.seen["gpu"][path] + 1e-6 for path in waits)


def test_a_wait_is_one_frame_and_the_drivers_threads_are_no_workers(run):
    waiting = [path for path in run.seen["time"] if "solve" in path or "overlap" in path]
    assert any(path[-1] == "cudaDeviceSynchronize" for path in waiting)
    assert not any("stand_in_wait" in path or "cuCtxSynchronize" in path for path in waiting)
    assert " 3 threads" in run.result.stderr


def test_an_idle_device_is_blamed_on_the_host_code_that_ran_meanwhile(run):
    idle, time = run.seen["gpu-idle"], run.seen["time"]
    assert seconds_under(idle, "think") == pytest.approx(seconds_under(time, "think"), rel=0.02)
    assert seconds_under(idle, "think") > 0


def test_host_code_that_overlaps_a_kernel_is_not_blamed(run):
    if "overlapped" not in run.result.stdout:
        disturbed("the program saw its kernel end before its own work did")
    assert seconds_under(run.seen["gpu-idle"], "think_meanwhile") == 0


def test_the_summary_and_the_page_show_it(run):
    assert "in 17 kernels and 4 copies" in run.result.stderr
    assert f"scenarios.cu:{line_at('solve')}" in run.result.stderr
    assert "The GPU was idle for" in run.result.stderr
    assert '"launches":17' in heddle("export", run.path, "--format", "html").stdout.replace(" ", "")


def test_each_rank_has_its_own(static_machine):
    static_machine.run("brief", launcher=MPICH.launcher(2))
    for rank in 0, 1:
        assert ending(amounts("job.heddle", "launches", "--ranks", rank), "brief", *KERNEL) == rank + 1
        assert report("job.heddle", "--ranks", rank)["gpu"]["launches"] == rank + 4


def test_memory_does_not_grow_with_launches(static_machine):
    result, job = static_machine.run("many")
    kibibytes = [int(line) for line in result.stdout.split()[:4]]
    assert kibibytes[3] - kibibytes[1] < 8192  # 200,000 records kept would be 40 MB
    assert (job["gpu"]["launches"], job["gpu"]["unplaced"]) == (400003, 0)


def test_a_killed_process_keeps_the_work_that_it_waited_for(static_machine):
    _, job = static_machine.run("killed", status=137)
    assert job["gpu"]["seconds"] == pytest.approx(0.3, rel=0.02)


def test_a_kernel_that_outlasts_the_program_is_counted_without_a_time():
    result, job = STAND_IN.run("unfinished")
    assert (job["gpu"]["launches"], job["gpu"]["untimed"]) == (4, 1)
    assert "1 record had no times" in result.stderr


def test_nvtx_ranges_are_regions_without_cupti_or_a_driver():
    result, job = REAL.run("ranges")
    assert result.stdout == execute(REAL.program, "ranges").stdout == "-2\nno CUPTI\n"
    paths = folded("job.heddle")
    assert seconds_under(paths, "ranges", "wide", "registered", "think") == seconds_under(paths, "think") > 0
    assert not seconds_under(paths, "wide", "think_meanwhile")
    assert "gpu" not in job
