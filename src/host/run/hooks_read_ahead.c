/* Open MPI's launcher works alone for about 0.1 s before it starts the ranks. Meanwhile another
 * processor reads the C library's debug data, which is most of the merge of a short job. */
#include "core/unwind/modules.h"
#include "host/run/hooks.h"
#include "host/symbols/symbols.h"

#include <stdlib.h>

/* From version 5 on, mpirun is a small program that executes the prterun beside it. */
static bool is_open_mpi(const char *command)
{
    g_autofree char *found = g_find_program_in_path(command);
    g_autofree char *path = found ? realpath(found, NULL) : NULL;
    if (!path)
        return false;
    g_autofree char *folder = g_path_get_dirname(path);
    g_autofree char *sibling = g_build_filename(folder, "prterun", NULL);
    return g_str_has_suffix(path, "/orterun") || g_str_has_suffix(path, "/prterun") ||
           (g_str_has_suffix(path, "/mpirun") && g_file_test(sibling, G_FILE_TEST_EXISTS));
}

static void started(hd_launch *launch)
{
    /* A download could keep heddle from passing signals on. */
    const char *servers = g_getenv("DEBUGINFOD_URLS");
    if (launch->is_rank || (servers && *servers) || g_get_num_processors() < 2 ||
        !is_open_mpi(launch->command[0]) || !hd_modules_start())
        return;
    const hd_module *module;
    for (uint32_t cursor = 0; (module = hd_module_next(&cursor));) {
        if (module->code_class & (HD_CLASS_LIBC | HD_CLASS_LOADER) &&
            g_path_is_absolute(module->path))
            hd_symbols_read_ahead(module->path, module->build_id, module->build_id_size);
    }
}

const hd_run_hooks hd_hooks_read_ahead = {.started = started};
