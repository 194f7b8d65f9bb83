"""MPICH 5, its standard-ABI library, Open MPI 5, MVAPICH and Intel MPI, from conda-forge.

They build and launch like the MPIs of harness.py. Their Fortran modules are for another gfortran,
so use only mpif.h.
"""

from dataclasses import dataclass

import pytest

from support.conda import conda_prefix
from support.harness import MPICH, OPEN_MPI, build, execute

COMPILERS = {"MPICH_CC": "gcc", "MPICH_CXX": "g++", "MPICH_FC": "gfortran",
             "OMPI_CC": "gcc", "OMPI_CXX": "g++", "OMPI_FC": "gfortran"}


@dataclass(frozen=True)
class CondaMpi:
    name: str
    folder: str
    package: str
    flags: tuple = ()
    wrapper_suffix: str = ""

    def __str__(self):
        return self.name

    @property
    def prefix(self):
        return conda_prefix(self.folder, *self.package.split())

    def build(self, source, *flags, wrapper="mpicc", **options):
        compiler = self.prefix / "bin" / (wrapper + self.wrapper_suffix)
        return build(source, *flags, f"-Wl,-rpath,{self.prefix / 'lib'}", cc=str(compiler),
                     env=COMPILERS, **options)

    def launcher(self, ranks):
        return [str(self.prefix / "bin" / "mpirun"), *self.flags, "-n", str(ranks)]


class IntelMpi(CondaMpi):
    """Its package has no headers, so programs are built with MPICH's."""

    def build(self, source, *flags, **options):
        headers = [word for word in execute("mpicc.mpich", "-show").stdout.split() if word.startswith("-I")]
        return build(source, *flags, *headers, str(self.prefix / "lib/libmpi.so"), f"-Wl,-rpath,{self.prefix / 'lib'}",
                     **options)

    def launcher(self, ranks):
        return ["env", f"I_MPI_ROOT={self.prefix}", f"FI_PROVIDER_PATH={self.prefix / 'lib'}", "I_MPI_PIN=0",
                str(self.prefix / "bin/mpiexec.hydra"), "-n", str(ranks)]


INTEL_MPI = IntelMpi("intel", "intel-mpi", "impi_rt=2021.17")
MVAPICH = CondaMpi("mvapich", "mvapich", "mvapich=4.1")
MPICH_5 = CondaMpi("mpich5", "mpich5", "mpich=5")
STANDARD_ABI = CondaMpi("standard-abi", "mpich5", "mpich=5", wrapper_suffix="_abi")
OPEN_MPI_5 = CondaMpi("openmpi5", "openmpi5", "openmpi=5",
                      (*OPEN_MPI.flags, "--mca", "pml", "ob1", "--mca", "btl", "self,sm"))

each_conda_mpi = pytest.mark.parametrize("mpi", [MPICH_5, OPEN_MPI_5], ids=str)
every_mpi = pytest.mark.parametrize("mpi", [MPICH, OPEN_MPI, MPICH_5, OPEN_MPI_5], ids=str)
