#include "host/merge/spots.h"

#include "host/merge/cuda_frames.h"
#include "host/model/id_map.h"

struct hd_spots {
    hd_job *job;
    hd_symbols *symbols;
    GArray *locations;
    hd_id_map *chain_starts; /* symbol file and address, to an index into `chains` */
    GArray *chains;          /* lists of site ids, each ended by 0 */
    hd_id_map *split_sites;  /* the sites in second parts of split functions, to 1 */
};

hd_spots *hd_spots_new(hd_job *job)
{
    hd_spots *spots = g_new(hd_spots, 1);
    *spots = (hd_spots){.job = job,
                        .symbols = hd_symbols_new(),
                        .locations = g_array_new(FALSE, FALSE, sizeof(hd_location)),
                        .split_sites = hd_id_map_new(),
                        .chain_starts = hd_id_map_new(),
                        .chains = g_array_set_size(g_array_new(FALSE, TRUE, sizeof(hd_id)), 1)};
    return spots;
}

void hd_spots_free(hd_spots *spots)
{
    hd_symbols_free(spots->symbols);
    g_array_unref(spots->locations);
    hd_id_map_free(spots->chain_starts);
    hd_id_map_free(spots->split_sites);
    g_array_unref(spots->chains);
    g_free(spots);
}

hd_symbols *hd_spots_symbols(hd_spots *spots)
{
    return spots->symbols;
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

static void add_chain(hd_spots *spots, hd_symbol_file *file, const hd_spot *spot)
{
    hd_paths *paths = spots->job->paths;
    guint earlier_notices = spots->job->notices->len;
    if (hd_symbol_file_problem(file))
        hd_job_notice(spots->job, "%s", hd_symbol_file_problem(file));
    spots->job->unnamed_modules += spots->job->notices->len - earlier_notices;
    hd_symbol_file_locate(file, spot->offset, spots->locations);
    for (guint i = 0; i < spots->locations->len; i++) {
        const hd_location *at = &g_array_index(spots->locations, hd_location, i);
        hd_function function = {at->function, spot->module,
                                at->named ? HD_FUNCTION_CODE : HD_FUNCTION_UNNAMED};
        hd_id site = hd_paths_add_site(
            paths, (hd_site){hd_paths_add_distinct_function(paths, function, at->identity),
                             hd_paths_add_file(paths, at->file), at->line, at->inlined});
        g_array_append_val(spots->chains, site);
        if (at->split_part)
            hd_id_map_add(spots->split_sites, site, 0, 1);
    }
    g_array_set_size(spots->chains, spots->chains->len + 1);
}

/* The sites at an address, outermost first and ended by 0. Valid until the next call. */
static const hd_id *chain_of(hd_spots *spots, const hd_spot *spot)
{
    if (!*spot->module)
        return (const hd_id *)spots->chains->data;
    hd_symbol_file *file =
        hd_symbols_file(spots->symbols, spot->module, spot->build_id, spot->build_id_size);
    uint32_t start =
        hd_id_map_add(spots->chain_starts, (uintptr_t)file, spot->offset, spots->chains->len);
    if (start == spots->chains->len)
        add_chain(spots, file, spot);
    return &g_array_index(spots->chains, hd_id, start);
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
static hd_id extend_by_region(hd_spots *spots, hd_id parent, const hd_spot *spot)
{
    hd_paths *paths = spots->job->paths;
    const hd_id *around = chain_of(spots, spot);
    g_autoptr(GArray) inside = g_array_new(FALSE, FALSE, sizeof(hd_id));
    for (; last_site(paths, parent)->inlined &&
           !holds_function(paths, around, last_site(paths, parent)->function);
         parent = hd_paths_path(paths, parent)->parent)
        g_array_prepend_vals(inside, &hd_paths_path(paths, parent)->site, 1);

    parent = extend_by_name(paths, parent, spot->name, HD_FUNCTION_REGION);
    for (guint i = 0; i < inside->len; i++)
        parent = hd_paths_add_path(paths, parent, g_array_index(inside, hd_id, i));
    return parent;
}

/* gcc splits a function in two, and the first part calls the second. That is one call in the
 * source, and no recursion. */
static bool continues_call(const hd_spots *spots, hd_id parent, hd_id site)
{
    const hd_paths *paths = spots->job->paths;
    return hd_id_map_find(spots->split_sites, site, 0) &&
           !hd_id_map_find(spots->split_sites, hd_paths_path(paths, parent)->site, 0) &&
           last_site(paths, parent)->function == hd_paths_site(paths, site)->function;
}

hd_id hd_spots_extend(hd_spots *spots, hd_id parent, const hd_spot *spot)
{
    hd_paths *paths = spots->job->paths;
    if (spot->kind == HD_MODULE_REGION)
        return extend_by_region(spots, parent, spot);
    if (spot->kind == HD_MODULE_NAMED)
        return extend_by_named_code(paths, parent, spot->name);
    if (spot->kind == HD_MODULE_MARKER)
        return extend_by_name(paths, parent, spot->name, HD_FUNCTION_MARKER);
    const hd_id *site = chain_of(spots, spot);
    if (!*site)
        return extend_by_name(paths, parent, "[code of no module]", HD_FUNCTION_MARKER);
    if (continues_call(spots, parent, *site))
        parent = hd_paths_path(paths, parent)->parent;
    for (; *site; site++)
        parent = hd_paths_add_path(paths, parent, *site);
    return parent;
}
