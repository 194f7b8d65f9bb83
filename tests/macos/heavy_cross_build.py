"""The whole build for macOS, compiled and linked by zig. Nothing that it makes is run.

No package here has macOS builds of GLib and the other libraries. The host side is compiled with
the Linux headers of those, and linked with their names, and theirs alone, left open.
"""

import os
import re
import shlex
from pathlib import Path

import pytest

from macos.mach_o import PROCESSORS, llvm, zig
from support.conda import conda_prefix
from support.harness import BUILD, ROOT, execute

LIBRARIES = ["glib-2.0", "sqlite3", "libzstd", "jansson", "ncursesw", "libprotobuf-c", "zlib"]
HEADERS = ["sqlite3.h", "zstd.h", "zstd_errors.h", "jansson.h", "jansson_config.h", "curses.h",
           "ncurses.h", "ncurses_dll.h", "unctrl.h", "protobuf-c"]
INSIDE = ["lib/heddle/libheddle-preload.dylib", "lib/libheddle.dylib"]


def write(path, text):
    """Leaves an equal file alone, so that a later run builds only what changed."""
    if not path.exists() or path.read_text() != text:
        path.write_text(text)
        path.chmod(0o755)
    return path


def zig_script(folder, words):
    """zig cannot link a bundle, and would take minutes to build a libc++ of its own."""
    return write(folder / f"zig-{words.split()[0]}",
                 '#!/bin/bash\nset -- "${@/#-bundle/-dynamiclib}"\n'
                 f'exec {shlex.quote(str(zig()))} {words} "${{@/#-lc++/-lm}}"\n')


def describe_libraries(folder):
    """pkg-config files that give the headers and no library."""
    headers = folder / "include"
    headers.mkdir(exist_ok=True)
    for name in HEADERS:
        if not (headers / name).is_symlink():
            (headers / name).symlink_to(Path("/usr/include") / name)
    # GLib's own choice of a type of 64 bits is that of the system's <stdint.h>.
    settings = Path(execute("pkg-config", "--variable=libdir", "glib-2.0").stdout.strip())
    text = (settings / "glib-2.0/include/glibconfig.h").read_text()
    text = re.sub(r"long (gu?int64;)", r"long long \1", text)
    write(headers / "glibconfig.h", re.sub(r'(G_GU?INT64_(FORMAT|MODIFIER) ")l', r"\1ll", text))
    for name in LIBRARIES:
        own = re.findall(r"-I(\S*glib\S*)", execute("pkg-config", "--cflags", name).stdout)
        flags = " ".join(f"-I{path}" for path in [headers, *own])
        write(folder / f"{name}.pc", f"Name: {name}\nDescription: headers\nVersion: 99\n"
                                     f"Cflags: {flags}\nLibs: -Wl,-undefined,dynamic_lookup\n")


@pytest.fixture(scope="module", params=PROCESSORS)
def built(request):
    processor = request.param
    folder = BUILD / "tests" / f"macos-{processor}"
    tools = folder / "tools"
    tools.mkdir(parents=True, exist_ok=True)
    describe_libraries(tools)
    commands = {"C_COMPILER": f"cc -target {PROCESSORS[processor]}-macos.12.0", "AR": "ar",
                "RANLIB": "ranlib"}
    scripts = [f"-DCMAKE_{name}={zig_script(tools, words)}" for name, words in commands.items()]
    execute("cmake", "-S", ROOT, "-B", folder, *scripts, "-DCMAKE_SYSTEM_NAME=Darwin",
            f"-DCMAKE_SYSTEM_PROCESSOR={processor}", "-DCMAKE_INSTALL_NAME_TOOL=/bin/false",
            "-DCMAKE_BUILD_TYPE=None", "-DCMAKE_C_FLAGS=-O0 -g0 -fno-sanitize=all",
            "-DHEDDLE_STRICT=ON", "-DHEDDLE_TESTS=OFF", "-DHEDDLE_CCACHE=OFF",
            env={"PKG_CONFIG_LIBDIR": str(tools), "PKG_CONFIG_PATH": ""}, timeout=300)
    result = execute("cmake", "--build", folder, "--parallel", os.cpu_count(), "--", "-k",
                     timeout=800, status=None)
    assert result.returncode == 0, "\n".join(
        ["Make it portable, or leave it out in cmake/features/macos.cmake:",
         *(line for line in result.stderr.splitlines() if re.search("error|Error", line))])
    return folder


def symbols(path, *flags):
    return execute(llvm("nm"), "-m", *flags, path).stdout.splitlines()


@pytest.mark.parametrize("library", INSIDE)
def test_libraries_inside_the_program_need_only_libsystem(built, library):
    listing = execute(llvm("objdump"), "--macho", "--dylibs-used", built / library).stdout
    assert re.findall(r"\t(\S+) \(", listing)[1:] == ["/usr/lib/libSystem.B.dylib"]
    needed = symbols(built / library, "--undefined-only")
    assert len(needed) > 20 and all("(from libSystem)" in line for line in needed)
    assert not [line for line in needed if re.search(r" _(m|c|re)alloc ", line)]


def test_the_preloaded_library_interposes_and_takes_no_name_of_libc(built):
    listing = execute(llvm("objdump"), "--macho", "--bind", built / INSIDE[0]).stdout
    assert set(re.findall(r"__interpose .* _(\w+)$", listing, re.MULTILINE)) == {
        "pthread_create", "fork", "execve", "_exit", "dlclose", "sigaction", "signal", "kill", "killpg",
        "sigaltstack"}
    exported = {line.split()[-1] for line in symbols(built / INSIDE[0], "--defined-only", "-g")}
    assert "_heddle_request" in exported
    assert all(re.match(r"_heddle_|_hd_wrapper_of_|_*(mh_|dso_)", name) for name in exported)


def test_the_program_leaves_open_only_the_names_of_its_libraries(built):
    offered = {"__cxa_demangle"}
    for name in LIBRARIES:
        for library in re.findall(r"-l(\S+)", execute("pkg-config", "--libs", name).stdout):
            for path in Path("/usr/lib").glob(f"*-linux-gnu/lib{library}.so.*"):
                offered.update(execute("nm", "-D", "--defined-only", "-j", "--without-symbol-versions",
                                       path).stdout.split())
    left_open = {re.search(r"external _(\S+)", line)[1]
                 for line in symbols(built / "bin" / "heddle", "--undefined-only")
                 if "(from libSystem)" not in line}
    assert "sqlite3_step" in left_open and left_open - offered == set()


def test_every_record_has_one_size_on_all_platforms():
    """But for a process's exit record, which the merge reads in each of its sizes."""
    headers = sorted((ROOT / "src/core/format").glob("*.h"))
    records = [name for path in headers
               for name in re.findall(r"^} (hd_\w+_(?:record|header));", path.read_text(), re.MULTILINE)]
    sizes = ", ".join(f"sizeof({name})" for name in records if name != "hd_exit_record")
    Path("sizes.c").write_text(
        "#include <stddef.h>\n" + "".join(f'#include "{path}"\n' for path in headers) +
        f"long sizes[] = {{{sizes}, offsetof(hd_exit_record, lifeline), sizeof(pthread_mutex_t)}};\n")
    found = {}
    for target in "x86_64-linux-gnu", "aarch64-linux-gnu", "x86_64-macos", "aarch64-macos":
        execute(zig(), "cc", "-target", target, "-D_GNU_SOURCE", "-S", "-emit-llvm", "sizes.c", "-o", "sizes.ll",
                f"-I{ROOT / 'src'}", f"-I{ROOT / 'include'}", f"-I{BUILD / 'generated'}")
        found[target] = re.findall(r"i64 (\d+)", re.search(r"@sizes = .*", Path("sizes.ll").read_text())[0])
    assert len(records) > 10 and len({tuple(own[:-1]) for own in found.values()}) == 1
    assert [own[-1] for own in found.values()] == ["40", "48", "64", "64"]


def test_the_hosted_job_is_valid():
    actionlint = conda_prefix("actionlint", "actionlint") / "bin" / "actionlint"
    execute(actionlint, "-shellcheck=", "-pyflakes=", ROOT / ".github/workflows/macos.yml")
