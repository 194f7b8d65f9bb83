"""The page in a browser, and fixtures that run a test in both."""

import re
from contextlib import suppress
from pathlib import Path

import pytest

from support.harness import heddle, need

pytest.importorskip("selenium", reason="needs python3-selenium")
from selenium.common.exceptions import TimeoutException
from selenium.webdriver import ActionChains
from selenium.webdriver.support.select import Select
from selenium.webdriver.support.wait import WebDriverWait

from export import browser as chromium
from export import firefox

CHOSEN_CALL = '#tree [aria-selected="true"]'
CHOSEN_LINE = '#source [aria-selected="true"]'
UNITS = {"us": 1e-6, "ms": 1e-3, "s": 1, "h": 3600, "B": 1, "kB": 1e3, "MB": 1e6, "GB": 1e9, "": 1}

in_chromium_alone = pytest.mark.parametrize("browser", ["chromium"], indirect=True)


def amount(text):
    """The number in a figure like "12.3 ms"."""
    number, _, unit = text.partition(" ")
    return float(number.replace(",", "")) * UNITS[unit]


def as_shown(value):
    """Equal to a figure of three digits."""
    return pytest.approx(value, rel=0.0051, abs=1e-7)


class Page:
    def __init__(self, browser):
        self.browser = browser

    def open(self, recording, *filters, scheme="light"):
        heddle("export", recording, "--format", "html", "-o", "page.html", *filters)
        self.browser.get("about:blank")
        if self.browser.name == "firefox":
            self.browser.get(Path("page.html").resolve().as_uri())
        else:
            chromium.visit(self.browser, "page.html", scheme)

    def visit(self, address):
        """As by a link from elsewhere."""
        self.browser.get("about:blank")
        self.browser.get(Path("page.html").resolve().as_uri() + address)

    def go(self, address):
        """As by editing the address of the open page."""
        self.browser.execute_async_script("""if (location.hash === arguments[0]) arguments[1]();
            addEventListener("hashchange", () => arguments[1]());
            location.hash = arguments[0];""", address)

    def address(self):
        return self.browser.execute_script("return location.hash")

    def wait_for(self, read, expected):
        with suppress(TimeoutException):
            WebDriverWait(self.browser, 60, 0.02).until(lambda _: read() == expected)
        assert read() == expected, (read(), expected)

    def all(self, selector):
        return self.browser.find_elements("css selector", selector)

    def one(self, selector):
        return self.browser.find_element("css selector", selector)

    def texts(self, selector):
        texts = self.browser.execute_script("return [...document.querySelectorAll(arguments[0])]"
                                            ".map(element => element.innerText ?? element.textContent)", selector)
        return [" ".join(re.sub("[▸▾]", "", text).split()) for text in texts]

    def text(self, selector):
        return self.texts(selector)[0]

    def cells(self, selector):
        return self.browser.execute_script("""return [...document.querySelectorAll(arguments[0])].map(
            row => [...row.cells].map(cell => cell.title || cell.textContent))""", selector)

    def click(self, element):
        """Away from the controls, which stay at the top of the window."""
        element = self.one(element) if isinstance(element, str) else element
        self.browser.execute_script("arguments[0].scrollIntoView({block: 'center', inline: 'nearest'})", element)
        element.click()

    def named(self, selector, text):
        return self.all(selector)[self.texts(selector).index(text)]

    def box(self, name):
        return self.one(f'#flame button[title="{name}"]')

    def boxes(self):
        return set(self.browser.execute_script("return [...document.querySelectorAll('#flame button')].map(box => box.title)"))

    def choose(self, selector, value):
        Select(self.one(selector)).select_by_value(value)

    def press(self, *keys):
        ActionChains(self.browser).send_keys(*keys).perform()

    def focused(self):
        return self.browser.switch_to.active_element

    def pointer_at(self, selector, right, down, actions=None):
        """Moves to a point of an element, given in parts of its width and height."""
        element = self.one(selector)
        self.browser.execute_script("arguments[0].scrollIntoView({block: 'center'})", element)
        size = element.size
        return (actions or ActionChains(self.browser, duration=0)).move_to_element_with_offset(
            element, round((right - 0.5) * size["width"]), round((down - 0.5) * size["height"]))

    def drag(self, start, end):
        """Between two parts of the run."""
        self.pointer_at("#states-lane", end, 0.5, self.pointer_at("#states-lane", start, 0.5).click_and_hold()).release().perform()


def arrows(page):
    """The first lines of the boxes that each edge leaves and reaches."""
    return dict(page.browser.execute_script("""
        const boxes = [...document.querySelectorAll("#waits g")];
        const nameAt = ({x, y}) => boxes.find(box => {
          const {e, f} = box.transform.baseVal[0].matrix, {width, height} = box.querySelector("rect").getBBox();
          return x > e - 3 && x < e + width + 3 && y > f && y < f + height;
        }).querySelector(".name").textContent;
        return [...document.querySelectorAll("#waits .edge")].map(
          edge => [0, edge.getTotalLength()].map(length => nameAt(edge.getPointAtLength(length))));"""))


@pytest.fixture(scope="module", params=["chromium", "firefox"])
def browser(request, tmp_path_factory):
    if request.param == "firefox":
        opened = firefox.start(need("firefox-esr", "firefox-esr"), tmp_path_factory.mktemp("firefox"))
    else:
        opened = chromium.start(need("chromium", "chromium"), need("chromedriver", "chromium-driver"))
    yield opened
    opened.quit()


@pytest.fixture
def page(browser):
    """In Chromium a script error, or anything that the page's policy had to block, fails the test."""
    yield Page(browser)
    assert browser.name == "firefox" or browser.get_log("browser") == []
