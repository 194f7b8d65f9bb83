"""oneTBB."""

import pytest

from agents.truth import check_leaves, check_serial_code, is_whole_recursion, starts_once_at_main
from support.harness import build, folded, record, seconds_under

CONSTRUCTS = ["plain_loop", "reduction", "pipeline", "graph"]


def run(case):
    return record(build("agents/programs/tbb.cpp", "-ltbb", cc="g++"), case)


def test_loops_hang_under_their_callers():
    leaves = check_leaves(run("loops"), lambda path: (
        starts_once_at_main(path) and sum(map(path.count, CONSTRUCTS)) == 1))
    assert all(seconds_under(leaves, "main", name) for name in CONSTRUCTS)


def test_tasks_hang_under_their_makers():
    check_leaves(run("tasks"), is_whole_recursion)


@pytest.mark.timed
def test_serial_code_is_blamed_even_after_exceptions():
    check_serial_code(run("serial"))


def test_suspended_tasks_do_no_harm():
    assert seconds_under(folded(run("suspend")), "plain_loop", "leaf") > 0
