"""Files that are used in small requests, synced or opened for each record, written by one rank, as text, or in bulk."""

from casebook import PROGRAMS, Case, Job, built
from measure import Command


def pair(name: str, cause: str, place: str, command: Command) -> Case:
    return Case(name, "io", cause, place, Job(command), Job([*command, "cured"]), promises_saving=cause != "volume")


def alone(name: str, cause: str, way: str) -> Case:
    return pair(name, cause, way, [built("gcc", PROGRAMS / "writers.c", "-lm"), way])


def ranks(name: str, cause: str, way: str) -> Case:
    program = built("mpicc.mpich", PROGRAMS / "writers.c", "-DWITH_MPI", "-lm")
    return pair(name, cause, way, ["mpirun.mpich", "-n", "2", program, way])


def cases() -> list[Case]:
    return [
        alone("8 bytes in each write", "small-requests", "write_values"),
        ranks("8 bytes in each MPI_File_write_at", "small-requests", "write_interleaved"),
        ranks("8 bytes in each MPI_File_write_at_all", "small-requests", "write_together"),
        alone("fsync for each record", "sync", "sync_records"),
        alone("fflush for each record", "sync", "flush_records"),
        pair("std::endl for each line", "sync", "main", [built("g++", PROGRAMS / "log_lines.cpp")]),
        alone("fopen for each record", "metadata", "append_records"),
        alone("polling with stat", "metadata", "poll_for_stop"),
        ranks("rank 0 prints for all", "one-writer", "print_for_all"),
        ranks("rank 0 parses for all", "one-writer", "parse_for_all"),
        alone("fprintf of numbers", "formatting", "print_values"),
        pair("formatted Fortran", "formatting", "write_table", [built("gfortran", PROGRAMS / "table.f90")]),
        alone("saving too much", "volume", "save_everything"),
        alone("loading too much", "volume", "load_everything"),
    ]
