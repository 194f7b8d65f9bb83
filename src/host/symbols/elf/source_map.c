#include "host/symbols/elf/source_map.h"

#include "core/base/hash.h"
#include "host/symbols/elf/code_ranges.h"
#include "host/symbols/elf/die_name.h"
#include "host/symbols/source_names.h"

#include <dwarf.h>
#include <string.h>

#define MAX_NESTING 512

typedef struct {
    Dwarf_Die die;
    hd_ranges *bodies; /* offsets of the entries of compiled functions; NULL until indexed */
    Dwarf_Die content; /* `die`, or its other half in a .dwo file */
} source_unit;

struct hd_source_map {
    const hd_ranges *functions;
    GStringChunk *texts;
    GArray *units;       /* source_unit */
    hd_ranges *by_range; /* indices of units */
    GHashTable *symbols; /* origin of a function, to the symbol of a compiled copy */
    GHashTable *names;   /* origin of a function, to its name */
    GHashTable *paths;   /* libdw's name of a file, to its full path */
};

/* Returns the start of the first range, or 0. */
static uint64_t add_ranges(hd_ranges *ranges, Dwarf_Die *die, uint64_t value)
{
    Dwarf_Addr base, start, end, first = 0;
    for (ptrdiff_t next = 0; (next = dwarf_ranges(die, next, &base, &start, &end)) > 0;) {
        hd_ranges_add(ranges, start, end, value);
        first = first ? first : start;
    }
    return first;
}

/* Units give their own ranges, so .debug_aranges, which clang leaves out, is not needed. */
hd_source_map *hd_source_map_new(Dwarf *dwarf, const hd_ranges *functions, GStringChunk *texts)
{
    hd_source_map *map = g_new(hd_source_map, 1);
    *map = (hd_source_map){functions,
                           texts,
                           g_array_new(FALSE, FALSE, sizeof(source_unit)),
                           hd_ranges_new(),
                           g_hash_table_new(NULL, NULL),
                           g_hash_table_new(NULL, NULL),
                           g_hash_table_new(NULL, NULL)};
    source_unit unit = {0};
    uint8_t type;
    for (Dwarf_CU *cu = NULL; dwarf_get_units(dwarf, cu, &cu, NULL, &type, &unit.die, NULL) == 0;) {
        if (type == DW_UT_compile || type == DW_UT_skeleton) {
            add_ranges(map->by_range, &unit.die, map->units->len);
            g_array_append_val(map->units, unit);
        }
    }
    hd_ranges_sort(map->by_range);
    return map;
}

void hd_source_map_free(hd_source_map *map)
{
    for (guint i = 0; i < map->units->len; i++)
        g_clear_pointer(&g_array_index(map->units, source_unit, i).bodies, g_array_unref);
    g_array_unref(map->units);
    g_array_unref(map->by_range);
    g_hash_table_unref(map->symbols);
    g_hash_table_unref(map->names);
    g_hash_table_unref(map->paths);
    g_free(map);
}

static void index_function(hd_source_map *map, source_unit *unit, Dwarf_Die *function)
{
    uint64_t start = add_ranges(unit->bodies, function, dwarf_dieoffset(function));
    const hd_range *symbol = start ? hd_ranges_find(map->functions, start) : NULL;
    if (symbol)
        g_hash_table_insert(map->symbols, hd_die_origin(function).addr,
                            (gpointer)hd_range_name(symbol));
}

static void index_scope(hd_source_map *map, source_unit *unit, Dwarf_Die *scope, int depth)
{
    Dwarf_Die child;
    for (int end = dwarf_child(scope, &child); !end; end = dwarf_siblingof(&child, &child)) {
        int tag = dwarf_tag(&child);
        if (tag == DW_TAG_subprogram && !dwarf_hasattr(&child, DW_AT_declaration))
            index_function(map, unit, &child);
        bool may_hold_code = tag == DW_TAG_subprogram || tag == DW_TAG_namespace ||
                             tag == DW_TAG_module || tag == DW_TAG_lexical_block ||
                             tag == DW_TAG_structure_type || tag == DW_TAG_class_type ||
                             tag == DW_TAG_union_type;
        if (may_hold_code && depth < MAX_NESTING)
            index_scope(map, unit, &child, depth + 1);
    }
}

static void index_unit(hd_source_map *map, source_unit *unit)
{
    if (dwarf_cu_info(unit->die.cu, NULL, NULL, NULL, &unit->content, NULL, NULL, NULL) != 0 ||
        !unit->content.addr)
        unit->content = unit->die;
    unit->bodies = hd_ranges_new();
    index_scope(map, unit, &unit->content, 0);
    hd_ranges_sort(unit->bodies);
}

/* The symbol of a compiled copy comes first: it is what the function is called without DWARF, and
 * it is the public alias. Only for Fortran does DWARF know better. */
static const char *name_of(hd_source_map *map, Dwarf_Die *function)
{
    void *origin = hd_die_origin(function).addr;
    const char *known = g_hash_table_lookup(map->names, origin);
    if (known)
        return known;
    const char *symbol = g_hash_table_lookup(map->symbols, origin);
    g_autofree char *name = symbol && !hd_die_is_fortran(function) ? hd_source_name(symbol, false)
                                                                   : hd_die_name(function);
    if (!name)
        return NULL;
    char *kept = g_string_chunk_insert_const(map->texts, name);
    g_hash_table_insert(map->names, origin, kept);
    return kept;
}

static char *full_path(Dwarf_Die *unit, const char *file)
{
    Dwarf_Attribute attribute;
    const char *folder = dwarf_formstring(dwarf_attr(unit, DW_AT_comp_dir, &attribute));
    if (folder && g_path_is_absolute(folder))
        return g_canonicalize_filename(file, folder);
    return g_path_is_absolute(file) ? g_canonicalize_filename(file, "/") : g_strdup(file);
}

static uint64_t hash_of_declaring_file(source_unit *unit, Dwarf_Die *function)
{
    /* The number counts in the unit that holds the attribute: with LTO or dwz, another one. */
    Dwarf_Attribute attribute;
    Dwarf_Word number;
    Dwarf_Die holder = unit->die;
    Dwarf_Files *files;
    if (dwarf_formudata(dwarf_attr_integrate(function, DW_AT_decl_file, &attribute), &number) !=
            0 ||
        (attribute.cu != unit->content.cu &&
         !dwarf_cu_die(attribute.cu, &holder, NULL, NULL, NULL, NULL, NULL, NULL)) ||
        dwarf_getsrcfiles(&holder, &files, NULL) != 0)
        return 0;
    const char *file = dwarf_filesrc(files, number, NULL, NULL);
    g_autofree char *path = file ? full_path(&holder, file) : NULL;
    return path ? hd_hash_bytes(0, path, strlen(path)) : 0;
}

/* The linker keeps public functions apart. Others are known by where they are written, so that one
 * in a header is the same function in every file that includes it. */
static uint64_t identity_of(source_unit *unit, Dwarf_Die *function)
{
    const char *symbol = hd_die_linkage_name(function);
    uint64_t identity = symbol ? hd_symbol_identity(symbol) : 0;
    if (dwarf_hasattr_integrate(function, DW_AT_external))
        return identity;
    return hd_hash_pair(hash_of_declaring_file(unit, function),
                        identity + hd_die_position(function));
}

static void set_line(hd_source_map *map, source_unit *unit, const char *file, uint64_t line,
                     GArray *locations)
{
    if (!file)
        return;
    char *path = g_hash_table_lookup(map->paths, file);
    if (!path) {
        g_autofree char *full = full_path(&unit->die, file);
        path = g_string_chunk_insert_const(map->texts, full);
        g_hash_table_insert(map->paths, (gpointer)file, path);
    }
    hd_location *last = &g_array_index(locations, hd_location, locations->len - 1);
    last->file = path;
    last->line = line <= INT32_MAX ? (uint32_t)line : 0; /* Go has negative ones */
}

static bool find_inlined(Dwarf_Die *scope, uint64_t address, int depth, Dwarf_Die *call)
{
    Dwarf_Die child;
    for (int end = dwarf_child(scope, &child); !end; end = dwarf_siblingof(&child, &child)) {
        int tag = dwarf_tag(&child);
        if (tag == DW_TAG_inlined_subroutine && dwarf_haspc(&child, address) > 0) {
            *call = child;
            return true;
        }
        /* gcc's blocks do not always cover the calls inside them. */
        if (tag == DW_TAG_lexical_block && depth < MAX_NESTING &&
            find_inlined(&child, address, depth + 1, call))
            return true;
    }
    return false;
}

/* gcc splits a function in two, and may inline the second part back, as a call from its heading. */
static bool is_rejoined_part(Dwarf_Die *caller, Dwarf_Die *call)
{
    return hd_die_origin(caller).addr == hd_die_origin(call).addr &&
           hd_die_number(call, DW_AT_call_line) == hd_die_number(call, DW_AT_decl_line) &&
           hd_die_number(call, DW_AT_call_column) == hd_die_number(call, DW_AT_decl_column);
}

static void add_functions(hd_source_map *map, source_unit *unit, Dwarf_Die scope, uint64_t address,
                          GArray *locations)
{
    hd_location *outermost = &g_array_index(locations, hd_location, 0);
    outermost->function = name_of(map, &scope);
    outermost->identity = identity_of(unit, &scope);
    const hd_range *symbol = hd_ranges_find(map->functions, address);
    outermost->split_part = symbol && hd_symbol_is_split_part(hd_range_name(symbol));
    Dwarf_Files *files = NULL;
    dwarf_getsrcfiles(&unit->die, &files, NULL);
    for (Dwarf_Die call; find_inlined(&scope, address, 0, &call); scope = call) {
        hd_location inlined = {.function = name_of(map, &call), .named = true, .inlined = true};
        if (!inlined.function || is_rejoined_part(&scope, &call))
            continue;
        inlined.identity = identity_of(unit, &call);
        if (dwarf_hasattr(&call, DW_AT_call_file))
            set_line(map, unit,
                     dwarf_filesrc(files, hd_die_number(&call, DW_AT_call_file), NULL, NULL),
                     hd_die_number(&call, DW_AT_call_line), locations);
        g_array_append_val(locations, inlined);
    }
}

void hd_source_map_locate(hd_source_map *map, uint64_t address, GArray *locations)
{
    const hd_range *range = hd_ranges_find(map->by_range, address);
    if (!range)
        return;
    source_unit *unit = &g_array_index(map->units, source_unit, range->value);
    if (!unit->bodies)
        index_unit(map, unit);

    const hd_range *body = hd_ranges_find(unit->bodies, address);
    Dwarf_Die function;
    if (body && dwarf_offdie(dwarf_cu_getdwarf(unit->content.cu), body->value, &function))
        add_functions(map, unit, function, address, locations);

    Dwarf_Line *row = dwarf_getsrc_die(&unit->die, address);
    int line;
    if (row && dwarf_lineno(row, &line) == 0)
        set_line(map, unit, dwarf_linesrc(row, NULL, NULL), line, locations);
}

const char *hd_source_map_producer(hd_source_map *map, uint64_t address)
{
    const hd_range *range = hd_ranges_find(map->by_range, address);
    if (!range)
        return NULL;
    source_unit *unit = &g_array_index(map->units, source_unit, range->value);
    if (!unit->bodies)
        index_unit(map, unit);
    Dwarf_Attribute producer;
    return dwarf_formstring(dwarf_attr(&unit->content, DW_AT_producer, &producer));
}
