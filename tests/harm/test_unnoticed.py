"""A program that looks for heddle's threads, locks or memory finds what it finds bare."""

import os
import shutil
import time
from pathlib import Path

import pytest

from harm.strangers import public
from support.harness import BUILD, HEDDLE, build, execute, folded, heddle, need, seconds_under

UNNOTICED = "harm/programs/unnoticed.c"


def test_libc_keeps_its_quick_ways_for_one_thread():
    program = build(UNNOTICED)
    assert heddle("run", "-q", program, "stays_single").stdout == execute(program, "stays_single").stdout == "111"


@pytest.mark.parametrize("scenario, endings", [("interrupts", ["interrupted"] * 10), ("restarts", ["restarted"] * 10),
                                               ("unblocks", ["interrupted"] * 4)])
def test_a_pending_tick_leaves_a_call_to_the_programs_own_signal(scenario, endings):
    if scenario == "unblocks" and os.uname().machine != "x86_64":
        pytest.skip("only x86-64 keeps the arguments of an interrupted call")
    program = build("harm/programs/woken.c")
    bare = execute(program, scenario).stdout
    assert bare.split()[1::2] == endings
    assert heddle("run", "-q", program, scenario).stdout == bare


def counts_under_task_limit(*scenario):
    """Bare and under heddle, as a user who has no other task, and so cannot read the build."""
    os.makedirs("lib/heddle")
    os.mkdir("bin")
    shutil.copy(HEDDLE, "bin")
    shutil.copy(BUILD / "lib/heddle/libheddle-preload.so", "lib/heddle")
    program = shutil.copy(build(UNNOTICED), os.getcwd())
    user = 3_000_000 + os.getpid()
    limited = [need("setpriv", "util-linux"), f"--reuid={user}", f"--regid={user}", "--clear-groups",
               need("prlimit", "util-linux"), "--nproc=40"]
    bare = execute(*limited, program, *scenario)
    measured = execute(*limited, "bin/heddle", "run", "-q", "-o", "job.heddle", program, *scenario)
    assert "ulimit -u" in measured.stderr
    assert seconds_under(folded("job.heddle", "--metric", "cpu")) >= 0.05
    assert not [name for name in os.listdir() if name.endswith(".live")]
    return int(bare.stdout), int(measured.stdout)


@pytest.mark.usefixtures("public")
@pytest.mark.parametrize("scenario", [["counts_forks"], ["counts_threads", 64]], ids=["children", "threads"])
def test_only_the_command_takes_one_of_the_users_tasks(scenario):
    assert counts_under_task_limit(*scenario) == (39, 38)


@pytest.mark.usefixtures("public")
def test_no_monitor_is_in_the_way_of_a_call_that_heddle_does_not_wrap():
    bare, measured = counts_under_task_limit("counts_spawns")
    assert (bare, measured) == (39, 37)


@pytest.mark.usefixtures("public")
@pytest.mark.parametrize("scenario", ["gives_up_root", pytest.param("gives_up_root_unseen", marks=pytest.mark.long)])
def test_no_thread_stays_root(scenario):
    assert heddle("run", "-q", build(UNNOTICED), scenario).stdout == "0\n"


@pytest.mark.long
def test_the_processes_of_a_host_take_turns_to_poll_the_shared_folder():
    """Each polls every 50 ms for its first half second. Alone, the eight would poll about 240 times."""
    program, start = build(UNNOTICED), time.monotonic()
    execute(need("strace", "strace"), "-f", "--seccomp-bpf", "-o", "trace", "-e", "trace=openat",
            HEDDLE, "run", "-q", "env", "PMI_RANK=0", "PMI_SIZE=2", program, "idles_in_a_crowd")
    polls = Path("trace").read_text().count('/call"')
    assert 0 < polls <= 8 * 11 + (time.monotonic() - start) / 0.05


@pytest.mark.parametrize("stack_kb", [8192, 512, pytest.param(64, marks=pytest.mark.long)])
def test_nine_tenths_of_the_address_space_stay_the_programs(stack_kb):
    job = [need("prlimit", "util-linux"), "--as=1024000000", build(UNNOTICED), "counts_threads", stack_kb]
    bare = int(execute(*job).stdout)
    assert int(heddle("run", "-q", "-o", "job.heddle", *job).stdout) >= 0.9 * bare > 100
    assert seconds_under(folded("job.heddle", "--metric", "cpu"), "afterwards") > 0


def test_a_plug_ins_hooks_run_on_a_thread_that_libc_knows():
    """They may use thread-locals or stdio, which a hidden thread lacks."""
    agent = build("agents/programs/plug_in.c", "-shared", "-fPIC")
    assert heddle("run", "-q", "--agent", agent, build(UNNOTICED), "stays_single").stdout == "000"
