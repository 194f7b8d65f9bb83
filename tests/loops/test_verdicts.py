"""The vector verdict on thirty kernels, against each compiler's own report."""

import pytest

from loops.verdicts import assert_verdicts_agree, compile_kernels
from support.harness import record

LEVELS = [("-O2",), pytest.param(("-O3",), marks=pytest.mark.long),
          pytest.param(("-O3", "-march=native", "-ffast-math"), marks=pytest.mark.long)]


@pytest.mark.parametrize("flags", LEVELS, ids=" ".join)
@pytest.mark.parametrize("compiler", ["gcc", "clang", "gfortran"])
def test_verdicts(tmp_path, compiler, flags):
    is_fortran = compiler == "gfortran"
    source = f"loops/programs/kernels.{'f90' if is_fortran else 'c'}"
    vectorised = compile_kernels(source, compiler, [*flags, *["-fno-inline"] * is_fortran], tmp_path / "kernels")
    loops = assert_verdicts_agree(record("./kernels", 0.025, options=["--rate", 2000]), source, vectorised)
    assert loops["triad"]["vector_share"] == ("triad" in vectorised)
    assert loops["divide"]["instructions"]["division"] and not loops["add"]["instructions"]["division"]
    assert loops["calls"]["instructions"]["calls"] and loops["filter"]["recurrence"] and not loops["axpy"]["recurrence"]
    assert not any(loop["unoptimised"] or loop["stride_bytes"] or loop["denormals"] for loop in loops.values())
