"""The timeline and the matrix, on recordings of known content."""

import re

from report.known import BLOCKED, IDLE, MPI, Known, Spell, columns_of, on_terminal, ring, solver
from support.harness import heddle, report


def picture(recording, view, *filters):
    return heddle("report", recording, "--view", view, *filters).stdout


def test_timeline_shows_when_a_rank_waited():
    output = picture(solver(), "timeline")
    assert re.search(r"rank 0 +#{76} +100%", output) and re.search(r"rank 1 +#{38}m{38} +50.0%", output)
    assert re.search(r"rank 1 +m{76} +0.0%", picture("solver.heddle", "timeline", "--from", "2"))
    rows = report("solver.heddle", "--view", "timeline")["timeline"]["rows"]
    assert rows[1]["percent"]["mpi"] == [0] * 50 + [100] * 50


def test_timeline_shows_when_each_function_ran():
    spells = [Spell("main@a.c:1 read_mesh@a.c:5 fscanf", 1), Spell("main@a.c:2 a_function_with_a_long_name@a.c:9", 3)]
    recording = Known().process(0, spells).process(1, [Spell("main@a.c:3 MPI_Recv poll", 4, MPI)]).write()
    output = picture(recording, "timeline")
    assert re.search(r"\n  read_mesh {5}5{19} {57}\n", output) and re.search(r"\n  MPI_Recv {6}5{76}\n", output)
    assert re.search(r"\n  a_function_with_a_long_name\n {35}5{57}\n", output)
    functions = report(recording, "--view", "timeline")["timeline"]["functions"]
    assert [(row["function"], row["percent"]) for row in functions][2:] == [("read_mesh", [50] * 25 + [0] * 75)]


def test_the_rows_of_one_rank_are_its_threads():
    threads = [Spell("f", 2)], [Spell("g", 1, IDLE), Spell("h", 0.5, BLOCKED)]
    output = picture(Known().process(0, *threads).write(), "timeline")
    assert re.search(r"thread 0 +#{76}", output) and re.search(r"thread 1 +\.{38}_{19} {19}", output)
    assert "threads 31-39" in picture(Known().process(0, *[[Spell("f", 1)]] * 40).write(), "timeline")


def test_a_large_job_is_drawn_in_bands():
    known = Known().process(0, [Spell("f", 1)], copies=960).process(960, [Spell("g", 1, MPI)], copies=64)
    recording = known.write(traffic=ring(1024))
    rows = report(recording, "--view", "timeline")["timeline"]["rows"]
    assert [(row["name"], row["percent"]["mpi"][0]) for row in rows[-3:]] == [
        ("ranks 928-959", 0), ("ranks 960-991", 100), ("ranks 992-1023", 100)]
    matrix = report(recording, "--view", "matrix")["matrix"]
    assert matrix["messages"][0][:3] == [310, 10, 0]
    assert sum(map(sum, matrix["bytes"])) == sum(row[3] for row in ring(1024))
    for view in ["timeline", "matrix"]:
        lines = on_terminal("report", recording, "--view", view, columns=60, NO_COLOR="1").splitlines()
        assert max(map(columns_of, lines)) <= 60 and len(lines) < 40


def test_matrix_shades_by_bytes():
    recording = solver((1, 1, 1, 1), traffic=ring(4))
    rows = [line.strip() for line in picture(recording, "matrix").splitlines()]
    assert rows[2:6] == ["0 . --. .", "1 . . ++.", "2 . . . **", "3 ##. . ."]
    chosen = report(recording, "--view", "matrix", "--ranks", "0,3")["matrix"]
    assert (chosen["ranks"], chosen["bytes"]) == (["0", "3"], [[0, 0], [4000, 0]])
    assert "No messages" in picture(solver(), "matrix")
