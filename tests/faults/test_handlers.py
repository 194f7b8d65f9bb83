"""The program's own handlers, for signals that heddle takes first."""

import platform

from support.harness import build, execute, folded, record, seconds_under, unavailable


def test_a_handler_has_the_stack_of_its_thread():
    if platform.machine() != "x86_64":
        unavailable("an x86-64 processor")
    program = build("faults/programs/deep_handler.c")
    execute(program)
    assert seconds_under(folded(record(program), "--metric", "cpu"), "meet_faults", "dig") > 0.2
