#include "host/attach/read/target_module.h"

#include "core/base/classifier.h"

#include <elfutils/libdwelf.h>
#include <inttypes.h>
#include <string.h>
#include <unistd.h>

#define HEADER_BYTES 4096
#define MAX_COPY_BYTES (1u << 30)

/* The section table is not loaded, so the header must not point at it. */
static Elf *open_image(char *image, size_t size)
{
    if (size < sizeof(Elf64_Ehdr) || memcmp(image, ELFMAG, SELFMAG) != 0 ||
        image[EI_CLASS] != ELFCLASS64)
        return NULL;
    Elf64_Ehdr *header = (void *)image;
    header->e_shoff = header->e_shnum = header->e_shstrndx = 0;
    elf_version(EV_CURRENT);
    return elf_memory(image, size);
}

static uint64_t first_loaded_address(Elf *elf)
{
    GElf_Phdr segment;
    for (int i = 0; gelf_getphdr(elf, i, &segment); i++) {
        if (segment.p_type == PT_LOAD)
            return segment.p_vaddr - segment.p_offset;
    }
    return 0;
}

void hd_target_identify(const hd_target *target, hd_target_module *module)
{
    if (module->identified)
        return;
    module->identified = true;
    module->build_id = g_byte_array_new();
    g_autofree char *page = g_malloc(HEADER_BYTES);
    g_autoptr(Elf) elf =
        open_image(page, hd_target_read_some(target, module->start, page, HEADER_BYTES));
    /* A core file may leave the page out. */
    if (!elf && !target->pid)
        elf = hd_elf_open(module->path, NULL);
    module->bias = module->start - (elf ? first_loaded_address(elf) : 0);
    const void *build_id;
    ssize_t size = elf ? dwelf_elf_gnu_build_id(elf, &build_id) : 0;
    if (size > 0)
        g_byte_array_append(module->build_id, build_id, size);
}

static bool is_executable_of(const hd_target *target, const hd_target_module *module)
{
    g_autofree char *link = g_strdup_printf("/proc/%d/exe", target->pid);
    g_autofree char *path = g_file_read_link(link, NULL);
    g_autofree char *deleted = g_strconcat(module->path, " (deleted)", NULL);
    return g_strcmp0(path, module->path) == 0 || g_strcmp0(path, deleted) == 0;
}

static char *find_file(const hd_target *target, const hd_target_module *module)
{
    if (!target->pid || module->path[0] != '/')
        return g_strdup(module->path);
    if (is_executable_of(target, module))
        return g_strdup_printf("/proc/%d/exe", target->pid);
    /* Only root may follow these links. */
    const hd_mapping *first = &g_array_index(target->mappings, hd_mapping, module->first_mapping);
    g_autofree char *mapped = g_strdup_printf("/proc/%d/map_files/%" PRIx64 "-%" PRIx64,
                                              target->pid, first->start, first->end);
    if (access(mapped, R_OK) == 0)
        return g_steal_pointer(&mapped);
    return g_strdup_printf("/proc/%d/root%s", target->pid, module->path);
}

static const char *readable_path(const hd_target *target, hd_target_module *module)
{
    if (!module->readable_path)
        module->readable_path = find_file(target, module);
    /* The process may have ended since it was read. */
    return access(module->readable_path, F_OK) == 0 ? module->readable_path : module->path;
}

hd_symbol_file *hd_target_symbols(const hd_target *target, hd_target_module *module,
                                  hd_symbols *symbols)
{
    hd_target_identify(target, module);
    return hd_symbols_file_at(symbols, module->path, readable_path(target, module),
                              module->build_id->data, module->build_id->len);
}

static Elf *copy_from_memory(hd_target *target, const hd_target_module *module)
{
    const hd_mapping *all = &g_array_index(target->mappings, hd_mapping, module->first_mapping);
    size_t size = MIN(module->end - module->start, MAX_COPY_BYTES);
    char *image = g_malloc0(size);
    g_ptr_array_add(target->copies, image);
    /* Backwards, so that of two mappings of one page the unwritten one counts. */
    for (guint i = module->mapping_count; i-- > 0;) {
        if (*all[i].path && all[i].offset < size)
            hd_target_read_some(target, all[i].start, image + all[i].offset,
                                MIN(all[i].end - all[i].start, size - all[i].offset));
    }
    return open_image(image, size);
}

Elf *hd_target_open_elf(hd_target *target, hd_target_module *module)
{
    hd_target_identify(target, module);
    g_autoptr(Elf) elf =
        module->path[0] == '/' ? hd_elf_open(readable_path(target, module), NULL) : NULL;
    g_autofree char *loaded = hd_build_id_text(module->build_id->data, module->build_id->len);
    g_autofree char *found = elf ? hd_elf_build_id(elf) : NULL;
    if (found && (!*loaded || strcmp(found, loaded) == 0))
        return g_steal_pointer(&elf);
    return copy_from_memory(target, module);
}

bool hd_target_has_mpi(const hd_target *target)
{
    for (guint i = 0; i < target->modules->len; i++) {
        if (hd_classify_module(g_array_index(target->modules, hd_target_module, i).path) &
            HD_CLASSES_OF_MPI)
            return true;
    }
    return false;
}
