#include "host/segment/naming.h"

#include "core/base/hash.h"
#include "core/format/mpi_table.h"
#include "host/store/migration/frames_from_1.h"

#include <string.h>

#define LOOK_AHEAD 8

struct hd_naming {
    const hd_paths *job_paths;
    hd_symbols *symbols;
    hd_path_table *path_table;
    hd_segment_image *image;
    hd_records nodes, modules;
    GArray *module_keys; /* by module id: a hash of its file, or 0 until needed */
    GArray *paths;       /* by node id: hd_id, or 0 until needed */
    GArray *unnamed;     /* scratch: the nodes between one that is asked for and one with a path */
};

hd_naming *hd_naming_new(hd_job *job, hd_symbols *symbols)
{
    hd_naming *naming = g_new(hd_naming, 1);
    *naming = (hd_naming){.job_paths = job->paths,
                          .symbols = symbols,
                          .path_table = hd_path_table_new(job, symbols),
                          .module_keys = g_array_new(FALSE, TRUE, sizeof(uint64_t)),
                          .paths = g_array_new(FALSE, TRUE, sizeof(hd_id)),
                          .unnamed = g_array_new(FALSE, FALSE, sizeof(hd_node_id))};
    return naming;
}

hd_path_table *hd_naming_path_table(hd_naming *naming)
{
    return naming->path_table;
}

void hd_naming_free(hd_naming *naming)
{
    hd_path_table_free(naming->path_table);
    g_array_unref(naming->module_keys);
    g_array_unref(naming->paths);
    g_array_unref(naming->unnamed);
    g_free(naming);
}

void hd_naming_use(hd_naming *naming, hd_segment_image *image)
{
    naming->image = image;
    naming->nodes =
        hd_segment_image_table(image, HD_KIND_NODE, HD_OWNER_PROCESS, sizeof(hd_node_record));
    naming->modules =
        hd_segment_image_table(image, HD_KIND_MODULE, HD_OWNER_PROCESS, sizeof(hd_module_record));
    g_array_set_size(g_array_set_size(naming->module_keys, 0), naming->modules.count);
    g_array_set_size(g_array_set_size(naming->paths, 0), naming->nodes.count);
    g_array_set_size(naming->unnamed, naming->nodes.count);
}

/* NULL for code of no module. */
static const hd_module_record *module_of(const hd_naming *naming, hd_frame code)
{
    const hd_module_record *records = naming->modules.records;
    uint32_t module = hd_frame_module(code);
    return module < naming->modules.count && records[module].path ? &records[module] : NULL;
}

hd_symbol_file *hd_naming_file(hd_naming *naming, hd_frame frame)
{
    const hd_module_record *module = module_of(naming, frame);
    if (!module)
        return NULL;
    return hd_symbols_file(naming->symbols, hd_segment_image_text(naming->image, module->path),
                           module->build_id, MIN(module->build_id_size, HD_BUILD_ID_MAX));
}

static uint64_t key_of_text(uint64_t seed, const char *text)
{
    return hd_hash_bytes(seed, text, strlen(text));
}

static uint64_t key_of_code(hd_naming *naming, hd_frame code)
{
    const hd_module_record *module = module_of(naming, code);
    if (!module)
        return 0;
    uint64_t *key = &g_array_index(naming->module_keys, uint64_t, hd_frame_module(code));
    if (!*key)
        *key = key_of_text(
            hd_hash_bytes(1, module->build_id, MIN(module->build_id_size, HD_BUILD_ID_MAX)),
            hd_segment_image_text(naming->image, module->path));
    return *key + hd_frame_offset(code);
}

/* `code` is a native frame itself, or where a region began; else 0. */
static hd_id extend(hd_naming *naming, hd_id parent, hd_frame_key *frame_key, hd_frame code)
{
    uint64_t key = key_of_code(naming, code);
    if (frame_key->kind != HD_FRAME_NATIVE) {
        key = key_of_text(hd_hash_pair(key, frame_key->kind), frame_key->name);
        key = key_of_text(hd_hash_pair(key, frame_key->line), frame_key->file);
    }
    hd_id path = hd_path_table_find(naming->path_table, parent, key);
    if (path)
        return path;
    const hd_module_record *module = module_of(naming, code);
    frame_key->module = module ? hd_segment_image_text(naming->image, module->path) : "";
    frame_key->offset = hd_frame_offset(code);
    if (module) {
        frame_key->build_id_size = MIN(module->build_id_size, HD_BUILD_ID_MAX);
        memcpy(frame_key->build_id, module->build_id, frame_key->build_id_size);
    }
    return hd_path_table_add(naming->path_table, parent, key, frame_key);
}

static const char *name_of(hd_naming *naming, hd_frame frame)
{
    uint32_t name = hd_frame_name(frame);
    if (hd_kind_of_frame(frame) == HD_FRAME_MARKER)
        return hd_marker_name((hd_marker)name);
    if (hd_kind_of_frame(frame) == HD_FRAME_MPI)
        return name < HEDDLE_MPI_FUNCTIONS ? hd_mpi_descriptions[name].name : "";
    return hd_segment_image_text(naming->image, name);
}

static hd_id extend_by_migrated(hd_naming *naming, hd_id parent, hd_frame frame)
{
    hd_frame today;
    g_autoptr(GArray) stack = hd_named_stack_new();
    if (!hd_migrate_frame(frame, hd_segment_image_text(naming->image, (hd_text_id)frame), stack,
                          &today))
        return hd_naming_extend(naming, parent, today);
    const hd_named_frame *named = &g_array_index(stack, hd_named_frame, 0);
    hd_frame_key key = {.kind = named->kind,
                        .name = named->function,
                        .file = named->file ? named->file : "",
                        .line = named->line};
    return extend(naming, parent, &key, 0);
}

hd_id hd_naming_extend(hd_naming *naming, hd_id parent, hd_frame frame)
{
    if (hd_frame_needs_migration(frame))
        return extend_by_migrated(naming, parent, frame);
    hd_frame_key key = {.kind = hd_kind_of_frame(frame), .name = "", .file = ""};
    if (key.kind == HD_FRAME_NATIVE)
        return extend(naming, parent, &key, frame);
    key.name = name_of(naming, frame);
    const hd_node_record *nodes = naming->nodes.records;
    uint32_t node = hd_frame_place(frame);
    hd_frame place = node && node < naming->nodes.count ? nodes[node].frame : 0;
    if (key.kind == HD_FRAME_REGION)
        return extend(naming, parent, &key, place);
    key.file = hd_segment_image_text(naming->image, hd_frame_name(place));
    key.line = hd_frame_place(place);
    return extend(naming, parent, &key, 0);
}

/* Nodes are mostly asked for in their own order, and a look-up mostly waits for memory. */
static void expect(hd_naming *naming, uint64_t node)
{
    if (node >= naming->nodes.count)
        return;
    const hd_node_record *record = (const hd_node_record *)naming->nodes.records + node;
    if (record->parent < node)
        hd_path_table_expect(naming->path_table,
                             g_array_index(naming->paths, hd_id, record->parent),
                             key_of_code(naming, record->frame));
}

/* 0 for the root. */
static hd_id path_of(hd_naming *naming, hd_node_id node)
{
    const hd_node_record *nodes = naming->nodes.records;
    hd_id *paths = (hd_id *)naming->paths->data;
    hd_node_id *unnamed = (hd_node_id *)naming->unnamed->data;
    uint32_t count = 0;
    for (; node != HD_NODE_ROOT; node = nodes[node].parent) {
        if (node >= naming->nodes.count || nodes[node].parent >= node)
            return 0;
        if (paths[node])
            break;
        unnamed[count++] = node;
        expect(naming, (uint64_t)node + LOOK_AHEAD);
    }
    hd_id path = node == HD_NODE_ROOT ? 0 : paths[node];
    while (count-- > 0)
        path = paths[unnamed[count]] = hd_naming_extend(naming, path, nodes[unnamed[count]].frame);
    return path;
}

hd_id hd_naming_path(hd_naming *naming, hd_node_id node)
{
    if (node < naming->nodes.count && g_array_index(naming->paths, hd_id, node))
        return g_array_index(naming->paths, hd_id, node);
    hd_id path = path_of(naming, node & ~HD_NODE_OTHER);
    return !path || node & HD_NODE_OTHER
               ? hd_naming_extend(naming, path, hd_marker_frame(HD_MARKER_OTHER))
               : path;
}

hd_id hd_naming_mpi_site(hd_naming *naming, hd_frame frame)
{
    const hd_paths *paths = naming->job_paths;
    hd_id path = hd_naming_extend(naming, 0, frame);
    while (hd_paths_path(paths, path)->parent &&
           g_str_has_prefix(hd_path_function(paths, path)->name, "MPI::"))
        path = hd_paths_path(paths, path)->parent;
    return hd_paths_path(paths, path)->site;
}
