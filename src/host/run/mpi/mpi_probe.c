#include "host/run/mpi/mpi_probe.h"

#include "host/mpi/mpi_calls.h"
#include "host/util/installation.h"

#include <dlfcn.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define PROBE_SECONDS 10

static void *find_symbol(const char *name, void *library)
{
    return dlsym(library, name);
}

static bool examine(const char *path, hd_probed_mpi *found)
{
    void *library = dlopen(path, RTLD_LAZY);
    void *init = library ? dlsym(library, "PMPI_Init") : NULL;
    Dl_info holder;
    if (!init || !dladdr(init, &holder))
        return false;
    found->is_itself = strcmp(holder.dli_fname, path) == 0;
    found->identity = hd_mpi_identify(find_symbol, library);
    found->has_version = hd_site_adapter_name(find_symbol, library, found->site_adapter);
    return true;
}

/* In a child, as loading an MPI runs its constructors. */
bool hd_mpi_probe_library(const char *path, hd_probed_mpi *found)
{
    int ends[2];
    if (pipe(ends) != 0)
        return false;
    *found = (hd_probed_mpi){0};
    pid_t child = fork();
    if (child == 0) {
        alarm(PROBE_SECONDS);
        _exit(!examine(path, found) || write(ends[1], found, sizeof *found) != sizeof *found);
    }
    close(ends[1]);
    bool answered = read(ends[0], found, sizeof *found) == sizeof *found;
    close(ends[0]);
    if (child > 0)
        waitpid(child, NULL, 0);
    return answered;
}

static bool identify(const char *path, heddle_mpi_identity *mpi)
{
    hd_probed_mpi found;
    if (!hd_mpi_probe_library(path, &found) || !found.is_itself)
        return false;
    *mpi = found.identity;
    g_autofree char *own = hd_own_library(HD_SITE_FOLDER),
                    *folders = g_strjoin(":", own, g_getenv(HD_VARIABLE_ADAPTER_PATH), NULL);
    char adapter[PATH_MAX];
    if (mpi->abi == HEDDLE_MPI_ABI_UNKNOWN &&
        hd_site_adapter_in(folders, found.site_adapter, adapter, sizeof adapter))
        mpi->abi = HEDDLE_MPI_ABI_SITE;
    return true;
}

char *hd_mpi_probe(const char *program, heddle_mpi_identity *mpi)
{
    g_autofree char *path = g_canonicalize_filename(program, NULL), *listing = NULL;
    char ldd[] = "ldd";
    if (!g_spawn_sync(NULL, (char *[]){ldd, path, NULL}, NULL,
                      G_SPAWN_SEARCH_PATH | G_SPAWN_STDERR_TO_DEV_NULL, NULL, NULL, &listing, NULL,
                      NULL, NULL))
        return NULL;
    g_autoptr(GRegex) line =
        g_regex_new("^\\s*\\S*mpi\\S* => (/.*) \\(0x", G_REGEX_MULTILINE | G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    for (g_regex_match(line, listing, 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL)) {
        g_autofree char *library = g_match_info_fetch(match, 1);
        if (identify(library, mpi))
            return g_steal_pointer(&library);
    }
    return NULL;
}

char *hd_mpi_title(const heddle_mpi_identity *mpi)
{
    g_auto(hd_mpi_names) names = hd_mpi_names_of(mpi);
    return g_strdup_printf("%s %s", names.implementation, names.version);
}
