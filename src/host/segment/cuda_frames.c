#include "host/segment/cuda_frames.h"

#include <string.h>

static const char *last_name(const hd_paths *paths, hd_id path)
{
    return hd_path_function(paths, path)->name;
}

static bool is_stub(const char *name)
{
    return strstr(name, "__device_stub_") != NULL;
}

/* cuda_runtime.h overloads many functions, to spare C++ a cast. */
static bool is_glue(const hd_paths *paths, hd_id path, const char *called)
{
    const char *name = last_name(paths, path);
    const char *file = hd_paths_file(paths, hd_path_site(paths, path)->file);
    size_t length = strlen(called);
    return is_stub(name) || g_str_has_prefix(name, "__cudaLaunchKernel") ||
           (file && g_str_has_suffix(file, "/cuda_runtime.h")) ||
           (strncmp(name, called, length) == 0 && name[length] == '<');
}

/* The host has a function with each kernel's name, which only calls the stub. It is not on the
 * stack if it jumped there. The stub's name holds the kernel's, mangled. */
static bool stands_for_kernel(const char *name, const char *stub)
{
    g_autofree char *scoped = g_strndup(name, strcspn(name, "<"));
    const char *colon = strrchr(scoped, ':'), *bare = colon ? colon + 1 : scoped;
    g_autofree char *mangled = g_strdup_printf("%zu%s", strlen(bare), bare);
    return strstr(stub, mangled) != NULL;
}

hd_id hd_cuda_without_glue(const hd_paths *paths, hd_id path, const char *called)
{
    const char *stub = NULL;
    for (; path && is_glue(paths, path, called); path = hd_paths_path(paths, path)->parent) {
        if (!stub && is_stub(last_name(paths, path)))
            stub = last_name(paths, path);
    }
    bool has_stand_in = path && stub && stands_for_kernel(last_name(paths, path), stub);
    return has_stand_in ? hd_paths_path(paths, path)->parent : path;
}
