#include "host/symbols/elf/data_objects.h"

#include "host/symbols/elf/die_name.h"

#include <dwarf.h>
#include <gelf.h>

#define NESTING_MAX 256
/* DWARF's numbers for the registers that clang makes a frame's base on x86-64. */
#define FRAME_POINTER 6
#define STACK_POINTER 7
#define FRAME_POINTER_FROM_CFA (-16)

typedef struct {
    hd_data_place place;
    bool is_x86_64;
    GArray *found;
} search;

typedef struct {
    bool in_scope;
    bool has_base; /* it is in the function that was asked about, and that one's base is known */
    int64_t base;  /* from the CFA */
    unsigned nesting;
} scope;

/* NULL unless the location is a single operation. */
static const Dwarf_Op *location_of(Dwarf_Die *die, unsigned name, uint64_t address,
                                   Dwarf_Attribute *attribute)
{
    Dwarf_Op *operations;
    size_t length;
    bool single = dwarf_attr(die, name, attribute) &&
                  dwarf_getlocation_addr(attribute, address, &operations, &length, 1) == 1 &&
                  length == 1;
    return single ? operations : NULL;
}

static void enter_function(const search *s, Dwarf_Die *function, scope *inner)
{
    Dwarf_Attribute attribute;
    const Dwarf_Op *base =
        inner->in_scope ? location_of(function, DW_AT_frame_base, s->place.address, &attribute)
                        : NULL;
    bool by_frame = base && s->is_x86_64 && base->atom == DW_OP_reg0 + FRAME_POINTER;
    bool by_stack = base && s->is_x86_64 && base->atom == DW_OP_reg0 + STACK_POINTER;
    inner->has_base = by_frame || by_stack || (base && base->atom == DW_OP_call_frame_cfa);
    inner->base = by_frame ? FRAME_POINTER_FROM_CFA : by_stack ? -(int64_t)s->place.frame_bytes : 0;
}

static bool find_start(const search *s, Dwarf_Die *variable, scope within, int64_t *start)
{
    Dwarf_Attribute attribute, indexed;
    const Dwarf_Op *op = location_of(variable, DW_AT_location, s->place.address, &attribute);
    if (!op)
        return false;
    Dwarf_Addr number = op->number;
    bool is_static = op->atom == DW_OP_addr || (op->atom == DW_OP_addrx &&
                                                !dwarf_getlocation_attr(&attribute, op, &indexed) &&
                                                !dwarf_formaddr(&indexed, &number));
    *start = (int64_t)(number + (is_static ? 0 : (uint64_t)within.base));
    return s->place.frame_bytes ? op->atom == DW_OP_fbreg && within.has_base : is_static;
}

static void consider(const search *s, Dwarf_Die *die, scope within)
{
    Dwarf_Die type;
    Dwarf_Word bytes;
    int64_t start;
    if (!find_start(s, die, within, &start) || start > s->place.offset ||
        !hd_die_type(die, &type) || dwarf_aggregate_size(&type, &bytes) ||
        (uint64_t)s->place.offset - (uint64_t)start >= bytes)
        return;
    hd_data_object variable = {.name = dwarf_diename(die),
                               .bytes = bytes,
                               .bytes_before = (uint64_t)s->place.offset - (uint64_t)start,
                               .in_scope = within.in_scope || !s->place.frame_bytes};
    for (int i = 0; i < NESTING_MAX && dwarf_tag(&type) == DW_TAG_array_type; i++)
        if (!hd_die_type(&type, &type))
            return;
    if (dwarf_tag(&type) == DW_TAG_base_type && dwarf_diename(&type)) {
        variable.element = dwarf_diename(&type);
        variable.encoding = (unsigned)hd_die_number(&type, DW_AT_encoding);
        variable.element_bytes = (unsigned)dwarf_bytesize(&type);
    }
    g_array_append_val(s->found, variable);
}

/* Fortran's common blocks are left out: a call may well run from one member into the next. */
static void visit_children(const search *s, Dwarf_Die *parent, scope within)
{
    Dwarf_Die die;
    if (within.nesting++ > NESTING_MAX || dwarf_child(parent, &die))
        return;
    do {
        int tag = dwarf_tag(&die);
        scope inner = within;
        if (tag == DW_TAG_variable || tag == DW_TAG_formal_parameter) {
            consider(s, &die, within);
        } else if (tag == DW_TAG_subprogram || tag == DW_TAG_lexical_block ||
                   tag == DW_TAG_inlined_subroutine || tag == DW_TAG_namespace ||
                   tag == DW_TAG_module) {
            inner.in_scope = dwarf_haspc(&die, s->place.address) == 1;
            if (tag == DW_TAG_subprogram)
                enter_function(s, &die, &inner);
            visit_children(s, &die, inner);
        }
    } while (dwarf_siblingof(&die, &die) == 0);
}

GArray *hd_data_objects_at(Dwarf *dwarf, hd_data_place place)
{
    GElf_Ehdr header;
    search s = {place, gelf_getehdr(dwarf_getelf(dwarf), &header) && header.e_machine == EM_X86_64,
                g_array_new(FALSE, FALSE, sizeof(hd_data_object))};
    Dwarf_Die unit;
    for (Dwarf_CU *each = NULL; !dwarf_get_units(dwarf, each, &each, NULL, NULL, &unit, NULL);)
        if (unit.addr && dwarf_haspc(&unit, place.address) == 1) {
            visit_children(&s, &unit, (scope){0});
            break;
        }
    return s.found;
}
