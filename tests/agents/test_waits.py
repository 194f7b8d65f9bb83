"""Waits that no wrapper sees: loops that spin or yield, bare futexes, and libc's own locks."""

import re
import shutil
from pathlib import Path

import pytest
from agents.truth import blame, summary
from support.harness import build, execute, folded, need, record, report, seconds_under

IDLE, LOCK_WAIT = "[idle]", "[waiting for a lock]"
WAITS = ["bare", "pause", "counted", "yield", "queue", "futex"]
slow = lambda *values: pytest.param(*values, marks=pytest.mark.long)


def spinning(*arguments, flags=()):
    return record(build("agents/programs/spinning.c", *flags), *arguments)


def hidden_locks(*arguments, **options):
    return record(build("agents/programs/hidden_locks.c"), *arguments, **options)


def atomic_waits(*arguments):
    return record(build("agents/programs/atomic_waits.cpp", "-std=c++20", "-w", cc="g++"), *arguments)


def contention(recording):
    found = [finding for finding in report(recording)["findings"] if finding["kind"] == "contention"]
    assert len(found) == 1 and found[0]["cause"] == "lock", summary(recording)
    return found[0]


@pytest.mark.long
@pytest.mark.timed
@pytest.mark.parametrize("wait, flags", [*((wait, ()) for wait in WAITS), ("bare", ("-O0",))], ids=str)
def test_a_pool_that_spins_waits_for_the_serial_code(wait, flags):
    recording = spinning(wait, "serial", "0.3", "3", flags=flags)
    paths = folded(recording)
    assert seconds_under(paths, "worker", IDLE) > 0.6 * seconds_under(paths, "worker", f"await_{wait}") > 0.1
    assert seconds_under(blame(recording), "serial_work") > 0.15
    assert report(recording)["time"]["waiting"] > 0.15


def test_a_spin_is_waiting_and_the_work_beside_it_is_not():
    paths = folded(spinning("bare", "serial", "0.2", "1"))
    assert seconds_under(paths, "await_bare", IDLE) > 0
    assert not any(IDLE in path and "await_bare" not in path and "pthread_join" not in path for path in paths)


def test_work_that_resembles_a_wait_stays_work():
    paths = folded(record(build("agents/programs/lookalikes.c")))
    for loop in ["chase_pointers", "search", "count_turns", "mix_bits", "pass_open_gate", "take_free_lock",
                 "add_atomically", "yield_politely"]:
        assert seconds_under(paths, loop) > 0
    assert not [path for path in paths if "worker" in path and path[-1] in (IDLE, LOCK_WAIT, "[runtime]")]


@pytest.mark.long
@pytest.mark.timed
@pytest.mark.parametrize("lock, place", [("futex", "update_under_futex"), ("spin", "update_under_spin")])
def test_a_programs_own_lock_is_contention(lock, place):
    recording = hidden_locks(lock, "100")
    blame(recording)
    assert contention(recording)["stack"][0]["function"] == place


@pytest.mark.long
@pytest.mark.timed
def test_an_atomic_wait_is_a_lock_only_where_it_guards_one():
    assert "update_table" in [frame["function"] for frame in contention(atomic_waits("lock", "100"))["stack"]]
    Path("job.heddle").unlink()
    paths = folded(atomic_waits("event", "100"))
    assert seconds_under(paths, "futex", IDLE) > 0.1 and not seconds_under(paths, LOCK_WAIT)


@pytest.mark.long
@pytest.mark.timed
def test_a_thread_that_starves_until_the_first_one_joins_it_still_contends():
    assert contention(atomic_waits("starved", "100"))["saving_seconds"] == pytest.approx(0.2, rel=0.3)


def nameless_libc():
    """A copy of libc whose build id and debug link lead to no symbols."""
    libc = Path(execute("gcc", "-print-file-name=libc.so.6").stdout.strip())
    execute(need("objcopy", "binutils"), "--remove-section=.gnu_debuglink", libc, "libc.so.6")
    build_id = bytes.fromhex(re.search(r"Build ID: (\w+)", execute("readelf", "-n", libc).stdout)[1])
    Path("libc.so.6").write_bytes(Path("libc.so.6").read_bytes().replace(build_id, build_id[::-1]))
    Path("libs").mkdir()
    shutil.move("libc.so.6", "libs")
    return {"LD_LIBRARY_PATH": str(Path("libs").resolve())}


@pytest.mark.long
@pytest.mark.timed
@pytest.mark.parametrize("lock, count, place, cure", [
    ("rand", 5000000, "draw_numbers", "rand_r"), ("stdio", 4000000, "log_values", "own FILE"),
    ("malloc", 2000000, "churn_blocks", "MALLOC_ARENA_MAX")])
def test_a_lock_inside_a_stripped_libc_is_named(lock, count, place, cure):
    recording = hidden_locks(lock, count, env={**nameless_libc(), "MALLOC_ARENA_MAX": "1"})
    paths = folded(recording)
    assert not seconds_under(paths, "futex_wait")
    blame(recording)
    finding = contention(recording)
    assert finding["stack"][0]["function"] == place and finding["stack"][0]["line"] and cure in finding["cure"]


def strange_pool(name, *flags):
    library = build("agents/programs/strange_pool.c", "-DLIBRARY", "-shared", "-fPIC", *flags, name=name)
    return record(build("agents/programs/strange_pool.c", str(library)))


@pytest.mark.parametrize("name", ["libnvomp.so", slow("libcraymp.so"), "libpool.so"])
def test_an_unknown_runtime_gets_no_balance(name):
    recording = strange_pool(name)
    facts, text = report(recording), summary(recording)
    assert facts["efficiency"] is None and not facts["findings"]
    assert "No efficiency or balance is given" in text and "load balance" not in text
    assert (f"the threads of {name}" in text) == (name != "libpool.so")


@pytest.mark.long
@pytest.mark.timed
def test_an_unknown_pool_whose_waits_are_seen_gets_its_balance():
    assert report(strange_pool("libpool.so", "-DPLAIN"))["efficiency"]["load_balance"] < 0.7
