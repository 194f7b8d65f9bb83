#include "host/run/mpi/mpi_probe.h"

#include "host/mpi/mpi_calls.h"
#include "host/util/installation.h"
#include "host/util/subprocess.h"

#include <dlfcn.h>
#include <string.h>

#define PROBE_SECONDS 10

static void *find_symbol(const char *name, void *library)
{
    return dlsym(library, name);
}

typedef struct {
    const char *path;
    bool is_mpi;
    hd_probed_mpi found;
} probe;

static void examine(void *data)
{
    probe *self = data;
    void *library = dlopen(self->path, RTLD_LAZY);
    void *init = library ? dlsym(library, "PMPI_Init") : NULL;
    Dl_info holder;
    self->is_mpi = init && dladdr(init, &holder);
    if (!self->is_mpi)
        return;
    self->found.is_itself = strcmp(holder.dli_fname, self->path) == 0;
    self->found.identity = hd_mpi_identify(find_symbol, library, holder.dli_fname);
    self->found.has_version = hd_site_adapter_name(find_symbol, library, self->found.site_adapter);
}

/* A child loads the library, since loading an MPI runs its constructors. */
bool hd_mpi_probe_library(const char *path, hd_probed_mpi *found)
{
    probe self = {.path = path};
    hd_subprocess_try(examine, &self, sizeof self, PROBE_SECONDS, NULL);
    *found = self.found;
    return self.is_mpi;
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
    g_autofree char *complaints = NULL;
    if (!hd_subprocess_run((char *[]){(char[]){"ldd"}, path, NULL}, &listing, &complaints, NULL,
                           NULL))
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
