"""What all checks share: the list, merged findings, the exit status and suppressions."""

from pathlib import Path

import pytest

from support.harness import HEDDLE, MPICH, TESTS, build, execute, heddle, report

SOURCE = "checks/programs/untidy.cpp"
LINE = next(number for number, line in enumerate((TESTS / SOURCE).read_text().splitlines(), 1) if "@bracket" in line)
RUN = ["run", "--force", "-o", "job.heddle"]
CHECKED = [*RUN, "--check", "handle", "--error-exitcode", "42"]


def untidy():
    return MPICH.build(SOURCE, wrapper="mpicxx")


def found():
    return [(finding["ranks"], finding["count"]) for finding in report("job.heddle")["findings"] if "rule" in finding]


@pytest.mark.parametrize("typed, ran", [
    (["--check", " Mutex, HANDLE "], ["handle", "mutex"]), (["--check", "mutex handle"], ["handle", "mutex"]),
    (["--check=mutex", "--check=handle"], ["handle", "mutex"]), (["--check=all", "--check=none,mutex"], ["mutex"]),
    (["--check", "none"], []), (["--fill", "Zero", "--check", "none"], ["meminit"]), ([], ["handle"])])
def test_the_list_as_people_type_it(typed, ran):
    heddle(*RUN, *typed, "sleep", "0", env={"HEDDLE_CHECK": "handle"})
    assert report("job.heddle")["checks"] == {"ran": ran, "suppressed": 0}


@pytest.mark.parametrize("typed", ["mem,leaks", "", " , "])
def test_an_unknown_check(typed):
    assert "mem|handle|mutex|meminit|mpi|cuda" in heddle(*RUN, "--check", typed, "true", status=125).stderr


def test_equal_faults_of_all_ranks_are_one_finding():
    said = heddle(*CHECKED, *MPICH.launcher(2), untidy(), status=42).stderr
    assert found() == [("0-1", 10), ("1", 1)]
    assert f"untidy.cpp:{LINE}" in said and "Checked handle: 2 findings." in said


def test_the_exit_status():
    execute(*MPICH.launcher(2), HEDDLE, *CHECKED, untidy(), status=42)
    heddle(*CHECKED, untidy(), "3", status=3)
    heddle(*CHECKED, "sleep", "0", status=0)
    heddle(*RUN, "--check", "handle", untidy(), status=0)


def test_printed_suppressions_silence_their_findings():
    heddle(*CHECKED, *MPICH.launcher(2), untidy(), status=42)
    Path("known").write_text(heddle("report", "job.heddle", "--view", "suppressions").stdout)
    execute(*MPICH.launcher(2), HEDDLE, *CHECKED, "--suppress", "known", untidy())
    assert found() == [] and report("job.heddle")["checks"]["suppressed"] == 2


@pytest.mark.parametrize("line, matches", [
    ("Handle-Leak : MPI_Type_* ; table::operator[] ; main\r", True), (f"*: ...; untidy.cpp:{LINE}", True),
    ("*: ...; */checks/*; ...; libc.so*", True), ("leak: ...", False), ("*: main", False),
    ("*: MPI_Type_*; main", False), (f"*: ...; untidy.cpp:{LINE + 1}", False)])
def test_patterns(line, matches):
    Path("known").write_text(f"# a comment\n\n{line}")
    heddle(*CHECKED, "--suppress", "/dev/null", "--suppress", "known", untidy(), status=0 if matches else 42)


@pytest.mark.parametrize("text", [
    "*: ...; main # known; see the wiki", "*: ...; main\t#known", "*: ...; main# known", "# old\r\r*: ...; main\r",
    "leak: a\r*: ...; main", "\ufeff*: ...; main\r\n", "*:\u00a0\u2026;\u00a0main\u200b \t\n", "*: ...; [#m]ain"], ids=ascii)
def test_a_file_as_people_save_it(text):
    Path("known").write_bytes(text.encode())
    heddle(*CHECKED, "--suppress", "/dev/null", "--suppress", "known", untidy())


@pytest.mark.parametrize("text, words", [
    ("\nleak main", "known:2: there is no colon"), ("leaks: main", "known:1: the kind 'leaks' is not known"),
    ("# a\r\n\rleak: # b", "known:3: a frame is empty"), ("leak:", "known:1: a frame is empty"), ("leak: a;; b", "a frame is empty"), ("leak: " + 5000 * "a", "4096"),
    ("\0", "not text"), (600000 * "#\n", "1 MiB"), (None, "No such file")], ids=range(9))
def test_a_bad_file_stops_the_run(text, words):
    if text:
        Path("known").write_text(text)
    assert words in heddle(*RUN, "--suppress", "known", "touch", "ran", status=125).stderr
    assert not Path("ran").exists()


def test_early_handlers_of_fork_leave_the_parents_recording_alone():
    program = build("checks/programs/fork_handlers.c", "-O0")
    heddle("run", "-q", "-o", "job.heddle", "--check", "mem,mutex", program)
    faults = [each for each in report("job.heddle")["findings"] if each.get("rule")]
    assert [(each["rule"], [frame["function"] for frame in each["stack"][:2]]) for each in faults] == [
        ("unlock-free", ["give", "main"])]
    assert faults[0]["message"] == "pthread_mutex_unlock was given a mutex that is not locked."
    assert "remake" not in heddle("export", "job.heddle", "--format", "folded", "--metric", "allocations").stdout


def test_a_fault_comes_before_the_signal_that_ended_the_job():
    heddle(*RUN, "--check", "mutex", build("checks/programs/ended.c"), status=143)
    assert [each["kind"] for each in report("job.heddle")["findings"]] == ["mutex-misuse", "interrupted"]


def test_the_systems_programs_count_only_as_the_command(monkeypatch):
    monkeypatch.setenv("LC_ALL", "C")
    leaky = build("heap/programs/leaks.c", "-w", "-fno-optimize-sibling-calls")
    checked = [*RUN, "-q", "--check", "mem", "--error-exitcode", "42"]
    # GNU sort leaves its list of files unfreed.
    heddle(*checked, "timeout", "50", "/usr/bin/sort", "/dev/null", status=42)
    for twin, status, count in ("twin", 0, []), ("", 42, [("0", 3)]):
        heddle(*checked, "sh", "-c", f"/usr/bin/sort /dev/null; {leaky} plain {twin}", status=status)
        assert found() == count and "are left out: sort." in str(report("job.heddle")["notices"])
