"""The flaw or the cure that the argument names."""

import importlib
import json
import multiprocessing
import random
import sys
import tempfile
import threading
from collections.abc import Callable
from concurrent.futures import Executor, ProcessPoolExecutor, ThreadPoolExecutor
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


def throw_darts(one_by_one: bool) -> None:
    numpy, darts = importlib.import_module("numpy"), 4_000_000
    if one_by_one:
        hits = 0
        for _ in range(darts):
            x, y = random.random(), random.random()
            hits += x * x + y * y < 1
    else:
        x, y = numpy.random.default_rng().random((2, darts))
        numpy.count_nonzero(x * x + y * y < 1)


def parse(document: str) -> None:
    for _ in range(300):
        json.loads(document)


def parse_in(pool: Executor) -> None:
    with pool:
        list(pool.map(parse, [json.dumps([i / 7 for i in range(10_000)])] * 2))


def add_up() -> None:
    for _ in range(300):
        sum(range(200_000))


def side_by_side(kind: Callable[..., Any]) -> None:
    workers = [kind(target=add_up) for _ in range(2)]
    for worker in workers:
        worker.start()
    for worker in workers:
        worker.join()


def load(modules: int) -> None:
    with tempfile.TemporaryDirectory() as folder:
        packages = Path(folder, "site-packages")
        packages.mkdir()
        sys.path.append(str(packages))
        for i in range(modules):
            until = 2.5 * (i + 1) / modules
            (packages / f"part{i}.py").write_text(f"import time\nwhile time.process_time() < {until}: sum(range(10000))\n")
        for i in range(modules):
            importlib.import_module(f"part{i}")
    add_up()


WAYS: dict[str, Callable[[], None]] = {
    "loop": lambda: smooth(True), "arrays": lambda: smooth(False),
    "threads": lambda: side_by_side(threading.Thread), "processes": lambda: side_by_side(multiprocessing.Process),
    "darts": lambda: throw_darts(True), "darts at once": lambda: throw_darts(False),
    "thread pool": lambda: parse_in(ThreadPoolExecutor(2)), "process pool": lambda: parse_in(ProcessPoolExecutor(2)),
    "one import": lambda: load(1), "many imports": lambda: load(200), "no imports": add_up}
WAYS[sys.argv[1]]()
