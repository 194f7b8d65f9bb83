"""Cilk Plus and OpenCilk, which no package has. docs/internals/building.md names the variables."""

import os
import shlex

import pytest
from agents.truth import check_leaves, check_serial_code, is_whole_recursion
from support.harness import build, record, unavailable


@pytest.fixture(params=["TEST_CILKPLUS", "TEST_OPENCILK"])
def run(request):
    if request.param not in os.environ:
        unavailable(f"a Cilk compiler and runtime, named by {request.param}")
    cc, *flags = shlex.split(os.environ[request.param])
    program = build("agents/programs/cilk.c", *flags, cc=cc)
    return lambda case: record(program, case, env={"CILK_NWORKERS": "2"})


def test_a_stolen_frame_shows_each_parent_once(run):
    check_leaves(run("tasks"), is_whole_recursion)


@pytest.mark.timed
@pytest.mark.parametrize("case", ["inside", "outside"])
def test_serial_code_is_blamed(run, case):
    check_serial_code(run(case))
