"""Slow builds and slow loops. Their advice promises no saving."""

import platform
from pathlib import Path

from casebook import TESTS, Case, Job, built

PROGRAMS = TESTS / "loops/programs"
LIBRARIES = Path(f"/usr/lib/{platform.machine()}-linux-gnu")
TUNED = ("-O3", "-march=native")


def loop(flags: tuple[str, ...], repeats: int, *words: str) -> Job:
    return Job([built("gcc", PROGRAMS / "faults.c", "-pthread", "-lm", *flags), *words], {"BENCH_REPEATS": str(repeats)})


def products(folder: str) -> Job:
    program = built("gcc", PROGRAMS / "products.c", str(LIBRARIES / "blas/libblas.so.3"))
    return Job([program, "0", "20"], {"LD_LIBRARY_PATH": str(LIBRARIES / folder), "OPENBLAS_NUM_THREADS": "1"})


def cases() -> list[Case]:
    tuned = loop(TUNED, 20000, "in_cache")
    flawed = [
        ("a build at -O0", "build", "unoptimised", "in_cache", loop(("-O0",), 20000, "in_cache"), tuned),
        ("vectors of SSE2", "build", "narrow-instructions", "in_cache", loop(("-O3",), 60000, "in_cache"),
         loop(TUNED, 60000, "in_cache")),
        ("the reference BLAS", "build", "reference-blas", "multiply", products("blas"), products("openblas-pthread")),
        ("scalar arithmetic", "loop", "scalar", "in_cache", loop((), 20000, "in_cache"), tuned),
        ("a sweep down columns", "loop", "strided", "columns", loop((), 300, "columns"), loop(TUNED, 300, "rows")),
        ("denormals", "loop", "denormal", "decay", loop((), 3000, "decay"), loop(TUNED, 3000, "decay", "flushed")),
        ("counters side by side", "contention", "false-sharing", "count", loop((), 600, "count"),
         loop((), 600, "count", "padded"))]
    return [Case(*each, promises_saving=False) for each in flawed]
