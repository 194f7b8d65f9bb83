"""Arrays and files that take long."""

import re
from pathlib import Path

from debug.debugging import ARRAYS, alone, batch, replies
from support.harness import MPICH


def test_compare_gives_up_on_an_endless_array_and_says_what_it_read():
    command = "compare *endless@(1L << 42)"
    said, errors = replies([command], *MPICH.launcher(2), MPICH.build(ARRAYS, "-O0"))
    [(ranks, text)] = said[command]
    assert ranks == "0-1" and re.search(r"only the first [\d,]+: min 0", text)
    assert "stopped after 10 s" in errors


def test_a_core_file_for_each_rank():
    batch(["gcore", "generate-core-file own.core", "quit"], *MPICH.launcher(2), alone(), 0)
    for name in ("core.rank0", "core.rank1", "own.rank0.core", "own.rank1.core"):
        assert Path(name).read_bytes()[:4] == b"\x7fELF"
