"""The HTML page of known recordings in Chromium and Firefox, clicked, dragged and typed at."""

import random
import re

import pytest

from export.page_tools import CHOSEN_CALL, CHOSEN_LINE, arrows, browser, in_chromium_alone, page
from report.known import DEADLOCK, HOSTILE, MPI, Frame, Known, Spell, finding, hostile, ring, solver
from support.harness import TESTS, heddle, report

from selenium.webdriver import ActionChains, Keys  # after page_tools, which skips without it


def test_leads_with_the_answer(page):
    page.open(solver())
    assert page.text("h1") == report("solver.heddle")["verdict"]["headline"] and "most of all in smooth" in page.text("h1")
    assert page.text("#account-legend") == "computing or kernel 75.0% (6.00 s) MPI 25.0% (2.00 s)"
    assert page.text("#total") == "8.00 s in all"
    assert page.text(CHOSEN_CALL) == "4.00 s 50.0% 50.0% smooth solve.c:8"
    assert page.text(CHOSEN_LINE) == "3.20 s 40.0% 40.0% 8 u[i] = f(i);"
    assert not page.one("#stuck").is_displayed()


def test_advice_leads_with_its_cure_and_opens_its_evidence(page):
    advice = finding("imbalance", "0", "Imbalance: rank 0 is late.", "main@main.c:12 solve@solve.c:30 smooth@solve.c:9",
                     saving=1, cure="Run `balance -x`.", settings=[("SHARE", "a b")])
    page.open(solver(findings=[advice], notices=["A clock was denied.\nAllow it."]))
    assert page.text("h1").startswith("This job could be 1.00 s shorter")
    assert page.texts(".finding .accent") == ["Cure: Run balance -x.", "export SHARE='a b'"]
    assert page.text("#notes") == "Note: A clock was denied. Allow it."
    assert page.text(CHOSEN_LINE).endswith("9 sum += u[i];")
    page.click(".opener")
    assert page.texts(".stacks tr") == ["#0 smooth solve.c:9", "#1 solve solve.c:30", "#2 main main.c:12"]
    page.click(page.named(".evidence button", "Profile by idleness caused"))
    assert page.text("#total") == "2.00 s in all" and page.address().startswith("#metric=idle")


def test_a_caller_in_the_bottom_up_tree_outlasts_a_reload(page):
    page.open(solver())
    page.click("#bottom-up")
    page.click(page.named("#tree .name", "setup"))
    ActionChains(page.browser).send_keys(Keys.ARROW_RIGHT, Keys.ARROW_RIGHT).perform()
    chosen = page.text(CHOSEN_CALL)
    assert chosen.startswith("2.00 s 25.0%") and "main" in chosen
    page.browser.refresh()
    assert page.text(CHOSEN_CALL) == chosen


def test_a_click_zooms_and_moves_the_other_views(page):
    page.open(solver())
    page.click(page.box("MPI_Allreduce"))
    assert page.boxes() == {"all", "main", "solve", "MPI_Allreduce", "poll"}
    assert page.box("poll").size["width"] == page.box("all").size["width"]
    assert "MPI_Allreduce" in page.text(CHOSEN_CALL)
    page.click(page.box("all"))
    page.click(page.box("smooth"))
    page.click(page.named("#source .code", "sum += u[i];"))
    assert page.text(CHOSEN_LINE).startswith("800 ms 10.0%")


def test_a_frame_shows_its_mix_of_states(page):
    page.open(solver())
    stripes = re.findall(r"(rgb\(.*?\)) (?:[\d.]+% )?([\d.]+)%", page.box("main").value_of_css_property("background-image"))
    work, mpi = (page.box(name).value_of_css_property("background-color").replace("rgba", "rgb").replace(", 1)", ")")
                 for name in ("smooth", "poll"))
    assert dict(stripes) == {work: "75", mpi: "100"}
    page.click(page.box("main"))
    assert "75.0% working, 25.0% in MPI" in page.text("#flame-detail")


def test_search(page):
    page.open(solver())
    page.press("/", "S")
    assert page.text("#matches") == "matches: 8.00 s (100%)"
    page.press("etup", Keys.ENTER)
    assert page.text("#matches") == "matches: 2.00 s (25.0%)"
    assert page.texts("#flame .match") == ["setup"]
    assert "setup" in page.text(CHOSEN_CALL)


def test_metric_and_rank_choice(page):
    page.open(solver(traffic=ring(2)))
    page.press("/", "smooth", Keys.ENTER, Keys.ESCAPE)
    page.choose("#ranks", "2")
    assert page.text(CHOSEN_CALL).startswith("1.00 s 25.0%")
    page.choose("#metric", "idle")
    assert page.text("#total") == "0 s in all"
    page.pointer_at("#rows-lane", 0.5, 0.25).click().perform()
    assert page.text("#total") == "2.00 s in all" and "setup" not in page.boxes()
    page.pointer_at("#matrix canvas", 0.25, 0.75).click().perform()
    assert page.text("#matrix-detail") == "rank 1 to rank 0: 2.00 kB in 10 messages"
    assert page.text("#ranks :checked") == "1"


def test_the_heaviest_pair_is_of_single_ranks(page):
    page.open(Known().process(0, [Spell("main", 1)], copies=200).write(traffic=[*ring(200), (77, 3, 5, 9_000_000)]))
    assert page.text("#heaviest") == "The heaviest pair is rank 77 to rank 3: 9.00 MB in 5 messages."


def test_ranks_by_time(page):
    page.open(solver(), "--from", "1")
    page.pointer_at("#rows-lane", 0.8, 0.75).perform()
    assert re.fullmatch(r"rank 1 at 3\.\d\d s: 100% MPI_Allreduce", page.text("#time-detail"))
    page.click("#by-state")
    page.pointer_at("#rows-lane", 0.9, 0.75).perform()
    assert re.fullmatch(r"rank 1 at 3\.\d\d s: 100% in MPI", page.text("#time-detail"))
    page.pointer_at("#states-lane", 0.81, 0.5).perform()
    assert page.text("#time-detail") == "3.40 s to 3.45 s: 50% working, 50% in MPI"
    assert "from 1.00 s" in page.text("#job") and page.text("#total") == "6.00 s in all"


def test_dragging_narrows_every_view(page):
    page.open(solver())
    page.drag(0.745, 0.505)
    assert page.address() == "#period=2-3" and page.text("#period") == "2.00 s to 3.00 s ×"
    assert page.text("#total") == "2.00 s in all" and "setup" not in page.boxes()
    assert page.text(CHOSEN_CALL) == "1.00 s 50.0% 50.0% smooth solve.c:8"
    assert page.text(CHOSEN_LINE).startswith("1.00 s 50.0%")
    assert page.text("#command") == "heddle report REC --view tree --from 2 --to 3"
    page.choose("#ranks", "2")
    assert page.boxes() == {"all", "main", "solve", "MPI_Allreduce", "poll"}
    page.click("#period")
    assert page.text("#total") == "4.00 s in all"


def view_of(page):
    """All that a choice can change."""
    return page.browser.execute_script("""
        const all = selector => [...document.querySelectorAll(selector)];
        return [all("select, input").map(control => control.value), all(".mark.period:not([hidden])").map(mark => mark.style.cssText),
                all("[aria-pressed=true], #total, #matches, #period, #flame, #tree [aria-selected=true], #source [aria-selected=true],"
                    + ".stacks:not([hidden])").map(element => element.textContent)];""")


def test_the_address_keeps_the_view(page):
    page.open(solver(findings=[DEADLOCK]))
    steps = [lambda: page.choose("#metric", "cpu"), lambda: page.choose("#ranks", "1"), lambda: page.drag(0.3, 0.9),
             lambda: page.click(page.box("solve")), lambda: page.click("#bottom-up"), lambda: page.click("#by-state"),
             lambda: page.click(page.named("#source .code", "}")), lambda: page.click(".opener"),
             lambda: page.press("/", "s &#%")]
    views = [view_of(page)]
    for step in steps:
        step()
        views.append(view_of(page))
        assert views[-1] != views[-2]
    address = page.address()
    page.browser.refresh()
    assert view_of(page) == views[-1]
    for view in reversed(views[:-1]):
        page.browser.back()
        page.wait_for(lambda: view_of(page), view)
    for view in views[1:]:
        page.browser.forward()
        page.wait_for(lambda: view_of(page), view)
    page.visit(address)
    assert view_of(page) == views[-1]
    page.click("#reset")
    assert view_of(page) == views[0] and page.address() == ""


def test_back_from_another_page_keeps_controls_and_figures_together(page):
    page.open(solver())
    page.click(page.named("#source .code", "sum += u[i];"))
    page.choose("#ranks", "2")
    view = view_of(page)
    page.browser.get("about:blank")
    page.browser.back()
    page.wait_for(lambda: view_of(page), view)


def test_a_malformed_address_opens_the_default_view(page):
    page.open(solver())
    default = view_of(page)
    for part in ["metric=heap", "metric=constructor", "ranks=7", "ranks=", "period=3-1", "period=0-99", "period=1", "period=NaN-2",
                 "zoom=9999", "zoom=9999999999999", "call=-2", "call=__proto__", "line=9:1", "line=0:0", "line=length:1",
                 "tree=sideways", "rows=", "sort=<b>", "open=x", "__proto__=1", "%", "%ff=%"]:
        page.visit(f"#search=setup&{part}")
        assert view_of(page) == default, part


@in_chromium_alone
def test_an_address_may_name_a_call_without_cost(page):
    page.open(solver())
    default = view_of(page)
    page.go("#zoom=1&call=3")
    assert view_of(page) == default


def test_escape_works_from_any_control(page):
    page.open(solver())
    page.visit("#ranks=0&period=1-3&search=smooth")
    page.click(page.box("smooth"))
    left = []
    for control in ["#metric", "#bottom-up", "#lanes", "#search"]:
        page.browser.execute_script("arguments[0].focus()", page.one(control))
        page.press(Keys.ESCAPE)
        left.append(set(re.findall(r"(\w+)=", page.address())) - {"call"})
    assert left == [{"ranks", "period", "search"}, {"ranks", "period"}, {"ranks"}, set()]


def tab_to(page, selector):
    for _ in range(6):
        page.press(Keys.TAB)
        if page.focused() in page.all(selector):
            return
    pytest.fail(f"Tab does not reach {selector}")


def test_by_keyboard_alone(page):
    page.open(solver())
    page.press("/")
    tab_to(page, "#flame button")
    assert page.focused() == page.box("smooth")
    page.press(Keys.ARROW_UP, Keys.ARROW_RIGHT, Keys.ENTER)
    assert page.boxes() == {"all", "main", "setup"}
    page.press(Keys.ESCAPE)
    tab_to(page, "#bottom-up")
    page.press(Keys.ENTER)
    tab_to(page, "#tree tr")
    assert "smooth" in page.boxes() and "setup" in page.text(CHOSEN_CALL)
    page.press(Keys.ARROW_UP, Keys.ARROW_RIGHT, Keys.ARROW_DOWN)
    assert page.texts("#tree .name")[:4] == ["smooth", "solve", "setup", "poll"]
    assert page.text(CHOSEN_CALL).startswith("4.00 s 50.0% solve")
    tab_to(page, "#source tr")
    page.press(Keys.ARROW_UP, Keys.ARROW_UP)
    assert page.text(CHOSEN_LINE).endswith("9 sum += u[i];") and page.all('#source [tabindex="0"]') == [page.focused()]


def test_the_timeline_by_keyboard(page):
    page.open(solver())
    page.press("/")
    tab_to(page, "#lanes")
    page.press(Keys.PAGE_DOWN, Keys.PAGE_DOWN)
    ActionChains(page.browser).key_down(Keys.SHIFT).send_keys(Keys.PAGE_DOWN, Keys.ARROW_LEFT).key_up(Keys.SHIFT).perform()
    page.press(Keys.ARROW_DOWN, Keys.ARROW_DOWN, Keys.ENTER)
    assert page.address() == "#ranks=1&period=1-1.5" and page.text("#total") == "500 ms in all"
    assert re.fullmatch(r"rank 1 at 1\.4\d s: 100% smooth", page.text("#time-detail"))


def test_a_stuck_job(page):
    page.open(solver(findings=[DEADLOCK]))
    assert page.text("h1") == "Rank 1 never entered collective 4."
    assert page.text("#stacks") == ("ranks 0-1main main.c:12 rank 1exchange halo.c:42 MPI_Recv "
                                    "rank 0residual solve.c:118 MPI_Allreduce")
    assert page.text("#waits .culprit").startswith("rank 1") and len(page.all("#waits .edge")) == 1


def ring_of_waits(ranks, place):
    waiters = [finding(None, str(rank), "MPI_Recv", place(rank), waits_for=str((rank + 1) % ranks)) for rank in range(1, ranks)]
    return solver(findings=[finding("deadlock", "0", "A ring.", place(0), waiters, waits_for="1")])


@pytest.mark.parametrize("ranks", [16, 250])
def test_a_long_ring_is_folded_and_stays_closed(page, ranks):
    page.open(ring_of_waits(ranks, lambda rank: "main@main.c:12 MPI_Recv"))
    names = ["rank 0", "rank 1", "rank 2", f"ranks 3-{ranks - 3}", f"rank {ranks - 2}", f"rank {ranks - 1}"]
    assert arrows(page) == dict(zip(names, names[1:] + names[:1]))
    assert f"{ranks - 5} in a row" in page.text("#waits")


def test_a_ring_of_unlike_ranks_is_drawn_whole(page):
    page.open(ring_of_waits(16, lambda rank: f"main@main.c:{rank + 1} MPI_Recv"))
    assert arrows(page) == {f"rank {rank}": f"rank {(rank + 1) % 16}" for rank in range(16)}


def test_a_deep_stack_keeps_its_ends(page):
    stack = ["main@main.c:12", "begin@main.c:4", *["even@solve.c:8", "odd@solve.c:9"] * 500]
    page.open(solver(findings=[finding("crash", "0", "Stack overflow.", stack)]))
    rows = page.texts("#stacks li")
    assert rows[:2] == ["rank 0main main.c:12", "begin main.c:4"] and rows[32] == "... 938 frames" and len(rows) == 65


def test_findings_that_are_left_out_are_counted(page):
    page.open(solver(findings=[finding("leak", "0", f"Leak {number}.", "main@main.c:12") for number in range(130)]))
    assert len(page.all(".finding")) == 100 and "And 30 more findings" in page.text("#findings")


def luminance(colour):
    channels = [int(part) / 255 for part in re.findall(r"\d+", colour)[:3]]
    linear = [c / 12.92 if c <= 0.04045 else ((c + 0.055) / 1.055) ** 2.4 for c in channels]
    return 0.2126 * linear[0] + 0.7152 * linear[1] + 0.0722 * linear[2]


@in_chromium_alone
@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_text_has_contrast(page, scheme):
    page.open(Known().process(0, [Spell(f"main f{state}", 1, state) for state in range(5)]).write(), scheme=scheme)
    assert (luminance(page.one("body").value_of_css_property("background-color")) < 0.5) == (scheme == "dark")
    for keys, boxes in [("", '#flame [title^="f"]'), ("/f1", "#flame button")]:
        page.press(keys)
        pairs = [(box, box) for box in page.all(boxes)]
        pairs += [(page.one(ink), page.one(ground)) for ink, ground in [
            ("h1", "body"), ("#job", "body"), (".hint", ".card"), (f"{CHOSEN_CALL} .place", CHOSEN_CALL)]]
        for ink, ground in pairs:
            dark, light = sorted([luminance(ink.value_of_css_property("color")),
                                  luminance(ground.value_of_css_property("background-color"))])
            assert (light + 0.05) / (dark + 0.05) >= 4.5 and ink.value_of_css_property("opacity") == "1", ink.text


def test_users_text_stays_text(page):
    page.open(hostile())
    page.click(".opener")
    for part in ["h1", "#job", "#stacks", ".stacks", "#source", "#flame-detail", "#function-legend", "#notes"]:
        assert HOSTILE[:30] in page.text(part), part
    page.visit("#search=<img src=x onerror=window.hacked=1>")
    assert page.browser.execute_script("return [window.hacked ?? null, document.images.length, document.scripts.length]") == [None, 0, 2]


def test_nothing_measured(page):
    page.open(Known().write())
    page.press("/", "x", Keys.ENTER)
    assert page.text("h1") == report("known.heddle")["verdict"]["headline"]
    assert page.text("#flame-detail") == "Nothing was measured here." and not page.one("#time-card").is_displayed()


def test_a_caller_is_shown_at_its_call(page):
    page.open(Known().process(0, [Spell("main@m.c:1 smooth@m.c:20", 1), Spell("main@m.c:1 setup@m.c:10", 2),
                                  Spell("main@m.c:2 smooth@m.c:20", 1.5)]).write())
    page.click("#bottom-up")
    page.click(page.all("#tree .name")[0])
    page.click(page.all("#tree .name")[1])
    assert page.text(CHOSEN_CALL) == "2.50 s 55.6% main m.c:2"
    assert page.text(CHOSEN_LINE).endswith("2 (in main)")


def test_bottom_up_has_every_function_and_counts_recursion_once(page):
    page.open(Known().process(0, [Spell("main walk visit walk leaf", 3), Spell("main visit leaf", 1)]).write())
    page.click("#bottom-up")
    assert page.texts("#tree tr[tabindex]") == ["4.00 s 100% 100% leaf app", "4.00 s 100% main app", "4.00 s 100% visit app",
                                                "3.00 s 75.0% walk app"]
    page.click(page.named("#tree .name", "visit"))
    assert page.texts('#tree [aria-level="2"]') == ["3.00 s 75.0% walk app", "1.00 s 25.0% main app"]


def test_a_line_opens_all_its_callers(page):
    known = Known().process(0, [Spell("main@m.c:1 left@m.c:5 kernel@m.c:20", 1), Spell("main@m.c:2 right@m.c:9 kernel@m.c:20", 2)])
    page.open(known.source("/src/m.c", 20, "x++;").write())
    page.click(page.named("#source .code", "x++;"))
    assert page.texts("#tree .marked") == ["2.00 s 66.7% 66.7% kernel m.c:20", "1.00 s 33.3% 33.3% kernel m.c:20"]
    assert page.texts("#flame .chosen") == ["kernel", "kernel"] and "2 call paths" in page.text("#source-name")


def test_a_long_name_has_the_whole_row(page):
    name = "exchange_the_halos_of_all_neighbours"
    page.open(Known().process(0, [Spell(["main", Frame(name, "/src/m.c", 3)], 1)]).write())
    page.click("#bottom-up")
    assert page.browser.execute_script("return arguments[0].scrollWidth <= arguments[0].clientWidth", page.one(f"{CHOSEN_CALL} .wide"))
    assert name in page.text(CHOSEN_CALL)


def test_rows_that_are_not_drawn_can_be_reached(page):
    page.open(Known().process(0, [Spell(f"main f{number}", 0.3 - number / 1000) for number in range(200)]).write())
    page.click(page.named("#tree button", "121 more rows"))
    assert "f79" in page.text(CHOSEN_CALL) and page.texts("#tree button") == ["40 more rows", "81 more rows"]


@in_chromium_alone
def test_a_path_100000_deep(page):
    page.open(Known().process(0, [Spell(["even", "odd"] * 50000, 1)]).write())
    page.click("#bottom-up")
    assert page.text(CHOSEN_CALL).startswith("1.00 s 100% 100% [small calls]")
    assert page.text("#command-lead").startswith("100% is summed as [small calls]")


@in_chromium_alone
def test_cutting_a_large_tree_keeps_the_figures(page):
    rng = random.Random(1)
    spells = [Spell(["main", *(f"f{rng.randrange(9)}" for _ in range(6))], 0.001, rng.choice([0, MPI]), idle=0.002)
              for _ in range(3000)]
    recording = Known(bin_seconds=0.004).process(0, spells, copies=200).write()
    page.open(recording)
    assert page.text("#total") == "600 s in all"
    page.choose("#ranks", "2")
    assert page.text("#ranks :checked") == "4-7" and page.text("#total") == "12.0 s in all"
    page.visit("#metric=idle&ranks=4-7&period=1-2&search=small")
    total = report(recording, *page.text("#command").split()[3:])["total_seconds"]
    assert page.text("#total") == f"{total:.2f} s in all" and page.text("#matches") != "no match"


@in_chromium_alone
def test_a_large_job_has_exact_totals_and_some_single_ranks(page):
    known = Known().process(0, [Spell("main work", 2)], copies=1233).process(1233, [Spell("main late", 2)])
    page.open(known.process(1234, [Spell("main work", 2)], copies=766).write(findings=[finding("imbalance", "1233", "Late.")]))
    drawn = len(page.all("#ranks option")) - 2
    assert page.text("#total") == "4,000 s in all" and f"{drawn} are drawn" in page.text("#time-note")
    page.drag(0.005, 0.495)
    assert page.text("#ranks :checked") == f"the {drawn} ranks drawn" and page.text("#total") == f"{drawn}.0 s in all"
    assert report("known.heddle", *page.text("#command").split()[3:])["total_seconds"] == drawn
    page.choose("#ranks", "0")
    assert page.text("#total") == "4,000 s in all" and page.address() == ""
    page.visit("#ranks=1233")
    assert page.boxes() == {"all", "main", "late"}


def test_steps(page):
    recording = TESTS / "recording/formats/2.heddle"
    page.open(recording)
    rows = [" ".join(line.split()) for line in heddle("report", recording, "--view", "steps").stdout.splitlines()]
    assert set(page.texts("#steps-card tr")) <= set(rows) and "mpirun.mpich -n 2 ./uneven" in page.text("#steps-card")
    assert page.text("#findings").startswith("Step 2: Imbalance") and "load balance" not in page.text("#facts")
    page.open(recording, "--step", 2)
    assert not page.all("#steps-card") and "only step 2" in page.text("#job")
    assert "load balance" in page.text("#facts")


@in_chromium_alone
def test_a_rank_keeps_its_own_hot_code_however_rare_in_the_job(page):
    common = [Spell(f"main f{number}", 0.001, idle=0.001) for number in range(2000)]
    known = Known(bin_seconds=0.002).process(0, [Spell("main rare", 1), *common[:1000]]).process(1, common, copies=3999)
    page.open(known.write())
    page.visit("#ranks=0&period=0.5-1.5&search=rare")
    assert page.text("#matches") == "matches: 500 ms (50.0%)"
