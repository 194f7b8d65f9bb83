"""The first screen, on recordings of known content."""

import re

import pytest
from pytest import approx

from report.known import (BLOCKED, IDLE, LIBC, MPI, OVERHEAD, Frame, Known, Spell, columns_of, finding, frames,
                          on_terminal, without_colour)
from support.harness import MPICH, heddle, record, whole_report

TEMPLATE = "Grid<" + ", ".join(f"std::vector<Cell<{i}>, std::allocator<Cell<{i}> > >" for i in range(12)) + ">::step"


def summary(recording, *arguments):
    return heddle("report", recording, *arguments).stdout


def headline(recording):
    """As the text has it, with its lines joined. The JSON, and so the page, must say the same."""
    wanted = whole_report(recording)["verdict"]["headline"]
    assert " ".join(summary(recording).split("\n\n")[1].split()).startswith(wanted)
    return wanted


def advice(saving, **cure):
    return finding("imbalance", "0", f"Imbalance of {saving} s.\nIts evidence.", "main@m.c:1 solve@m.c:7", saving=saving, **cure)


def busy(seconds=10):
    return Known().process(0, [Spell("main@m.c:1 solve@m.c:7", seconds)])


def test_the_saving_leads_and_then_come_the_finding_and_the_account():
    recording = busy().write(findings=[advice(4, cure="Share it.", settings=[("A", "1"), ("B", "two words")])])
    assert headline(recording) == "This job could be 4.00 s shorter: 6.00 s in place of 10.0 s."
    output = summary(recording)
    order = ["This job could be", "Imbalance of 4 s", "Its evidence", "m.c:7", "Cure: Share it.",
             "export A=1 B='two words'\n", "Thread time, 10.0 s [####", "Where the time went"]
    assert [output.index(part) for part in order] == sorted(output.index(part) for part in order)
    assert "efficiency" not in output


def test_a_command_in_a_cure_is_not_broken():
    command = "`mpirun --map-by slot:PE=2 --bind-to core`"
    output = summary(busy().write(findings=[advice(4, cure=f"{20 * 'Use '}{command}.")]))
    assert command in output and max(map(len, output.splitlines())) <= 120


def test_savings_are_not_summed():
    recording = busy().write(findings=[advice(6), advice(5)])
    assert headline(recording).startswith("This job could be 6.00 s shorter by the first cure alone: 4.00 s")
    assert whole_report(recording)["verdict"]["saving_seconds"] == approx(6)


def test_advice_without_a_saving_promises_none():
    assert "cannot tell how much" in headline(busy().write(findings=[advice(0)]))


def test_each_second_has_one_use():
    poll, polling = Frame("poll", module=LIBC), Frame("progress", module="/lib/libmpi.so")
    recording = Known().process(0, [
        Spell("main solve", 4, cpu=3), Spell("main [runtime]", 1, OVERHEAD), Spell("main [idle]", 2, IDLE, cpu=1),
        Spell("main MPI_Recv", 2, MPI, cpu=1, physical=frames("main MPI_Recv") + [polling]),
        Spell("main MPI_Send", 1, MPI, cpu=0, physical=frames("main MPI_Send") + [poll]),
        Spell("main pthread_join", 1, BLOCKED), Spell("main sleep", 5, BLOCKED)]).process(1, [Spell("main solve", 4)]).write()

    def account(*filters):
        return {use: seconds for use, seconds in whole_report(recording, *filters)["time"].items() if seconds}
    first = {"computing": 3, "mpi": 2, "waiting": 3, "runtime": 1, "no_processor": 2, "asleep": 5}
    assert account() == approx({**first, "computing": 7})
    assert account("--ranks", "0") == approx(first) == account("--ranks", "0", "--metric", "idle")
    assert account("--from", "12") == approx({"asleep": 4})
    [bar] = re.findall(r"Thread time, 20.0 s \[(.*)\]", summary(recording))
    assert bar == 28 * "#" + 8 * "m" + 12 * "." + 4 * "s" + 8 * "!" + 20 * "_"
    assert "m MPI 10%  . waiting for others 15%  s runtime 5%  ! no processor 10%  _ asleep 25%" in summary(recording)


@pytest.mark.parametrize("spell, words", [
    (Spell("main@m.c:1 nap@m.c:5 sleep", 2, BLOCKED, samples=1), "sleeping (100%), most of all in nap at m.c:5"),
    (Spell("main@m.c:1 solve@m.c:7", 2, cpu=0.8), "waiting for a processor (60%), most of all in solve at m.c:7")])
def test_a_bad_job_is_not_praised(spell, words):
    recording = Known().process(0, [spell], copies=2).write()
    assert words in headline(recording)
    output = summary(Known().process(0, [spell], copies=2).write("judged.heddle", judged=1))
    assert output.index("Thread time") < output.index("Parallel efficiency 100%")
    assert re.search(r"Parallel efficiency .* only (0|40)%", " ".join(output.split()))


def test_a_sleeping_helper_does_not_lead_the_headline():
    work, helper = Spell("main@m.c:1 solve@m.c:7", 2, cpu=1.92), Spell("beat@m.c:3 usleep", 2, BLOCKED)
    assert "went to computing (48%), most of all in solve" in headline(Known().process(0, [work], [helper]).write())
    alone = Known().process(0, [Spell(work.path, 1), helper]).write("alone.heddle")
    assert "went to sleeping (67%), most of all in beat" in headline(alone)


def test_without_a_finding_it_says_what_was_ruled_out():
    recording = Known().process(0, [Spell("main@m.c:1 solve@m.c:7", 2)], copies=2).write(judged=1)
    assert headline(recording) == "No cure to suggest. The time went to computing (100%), most of all in solve at m.c:7."
    assert "imbalance" in whole_report(recording)["verdict"]["ruled_out"]
    assert re.search(r"Ruled out: .*imbalance", summary(recording))


def test_too_few_samples_give_no_advice():
    recording = Known().process(0, [Spell("main solve", 2, samples=20)], copies=2).write(judged=1)
    assert headline(recording).startswith("Too few samples for advice")
    verdict = whole_report(recording)["verdict"]
    assert verdict["too_few_samples"] and not verdict["ruled_out"]


@pytest.mark.parametrize("count", range(4))
def test_it_fits_a_batch_log(count):
    def path(i):
        return [Frame(f"{TEMPLATE}{depth}_{i >> depth}", "/src/grid.h", depth + 1) for depth in range(5, -1, -1)]
    known = Known(["./app", *["argument"] * 50]).process(0, [Spell(path(i), 1) for i in range(40)], copies=2)
    recording = known.write(findings=[advice(3 - i, cure="Share it.") for i in range(count)], judged=1)
    for output in summary(recording), without_colour(on_terminal("report", recording, columns=300)):
        assert len(output.splitlines()) <= 32 and max(map(columns_of, output.splitlines())) <= 120


@pytest.mark.parametrize("frame, words", [
    (Frame("app+0x1a40", unnamed=True), "90% of the work has no names, as app is stripped. Build it with -g"),
    (Frame("libx.so+0x10", module="/usr/lib/libx.so", unnamed=True), "libx.so is stripped. Install its debug symbols"),
    (Frame("solve"), "90% of the work is in app, which has no source lines")])
def test_hot_code_without_names_is_told(frame, words):
    def note(seconds):
        spells = [Spell(frames("main@m.c:1") + [frame], seconds), Spell("main@m.c:2", 10 - seconds)]
        return summary(Known().process(0, spells).write(f"{seconds}.heddle"))
    assert words in note(9) and "Note:" not in note(1)


@pytest.mark.timed
def test_calls_behind_a_wrapper_are_given_by_path_and_mpi_init_leaves_them_room():
    program = MPICH.build("report/programs/wrapped.c")
    recording = record(*MPICH.launcher(2), program)
    seconds = {}
    for path in whole_report(recording, "--view", "mpi", "--min-percent", "0")["mpi"]["paths"]:
        seconds[tuple(frame["function"] for frame in path["stack"][:3])] = path["seconds"]
    assert set(seconds) >= {("MPI_Barrier", "meet", "first_phase"), ("MPI_Barrier", "meet", "second_phase")}
    table = summary(recording).partition("\nMPI (")[2]
    assert "to start and end MPI" in table and "MPI_Init" not in table and "MPI_Finalize" not in table
    assert "first_phase > meet > MPI_Barrier" in table and "second_phase > meet > MPI_Barrier" in table
