"""`heddle attach`, and what `heddle stacks` makes of a job under `heddle run`."""

import os
import signal
import subprocess
from pathlib import Path

import pytest

from faults.causes import limited
from python import scripts
from stacks.jobs import finish, job, processes_of, running, stacks
from support.harness import HEDDLE, MPICH, TESTS, build, each_mpi, folded, heddle, need, report, seconds_under
from support.hosts import on_two_hosts
from support.waiting import wait_until

SHARES = "stacks/programs/shares.c"
RECORDING = "period.heddle"


def attach(*arguments, seconds=1, **options):
    heddle("attach", "--for", seconds, "-o", RECORDING, *arguments, **options)
    return report(RECORDING)


def refusing(*calls):
    return [need("strace", "strace"), "-qq", "-f", "--seccomp-bpf", "-o", "/dev/null", "-E", "ASAN_OPTIONS=detect_leaks=0",
            "-e", f"trace={','.join(calls)}", "-e", f"inject={','.join(calls)}:error=EPERM"]


def share_of_large(*filters):
    paths = folded(RECORDING, "--metric", "cpu", *filters)
    return seconds_under(paths, "main", "large") / (seconds_under(paths, "main", "large") + seconds_under(paths, "main", "small"))


@pytest.mark.parametrize("flags, words", [((), ()), (("-O0",), ()), ((), ("deep",))], ids=["plain", "frame pointers", "deep"])
def test_whole_stacks_and_all_the_time(flags, words):
    with job(program := build(SHARES, *flags), *words, ranks=1) as process:
        data = attach(process.pid)
        finish(process)
    assert (data["command"][0], data["exit"], data["verdict"]["ruled_out"]) == (str(program), None, [])
    assert any("no exact counts" in notice for notice in data["notices"])
    paths = folded(RECORDING)
    # The wall time also holds the opening of the process.
    assert 0.97 < sum(paths.values()) < data["wall_seconds"] + 0.001
    assert seconds_under(paths, "_start", "main", "large") > 0 and seconds_under(paths, "_start", "main", "nap") > 0


@pytest.mark.timed
@pytest.mark.parametrize("words", [(), ("deep",)], ids=["by perf", "by stopping"])
@pytest.mark.parametrize("is_robbed", [False, True], ids=["alone", "under a hypervisor"])
def test_shares(words, is_robbed):
    thief = build("stacks/programs/hypervisor.c", "-shared", "-fPIC")
    robbed = {"LD_PRELOAD": str(thief), "ASAN_OPTIONS": "verify_asan_link_order=0"}
    with job(build(SHARES), *words, ranks=1) as process:
        data = attach(process.pid, "--rate", 1000, seconds=2, env=robbed if is_robbed else {})
        napping = float(finish(process))
    assert data["samples"]["complete"] >= 0.995 * data["samples"]["total"]
    assert share_of_large() == pytest.approx(0.75, abs=0.04)
    assert seconds_under(folded(RECORDING), "nap") / data["wall_seconds"] == pytest.approx(napping, abs=0.04)


@each_mpi
def test_time_in_mpi_comes_from_the_samples(mpi):
    with job(*mpi.launcher(2), mpi.build(SHARES, "-DWITH_MPI"), ranks=2) as process:
        data = attach(process.pid)
        finish(process)
    waiter = folded(RECORDING, "--ranks", 0)
    assert sum(seconds for path, seconds in waiter.items() if path[-2:] == ("main", "MPI_Allreduce")) > 0.6 * data["wall_seconds"]
    assert data["ranks"] == 2 and data["time"]["mpi"] > 0
    for view in "summary", "tree", "callers", "flat", "lines", "ranks", "timeline", "findings":
        assert heddle("report", RECORDING, "--view", view).stdout
    for form in "pprof", "firefox", "html":
        heddle("export", RECORDING, "--format", form, "-o", form)
    heddle("diff", RECORDING, RECORDING)


def test_other_hosts():
    with job(*on_two_hosts(MPICH, 2), MPICH.build(SHARES, "-DWITH_MPI"), ranks=2) as process:
        assert attach(process.pid)["ranks"] == 2
        finish(process)
    assert seconds_under(folded(RECORDING, "--ranks", 1), "large") > 0 < seconds_under(folded(RECORDING, "--ranks", 0), "MPI_Allreduce")


def test_other_hosts_stop_when_heddle_is_killed():
    def samplers(start=""):
        return subprocess.run(["pgrep", "-f", f"{start}heddle remote .*{Path.cwd()}/{RECORDING}"], capture_output=True, check=False).stdout

    with job(*on_two_hosts(MPICH, 2), MPICH.build(SHARES, "-DWITH_MPI"), ranks=2) as process:
        with running(HEDDLE, "attach", "-q", "--for", "1h", "-o", RECORDING, process.pid, env={**os.environ, "HANGS_UP": "1"}) as sampler:
            wait_until(lambda: samplers("^[^ ]*"))  # The remote shell has the same words in its arguments.
            sampler.kill()
        wait_until(lambda: not samplers())
        finish(process)


def test_python():
    with scripts.waiting_script(scripts.DEBIANS) as pid:
        attach(pid)
    paths = folded(RECORDING)
    assert seconds_under(paths, "<module>", "compute") > 0 and seconds_under(paths, "Worker.run") > 0.5
    assert not any("PyEval" in name for path in paths for name in path if "[incomplete]" not in path)


def restless(way):
    with job("/usr/bin/python3", TESTS / "stacks/programs/restless.py", way, ranks=1) as process:
        data = attach(process.pid)
        finish(process)
    return data


@pytest.mark.timed
def test_a_thread_that_works_through_a_pipe_is_not_stopped():
    assert restless("writes")["samples"]["total"] > 0


@pytest.mark.timed
def test_the_time_of_brief_threads_is_not_lost_in_silence():
    assert any("brief threads" in notice for notice in restless("threads")["notices"])


def test_a_period_of_a_job_under_heddle_run():
    with job(HEDDLE, "run", "-q", "-o", "whole.heddle", *MPICH.launcher(2), MPICH.build(SHARES, "-DWITH_MPI"), ranks=2) as process:
        heddle("attach", "--for", "0.5", "-q", "-o", "earlier.heddle", process.pid)
        data = attach(process.pid)
        finish(process)
    assert sum(folded(RECORDING, "--ranks", 1).values()) == pytest.approx(data["wall_seconds"], abs=0.3)
    assert seconds_under(folded(RECORDING), "MPI_Init") == 0 < seconds_under(folded(RECORDING, "--to", "0.5"), "large")
    [period], [whole] = ([call["count"] for call in each["mpi"]["calls"] if call["function"] == "MPI_Allreduce"]
                         for each in (data, report("whole.heddle")))
    assert 0 < period < whole


def test_a_process_that_ends_meanwhile_keeps_what_was_read():
    """It is not reaped until heddle has ended."""
    with job(build(SHARES), ranks=1) as process, running(HEDDLE, "attach", "-q", "--for", "50", "-o", RECORDING, process.pid) as sampler:
        wait_until(lambda: list(Path().glob(f"{RECORDING}.parts/*/@*/*")))
        Path("go").touch()
        assert sampler.wait(30) == 0
        finish(process)
    assert seconds_under(folded(RECORDING), "large") > 0


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL], ids=["Ctrl-C", "killed"])
def test_heddle_ended_half_way(ending):
    with job(program := build(SHARES), "deep", ranks=1) as process:
        with running(HEDDLE, "attach", "-q", "--for", "50", "-o", RECORDING, process.pid) as sampler:
            wait_until(lambda: list(Path().glob(f"{RECORDING}.parts/*/@*/*.b")))
            sampler.send_signal(ending)
            assert sampler.wait(30) == (0 if ending == signal.SIGINT else -ending)
        status = Path(f"/proc/{processes_of(program, process.pid)[0]}/status").read_text()
        assert "TracerPid:\t0\n" in status and "stop" not in status
        assert seconds_under(folded(RECORDING), "large") > 0
        finish(process)


@pytest.mark.parametrize("calls, is_sampled", [(["perf_event_open"], True), (["ptrace"], True), (["perf_event_open", "ptrace"], False)], ids=str)
def test_denied_ways_of_sampling(calls, is_sampled):
    with job(build(SHARES), ranks=1) as process:
        subprocess.run([*refusing(*calls), HEDDLE, "attach", "-q", "--for", "1", "-o", RECORDING, str(process.pid)], check=True, timeout=60)
        finish(process)
    paths = folded(RECORDING)
    assert (seconds_under(paths, "large") > 0) == is_sampled
    assert is_sampled or any("[not sampled]" in notice and "ptrace" in notice for notice in report(RECORDING)["notices"])


@pytest.mark.parametrize("arguments, status, words", [
    ((), 2, "give the id"), (("1", "--job", "7"), 2, "give the id"), (("--for", "0", "1"), 2, "--for"),
    (("2147483647",), 1, "there is no process"), (("--job", "7;id"), 1, "is not the id of a job")])
def test_wrong_calls(arguments, status, words):
    assert words in heddle("attach", *arguments, status=status).stderr and os.listdir() == []


def test_stacks_proves_a_deadlock_and_the_job_lives_on():
    with job(HEDDLE, "run", "-q", "--hang-after", "1h", *MPICH.launcher(2), limited(MPICH), "stuck", ranks=2) as process:
        [finding] = wait_until(lambda: stacks(process.pid)["findings"])
        assert (finding["kind"], finding["ranks"]) == ("deadlock", "1")
        assert "Deadlock" in heddle("stacks", process.pid).stdout and process.poll() is None


def test_stacks_proves_nothing_of_a_job_that_advances():
    with job(HEDDLE, "run", "-q", "--hang-after", "1h", *MPICH.launcher(2), limited(MPICH), "run", ranks=2) as process:
        assert stacks(process.pid)["findings"] == []


def test_stacks_says_what_a_proof_needs():
    with job(HEDDLE, "run", "-q", *MPICH.launcher(2), limited(MPICH), "stuck", ranks=2) as process:
        assert "--hang-after" in heddle("stacks", process.pid).stderr
