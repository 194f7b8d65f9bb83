"""Code that calls libc's allocator without passing heddle causes no finding, and no harm."""

import pytest

from heap.findings import faults
from support.harness import HEDDLE, build, heddle, report

SOURCE = "heap/programs/bypass.c"


def trade(*arguments):
    plug_in = build(SOURCE, "-DPLUG_IN", "-shared", "-fPIC", name="plug.so")
    # Only the program's own RUNPATH finds the plug-in, so dlopen must see its true caller.
    program = build(SOURCE, "-O0", f"-Wl,--enable-new-dtags,-rpath,{plug_in.parent}")
    result = heddle("run", "-q", "-o", "job.heddle", "--check", "mem,meminit", program, *arguments)
    data = report("job.heddle")
    assert (result.stdout, faults(data)) == ("freed moved a\n", [])
    return data


def test_a_deeply_bound_library_turns_the_checks_off():
    data = trade("plug.so", "deep", "plug_")
    assert data["checks"]["ran"] == [] and "plug.so is opened with RTLD_DEEPBIND" in str(data["notices"])


@pytest.mark.parametrize("arguments", [("plug.so", "plain", "plug_"), ("libc.so.6", "plain")],
                         ids=["plug-in", "dlsym"])
def test_other_libraries_stay_checked(arguments):
    assert trade(*arguments)["checks"]["ran"] == ["mem", "meminit"]


@pytest.mark.parametrize("separator", [":", " "])
def test_a_nested_run_drops_only_the_outer_runs_allocator(separator):
    inner = f'LD_PRELOAD="libm.so.6{separator}$LD_PRELOAD" "$0" run -q -o inner.heddle --check none printenv LD_PRELOAD'
    shown = heddle("run", "-q", "-o", "job.heddle", "--check", "mem", "sh", "-c", inner, HEDDLE).stdout
    assert f"libm.so.6{separator}" in shown and "libheddle-heap" not in shown
