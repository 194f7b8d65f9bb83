#include "inject/cuda/cupti/library.h"

#include "core/format/cuda.h"

#include <dlfcn.h>
#include <link.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

/* That of CUDA 11.8. From CUDA 13 on, a version starts with the toolkit's major number. */
#define OLDEST_VERSION 18
#define MAJOR_OF(version) ((version) < 130000 ? 12 : (version) / 10000)

hd_cupti_functions hd_cupti;
_Atomic bool hd_cupti_is_closed;
const hd_cuda_sink *hd_sink;

bool hd_bridge_connect(void)
{
    __typeof__(heddle_cuda_sink) *find =
        (__typeof__(find))(uintptr_t)dlsym(RTLD_DEFAULT, "heddle_cuda_sink");
    dlerror();
    const hd_cuda_sink *sink = find ? find() : NULL;
    if (sink)
        hd_sink = sink;
    return sink != NULL;
}

__attribute__((format(printf, 1, 2))) static bool give_up(const char *format, ...)
{
    char text[1024];
    va_list values;
    va_start(values, format);
    vsnprintf(text, sizeof text, format, values);
    va_end(values);
    hd_sink->give_up(text);
    return false;
}

void hd_cupti_give_up(CUptiResult result)
{
    const char *name = NULL;
    hd_cupti.GetResultString(result, &name);
    if (result == CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED)
        give_up("another tool holds CUPTI.\nRun without Nsight, cuda-gdb or compute-sanitizer.");
    else if (result == CUPTI_ERROR_INSUFFICIENT_PRIVILEGES ||
             result == CUPTI_ERROR_VIRTUALIZED_DEVICE_INSUFFICIENT_PRIVILEGES)
        give_up("the driver denies this user permission to profile.\n"
                "Have its module loaded with NVreg_RestrictProfilingToAdminUsers=0.");
    else if (result == CUPTI_ERROR_NOT_INITIALIZED)
        give_up("CUPTI does not match the driver.\n"
                "Set " HD_VARIABLE_CUPTI " to the libcupti.so of a toolkit no newer than it.");
    else
        give_up("CUPTI failed with %s.\nCheck that its toolkit supports this GPU and driver.",
                name ? name : "an unknown error");
}

static int is_cupti(struct dl_phdr_info *module, __attribute__((unused)) size_t size,
                    __attribute__((unused)) void *unused)
{
    return strstr(module->dlpi_name, "/libcupti.so") != NULL;
}

/* The one that heddle was built with, or else the same version wherever the loader finds it. */
static void *open_default(void)
{
    void *library = dlopen(HD_CUPTI_FOLDER "/" HD_CUPTI_NAME, RTLD_NOW | RTLD_LOCAL);
    return library ? library : dlopen(HD_CUPTI_NAME, RTLD_NOW | RTLD_LOCAL);
}

static bool find_functions(void *library)
{
    bool has_all = true;
#define FIND(name)                                                                       \
    hd_cupti.name = (__typeof__(hd_cupti.name))(uintptr_t)dlsym(library, "cupti" #name); \
    has_all &= hd_cupti.name != NULL;
    HD_CUPTI_FUNCTIONS(FIND)
#undef FIND
    dlerror();
    return has_all;
}

bool hd_cupti_open(void)
{
    const char *chosen = getenv(HD_VARIABLE_CUPTI);
    bool is_chosen = chosen && *chosen;
    if (is_chosen && strcmp(chosen, "none") == 0)
        return give_up(HD_VARIABLE_CUPTI " is \"none\".");
    /* CUPTI serves one client, so the program's own use of it would fail. */
    if (!is_chosen && dl_iterate_phdr(is_cupti, NULL))
        return give_up("the program has loaded CUPTI itself, so heddle leaves it alone.\n"
                       "If it does not use it, set " HD_VARIABLE_CUPTI " to that library's path.");
    void *library = is_chosen ? dlopen(chosen, RTLD_NOW | RTLD_LOCAL) : open_default();
    if (!library)
        return give_up("%s.\nSet " HD_VARIABLE_CUPTI " to the path of libcupti.so.", dlerror());

    if (!find_functions(library) || hd_cupti.GetVersion(&hd_cupti.version) != CUPTI_SUCCESS ||
        hd_cupti.version < OLDEST_VERSION || MAJOR_OF(hd_cupti.version) > CUDA_VERSION / 1000)
        return give_up("heddle cannot read the records of this CUPTI, of version %u.\n"
                       "Set " HD_VARIABLE_CUPTI " to the libcupti.so of CUDA 11.8 to %d.",
                       hd_cupti.version, CUDA_VERSION / 1000);
    return hd_sink->claim() ||
           give_up("the program uses CUPTI itself.\nTurn its own profiler off.");
}
