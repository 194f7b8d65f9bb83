"""Ends in the way that its first argument names. With MPI, only rank 0 does."""
import ctypes, sys


class BoxError(ValueError):
    pass


def place(way):
    if way == "raise":
        raise BoxError("box too full")  # raise
    if way == "open":
        open("no such file")  # open
    if way == "exit":
        sys.exit(3)  # exit
    if way == "fault":
        ctypes.CDLL(sys.argv[-1]).store(None)  # fault
    if way == "caught":
        try:
            raise BoxError("caught")
        except BoxError:
            import traceback
            traceback.print_exc()
        sys.exit(3)


if "mpi" in sys.argv:
    from mpi4py import MPI
    if MPI.COMM_WORLD.rank == 0:
        place(sys.argv[1])  # call with MPI
    MPI.COMM_WORLD.bcast(None)  # bcast
    sys.exit(0)
place(sys.argv[1])  # call
