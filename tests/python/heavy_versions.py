"""Each interpreter whose frames heddle reads, from conda-forge, and some that it does not."""

import os
import re

import pytest

from python import scripts
from python.scripts import DEBIANS, program
from support.conda import conda_prefix
from support.conda_mpi import CondaMpi
from support.harness import ROOT, build, execute, folded, heddle, need, record, seconds_under

WITH_GIL = ["3.9", "3.10", "3.11", "3.12", "3.13", "3.14", "3.15"]
VERSIONS = [*WITH_GIL, "3.13t", "3.14t"]
# For a soak, set this to 60: with Debian's, that makes ten minutes.
CHURN_SECONDS = int(os.environ.get("TEST_CHURN_SECONDS", "3"))


def interpreter(version):
    extra = ["python-freethreading"] if version.endswith("t") else []
    return conda_prefix(f"cpython{version}", f"python={version.removesuffix('t')}", *extra) / "bin/python"


@pytest.fixture(params=VERSIONS)
def python(request):
    return interpreter(request.param)


def test_layout(python):
    headers = execute(python, "-c", "import sysconfig; print(sysconfig.get_path('include'))").stdout.strip()
    library = build("python/programs/layout.c", "-shared", "-fPIC", f"-I{headers}", f"-I{headers}/internal",
                    f"-I{ROOT / 'src'}", ROOT / "src/core/python/layout.c", name="liblayout.so",
                    env={"LAYOUTS": (ROOT / "src/core/python/layout.c").read_text()})
    assert execute(python, "-c", f"import ctypes; print(ctypes.CDLL('{library}').count_mistakes())").stdout == "0\n"


@pytest.mark.parametrize("check", [scripts.check_shares, scripts.check_endings, scripts.check_files,
                                   scripts.check_stacks, scripts.check_loop, scripts.check_freed_states],
                         ids=lambda check: check.__name__)
def test_scripts(python, check):
    check(python)


@pytest.mark.parametrize("version", [*VERSIONS, "Debian"])
def test_no_invented_frames(version):
    scripts.check_churn(DEBIANS if version == "Debian" else interpreter(version), CHURN_SECONDS)


@pytest.mark.timed
@pytest.mark.parametrize("version", WITH_GIL)
def test_gil(version):
    scripts.check_gil(interpreter(version))


@pytest.mark.parametrize("version", ["3.9", "3.10", "3.12", "3.13", "3.14"])
def test_a_rank_that_exits(version):
    mpi = CondaMpi("mpich", f"python{version}", f"python={version} mpi4py mpich")
    scripts.check_stranded_rank(mpi.launcher(2), mpi.prefix / "bin/python", "exit")


@pytest.mark.parametrize("threads", [0, 1])
def test_fork_warns_of_threads_as_it_does_bare(python, threads):
    script = (f"import os, threading, time\nfor _ in range({threads}): threading.Thread(target=time.sleep, args=(0.3,)).start()\n"
              "time.sleep(0.05)\nos.fork() or os._exit(0)\nos.wait()")
    bare, measured = execute(python, "-c", script), heddle("run", "-q", python, "-c", script)
    assert ("multi-threaded" in measured.stderr) == ("multi-threaded" in bare.stderr)


def test_embedded():
    flags = execute(need("/usr/bin/python3-config", "python3-dev"), "--includes", "--ldflags", "--embed").stdout.split()
    paths = folded(record(build("python/programs/embedder.c", *flags)))
    assert seconds_under(paths, "main", "run_script", "<module>", "inside") > 0.6 * sum(paths.values())


@pytest.mark.parametrize("kind", ["old", "debug", "PyPy"])
def test_others_get_native_stacks_and_one_notice(kind):
    python = interpreter("3.8") if kind == "old" else need(*{"debug": ("python3-dbg",) * 2, "PyPy": ("pypy3",) * 2}[kind])
    output = heddle("run", "-o", "job.heddle", python, "-c", "def spin():\n for i in range(3_000_000): str(i)\nspin()")
    assert len(re.findall(r"have\s+no\s+Python\s+functions", output.stderr)) == 1
    paths = folded("job.heddle")
    assert paths and not any(name in ("spin", "<module>") for path in paths for name in path)


def test_memory_follows_distinct_code():
    def peak_kb(count):
        script = (f"import resource\nfor _ in range({count}): exec('x = 1')\n"
                  "print(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss)")
        return int(heddle("run", "-q", "--force", "-o", "job.heddle", DEBIANS, "-c", script).stdout)
    assert peak_kb(1_000_000) - peak_kb(50_000) < 2000
