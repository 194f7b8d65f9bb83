#include "core/base/classifier.h"

#include <string.h>

bool hd_library_is(const char *name, const char *stem)
{
    size_t length = strlen(stem);
    return strncmp(name, stem, length) == 0 && (name[length] == '.' || name[length] == '-');
}

static bool starts_with_any(const char *name, const char *const *prefixes)
{
    while (*prefixes && strncmp(name, *prefixes, strlen(*prefixes)) != 0)
        prefixes++;
    return *prefixes != NULL;
}

/* Each binding and vendor is named, since a library like "libmpi_utils" is the user's. */
bool hd_library_is_mpi(const char *name)
{
    static const char *const prefixes[] = {
        "libmpich",     "libmpifort",    "libmpicxx",    "libmpi_abi",    "libmpi_cxx",
        "libmpi_mpifh", "libmpi_usempi", "libmpi_f77",   "libmpi_f90",    "libmpi_java",
        "libmpi_cray",  "libmpi_gnu",    "libmpi_intel", "libmpi_nvidia", "libmpi_aocc",
        "libmpi_amd",   "libmpi_gtl",    "libmpi_ibm",   "libmpi_ilp64",  "libmpi_mt.",
        "libopen-pal",  "libopen-rte",   "libmca_",      "mca_",          NULL};
    return hd_library_is(name, "libmpi") || starts_with_any(name, prefixes);
}

bool hd_library_serves_mpi(const char *name)
{
    static const char *const prefixes[] = {"libpmix",           "libprrte", "libpsm2", "libpsm3",
                                           "libpsm_infinipath", "libuct_",  NULL};
    return hd_library_is_mpi(name) || starts_with_any(name, prefixes) ||
           hd_library_is(name, "libucs") || hd_library_is(name, "libucp") ||
           hd_library_is(name, "libuct") || hd_library_is(name, "libfabric");
}
