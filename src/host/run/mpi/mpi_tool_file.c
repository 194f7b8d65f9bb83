#include "host/run/mpi/mpi_tool_file.h"

#include "core/format/mpi_identity.h"
#include "core/format/mpi_table.h"
#include "host/symbols/elf/elf_file.h"

#include <string.h>

typedef struct {
    GElf_Sym declaration; /* with st_size 0 if there is none */
    bool has_start, wraps_mpi, uses_open_mpi;
} tool_symbols;

static tool_symbols read_symbols(Elf *elf)
{
    GElf_Shdr header;
    hd_elf_symbols symbols = hd_elf_symbols_of(elf, hd_elf_section(elf, ".dynsym", &header));
    tool_symbols found = {0};
    for (size_t i = 0; i < symbols.count; i++) {
        GElf_Sym symbol;
        const char *name = hd_elf_symbol(&symbols, i, &symbol);
        if (!name)
            continue;
        if (symbol.st_shndx == SHN_UNDEF)
            found.uses_open_mpi |= g_str_has_prefix(name, "ompi_");
        else if (strcmp(name, "heddle_mpi_tool") == 0)
            found.declaration = symbol;
        else if (strcmp(name, "heddle_mpi_tool_start") == 0)
            found.has_start = true;
        else if (strcmp(name, "PMPI_Init") == 0)
            return (tool_symbols){0}; /* an MPI itself, or heddle's own library */
        else if (!found.wraps_mpi && g_str_has_prefix(name, "MPI_"))
            found.wraps_mpi = hd_mpi_function_named(name) < HEDDLE_MPI_FUNCTIONS;
    }
    return found;
}

static const char *abi_of_library(const char *soname)
{
    if (g_str_has_prefix(soname, "libmpi_abi.so"))
        return hd_mpi_abi_name(HEDDLE_MPI_ABI_STANDARD);
    if (g_str_has_prefix(soname, "libmpich.so") || strcmp(soname, "libmpi.so.12") == 0)
        return hd_mpi_abi_name(HEDDLE_MPI_ABI_MPICH);
    return strcmp(soname, "libmpi.so.40") == 0 ? hd_mpi_abi_name(HEDDLE_MPI_ABI_OPEN_MPI) : NULL;
}

typedef struct {
    const char *abi; /* NULL if it links no MPI that tells */
    bool is_program;
} dynamic_facts;

static dynamic_facts read_dynamic(Elf *elf)
{
    GElf_Shdr header;
    Elf_Scn *section = hd_elf_section(elf, ".dynamic", &header);
    Elf_Data *data = section ? elf_getdata(section, NULL) : NULL;
    dynamic_facts facts = {0};
    GElf_Dyn entry;
    for (int i = 0; data && gelf_getdyn(data, i, &entry); i++) {
        const char *soname =
            entry.d_tag == DT_NEEDED ? elf_strptr(elf, header.sh_link, entry.d_un.d_val) : NULL;
        if (soname && !facts.abi)
            facts.abi = abi_of_library(soname);
        facts.is_program |= entry.d_tag == DT_FLAGS_1 && entry.d_un.d_val & DF_1_PIE;
    }
    return facts;
}

/* Copies what there is of it: another version's may be shorter. */
static void read_declaration(Elf *elf, const GElf_Sym *symbol, heddle_mpi_declaration *declaration)
{
    GElf_Shdr header;
    Elf_Scn *section = elf_getscn(elf, symbol->st_shndx);
    Elf_Data *data = section && gelf_getshdr(section, &header) ? elf_getdata(section, NULL) : NULL;
    uint64_t offset = data ? symbol->st_value - header.sh_addr : 0;
    if (data && data->d_buf && offset < data->d_size)
        memcpy(declaration, (const char *)data->d_buf + offset,
               MIN(MIN(symbol->st_size, sizeof *declaration), data->d_size - offset));
}

static char *declared_serves(Elf *elf, const GElf_Sym *symbol, GError **error)
{
    heddle_mpi_declaration declaration = {0};
    read_declaration(elf, symbol, &declaration);
    g_autofree char *serves = g_strndup(declaration.serves, sizeof declaration.serves - 1);
    if (declaration.interface != HEDDLE_MPI_INTERFACE)
        hd_fail(error,
                "it was built for version %u of the tool interface, and this heddle has version "
                "%d.\nBuild it again with this heddle's mpi_tool.h.",
                declaration.interface, HEDDLE_MPI_INTERFACE);
    else if (hd_mpi_serves(serves, &(heddle_mpi_identity){0}) == HD_MPI_SERVES_MALFORMED)
        hd_fail(error,
                "its range '%s' is malformed.\nWrite mpich, openmpi or standard, or else intel, "
                "mvapich, cray or parastation, then any bounds, "
                "as in 'openmpi >=4.1 <5, mpich'.",
                serves);
    else
        return g_steal_pointer(&serves);
    return NULL;
}

static bool fits_this_machine(Elf *elf, const GElf_Ehdr *header)
{
    g_autoptr(Elf) own = hd_elf_open_vdso();
    GElf_Ehdr own_header;
    return !own || !gelf_getehdr(own, &own_header) ||
           (own_header.e_machine == header->e_machine && gelf_getclass(own) == gelf_getclass(elf));
}

char *hd_mpi_tool_file_serves(const char *path, GError **error)
{
    g_autoptr(GError) problem = NULL;
    g_autoptr(Elf) elf = hd_elf_open(path, &problem);
    if (!elf) {
        hd_fail(error, "%s.\nName a shared library, or a folder of them.", problem->message);
        return NULL;
    }
    GElf_Ehdr header;
    dynamic_facts dynamic = read_dynamic(elf);
    tool_symbols symbols = read_symbols(elf);
    if (!gelf_getehdr(elf, &header) || header.e_type != ET_DYN || dynamic.is_program)
        hd_fail(error, "it is not a shared library.\nBuild it with -shared -fPIC.");
    else if (!fits_this_machine(elf, &header))
        hd_fail(error, "it was built for another processor.\nBuild it for this one.");
    else if (symbols.declaration.st_size && symbols.has_start)
        return declared_serves(elf, &symbols.declaration, error);
    else if (!symbols.wraps_mpi)
        hd_fail(error, "it is no MPI tool.\nA tool declares itself with HEDDLE_MPI_TOOL, or wraps "
                       "MPI_ functions as PMPI tools do.");
    else if (symbols.uses_open_mpi)
        return g_strdup(hd_mpi_abi_name(HEDDLE_MPI_ABI_OPEN_MPI));
    else
        return g_strdup(dynamic.abi ? dynamic.abi : "");
    return NULL;
}
