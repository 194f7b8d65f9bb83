/* The call paths of a whole job, by name: files, functions, sites, and the tree over them.
 * Each thing is stored once and named by its index. Texts are as the program gave them, and may
 * hold any bytes. */
#pragma once

#include "host/model/finding.h"

#include <stdbool.h>

/* Index 0 of every array is a blank that means "none"; path 0 is the root above all threads. */
typedef uint32_t hd_id;

typedef struct {
    const char *name;
    const char *module; /* the path of its executable or library; "" when it has none */
    hd_frame_kind kind;
    hd_marker marker; /* set as the function is added; HD_MARKER_NONE for the other kinds */
} hd_function;

/* A line of a function. In a path that goes on, it is the line of the call. */
typedef struct {
    hd_id function;
    hd_id file;
    uint32_t line;
    bool inlined; /* into the site before it on the path */
} hd_site;

typedef struct {
    hd_id parent; /* always less than the path's own id */
    hd_id site;
} hd_path;

typedef struct {
    GPtrArray *files;  /* const char *: paths of source files */
    GArray *functions; /* hd_function */
    GArray *sites;     /* hd_site */
    GArray *paths;     /* hd_path; may be over 100,000 deep, so never recurse on it */
    struct hd_paths_index *index;
} hd_paths;

hd_paths *hd_paths_new(void);
void hd_paths_free(hd_paths *paths);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(hd_paths, hd_paths_free)

/* Each returns the id of an equal entry, which it adds if there is none. A NULL file gives 0. */
hd_id hd_paths_add_file(hd_paths *paths, const char *file);
hd_id hd_paths_add_function(hd_paths *paths, hd_function function);
hd_id hd_paths_add_site(hd_paths *paths, hd_site site);
hd_id hd_paths_add_path(hd_paths *paths, hd_id parent, hd_id site);

/* Keeps apart functions that share a name and a module, such as overloads. Only equality of
 * `identity` matters, so whoever copies a list of functions can give each one's id. */
hd_id hd_paths_add_distinct_function(hd_paths *paths, hd_function function, uint64_t identity);

/* The frames of `path`, innermost first. */
hd_named_stack *hd_paths_stack(const hd_paths *paths, hd_id path);

/* The same frames, but their names stay those of `paths`. That is quicker for a mere look. */
hd_named_stack *hd_paths_borrow_stack(const hd_paths *paths, hd_id path);

/* The path that continues `parent` with a function that has no module and no line. */
hd_id hd_paths_extend(hd_paths *paths, hd_id parent, hd_frame_kind kind, const char *name);

/* NULL for file 0. */
static inline const char *hd_paths_file(const hd_paths *paths, hd_id file)
{
    return g_ptr_array_index(paths->files, file);
}

static inline const hd_function *hd_paths_function(const hd_paths *paths, hd_id function)
{
    return &g_array_index(paths->functions, hd_function, function);
}

static inline const hd_site *hd_paths_site(const hd_paths *paths, hd_id site)
{
    return &g_array_index(paths->sites, hd_site, site);
}

static inline const hd_path *hd_paths_path(const hd_paths *paths, hd_id path)
{
    return &g_array_index(paths->paths, hd_path, path);
}

static inline const hd_site *hd_path_site(const hd_paths *paths, hd_id path)
{
    return hd_paths_site(paths, hd_paths_path(paths, path)->site);
}

/* The function that a path ends in. */
static inline const hd_function *hd_path_function(const hd_paths *paths, hd_id path)
{
    return hd_paths_function(paths, hd_path_site(paths, path)->function);
}
