#include "host/symbols/elf/elf_file.h"

#include "host/util/reading.h"
#include <elfutils/libdwelf.h>

#include <link.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/stat.h>
#include <unistd.h>

static bool check_whole(Elf *elf, uint64_t size, GError **error)
{
    GElf_Ehdr header;
    if (!elf || elf_kind(elf) != ELF_K_ELF || !gelf_getehdr(elf, &header))
        return hd_fail(error, "it is not an ELF file");
    uint64_t table_size = (uint64_t)header.e_shnum * header.e_shentsize;
    if (header.e_shoff > size || table_size > size - header.e_shoff)
        return hd_fail(error, "it is cut short");
    return true;
}

static Elf *read_descriptor(int descriptor, GError **error)
{
    struct stat status;
    if (fstat(descriptor, &status) != 0 || !S_ISREG(status.st_mode)) {
        hd_fail(error, "it is not a regular file");
        return NULL;
    }
    elf_version(EV_CURRENT);
    g_autoptr(Elf) elf = elf_begin(descriptor, ELF_C_READ_MMAP, NULL);
    if (!check_whole(elf, status.st_size, error))
        return NULL;
    elf_cntl(elf, ELF_C_FDREAD);
    return g_steal_pointer(&elf);
}

Elf *hd_elf_open(const char *path, GError **error)
{
    int descriptor = hd_open_to_read(path, error);
    if (descriptor < 0)
        return NULL;
    Elf *elf = read_descriptor(descriptor, error);
    close(descriptor);
    return elf;
}

Elf *hd_elf_open_vdso(void)
{
    /* A copy, because libelf may write to an image. The section table comes last in it. */
    static char *image;
    const ElfW(Ehdr) *header = (const void *)getauxval(AT_SYSINFO_EHDR);
    if (!header)
        return NULL;
    size_t size = header->e_shoff + (size_t)header->e_shnum * header->e_shentsize;
    if (g_once_init_enter(&image))
        g_once_init_leave(&image, g_memdup2(header, size));
    elf_version(EV_CURRENT);
    return elf_memory(image, size);
}

char *hd_elf_build_id(Elf *elf)
{
    const void *build_id = NULL;
    ssize_t size = dwelf_elf_gnu_build_id(elf, &build_id);
    return hd_build_id_text(build_id, MAX(size, 0));
}

Elf_Scn *hd_elf_section(Elf *elf, const char *name, GElf_Shdr *header)
{
    size_t names;
    if (!elf || elf_getshdrstrndx(elf, &names) != 0)
        return NULL;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        if (gelf_getshdr(section, header) && header->sh_type != SHT_NOBITS &&
            g_strcmp0(elf_strptr(elf, names, header->sh_name), name) == 0)
            return section;
    }
    return NULL;
}

hd_cursor hd_elf_contents(Elf *elf, const char *name, GElf_Shdr *header)
{
    Elf_Scn *section = hd_elf_section(elf, name, header);
    const Elf_Data *data = section ? elf_rawdata(section, NULL) : NULL;
    return data && data->d_buf ? hd_cursor_over(data->d_buf, data->d_size) : hd_cursor_over("", 0);
}

bool hd_elf_section_has_text(Elf *elf, const char *name, const char *text)
{
    GElf_Shdr header;
    hd_cursor contents = hd_elf_contents(elf, name, &header);
    return memmem(contents.at, hd_cursor_left(&contents), text, strlen(text)) != NULL;
}

hd_elf_symbols hd_elf_symbols_of(Elf *elf, Elf_Scn *section)
{
    GElf_Shdr header;
    Elf_Data *data = section && gelf_getshdr(section, &header) ? elf_getdata(section, NULL) : NULL;
    if (!data || data->d_type != ELF_T_SYM || !data->d_buf)
        return (hd_elf_symbols){0};
    return (hd_elf_symbols){elf, data, header.sh_link,
                            data->d_size / gelf_fsize(elf, ELF_T_SYM, 1, EV_CURRENT)};
}

const char *hd_elf_symbol(const hd_elf_symbols *symbols, size_t index, GElf_Sym *symbol)
{
    if (index >= symbols->count || !gelf_getsym(symbols->data, (int)index, symbol))
        return NULL;
    const char *name = elf_strptr(symbols->elf, symbols->names, symbol->st_name);
    return name && *name ? name : NULL;
}

const uint8_t *hd_elf_loaded_bytes(Elf *elf, uint64_t address, uint64_t size)
{
    size_t file_size = 0, count = 0;
    const uint8_t *file = (const uint8_t *)elf_rawfile(elf, &file_size);
    elf_getphdrnum(elf, &count);
    for (size_t i = 0; file && i < count; i++) {
        GElf_Phdr load;
        if (gelf_getphdr(elf, (int)i, &load) && load.p_type == PT_LOAD &&
            load.p_offset <= file_size && load.p_filesz <= file_size - load.p_offset &&
            address >= load.p_vaddr && size <= load.p_filesz &&
            address - load.p_vaddr <= load.p_filesz - size)
            return file + load.p_offset + (address - load.p_vaddr);
    }
    return NULL;
}
