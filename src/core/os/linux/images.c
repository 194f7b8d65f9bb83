/* Follows the lists that the loader keeps for debuggers. The loader may be changing them, so each
 * entry is copied with a checked read and believed only if the ELF headers agree with it. */
#include "core/os/images.h"

#include "core/base/attributes.h"
#include "core/base/string_builder.h"
#include "core/os/linux/elf_image.h"
#include "core/os/linux/syscall.h"

#include <fcntl.h>
#include <link.h>
#include <linux/limits.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/auxv.h>

#define NAMESPACES_MAX 16
#define ENTRIES_MAX 65536
#define HEADER_SEARCH_MAX ((uintptr_t)256 << 20)

/* Since glibc 2.35, which says so by version 2, the namespaces of dlmopen are chained. */
typedef struct link_namespace {
    struct r_debug debug;
    const struct link_namespace *next;
} link_namespace;

static struct {
    uintptr_t headers, header_count, entry, vdso, page_size;
    const char *name;
    bool run_by_loader; /* as in `ld.so ./program` */
} program;

/* Libraries are only ever appended, so the last entry of each list shows whether any was. */
static struct {
    _Atomic uintptr_t entry, bias, dynamic;
} tails[NAMESPACES_MAX];

static char path[PATH_MAX];

void hd_loaded_images_start(void)
{
    program.headers = getauxval(AT_PHDR);
    program.header_count = getauxval(AT_PHNUM);
    program.entry = getauxval(AT_ENTRY);
    program.vdso = getauxval(AT_SYSINFO_EHDR);
    program.page_size = getauxval(AT_PAGESZ);
    program.name = (const char *)getauxval(AT_EXECFN);
    program.run_by_loader = getauxval(AT_BASE) == 0;
}

static const link_namespace *first_namespace(void)
{
    const void *first = &_r_debug;
    __asm__("" : "+r"(first)); /* the object is larger than its declaration says */
    return first;
}

static const link_namespace *next_namespace(const link_namespace *space)
{
    return space->debug.r_version >= 2 ? space->next : NULL;
}

static bool low_half_equals(uintptr_t address, uintptr_t value)
{
    return hd_peek_equals(address, (uint32_t)value);
}

bool hd_loaded_images_changed(void)
{
    const link_namespace *space = first_namespace();
    for (size_t i = 0; space && i < NAMESPACES_MAX; i++, space = next_namespace(space)) {
        uintptr_t tail = tails[i].entry;
        if (space->debug.r_map &&
            !(tail && low_half_equals(tail + offsetof(struct link_map, l_next), 0) &&
              low_half_equals(tail + offsetof(struct link_map, l_addr), tails[i].bias) &&
              low_half_equals(tail + offsetof(struct link_map, l_ld), tails[i].dynamic)))
            return true;
    }
    return false;
}

static bool path_from_link(const char *link)
{
    long size = HD_SYSCALL(readlinkat, AT_FDCWD, link, path, sizeof path - 1);
    if (size <= 0)
        return false;
    path[size] = 0;
    const char *gone = " (deleted)";
    if ((size_t)size > strlen(gone) && strcmp(path + size - strlen(gone), gone) == 0)
        path[size - strlen(gone)] = 0;
    return true;
}

/* Right whatever the working folder has become. Needs Linux 4.3, or privileges. */
static bool path_from_mapping(const hd_loaded_image *image)
{
    hd_address_range mapping = hd_elf_first_mapping(image, program.page_size);
    char link[64];
    hd_format_into(link, sizeof link, "/proc/self/map_files/%" PRIxPTR "-%" PRIxPTR, mapping.start,
                   mapping.end);
    return path_from_link(link);
}

static bool path_from_name(const hd_loaded_image *image, uintptr_t name)
{
    if (!hd_peek_text(path, sizeof path, name))
        return false;
    if (path[0] == '/' || path_from_mapping(image))
        return true;
    long size = HD_SYSCALL(getcwd, path, sizeof path);
    if (size <= 0)
        return hd_peek_text(path, sizeof path, name);
    path[size - 1] = '/';
    return hd_peek_text(path + size, sizeof path - size, name);
}

static bool describe_program(hd_loaded_image *image)
{
    if (!hd_elf_describe_from_segments(image, program.headers, program.header_count))
        return false;
    image->entry = program.entry;
    if (program.run_by_loader ? path_from_mapping(image) : path_from_link("/proc/self/exe"))
        return true;
    return path_from_name(image, (uintptr_t)program.name);
}

static bool describe_at(hd_loaded_image *image, const struct link_map *entry, uintptr_t header)
{
    *image = (hd_loaded_image){.bias = entry->l_addr, .permanent = image->permanent};
    return hd_elf_describe_from_header(image, header) && image->key == (uintptr_t)entry->l_ld;
}

/* The header lies at the bias, unless the library was linked or prelinked for a set address. */
static bool describe_headers(hd_loaded_image *image, const struct link_map *entry)
{
    if (describe_at(image, entry, entry->l_addr))
        return true;
    uint32_t magic;
    memcpy(&magic, ELFMAG, sizeof magic);
    uintptr_t dynamic = (uintptr_t)entry->l_ld;
    if (!hd_peek_readable(dynamic))
        return false;
    for (uintptr_t page = dynamic & -HD_PEEK_PAGE; page && dynamic - page < HEADER_SEARCH_MAX;
         page -= HD_PEEK_PAGE) {
        if (hd_peek_equals(page, magic))
            return describe_at(image, entry, page);
    }
    return false;
}

static bool describe_library(hd_loaded_image *image, const struct link_map *entry)
{
    if (!describe_headers(image, entry))
        return false;
    if (entry->l_addr != _r_debug.r_ldbase)
        image->entry = 0;
    /* Not just within the extent: on aarch64 it lies between the loader's segments. */
    if (image->extent.start == program.vdso) {
        image->permanent = true;
        memcpy(path, "[vdso]", sizeof "[vdso]");
        return true;
    }
    uintptr_t name = (uintptr_t)entry->l_name;
    if (image->build_id_size == 0 && hd_peek_text(path, sizeof path, name)) {
        /* For want of a build id, the end of the name tells it from its successor. */
        size_t words = strlen(path) / 4;
        for (size_t word = words; word > 0 && words - word < HD_IMAGE_MARKS_MAX; word--)
            hd_elf_mark(image, name + 4 * (word - 1));
    }
    return path_from_name(image, name);
}

/* Otherwise the name may be that of a library which has made way for the one at its address. */
static bool is_still_listed(const struct link_map *entry, uintptr_t address)
{
    struct link_map again, before = {.l_next = (struct link_map *)address};
    return hd_peek_copy(&again, address, sizeof again) && again.l_name == entry->l_name &&
           again.l_addr == entry->l_addr && again.l_ld == entry->l_ld &&
           (!again.l_prev || hd_peek_copy(&before, (uintptr_t)again.l_prev, sizeof before)) &&
           (uintptr_t)before.l_next == address;
}

static bool describe_entry(hd_loaded_image *image, const struct link_map *entry, uintptr_t address)
{
    return describe_library(image, entry) &&
           (image->permanent ||
            (is_still_listed(entry, address) && hd_loaded_image_present(image)));
}

static void list_from(struct link_map *first, const link_namespace *space, size_t index,
                      bool (*known)(uintptr_t), void (*add)(const hd_loaded_image *, const char *))
{
    static hd_loaded_image image;
    bool was_steady = space->debug.r_state == RT_CONSISTENT, described_all = true;
    bool from_program = index == 0 && first == space->debug.r_map;
    bool before_loader = from_program; /* whatever precedes the loader came with the program */
    struct link_map entry = {.l_next = first};
    uintptr_t address = 0;
    tails[index].entry = 0;
    for (size_t count = 0; entry.l_next; count++) {
        address = (uintptr_t)entry.l_next;
        if (count == ENTRIES_MAX || !hd_peek_copy(&entry, address, sizeof entry))
            return;
        if (!known((uintptr_t)entry.l_ld)) {
            image = (hd_loaded_image){.bias = entry.l_addr, .permanent = before_loader};
            if (from_program && count == 0 ? describe_program(&image)
                                           : describe_entry(&image, &entry, address))
                add(&image, path);
            else
                described_all = false;
        }
        before_loader &= entry.l_addr != _r_debug.r_ldbase;
    }
    if (described_all || (was_steady && space->debug.r_state == RT_CONSISTENT)) {
        tails[index].bias = entry.l_addr;
        tails[index].dynamic = (uintptr_t)entry.l_ld;
        tails[index].entry = address;
    }
}

void hd_loaded_images_list(bool (*known)(uintptr_t key),
                           void (*add)(const hd_loaded_image *, const char *path))
{
    const link_namespace *space = first_namespace();
    for (size_t i = 0; space && i < NAMESPACES_MAX; i++, space = next_namespace(space))
        list_from(space->debug.r_map, space, i, known, add);
}

bool hd_loaded_images_list_latest(bool (*known)(uintptr_t key),
                                  void (*add)(const hd_loaded_image *, const char *path))
{
    const link_namespace *space = first_namespace();
    uintptr_t tail = tails[0].entry;
    struct link_map entry;
    if (next_namespace(space) || !tail || !hd_peek_copy(&entry, tail, sizeof entry) ||
        entry.l_addr != tails[0].bias || (uintptr_t)entry.l_ld != tails[0].dynamic)
        return false;
    list_from((struct link_map *)tail, space, 0, known, add);
    /* Caught in the middle of a load, the next listing takes up from the same place. */
    if (!tails[0].entry)
        tails[0].entry = tail;
    return true;
}
