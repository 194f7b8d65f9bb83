#include "host/symbols/largest_array.h"

#include "host/symbols/elf/die_name.h"

#include <dwarf.h>
#include <string.h>

#define NESTING_MAX 64

typedef struct {
    uint64_t address, frame_bytes;
    hd_local_array fixed, automatic;
    unsigned automatic_count;
} search;

static bool is_static(Dwarf_Die *variable)
{
    Dwarf_Attribute location;
    Dwarf_Op *operations;
    size_t count;
    return dwarf_hasattr(variable, DW_AT_declaration) ||
           (dwarf_attr(variable, DW_AT_location, &location) &&
            dwarf_getlocation(&location, &operations, &count) == 0 && count == 1 &&
            (operations->atom == DW_OP_addr || operations->atom == DW_OP_addrx));
}

static void consider(search *found, Dwarf_Die *variable)
{
    Dwarf_Die type;
    Dwarf_Word bytes;
    int line;
    const char *name = dwarf_diename(variable);
    /* gfortran describes an array once more under a name of its own, such as A.9. */
    if (!name || strchr(name, '.') || dwarf_decl_line(variable, &line) != 0 ||
        is_static(variable) || !hd_die_type(variable, &type))
        return;
    hd_local_array array = {name, (uint32_t)line};
    if (dwarf_aggregate_size(&type, &bytes) == 0) {
        if (2 * bytes > found->frame_bytes && bytes <= found->frame_bytes)
            found->fixed = array;
    } else if (dwarf_tag(&type) == DW_TAG_array_type &&
               !dwarf_hasattr(&type, DW_AT_data_location)) { /* as an allocatable array has */
        found->automatic = array;
        found->automatic_count++;
    }
}

static void visit(search *found, Dwarf_Die *parent, bool is_in_function, int nesting)
{
    Dwarf_Die die;
    for (int end = nesting > NESTING_MAX || dwarf_child(parent, &die); !end;
         end = dwarf_siblingof(&die, &die)) {
        int tag = dwarf_tag(&die);
        if (tag == DW_TAG_variable && is_in_function)
            consider(found, &die);
        else if (tag == DW_TAG_subprogram)
            visit(found, &die, dwarf_haspc(&die, found->address) == 1, nesting + 1);
        else if (tag == DW_TAG_lexical_block || tag == DW_TAG_module || tag == DW_TAG_namespace ||
                 (tag == DW_TAG_inlined_subroutine && dwarf_haspc(&die, found->address) == 1))
            visit(found, &die, is_in_function, nesting + 1);
    }
}

hd_local_array hd_largest_array(hd_symbol_file *file, uint64_t address, uint64_t frame_bytes)
{
    Dwarf *dwarf = hd_symbol_file_dwarf(file);
    search found = {.address = address, .frame_bytes = frame_bytes};
    Dwarf_Die unit;
    for (Dwarf_CU *each = NULL;
         dwarf && !dwarf_get_units(dwarf, each, &each, NULL, NULL, &unit, NULL);) {
        if (unit.addr && dwarf_haspc(&unit, address) == 1)
            visit(&found, &unit, false, 0);
    }
    return found.fixed.name || found.automatic_count != 1 ? found.fixed : found.automatic;
}
