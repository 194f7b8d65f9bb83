#include "host/symbols/symbols.h"

#include "core/job/run_folder.h"
#include "host/symbols/build_id.h"
#include "host/symbols/macho/macho_reader.h"
#include "host/symbols/relative_source.h"
#include "host/symbols/source_names.h"

#include <inttypes.h>
#include <stdatomic.h>

struct hd_symbols {
    GHashTable *files; /* by build id and path */
    hd_debuginfod *servers;
    unsigned problems;
    char *copies;
};

static void free_file(void *data)
{
    hd_symbol_file *file = data;
    file->reader->clear(file);
    g_hash_table_unref(file->source_names);
    g_string_chunk_free(file->texts);
    g_free(file->path);
    g_free(file->problem);
    g_free(file);
}

static hd_symbols *_Atomic read_ahead;

hd_symbols *hd_symbols_new(void)
{
    hd_symbols *symbols = atomic_exchange(&read_ahead, NULL);
    if (symbols)
        return symbols;
    symbols = g_new(hd_symbols, 1);
    *symbols = (hd_symbols){g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free_file),
                            hd_debuginfod_new(), 0, NULL};
    return symbols;
}

void hd_symbols_free(hd_symbols *symbols)
{
    if (!symbols)
        return;
    g_hash_table_unref(symbols->files);
    hd_debuginfod_free(symbols->servers);
    g_free(symbols->copies);
    g_free(symbols);
}

void hd_symbols_use_copies(hd_symbols *symbols, const char *run_folder)
{
    g_free(symbols->copies);
    symbols->copies = g_build_filename(run_folder, HD_FOLDER_MODULES, NULL);
}

static gboolean met_passing_failure(G_GNUC_UNUSED void *key, void *file, G_GNUC_UNUSED void *data)
{
    return ((hd_symbol_file *)file)->met_passing_failure;
}

bool hd_symbols_met_passing_failure(const hd_symbols *symbols)
{
    return g_hash_table_find(symbols->files, met_passing_failure, NULL) != NULL;
}

hd_symbol_file *hd_symbols_file_at(hd_symbols *symbols, const char *path, const char *readable_path,
                                   const uint8_t *build_id, size_t build_id_size)
{
    g_autofree char *id = hd_build_id_text(build_id, build_id_size);
    g_autofree char *key = g_strconcat(id, " ", path, NULL);
    hd_symbol_file *file = g_hash_table_lookup(symbols->files, key);
    if (file)
        return file;

    g_autofree char *copy =
        symbols->copies && *id ? g_build_filename(symbols->copies, id, NULL) : NULL;
    hd_file_request request = {
        path, readable_path, id, g_string_chunk_new(1 << 12), symbols->servers, copy};
    file = hd_macho_file_open(&request);
    if (!file)
        file = hd_system_file_open(&request);
    symbols->problems += file->problem != NULL;
    g_hash_table_insert(symbols->files, g_steal_pointer(&key), file);
    return file;
}

hd_symbol_file *hd_symbols_file(hd_symbols *symbols, const char *path, const uint8_t *build_id,
                                size_t build_id_size)
{
    return hd_symbols_file_at(symbols, path, path, build_id, build_id_size);
}

const char *hd_symbol_file_problem(const hd_symbol_file *file)
{
    return file->problem;
}

unsigned hd_symbols_count_problems(const hd_symbols *symbols)
{
    return symbols->problems;
}

static const char *offset_name(hd_symbol_file *file, uint64_t address)
{
    g_autofree char *module = g_path_get_basename(file->path);
    return hd_symbol_file_keep(file, g_strdup_printf("%s+0x%" PRIx64, module,
                                                     file->reader->function_start(file, address)));
}

static const char *source_name(hd_symbol_file *file, const char *source)
{
    if (!source)
        return NULL;
    const char *name = g_hash_table_lookup(file->source_names, source);
    if (!name) {
        name = hd_symbol_file_keep(file, hd_source_file_name(file->path, source));
        g_hash_table_insert(file->source_names, (gpointer)source, (gpointer)name);
    }
    return name;
}

void hd_symbol_file_locate(hd_symbol_file *file, uint64_t address, GArray *locations)
{
    g_array_set_size(locations, 0);
    g_array_append_vals(locations, &(hd_location){0}, 1);
    file->reader->locate(file, address, locations);

    hd_location *all = (hd_location *)locations->data;
    all->named = all->function != NULL;
    if (!all->named)
        all->function = offset_name(file, address);
    for (guint i = 0; i < locations->len; i++) {
        all[i].outlined = all[i].named && hd_outlined_mark(all[i].function);
        all[i].file = source_name(file, all[i].file);
    }
}

bool hd_symbol_file_code(hd_symbol_file *file, uint64_t address, hd_machine_code *code)
{
    return file->reader->code && file->reader->code(file, address, code);
}

const char *hd_symbol_file_producer(hd_symbol_file *file, uint64_t address)
{
    return file->reader->producer ? file->reader->producer(file, address) : NULL;
}

void hd_symbols_read_ahead(const char *path, const uint8_t *build_id, size_t build_id_size)
{
    hd_symbols *symbols = hd_symbols_new();
    g_autoptr(GArray) locations = g_array_new(FALSE, FALSE, sizeof(hd_location));
    hd_symbol_file_locate(hd_symbols_file(symbols, path, build_id, build_id_size), 0, locations);
    /* A failure is left for the merge to meet, if it needs the file. */
    if (symbols->problems || hd_symbols_met_passing_failure(symbols))
        hd_symbols_free(symbols);
    else
        read_ahead = symbols;
}
