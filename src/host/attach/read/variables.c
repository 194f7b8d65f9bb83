#include "host/attach/read/variables.h"

#include "host/attach/read/target_module.h"

#include <string.h>

hd_variables *hd_variables_new(void)
{
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
}

static uint64_t find_in_section(Elf *elf, const char *section_name, const char *name)
{
    GElf_Shdr header;
    hd_elf_symbols symbols = hd_elf_symbols_of(elf, hd_elf_section(elf, section_name, &header));
    for (size_t i = 0; i < symbols.count; i++) {
        GElf_Sym symbol;
        const char *candidate = hd_elf_symbol(&symbols, i, &symbol);
        if (candidate && symbol.st_shndx != SHN_UNDEF && GELF_ST_TYPE(symbol.st_info) != STT_TLS &&
            strcmp(candidate, name) == 0)
            return symbol.st_value;
    }
    return 0;
}

static uint64_t find_in_module(hd_variables *variables, hd_target *target, hd_target_module *module,
                               const char *name)
{
    hd_target_identify(target, module);
    g_autofree char *build_id = hd_build_id_text(module->build_id->data, module->build_id->len);
    g_autofree char *key = g_strjoin(" ", name, build_id, module->path, NULL);
    void *known;
    if (g_hash_table_lookup_extended(variables, key, NULL, &known))
        return GPOINTER_TO_SIZE(known);
    g_autoptr(Elf) elf = hd_target_open_elf(target, module);
    uint64_t value = find_in_section(elf, ".dynsym", name);
    if (!value)
        value = find_in_section(elf, ".symtab", name);
    g_hash_table_insert(variables, g_steal_pointer(&key), GSIZE_TO_POINTER(value));
    return value;
}

uint64_t hd_variable_address(hd_variables *variables, hd_target *target, const char *name)
{
    for (guint i = 0; i < target->modules->len; i++) {
        hd_target_module *module = &g_array_index(target->modules, hd_target_module, i);
        uint64_t value = find_in_module(variables, target, module, name);
        if (value)
            return module->bias + value;
    }
    return 0;
}

bool hd_variable_read(hd_variables *variables, hd_target *target, const char *name, void *value,
                      size_t size)
{
    uint64_t address = hd_variable_address(variables, target, name);
    return address && hd_target_read(target, address, value, size);
}
