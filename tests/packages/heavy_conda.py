"""Builds with conda-forge's tools: the recipe, and the oldest libraries under the newest clang and CMake."""

import os
import shutil
from pathlib import Path

from packages.systems import ENDINGS, check_endings, clone
from support.conda import conda_prefix
from support.harness import MPICH, ROOT, execute, need


def check(prefix):
    shutil.copy(MPICH.build(ENDINGS), "endings")
    env = {"PATH": f"{prefix}/bin:{os.environ['PATH']}"}
    check_endings(lambda script, **options: execute("sh", "-ec", script, env=env, **options), " ".join(MPICH.launcher(2)))


def test_the_recipe_builds_a_package_that_installs():
    builder = conda_prefix("rattler-build", "rattler-build") / "bin"
    channel, prefix = Path("channel").resolve(), Path("installed").resolve()
    execute(builder / "rattler-build", "build", "--recipe", clone(Path("source")) / "packaging/conda",
            "--channel", "conda-forge", "--output-dir", channel, "--package-format", "conda:1", timeout=2400,
            env={"PATH": f"{builder}:{os.environ['PATH']}", "MAKEFLAGS": ""})
    execute(need("micromamba", "conda-forge"), "create", "-y", "-p", prefix, "--override-channels",
            "-c", channel.as_uri(), "-c", "conda-forge", "heddle", timeout=600)
    shutil.rmtree(channel)
    check(prefix)
    shutil.rmtree(prefix)


def test_glibc_2_28_and_glib_2_68_with_the_newest_clang():
    """These are RHEL 8's glibc and RHEL 9's GLib. No protobuf-c can share an environment with that GLib."""
    old = conda_prefix("oldest-libraries", "glib=2.68", "elfutils=0.188", "jansson=2.14", "libdeflate", "libedit",
                       "libsqlite", "ncurses", "xz", "zlib", "zstd")
    tools = conda_prefix("newest-tools", "clang=23", "cmake=4", "pkg-config", "protobuf-c", "sysroot_linux-64=2.28",
                         "libstdcxx-devel_linux-64")
    env = {"PATH": f"{tools}/bin:{os.environ['PATH']}", "PKG_CONFIG_LIBDIR": f"{old}/lib/pkgconfig:{tools}/lib/pkgconfig",
           "MAKEFLAGS": ""}
    execute("cmake", "-S", ROOT, "-B", "tree", "-DCMAKE_C_COMPILER=clang", "-DCMAKE_BUILD_TYPE=None", "-DHEDDLE_STRICT=ON",
            "-DCMAKE_FIND_USE_CMAKE_SYSTEM_PATH=OFF", *(f"-DHEDDLE_{name}=OFF" for name in ("TESTS", "CUDA", "FIT")),
            env=env, timeout=300)
    execute("cmake", "--build", "tree", "--parallel", os.cpu_count(), env=env, timeout=2400)
    loaded = execute("ldd", "tree/bin/heddle").stdout
    assert f"{old}/lib/libglib-2.0.so.0" in loaded and f"{old}/lib/libdw.so.1" in loaded
    assert "GLIBC_2.34" not in execute("objdump", "-p", "tree/bin/heddle").stdout
    check(Path("tree").resolve())
