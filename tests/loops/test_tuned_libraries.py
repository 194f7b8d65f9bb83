"""Stacks are whole through libraries whose kernels are assembly."""

import platform
from pathlib import Path

import pytest

from loops.verdicts import loops_of
from support.harness import build, folded, heddle, report, seconds_under, unavailable

LIBRARIES = Path(f"/usr/lib/{platform.machine()}-linux-gnu")
long = pytest.mark.long


def needing(path, package):
    return path if path.exists() else pytest.skip(f"needs {path}, from {package}")


def run(*command, **env):
    """Returns the program's output, after checking that its stacks are whole. One in a thousand needs many samples."""
    said = heddle("run", "-q", "--rate", 10000, "-o", "job.heddle", *command, env=env).stdout
    samples = report("job.heddle")["samples"]
    assert samples["total"] > 3000 and samples["complete"] >= 0.999 * samples["total"]
    return said


@pytest.mark.parametrize("library, kernel, feature", [
    ("openblas", None, None), ("openblas", "Haswell", "avx2"), pytest.param("openblas", "Sandybridge", "avx", marks=long),
    pytest.param("openblas", "Nehalem", "sse4_2", marks=long), pytest.param("openblas", "Core2", "ssse3", marks=long),
    pytest.param("blis", None, None, marks=long)])
def test_blas(library, kernel, feature):
    if feature and f" {feature} " not in Path("/proc/cpuinfo").read_text():
        unavailable(f"a processor with {feature}")
    folder = LIBRARIES / f"{library}-pthread"
    package = {"openblas": "libopenblas0-pthread", "blis": "libblis4-pthread"}[library]
    program = build("loops/programs/products.c", str(needing(folder / "libblas.so.3", package)), f"-Wl,-rpath,{folder}")
    share = float(run(program, 1.5, OPENBLAS_NUM_THREADS="1", **({"OPENBLAS_CORETYPE": kernel} if kernel else {})))
    paths = folded("job.heddle", "--metric", "cpu")
    large, small = seconds_under(paths, "main", "large", "multiply"), seconds_under(paths, "main", "small", "multiply")
    assert large / (large + small) == pytest.approx(share, abs=0.03)
    assert large + small > 0.95 * sum(paths.values())
    assert loops_of("job.heddle")[0]["vector_share"] == 1


@long
@pytest.mark.parametrize("cipher", [None, "aes-128-gcm", "chacha20-poly1305"])
def test_fftw_and_openssl(cipher):
    needing(Path("/usr/include/fftw3.h"), "libfftw3-dev")
    needing(Path("/usr/include/openssl/evp.h"), "libssl-dev")
    run(build("loops/programs/transforms.c", "-lfftw3", "-lcrypto"), *filter(None, [cipher]))
    paths = folded("job.heddle", "--metric", "cpu")
    assert seconds_under(paths, "_start", "encipher" if cipher else "transform") > 0.9 * sum(paths.values())
