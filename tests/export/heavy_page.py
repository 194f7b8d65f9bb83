"""The HTML page in Chromium, clicked and typed at."""

import random
import re

import pytest

from report.known import DEADLOCK, HOSTILE, MPI, Known, Spell, hostile, ring, solver
from support.harness import MPICH, TESTS, build, heddle, need, record, report

pytest.importorskip("selenium", reason="needs python3-selenium")
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.support.select import Select

from export import browser as chromium


class Page:
    def __init__(self, browser):
        self.browser = browser

    def open(self, recording, *filters, scheme="light"):
        heddle("export", recording, "--format", "html", "-o", "page.html", *filters)
        chromium.visit(self.browser, "page.html", scheme)

    def all(self, selector):
        return self.browser.find_elements("css selector", selector)

    def one(self, selector):
        return self.browser.find_element("css selector", selector)

    def text(self, selector):
        return " ".join(self.one(selector).text.replace("▸", "").replace("▾", "").split())

    def box(self, name):
        return self.one(f'#flame button[title="{name}"]')

    def boxes(self):
        return {box.get_attribute("title") for box in self.all("#flame button")}

    def choose(self, selector, value):
        Select(self.one(selector)).select_by_value(value)

    def press(self, *keys):
        ActionChains(self.browser).send_keys(*keys).perform()


@pytest.fixture(scope="module")
def browser():
    opened = chromium.start(need("chromium", "chromium"), need("chromedriver", "chromium-driver"))
    yield opened
    opened.quit()


@pytest.fixture
def page(browser):
    """A script error, or anything that the page's policy had to block, fails the test."""
    yield Page(browser)
    assert browser.get_log("browser") == []


CHOSEN_CALL = '#tree [aria-selected="true"]'
CHOSEN_LINE = '#source [aria-selected="true"]'


def test_leads_with_the_answer(page):
    page.open(solver())
    assert page.text("h1") == report("solver.heddle")["verdict"]["headline"] and "most of all in smooth" in page.text("h1")
    assert page.text("#total") == "8.00 s in all"
    assert page.text(CHOSEN_CALL) == "4.00 s 50.0% 50.0% smooth solve.c:8"
    assert page.text(CHOSEN_LINE) == "3.20 s 40.0% 40.0% 8 u[i] = f(i);"
    assert not page.one("#stuck").is_displayed()


def test_a_click_zooms_and_moves_the_other_views(page):
    page.open(solver())
    page.box("MPI_Allreduce").click()
    assert page.boxes() == {"all", "main", "solve", "MPI_Allreduce", "poll"}
    assert page.box("poll").size["width"] == page.box("all").size["width"]
    assert "MPI_Allreduce" in page.text(CHOSEN_CALL)
    page.box("all").click()
    page.box("smooth").click()
    [line] = [row for row in page.all("#source tr") if "sum +=" in row.text]
    line.click()
    assert page.text(CHOSEN_LINE).startswith("800 ms 10.0%")


def test_search(page):
    page.open(solver())
    page.press("/", "S")
    assert page.text("#matches") == "matches: 8.00 s (100%)"
    page.press("etup", Keys.ENTER)
    assert page.text("#matches") == "matches: 2.00 s (25.0%)"
    assert [box.text for box in page.all("#flame .match")] == ["setup"]
    assert "setup" in page.text(CHOSEN_CALL)


def test_metric_and_rank_choice(page):
    page.open(solver(traffic=ring(2)))
    page.choose("#ranks", "1")
    assert page.text(CHOSEN_CALL).startswith("1.00 s 25.0%")
    page.choose("#metric", "idle")
    assert page.text("#total") == "0 s in all"
    page.all("#timeline button")[0].click()
    assert page.text("#total") == "2.00 s in all" and "setup" not in page.boxes()
    ActionChains(page.browser).move_to_element_with_offset(page.one("#matrix canvas"), -40, 40).click().perform()
    assert page.text("#matrix-detail") == "rank 1 to rank 0: 2.00 kB in 10 messages"
    assert page.one("#ranks").get_attribute("value") == "1"


def test_timeline(page):
    page.open(solver(), "--from", "1")
    ActionChains(page.browser).move_to_element_with_offset(page.one("#timeline canvas"), 300, 20).perform()
    assert re.fullmatch(r"rank 1 at 3\.\d\d s: 100% in MPI", page.text("#timeline-detail"))
    assert "from 1.00 s" in page.text("#job") and page.text("#total") == "6.00 s in all"


def test_by_keyboard_alone(page):
    page.open(solver())
    page.press("/", Keys.TAB)
    assert page.browser.switch_to.active_element == page.box("smooth")
    page.press(Keys.ARROW_UP, Keys.ARROW_RIGHT, Keys.ENTER)
    assert page.boxes() == {"all", "main", "setup"}
    page.press(Keys.ESCAPE, Keys.TAB, Keys.TAB, Keys.ENTER, Keys.TAB)
    assert "smooth" in page.boxes() and "setup" in page.text(CHOSEN_CALL)
    page.press(Keys.ARROW_UP, Keys.ARROW_RIGHT, Keys.ARROW_DOWN)
    assert [name.text for name in page.all("#tree .name")] == ["smooth", "solve", "setup", "poll"]
    assert page.text(CHOSEN_CALL).startswith("4.00 s 50.0% solve")


def test_a_stuck_job(page):
    page.open(solver(findings=[DEADLOCK]))
    assert page.text("h1") == "Rank 1 never entered collective 4."
    assert page.text("#stacks") == ("ranks 0-1main main.c:12 rank 1exchange halo.c:42 MPI_Recv "
                                    "rank 0residual solve.c:118 MPI_Allreduce")
    assert page.text("#waits .culprit").startswith("rank 1") and len(page.all("#waits .edge")) == 1
    page.all("#stacks button")[-1].click()
    assert "MPI_Allreduce" in page.text(CHOSEN_CALL)


def luminance(colour):
    channels = [int(part) / 255 for part in re.findall(r"\d+", colour)[:3]]
    linear = [c / 12.92 if c <= 0.04045 else ((c + 0.055) / 1.055) ** 2.4 for c in channels]
    return 0.2126 * linear[0] + 0.7152 * linear[1] + 0.0722 * linear[2]


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_text_has_contrast(page, scheme):
    page.open(Known().process(0, [Spell(f"main f{state}", 1, state) for state in range(5)]).write(), scheme=scheme)
    assert (luminance(page.one("body").value_of_css_property("background-color")) < 0.5) == (scheme == "dark")
    pairs = [(box, box) for box in page.all("#flame button")]
    pairs += [(page.one(ink), page.one(ground)) for ink, ground in [
        ("h1", "body"), ("#job", "body"), (".hint", ".card"), (f"{CHOSEN_CALL} .place", CHOSEN_CALL)]]
    for ink, ground in pairs:
        dark, light = sorted([luminance(ink.value_of_css_property("color")),
                              luminance(ground.value_of_css_property("background-color"))])
        assert (light + 0.05) / (dark + 0.05) >= 4.5, ink.text


def test_users_text_stays_text(page):
    page.open(hostile())
    for part in ["h1", "#job", "#stacks", "#source", "#flame-detail", "#quality"]:
        assert HOSTILE[:30] in page.text(part), part
    assert page.browser.execute_script("return [window.hacked, document.images.length, document.scripts.length]") == [None, 0, 2]


def test_nothing_measured(page):
    page.open(Known().write())
    page.press("/", "x", Keys.ENTER)
    assert page.text("h1") == "Nothing was measured here."


def test_a_caller_is_shown_at_its_call(page):
    page.open(Known().process(0, [Spell("main@m.c:1 smooth@m.c:20", 1), Spell("main@m.c:1 setup@m.c:10", 2),
                                  Spell("main@m.c:2 smooth@m.c:20", 1.5)]).write())
    page.one("#bottom-up").click()
    page.all("#tree .name")[0].click()
    page.all("#tree .name")[1].click()
    assert page.text(CHOSEN_CALL) == "2.50 s 55.6% main m.c:2"
    assert page.text('#source [aria-selected="true"]').endswith("2 (in main)")


def test_a_path_100000_deep(page):
    page.open(Known().process(0, [Spell(["even", "odd"] * 50000, 1)]).write())
    page.one("#bottom-up").click()
    assert page.text(CHOSEN_CALL).startswith("1.00 s 100% [small calls]")


def test_cutting_a_large_tree_keeps_the_total(page):
    rng = random.Random(1)
    spells = [Spell(["main", *(f"f{rng.randrange(9)}" for _ in range(6))], 0.001, rng.choice([0, MPI])) for _ in range(3000)]
    page.open(Known().process(0, spells, copies=200).write())
    assert page.text("#total") == "600 s in all"
    page.choose("#ranks", "1")
    assert page.text("#ranks :checked") == "4-7" and page.text("#total") == "12.0 s in all"


def test_a_real_job(page):
    recording = record(*MPICH.launcher(2), MPICH.build("report/programs/uneven.c"))
    page.open(recording)
    total = report(recording)["total_seconds"]
    number, unit = page.text("#total").split()[:2]
    assert float(number) / (1000 if unit == "ms" else 1) == pytest.approx(total, rel=0.01)
    page.press("/", "smooth", Keys.ENTER)
    assert "sum += i;" in page.text("#source")
    assert "MPI_Sendrecv_replace" in page.text("#mpi") and page.one("#matrix").is_displayed()


def test_a_real_deadlock(page):
    program = MPICH.build("report/programs/stuck.c")
    page.open(record(*MPICH.launcher(3), program, options=["--hang-after", "2s"], status=124))
    assert "deadlock" in page.text("h1").lower()
    assert "rank 1" in page.text("#waits .culprit") and "MPI_Recv" in page.text("#waits .culprit")
    [waiter] = page.all("#waits .waiter")
    assert "ranks 0,2" in waiter.text and "MPI_Barrier" in waiter.text
    assert "ranks 0,2" in page.text("#stacks") and "stuck.c" in page.text("#stacks")


def arrows(page):
    """The first lines of the boxes that each edge leaves and reaches."""
    return sorted(map(tuple, page.browser.execute_script("""
        const boxes = [...document.querySelectorAll("#waits g")];
        const nameAt = ({x, y}) => boxes.find(box => {
          const {e, f} = box.transform.baseVal[0].matrix, {width, height} = box.querySelector("rect").getBBox();
          return x > e - 3 && x < e + width + 3 && y > f && y < f + height;
        }).querySelector(".name").textContent;
        return [...document.querySelectorAll("#waits .edge")].map(
          edge => [0, edge.getTotalLength()].map(length => nameAt(edge.getPointAtLength(length))));""")))


@pytest.mark.parametrize("ranks", [2, 3])
def test_a_cycle_is_drawn_whole(page, ranks):
    program = MPICH.build("faults/programs/ring.c")
    page.open(record(*MPICH.launcher(ranks), program, options=["--hang-after", "1s"], status=124))
    assert arrows(page) == [(f"rank {rank}", f"rank {(rank + 1) % ranks}") for rank in range(ranks)]


def test_a_checks_card_has_a_title_in_words(page):
    program = build("heap/programs/misuse.c", "-w", "-fno-optimize-sibling-calls")
    page.open(record(program, "twice", options=["--check", "mem"]))
    assert page.text(".finding b") == "Heap misuse"


def test_a_quantity_has_its_own_unit(page):
    program = build("heap/programs/profile.c", "-w", "-fopenmp")
    page.open(record(program, options=["--check", "mem"]), "--metric", "heap")
    assert "of the peak heap" in page.text("h1") and page.text("#total") == "4.00 MB in all"
    assert {"lasting", "at_peak"} <= page.boxes() and "bytes" in page.text("#tree")


def test_steps(page):
    recording = TESTS / "recording/formats/2.heddle"
    page.open(recording)
    balance = report(recording)["steps"][1]["efficiency"]["load_balance"]
    assert f"{balance:.1%}" in page.text("#steps") and "mpirun.mpich -n 2 ./uneven" in page.text("#steps")
    assert page.text("#findings").startswith("Step 2: Imbalance") and "load balance" not in page.text("#figures")
    page.open(recording, "--step", 2)
    assert not page.one("#steps-card").is_displayed() and "only step 2" in page.text("#job")
    assert "load balance" in page.text("#figures")
