/* An ELF file's symbols without libelf. They are copied and not mapped, so a file that is cut later
 * cannot raise SIGBUS. */
#include "lib/platform.h"

#include "core/base/attributes.h"
#include "core/memory/arena.h"

#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define NOTES_MAX 512
#define NO_MEMORY "there is no memory for its symbols"

struct hd_symbol_table {
    const Elf64_Sym *symbols;
    const char *names;
    size_t count, names_size;
};

typedef struct {
    int file;
    uint64_t size;
    Elf64_Ehdr header;
    const char *problem; /* the first */
} elf_file;

static bool fail(elf_file *elf, const char *problem)
{
    if (!elf->problem)
        elf->problem = problem;
    return false;
}

static bool holds(elf_file *elf, uint64_t offset, uint64_t size)
{
    return (offset <= elf->size && size <= elf->size - offset) || fail(elf, "it is cut short");
}

static bool read_at(elf_file *elf, void *copy, uint64_t offset, uint64_t size)
{
    for (uint64_t done = 0; done < size && holds(elf, offset, size);) {
        ssize_t got = pread(elf->file, (char *)copy + done, size - done, (off_t)(offset + done));
        if (got <= 0)
            return fail(elf, "it cannot be read");
        done += (uint64_t)got;
    }
    return !elf->problem;
}

static bool read_section(elf_file *elf, uint32_t number, Elf64_Shdr *section)
{
    return (number < elf->header.e_shnum || fail(elf, "it is malformed")) &&
           read_at(elf, section, elf->header.e_shoff + number * sizeof *section, sizeof *section);
}

/* With a zero after it. */
static const void *copy_section(elf_file *elf, const Elf64_Shdr *section)
{
    if (!holds(elf, section->sh_offset, section->sh_size))
        return NULL;
    void *copy = hd_arena_allocate(section->sh_size + 1);
    if (!copy)
        fail(elf, NO_MEMORY);
    return copy && read_at(elf, copy, section->sh_offset, section->sh_size) ? copy : NULL;
}

static bool notes_hold_build_id(elf_file *elf, const Elf64_Shdr *section,
                                const hd_loaded_image *image)
{
    char notes[NOTES_MAX];
    size_t size = HD_MIN(section->sh_size, sizeof notes);
    return read_at(elf, notes, section->sh_offset, size) &&
           memmem(notes, size, image->build_id, image->build_id_size);
}

/* The full table if there is one, and otherwise that of exported names. */
static bool find_table(elf_file *elf, const hd_loaded_image *image, Elf64_Shdr *table)
{
    bool is_same = image->build_id_size == 0 || elf->header.e_shnum == 0;
    Elf64_Shdr section = {0};
    for (uint32_t i = 0; i < elf->header.e_shnum && read_section(elf, i, &section); i++) {
        if (section.sh_type == SHT_SYMTAB ||
            (section.sh_type == SHT_DYNSYM && table->sh_type != SHT_SYMTAB))
            *table = section;
        else if (section.sh_type == SHT_NOTE && !is_same)
            is_same = notes_hold_build_id(elf, &section, image);
    }
    return !elf->problem && (is_same || fail(elf, "it has changed since it was loaded"));
}

static bool read_table(elf_file *elf, const hd_loaded_image *image, hd_symbol_table *table)
{
    if (!read_at(elf, &elf->header, 0, sizeof elf->header))
        return false;
    if (memcmp(elf->header.e_ident, ELFMAG, SELFMAG) != 0 ||
        elf->header.e_ident[EI_CLASS] != ELFCLASS64)
        return fail(elf, "it is not an ELF file");
    Elf64_Shdr symbols = {0}, names;
    if (!find_table(elf, image, &symbols) || symbols.sh_type == SHT_NULL)
        return !elf->problem;
    if (!read_section(elf, symbols.sh_link, &names) || names.sh_type != SHT_STRTAB)
        return fail(elf, "it is malformed");
    *table = (hd_symbol_table){copy_section(elf, &symbols), copy_section(elf, &names),
                               symbols.sh_size / sizeof(Elf64_Sym), names.sh_size};
    return !elf->problem;
}

const hd_symbol_table *hd_platform_read_symbols(const char *path, const hd_loaded_image *image,
                                                const char **problem)
{
    elf_file elf = {.file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY)};
    if (elf.file < 0) {
        *problem = errno == ENOENT ? "it is gone" : "it cannot be opened";
        return NULL;
    }
    struct stat status;
    elf.size = fstat(elf.file, &status) == 0 ? status.st_size : 0;
    hd_symbol_table *table = hd_arena_allocate(sizeof *table);
    bool is_read = table ? read_table(&elf, image, table) : fail(&elf, NO_MEMORY);
    close(elf.file);
    *problem = elf.problem;
    return is_read ? table : NULL;
}

/* Of aliases, the public name has the fewest leading underscores, and then is the shortest. */
static bool is_plainer(const char *name, const char *other)
{
    size_t underscores = strspn(name, "_"), others = strspn(other, "_");
    return underscores != others ? underscores < others : strlen(name) < strlen(other);
}

const char *hd_platform_symbol(const hd_symbol_table *table, uint64_t address)
{
    const char *best = NULL;
    for (size_t i = 0; i < table->count; i++) {
        const Elf64_Sym *symbol = &table->symbols[i];
        int type = ELF64_ST_TYPE(symbol->st_info);
        if (address - symbol->st_value >= symbol->st_size || symbol->st_shndx == SHN_UNDEF ||
            (type != STT_FUNC && type != STT_GNU_IFUNC && type != STT_NOTYPE) ||
            symbol->st_name >= table->names_size)
            continue;
        const char *name = table->names + symbol->st_name;
        if (*name && (!best || is_plainer(name, best)))
            best = name;
    }
    return best;
}
