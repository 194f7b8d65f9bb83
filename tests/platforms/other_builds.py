"""Builds of heddle for other platforms, kept below the build under test."""

import os
import re

from support.harness import BUILD, ROOT, execute, locked, need


def build_tree(name, *settings):
    """Configures and builds; a later call only brings the tree up to date."""
    tree = BUILD / "tests" / "platforms" / name
    cmake = need("cmake", "cmake")
    with locked(tree / "lock"):
        execute(cmake, "-S", ROOT, "-B", tree, "-DHEDDLE_TESTS=OFF", "-DCMAKE_BUILD_TYPE=None",
                *settings, timeout=300)
        execute(cmake, "--build", tree, "--parallel", os.cpu_count(), timeout=800,
                env={"MAKEFLAGS": ""})
    return tree


def needed_by(binary):
    listing = execute(need("readelf", "binutils"), "--dynamic", binary).stdout
    return set(re.findall(r"\(NEEDED\).*\[(.*)\]", listing))


def preloaded_libraries(tree):
    libraries = sorted((tree / "lib" / "heddle").glob("libheddle-*.so"))
    assert tree / "lib" / "heddle" / "libheddle-preload.so" in libraries
    return libraries
