#include "core/base/classifier.h"

#include "core/base/attributes.h"
#include "core/base/string_builder.h"

#include <string.h>

#define NAMES(...) ((const char *const[]){__VA_ARGS__, NULL})

/* A name that ends in a star is a prefix, and any other is a stem. Each binding and vendor of MPI
 * is listed, since a library like "libmpi_utils" is the user's. */
static const struct {
    hd_code_class code_class;
    const char *const *names;
} libraries[] = {
    {HD_CLASS_LIBC, NAMES("libc.*", "libc-2.*", "libpthread", "librt", "libdl", "libsystem_*")},
    {HD_CLASS_LIBCXX, NAMES("libstdc++", "libc++", "libc++abi", "libgcc_s")},
    {HD_CLASS_LOADER, NAMES("ld", "ld64")},
    {HD_CLASS_FORTRAN, NAMES("libgfortran", "libifcore")},
    {HD_CLASS_MPI,
     NAMES("libmpi", "libmpich*", "libmpifort*", "libmpicxx*", "libmpi_abi*", "libmpi_cxx*",
           "libmpi_mpifh*", "libmpi_usempi*", "libmpi_f77*", "libmpi_f90*", "libmpi_java*",
           "libmpi_cray*", "libmpi_gnu*", "libmpi_intel*", "libmpi_nvidia*", "libmpi_aocc*",
           "libmpi_amd*", "libmpi_gtl*", "libmpi_ibm*", "libmpi_ilp64*", "libmpi_mt",
           "libopen-pal*", "libopen-rte*", "libmca_*", "mca_*")},
    {HD_CLASS_MPI_SUPPORT,
     NAMES("libpmix*", "libprrte*", "libpsm2*", "libpsm3*", "libpsm_infinipath*", "libucs",
           "libucm", "libucp", "libuct", "libuct_*", "libfabric")},
    {HD_CLASS_THREADING,
     NAMES("libgomp", "libomp", "libiomp*", "libnvomp*", "libcraymp*", "libomptarget*",
           "libaccdev*", "libacchost*", "libtbb", "libtbb_debug", "libcilkrts", "libopencilk")},
    {HD_CLASS_THREADING_SUPPORT, NAMES("libtbbmalloc", "libhwloc")},
    {HD_CLASS_GPU_DRIVER, NAMES("libcuda", "libcupti")},
    {HD_CLASS_GPU_RUNTIME, NAMES("libcudart")},
    {HD_CLASS_GPU_LIBRARY,
     NAMES("libcublas*", "libcudnn*", "libcufft*", "libcurand*", "libcusolver*", "libcusparse*",
           "libcutensor*", "libnccl*", "libnvshmem*", "libc10_cuda*")},
    {HD_CLASS_INTERPRETER, NAMES("libpython2*", "libpython3*")},
    {HD_CLASS_HEDDLE, NAMES("libheddle")},
};

/* A sanitizer in the program intercepts strstr, and POSIX has no memmem. */
static bool contains(const char *text, const char *part)
{
    while (*text && (*text != *part || !hd_starts_with(text, part)))
        text++;
    return *text != '\0';
}

static bool starts_with_any(const char *text, const char *const *prefixes)
{
    while (*prefixes && !hd_starts_with(text, *prefixes))
        prefixes++;
    return *prefixes != NULL;
}

bool hd_library_is(const char *name, const char *stem)
{
    for (; *stem && *stem == *name; stem++)
        name++;
    return *stem ? *stem == '*' : *name == '.' || *name == '-';
}

bool hd_library_is_openblas(const char *name)
{
    return hd_library_is(name, "libopenblas*") || hd_library_is(name, "libscipy_openblas*");
}

bool hd_library_is_maths(const char *name)
{
    return hd_library_is(name, "libm") || hd_library_is(name, "libmvec") ||
           hd_library_is(name, "libimf") || hd_library_is(name, "libsvml");
}

bool hd_library_is_blas(const char *name)
{
    return hd_library_is_openblas(name) || hd_library_is(name, "libblas") ||
           hd_library_is(name, "liblapack");
}

/* 0 for a library that is not listed. */
static hd_code_class class_of_library(const char *name)
{
    for (size_t i = 0; i < HD_COUNT(libraries); i++) {
        for (const char *const *listed = libraries[i].names; *listed; listed++) {
            if (hd_library_is(name, *listed))
                return libraries[i].code_class;
        }
    }
    /* libfabric loads each of its providers from a file such as librxm-fi.so. */
    return contains(name, "-fi.so") ? HD_CLASS_MPI_SUPPORT : 0;
}

static bool is_python(const char *name)
{
    const char *version = hd_starts_with(name, "python") ? name + strlen("python") : NULL;
    return version && (!*version || (*version >= '0' && *version <= '9'));
}

/* Python's standard library, and installed packages. */
static bool is_installed_for_python(const char *path)
{
    return contains(path, "/site-packages/") || contains(path, "/dist-packages/") ||
           contains(path, "/lib/python3.") || contains(path, "/lib64/python3.");
}

hd_code_class hd_classify_module(const char *path)
{
    const char *name = hd_file_name(path);
    /* A program may have any name, such as "mca_test". */
    hd_code_class listed =
        contains(name, ".so") || contains(name, ".dylib") ? class_of_library(name) : 0;
    if (listed)
        return listed;
    if (strcmp(name, "[vdso]") == 0)
        return HD_CLASS_LIBC;
    if (strcmp(name, "dyld") == 0)
        return HD_CLASS_LOADER;
    if (is_python(name))
        return HD_CLASS_INTERPRETER;
    /* Users name their own folders and environments mpi4py too. */
    if (contains(path, "/mpi4py/MPI."))
        return HD_CLASS_MPI4PY;
    if (is_installed_for_python(path))
        return HD_CLASS_OTHER;
    return starts_with_any(path, NAMES("/usr/bin/", "/usr/sbin/", "/usr/lib", "/bin/", "/sbin/",
                                       "/lib/", "/lib64/"))
               ? HD_CLASS_OTHER
               : HD_CLASS_USER;
}

hd_code_class hd_classify_file(const char *path)
{
    if (!path)
        return HD_CLASS_OTHER;
    if (hd_starts_with(path, "<frozen ") || strcmp(path, "<shim>") == 0)
        return HD_CLASS_INTERPRETER;
    if (contains(path, "-packages/mpi4py/"))
        return HD_CLASS_MPI4PY;
    /* Code that a library makes at run time has a name in brackets, and nobody can edit it. */
    if (is_installed_for_python(path) ||
        (*path == '<' && !starts_with_any(path, NAMES("<stdin>", "<string>"))))
        return HD_CLASS_OTHER;
    size_t length = strlen(path);
    if (*path == '.' && length > strlen(".py") && strcmp(path + length - strlen(".py"), ".py") == 0)
        return HD_CLASS_USER;
    /* Else only the files of others' modules keep a leading dot: see hd_source_file_name. */
    return starts_with_any(path, NAMES("/usr/include/", "/usr/lib/", "/usr/lib64/",
                                       "/usr/src/debug/", "./", "../"))
               ? HD_CLASS_OTHER
               : HD_CLASS_USER;
}
