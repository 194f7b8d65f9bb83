/* Names from an ELF file: its symbols, its DWARF, and its separate debug file. */
#include "host/symbols/elf/code_ranges.h"
#include "host/symbols/elf/debug_file.h"
#include "host/symbols/elf/source_map.h"
#include "host/symbols/linux/inflated.h"
#include "host/symbols/reader.h"
#include "host/symbols/source_names.h"
#include "host/util/reading.h"

#include <string.h>

#define USUAL_COMPRESSION 3

typedef struct {
    hd_symbol_file common;
    hd_debuginfod *servers;
    char *build_id;
    Elf *elf, *debug, *shared; /* any may be NULL */
    char *debug_path;
    bool debug_sought;
    hd_inflated *inflated, *shared_inflated; /* NULL unless compressed */
    Dwarf *dwarf, *shared_dwarf;
    hd_source_map *sources;
    bool uses_fortran;
    hd_ranges *functions, *stubs, *frames; /* NULL until needed */
    GHashTable *spellings;                 /* by the address of the symbol's text */
    GHashTable *first_copies;              /* a symbol, to the first function met that has it */
} elf_module;

static void clear(hd_symbol_file *common)
{
    elf_module *file = (elf_module *)common;
    g_clear_pointer(&file->sources, hd_source_map_free);
    g_clear_pointer(&file->functions, g_array_unref);
    g_clear_pointer(&file->stubs, g_array_unref);
    g_clear_pointer(&file->frames, g_array_unref);
    g_hash_table_unref(file->spellings);
    g_hash_table_unref(file->first_copies);
    dwarf_end(file->dwarf);
    dwarf_end(file->shared_dwarf);
    g_clear_pointer(&file->inflated, hd_inflated_free);
    g_clear_pointer(&file->shared_inflated, hd_inflated_free);
    elf_end(file->elf);
    elf_end(file->debug);
    elf_end(file->shared);
    g_free(file->build_id);
    g_free(file->debug_path);
}

static void seek_debug_file(elf_module *file)
{
    if (!file->debug_sought && !hd_elf_has_dwarf(file->elf))
        file->debug =
            hd_debug_file_find(file->servers, file->elf, file->common.path, file->build_id,
                               &file->debug_path, &file->common.met_passing_failure);
    file->debug_sought = true;
}

static bool open_module(elf_module *file, const char *readable_path, GError **error)
{
    bool vdso = strcmp(file->common.path, "[vdso]") == 0;
    g_autoptr(Elf) elf = vdso ? hd_elf_open_vdso() : hd_elf_open(readable_path, error);
    if (!elf)
        return vdso ? hd_fail(error, "this kernel has none") : false;
    g_autofree char *build_id = hd_elf_build_id(elf);
    if (*file->build_id && strcmp(build_id, file->build_id) != 0)
        return hd_fail(error, vdso ? "it is another kernel's" : "it has changed since it ran");
    g_free(file->build_id);
    file->build_id = g_steal_pointer(&build_id);
    file->elf = g_steal_pointer(&elf);
    return true;
}

static Elf *debug_holder(const elf_module *file)
{
    return file->debug ? file->debug : file->elf;
}

static Dwarf *begin_dwarf(Elf *elf, hd_inflated **inflated)
{
    *inflated = hd_inflated_new(elf);
    return dwarf_begin_elf(*inflated ? hd_inflated_elf(*inflated) : elf, DWARF_C_READ, NULL);
}

static void read_dwarf(elf_module *file)
{
    Elf *holder = debug_holder(file);
    if (!hd_elf_has_dwarf(holder) || !(file->dwarf = begin_dwarf(holder, &file->inflated)))
        return;
    if (!hd_debug_file_find_shared(file->servers, file->dwarf,
                                   file->debug ? file->debug_path : file->common.path,
                                   &file->shared, &file->common.met_passing_failure))
        return;
    if (file->shared) {
        file->shared_dwarf = begin_dwarf(file->shared, &file->shared_inflated);
        dwarf_setalt(file->dwarf, file->shared_dwarf);
    }
    file->sources = hd_source_map_new(file->dwarf, file->functions, file->common.texts);
}

static void read_tables(elf_module *file)
{
    seek_debug_file(file);
    file->functions = hd_read_functions(file->elf, file->debug);
    file->uses_fortran = hd_elf_section_has_text(file->elf, ".dynstr", "libgfortran");
    read_dwarf(file);
}

static const char *spelling_of(elf_module *file, const hd_range *range)
{
    const char *symbol = hd_range_name(range);
    const char *name = g_hash_table_lookup(file->spellings, symbol);
    if (!name) {
        name = hd_symbol_file_keep(&file->common, hd_source_name(symbol, file->uses_fortran));
        g_hash_table_insert(file->spellings, (gpointer)symbol, (gpointer)name);
    }
    return name;
}

/* Without DWARF, only their addresses tell apart the static functions of different files, and
 * nothing tells a call of a split function's second part from recursion. */
static uint64_t identity_of(elf_module *file, const hd_range *function)
{
    const char *symbol = hd_range_name(function);
    const hd_range *first = g_hash_table_lookup(file->first_copies, symbol);
    if (!first)
        g_hash_table_insert(file->first_copies, (gpointer)symbol, (gpointer)function);
    return (first && first->start != function->start) || hd_symbol_is_split_part(symbol)
               ? function->start
               : hd_symbol_identity(symbol);
}

static const char *stub_name(elf_module *file, uint64_t address)
{
    if (!hd_may_be_stub(file->elf, address))
        return NULL;
    if (!file->stubs)
        file->stubs = hd_read_stubs(file->elf, file->functions);
    const hd_range *stub = hd_ranges_find(file->stubs, address);
    return stub ? hd_symbol_file_keep(&file->common,
                                      g_strconcat(spelling_of(file, stub), "@plt", NULL))
                : NULL;
}

static const hd_range *frame_at(elf_module *file, uint64_t address)
{
    if (!file->frames)
        file->frames = hd_read_frames(file->elf);
    return hd_ranges_find(file->frames, address);
}

static uint64_t function_start(hd_symbol_file *common, uint64_t address)
{
    const hd_range *frame = frame_at((elf_module *)common, address);
    return frame ? frame->start : address;
}

static void locate(hd_symbol_file *common, uint64_t address, GArray *locations)
{
    elf_module *file = (elf_module *)common;
    if (!file->functions)
        read_tables(file);
    if (file->sources)
        hd_source_map_locate(file->sources, address, locations);
    hd_location *outermost = (hd_location *)locations->data;
    if (outermost->function)
        return;
    const hd_range *function = hd_ranges_find(file->functions, address);
    outermost->function = function ? spelling_of(file, function) : stub_name(file, address);
    outermost->identity = function ? identity_of(file, function) : 0;
}

static uint64_t prepare(hd_symbol_file *common)
{
    elf_module *file = (elf_module *)common;
    seek_debug_file(file);
    GElf_Shdr header;
    uint64_t bytes = hd_elf_section(file->elf, ".dynsym", &header) ? header.sh_size : 0;
    if (hd_elf_section(debug_holder(file), ".debug_info", &header))
        bytes += header.sh_size * (header.sh_flags & SHF_COMPRESSED ? USUAL_COMPRESSION : 1);
    return bytes;
}

static bool find_code(hd_symbol_file *common, uint64_t address, hd_machine_code *code)
{
    elf_module *file = (elf_module *)common;
    GElf_Ehdr header;
    if (!file->elf || !gelf_getehdr(file->elf, &header))
        return false;
    if (!file->functions)
        read_tables(file);
    const hd_range *range = hd_ranges_find(file->functions, address);
    if (!range && !(range = frame_at(file, address)))
        return false;
    *code = (hd_machine_code){
        range->start, hd_elf_loaded_bytes(file->elf, range->start, range->end - range->start),
        range->end - range->start, header.e_machine};
    return code->bytes != NULL;
}

static const char *find_producer(hd_symbol_file *common, uint64_t address)
{
    elf_module *file = (elf_module *)common;
    if (!file->functions)
        read_tables(file);
    return file->sources ? hd_source_map_producer(file->sources, address) : NULL;
}

static const hd_file_reader reader = {locate,  function_start, clear,
                                      prepare, find_code,      find_producer};

hd_symbol_file *hd_system_file_open(const hd_file_request *request)
{
    elf_module *file = g_new(elf_module, 1);
    *file = (elf_module){.common = hd_symbol_file_start(&reader, request),
                         .servers = request->servers,
                         .build_id = g_strdup(request->build_id),
                         .spellings = g_hash_table_new(NULL, NULL),
                         .first_copies = g_hash_table_new(g_str_hash, g_str_equal)};
    g_autoptr(GError) error = NULL, copy_error = NULL;
    if (open_module(file, request->readable_path, &error) ||
        (request->copy && open_module(file, request->copy, &copy_error)))
        return &file->common;
    file->common.met_passing_failure =
        hd_failure_may_pass(error) || hd_failure_may_pass(copy_error);
    seek_debug_file(file);
    if (!file->debug)
        hd_symbol_file_give_up(&file->common, error->message);
    return &file->common;
}

Dwarf *hd_symbol_file_dwarf(hd_symbol_file *file)
{
    if (file->reader != &reader)
        return NULL;
    elf_module *module = (elf_module *)file;
    if (!module->functions)
        read_tables(module);
    if (module->inflated)
        hd_inflated_add_locations(module->inflated);
    if (module->shared_inflated)
        hd_inflated_add_locations(module->shared_inflated);
    return module->sources ? module->dwarf : NULL;
}
