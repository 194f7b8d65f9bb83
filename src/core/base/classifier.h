/* Whose code a module or a source file is, going by its path. Signal-safe. */
#pragma once

#include <stdbool.h>

/* Each class is one bit, so that a question can name several. */
typedef enum {
    HD_CLASS_USER = 1 << 0,
    HD_CLASS_LIBC = 1 << 1,   /* with the vDSO */
    HD_CLASS_LIBCXX = 1 << 2, /* C++'s library, and the compiler's own */
    HD_CLASS_LOADER = 1 << 3,
    HD_CLASS_FORTRAN = 1 << 4,     /* a compiler's runtime library */
    HD_CLASS_MPI = 1 << 5,         /* with its components and compiled languages' bindings */
    HD_CLASS_MPI_SUPPORT = 1 << 6, /* what MPI uses for its network or its start */
    HD_CLASS_MPI4PY = 1 << 7,
    HD_CLASS_THREADING = 1 << 8,         /* a threading or offloading runtime */
    HD_CLASS_THREADING_SUPPORT = 1 << 9, /* what such a runtime uses for memory and topology */
    HD_CLASS_GPU_DRIVER = 1 << 10,
    HD_CLASS_GPU_RUNTIME = 1 << 11,
    HD_CLASS_GPU_LIBRARY = 1 << 12,
    HD_CLASS_INTERPRETER = 1 << 13,
    HD_CLASS_HEDDLE = 1 << 14,
    HD_CLASS_OTHER = 1 << 15, /* whatever else the system's packages install */

    HD_CLASSES_OF_MPI = HD_CLASS_MPI | HD_CLASS_MPI_SUPPORT,
    /* These act for whoever calls them, as strdup and std::string do. */
    HD_CLASSES_STANDARD = HD_CLASS_LIBC | HD_CLASS_LIBCXX,
} hd_code_class;

/* For an executable or a library. Inside the process, each hd_module holds this answer. */
hd_code_class hd_classify_module(const char *path);

/* For a source file. NULL, an unknown file, is HD_CLASS_OTHER. */
hd_code_class hd_classify_file(const char *path);

static inline bool hd_is_users_file(const char *path)
{
    return hd_classify_file(path) == HD_CLASS_USER;
}

/* For code that needs one library in particular. Is the file `name` the library `stem`, as
 * "libgomp.so.1" and "libgomp-a34b3233.so.1" are "libgomp"? */
bool hd_library_is(const char *name, const char *stem);

/* These take a file's name too. Python's wheels rename OpenBLAS. */
bool hd_library_is_openblas(const char *name);
bool hd_library_is_maths(const char *name); /* sin, exp and their like */
bool hd_library_is_blas(const char *name);  /* or LAPACK */
