"""CPython's own tests, and a real extension between Python and MPI."""

import re

import pytest

from python.scripts import DEBIANS, line_of, program
from support.harness import HEDDLE, OPEN_MPI, execute, record, report
from support.marks import line_in


def need_module(name, package):
    if execute(DEBIANS, "-c", f"import {name}", status=None).returncode:
        pytest.skip(f"needs {name}, from {package}")


@pytest.mark.parametrize("suite", ["test_signal", "test_threading", "test_subprocess"])
def test_cpythons_own_tests_fail_only_where_they_do_bare(suite):
    need_module(f"test.{suite}", "libpython3.11-testsuite")
    unittest = [DEBIANS, "-B", "-m", "unittest"]
    output = execute(HEDDLE, "run", "-q", "-o", "job.heddle", "--", *unittest, f"test.{suite}", status=None, timeout=600)
    assert int(re.search(r"^Ran (\d+) tests", output.stderr, re.M)[1]) > 40
    for case in re.findall(r"^(?:FAIL|ERROR): \w+ \(([\w.]+)\)", output.stderr, re.M):
        assert execute(*unittest, case, status=None).returncode, output.stderr[-5000:]


def test_a_deadlock_inside_h5py_has_the_users_line():
    need_module("h5py", "python3-h5py-mpi")
    recording = record(*OPEN_MPI.launcher(2), DEBIANS, program("datasets.py"), options=["--hang-after", "2s"], status=None)
    deadlock = report(recording)["findings"][0]
    assert deadlock["kind"] == "deadlock"
    assert {(entry["ranks"], line_in(entry, "datasets.py")) for entry in [deadlock, *deadlock["related"]]} >= {
        ("0", line_of("datasets.py", "alone")), ("1", line_of("datasets.py", "barrier"))}
