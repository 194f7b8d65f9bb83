#include "host/symbols/elf/die_name.h"

#include "host/symbols/source_names.h"

#include <dwarf.h>
#include <glib.h>
#include <string.h>

/* Damaged data may refer to itself. */
#define MAX_STEPS 32

static char *scoped_name(Dwarf_Die *die, int depth);

static Dwarf_Die follow(Dwarf_Die *from, unsigned reference)
{
    Dwarf_Die die = *from, next;
    Dwarf_Attribute attribute;
    for (int step = 0;
         step < MAX_STEPS && dwarf_formref_die(dwarf_attr(&die, reference, &attribute), &next);
         step++)
        die = next;
    return die;
}

Dwarf_Die hd_die_origin(Dwarf_Die *function)
{
    return follow(function, DW_AT_abstract_origin);
}

Dwarf_Word hd_die_number(Dwarf_Die *die, unsigned attribute)
{
    Dwarf_Attribute found;
    Dwarf_Word value;
    return dwarf_formudata(dwarf_attr_integrate(die, attribute, &found), &value) == 0 ? value : 0;
}

bool hd_die_type(Dwarf_Die *die, Dwarf_Die *type)
{
    Dwarf_Attribute attribute;
    return dwarf_formref_die(dwarf_attr_integrate(die, DW_AT_type, &attribute), type) &&
           dwarf_peel_type(type, type) == 0;
}

static int language_of(Dwarf_Die *die)
{
    Dwarf_Die origin = hd_die_origin(die), unit;
    int language = dwarf_diecu(&origin, &unit, NULL, NULL) ? dwarf_srclang(&unit) : -1;
    /* The units that dwz makes name no language. */
    return language < 0 && dwarf_diecu(die, &unit, NULL, NULL) ? dwarf_srclang(&unit) : language;
}

bool hd_die_is_fortran(Dwarf_Die *die)
{
    int language = language_of(die);
    return language == DW_LANG_Fortran77 || language == DW_LANG_Fortran90 ||
           language == DW_LANG_Fortran95 || language == DW_LANG_Fortran03 ||
           language == DW_LANG_Fortran08;
}

static bool is_c(Dwarf_Die *die)
{
    int language = language_of(die);
    return language == DW_LANG_C89 || language == DW_LANG_C || language == DW_LANG_C99 ||
           language == DW_LANG_C11;
}

/* The nearest entry around `die` that is neither a block nor the unit. Entries lie in the order of
 * a walk, so at each level the way leads through the last child that is not past `die`. */
static bool find_scope(Dwarf_Die *die, Dwarf_Die *scope)
{
    Dwarf_Die around, child, next;
    if (!dwarf_diecu(die, &around, NULL, NULL))
        return false;
    bool found = false;
    while (dwarf_child(&around, &child) == 0) {
        while (dwarf_siblingof(&child, &next) == 0 && (char *)next.addr <= (char *)die->addr)
            child = next;
        if (child.addr == die->addr)
            return found;
        around = child;
        if (dwarf_tag(&around) != DW_TAG_lexical_block) {
            *scope = around;
            found = true;
        }
    }
    return false;
}

static bool is_lambda(Dwarf_Die *type)
{
    Dwarf_Die member;
    if (dwarf_tag(type) != DW_TAG_structure_type || dwarf_diename(type))
        return false;
    for (int end = dwarf_child(type, &member); !end; end = dwarf_siblingof(&member, &member)) {
        const char *name = dwarf_diename(&member);
        if (name && (g_str_has_prefix(name, "operator()") || strstr(name, "<lambda>")))
            return true;
    }
    return false;
}

uint64_t hd_die_position(Dwarf_Die *die)
{
    return hd_die_number(die, DW_AT_decl_line) << 32 | hd_die_number(die, DW_AT_decl_column);
}

/* gcc numbers the lambdas of a function in the order of the source. */
static int count_lambdas_before(Dwarf_Die *scope, uint64_t position, int depth)
{
    int count = 0;
    Dwarf_Die child;
    for (int end = dwarf_child(scope, &child); !end; end = dwarf_siblingof(&child, &child)) {
        if (dwarf_tag(&child) == DW_TAG_lexical_block && depth < MAX_STEPS)
            count += count_lambdas_before(&child, position, depth + 1);
        else
            count += is_lambda(&child) && hd_die_position(&child) < position;
    }
    return count;
}

static char *own_name(Dwarf_Die *die, Dwarf_Die *scope)
{
    const char *name = dwarf_diename(die);
    if (name || dwarf_tag(die) == DW_TAG_subprogram)
        return g_strdup(name);
    if (dwarf_tag(die) == DW_TAG_namespace)
        return g_strdup("(anonymous namespace)");
    if (!is_lambda(die))
        return g_strdup("{unnamed type}");
    return g_strdup_printf("{lambda#%d}",
                           1 + (scope ? count_lambdas_before(scope, hd_die_position(die), 0) : 0));
}

const char *hd_die_linkage_name(Dwarf_Die *die)
{
    Dwarf_Attribute attribute;
    const char *name = dwarf_formstring(dwarf_attr_integrate(die, DW_AT_linkage_name, &attribute));
    return name ? name
                : dwarf_formstring(dwarf_attr_integrate(die, DW_AT_MIPS_linkage_name, &attribute));
}

static char *outlined_name(const char *name, Dwarf_Die *scope, int depth)
{
    g_autofree char *spelled = hd_source_name(name, false);
    g_autofree char *parent = scope ? scoped_name(scope, depth + 1) : NULL;
    const char *mark = hd_outlined_mark(spelled);
    if (!parent || !mark)
        return g_steal_pointer(&spelled);
    const char *parent_mark = hd_outlined_mark(parent);
    return g_strdup_printf("%.*s%s",
                           (int)(parent_mark ? (size_t)(parent_mark - parent) : strlen(parent)),
                           parent, mark);
}

static char *scoped_name(Dwarf_Die *die, int depth)
{
    bool is_function = dwarf_tag(die) == DW_TAG_subprogram || depth == 0;
    const char *symbol = is_function ? hd_die_linkage_name(die) : NULL;
    if (symbol && g_str_has_prefix(symbol, "_Z"))
        return hd_source_name(symbol, false);
    const char *plain = dwarf_diename(die);
    if (is_c(die) || depth > MAX_STEPS)
        return g_strdup(plain);

    Dwarf_Die origin = hd_die_origin(die), scope;
    Dwarf_Die declaration = follow(&origin, DW_AT_specification);
    bool scoped = find_scope(&declaration, &scope);
    if (plain && hd_outlined_mark(plain))
        return outlined_name(plain, scoped ? &scope : NULL, depth);

    g_autofree char *name = own_name(&declaration, scoped ? &scope : NULL);
    /* The symbol of a contained Fortran procedure does not name its host. */
    if (!name || !scoped || (hd_die_is_fortran(die) && dwarf_tag(&scope) != DW_TAG_module))
        return g_steal_pointer(&name);
    g_autofree char *outer = scoped_name(&scope, depth + 1);
    return outer ? g_strconcat(outer, "::", name, NULL) : g_steal_pointer(&name);
}

char *hd_die_name(Dwarf_Die *function)
{
    return scoped_name(function, 0);
}
