"""Long values, `compare`, the files of each rank, and completion. A session is slow to start, so each serves many cases."""

import array
import os
from pathlib import Path

from debug.debugging import ARRAYS, FORTRAN_ARRAYS, Terminal, at, differences, replies
from support.harness import MPICH, OPEN_MPI, execute, unavailable
from support.hosts import on_two_hosts, remote_shell

NOT_MERGED = "are not merged"
HIDDEN = {
    "print *heap@1000": "[700] is -1, not 700",
    "print/x grid": "[2][250] is -1, not 850",
    "print runs": "[2990] is 148, not 149",
    "print *counted()": "[250] is -1, not 850",
    "with print pretty on -- print mesh": ".weights[399] is 400, not 399",
    "print -elements 2 -- grid[2]": "[250] is -1, not 850",
    "output/x grid[2]": "[250] is -1, not 850",
    "display *heap@1000": "[700] is -1, not 700",
    "next": "[700] is -1, not 700",
    **dict.fromkeys(["print text", "x/s text", "info args", "frame"], '[450] is "!jklmnopqrst"..., not "ijklmnopqrst"...')}


def c_arrays(mpi=MPICH):
    return mpi.build(ARRAYS, "-O0")


def fortran_arrays(mpi=MPICH):
    return mpi.build(FORTRAN_ARRAYS, "-O0", wrapper="mpif90")


def ranks_of(reply):
    return list(dict.fromkeys(ranks for ranks, _ in reply))


def test_only_whole_values_are_merged():
    equal = ["print same", "print printf", "ptype mesh", "output same", "print calls"]
    said, errors = replies([*HIDDEN, *equal, "info locals", "where -full 1"], *MPICH.launcher(3), c_arrays())
    for command, difference in HIDDEN.items():
        assert differences(said[command]) == [("2", difference)], command
    assert ranks_of(said["print *heap@1000"]) == ["0-1", "2"]
    for command in equal:
        assert ranks_of(said[command]) == ["0-2"], command
    assert said["print calls"][0][1].endswith(" = 1")
    places = [text.split()[0] for _, text in differences(said["info locals"])]
    assert places == [".weights[399]", "[250]", "[2990]"]
    assert differences(said["where -full 1"])[1:] == differences(said["info locals"])
    assert NOT_MERGED not in errors


def test_what_cannot_be_read_whole_is_not_merged_and_not_run_again():
    apart = ["output *counted()", "output grid[$row++]", "output grid[calls += 1]",
             "with max-value-size unlimited -- print large", "changing"]
    define = "define changing\nprint *heap@1000\nset var heap[700] = 5\nend"
    said, errors = replies([define, "set $row = 0", *apart, "print calls * 10 + $row"], *MPICH.launcher(2), c_arrays())
    for command in apart:
        assert ranks_of(said[command]) == ["0", "1"], command
    assert errors.count(NOT_MERGED) == len(apart)
    assert said["print calls * 10 + $row"] == [("0-1", "$3 = 21")]


def test_compare_in_c():
    expected = {
        "*heap@1000": [("0-1", "double [1000]: min 0 at [0], max 999 at [999], 0 NaNs"),
                       ("2", "double [1000]: min -1 at [700], max 999 at [999], 0 NaNs"),
                       ("2", "differs from rank 0 in 1 place: [700] is -1, not 700")],
        "*grid@2": [("0-2", "int [2][300]: min 0 at [0][0], max 599 at [1][299], 0 NaNs")],
        "counts": [("0-2", "unsigned long [2]: min 7 at [0], max 18446744073709551615 at [1], 0 NaNs")],
        "varying": [(str(rank), f"int [{rank + 2}]: min 0 at [0], max 0 at [0], 0 NaNs") for rank in range(3)]}
    last_words = {
        "singles": "float [300]: min 0 at [0], max 124.5 at [249], 50 NaNs, the first at [250]",
        "large": "[299999] is inf, not 299999", "grid": "[2][250] is -1, not 850", "waves": "max (3,4) at [1]",
        "wide": "[1] is 2, not 0", "text[0]@rank + 1": "char [3]: min 97", "mesh": "not integer, real or complex",
        "heap": "Give a length", "nothing": "No symbol", "*counted()": "calls no function", "*heap@0": "above 0",
        "*(int *) 8@4": "cannot be read near 0x8"}
    commands = [f"compare {what}" for what in (*expected, *last_words, "heap[calls++]@2", "")]
    said, errors = replies([*commands, "print calls"], *OPEN_MPI.launcher(3), c_arrays(OPEN_MPI))
    for what, reply in expected.items():
        assert said[f"compare {what}"] == reply
    for what, words in last_words.items():
        assert any(words in text and ranks[-1] == "2" for ranks, text in said[f"compare {what}"]), what
    assert "changes something" in errors and "needs an array" in errors
    assert said["print calls"] == [("0-2", "$1 = 0")]


def test_fortran():
    places = {"print tallies": "(390) is -9", "print mine": "%density(300) is 301", "info args": "(126,2) is nan",
              "compare field": "(250,3) is nan", "compare part": "(126,2) is nan", "compare row": "(3) is nan",
              "compare field(299:0:-1,3)": "(50) is nan", "compare sized(1)@1000": "(851) is nan",
              "compare mine%density": "(300) is 301", "compare tallies": "(390) is -9"}
    words = {"compare part": "(150,4): min 1 at (1,4), max 1199 at (150,1), 0 NaNs",
             "compare field": "(0:299,400): min 1 at (0,1), max 120000 at (299,400), 0 NaNs",
             "compare waves": "min (0,1) at (2), max (3,4) at (1)", "compare wide": "min -1.5 at (1), max 2 at (2)",
             "compare uneven": "(2): min 1", "compare empty": "no elements", "compare absent": "not allocated",
             "compare sized": "size is assumed", "compare mine": "not integer, real or complex"}
    said, _ = replies([*{**places, **words}], *MPICH.launcher(2), fortran_arrays(), source=FORTRAN_ARRAYS)
    for command, place in places.items():
        [(ranks, text)] = differences(said[command])
        assert ranks == "1" and text.startswith(place), command
    for command, text in words.items():
        assert text in said[command][0][1], command
    assert "1 NaN at (250,3)" in said["compare field"][1][1]


def test_each_rank_writes_its_own_file():
    Path("a.b").mkdir()
    commands = ["dump binary value v.bin rank", "app mem a.b/m &rank &rank+1", "dump value /dev/null rank",
                "define keep\nthread apply 1 dump value kept rank\nend", "keep", "save breakpoints stops.gdb",
                "set logging enabled on", "set logging enabled off", "set logging file log", "set logging enabled on",
                "set logging redirect on", "shell touch own$HEDDLE_DEBUG_RANK", "dump value absent/x rank",
                "ranks 1", "dump value single rank"]
    _, errors = replies(commands, *MPICH.launcher(2), c_arrays())
    for rank in range(2):
        for name in (f"v.rank{rank}.bin", f"a.b/m.rank{rank}", f"kept.rank{rank}"):
            assert array.array("i", Path(name).read_bytes()).tolist() == [rank]
        assert {f"stops.rank{rank}.gdb", f"gdb.rank{rank}.txt", f"log.rank{rank}", f"own{rank}"} <= set(os.listdir())
    assert Path("single").exists()
    assert "is v.rankN.bin." in errors and "cannot be redirected" in errors
    assert "absent/x" not in errors and "null" not in errors


def test_ranks_on_other_hosts():
    if execute("unshare", "--uts", "true", status=None).returncode != 0:
        unavailable("the right to make a namespace")
    Path("home").mkdir()
    Path("from_home").write_text(f'#!/bin/sh\ncd home && exec {remote_shell()} "$@"\n')
    Path("from_home").chmod(0o755)
    commands = ["compare part", "compare field", "print tallies", "dump value v tallies"]
    said, errors = replies(commands, *on_two_hosts(MPICH, 2), fortran_arrays(), source=FORTRAN_ARRAYS,
                           options=["--rsh", Path("from_home").resolve()], env={"OWN_HOST_NAMES": "1"})
    assert differences(said["compare part"]) == [("1", "(126,2) is nan, not 851")]
    assert differences(said["compare field"]) == [("1", "(250,3) is nan, not 851")]
    assert differences(said["print tallies"]) == [("1", "(390) is -9, not 390")]
    assert Path("v.rank0").read_bytes() != Path("v.rank1").read_bytes() and "on that rank's host" in errors


def completes(terminal, typed, whole):
    terminal.see(r"\(heddle 0\)\s*$")
    terminal.press("-l", typed)
    terminal.press("Tab")
    terminal.see(rf"\(heddle 0\) {whole}\s*$")
    terminal.press("C-u")


def test_tab_completes_variables_before_the_symbols_of_libraries():
    with Terminal("-ex", at("FILLED", ARRAYS), "-ex", "continue", "--", *MPICH.launcher(1), c_arrays()) as terminal:
        for typed, whole in [("p sin", "p singles"), ("p *hea", r"p \*heap"), ("p/x 1+ru", r"p/x 1\+runs"),
                             ("compare gr", "compare grid"), ("compare mesh.w", "compare mesh.weights"),
                             ("set var cal", "set var calls"), ("info loc", "info locals"),
                             ("p MPI_Barrier_i", "p MPI_Barrier_init")]:
            completes(terminal, typed, whole)


def test_tab_completes_the_variables_of_fortran_modules():
    with Terminal("-ex", at("FILLED", FORTRAN_ARRAYS), "-ex", "continue", "--", *MPICH.launcher(1),
                  fortran_arrays()) as terminal:
        for typed, whole in [("p tal", "p tallies"), ("p un", "p uneven"), ("p mine%d", "p mine%density")]:
            completes(terminal, typed, whole)
