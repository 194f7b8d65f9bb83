#include "host/query/start_up.h"

#include "core/base/classifier.h"

#include <string.h>

typedef enum {
    ORDINARY,
    START_UP,
    CALLED_BY_ENTRY, /* so its caller is the program's entry point, even if that has no symbol */
    UNNAMED_IN_LIBC, /* without the C library's debug data, most start-up frames have no name */
} role;

static role role_of(const hd_function *function, hd_code_class code_class)
{
    static const char *const names[] = {"__libc_start_call_main",
                                        "start_thread",
                                        "clone",
                                        "clone3",
                                        "__clone",
                                        "__clone3",
                                        "__GI___clone",
                                        "__GI___clone3",
                                        "thread_start",
                                        "_pthread_start",
                                        NULL};
    if (strcmp(function->name, "_start") == 0)
        return START_UP;
    if (code_class == HD_CLASS_LOADER && strcmp(function->name, "start") == 0)
        return START_UP; /* as macOS's loader names it */
    if (code_class != HD_CLASS_LIBC)
        return ORDINARY;
    if (function->kind == HD_FRAME_UNNAMED)
        return UNNAMED_IN_LIBC;
    if (g_str_has_prefix(function->name, "__libc_start_main"))
        return CALLED_BY_ENTRY;
    return g_strv_contains(names, function->name) ? START_UP : ORDINARY;
}

bool hd_function_may_start_up(const hd_function *function)
{
    return role_of(function, hd_classify_module(function->module)) != ORDINARY;
}

bool *hd_start_up_paths(const hd_paths *paths)
{
    g_autofree role *roles = g_new(role, paths->functions->len);
    const char *module = NULL;
    hd_code_class code_class = HD_CLASS_LIBC;
    for (hd_id id = 0; id < paths->functions->len; id++) {
        const hd_function *function = hd_paths_function(paths, id);
        /* Most functions are of the same module as the one before. */
        if (g_strcmp0(function->module, module) != 0)
            code_class = hd_classify_module(module = function->module);
        roles[id] = role_of(function, code_class);
    }

    bool *start_up = g_new0(bool, paths->paths->len);
    for (hd_id id = 1; id < paths->paths->len; id++) {
        const hd_path *path = hd_paths_path(paths, id);
        role own = roles[hd_paths_site(paths, path->site)->function];
        start_up[id] =
            own == UNNAMED_IN_LIBC ? !path->parent || start_up[path->parent] : own != ORDINARY;
        if (own == CALLED_BY_ENTRY && path->parent && !hd_paths_path(paths, path->parent)->parent)
            start_up[path->parent] = true;
    }
    return start_up;
}
