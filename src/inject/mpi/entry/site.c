#include "inject/mpi/entry/site.h"

#include "core/unwind/modules.h"
#include "inject/interpose/linux/definitions.h"
#include "inject/mpi/entry/tool.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

static bool find_adapter(const char *name, char path[PATH_MAX])
{
    if (hd_site_adapter_in(getenv(HD_VARIABLE_ADAPTER_PATH), name, path, PATH_MAX))
        return true;
    const hd_module *own = hd_module_find((uintptr_t)find_adapter);
    if (!own)
        return false;
    char folder[PATH_MAX];
    snprintf(folder, sizeof folder, "%.*s" HD_SITE_FOLDER,
             (int)(hd_file_name(own->path) - own->path), own->path);
    return hd_site_adapter_in(folder, name, path, PATH_MAX);
}

hd_site_query *hd_mpi_site_adapter(void *scope)
{
    char name[HD_SITE_NAME_SIZE], path[PATH_MAX];
    if (!hd_site_adapter_name(hd_definition_in, scope, name) || !find_adapter(name, path))
        return NULL;
    void *adapter = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    void *query = adapter ? dlsym(adapter, HD_SITE_QUERY) : NULL;
    if (!query)
        hd_mpi_notice("cannot use this MPI's adapter: %s. Run `heddle adapt` again.", dlerror());
    return (hd_site_query *)(uintptr_t)query;
}
