"""How long the page of a large job takes to export, to draw, and to answer the reader.

    run.py BUILD [RANKS | RECORDING]

By default it merges an emulated job of 100,000 ranks, as the benchmark `merge` does, which needs 32 GB in TMPDIR.
A time in the browser runs from the event, or from the start of loading, to the end of the next frame.
"""

import os
import statistics
import sys
import tempfile
from pathlib import Path

from selenium import webdriver
from selenium.webdriver.chrome.service import Service

from measure import BUILD, HEDDLE, print_table, rounds, run, seconds

JOB = sys.argv[2] if len(sys.argv) > 2 else "100000"
ROUNDS = rounds(5)

AFTER_A_FRAME = "requestAnimationFrame(() => setTimeout(() => arguments[0](performance.now() - start)));"
HELPERS = """
    const all = selector => [...document.querySelectorAll(selector)];
    const pick = (id, index) => Object.assign(byId(id), {selectedIndex: index}).dispatchEvent(new Event("change"));
    const press = options => byId("lanes").dispatchEvent(new KeyboardEvent("keydown", options));
    const start = performance.now();"""
CLICKS = {"zoom the flame graph": 'all("#flame button")[2].click();',
          "zoom out": 'all("#flame button")[0].click();',
          "unfold a call": 'all("#tree .name").at(-1).click();',
          "turn the tree": 'byId("bottom-up").click();',
          "choose a metric": 'pick("metric", 1);',
          "choose a rank": 'pick("ranks", 2);',
          "choose a period": 'press({key: "PageDown", shiftKey: true});',
          "follow a link": 'all("#mpi .line")[0].click();',
          "sort the MPI calls": 'all("#mpi th button")[1].click();',
          "colour by state": 'byId("by-state").click();',
          "reset": 'byId("reset").click();'}


def recording_in(folder: Path) -> Path:
    if not JOB.isdigit():
        return Path(JOB)
    recording = folder / "job.heddle"
    run([BUILD / "tests" / "emulate", "--ranks", JOB, recording], timeout=3600)
    run([HEDDLE, "merge", recording], timeout=3600)
    return recording


def browser_times(page: Path) -> dict[str, list[float]]:
    options = webdriver.ChromeOptions()
    for flag in ["--headless", "--disable-gpu", "--no-first-run", "--disable-background-networking", "--disable-sync",
                 "--disable-component-update", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost",
                 "--window-size=1400,1400", *(["--no-sandbox"] if os.geteuid() == 0 else [])]:
        options.add_argument(flag)  # type: ignore[no-untyped-call]
    times: dict[str, list[float]] = {name: [] for name in ["draw", *CLICKS]}
    with webdriver.Chrome(service=Service("/usr/bin/chromedriver"), options=options) as browser:
        for _ in range(ROUNDS):
            browser.get("about:blank")
            browser.get(page.as_uri())
            times["draw"].append(browser.execute_async_script(f"const start = 0; {AFTER_A_FRAME}"))
            browser.execute_async_script(f'{HELPERS} byId("profile").scrollIntoView(); {AFTER_A_FRAME}')
            for name, click in CLICKS.items():
                times[name].append(browser.execute_async_script(HELPERS + click + AFTER_A_FRAME))
    return times


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        recording, page = recording_in(Path(folder)), Path(folder) / "page.html"
        exports = [seconds([HEDDLE, "export", recording, "--format", "html", "-o", page]) for _ in range(ROUNDS)]
        size, times = page.stat().st_size, browser_times(page)

    def row(name: str, values: list[float], digits: int, target: str) -> list[str]:
        return [name, f"{statistics.median(values):.{digits}f}", f"{max(values):.{digits}f}", target]

    print_table([["", "median", "most", "target"], row("page, MB", [size / 1e6], 1, "under 10"), row("export, s", exports, 2, "under 5"),
                 row("draw, s", [time / 1e3 for time in times["draw"]], 2, "under 2"),
                 *(row(f"{name}, ms", times[name], 0, "under 100") for name in CLICKS)])


if __name__ == "__main__":
    main()
