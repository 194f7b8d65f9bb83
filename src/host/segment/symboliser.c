#include "host/segment/symboliser.h"

#include "host/model/id_map.h"
#include "host/segment/cuda_frames.h"
#include "host/symbols/demangle.h"

struct hd_symboliser {
    hd_job *job;
    hd_symbols *symbols;
    GArray *locations;
    hd_id_map *chain_starts; /* symbol file and address, to an index into `chains` */
    GArray *chains;          /* lists of site ids, each ended by 0 */
    hd_id_map *split_sites;  /* the sites in second parts of split functions, to 1 */
};

hd_symboliser *hd_symboliser_new(hd_job *job, hd_symbols *symbols)
{
    hd_symboliser *symboliser = g_new(hd_symboliser, 1);
    *symboliser =
        (hd_symboliser){.job = job,
                        .symbols = symbols,
                        .locations = g_array_new(FALSE, FALSE, sizeof(hd_location)),
                        .split_sites = hd_id_map_new(),
                        .chain_starts = hd_id_map_new(),
                        .chains = g_array_set_size(g_array_new(FALSE, TRUE, sizeof(hd_id)), 1)};
    return symboliser;
}

void hd_symboliser_free(hd_symboliser *symboliser)
{
    g_array_unref(symboliser->locations);
    hd_id_map_free(symboliser->chain_starts);
    hd_id_map_free(symboliser->split_sites);
    g_array_unref(symboliser->chains);
    g_free(symboliser);
}

static const char *name_of(const hd_frame_key *frame_key)
{
    return *frame_key->name ? frame_key->name : "[unnamed]";
}

static hd_id extend_by_name(hd_paths *paths, hd_id parent, const hd_frame_key *frame_key)
{
    g_autofree char *demangled =
        frame_key->kind == HD_FRAME_GPU_KERNEL || frame_key->kind == HD_FRAME_AGENT
            ? hd_demangle(frame_key->name)
            : NULL;
    if (frame_key->kind == HD_FRAME_GPU_CALL)
        parent = hd_cuda_without_glue(paths, parent, frame_key->name);
    hd_function function = {
        .name = demangled ? demangled : name_of(frame_key), .module = "", .kind = frame_key->kind};
    hd_site site = {.function = hd_paths_add_function(paths, function),
                    .file = *frame_key->file ? hd_paths_add_file(paths, frame_key->file) : 0,
                    .line = frame_key->line};
    return hd_paths_add_path(paths, parent, hd_paths_add_site(paths, site));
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
        hd_function function = {.name = at->function,
                                .module = frame_key->module,
                                .kind =
                                    at->named ? hd_kind_of_symbol(at->function) : HD_FRAME_UNNAMED};
        hd_id site = hd_paths_add_site(
            paths, (hd_site){hd_paths_add_distinct_function(paths, function, at->identity),
                             hd_paths_add_file(paths, at->file), at->line, at->inlined});
        g_array_append_val(symboliser->chains, site);
        if (at->split_part)
            hd_id_map_add(symboliser->split_sites, site, 0, 1);
    }
    g_array_set_size(symboliser->chains, symboliser->chains->len + 1);
}

hd_symbol_file *hd_symboliser_file(hd_symboliser *symboliser, const hd_frame_key *frame_key)
{
    return hd_symbols_file(symboliser->symbols, frame_key->module, frame_key->build_id,
                           frame_key->build_id_size);
}

const hd_id *hd_symboliser_sites(hd_symboliser *symboliser, const hd_frame_key *frame_key)
{
    if (!*frame_key->module)
        return (const hd_id *)symboliser->chains->data;
    hd_symbol_file *file = hd_symboliser_file(symboliser, frame_key);
    uint32_t start = hd_id_map_add(symboliser->chain_starts, (uintptr_t)file, frame_key->offset,
                                   symboliser->chains->len);
    if (start == symboliser->chains->len)
        add_chain(symboliser, file, frame_key);
    return &g_array_index(symboliser->chains, hd_id, start);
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
    const hd_id *around = hd_symboliser_sites(symboliser, frame_key);
    g_autoptr(GArray) inside = g_array_new(FALSE, FALSE, sizeof(hd_id));
    for (; hd_path_site(paths, parent)->inlined &&
           !holds_function(paths, around, hd_path_site(paths, parent)->function);
         parent = hd_paths_path(paths, parent)->parent)
        g_array_prepend_vals(inside, &hd_paths_path(paths, parent)->site, 1);

    parent = extend_by_name(paths, parent, frame_key);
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
           hd_path_site(paths, parent)->function == hd_paths_site(paths, site)->function;
}

hd_id hd_symboliser_extend(hd_symboliser *symboliser, hd_id parent, const hd_frame_key *frame_key)
{
    hd_paths *paths = symboliser->job->paths;
    if (frame_key->kind == HD_FRAME_REGION)
        return extend_by_region(symboliser, parent, frame_key);
    if (frame_key->kind != HD_FRAME_NATIVE)
        return extend_by_name(paths, parent, frame_key);
    const hd_id *site = hd_symboliser_sites(symboliser, frame_key);
    if (!*site)
        return hd_paths_extend(paths, parent, HD_FRAME_MARKER, hd_marker_name(HD_MARKER_NO_MODULE));
    if (continues_call(symboliser, parent, *site))
        parent = hd_paths_path(paths, parent)->parent;
    for (; *site; site++)
        parent = hd_paths_add_path(paths, parent, *site);
    return parent;
}
