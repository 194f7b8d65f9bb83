/* Sorts a job's time in I/O by what would cure it, and by the place in the code. */
#pragma once

#include "host/io/io_profile.h"

/* The interface through which the user's code asks for I/O, which decides the words of a cure. */
typedef enum {
    HD_IO_BY_POSIX,
    HD_IO_BY_STDIO,
    HD_IO_BY_STREAM,
    HD_IO_BY_FORTRAN,
    HD_IO_BY_PYTHON,
    HD_IO_BY_MPI,
    HD_IO_BY_HDF5, /* and NetCDF */
    HD_IO_INTERFACES
} hd_io_interface;

/* The time of one cause in one function of the user's. */
typedef struct {
    hd_cause cause;
    const hd_io_site *site; /* the costliest */
    hd_io_interface interface;
    guint families;     /* how many it concerns, with that of `site` */
    GArray *paths;      /* hd_id: those of all its sites */
    hd_rank_set *ranks; /* that spent any of the time */
    hd_io_sums sums;    /* of its calls */
    uint64_t formatting_ns;
    uint64_t file_count, file_bytes; /* of its families, whoever moved the bytes */
    double wall_ns;   /* how long it held up the threads that did it, each on average */
    double delay_ns;  /* the most of that which can have held up the job */
    double saving_ns; /* 0 where it cannot be estimated */
} hd_io_loss;

/* An hd_io_loss for each cause and place, the longest first. It points into the profile.
 * `runtime_ns` and `ranks` are the step's. Time that has no known cure is left out. */
GArray *hd_io_diagnose(const hd_io_profile *profile, const hd_paths *paths, uint64_t runtime_ns,
                       int32_t ranks);
