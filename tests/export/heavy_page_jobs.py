"""The HTML page of real jobs: its links, and its words and figures beside those of `heddle report`."""

import re
import sys
from pathlib import Path

import pytest

from export.page_tools import CHOSEN_LINE, amount, arrows, as_shown, browser, in_chromium_alone, page
from support.harness import MPICH, TESTS, build, heddle, record, whole_report

WATCH = ["--hang-after", "2s"]
EXCEPTION = "<img src=x onerror=window.hacked=1></script>"
SCRIPT = f"""def work():
    total = 0
    for i in range(3_000_000):
        total += i * i
    raise ValueError({EXCEPTION!r})

work.__code__ = work.__code__.replace(co_name="<b>work", **({{"co_qualname": "<b>work"}} if hasattr(work.__code__, "co_qualname") else {{}}))
work()
"""


def python_job():
    Path("<i>fails.py").write_text(SCRIPT)
    return record(sys.executable, "<i>fails.py", status=1)


JOBS = {
    "slow": lambda: record(*MPICH.launcher(3), MPICH.build("export/programs/stages.c"), options=["--check", "mem"]),
    "stuck": lambda: record(*MPICH.launcher(3), MPICH.build("report/programs/stuck.c"), options=WATCH, status=124),
    "ring": lambda: record(*MPICH.launcher(3), MPICH.build("faults/programs/ring.c"), options=WATCH, status=124),
    "pair": lambda: record(*MPICH.launcher(2), MPICH.build("faults/programs/ring.c"), options=WATCH, status=124),
    "dead": lambda: record(*MPICH.launcher(4), MPICH.build("faults/programs/job.c", "-O1"), "overflow", status=None),
    "asserts": lambda: record(build("faults/programs/dies.c", "-O1"), "assert", status=134),
    "misuse": lambda: record(build("heap/programs/misuse.c", "-w", "-fno-optimize-sibling-calls"), "twice", options=["--check", "mem"]),
    "python": python_job,
}
recordings = {}


def job(name):
    if name not in recordings:
        recordings[name] = JOBS[name]().resolve()
    return recordings[name]


def words_of(*arguments):
    """The lines of a view, as a browser would space them."""
    return [" ".join(line.replace("`", "").split()) for line in heddle("report", *arguments).stdout.splitlines() if line]


def marked_line(program, mark):
    lines = (TESTS / program).read_text().splitlines()
    return f"{Path(program).name}:{1 + [line.endswith(f'// {mark}') for line in lines].index(True)}"


FOLLOW_LINKS = """
    const seen = [];
    for (const link of document.querySelectorAll(".link.line")) {
      link.click();
      const row = document.querySelector(arguments[0]), box = row.getBoundingClientRect();
      seen.push([link.textContent, link.title, document.getElementById("source-name").title, row.cells[3].textContent,
                 row.cells[4].textContent, row.contains(document.elementFromPoint(box.left + 4, box.top + box.height / 2))]);
    }
    return seen;"""


@pytest.mark.parametrize("name", ["slow", "stuck", "dead", "python"])
def test_every_link_lands_on_the_line_that_it_names(page, name):
    page.open(job(name))
    page.visit("#open=" + ",".join(map(str, range(20))))
    followed = page.browser.execute_script(FOLLOW_LINKS, CHOSEN_LINE)
    own = {}
    for label, path, shown_path, number, text, is_in_sight in followed:
        file, line = re.fullmatch(r"(.*):(\d+)(?:-\d+)?", label).groups()
        assert (Path(shown_path).name, shown_path, number, is_in_sight) == (file, path, line, True)
        if path.startswith((str(TESTS), str(job(name).parent))):
            own[f"{file}:{line}"] = Path(path).read_text().splitlines()[int(line) - 1]
            assert text == own[f"{file}:{line}"]
    data = whole_report(job(name))
    frames = [frame for finding in data["findings"] for entry in [finding, *finding["related"]] for frame in entry["stack"]]
    frames += [call["site"] for call in (data["mpi"] or {"calls": []})["calls"]]
    named = {f"{Path(frame['file']).name}:{frame['line']}" for frame in frames
             if frame["line"] and frame["file"].startswith((str(TESTS), str(job(name).parent)))}
    assert named and named <= set(own)


@pytest.mark.parametrize("name, program, mark", [("slow", "export/programs/stages.c", "leak"),
                                                 ("asserts", "faults/programs/dies.c", "assert")])
def test_a_fault_opens_at_the_users_line(page, name, program, mark):
    page.open(job(name))
    assert page.text(CHOSEN_LINE).endswith(f"// {mark}")
    assert page.text(".finding .line") == marked_line(program, mark)
    page.click("#source [aria-selected=false] .place")
    page.click(".finding .line")
    assert page.text(CHOSEN_LINE).endswith(f"// {mark}")


@in_chromium_alone
@pytest.mark.parametrize("name", ["slow", "stuck", "dead", "asserts", "misuse", "python"])
def test_the_page_says_what_the_text_says(page, name):
    recording = job(name)
    page.open(recording)
    page.visit("#open=" + ",".join(map(str, range(20))))
    summary = " ".join(words_of(recording))
    for line in page.texts("h1, #ruled-out p, #facts p, #quality p, .finding:nth-child(-n+3) > :is(p:not(.evidence), .scroller)"):
        assert line.replace("`", "") in summary
    assert words_of(recording)[1].startswith(page.text("h1").replace("`", "")[:60])
    shown = set(page.texts("h1, .finding p, .stacks tr, #notes p"))
    assert set(words_of(recording, "--view", "findings")) <= {line.replace("`", "") for line in shown}


@in_chromium_alone
@pytest.mark.parametrize("view", ["io", "memory", "placement", "loops"])
def test_a_view_has_its_card(page, view):
    page.open(job("slow"))
    # The page draws memory with blocks where a pipe has digits, and a picture's cells are elements.
    page.browser.execute_script("document.querySelectorAll('#memory-card td.picture').forEach(cell => cell.remove())")
    shown, lines = page.texts(f"#{view}-card :is(p, tr)"), words_of(job("slow"), "--view", view)
    assert len(shown) == len(lines) > 2
    for row, line in zip(shown, lines):
        assert line.startswith(row) if view == "memory" else line == row


@in_chromium_alone
def test_figures_equal_the_reports(page):
    recording = job("slow")
    page.open(recording)
    metrics = [option.get_attribute("value") for option in page.all("#metric option")]
    assert {"time", "cpu", "idle", "kernel", "io", "written", "faults", "heap", "leaked"} <= set(metrics)
    for metric in metrics:
        for ranks in "", "&ranks=1":
            page.go(f"#tree=up&metric={metric}{ranks}")
            check_figures(page, recording, metric)
    for ranks, period in [("", (0.2, 0.7)), ("&ranks=2", (0.4, 0.999))]:
        page.go(f"#tree=up{ranks}")
        page.drag(*period)
        address = page.address()
        assert "period" in address
        for metric in "time", "cpu", "idle", "kernel", "io", "faults":
            page.go(f"{address}&metric={metric}")
            check_figures(page, recording, metric)


def check_figures(page, recording, metric=None):
    options = page.text("#command").split()[3:]
    data = whole_report(recording, *options, "--min-percent", "0")
    assert metric in (None, data["filter"]["metric"])
    [unit] = [key[len("total_"):] for key in data if key.startswith("total_")]
    # In a period the report rounds each path's count to a whole number, and the page only their sum.
    slack = len(data["flat"]) if unit != "seconds" and "period" in page.address() else 0
    def equals(shown, value):
        return shown == as_shown(value) or abs(shown - value) <= slack
    assert equals(amount(page.text("#total").removesuffix(" in all")), data[f"total_{unit}"]), options
    rows = page.cells("#tree tr[tabindex]")
    assert len(rows) >= min(len([row for row in data["flat"] if row[unit]]), 40), options
    for total, _, _, name in rows:
        totals = [row[unit] for row in data["flat"] if row["function"] == name]
        assert any(equals(amount(total), value) for value in totals or [0]), (options, name, total, totals)


@in_chromium_alone
@pytest.mark.parametrize("filters", [["--ranks", "0,2"], ["--from", 0.25, "--to", 0.9], ["--physical"], ["--metric", "heap"]], ids=str)
def test_figures_under_the_filters_of_the_export(page, filters):
    wall = whole_report(job("slow"))["wall_seconds"]
    page.open(job("slow"), *(f"{word * wall:.3f}" if isinstance(word, float) else word for word in filters))
    page.click("#bottom-up")
    check_figures(page, job("slow"))
    page.drag(0.3, 0.999)
    page.choose("#ranks", "2")
    check_figures(page, job("slow"))


def test_the_mpi_table_sorts_and_follows_the_ranks(page):
    recording = job("slow")
    page.open(recording)
    for value, filters in [("0", []), ("2", ["--ranks", "1"])]:
        page.choose("#ranks", value)
        lines = words_of(recording, "--view", "mpi", *filters)
        sites = lines[lines.index("By call site") + 2:][:len(whole_report(recording, *filters)["mpi"]["calls"])]
        assert page.texts("#mpi tr")[1:] == sites and page.text("#mpi p") == lines[0]
        assert ("MPI_Barrier" in page.text("#mpi")) == (not filters)
    page.click(page.named("#mpi th button", "function"))
    names = [row[3] for row in page.cells("#mpi tr")[1:]]
    assert names == sorted(names)
    for _ in range(2):
        page.click(page.named("#mpi th button", "calls"))
    page.browser.refresh()
    assert [row[1] for row in page.cells("#mpi tr")[1:]] == ["1"] * (len(names) - 1) + ["5"]
    assert page.text("#heaviest") == "The heaviest pair is rank 2 to rank 0: 12.0 kB in 5 messages."


@in_chromium_alone
def test_tracks_of_io_and_memory(page):
    page.open(job("slow"))
    assert page.texts("#lane-names .rows")[:2] == ["states", "I/O time"]
    peak = amount(page.texts("#lane-names .rows")[2].removeprefix("memory, to "))
    assert 0 < peak <= whole_report(job("slow"))["memory"]["peak_bytes"] * 1.01
    for lane in "states", "io", "memory", "rows":
        assert page.browser.execute_script("""const {width, height} = arguments[0];
            return arguments[0].getContext("2d").getImageData(0, 0, width, height).data.some(Boolean)""", page.one(f"#{lane}-lane"))


@in_chromium_alone
def test_a_quantity_has_its_own_unit(page):
    page.open(record(build("heap/programs/profile.c", "-w", "-fopenmp"), options=["--check", "mem"]))
    page.choose("#metric", "heap")
    assert page.text("#total") == "4.00 MB in all"
    assert {"lasting", "at_peak"} <= page.boxes() and "bytes" in page.text("#tree")


@in_chromium_alone
def test_a_real_deadlock(page):
    page.open(job("stuck"))
    assert "deadlock" in page.text("h1").lower()
    assert "rank 1" in page.text("#waits .culprit") and "MPI_Recv" in page.text("#waits .culprit")
    [waiter] = page.texts("#waits .waiter")
    assert "ranks 0,2" in waiter and "MPI_Barrier" in waiter
    assert "ranks 0,2" in page.text("#stacks") and "stuck.c" in page.text("#stacks")


@in_chromium_alone
@pytest.mark.parametrize("name, ranks", [("pair", 2), ("ring", 3)])
def test_a_cycle_is_drawn_whole(page, name, ranks):
    page.open(job(name))
    assert arrows(page) == {f"rank {rank}": f"rank {(rank + 1) % ranks}" for rank in range(ranks)}


@in_chromium_alone
def test_an_overflow_shows_where_it_began_and_recent_calls_are_no_stack(page):
    page.open(job("dead"))
    assert re.search(r"fail job.c:\d+ recurse job.c:\d+ \d+ frames", page.text("#stacks"))
    assert "latest MPI calls" in page.text(".finding") and "tag 7" not in page.text("#stacks")


def test_pythons_names_and_exceptions_stay_text(page):
    page.open(job("python"))
    assert EXCEPTION in page.text("header") and "<b>work <i>fails.py:5" in page.text("#stacks")
    assert page.text(CHOSEN_LINE).endswith(f"raise ValueError({EXCEPTION!r})")
    assert page.browser.execute_script("return [window.hacked ?? null, document.images.length, document.scripts.length]") == [None, 0, 2]
