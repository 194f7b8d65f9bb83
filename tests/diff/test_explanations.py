"""Which call heddle diff names for a change, and which findings it says went or came."""

import json
import os
import stat
from pathlib import Path

import pytest
from pytest import approx

from diff.runs import job, sizes, two_callers
from report.known import DEADLOCK, MPI, Frame, Known, Spell, finding
from support.harness import build, heddle, record


def diff(*arguments):
    return json.loads(heddle("diff", "--json", *arguments).stdout)


def rows(old, new):
    """The changed calls of two runs. Nothing may be lost or counted twice."""
    changes = diff(job("old", old), job("new", new))["changes"]
    assert sum(change["old_seconds"] for change in changes) == approx(sum(old.values()))
    assert sum(change["new_seconds"] for change in changes) == approx(sum(new.values()))
    return {" ".join(change["path"]): (change["old_seconds"], change["new_seconds"])
            for change in changes if change["change_seconds"]}


def text():
    return heddle("diff", "old", "new").stdout


@pytest.mark.parametrize("old, new", [(1, 3), (3, 1)])
def test_the_caller_that_asks_a_shared_kernel_for_more(old, new):
    first, *rest = diff(two_callers("old", 1, old), two_callers("new", 1, new))["changes"]
    assert (first["function"], first["old_seconds"], first["new_seconds"]) == ("via_right", old, new)
    assert [(part["function"], part["new_seconds"]) for part in first["parts"]] == [
        ("leaf", 0.75 * new), ("kernel", 0.25 * new)]
    assert {change["change_seconds"] for change in rest} == {0}
    assert f"The function that changed most is via_right: {new - old:+}.00 s, from {old}.00 s to {new}.00 s." in text()
    assert "main > via_right  mostly in leaf" in text()


def test_a_kernel_that_is_slower_for_all_its_callers():
    first, second = diff(two_callers("old", 1, 2), two_callers("new", 2, 4))["changes"][:2]
    assert (first["path"], second["path"]) == (["main", "via_right", "kernel"], ["main", "via_left", "kernel"])
    assert "is kernel: +3.00 s on 2 call paths, from 3.00 s to 6.00 s." in text()


SETUP = {"main setup": 1}


@pytest.mark.parametrize("old, new, expected", [
    pytest.param({"main solve a": 1, "main solve b": 2}, {"main solve a": 2, "main solve b": 4},
                 {"main solve": (3, 6)}, id="more iterations"),
    pytest.param({"main solve a": 1, "main solve b": 1}, {"main solve a": 2, "main solve b": 1},
                 {"main solve a": (1, 2)}, id="one callee of two"),
    pytest.param({"main solve a": 1, "main solve b": 2}, {"main solve a": 3, "main solve b": 1},
                 {"main solve a": (1, 3), "main solve b": (2, 1)}, id="opposite changes"),
    pytest.param({"main left k": 1, "main right k": 1, "main right pack": 1},
                 {"main left k": 1, "main right k": 3, "main right pack": 1},
                 {"main right": (2, 4)}, id="a caller with other work"),
    pytest.param({"main solve a": 0.5, "main solve b": 0.5}, {"main solve a": 50, "main solve b": 0.5},
                 {"main solve a": (0.5, 50)}, id="a change that dwarfs the rest"),
    pytest.param({}, {"main save a": 1, "main save b": 1}, {"main save": (0, 2)}, id="a new phase"),
    pytest.param({"main a": 1, "main a b": 1}, {"main a": 3, "main a b": 1}, {"main a": (1, 3)}, id="own time"),
])
def test_the_highest_call_that_explains_it(old, new, expected):
    assert rows(SETUP | old, SETUP | new) == expected


def test_the_whole_program_is_no_explanation():
    assert rows({"main run solve smooth": 1}, {"main run solve smooth": 2}) == {"main run solve smooth": (1, 2)}
    assert rows({"main a": 1, "main b": 2}, {"main a": 2, "main b": 4}) == {"main a": (1, 2), "main b": (2, 4)}
    assert rows({"main run a k": 1, "main run b k": 2, "pool": 5}, {"main run a k": 2, "main run b k": 4, "pool": 5}) == {
        "main run a k": (1, 2), "main run b k": (2, 4)}


def test_a_wait_is_not_blamed_on_its_caller_for_being_steady_elsewhere():
    def run(path, wait):
        return Known().process(0, [Spell("main a MPI_Wait", 1, MPI), Spell("main b", 1),
                                   Spell("main b MPI_Wait", wait, MPI)]).write(path)
    assert diff(run("old", 1), run("new", 3))["changes"][0]["path"] == ["main", "b", "MPI_Wait"]


def test_the_idleness_of_others_is_not_the_answer():
    rows({"main setup": 1, "[idle]": 3}, {"main setup": 2, "[idle]": 6})
    assert "most is setup" in text()


def test_changes_that_are_each_within_noise_add_up_in_their_caller():
    def run(path, seconds):
        spells = [Spell(f"main solve f{i}", seconds, samples=round(100 * seconds)) for i in range(20)]
        return Known().process(0, [Spell("main setup", 5, samples=500), *spells]).write(path)
    first = diff(run("old", 1), run("new", 1.2))["changes"][0]
    assert (first["function"], first["within_noise"]) == ("solve", False)
    assert all(part["within_noise"] for part in first["parts"])


@pytest.mark.parametrize("before, after", [("main", "main wrapper"), ("main wrapper", "main"), ("main", "main a b c"),
                                           ("main", "main setup")])
def test_a_function_that_gained_or_lost_callers_is_the_same(before, after):
    def costs(caller, seconds):
        return SETUP | {f"{caller} smooth": seconds, f"{caller} smooth leaf": seconds}
    assert rows(costs(before, 1), costs(after, 1)) == {}
    assert "No path changed" in text()
    assert rows(costs(before, 1), costs(after, 2)) == {f"{after} smooth": (2, 4)}
    assert diff("old", "new")["changes"][0]["old_path"] == f"{before} smooth".split()
    assert "gone" not in text() and "smooth  new" not in text()


def test_a_new_caller_of_everything():
    assert rows({"main a": 1, "main b": 1}, {"start main a": 1, "start main b": 2}) == {"start main b": (1, 2)}


def test_a_new_caller_is_not_given_time_that_it_never_had():
    assert rows(SETUP | {"main smooth": 2}, SETUP | {"main wrapper smooth": 4, "main wrapper": 1}) == {
        "main wrapper smooth": (2, 4), "main wrapper": (0, 1)}
    assert "was under main" in text() and "new, without callees" in text()


def test_a_namesake_of_another_size_has_not_moved():
    assert rows(SETUP | {"main memcpy": 0.1}, SETUP | {"main save memcpy": 4}) == {
        "main memcpy": (0.1, 0), "main save": (0, 4)}
    assert "gone" not in text()


def test_a_deep_recursion():
    def run(path, top, seconds):
        return Known().process(0, [Spell(top + " f g" * 20000, seconds), Spell("main setup", 1)]).write(path)
    old, new = run("old", "main", 1), run("new", "main wrapper", 2)
    assert diff(old, new)["changes"][0]["path"] == ["main", "wrapper", "f"]
    assert len(heddle("diff", old, new, "--format", "html").stdout) < 200_000


@pytest.mark.parametrize("stray", [0.006, 0.03])
def test_a_stray_callee_does_not_hide_the_caller(stray):
    old = {"main via_left kernel": 0.3, "main via_right kernel": 0.3 - stray, "main via_right kernel clock": stray}
    assert list(rows(old, {"main via_left kernel": 0.3, "main via_right kernel": 0.9})) == ["main via_right"]


def test_a_real_caller_of_a_shared_kernel():
    program = build("diff/programs/two_callers.c")
    old, new = record(program, 1, output="old"), record(program, 3, output="new")
    assert diff(old, new, "--metric", "cpu")["changes"][0]["path"] == ["main", "via_right"]


def findings(old, new, **new_options):
    job("old", SETUP, findings=old, judged=1)
    job("new", SETUP, findings=new, judged=1, **new_options)
    return {key: [entry["message"] for entry in listed] for key, listed in diff("old", "new")["findings"].items() if listed}


def serial(message, stack):
    return finding("serial", "0", message, stack, saving=1)


def test_findings_went_came_and_stayed():
    old = [serial("Serial set-up.", "main@m.c:1 setup@m.c:5"), finding("imbalance", "0", "Uneven by 2 s.", "main@m.c:2 solve@m.c:9")]
    new = [serial("Serial output.\nMore words.", "main@m.c:3 save@m.c:20"),
           finding("imbalance", "0", "Uneven by 1 s.", "main@m.c:4 solve@m.c:11 smooth@m.c:30")]
    assert findings(old, new) == {"went": ["Serial set-up."], "came": ["Serial output.\nMore words."], "stayed": ["Uneven by 1 s."]}
    assert ("Came: Serial output. (save, m.c:20)\nWent: Serial set-up. (setup, m.c:5)\n"
            "Stayed: Uneven by 1 s. (smooth, m.c:30)\n") in text()


def test_advice_has_not_gone_from_a_run_that_was_not_judged():
    assert findings([serial("Serial.", "main")], [DEADLOCK], exit=124) == {
        "came": [DEADLOCK[2].replace("%20", " ")], "only_old": ["Serial."]}
    assert "Only in the old run, but the new one did not run to its end: Serial." in text()
    assert set(diff("new", "old")["findings"]["only_new"][0]) >= {"kind", "cause", "stack"}


def test_advice_has_not_gone_if_larger_causes_may_hide_it():
    larger = [finding(kind, "0", kind, saving=2) for kind in ("build", "sleep", "overhead")]
    assert findings([finding("loop", "0", "Scalar.")], larger)["only_old"] == ["Scalar."]


def test_a_leak_has_gone_only_if_it_was_looked_for():
    program = build("diff/programs/two_callers.c")
    record(program, 0, "leaks", options=["--check", "mem"], output="leaky")
    record(program, 0, "leaks", output="unchecked")
    record(program, 0, options=["--check", "mem"], output="cured")

    def leaks(new):
        return [key for key, listed in diff("leaky", new)["findings"].items() for entry in listed if entry["kind"] == "leak"]
    assert (leaks("cured"), leaks("unchecked"), leaks("leaky")) == (["went"], ["only_old"], ["stayed"])


def test_many_findings_are_counted_and_periods_have_none():
    crashes = [finding("crash", "0", "Died.", [Frame(f"f{i}")]) for i in range(8)]
    assert len(findings([], crashes)["came"]) == 8
    assert text().count("Came:") == 5 and "And 3 more findings" in text()
    assert diff("new", "--to", "0.5", "--new-from", "0.5")["findings"] is None


def test_runs_of_several_sizes_in_any_order():
    data = diff(*sizes(1, 16, 2, 4), "--scaling", "strong")
    assert [(run["recording"], run["ranks"], run["wall_seconds"]) for run in data["runs"]] == [
        ("n1", 1, 17), ("n2", 2, 9), ("n4", 4, 5), ("n16", 16, 2)]
    assert [run["efficiency"] for run in data["runs"]] == approx([1, 17 / 18, 17 / 20, 17 / 32])
    assert (data["changes"][0]["function"], data["changes"][0]["change_seconds"]) == ("serial", 15)
    assert "4 5.00 s 85.0% n4" in " ".join(heddle("diff", "n1", "n4", "n16", "--scaling", "strong").stdout.split())


@pytest.mark.parametrize("arguments, words", [
    (["n1", "n1"], "all runs have 1 rank"),
    (["n2", "n2", "--fail-above", "5"], "--fail-above is for two"),
    (["n2", "n2", "--new-from", "1"], "--new-from is for two"),
    (["n2", "--format", "pdf"], "text|json|html"),
    (["n2", "--format", "html", "--json"], "Leave one out"),
    (["n2", "--format", "html", "-o", "./n2"], "one of the recordings"),
])
def test_bad_calls(arguments, words):
    sizes(1, 2)
    assert words in heddle("diff", "n1", *arguments, status=2).stderr


def test_the_page_is_as_private_as_the_most_private_recording():
    old, new = sizes(1, 2)
    os.chmod(old, 0o600)
    heddle("diff", old, new, "--format", "html", "-o", "page.html")
    assert stat.S_IMODE(os.stat("page.html").st_mode) == 0o600
    assert Path("page.html").read_text() == heddle("diff", old, new, "--format", "html").stdout
    assert "cannot write" in heddle("diff", old, new, "--format", "html", "-o", "no/page.html", status=1).stderr
