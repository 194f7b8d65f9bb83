#include "inject/interpose/linux/probing.h"

#include "inject/interpose/linux/definitions.h"

#include <dlfcn.h>
#include <link.h>
#include <sys/mman.h>
#include <unistd.h>

/* It stops at each reference, since dlsym must not run inside dl_iterate_phdr, which holds a lock.
 */
typedef struct {
    bool (*is_wanted)(const char *name);
    size_t module, relocation; /* where to go on */
    size_t visited;
    const char *name; /* of the reference that was found */
    uintptr_t word;
    bool read_only;
} search;

typedef struct {
    const ElfW(Rela) * relocations;
    size_t count, relative; /* the relative ones come first, and name no symbol */
    const ElfW(Sym) * symbols;
    const char *names;
    uintptr_t relro_start, relro_end;
} module_tables;

static uintptr_t page_of(uintptr_t address)
{
    return address & -(uintptr_t)getpagesize();
}

static void read_dynamic(const ElfW(Dyn) * entry, uintptr_t bias, module_tables *tables)
{
    for (; entry->d_tag != DT_NULL; entry++) {
        /* glibc has added the bias to these, unless the section is read-only. */
        uintptr_t address = entry->d_un.d_ptr + (entry->d_un.d_ptr < bias ? bias : 0);
        if (entry->d_tag == DT_RELA)
            tables->relocations = (const ElfW(Rela) *)address;
        else if (entry->d_tag == DT_RELASZ)
            tables->count = entry->d_un.d_val / sizeof(ElfW(Rela));
        else if (entry->d_tag == DT_RELACOUNT)
            tables->relative = entry->d_un.d_val;
        else if (entry->d_tag == DT_SYMTAB)
            tables->symbols = (const ElfW(Sym) *)address;
        else if (entry->d_tag == DT_STRTAB)
            tables->names = (const char *)address;
    }
}

static module_tables tables_of(const struct dl_phdr_info *module)
{
    module_tables tables = {0};
    for (int i = 0; i < module->dlpi_phnum; i++) {
        const ElfW(Phdr) *header = &module->dlpi_phdr[i];
        uintptr_t start = module->dlpi_addr + header->p_vaddr;
        if (header->p_type == PT_DYNAMIC) {
            read_dynamic((const ElfW(Dyn) *)start, module->dlpi_addr, &tables);
        } else if (header->p_type == PT_GNU_RELRO) {
            tables.relro_start = page_of(start);
            tables.relro_end = page_of(start + header->p_memsz);
        }
    }
    return tables;
}

static int find_next(struct dl_phdr_info *module, __attribute__((unused)) size_t size, void *data)
{
    search *at = data;
    if (at->visited++ < at->module)
        return 0;
    module_tables tables = tables_of(module);
    size_t count = tables.relocations && tables.symbols && tables.names ? tables.count : 0;
    for (size_t i = tables.relative + at->relocation; i < count; i++) {
        const ElfW(Sym) *symbol = &tables.symbols[ELF64_R_SYM(tables.relocations[i].r_info)];
        if (ELF64_ST_BIND(symbol->st_info) != STB_WEAK || symbol->st_shndx != SHN_UNDEF)
            continue;
        at->name = tables.names + symbol->st_name;
        at->word = module->dlpi_addr + tables.relocations[i].r_offset;
        if (at->is_wanted(at->name) && hd_is_own_address(*(void **)at->word)) {
            at->read_only = at->word >= tables.relro_start && at->word < tables.relro_end;
            at->relocation = i + 1 - tables.relative;
            return 1;
        }
    }
    at->module++;
    at->relocation = 0;
    return 0;
}

static void clear(uintptr_t word, bool read_only)
{
    void *page = (void *)page_of(word);
    if (read_only && mprotect(page, sizeof(void *), PROT_READ | PROT_WRITE) != 0)
        return;
    *(void **)word = NULL;
    if (read_only)
        mprotect(page, sizeof(void *), PROT_READ);
}

void hd_clear_weak_references(bool (*is_wanted)(const char *name), void *scope)
{
    for (search at = {.is_wanted = is_wanted}; dl_iterate_phdr(find_next, &at); at.visited = 0) {
        if (!hd_definition_in(at.name, RTLD_NEXT) && !hd_definition_in(at.name, scope))
            clear(at.word, at.read_only);
    }
}

__attribute__((constructor)) static void clear_at_start(void)
{
    hd_clear_weak_references(hd_is_borrowed_name, RTLD_NEXT);
}
