#include "host/blame/path_roles.h"

#include "core/base/classifier.h"
#include "core/format/lateness.h"
#include "core/format/mpi_table.h"
#include "host/model/mpi_profile.h"

#include <string.h>

#define NAMES(...) ((const char *const[]){__VA_ARGS__, NULL})

hd_path_roles *hd_path_roles_new(const hd_paths *paths)
{
    hd_path_roles *roles = g_new(hd_path_roles, 1);
    *roles = (hd_path_roles){paths, g_array_new(FALSE, FALSE, sizeof(unsigned)),
                             g_array_set_size(g_array_new(FALSE, TRUE, sizeof(unsigned)), 1)};
    return roles;
}

void hd_path_roles_free(hd_path_roles *roles)
{
    g_array_unref(roles->of_function);
    g_array_unref(roles->of_path);
    g_free(roles);
}

static bool starts_with_any(const char *text, const char *const *prefixes)
{
    while (*prefixes && !g_str_has_prefix(text, *prefixes))
        prefixes++;
    return *prefixes != NULL;
}

static const unsigned roles_of_marker[HD_MARKERS] = {[HD_MARKER_LOCK_HELD] = HD_ROLE_LOCK_HELD,
                                                     [HD_MARKER_GIL_HELD] =
                                                         HD_ROLE_LOCK_HELD | HD_ROLE_GIL_HELD,
                                                     [HD_MARKER_IMPORT] = HD_ROLE_IMPORT,
                                                     [HD_MARKER_LOCK_WAIT] = HD_ROLE_LOCK_WAIT,
                                                     [HD_MARKER_UNSAMPLED] = HD_ROLE_UNSAMPLED,
                                                     [HD_MARKER_IDLE] = HD_ROLE_POOL_IDLE};

static unsigned roles_of_mpi(heddle_mpi_function function)
{
    if (function == HEDDLE_MPI_Init || function == HEDDLE_MPI_Init_thread ||
        function == HEDDLE_MPI_Session_init)
        return HD_ROLE_MPI_EDGE | HD_ROLE_MPI_START;
    if (hd_mpi_starts_or_ends(function))
        return HD_ROLE_MPI_EDGE;
    bool known = function < HEDDLE_MPI_FUNCTIONS;
    return known && hd_mpi_synchronises(&hd_mpi_descriptions[function]) ? HD_ROLE_MPI_ROUND : 0;
}

static unsigned roles_of_function(const hd_function *function)
{
    const char *name = function->name;
    if (function->kind == HD_FRAME_FILE_CALL)
        return HD_ROLE_IO;
    if (function->kind == HD_FRAME_MPI)
        return roles_of_mpi(hd_mpi_function_named(name)) |
               (g_str_has_prefix(hd_mpi_standard_name(name), "MPI_File_") ? HD_ROLE_IO : 0);
    return starts_with_any(name + strspn(name, "_"),
                           NAMES("pthread_join", "pthread_clockjoin", "pthread_timedjoin",
                                 "thrd_join", "std::thread::join"))
               ? HD_ROLE_JOIN
               : 0;
}

static unsigned roles_of_module(const char *path)
{
    hd_code_class code_class = hd_classify_module(path);
    if (code_class == HD_CLASS_THREADING)
        return HD_ROLE_IN_RUNTIME;
    return code_class & (HD_CLASSES_STANDARD | HD_CLASS_LOADER | HD_CLASS_HEDDLE) ? 0
                                                                                  : HD_ROLE_PROGRAM;
}

static void catch_up(hd_path_roles *roles)
{
    const hd_paths *paths = roles->paths;
    while (roles->of_function->len < paths->functions->len) {
        const hd_function *function = hd_paths_function(paths, roles->of_function->len);
        unsigned own = function->kind == HD_FRAME_MARKER
                           ? roles_of_marker[function->marker]
                           : roles_of_function(function) | roles_of_module(function->module);
        g_array_append_val(roles->of_function, own);
    }
    while (roles->of_path->len < paths->paths->len) {
        const hd_path *path = hd_paths_path(paths, roles->of_path->len);
        unsigned all =
            g_array_index(roles->of_path, unsigned, path->parent) |
            g_array_index(roles->of_function, unsigned, hd_paths_site(paths, path->site)->function);
        if (path->parent)
            all &= ~(unsigned)HD_ROLE_POOL_IDLE;
        g_array_append_val(roles->of_path, all);
    }
}

bool hd_path_is(hd_path_roles *roles, hd_id path, unsigned wanted)
{
    if (path >= roles->of_path->len)
        catch_up(roles);
    return g_array_index(roles->of_path, unsigned, path) & wanted;
}
