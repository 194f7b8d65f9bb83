"""Debian's Python, which is stripped and linked into its executable."""

import pytest

from python import scripts
from python.scripts import DEBIANS, advice_for, line_of, program
from support.harness import OPEN_MPI, execute, folded, heddle, need, record, report, seconds_under


def test_shares():
    scripts.check_shares(DEBIANS)


def test_no_invented_frames():
    scripts.check_churn(DEBIANS, 1)


def test_a_freed_state_is_not_taken_for_the_next_threads():
    assert scripts.check_freed_states(DEBIANS) > 0


def test_endings():
    scripts.check_endings(DEBIANS)


def test_files():
    scripts.check_files(DEBIANS)


def test_stacks():
    scripts.check_stacks(DEBIANS)


def test_core_file():
    with scripts.waiting_script(DEBIANS) as pid:
        execute(need("gcore", "gdb"), "-o", "core", pid)
    scripts.check_stacks_of(f"core.{pid}")


@pytest.mark.parametrize("way", ["raise", "exit"])
def test_a_rank_that_leaves_the_others_waiting(way):
    scripts.check_stranded_rank(OPEN_MPI.launcher(2), DEBIANS, way)


def test_ranks_that_all_exit_have_not_crashed():
    recording = record(*OPEN_MPI.launcher(2), DEBIANS, program("ends.py"), "none", "mpi")
    assert [finding for finding in report(recording)["findings"] if finding["class"] == "fault"] == []


def test_the_runner_of_mpi4py_keeps_the_exception():
    recording = record(*OPEN_MPI.launcher(2), DEBIANS, "-m", "mpi4py", program("ends.py"), "raise", "mpi", status=1)
    crash = report(recording)["findings"][0]
    assert (crash["cause"], crash["stack"][0]["line"]) == ("exception", line_of("ends.py", "raise"))


def test_loop():
    scripts.check_loop(DEBIANS)


@pytest.mark.timed
def test_a_loop_on_each_rank_promises_one_ranks_time():
    data = report(record(*OPEN_MPI.launcher(2), DEBIANS, program("slow.py"), "loop"))
    loop, = (finding for finding in data["findings"] if finding["kind"] == "loop")
    assert loop["saving_seconds"] == pytest.approx(seconds_under(folded("job.heddle", "--metric", "cpu"), "kernel") / 2, rel=0.1)


def test_long_calls_are_no_loop():
    assert advice_for(DEBIANS, "long calls") == []


@pytest.mark.timed
def test_gil():
    scripts.check_gil(DEBIANS)


@pytest.mark.timed
def test_threads_that_release_the_gil():
    assert [finding for finding in advice_for(DEBIANS, "released") if finding["cause"] in ("gil", "interpreted")] == []


def test_a_thread_that_only_sleeps_loses_nothing_to_the_gil():
    assert [finding for finding in advice_for(DEBIANS, "sleeper") if finding["cause"] == "gil"] == []


def test_a_probe_that_failed_is_no_crash():
    recording = record("sh", "-c", f"{DEBIANS} -c 'import absent'; {DEBIANS} -c 'raise SystemExit(4)'", status=4)
    assert report(recording)["findings"] == []


def test_an_exception_after_many_warnings(tmp_path):
    (tmp_path / "own.py").write_text("x = 0\n" + "y = x is 1\n" * 100 + "raise ValueError('boom')\n")
    crash, = report(record(DEBIANS, "own.py", status=1))["findings"]
    assert (crash["cause"], crash["stack"][0]["line"]) == ("exception", 102)


def test_the_users_line_is_in_a_file_however_that_is_named(tmp_path):
    (tmp_path / "own.py").write_text("import dataclasses\nPoint = dataclasses.make_dataclass('Point', 'abcdefgh')\n"
                                     "list(map(Point, *[range(400_000)] * 8))\n")
    (tmp_path / "starter.py").write_text("import runpy\nrunpy.run_path('./own.py')\n")
    summary = heddle("report", record(DEBIANS, "starter.py")).stdout
    assert "own.py:3" in summary and "<string>" not in summary and "system libraries" not in summary


def test_multiprocessing():
    paths = folded(record(DEBIANS, program("slow.py"), "processes"), "--metric", "cpu")
    assert seconds_under(paths, "side_by_side", "BaseProcess.run", "kernel") > 0.7 * sum(paths.values())


def test_library_code_is_charged_to_the_users_line(tmp_path):
    (tmp_path / "own.py").write_text("import fractions\nsum(map(fractions.Fraction, ['1/3'] * 200_000))\n")
    recording = record(DEBIANS, "own.py")
    assert "own.py:2" in heddle("report", recording).stdout and report(recording)["findings"] == []
    line = scripts.lines_of(recording, "own.py")[2]
    assert line["interpreter_seconds"] > 2 * line["self_seconds"]


@pytest.mark.parametrize("body", ["while time.process_time() < 2.3: sum(range(10000))", "time.sleep(2.3)"], ids=["work", "sleep"])
def test_slow_imports(tmp_path, body):
    package = tmp_path / "site-packages"
    package.mkdir()
    (package / "heavy.py").write_text(f"import time\n{body}\n")
    (tmp_path / "own.py").write_text("import os\nimport heavy\n")
    recording = record(*OPEN_MPI.launcher(2), DEBIANS, "-B", "own.py", env={"PYTHONPATH": str(package)})
    finding, = (finding for finding in report(recording)["findings"] if finding["cause"] == "imports")
    assert finding["stack"][0]["file"].endswith("own.py") and finding["stack"][0]["line"] == 2
    assert "local disk" not in finding["message"]
