#include "core/os/linux/vdso.h"

#include <elf.h>
#include <string.h>
#include <sys/auxv.h>

uintptr_t hd_vdso_function(const char *name)
{
    const Elf64_Ehdr *header = (const Elf64_Ehdr *)getauxval(AT_SYSINFO_EHDR);
    if (!header)
        return 0;
    uintptr_t start = (uintptr_t)header, bias = 0;
    const Elf64_Phdr *segments = (const Elf64_Phdr *)(start + header->e_phoff);
    const Elf64_Dyn *entry = NULL;
    for (int i = 0; i < header->e_phnum; i++) {
        if (segments[i].p_type == PT_LOAD && !bias)
            bias = start + segments[i].p_offset - segments[i].p_vaddr;
        if (segments[i].p_type == PT_DYNAMIC)
            entry = (const Elf64_Dyn *)(start + segments[i].p_offset);
    }
    const Elf64_Sym *symbol = NULL;
    const char *names = NULL;
    for (; entry && entry->d_tag != DT_NULL; entry++) {
        if (entry->d_tag == DT_SYMTAB)
            symbol = (const Elf64_Sym *)(bias + entry->d_un.d_ptr);
        if (entry->d_tag == DT_STRTAB)
            names = (const char *)(bias + entry->d_un.d_ptr);
    }
    /* The kernel's linker script puts the names right after the symbols. */
    for (; symbol && (uintptr_t)(symbol + 1) <= (uintptr_t)names; symbol++) {
        if (ELF64_ST_TYPE(symbol->st_info) == STT_FUNC && symbol->st_shndx != SHN_UNDEF &&
            strcmp(names + symbol->st_name, name) == 0)
            return bias + symbol->st_value;
    }
    return 0;
}
