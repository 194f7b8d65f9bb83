#include "host/symbols/reader.h"

hd_symbol_file hd_symbol_file_start(const hd_file_reader *reader, const hd_file_request *request)
{
    return (hd_symbol_file){.reader = reader,
                            .path = g_strdup(request->path),
                            .texts = request->texts,
                            .source_names = g_hash_table_new(NULL, NULL)};
}

void hd_symbol_file_give_up(hd_symbol_file *file, const char *cause)
{
    file->problem = g_strdup_printf(
        "cannot name the code in %s: %s.\n"
        "Put the build that ran there, or its debug file in a folder of HEDDLE_DEBUG_PATH.",
        file->path, cause);
}

const char *hd_symbol_file_keep(hd_symbol_file *file, char *text)
{
    g_autofree char *owned = text;
    return g_string_chunk_insert_const(file->texts, owned);
}
