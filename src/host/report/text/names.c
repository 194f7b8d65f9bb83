#include "host/report/text/names.h"

#include <string.h>

char *hd_place(const char *file, uint32_t line)
{
    if (!file || !*file)
        return g_strdup("");
    g_autofree char *name = g_path_get_basename(file);
    return line ? g_strdup_printf("%s:%u", name, line) : g_steal_pointer(&name);
}

char *hd_module_label(const char *module)
{
    char *name = hd_place(module, 0), *suffix = g_strrstr(name, ".so");
    if (suffix && !suffix[3 + strspn(suffix + 3, ".0123456789")])
        *suffix = '\0';
    return name;
}

char *hd_site_place(const hd_paths *paths, hd_id id)
{
    const hd_site *site = hd_paths_site(paths, id);
    const hd_function *function = hd_paths_function(paths, site->function);
    if (site->file)
        return hd_place(hd_paths_file(paths, site->file), site->line);
    return hd_module_label(function->kind == HD_FRAME_UNNAMED ? "" : function->module);
}

const char *hd_state_label(hd_state state)
{
    return (const char *[HD_STATE_COUNT]){"working", "scheduling", "idle", "in MPI",
                                          "blocked"}[state];
}

const char *hd_state_key(hd_state state)
{
    return (const char *[HD_STATE_COUNT]){"work", "overhead", "idle", "mpi", "blocked"}[state];
}

const char *hd_time_use_label(hd_time_use use)
{
    return (const char *[HD_TIME_USES]){
        "computing",          "kernel",  "I/O",          "MPI",
        "waiting for others", "runtime", "no processor", "asleep"}[use];
}

const char *hd_time_use_key(hd_time_use use)
{
    return (const char *[HD_TIME_USES]){"computing", "kernel",  "io",           "mpi",
                                        "waiting",   "runtime", "no_processor", "asleep"}[use];
}
