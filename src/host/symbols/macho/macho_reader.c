#include "host/symbols/macho/macho_reader.h"

#include "core/os/macho_functions.h"
#include "host/symbols/aliases.h"
#include "host/symbols/macho/dsym_lines.h"
#include "host/symbols/source_names.h"

#include <string.h>

typedef struct {
    hd_symbol_file common;
    hd_macho_file module, dsym; /* either may be all zeroes */
    hd_dsym_lines *lines;       /* NULL without a dSYM */
    hd_ranges *bounds, *names;  /* NULL until needed */
    bool uses_fortran;
} macho_module;

static void clear(hd_symbol_file *common)
{
    macho_module *file = (macho_module *)common;
    g_clear_pointer(&file->lines, hd_dsym_lines_free);
    g_clear_pointer(&file->bounds, g_array_unref);
    g_clear_pointer(&file->names, g_array_unref);
    hd_macho_file_clear(&file->module);
    hd_macho_file_clear(&file->dsym);
}

static void add_symbols(GArray *all, const hd_macho *macho)
{
    hd_macho_symbols symbols = hd_macho_symbols_of(macho);
    for (hd_macho_symbol symbol; hd_macho_next_symbol(&symbols, &symbol);) {
        hd_function_symbol function = {symbol.address, 0, symbol.name, !symbol.is_external};
        g_array_append_val(all, function);
    }
}

/* A function lasts until the next one starts, or its section ends. */
static hd_ranges *read_bounds(const macho_module *file, const GArray *symbols)
{
    const hd_macho *module = &file->module.macho;
    g_autoptr(GArray) starts = hd_ranges_new();
    hd_macho_starts listed = hd_macho_starts_of(module);
    while (hd_macho_next_start(&listed))
        hd_ranges_add(starts, listed.address, listed.address + 1, 0);
    bool trusts_symbols = starts->len > 0 || file->lines || hd_macho_symbols_are_bounds(module);
    for (guint i = 0; trusts_symbols && i < symbols->len; i++) {
        uint64_t start = g_array_index(symbols, hd_function_symbol, i).start;
        hd_ranges_add(starts, start, start + 1, 0);
    }
    hd_ranges_sort(starts);

    hd_ranges *bounds = hd_ranges_new();
    hd_macho_section section = {0};
    for (guint i = 0; i < starts->len; i++) {
        uint64_t start = g_array_index(starts, hd_range, i).start;
        uint64_t next =
            i + 1 < starts->len ? g_array_index(starts, hd_range, i + 1).start : UINT64_MAX;
        if (hd_address_range_holds(section.range, start, 1) ||
            hd_macho_section_at(file->lines ? &file->dsym.macho : module, start, &section))
            hd_ranges_add(bounds, start, MIN(next, section.range.end), 0);
    }
    hd_ranges_sort(bounds);
    return bounds;
}

static void read_tables(macho_module *file)
{
    g_autoptr(GArray) symbols = g_array_new(FALSE, FALSE, sizeof(hd_function_symbol));
    add_symbols(symbols, &file->module.macho);
    add_symbols(symbols, &file->dsym.macho);
    file->bounds = read_bounds(file, symbols);
    for (guint i = 0; i < symbols->len; i++) {
        hd_function_symbol *symbol = &g_array_index(symbols, hd_function_symbol, i);
        const hd_range *function = hd_ranges_find(file->bounds, symbol->start);
        symbol->end = function ? function->end : 0;
    }
    file->names = hd_choose_among_aliases(symbols);
    const hd_cursor *commands = &file->module.macho.commands;
    file->uses_fortran = commands->at && memmem(commands->at, hd_cursor_left(commands),
                                                "libgfortran", strlen("libgfortran"));
}

static void locate(hd_symbol_file *common, uint64_t address, GArray *locations)
{
    macho_module *file = (macho_module *)common;
    if (!file->names)
        read_tables(file);
    const hd_range *symbol =
        hd_ranges_find(file->names, address + hd_macho_renumbering(&file->module.macho));
    if (!symbol)
        return;
    g_array_index(locations, hd_location, 0).function =
        hd_symbol_file_keep(common, hd_source_name(hd_range_name(symbol), file->uses_fortran));
    g_array_index(locations, hd_location, 0).identity = hd_symbol_identity(hd_range_name(symbol));
    if (file->lines)
        hd_dsym_lines_locate(file->lines, address, locations);
}

static uint64_t function_start(hd_symbol_file *common, uint64_t address)
{
    const macho_module *file = (macho_module *)common;
    uint64_t added = hd_macho_renumbering(&file->module.macho);
    const hd_range *function = hd_ranges_find(file->bounds, address + added);
    return function ? function->start - added : address;
}

hd_symbol_file *hd_macho_loaded_open(const hd_file_request *request, const hd_macho *loaded)
{
    static const hd_file_reader reader = {
        .locate = locate, .function_start = function_start, .clear = clear};
    macho_module *file = g_new0(macho_module, 1);
    file->common = hd_symbol_file_start(&reader, request);
    if (loaded)
        file->module.macho = *loaded;
    return &file->common;
}

hd_symbol_file *hd_macho_file_open(const hd_file_request *request)
{
    g_autoptr(GMappedFile) mapping = hd_macho_map(request->readable_path);
    g_autoptr(GError) error = NULL;
    hd_macho_file module = {0}, dsym = {0};
    bool is_read =
        mapping && hd_macho_file_choose(&module, request->path, mapping, request->build_id, &error);
    g_autofree char *id = is_read ? hd_macho_build_id(&module.macho) : g_strdup(request->build_id);
    bool has_dsym = hd_dsym_find(&dsym, request->path, id);
    if (!mapping && !has_dsym)
        return NULL;

    macho_module *file = (macho_module *)hd_macho_loaded_open(request, NULL);
    file->module = module;
    file->dsym = dsym;
    if (has_dsym)
        file->lines = hd_dsym_lines_new(&file->dsym, request->texts);
    else if (error)
        hd_symbol_file_give_up(&file->common, error->message);
    return &file->common;
}
