"""POSIX threads: where they hang, and who is blamed for their waits."""

import pytest
from agents.truth import blame, check_holder, check_leaves, check_serial_code
from support.harness import BUILD, build, execute, folded, record, seconds_under


def run(case):
    return record(build("agents/programs/posix.c"), case)


def test_a_thread_hangs_under_its_creator():
    line = ("main", "phase", "start", "child", "start", "grandchild", "leaf")
    check_leaves(run("family"), lambda path: path[path.index("leaf") - 6:][:7] == line)


def test_a_forked_child_follows_its_own_threads():
    assert seconds_under(folded(run("fork")), "forker", "child", "grandchild", "leaf") > 0.05


@pytest.mark.timed
@pytest.mark.parametrize("case", ["barrier", "condition", "semaphore", "join", "bystander"])
def test_serial_code_is_blamed(case):
    check_serial_code(run(case))


@pytest.mark.timed
def test_a_sleeping_culprit_is_blamed():
    check_serial_code(run("sleep"), "serial_sleep")


@pytest.mark.timed
def test_a_thread_that_only_starts_and_joins_is_not_idle():
    assert sum(blame(run("supervisor")).values()) < 0.15


def test_a_wait_that_no_thread_causes_is_not_idleness():
    recording = run("alone")
    assert not blame(recording)
    assert seconds_under(folded(recording), "main", "sem_timedwait") > 0.1


@pytest.mark.parametrize("lock", ["mutex", "rwlock", "spinlock"])
def test_the_holder_is_blamed(lock):
    check_holder(run(lock))


@pytest.mark.parametrize("source, case", [("posix.c", "manners"), ("old_conditions.c", "")])
def test_calls_behave_as_without_heddle(source, case):
    program = build(f"agents/programs/{source}")
    execute(program, case)
    record(program, case)
    execute(program, case, env={"LD_PRELOAD": str(BUILD / "lib/heddle/libheddle-preload.so")})
