"""A case is a flawed job and its cured twin. Each file cases_*.py lists its own in `cases()`."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from measure import ROOT, Command, run

PROGRAMS = Path(__file__).parent / "programs"
TESTS = ROOT / "tests"


@dataclass(frozen=True)
class Job:
    command: Command
    env: Mapping[str, str] = field(default_factory=dict)
    beside: Command = ()  # runs meanwhile, outside heddle


@dataclass(frozen=True)
class Case:
    name: str
    kind: str
    cause: str | None
    place: str | None  # part of a function's name in the finding's stack; None if no code is at fault
    flawed: Job
    cured: Job
    promises_saving: bool = True


@cache
def built(compiler: str, source: Path, *flags: str) -> Path:
    """Compiles a program into the current folder."""
    program = Path.cwd() / "-".join([source.stem, compiler, *(flag.replace("/", "_") for flag in flags)])
    run([compiler, "-O2", "-g", f"-I{TESTS}", source, "-o", program, *flags])
    return program
