# mypy: ignore-errors
from pathlib import Path

from spack.package import *

AGENTS = ("gomp", "ompt", "tbb", "cilk", "openblas", "pthread")


class Heddle(CMakePackage):
    """heddle tells you why a parallel program is slow, stuck or dead: one command, no rebuild.
    It needs no MPI to build, and one build serves MPICH, Open MPI and the standard ABI."""

    # The repository that holds this recipe. A site that copies the recipe names its own clone.
    git = Path(__file__).resolve().parents[4].as_uri()

    license("BSD-3-Clause")

    version("main", branch="main")

    variant("mpi", default=True, description="Count and check MPI calls")
    variant("fortran", default=True, when="+mpi", description="MPI's Fortran entry points")
    variant("mpi_io", default=True, when="+mpi", description="MPI's file functions")
    variant("pmix", default=False, description="Find Open MPI 5's ranks on other hosts")
    variant("loops", default=False, description="Decode hot loops")
    variant("pfm", default=True, description="The processors' own names of counters")
    variant("cuda", default=False, description="The CUDA agent")
    variant("heap", default=True, description="The checks mem and meminit")
    variant("mutex", default=True, when="+agent_pthread", description="The check mutex")
    for agent in AGENTS:
        variant(f"agent_{agent}", default=True, description=f"The {agent} agent")

    depends_on("c", type="build")
    depends_on("cxx", type="build")  # for libstdc++, which has the demangler
    depends_on("cmake@3.20:", type="build")
    depends_on("pkgconfig", type="build")
    depends_on("python@3.9:", type="build")
    depends_on("elfutils@0.188:")
    depends_on("glib@2.68:")
    depends_on("jansson@2.13:")
    depends_on("libdeflate")
    depends_on("libedit")
    depends_on("ncurses")
    depends_on("protobuf-c", type=("build", "link"))  # its compiler runs when CMake does
    depends_on("protobuf", type="build")
    depends_on("sqlite@3.33:")
    depends_on("zlib-api")
    depends_on("zstd")
    depends_on("pmix@4:", when="+pmix")
    depends_on("zydis@4", when="+loops target=x86_64:")
    depends_on("capstone@5", when="+loops target=aarch64:")
    depends_on("libpfm4", when="+pfm")
    depends_on("cuda@12.4:", when="+cuda")

    def cmake_args(self):
        switches = ["mpi", "fortran", "mpi_io", "pmix", "loops", "pfm", "cuda", "heap", "mutex",
                    *(f"agent_{agent}" for agent in AGENTS)]
        return [
            self.define("HEDDLE_TESTS", False),
            self.define("HEDDLE_CCACHE", False),
            self.define("HEDDLE_FIT", False),
            *(self.define(f"HEDDLE_{name.upper()}", self.spec.satisfies(f"+{name}"))
              for name in switches),
        ]
