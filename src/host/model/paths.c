#include "host/model/paths.h"

#include "core/base/hash.h"
#include "host/model/id_map.h"

#define USUAL_DEPTH 32

/* Texts are interned, so their addresses serve as keys. */
struct hd_paths_index {
    GStringChunk *texts;
    hd_id_map *files, *sites, *paths;
    hd_id_map *functions[HD_FRAME_KINDS];
};

static GArray *array_with_blank(guint element_size)
{
    return g_array_set_size(g_array_new(FALSE, TRUE, element_size), 1);
}

hd_paths *hd_paths_new(void)
{
    struct hd_paths_index *index = g_new(struct hd_paths_index, 1);
    index->texts = g_string_chunk_new(1 << 16);
    index->files = hd_id_map_new();
    index->sites = hd_id_map_new();
    index->paths = hd_id_map_new();
    for (size_t kind = 0; kind < G_N_ELEMENTS(index->functions); kind++)
        index->functions[kind] = hd_id_map_new();

    hd_paths *paths = g_new(hd_paths, 1);
    *paths =
        (hd_paths){g_ptr_array_new(), array_with_blank(sizeof(hd_function)),
                   array_with_blank(sizeof(hd_site)), array_with_blank(sizeof(hd_path)), index};
    g_ptr_array_add(paths->files, NULL);
    g_array_index(paths->functions, hd_function, 0) =
        (hd_function){"", "", HD_FRAME_MARKER, HD_MARKER_NONE};
    return paths;
}

void hd_paths_free(hd_paths *paths)
{
    struct hd_paths_index *index = paths->index;
    g_string_chunk_free(index->texts);
    hd_id_map_free(index->files);
    hd_id_map_free(index->sites);
    hd_id_map_free(index->paths);
    for (size_t kind = 0; kind < G_N_ELEMENTS(index->functions); kind++)
        hd_id_map_free(index->functions[kind]);
    g_free(index);
    g_ptr_array_unref(paths->files);
    g_array_unref(paths->functions);
    g_array_unref(paths->sites);
    g_array_unref(paths->paths);
    g_free(paths);
}

static hd_id add_once(GArray *array, hd_id_map *map, uint64_t first, uint64_t second,
                      const void *element)
{
    hd_id id = hd_id_map_add(map, first, second, array->len);
    if (id == array->len)
        g_array_append_vals(array, element, 1);
    return id;
}

hd_id hd_paths_add_file(hd_paths *paths, const char *file)
{
    if (!file)
        return 0;
    char *interned = g_string_chunk_insert_const(paths->index->texts, file);
    hd_id id = hd_id_map_add(paths->index->files, (uintptr_t)interned, 0, paths->files->len);
    if (id == paths->files->len)
        g_ptr_array_add(paths->files, interned);
    return id;
}

hd_id hd_paths_add_distinct_function(hd_paths *paths, hd_function function, uint64_t identity)
{
    function.name = g_string_chunk_insert_const(paths->index->texts, function.name);
    function.module = g_string_chunk_insert_const(paths->index->texts, function.module);
    function.marker = hd_marker_of(function.kind, function.name);
    return add_once(paths->functions, paths->index->functions[function.kind],
                    (uintptr_t)function.name, hd_hash_pair((uintptr_t)function.module, identity),
                    &function);
}

hd_id hd_paths_add_function(hd_paths *paths, hd_function function)
{
    return hd_paths_add_distinct_function(paths, function, 0);
}

hd_id hd_paths_add_site(hd_paths *paths, hd_site site)
{
    return add_once(paths->sites, paths->index->sites, (uint64_t)site.function << 32 | site.file,
                    (uint64_t)site.line << 1 | site.inlined, &site);
}

hd_id hd_paths_add_path(hd_paths *paths, hd_id parent, hd_id site)
{
    return add_once(paths->paths, paths->index->paths, parent, site, &(hd_path){parent, site});
}

hd_named_stack *hd_paths_borrow_stack(const hd_paths *paths, hd_id path)
{
    hd_named_stack *stack = g_array_sized_new(FALSE, FALSE, sizeof(hd_named_frame), USUAL_DEPTH);
    for (; path; path = hd_paths_path(paths, path)->parent) {
        const hd_site *site = hd_path_site(paths, path);
        const hd_function *function = hd_paths_function(paths, site->function);
        hd_named_frame frame = {function->kind, function->marker, (char *)function->name,
                                (char *)hd_paths_file(paths, site->file), site->line};
        g_array_append_val(stack, frame);
    }
    return stack;
}

hd_id hd_paths_extend(hd_paths *paths, hd_id parent, hd_frame_kind kind, const char *name)
{
    hd_id function =
        hd_paths_add_function(paths, (hd_function){.name = name, .module = "", .kind = kind});
    return hd_paths_add_path(paths, parent,
                             hd_paths_add_site(paths, (hd_site){.function = function}));
}

hd_named_stack *hd_paths_stack(const hd_paths *paths, hd_id path)
{
    g_autoptr(GArray) borrowed = hd_paths_borrow_stack(paths, path);
    hd_named_stack *stack = hd_named_stack_new();
    for (guint i = 0; i < borrowed->len; i++) {
        const hd_named_frame *frame = &g_array_index(borrowed, hd_named_frame, i);
        hd_named_stack_add(stack, frame->kind, frame->function, frame->file, frame->line);
    }
    return stack;
}
