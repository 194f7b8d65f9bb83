"""Only rank 0 closes a file, which all must do together."""
import h5py
from mpi4py import MPI

file = h5py.File("out.h5", "w", driver="mpio", comm=MPI.COMM_WORLD)
file.create_dataset("x", (4,))
if MPI.COMM_WORLD.rank == 0:
    file.close()  # alone
MPI.COMM_WORLD.Barrier()  # barrier
