#include "host/segment/symboliser.h"

#include "host/model/id_map.h"
#include "host/segment/cuda_frames.h"

struct hd_symboliser {
    hd_job *job;
    hd_symbols *symbols;
    GArray *locations;
    hd_id_map *chain_starts; /* symbol file and address, to an index into `chains` */
    GArray *chains;          /* lists of site ids, each ended by 0 */
    hd_id_map *split_sites;  /* the sites in second parts of split functions, to 1 */
};

hd_symboliser *hd_symboliser_new(hd_job *job)
{
    hd_symboliser *symboliser = g_new(hd_symboliser, 1);
    *symboliser =
        (hd_symboliser){.job = job,
                        .symbols = hd_symbols_new(),
                        .locations = g_array_new(FALSE, FALSE, sizeof(hd_location)),
                        .split_sites = hd_id_map_new(),
                        .chain_starts = hd_id_map_new(),
                        .chains = g_array_set_size(g_array_new(FALSE, TRUE, sizeof(hd_id)), 1)};
    return symboliser;
}

void hd_symboliser_free(hd_symboliser *symboliser)
{
    hd_symbols_free(symboliser->symbols);
    g_array_unref(symboliser->locations);
    hd_id_map_free(symboliser->chain_starts);
    hd_id_map_free(symboliser->split_sites);
    g_array_unref(symboliser->chains);
    g_free(symboliser);
}

hd_symbols *hd_symboliser_symbols(hd_symboliser *symboliser)
{
    return symboliser->symbols;
}

static hd_id extend_at(hd_paths *paths, hd_id parent, const char *name, hd_function_kind kind,
                       hd_site site)
{
    site.function =
        hd_paths_add_function(paths, (hd_function){*name ? name : "[unnamed]", "", kind});
    return hd_paths_add_path(paths, parent, hd_paths_add_site(paths, site));
}

static hd_id extend_by_name(hd_paths *paths, hd_id parent, const char *name, hd_function_kind kind)
{
    return extend_at(paths, parent, name, kind, (hd_site){0});
}

static hd_id extend_by_named_code(hd_paths *paths, hd_id parent, const char *text)
{
    g_auto(GStrv) pieces = g_strsplit(text, HD_NAMED_SEPARATOR, 3);
    if (g_strv_length(pieces) != 3)
        return hd_cuda_extend_by_name(paths, parent, text);
    return extend_at(paths, parent, pieces[0], HD_FUNCTION_CODE,
                     (hd_site){.file = hd_paths_add_file(paths, pieces[2]),
                               .line = (uint32_t)g_ascii_strtoull(pieces[1], NULL, 10)});
}

static void add_chain(hd_symboliser *symboliser, hd_symbol_file *file,
                      const hd_frame_key *frame_key)
{
    hd_paths *paths = symboliser->job->paths;
    if (hd_symbol_file_problem(file))
        hd_job_notice(symboliser->job, "%s", hd_symbol_file_problem(file));
    hd_symbol_file_locate(file, frame_key->offset, symboliser->locations);
    for (guint i = 0; i < symboliser->locations->len; i++) {
        const hd_location *at = &g_array_index(symboliser->locations, hd_location, i);
        hd_function function = {at->function, frame_key->module,
                                at->named ? HD_FUNCTION_CODE : HD_FUNCTION_UNNAMED};
        hd_id site = hd_paths_add_site(
            paths, (hd_site){hd_paths_add_distinct_function(paths, function, at->identity),
                             hd_paths_add_file(paths, at->file), at->line, at->inlined});
        g_array_append_val(symboliser->chains, site);
        if (at->split_part)
            hd_id_map_add(symboliser->split_sites, site, 0, 1);
    }
    g_array_set_size(symboliser->chains, symboliser->chains->len + 1);
}

/* The sites at an address, outermost first and ended by 0. Valid until the next call. */
static const hd_id *chain_of(hd_symboliser *symboliser, const hd_frame_key *frame_key)
{
    if (!*frame_key->module)
        return (const hd_id *)symboliser->chains->data;
    hd_symbol_file *file = hd_symbols_file(symboliser->symbols, frame_key->module,
                                           frame_key->build_id, frame_key->build_id_size);
    uint32_t start = hd_id_map_add(symboliser->chain_starts, (uintptr_t)file, frame_key->offset,
                                   symboliser->chains->len);
    if (start == symboliser->chains->len)
        add_chain(symboliser, file, frame_key);
    return &g_array_index(symboliser->chains, hd_id, start);
}

static const hd_site *last_site(const hd_paths *paths, hd_id path)
{
    return hd_paths_site(paths, hd_paths_path(paths, path)->site);
}

static bool holds_function(const hd_paths *paths, const hd_id *chain, hd_id function)
{
    while (*chain && hd_paths_site(paths, *chain)->function != function)
        chain++;
    return *chain != 0;
}

/* The calls inlined at the end of `parent` that the region did not begin in go below it. */
static hd_id extend_by_region(hd_symboliser *symboliser, hd_id parent,
                              const hd_frame_key *frame_key)
{
    hd_paths *paths = symboliser->job->paths;
    const hd_id *around = chain_of(symboliser, frame_key);
    g_autoptr(GArray) inside = g_array_new(FALSE, FALSE, sizeof(hd_id));
    for (; last_site(paths, parent)->inlined &&
           !holds_function(paths, around, last_site(paths, parent)->function);
         parent = hd_paths_path(paths, parent)->parent)
        g_array_prepend_vals(inside, &hd_paths_path(paths, parent)->site, 1);

    parent = extend_by_name(paths, parent, frame_key->name, HD_FUNCTION_REGION);
    for (guint i = 0; i < inside->len; i++)
        parent = hd_paths_add_path(paths, parent, g_array_index(inside, hd_id, i));
    return parent;
}

/* gcc splits a function in two, and the first part calls the second. That is one call in the
 * source, and no recursion. */
static bool continues_call(const hd_symboliser *symboliser, hd_id parent, hd_id site)
{
    const hd_paths *paths = symboliser->job->paths;
    return hd_id_map_find(symboliser->split_sites, site, 0) &&
           !hd_id_map_find(symboliser->split_sites, hd_paths_path(paths, parent)->site, 0) &&
           last_site(paths, parent)->function == hd_paths_site(paths, site)->function;
}

hd_id hd_symboliser_extend(hd_symboliser *symboliser, hd_id parent, const hd_frame_key *frame_key)
{
    hd_paths *paths = symboliser->job->paths;
    if (frame_key->kind == HD_MODULE_REGION)
        return extend_by_region(symboliser, parent, frame_key);
    if (frame_key->kind == HD_MODULE_NAMED)
        return extend_by_named_code(paths, parent, frame_key->name);
    if (frame_key->kind == HD_MODULE_MARKER)
        return extend_by_name(paths, parent, frame_key->name, HD_FUNCTION_MARKER);
    const hd_id *site = chain_of(symboliser, frame_key);
    if (!*site)
        return extend_by_name(paths, parent, "[code of no module]", HD_FUNCTION_MARKER);
    if (continues_call(symboliser, parent, *site))
        parent = hd_paths_path(paths, parent)->parent;
    for (; *site; site++)
        parent = hd_paths_add_path(paths, parent, *site);
    return parent;
}
