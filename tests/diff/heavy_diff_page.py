"""The page of heddle diff in Chromium, clicked and typed at."""

import re

import pytest
from pytest import approx

from diff.runs import job, sizes, two_callers
from export.page_tools import Page, browser, in_chromium_alone
from export.page_tools import page as checked_page
from report.known import Known, finding, hostile
from support.harness import heddle

# These follow page_tools, which skips without them.
from selenium.webdriver import Keys
from selenium.webdriver.support.select import Select
from selenium.webdriver.support.wait import WebDriverWait

from export import browser as chromium

pytestmark = in_chromium_alone


class DiffPage(Page):
    def open(self, *arguments, scheme="light"):
        heddle("diff", *arguments, "--format", "html", "-o", "page.html")
        self.browser.get("about:blank")
        chromium.visit(self.browser, "page.html", scheme)

    def text(self, selector):
        """Only what is visible."""
        return " ".join(self.one(selector).text.split())

    def box(self, name):
        return self.one(f'#diff-flame [title="{name}"]')

    def share(self, name):
        return self.box(name).rect["width"] / self.one("#diff-flame").rect["width"]

    def focused(self):
        return self.browser.switch_to.active_element.get_attribute("title")

    def wait_for_boxes(self, count):
        WebDriverWait(self.browser, 120).until(lambda _: len(self.all("#diff-flame button")) == count)

    def colour(self, element, name):
        """Red, green and blue from 0 to 255, however the style spells them."""
        return self.browser.execute_script("""
            const pen = document.createElement("canvas").getContext("2d");
            pen.fillStyle = getComputedStyle(arguments[0])[arguments[1]];
            pen.fillRect(0, 0, 1, 1);
            return [...pen.getImageData(0, 0, 1, 1).data].slice(0, 3);""", element, name)


@pytest.fixture
def page(checked_page):
    return DiffPage(checked_page.browser)


ALL_BOXES, ZOOMED_BOXES = 9, 5


def slower():
    went = finding("serial", "0", "Serial set-up.", "main@m.c:1 setup@m.c:5")
    return two_callers("old", 1, 1, findings=[went], judged=1), two_callers("new", 1, 3, judged=1)


def test_it_says_what_the_text_says(page):
    page.open(*slower())
    text = " ".join(heddle("diff", "old", "new").stdout.split())
    for selector in "h1", "#diff-lead", "#diff-runs", "#diff-findings", "#diff-caption":
        assert page.text(selector) and page.text(selector) in text
    assert page.text("#diff-changes tr:nth-child(2)") == "+2.00 s 1.00 s 3.00 s main > via_right mostly in leaf"
    assert not page.one("#diff-scaling").is_displayed()


def test_widths_follow_the_chosen_run(page):
    page.open(job("old", {"main gone": 1, "main same": 1}), job("new", {"main come": 3, "main same": 1}))
    assert [page.share(name) for name in ("gone", "come", "same")] == approx([1 / 6, 3 / 6, 2 / 6], abs=0.005)
    for run, shown, hidden, share in ("old", "gone", "come", 0.5), ("new", "come", "gone", 0.75):
        Select(page.one("#diff-width")).select_by_value(run)
        assert page.share(shown) == approx(share, abs=0.005) and not page.all(f'[title="{hidden}"]')
    page.all("#diff-changes button")[1].click()
    assert page.focused() == "gone"


def contrast(*colours):
    def luminance(colour):
        linear = [c / 255 / 12.92 if c <= 10 else ((c / 255 + 0.055) / 1.055) ** 2.4 for c in colour]
        return sum(weight * c for weight, c in zip((0.2126, 0.7152, 0.0722), linear))
    darker, lighter = sorted(map(luminance, colours))
    return (lighter + 0.05) / (darker + 0.05)


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_colours_tell_the_sign_and_labels_stay_legible(page, scheme):
    page.open(job("old", {"main up": 1, "main down": 4, "main same": 2}),
              job("new", {"main up": 3, "main down": 1, "main same": 2}), scheme=scheme)
    warmth = {}
    for name in "main", "up", "down", "same":
        red, _, blue = ground = page.colour(page.box(name), "backgroundColor")
        warmth[name] = red - blue
        assert contrast(ground, page.colour(page.box(name), "color")) >= 4.5
    assert warmth["up"] > 100 and warmth["down"] < -100 and abs(warmth["same"]) < 25
    assert (page.box("up").text, page.box("down").text, page.box("same").text) == ("up +2.00 s", "down -3.00 s", "same")
    assert (sum(page.colour(page.one("body"), "backgroundColor")) < 200) == (scheme == "dark")


def test_the_keyboard_reaches_everything(page):
    page.open(*slower())
    page.press(Keys.TAB, Keys.ENTER)
    assert page.focused() == "via_right" and page.share("via_right") == approx(1)
    assert page.text("#diff-detail") == "via_right: +2.00 s · old 1.00 s · new 3.00 s"
    page.press(Keys.ESCAPE)
    page.wait_for_boxes(ALL_BOXES)
    for key, name in [(Keys.DOWN, "main"), (Keys.DOWN, "via_right"), (Keys.LEFT, "via_right"), (Keys.RIGHT, "setup"),
                      (Keys.RIGHT, "via_left"), (Keys.DOWN, "kernel"), (Keys.UP, "via_left")]:
        page.press(key)
        assert page.focused() == name
    page.press(Keys.ENTER)
    assert page.share("via_left") == approx(1) and len(page.all('#diff-flame [tabindex="0"]')) == 1


def test_the_address_holds_the_view(page):
    page.open(*slower())
    page.box("via_right").click()
    page.browser.refresh()
    page.wait_for_boxes(ZOOMED_BOXES)
    page.browser.back()
    page.wait_for_boxes(ALL_BOXES)
    page.browser.forward()
    page.wait_for_boxes(ZOOMED_BOXES)
    page.browser.get(page.browser.current_url.split("#")[0] + "#zoom=length&call=999&width=constructor%")
    page.wait_for_boxes(ALL_BOXES)


def test_the_scaling_plot(page):
    page.open(*sizes(1, 16, 4), "--scaling", "strong")
    assert page.text("#diff-sizes") == "ranks time efficiency recording 1 17.0 s 100% n1 4 5.00 s 85.0% n4 16 2.00 s 53.1% n16"

    def points(line):
        return [tuple(map(float, pair.split(","))) for pair in page.all(line)[-1].get_dom_attribute("points").split()]
    measured, perfect = points("#diff-plot .measured"), points("#diff-plot .perfect")
    quarter = perfect[1][1] - perfect[0][1]
    assert measured[0] == perfect[0] and measured[1][0] == approx((measured[0][0] + measured[2][0]) / 2)
    assert 4 ** ((measured[2][1] - measured[0][1]) / quarter) == approx(17 / 2)
    page.open("n1", "n4")
    assert len(page.all("#diff-plot circle")) == 2 and not page.all("#diff-plot .perfect")


def test_users_text_stays_text(page):
    page.open(hostile("old<img src=x>"), hostile("new", seconds=2))
    assert page.browser.execute_script("return window.hacked") is None and not page.all("img")
    for selector in "#diff-runs", "#diff-findings", "#diff-changes", "#diff-flame":
        assert re.search("</script>|<img", page.text(selector))


def test_empty_recordings(page):
    empty = Known().write()
    page.open(empty, empty)
    assert page.text("#diff-detail") == "Nothing was measured here." and "No path changed" in page.text("main")
    page.open(empty, *sizes(2), "--scaling", "weak")
    assert len(page.all("#diff-plot circle")) == 1
