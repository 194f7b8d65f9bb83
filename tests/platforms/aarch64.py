"""heddle and its test programs, built for aarch64."""

import shutil
from functools import cache

from platforms.other_builds import build_tree
from support.arm64_packages import arm64_root
from support.harness import ROOT, build, need

GCC = "aarch64-linux-gnu-gcc"
PROTECTED = "-mbranch-protection=standard"
PROCESSOR = "max,pauth-impdef=on"  # with signatures that are quick to emulate
TOOLCHAIN = f"-DCMAKE_TOOLCHAIN_FILE={ROOT}/cmake/toolchains/aarch64-linux.cmake"


@cache
def debian():
    """The libraries that heddle is built with, MPICH, and a kernel and a shell to run them on."""
    lists = sorted((ROOT / "tools" / "packages").glob("build*.txt"))
    libraries = {line for path in lists for line in path.read_text().splitlines()
                 if line.endswith("-dev") and not line.startswith("#")}
    return arm64_root("arm64", *sorted(libraries), "libstdc++-12-dev", "mpich", "libgomp1", "busybox",
                      "linux-image-cloud-arm64")


@cache
def protected_tree():
    """What runs inside a program: optimised, with signed return addresses."""
    need(GCC, "gcc-aarch64-linux-gnu")
    return build_tree("aarch64-protected", TOOLCHAIN, "-DHEDDLE_HOST=OFF",
                      f"-DCMAKE_C_FLAGS=-O2 {PROTECTED}", f"-DCMAKE_ASM_FLAGS={PROTECTED}")


def with_capstone():
    """Debian 12's is too old, and conda-forge has none for aarch64."""
    root = arm64_root("arm64-capstone", "libcapstone-dev", release="trixie")
    headers = root / "only-capstone"  # The other headers there are those of a newer libc.
    shutil.copytree(root / "usr/include/capstone", headers / "capstone", dirs_exist_ok=True)
    return [f"-DHEDDLE_DECODER_INCLUDE={headers}",
            f"-DHEDDLE_DECODER_LIBRARY={root}/usr/lib/aarch64-linux-gnu/libcapstone.a"]


@cache
def plain_tree():
    """All of heddle, without optimisation so as to build quickly."""
    need(GCC, "gcc-aarch64-linux-gnu")
    return build_tree("aarch64-plain", TOOLCHAIN, f"-DCMAKE_SYSROOT={debian()}", *with_capstone())


def cross(source, *flags, cc=GCC, **options):
    target = ["--target=aarch64-linux-gnu"] if cc == "clang" else []
    return build(source, *target, *flags, cc=cc, **options)


def cross_mpi(source, *flags, **options):
    """MPICH's header is the same for both processors, so the machine's own serves."""
    libraries = debian() / "usr" / "lib" / "aarch64-linux-gnu"
    return cross(source, "-I/usr/include/x86_64-linux-gnu/mpich", *flags,
                 libraries / "libmpichfort.so.12", libraries / "libmpich.so.12",
                 "-Wl,--allow-shlib-undefined", **options)
