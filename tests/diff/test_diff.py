"""heddle diff, on recordings of known content."""

import json

import pytest
from pytest import approx

from report.known import (MPI, Frame, Known, Spell, columns_of, hostile, is_harmless, on_terminal, solver,
                          without_colour)
from support.harness import MPICH, heddle, record


def diff(*arguments):
    return json.loads(heddle("diff", "--json", *arguments).stdout)


def job(path, *spells, ranks=1):
    return Known().process(0, spells, copies=ranks).write(path)


def test_the_largest_change_is_first_whatever_its_sign():
    old = job("old", Spell("main a", 2), Spell("main b", 5), Spell("main gone", 0.5), Spell("main same", 1))
    new = job("new", Spell("main same", 1), Spell("main a", 3), Spell("main b", 2), Spell("main come", 0.25))
    data = diff(old, new)
    assert data["wall_seconds"] == [8.5, 6.25]
    assert [(c["function"], c["old_seconds"], c["new_seconds"]) for c in data["changes"]] == [
        ("b", 5, 2), ("a", 2, 3), ("gone", 0.5, 0), ("come", 0, 0.25), ("same", 1, 1)]
    output = heddle("diff", old, new).stdout
    assert output.startswith("26.5% less time") and "-3.00 s" in output and "same" not in output


def test_paths_match_across_a_rebuild():
    def build(path, line, offset, seconds):
        smooth = Frame("smooth", f"/{path}/a.c", line, f"/{path}/app", inlined=line > 10)
        return job(path, Spell(["main", smooth], seconds), Spell(["main", "other", smooth], 1),
                   Spell(["main", Frame(f"app+{offset}", unnamed=True)], 1),
                   Spell(["main", Frame("libm.so+0x10", unnamed=True)], 1),
                   Spell(f"main MPI_Wait poll{line}", 1, MPI))
    changes = diff(build("old", 10, "0x100", 1), build("new", 14, "0x180", 2))["changes"]
    assert {" ".join(c["path"]): c["change_seconds"] for c in changes} == {
        "main smooth": 1, "main other smooth": 0, "main app+?": 0, "main libm.so+0x10": 0, "main MPI_Wait": 0}


@pytest.mark.parametrize("rate, noise", [(100, True), (10000, False)])
def test_noise_follows_the_number_of_samples(rate, noise):
    old = job("old", Spell("f", 1, samples=rate))
    new = job("new", Spell("f", 1.2, samples=round(1.2 * rate)))
    assert diff(old, new)["changes"][0]["within_noise"] == noise
    assert ("within noise" in heddle("diff", old, new).stdout) == noise


@pytest.mark.parametrize("limit, status", [("24", 1), ("24.9 %", 1), ("25", 0), ("26%", 0)])
def test_fail_above(limit, status):
    old, new = solver((3, 1), "old"), solver((4, 1), "new")
    result = heddle("diff", old, new, "--json", "--fail-above", limit, status=status)
    assert json.loads(result.stdout)["wall_seconds"] == [4, 5]
    assert ("25.0% longer" in result.stderr) == bool(status)
    heddle("diff", new, old, "--fail-above", "0")


def test_strong_scaling_blames_the_serial_part():
    old = job("old", Spell("main serial", 1), Spell("main parallel", 8), ranks=2)
    new = job("new", Spell("main serial", 1), Spell("main parallel", 2), ranks=8)
    data = diff(old, new, "--scaling", "strong")
    assert [(c["function"], c["change_seconds"]) for c in data["changes"]] == [("serial", 6), ("parallel", 0)]
    assert data["scaling"]["efficiency"] == approx(0.75)
    assert "--scaling" in heddle("diff", old, new).stdout


def test_weak_scaling_blames_what_grows_on_each_rank():
    old = job("old", Spell("main work", 7), Spell("main MPI_Alltoall", 1, MPI), ranks=2)
    new = job("new", Spell("main work", 7), Spell("main MPI_Alltoall", 3, MPI), ranks=8)
    changes = diff(old, new, "--scaling", "Weak")["changes"]
    assert [(c["function"], c["change_seconds"]) for c in changes] == [("MPI_Alltoall", 16), ("work", 0)]
    assert "80.0% efficient" in heddle("diff", old, new, "--scaling", "weak").stdout


def test_filters_apply_to_both():
    changes = diff(solver((3, 1), "old"), solver((3, 2), "new"), "--ranks", "0")["changes"]
    assert {change["change_seconds"] for change in changes} == {0}


def test_a_failed_run_is_pointed_out():
    output = heddle("diff", solver(), solver(path="new", exit=139)).stdout
    assert output.startswith("The new run FAILED") and "FAILED with status 139" in output


def test_a_failed_run_has_no_efficiency():
    runs = job("old", Spell("main a", 4)), solver((0.25, 0.25), "new", exit=139), "--scaling", "strong"
    assert diff(*runs)["scaling"]["efficiency"] is None
    assert "efficient" not in heddle("diff", *runs).stdout


def test_waits_do_not_hide_the_change_that_causes_them():
    def run(path, seconds):
        waiter = [Spell("main solve", 1), Spell("main MPI_Allreduce", seconds - 0.9, MPI)]
        return Known().process(0, [Spell("main solve", seconds)]).process(1, waiter, copies=3).write(path)
    lead = heddle("diff", run("old", 1), run("new", 2)).stdout.splitlines()[1]
    assert lead.startswith("Outside MPI, the function that changed most is solve: +1.00 s")


def test_a_call_that_gained_a_caller_may_leave_a_remnant():
    old = job("old", Spell("main smooth", 4))
    new = job("new", Spell("main wrapper smooth", 4), Spell("main smooth", 0.01))
    assert max(abs(change["change_seconds"]) for change in diff(old, new)["changes"]) < 0.02


def test_users_text_stays_text():
    old, new = hostile("old\x1b[2J"), hostile("new", seconds=2)
    assert is_harmless(heddle("diff", old, new).stdout)
    assert max(map(columns_of, without_colour(on_terminal("diff", old, new, columns=60)).splitlines())) <= 60
    assert "</script>" in diff(old, new)["changes"][0]["function"]


def test_empty_recordings():
    empty = Known().write()
    assert diff(empty, empty)["changes"] == []
    assert diff(empty, solver(), "--scaling", "weak")["scaling"]["efficiency"] == 0
    assert "No path changed" in heddle("diff", empty, empty).stdout


@pytest.mark.parametrize("arguments, status, words", [
    ([], 2, "two recordings"),
    (["missing"], 1, "missing"),
    (["solver.heddle", "--fail-above", "much"], 2, "not a percentage"),
    (["solver.heddle", "--scaling", "good"], 2, "strong|weak"),
    (["solver.heddle", "--scaling", "strong"], 2, "both runs have 2 ranks"),
])
def test_bad_calls(arguments, status, words):
    assert words in heddle("diff", solver(), *arguments, status=status).stderr


def test_a_real_rebuild_that_got_slower():
    def run(name, *flags):
        program = MPICH.build("report/programs/uneven.c", *flags, name=name)
        return record(*MPICH.launcher(1), program, output=f"{name}.heddle")
    old, new = run("old", "-O1"), run("new", "-DSTEP_SECONDS=0.1")
    first = diff(old, new, "--metric", "cpu")["changes"][0]
    assert first["path"] == ["main", "smooth"] and not first["within_noise"]
    assert (first["old_seconds"], first["new_seconds"]) == approx((0.3, 1), abs=0.15)


def test_two_periods_of_one_run_are_compared_at_equal_length():
    run = job("run", Spell("main a", 1.5), Spell("main b", 0.5), Spell("main a", 1), Spell("main b", 3))
    data = diff(run, "--to", "2s", "--new-from", "2s")
    assert data["periods"] == [[0, 2], [2, 6]]
    assert {c["function"]: (c["old_seconds"], c["new_seconds"], c["change_seconds"]) for c in data["changes"]} == {
        "a": (1.5, 1, -2), "b": (0.5, 3, 2)}
    assert heddle("diff", run, "--to", "2s", "--new-from", "2s").stdout.startswith("Two periods, of 2.00 s and 4.00 s")
    assert "--new-from 9.00 s is past the end" in heddle("diff", run, "--new-from", "9", status=2).stderr
    assert "whole runs" in heddle("diff", run, "--new-from", "2", "--fail-above", "5", status=2).stderr
