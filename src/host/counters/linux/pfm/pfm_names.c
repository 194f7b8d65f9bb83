#include "host/counters/linux/pfm_names.h"

#include <dlfcn.h>
#include <perfmon/pfmlib_perf_event.h>

static struct {
    __typeof__(pfm_initialize) *initialize;
    __typeof__(pfm_get_os_event_encoding) *get_os_event_encoding;
    __typeof__(pfm_get_pmu_info) *get_pmu_info;
    __typeof__(pfm_get_event_info) *get_event_info;
    __typeof__(pfm_get_event_next) *get_event_next;
} library;

#define LOAD(handle, name) (*(void **)&library.name = dlsym(handle, "pfm_" #name))

static void *load(G_GNUC_UNUSED void *unused)
{
    void *handle = dlopen("libpfm.so.4", RTLD_LAZY);
    return handle && LOAD(handle, initialize) && LOAD(handle, get_os_event_encoding) &&
                   LOAD(handle, get_pmu_info) && LOAD(handle, get_event_info) &&
                   LOAD(handle, get_event_next) && library.initialize() == PFM_SUCCESS
               ? handle
               : NULL;
}

bool hd_pfm_is_loaded(void)
{
    static GOnce once = G_ONCE_INIT;
    return g_once(&once, load, NULL) != NULL;
}

bool hd_pfm_name_find(const char *name, hd_perf_event *event)
{
    struct perf_event_attr found = {.size = sizeof found};
    pfm_perf_encode_arg_t request = {.attr = &found, .size = sizeof request};
    if (!hd_pfm_is_loaded() ||
        library.get_os_event_encoding(name, PFM_PLM3, PFM_OS_PERF_EVENT, &request) != PFM_SUCCESS)
        return false;
    *event = (hd_perf_event){.type = found.type,
                             .config = {found.config, found.config1, found.config2},
                             .in_user_code = !found.exclude_user,
                             .in_kernel = !found.exclude_kernel};
    return true;
}

void hd_pfm_add_names(GPtrArray *names)
{
    for (pfm_pmu_t pmu = PFM_PMU_NONE; pmu < PFM_PMU_MAX && hd_pfm_is_loaded(); pmu++) {
        pfm_pmu_info_t about = {.size = sizeof about};
        if (library.get_pmu_info(pmu, &about) != PFM_SUCCESS || !about.is_present ||
            about.type != PFM_PMU_TYPE_CORE)
            continue;
        for (int index = about.first_event; index >= 0; index = library.get_event_next(index)) {
            pfm_event_info_t event = {.size = sizeof event};
            if (library.get_event_info(index, PFM_OS_NONE, &event) == PFM_SUCCESS)
                g_ptr_array_add(names, g_ascii_strdown(event.name, -1));
        }
    }
}
