#include "host/symbols/elf/allocatables.h"

#include "host/symbols/elf/die_name.h"
#include "host/symbols/elf/elf_file.h"

#include <string.h>

#define NESTING_MAX 64

/* With a name, the entry must be a variable, argument or component that has it. */
static bool is_array(Dwarf_Die *die, hd_array_kind kind, const char *name)
{
    Dwarf_Die type = *die;
    Dwarf_Attribute attribute;
    if (name && (g_strcmp0(dwarf_diename(die), name) != 0 ||
                 !dwarf_formref_die(dwarf_attr_integrate(die, DW_AT_type, &attribute), &type) ||
                 dwarf_peel_type(&type, &type) != 0))
        return false;
    return dwarf_tag(&type) == DW_TAG_array_type && dwarf_hasattr(&type, kind);
}

static bool has_array(Dwarf_Die *parent, hd_array_kind kind, const char *name, int nesting)
{
    Dwarf_Die die;
    if (nesting > NESTING_MAX || dwarf_child(parent, &die))
        return false;
    do {
        if (is_array(&die, kind, name) || has_array(&die, kind, name, nesting + 1))
            return true;
    } while (dwarf_siblingof(&die, &die) == 0);
    return false;
}

bool hd_unit_has_arrays(Dwarf_Die *unit, hd_array_kind kind)
{
    return hd_die_is_fortran(unit) && has_array(unit, kind, NULL, 0);
}

/* The list of the statement in lower case, less subscripts and options; NULL for another line. */
static char *allocated_objects(const char *line)
{
    g_autofree char *lower = g_ascii_strdown(line, -1);
    const char *at = strstr(lower, "allocate");
    while (at && g_str_has_prefix(at, "allocated"))
        at = strstr(at + 1, "allocate");
    if (!at)
        return NULL;
    GString *objects = g_string_new(NULL);
    for (int depth = 0; *at && !(depth <= 1 && strchr("=!;", *at)); at++) {
        depth += (*at == '(') - (*at == ')');
        g_string_append_c(objects, depth == 1 && (g_ascii_isalnum(*at) || *at == '_') ? *at : ' ');
    }
    return g_string_free(objects, FALSE);
}

bool hd_line_allocates_pointer(Dwarf_Die *unit, const char *line)
{
    g_autofree char *objects = allocated_objects(line);
    g_auto(GStrv) names = g_strsplit(objects ? objects : "", " ", -1);
    bool has_pointer = false;
    for (char **name = names; *name; name++) {
        if (**name && has_array(unit, HD_ARRAY_ALLOCATABLE, *name, 0))
            return false;
        has_pointer |= **name && has_array(unit, HD_ARRAY_POINTER, *name, 0);
    }
    return has_pointer;
}

bool hd_file_has_fortran(const char *path)
{
    static const char *const tables[] = {".dynstr", ".strtab"};
    static const char prefix[] = "_gfortran_";
    g_autoptr(Elf) elf = hd_elf_open(path, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(tables); i++) {
        GElf_Shdr header;
        Elf_Scn *section = hd_elf_section(elf, tables[i], &header);
        const Elf_Data *names = section ? elf_getdata(section, NULL) : NULL;
        if (names && names->d_buf && memmem(names->d_buf, names->d_size, prefix, strlen(prefix)))
            return true;
    }
    return false;
}
