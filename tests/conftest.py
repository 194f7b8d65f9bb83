import contextlib
import ctypes
import os
import re
import shutil
import signal
import sys
import tempfile
from pathlib import Path

import pytest

from support.debug_data import inflated_debug_data
from support.harness import DISTURBED, IS_SANITIZED, UNAVAILABLE

pytest.register_assert_rewrite("python.scripts", "faults.causes")

CTEST_SKIPPED = 77
PR_SET_PDEATHSIG = 1
# By default an MPI spends most of a short job in looking for devices, and Open MPI lets the ranks
# of a failed job spin for a second or two before it kills them.
QUICK_MPI = {"HWLOC_COMPONENTS": "-linuxio,-pci", "OMPI_MCA_pml": "ob1", "OMPI_MCA_odls_base_sigkill_timeout": "0"}
# Ranks that spin as they wait would take the processors from the other suites.
POLITE_MPI = {"TEST_MPI_NAPS": "1", "OMPI_MCA_mpi_yield_when_idle": "1", "OMPI_MCA_hwloc_base_binding_policy": "none"}


def pytest_addoption(parser):
    parser.addoption("--own-session", action="store_true", help="take a fair share of the processors beside other suites")


def pytest_configure(config):
    """Linux shares the processors among sessions first, so the ranks that spin in one suite cannot starve
    another suite. Ctrl-C does not reach a new session, so the parent's end stands in for it."""
    if config.getoption("--own-session") and sys.platform == "linux" and os.getpgid(0) != os.getpid():
        os.setsid()
        ctypes.CDLL(None).prctl(PR_SET_PDEATHSIG, signal.SIGINT)


@contextlib.contextmanager
def own_shared_folders(patch):
    """A run sweeps up others' live segments, and Open MPI's launchers trip over each other's temporary
    folders. These names are short enough for sockets, and other users may write there."""
    memory = "/dev/shm" if os.path.isdir("/dev/shm") else "/tmp"
    folders = {"TMPDIR": tempfile.mkdtemp(dir="/tmp"), "HEDDLE_LIVE_DIR": tempfile.mkdtemp(dir=memory)}
    for variable, folder in folders.items():
        os.chmod(folder, 0o1777)
        patch.setenv(variable, folder)
    yield
    for folder in folders.values():
        shutil.rmtree(folder, ignore_errors=True)


@pytest.fixture(scope="session", autouse=True)
def suite_settings(tmp_path_factory):
    tmp_path_factory.getbasetemp()  # is chosen before TMPDIR changes
    os.environ.update(QUICK_MPI, HEDDLE_DEBUG_PATH=str(inflated_debug_data()))
    with pytest.MonkeyPatch.context() as patch, own_shared_folders(patch):
        yield


@pytest.fixture(autouse=True)
def polite_mpi(request, monkeypatch):
    if not request.node.get_closest_marker("timed") and "spinning_mpi" not in request.fixturenames:
        for variable, value in POLITE_MPI.items():
            monkeypatch.setenv(variable, value)


@pytest.fixture
def spinning_mpi():
    """For tests of what heddle makes of ranks that spin as they wait. Timed cases have that anyway."""


@pytest.fixture
def default_mpi(monkeypatch):
    """For tests of what an MPI loads, or of how it ends a job, when nobody has set it up."""
    for variable in QUICK_MPI:
        monkeypatch.delenv(variable)


@pytest.fixture(autouse=True)
def in_own_folders(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with own_shared_folders(monkeypatch):
        yield


@pytest.fixture(autouse=True)
def sanitizers_find_nothing(in_own_folders, monkeypatch):
    """Many tests expect a failure, or start a heddle whose status and messages nobody reads."""
    folder = Path(os.environ["TMPDIR"])
    if IS_SANITIZED:
        for variable in "ASAN_OPTIONS", "UBSAN_OPTIONS":
            monkeypatch.setenv(variable, f"log_path={folder}/sanitizer")
    yield
    logs = "".join(path.read_text(errors="replace") for path in folder.glob("sanitizer.*"))
    assert not re.search(r"ERROR: \w+Sanitizer|runtime error", logs), logs


@pytest.fixture
def live(tmp_path_factory, monkeypatch):
    """A folder for live segments that only this test uses."""
    folder = tmp_path_factory.mktemp("live")
    monkeypatch.setenv("HEDDLE_LIVE_DIR", str(folder))
    return folder


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport():
    """CI installs all that it can, so a skip there is a failure unless nothing could cure it."""
    report = (yield).get_result()
    if report.skipped and (log := os.environ.get("TEST_SKIP_LOG")):
        with open(log, "a") as skips:
            print(f"{report.location[0]}: {report.longrepr[-1]}", file=skips)
    is_excused = any(excuse in str(report.longrepr) for excuse in (UNAVAILABLE, DISTURBED))
    if report.skipped and os.environ.get("TEST_NO_SKIPS") and not is_excused:
        report.outcome = "failed"
        report.longrepr = f"skipped, though it could run here: {report.longrepr}"


def pytest_sessionfinish(session, exitstatus):
    outcomes = session.config.pluginmanager.get_plugin("terminalreporter").stats
    if exitstatus == pytest.ExitCode.NO_TESTS_COLLECTED and "deselected" in outcomes and session.config.option.markexpr:
        session.exitstatus = 0  # CTest asks each file for every mix of the marks that it has
    if exitstatus == 0 and "skipped" in outcomes and "passed" not in outcomes:
        session.exitstatus = CTEST_SKIPPED
