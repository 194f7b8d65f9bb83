"""The checks that each interpreter must pass."""

import json
import subprocess
from contextlib import contextmanager
from pathlib import Path

import pytest

from support.harness import TESTS, build, execute, folded, heddle, record, report, seconds_under
from support.marks import line_finder, lines_in

DEBIANS = "/usr/bin/python3"
line_of = line_finder("python/programs")


def program(name):
    return TESTS / "python/programs" / name


def extension():
    return build("python/programs/native.c", "-shared", "-fPIC", name="libnative.so")


def has_qualified_names(python):
    return execute(python, "-c", "import sys; print(sys.version_info >= (3, 11))").stdout == "True\n"


def lines_of(recording, name, *options):
    return {line["line"]: line for line in report(recording, "--view", "lines", *options)["lines"]
            if line["file"].endswith(name)}


def whole_share(recording):
    samples = report(recording)["samples"]
    return samples["complete"] / samples["total"]


def check_freed_states(python):
    output = heddle("run", "-q", "-o", "job.heddle", python, program("freed_state.py"))
    assert output.stdout.strip().isdigit()
    paths = folded("job.heddle", "--metric", "cpu")
    assert seconds_under(paths, "work") > 0.15
    assert whole_share("job.heddle") >= 0.98
    return int(output.stdout)


def check_shares(python):
    output = heddle("run", "-q", "--rate", "2000", "-o", "job.heddle", python, program("shares.py"), extension(), 4_000_000)
    spent = json.loads(output.stdout)
    smooth = "Mesh.smooth" if has_qualified_names(python) else "smooth"
    chains = {"smooth": ("<module>", "timed", smooth), "produce": ("<module>", "consume", "produce"),
              "serve": ("<module>", "serve"), "in_thread": ("timed", "in_thread"),
              "événement": ("<module>", "timed", "call_back", "événement", "burn")}
    paths = folded("job.heddle", "--metric", "cpu")
    measured = {name: seconds_under(paths, *chain) for name, chain in chains.items()}
    lines = lines_of("job.heddle", "shares.py", "--metric", "cpu")
    whole, measured_whole = sum(spent[name] for name in chains), sum(measured.values())
    for mark in "long line", "short line":
        line = lines[line_of("shares.py", mark)]
        measured[mark] = line["seconds"]
        assert line["function"] == smooth and line["interpreter_seconds"] > 0.8 * line["seconds"]
    for name, seconds in spent.items():
        assert measured[name] / measured_whole == pytest.approx(seconds / whole, abs=0.03), name
    native = lines[line_of("shares.py", "native line")]
    assert native["native_seconds"] > 0.9 * native["seconds"]
    assert lines_of("job.heddle", "shares.py")[line_of("shares.py", "sleep")]["seconds"] > 0.2
    assert whole_share("job.heddle") >= 0.999
    assert seconds_under(paths, "<module>", "[import]") > 0
    assert not any("PyEval" in name or "_find_and_load" in name for path in paths for name in path)
    assert seconds_under(folded("job.heddle", "--physical"), "_PyEval_EvalFrameDefault") > 0.8 * whole


CALLERS = {"main": "<module>", "work": "main run", "step": "work", "make": "step", "catch": "step fork",
           "fail": "catch fail", "recurse": "step recurse", "count": "__init__", "__init__": "step",
           "reload": "main", "fork": "main"}


def check_churn(python, seconds):
    output = heddle("run", "-q", "--rate", "10000", "-o", "job.heddle", python, program("churn.py"), seconds,
                    timeout=seconds + 120)
    assert output.stdout == "done\n"
    paths = folded("job.heddle")
    assert seconds_under(paths, "step") > 0.3 * seconds
    for path in paths:
        names = [name.rpartition(".")[2] for name in path]
        for i, name in enumerate(names):
            if "step" in names[:i + 1] or name in ("work", "reload"):
                if name in CALLERS:
                    assert names[i - 1] in CALLERS[name].split(), path
                assert not name.startswith("made_") or names[i - 1] == "make", path
    made = [line for line in report("job.heddle", "--view", "lines")["lines"] if line["function"].startswith("made_")]
    assert made
    for line in made:
        number = int(line["function"].removeprefix("made_"))
        assert (line["file"], line["line"]) == (f"<made {number}>", number + 1)
    assert whole_share("job.heddle") >= 0.999


def findings_of(*command, status, options=()):
    return report(record(*command, status=status, options=options))["findings"]


def check_endings(python):
    script = program("ends.py")
    for way, words in ("raise", "BoxError: box too full"), ("open", "[Errno 2] No such file or directory: no such file"):
        crash, = findings_of(python, script, way, status=1)
        assert (crash["kind"], crash["cause"]) == ("crash", "exception") and words in crash["message"]
        assert lines_in(crash, script) == [line_of("ends.py", way), line_of("ends.py", "call")]
        Path("job.heddle").unlink()
    assert findings_of(python, script, "caught", status=3) == []
    Path("job.heddle").unlink()
    crash, = findings_of(python, script, "fault", extension(), status=139)
    assert crash["stack"][0]["line"] == line_of("native.c", "store")
    assert lines_in(crash, script) == [line_of("ends.py", "fault"), line_of("ends.py", "call")]


def check_stranded_rank(launcher, python, way):
    script = program("ends.py")
    crash, = findings_of(*launcher, python, script, way, "mpi", status=None, options=["--hang-after", "1s"])
    assert (crash["kind"], crash["ranks"]) == ("crash", "0")
    assert crash["cause"] == {"raise": "exception", "exit": "early-exit"}[way]
    assert lines_in(crash, script) == [line_of("ends.py", way), line_of("ends.py", "call with MPI")]
    wait = crash["related"][0]
    assert (wait["ranks"], wait["waits_for"], lines_in(wait, script)) == ("1", "0", [line_of("ends.py", "bcast")])


@contextmanager
def waiting_script(python):
    with subprocess.Popen(["timeout", "60", python, program("waits.py")], stdout=subprocess.PIPE, text=True) as job:
        try:
            yield int(job.stdout.readline())
        finally:
            Path("stop").touch()


def check_stacks_of(target):
    groups = json.loads(heddle("stacks", "--json", target).stdout)["groups"]
    assert sorted(lines_in(group, "waits.py") for group in groups) == [
        [line_of("waits.py", "nap")], [line_of("waits.py", "compute"), line_of("waits.py", "call")]]
    assert not any("PyEval" in frame["function"] for group in groups for frame in group["stack"])


def check_stacks(python):
    with waiting_script(python) as pid:
        check_stacks_of(pid)


def check_files(python):
    lines = lines_of(record(python, program("files.py")), "files.py", "--metric", "written")
    assert [lines[line_of("files.py", mark)]["bytes"] for mark in ("first", "second")] == [300, 600]


def advice_for(python, way):
    return report(record(python, program("slow.py"), way))["findings"]


def check_gil(python):
    lead = advice_for(python, "gil")[0]
    assert (lead["kind"], lead["cause"]) == ("contention", "gil")
    assert (lead["stack"][0]["function"], lead["stack"][0]["line"]) == ("kernel", line_of("slow.py", "loop"))


def check_loop(python):
    loop, = advice_for(python, "loop")
    assert (loop["kind"], loop["cause"]) == ("loop", "interpreted")
    assert (loop["stack"][0]["function"], loop["stack"][0]["line"]) == ("kernel", line_of("slow.py", "loop"))
