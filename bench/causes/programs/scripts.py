"""The flaw or the cure that the argument names."""

import importlib
import multiprocessing
import sys
import tempfile
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any


def smooth(by_element: bool) -> None:
    values = importlib.import_module("numpy").ones(100_000)
    for _ in range(60):
        if by_element:
            for i in range(len(values) - 1):
                values[i] = 0.5 * (values[i] + values[i + 1])
        else:
            values[:-1] = 0.5 * (values[:-1] + values[1:])


def add_up() -> None:
    for _ in range(300):
        sum(range(200_000))


def side_by_side(kind: Callable[..., Any]) -> None:
    workers = [kind(target=add_up) for _ in range(2)]
    for worker in workers:
        worker.start()
    for worker in workers:
        worker.join()


def load() -> None:
    with tempfile.TemporaryDirectory() as folder:
        packages = Path(folder, "site-packages")
        packages.mkdir()
        (packages / "tables.py").write_text("import time\nwhile time.process_time() < 2.5: sum(range(10000))\n")
        sys.path.append(str(packages))
        importlib.import_module("tables")
    add_up()


WAYS: dict[str, Callable[[], None]] = {
    "loop": lambda: smooth(True), "arrays": lambda: smooth(False),
    "threads": lambda: side_by_side(threading.Thread), "processes": lambda: side_by_side(multiprocessing.Process),
    "imports": load, "no imports": add_up}
WAYS[sys.argv[1]]()
