"""tools/check_layers.py, on made-up trees and on heddle's own."""

from support.harness import ROOT, execute

CHECK = ROOT / "tools" / "check_layers.py"


def faults(root, includes, status=1):
    for name, headers in includes.items():
        path = root / "src" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("".join(f'#include "{header}"\n' for header in headers))
    return execute(CHECK, root, status=status).stderr.splitlines()


def test_a_folder_may_not_include_a_later_one(tmp_path):
    includes = {"inject/runtime/a.c": ["core/os/file.h", "host/util/error.h", "inject/sample/path.h"]}
    assert faults(tmp_path, includes) == ["src/inject/runtime/a.c may not include host/util/error.h",
                                          "src/inject/runtime/a.c may not include inject/sample/path.h"]


def test_each_circle_is_named_once(tmp_path):
    includes = {"core/os/linux/a.c": ["core/os/a.h", "core/os/b.h"], "core/os/b.h": ["core/os/c.h"],
                "core/os/c.c": ["core/os/a.h"], "lib/x.c": ["lib/y.h"], "lib/y.c": ["lib/x.h"]}
    assert [line.partition("in a circle: ")[2] for line in faults(tmp_path, includes)] == [
        "core/os/a > core/os/b > core/os/c > core/os/a", "lib/x > lib/y > lib/x"]


def test_two_systems_may_order_their_modules_differently(tmp_path):
    includes = {"core/os/linux/a.c": ["core/os/b.h"], "core/os/darwin/b.c": ["core/os/a.h"]}
    assert faults(tmp_path, includes, status=0) == []


def test_the_subfolders_of_attach_have_an_order(tmp_path):
    includes = {"host/attach/read/a.c": ["host/attach/remote/b.h"], "host/attach/find/c.c": ["host/attach/remote/b.h"]}
    assert faults(tmp_path, includes) == ["src/host/attach/read/a.c may not include host/attach/remote/b.h"]


def test_only_one_file_of_the_host_starts_processes(tmp_path):
    (tmp_path / "src/host/util").mkdir(parents=True)
    for name in "subprocess.c", "a.c":
        (tmp_path / "src/host/util" / name).write_text("fork(); hd_subprocess_fork(); g_spawn_sync(); /* a fork (one) */")
    assert faults(tmp_path, {}) == [f"src/host/util/a.c may not call {call}: use host/util/subprocess.h"
                                    for call in ("fork", "g_spawn_sync")]


def test_heddle_keeps_its_order():
    execute(CHECK)
