#include "host/symbols/elf/allocatables.h"

#include "host/symbols/elf/die_name.h"
#include "host/symbols/elf/elf_file.h"

#include <dwarf.h>
#include <stdlib.h>
#include <string.h>

#define NESTING_MAX 64
#define COMPONENT_DEPTH_MAX 6
#define FOLLOWING_BYTES 32 /* how soon after a call its result is looked for */
#define NO_SLOT INT64_MIN

typedef struct {
    Dwarf_Die *unit;
    Dwarf_Addr call, end; /* from the one to the other, the code is of the call's line */
    int64_t slot;         /* where that code stores the result, from the CFA */
    bool sees_allocatable, fills_allocatable, fills_pointer;
} allocation;

static bool has_allocatable_type(Dwarf_Die *parent, int nesting)
{
    Dwarf_Die die;
    for (int end = nesting > NESTING_MAX || dwarf_child(parent, &die); !end;
         end = dwarf_siblingof(&die, &die)) {
        if (dwarf_hasattr(&die, DW_AT_allocated) || has_allocatable_type(&die, nesting + 1))
            return true;
    }
    return false;
}

/* An allocatable scalar is described as a pointer, so any scalar pointer may be one. */
static bool may_hold_allocatable(Dwarf_Die *entity, int depth)
{
    Dwarf_Die type, member;
    if (!hd_die_type(entity, &type))
        return false;
    if (depth > COMPONENT_DEPTH_MAX || dwarf_hasattr(&type, DW_AT_allocated) ||
        dwarf_tag(&type) == DW_TAG_pointer_type)
        return true;
    if (dwarf_tag(&type) == DW_TAG_array_type || dwarf_tag(&type) == DW_TAG_reference_type)
        return may_hold_allocatable(&type, depth + 1);
    for (int end = dwarf_child(&type, &member); !end; end = dwarf_siblingof(&member, &member)) {
        if (may_hold_allocatable(&member, depth + 1))
            return true;
    }
    return false;
}

/* Is this "mov %rax, offset(base)" or "str x0, [base, offset]"? `base` is as DWARF numbers it. */
static bool stores_result(int machine, const uint8_t *code, Dwarf_Word base, int64_t *offset)
{
    uint32_t word;
    if (machine == EM_AARCH64) {
        memcpy(&word, code, sizeof word);
        *offset = (word >> 10 & 0xfff) * sizeof(uint64_t);
        return (word & 0xffc003ff) == (0xf9000000 | base << 5);
    }
    enum {
        RBP = 6,
        RSP = 7
    };
    memcpy(&word, code + 3 + (base == RSP), sizeof word);
    *offset = code[2] & 0x40 ? (int8_t)word : (int32_t)word;
    bool has_base = base == RSP ? (code[2] & 0x3f) == 4 && code[3] == 0x24
                                : base == RBP && (code[2] & 0x3f) == 5;
    return machine == EM_X86_64 && code[0] == 0x48 && code[1] == 0x89 && has_base &&
           (code[2] >> 6 == 1 || code[2] >> 6 == 2);
}

static const uint8_t *code_at(Elf *elf, Dwarf_Addr address, size_t size)
{
    GElf_Shdr header = {0};
    hd_cursor text = hd_elf_contents(elf, ".text", &header);
    hd_cursor_take(&text, address - header.sh_addr);
    return hd_cursor_left(&text) >= size ? text.at : NULL;
}

static int64_t find_slot(const allocation *made, const char *module, GError **error)
{
    g_autoptr(Elf) elf = hd_elf_open(module, error);
    const uint8_t *code = code_at(elf, made->call, FOLLOWING_BYTES + sizeof(uint64_t));
    Dwarf_CFI *frames = code ? dwarf_getcfi_elf(elf) : NULL;
    Dwarf_Frame *frame = NULL;
    Dwarf_Op *cfa;
    size_t count;
    GElf_Ehdr header;
    int64_t slot = NO_SLOT, offset;
    if (frames && gelf_getehdr(elf, &header) &&
        dwarf_cfi_addrframe(frames, made->call, &frame) == 0 &&
        dwarf_frame_cfa(frame, &cfa, &count) == 0 && count == 1 && cfa->atom == DW_OP_bregx) {
        size_t step = header.e_machine == EM_AARCH64 ? sizeof(uint32_t) : 1;
        for (size_t at = 1; slot == NO_SLOT && made->call + at < made->end; at += step) {
            if (stores_result(header.e_machine, code + at, cfa->number, &offset))
                slot = offset - (int64_t)cfa->number2;
        }
    }
    free(frame);
    dwarf_cfi_end(frames);
    return slot;
}

/* An array's descriptor starts with the address of its data. A result comes in register 0. */
static bool receives_result(const allocation *made, Dwarf_Die *array)
{
    Dwarf_Attribute location;
    for (Dwarf_Addr at = made->call + 1;
         at < made->end && dwarf_attr(array, DW_AT_location, &location); at++) {
        Dwarf_Op *place;
        size_t count;
        if (dwarf_getlocation_addr(&location, at, &place, &count, 1) != 1 || count == 0 ||
            (count > 1 && place[1].atom != DW_OP_piece))
            continue;
        if (place->atom == DW_OP_fbreg ? (int64_t)place->number == made->slot
                                       : place->atom == DW_OP_reg0 && count > 1)
            return true;
    }
    return false;
}

/* A module's variables are searched at exit, and a procedure's own arrays end when it returns. */
static bool can_seem_lost(Dwarf_Die *scope, Dwarf_Die *variable, bool is_allocatable_array)
{
    if (dwarf_tag(scope) == DW_TAG_module)
        return !dwarf_hasattr(variable, DW_AT_location);
    return !is_allocatable_array || dwarf_tag(variable) == DW_TAG_formal_parameter ||
           dwarf_hasattr_integrate(scope, DW_AT_main_subprogram);
}

/* Locations mean something only in a scope that `is_running`, and not in its host. */
static void survey_variables(allocation *made, Dwarf_Die *scope, bool is_running)
{
    Dwarf_Die die, type;
    for (int end = dwarf_child(scope, &die); !end; end = dwarf_siblingof(&die, &die)) {
        if ((dwarf_tag(&die) != DW_TAG_variable && dwarf_tag(&die) != DW_TAG_formal_parameter) ||
            !hd_die_type(&die, &type))
            continue;
        bool is_allocatable = dwarf_hasattr(&type, DW_AT_allocated);
        made->sees_allocatable |=
            can_seem_lost(scope, &die, is_allocatable) && may_hold_allocatable(&die, 0);
        if (is_running && receives_result(made, &die)) {
            made->fills_allocatable |= is_allocatable;
            made->fills_pointer |= dwarf_hasattr(&type, DW_AT_associated);
        }
    }
}

/* Surveys each scope below `parent` that holds the entry `sought`, or else the call. A contained
 * procedure's code lies outside its host's, and an inlined or cloned one is declared elsewhere. */
static bool survey_scopes(allocation *made, Dwarf_Die *parent, const Dwarf_Die *sought, int nesting)
{
    bool found = false;
    Dwarf_Die die;
    for (int end = nesting > NESTING_MAX || dwarf_child(parent, &die); !end;
         end = dwarf_siblingof(&die, &die)) {
        bool holds = sought ? die.addr == sought->addr : dwarf_haspc(&die, made->call) > 0;
        if (!survey_scopes(made, &die, sought, nesting + 1) && !holds)
            continue;
        found = true;
        survey_variables(made, &die, holds && !sought);
        Dwarf_Die origin = hd_die_origin(&die);
        if (!sought && origin.addr != die.addr && !survey_scopes(made, made->unit, &origin, 0))
            made->sees_allocatable = true;
    }
    return found;
}

static int line_at(Dwarf_Die *unit, Dwarf_Addr address)
{
    int line = 0;
    dwarf_lineno(dwarf_getsrc_die(unit, address), &line);
    return line;
}

bool hd_call_may_fill_allocatable(Dwarf_Die *unit, const char *module, Dwarf_Addr call,
                                  GError **error)
{
    if (!hd_die_is_fortran(unit) || !has_allocatable_type(unit, 0))
        return false;
    allocation made = {.unit = unit, .call = call, .end = call + 1};
    while (made.end - call < FOLLOWING_BYTES && line_at(unit, made.end) == line_at(unit, call))
        made.end++;
    made.slot = find_slot(&made, module, error);
    if (!survey_scopes(&made, unit, NULL, 0))
        return true;
    return made.sees_allocatable && (made.fills_allocatable || !made.fills_pointer);
}

bool hd_file_has_fortran(const char *path, GError **error)
{
    g_autoptr(Elf) elf = hd_elf_open(path, error);
    return hd_elf_section_has_text(elf, ".dynstr", "_gfortran_") ||
           hd_elf_section_has_text(elf, ".strtab", "_gfortran_");
}
