#include "host/symbols/elf/debug_file.h"

#include "host/util/reading.h"

#include <elfutils/libdwelf.h>
#include <stdlib.h>
#include <string.h>
#include <zlib.h>

#define SYSTEM_FOLDER "/usr/lib/debug"

typedef struct {
    const char *build_id; /* "" when the checksum must tell */
    GElf_Word checksum;
    Elf *elf;
    char *path;
    bool *met_passing_failure;
} debug_search;

bool hd_elf_has_dwarf(Elf *elf)
{
    GElf_Shdr header;
    return hd_elf_section(elf, ".debug_info", &header) ||
           hd_elf_section(elf, ".zdebug_info", &header);
}

static bool is_wanted(const debug_search *search, Elf *elf)
{
    if (*search->build_id) {
        g_autofree char *build_id = hd_elf_build_id(elf);
        return strcmp(build_id, search->build_id) == 0;
    }
    size_t size;
    const char *image = elf_rawfile(elf, &size);
    return image && crc32_z(0, (const Bytef *)image, size) == search->checksum;
}

/* Takes over `path`. Does nothing once the file is found. */
static void try_path(debug_search *search, char *path)
{
    g_autofree char *owned = path;
    g_autoptr(GError) error = NULL;
    g_autoptr(Elf) elf = search->elf ? NULL : hd_elf_open(owned, &error);
    *search->met_passing_failure |= hd_failure_may_pass(error);
    if (elf && is_wanted(search, elf)) {
        search->elf = g_steal_pointer(&elf);
        search->path = g_steal_pointer(&owned);
    }
}

static GStrv debug_folders(void)
{
    const char *own = g_getenv("HEDDLE_DEBUG_PATH");
    g_autofree char *all = g_strconcat(own ? own : "", own && *own ? ":" : "", SYSTEM_FOLDER, NULL);
    return g_strsplit(all, ":", -1);
}

static void try_build_id(debug_search *search)
{
    const char *id = search->build_id;
    g_auto(GStrv) folders = debug_folders();
    for (char **folder = folders; *id && *folder; folder++)
        try_path(search, g_strdup_printf("%s/.build-id/%.2s/%s.debug", *folder, id, id + 2));
}

static char *real_folder_of(const char *path)
{
    g_autofree char *real = realpath(path, NULL);
    return g_path_get_dirname(real ? real : path);
}

static void try_link(debug_search *search, const char *path, const char *link)
{
    g_autofree char *beside = real_folder_of(path);
    /* A link may bear the module's own name, and the module has the right build id too. */
    if (!g_str_has_suffix(path, link))
        try_path(search, g_build_filename(beside, link, NULL));
    try_path(search, g_build_filename(beside, ".debug", link, NULL));
    g_auto(GStrv) folders = debug_folders();
    for (char **folder = folders; *folder; folder++)
        try_path(search, g_build_filename(*folder, beside, link, NULL));
}

static void try_servers(debug_search *search, hd_debuginfod *servers)
{
    char *path =
        search->elf || !*search->build_id ? NULL : hd_debuginfod_fetch(servers, search->build_id);
    if (path)
        try_path(search, path);
}

Elf *hd_debug_file_find(hd_debuginfod *servers, Elf *elf, const char *path, const char *build_id,
                        char **found_at, bool *met_passing_failure)
{
    debug_search search = {.build_id = build_id, .met_passing_failure = met_passing_failure};
    try_build_id(&search);
    const char *link = elf ? dwelf_elf_gnu_debuglink(elf, &search.checksum) : NULL;
    if (link)
        try_link(&search, path, link);
    try_servers(&search, servers);
    if (search.elf)
        *found_at = search.path;
    return search.elf;
}

bool hd_debug_file_find_shared(hd_debuginfod *servers, Dwarf *dwarf, const char *path, Elf **shared,
                               bool *met_passing_failure)
{
    const char *link;
    const void *bytes;
    ssize_t size = dwelf_dwarf_gnu_debugaltlink(dwarf, &link, &bytes);
    if (size <= 0)
        return size == 0;

    g_autofree char *build_id = hd_build_id_text(bytes, size);
    g_autofree char *beside = real_folder_of(path);
    debug_search search = {.build_id = build_id, .met_passing_failure = met_passing_failure};
    try_path(&search,
             g_path_is_absolute(link) ? g_strdup(link) : g_build_filename(beside, link, NULL));
    try_build_id(&search);
    try_servers(&search, servers);
    g_free(search.path);
    *shared = search.elf;
    return search.elf != NULL;
}
