/* The function symbols of an ELF file. */
#include "host/symbols/elf/code_ranges.h"

static void add_symbols(GArray *all, Elf *elf, const char *section_name)
{
    GElf_Shdr header;
    hd_elf_symbols symbols = hd_elf_symbols_of(elf, hd_elf_section(elf, section_name, &header));
    for (size_t i = 0; i < symbols.count; i++) {
        GElf_Sym symbol;
        const char *name = hd_elf_symbol(&symbols, i, &symbol);
        if (!name || symbol.st_size == 0 || symbol.st_shndx == SHN_UNDEF)
            continue;
        /* Hand-written assembly often gives a size but no type. */
        int type = GELF_ST_TYPE(symbol.st_info);
        if (type != STT_FUNC && type != STT_GNU_IFUNC && type != STT_NOTYPE)
            continue;
        hd_function_symbol function = {symbol.st_value, symbol.st_value + symbol.st_size, name,
                                       GELF_ST_BIND(symbol.st_info) == STB_LOCAL};
        g_array_append_val(all, function);
    }
}

hd_ranges *hd_read_functions(Elf *elf, Elf *debug)
{
    g_autoptr(GArray) all = g_array_new(FALSE, FALSE, sizeof(hd_function_symbol));
    add_symbols(all, elf, ".symtab");
    if (all->len == 0)
        add_symbols(all, debug, ".symtab");
    add_symbols(all, elf, ".dynsym");
    return hd_choose_among_aliases(all);
}
