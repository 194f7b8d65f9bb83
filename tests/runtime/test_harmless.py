"""Under heddle a program behaves as it does bare, and is measured all the same."""

import json

import pytest

from support.harness import BUILD, HEDDLE, build, execute, folded, heddle, record, seconds_under

TOUCHY = "runtime/programs/touchy.c"
PRELOAD = BUILD / "lib" / "heddle" / "libheddle-preload.so"


def assert_measured(recording):
    paths = folded(recording, "--metric", "cpu")
    assert seconds_under(paths, "measured") == pytest.approx(0.1, abs=0.03)


@pytest.mark.parametrize("scenario", [
    "never_retries", "keeps_errno", "own_profiler", "own_tick_signal", "sees_default_signals",
    "waits_for_any_signal", "owns_every_descriptor", "closes_a_pipe", "nearly_full_stack",
    "unshares", "keeps_capabilities", "locks_memory", "interrupts_on_request",
    "passes_its_mask_on", "loses_no_signal_to_a_tick", "small_signal_stack"])
def test_same_as_bare(scenario):
    execute(build(TOUCHY), scenario)
    assert_measured(record(build(TOUCHY), scenario, options=["--rate", "4000"]))


@pytest.mark.parametrize("scenario", ["never_retries", "keeps_errno", "nearly_full_stack", "small_signal_stack"])
def test_same_as_bare_on_an_old_kernel(scenario):
    execute("setarch", "--uname-2.6", HEDDLE, "run", "-q", "-o", "job.heddle", "--rate", 4000, build(TOUCHY), scenario)
    assert_measured("job.heddle")


@pytest.mark.parametrize("kernel", [[], ["setarch", "--uname-2.6"]], ids=["this kernel", "an old kernel"])
def test_a_library_keeps_its_own_send_and_recv(kernel):
    library = build("runtime/programs/own_names.c", "-shared", "-fPIC", "-DLIBRARY", name="libown_names.so")
    execute(*kernel, HEDDLE, "run", "-q", build("runtime/programs/own_names.c", str(library)))


@pytest.mark.parametrize("scenario", ["dies_in_ppoll", "killed_by_its_thread"])
def test_a_fatal_signal_ends_the_program_at_once(scenario):
    for _ in range(5):
        assert heddle("run", "-q", build(TOUCHY), scenario, status=143).stdout == ""


@pytest.mark.parametrize("sanitizer", ["address", "thread"])
def test_a_program_built_with_a_sanitizer(sanitizer):
    # ThreadSanitizer cannot start under the widest address randomisation.
    program = ["setarch", "--addr-no-randomize", build(TOUCHY, f"-fsanitize={sanitizer}"), "keeps_errno"]
    assert heddle("run", "-q", "-o", "job.heddle", *program).stderr == ""
    assert_measured("job.heddle")


@pytest.mark.parametrize("denied, clock", [("perf_event_open", "timer"), ("close_range", "perf"),
                                           ("close_range,unshare", "timer")])
def test_in_a_container_that_denies_system_calls(denied, clock):
    deny = [build("runtime/programs/deny.c"), denied, HEDDLE]
    said = execute(*deny, "run", "-q", "-o", "job.heddle", build(TOUCHY), "closes_a_pipe").stderr
    assert said.count("cannot use perf events") == (clock == "timer")
    assert ("perf_event_paranoid" in said) == (clock == "timer")
    assert_measured("job.heddle")
    assert json.loads(execute(*deny, "info", "--json").stdout)["sampling"]["clock"] == clock


def test_the_library_brings_only_libc():
    needed = [line.split()[-1] for line in execute("objdump", "-p", PRELOAD).stdout.splitlines()
              if "NEEDED" in line]
    assert set(needed) - {"ld-linux-x86-64.so.2"} == {"libc.so.6"}
