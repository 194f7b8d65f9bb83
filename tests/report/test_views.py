"""Every view and filter, on recordings of known content."""

import random
import re
from collections import Counter

import pytest
from pytest import approx

from report.known import (BLOCKED, DEADLOCK, LIBC, Frame, Known, Spell, columns_of, finding, frames, hostile,
                          is_harmless, on_terminal, solver, without_colour)
from support.harness import HEDDLE, execute, folded, heddle, report, seconds_under

VIEWS = ["summary", "tree", "callers", "flat", "lines", "ranks", "timeline", "matrix", "findings", "idle"]


def text(recording, *arguments):
    return heddle("report", recording, *arguments).stdout


def has_row(output, *cells):
    return re.search(r"[ |`>-]+".join(map(re.escape, cells)), output)


def by_path(nodes, key="seconds"):
    paths = []
    for node in nodes:
        paths.append((paths[node["parent"]] if node["parent"] is not None else ()) + (node["function"],))
    return {" ".join(path): node[key] for path, node in zip(paths, nodes)}


def test_json_has_the_fixed_keys():
    data = report(solver(findings=[DEADLOCK], notices=["No clock."], exit=3))
    assert {key: data[key] for key in ["format", "command", "wall_seconds", "ranks", "exit", "samples",
                                       "mpi", "notices"]} == {
        "format": 1, "command": ["mpirun", "-n", "2", "./app"], "wall_seconds": 4, "ranks": 2, "exit": 3,
        "samples": {"total": 8000, "complete": 8000, "lost": 0}, "mpi": None, "notices": ["No clock."]}
    assert "efficiency" in data
    [found] = data["findings"]
    assert (found["kind"], found["ranks"]) == ("deadlock", "1")
    assert found["stack"][:2] == [{"function": "MPI_Recv", "file": None, "line": None},
                                  {"function": "exchange", "file": "/src/halo.c", "line": 42}]
    assert [(r["ranks"], r["message"], len(r["stack"])) for r in found["related"]] == [
        ("0", "MPI_Allreduce", 3)]


def test_summary_leads_with_findings_and_fits_a_screen():
    output = text(solver(findings=[DEADLOCK], notices=["No clock."]))
    order = ["mpirun -n 2 ./app", "never entered", "halo.c:42", "solve.c:118", "8.00 s of thread time",
             "u[i] = f(i);", "8,000 samples", "No clock.", "heddle report solver.heddle"]
    assert [output.index(part) for part in order] == sorted(output.index(part) for part in order)
    assert has_row(output, "4.00 s", "50.0%", "50.0%", "smooth", "solve.c:8")
    assert has_row(output, "2.00 s", "1", "3.00 s", "4.00 s", "0", "working")
    assert "_start" not in output and "libc" not in output and "launcher" not in output
    assert len(output.splitlines()) <= 35


def test_summary_of_a_bushy_tree_fits_a_screen():
    rng = random.Random(1)
    spells = [Spell(["main"] + [f"f{rng.randrange(4)}_{depth}@a.c:{depth + 1}" for depth in range(6)], 0.1)
              for _ in range(500)]
    assert 15 <= len(text(Known().process(0, spells).write()).splitlines()) <= 26


def test_sleeping_threads_leave_room_for_the_work():
    sleepers = [[Spell(f"pool{i} wait", 10, BLOCKED)] for i in range(300)]
    work = [Spell("main solve", 7), Spell("main assemble", 3)]
    output = text(Known().process(0, work, *sleepers).write())
    assert has_row(output, "7.00 s", "0.2%", "0.2%", "solve") and "assemble" in output


def test_summary_does_not_open_system_code_unless_it_calls_back():
    def system(name):
        return Frame(name, "./stdlib/x.c", 1, LIBC)
    spells = [Spell(["main@m.c:1", system("sin"), system("do_sin")], 1),
              Spell(["main@m.c:2", system("qsort"), "compare@m.c:9"], 1)]
    output = text(Known().process(0, spells).write())
    assert "sin" in output and "do_sin" not in output and "qsort > compare" in output


def test_a_sleep_that_is_the_answer_shows():
    output = text(Known().process(0, [Spell("main nap sleep", 9, BLOCKED), Spell("main f", 1)]).write())
    assert has_row(output, "9.00 s", "90.0%", "90.0%", "nap > sleep", "app", "blocked")


def test_tree():
    assert by_path(report(solver(), "--view", "tree")["tree"]) == approx({
        "main": 8, "main setup": 2, "main solve": 6, "main solve smooth": 4,
        "main solve MPI_Allreduce": 2, "main solve MPI_Allreduce poll": 2})


def test_start_up_frames_are_hidden_even_without_symbols_but_keep_their_own_time():
    start = [Frame("app+0x1040", unnamed=True), Frame("__libc_start_main", module=LIBC)]
    thread = [Frame("libc.so.6+0x1", module=LIBC, unnamed=True), Frame("start_thread", module=LIBC)]
    recording = Known().process(0, [Spell(start + frames("main clone"), 2), Spell(start, 1)],
                                [Spell(thread + frames("worker"), 3)]).write()
    assert by_path(report(recording, "--view", "tree")["tree"]) == approx(
        {"main": 2, "main clone": 2, "__libc_start_main": 1, "worker": 3})
    assert folded(recording)["libc.so.6+0x1", "start_thread", "worker"] == 3


def test_callers_name_the_calling_line():
    recording = Known().process(0, [Spell("main@m.c:1 a@m.c:10 leaf@m.c:30", 3), Spell("main@m.c:2 b@m.c:20 leaf@m.c:30", 1),
                                    Spell("main@m.c:2 b@m.c:21", 2)]).write()
    callers = report(recording, "--view", "callers")["callers"]
    assert by_path(callers) == approx({"leaf": 4, "leaf a": 3, "leaf a main": 3, "leaf b": 1,
                                       "leaf b main": 1, "b": 2, "b main": 2})
    assert by_path(callers, "line")["leaf b"] == 20
    assert by_path(report(recording, "--function", "b")["callers"]) == approx({"b": 3, "b main": 3})
    assert by_path(report(recording, "--function", "LEA")["callers"])["leaf"] == approx(4)


def test_a_caller_is_shown_at_its_call_and_not_at_its_hottest_line():
    recording = Known().process(0, [
        Spell("main@m.c:1 step@m.c:10 smooth@m.c:20", 5), Spell("main@m.c:2 step@m.c:11 send@m.c:30", 1),
        Spell("main@m.c:3 step@m.c:12 step@m.c:13 send@m.c:31", 0.8), Spell("main@m.c:4 step@m.c:13 send@m.c:31", 0.7),
        Spell("main@m.c:5 step@m.c:14", 0.1)]).write()
    for options in ["--view", "callers"], ["--function", "send"]:
        lines = by_path(report(recording, *options)["callers"], "line")
        assert [lines[path] for path in ["send", "send step", "send step main"]] == [31, 13, 2]
        assert has_row(text(recording, *options), "< main", "m.c:2")
    lines = by_path(report(recording, "--view", "callers")["callers"], "line")
    assert (lines["step"], lines["step main"]) == (14, 5)


def test_idleness_too_brief_for_a_bin_stays_in_its_callers_period():
    recording = Known().process(0, [Spell("main@m.c:1 first@m.c:10", 1), Spell("main@m.c:1 first@m.c:11 unlock", 0.001, idle=3),
                                    Spell("main@m.c:2 second@m.c:20", 2)]).write()
    assert folded(recording, "--metric", "idle", "--to", "1") == {("main", "first", "unlock"): approx(3)}
    assert folded(recording, "--metric", "idle", "--from", "1") == {}


def test_lines_annotate_the_source():
    output = text(solver(), "--view", "lines")
    assert has_row(output, "3.20 s", "40.0%", "40.0%", "8", "u[i] = f(i);")
    assert has_row(output, "7", "for (int i") and has_row(output, "2.00 s", "25.0%", "31", "(in solve)")
    assert "Code without lines" in output
    assert "main.c" not in text("solver.heddle", "--view", "lines", "--function", "smooth")


def test_ranks_say_which_rank():
    spread = report(solver(smooth=(2, 5, 1, 4)), "--view", "ranks")["spread"]
    [smooth] = [row for row in spread["paths"] if row["function"] == "smooth"]
    assert [smooth[key] for key in ["min_seconds", "min_rank", "mean_seconds", "max_seconds", "max_rank"]] == [1, 2, 3, 5, 1]
    assert [rank["seconds"]["mpi"] for rank in spread["ranks"]] == [3, 0, 4, 1]
    assert has_row(text("solver.heddle", "--view", "ranks"), "1.00 s", "2", "3.00 s", "5.00 s", "1", "smooth")


def test_processes_of_one_rank_add_up():
    known = Known().process(0, [Spell("f", 1)]).process(0, [Spell("f", 2)]).process(1, [Spell("g", 1)])
    [f, _] = report(known.write(), "--view", "ranks")["spread"]["paths"]
    assert (f["min_seconds"], f["min_rank"], f["max_seconds"]) == (0, 1, 3)


@pytest.mark.parametrize("filters, smooth, total", [
    ([], 4, 8),
    (["--ranks", "1"], 1, 4),
    (["--metric", " Idle"], 2, 2),
    (["--from", "1.5s"], 3, 5),
    (["--from", "1050ms", "--to", "1.25"], 0.4, 0.4),
    (["--to", "1h"], 4, 8),
    (["--ranks", "0", "--to", "2.2s", "--metric", "idle"], 1, 1),
])
def test_filters(filters, smooth, total):
    paths = folded(solver(), *filters)
    assert (seconds_under(paths, "smooth"), sum(paths.values())) == approx((smooth, total))


def test_the_idle_view_shows_advice_at_its_place_and_has_none_of_its_own():
    known = Known().process(0, [Spell("main@a.c:3 heat@a.c:9 sin", 2, idle=2), Spell("main@a.c:3 heat@a.c:9", 1, idle=1),
                                Spell("main@a.c:4 solve@a.c:20", 1)])
    assert "parallelism" not in text(known.write(), "--view", "idle")
    recording = known.write("advised.heddle", [finding("serial", "0", "Serial code.", "main@a.c:3 heat@a.c:9")])
    [row] = [row for row in text(recording, "--view", "idle").splitlines() if "add parallelism here" in row]
    assert "heat" in row and "sin" not in row


def test_cpu_and_physical():
    recording = Known().process(0, [Spell("main f", 1), Spell("main nap", 2, BLOCKED)]).write()
    assert folded(recording, "--metric", "cpu") == {("main", "f"): 1}
    assert folded(recording, "--metric", "cpu", "--from", "0.5") == {("main", "f"): 0.5}
    assert seconds_under(folded(solver(), "--physical"), "GOMP_parallel") == approx(3.2)


@pytest.mark.parametrize("seed", range(4))
def test_views_agree_and_count_recursion_once(seed):
    rng = random.Random(seed)
    known, own, inclusive = Known(), Counter(), Counter()
    for rank in range(3):
        spells = [Spell([f"f{(n := rng.randrange(5))}@a.c:{n * 10 + rng.randrange(1, 3)}"
                         for _ in range(rng.randrange(1, 9))], rng.randrange(1, 9) / 10) for _ in range(40)]
        known.process(rank, spells)
        for spell in spells:
            own[spell.path[-1][:2]] += spell.seconds
            inclusive.update({word[:2]: spell.seconds for word in spell.path})
    recording, total = known.write(), sum(own.values())
    data = {view: report(recording, "--view", view) for view in VIEWS}
    assert {f["function"]: f["seconds"] for f in data["flat"]["flat"]} == approx(inclusive)
    assert {f["function"]: f["self_seconds"] for f in data["flat"]["flat"]} == approx(own)
    assert [data["summary"]["total_seconds"],
            sum(folded(recording).values()),
            sum(node["self_seconds"] for node in data["tree"]["tree"]),
            sum(line["self_seconds"] for line in data["lines"]["lines"]),
            sum(node["seconds"] for node in data["callers"]["callers"] if node["parent"] is None),
            3 * data["ranks"]["spread"]["states"]["work"]["mean_seconds"],
            sum(folded(recording, "--to", "7.33").values()) + sum(folded(recording, "--from", "7.33").values()),
            ] == approx([total] * 7)


def test_folded_merges_equal_names_and_keeps_inlined_frames():
    spells = [Spell(["main", Frame("f", module=module), Frame("tiny", inlined=True)], 1) for module in "ab"]
    output = heddle("export", Known().process(0, spells).write(), "--format", "folded").stdout
    assert output == "main;f;tiny 2000000\n"


@pytest.mark.long
def test_a_path_100000_deep():
    path = ["main"] + ["even@a.c:1", "odd@a.c:2"] * 50000
    recording = Known().process(0, [Spell(path, 1)]).write(findings=[finding("crash", "0", "Overflow.", path)])
    assert list(map(len, folded(recording))) == [100001]
    for view in VIEWS:
        assert len(text(recording, "--view", view).splitlines()) < 100, view
    assert report(recording, "--view", "flat")["flat"][0]["seconds"] == 1


LONG = "ns::detail::Solver<std::vector<double, std::allocator<double> >, 3>::relax(std::span<int>, int) const"


@pytest.mark.parametrize("columns", [40, 80, 160])
def test_text_fits_the_terminal(columns):
    wide = Frame("計算" * 30, "/src/" + "長" * 50 + ".c", 12)
    known = Known(["./app"] + ["argument"] * 40).source(wide.file, 12, "字" * 200)
    for rank in range(2):
        known.process(rank, [Spell(["main", Frame(LONG)], 2), Spell(["main", wide], 1)])
    recording = known.write(findings=[finding("crash", "0", "word " * 60, [wide])], notices=["x" * 300])
    for view in VIEWS:
        output = without_colour(on_terminal("report", recording, "--view", view, columns=columns))
        assert max(map(columns_of, output.splitlines())) <= columns, output
    assert LONG in text(recording, "--view", "tree")
    if columns == 80:
        assert "Solver<>::relax" in on_terminal("report", recording, "--view", "tree")


def test_colour_only_on_a_terminal_that_wants_it():
    recording = solver()
    assert "\x1b[" in on_terminal("report", recording)
    assert "\x1b" not in on_terminal("report", recording, NO_COLOR="1")
    assert on_terminal("report", recording, "--view", "tree", LC_ALL="C", TERM="dumb").isascii()
    assert is_harmless(text(recording))


@pytest.mark.parametrize("view", VIEWS)
def test_users_text_stays_text(view):
    recording = hostile()
    assert is_harmless(text(recording, "--view", view))
    assert is_harmless(on_terminal("report", recording, "--view", view, NO_COLOR="1"))
    assert report(recording, "--view", view)["command"][1].endswith("\x9b\n\ufffd<!--${x}%s%n")


def test_folded_keeps_a_hostile_name_in_one_frame():
    [(path, seconds)] = folded(hostile()).items()
    assert len(path) == 2 and seconds == 2 and is_harmless(path[1])


@pytest.mark.parametrize("view", VIEWS)
def test_a_recording_without_samples(view):
    recording = Known().write()
    assert text(recording, "--view", view).strip()
    assert report(recording, "--view", view)["total_seconds"] == 0


@pytest.mark.parametrize("arguments, words", [
    (["--ranks", "2"], "from 0 to 1"),
    (["--ranks", "3-1"], "0,4-7"),
    (["--metric", "wall"], "time|cpu|idle"),
    (["--view", "flame"], "summary|tree"),
    (["--from", "soon"], "not a time"),
    (["--from", "2s", "--to", "1s"], "later time"),
    (["--from", "1h"], "lasted 4.00 s"),
    (["--min-percent", "-1"], "not a percentage"),
    (["--function", "nothing"], "--view flat"),
    (["--function", "main", "--view", "flat"], "--view callers"),
    (["another.heddle"], "one recording"),
])
def test_wrong_calls(arguments, words):
    result = heddle("report", solver(), *arguments, status=2)
    assert words in result.stderr and not result.stdout


def test_export_guards_its_output():
    recording = solver()
    before = recording.read_bytes()
    assert "--format" in heddle("export", recording, status=2).stderr
    heddle("export", recording, "--format", "folded", "-o", f"./{recording}", status=2)
    assert recording.read_bytes() == before
    assert "No such file" in heddle("export", recording, "--format", "folded", "-o", "no/x", status=1).stderr


def test_a_failed_export_keeps_the_old_file(tmp_path):
    recording, output = solver(), tmp_path / "é out"
    output.write_text("old")
    limited = ["sh", "-c", 'trap "" XFSZ; ulimit -f 0; exec "$@"', "sh", HEDDLE]
    assert "too large" in execute(*limited, "export", recording, "--format", "folded", "-o", output, status=1).stderr
    assert output.read_text() == "old" and len(list(tmp_path.iterdir())) == 2
    heddle("export", recording, "--format", "folded", "-o", output)
    assert "smooth 4000000" in output.read_text()
