#include "core/os/linux/elf_image.h"

#include "core/base/attributes.h"
#include "core/base/cursor.h"
#include "core/os/code.h"

#include <elf.h>
#include <string.h>
#include <sys/auxv.h>

/* Generous sizes of the routines in crtbegin.o. */
#define DESTRUCTOR_STUB_SIZE 0x60
#define CONSTRUCTOR_STUB_SIZE 0x09

/* Not on the stack, which may be a small signal stack. */
static Elf64_Phdr segments[64];
static uint8_t notes[512];

void hd_elf_mark(hd_loaded_image *image, uintptr_t address)
{
    uint32_t value;
    if (image->mark_count == HD_IMAGE_MARKS_MAX || address % sizeof value != 0 ||
        !hd_peek_copy(&value, address, sizeof value))
        return;
    image->marks[image->mark_count].address = address;
    image->marks[image->mark_count++].value = value;
}

static void find_build_id(hd_loaded_image *image, const Elf64_Phdr *segment)
{
    uintptr_t address = image->bias + segment->p_vaddr;
    size_t size = HD_MIN(segment->p_filesz, sizeof notes);
    if (!hd_peek_copy(notes, address, size))
        return;
    size_t padding = segment->p_align == 8 ? 7 : 3;
    for (hd_cursor cursor = hd_cursor_over(notes, size); hd_cursor_left(&cursor) > 0;) {
        uint64_t name_size = hd_cursor_unsigned(&cursor, 4);
        uint64_t id_size = hd_cursor_unsigned(&cursor, 4);
        uint64_t type = hd_cursor_unsigned(&cursor, 4);
        hd_cursor name = hd_cursor_take(&cursor, name_size);
        hd_cursor_take(&cursor, (size_t)(notes - cursor.at) & padding);
        hd_cursor id = hd_cursor_take(&cursor, id_size);
        if (!cursor.failed && type == NT_GNU_BUILD_ID && name_size == sizeof "GNU" &&
            memcmp(name.at, "GNU", sizeof "GNU") == 0) {
            image->build_id_size = (uint8_t)HD_MIN(id_size, sizeof image->build_id);
            memcpy(image->build_id, id.at, image->build_id_size);
            for (size_t i = 0; i < HD_MIN(id_size, 8) && !image->permanent; i += 4)
                hd_elf_mark(image, address + (size_t)(id.at - notes) + i);
            return;
        }
        hd_cursor_take(&cursor, (size_t)(notes - cursor.at) & padding);
    }
}

/* Segments come by rising address. The pages at the edges stay the image's. */
static void note_gap_before(hd_loaded_image *image, uintptr_t start)
{
    hd_address_range gap = {(image->extent.end | (HD_PEEK_PAGE - 1)) + 1,
                            start & -(uintptr_t)HD_PEEK_PAGE};
    if (image->extent.end && gap.start < gap.end &&
        gap.end - gap.start > image->gap.end - image->gap.start)
        image->gap = gap;
}

static void read_segments(hd_loaded_image *image, const Elf64_Phdr *first)
{
    image->extent = (hd_address_range){UINTPTR_MAX, 0};
    image->gap = (hd_address_range){0};
    for (const Elf64_Phdr *segment = first; segment < first + image->header_count; segment++) {
        uintptr_t start = image->bias + segment->p_vaddr;
        if (segment->p_type == PT_LOAD) {
            note_gap_before(image, start);
            image->extent.start = HD_MIN(image->extent.start, start);
            image->extent.end = HD_MAX(image->extent.end, start + segment->p_memsz);
        } else if (segment->p_type == PT_DYNAMIC) {
            image->key = start;
        } else if (segment->p_type == PT_GNU_EH_FRAME) {
            image->unwind_index = start;
        }
    }
}

hd_loaded_image hd_elf_image_at(uintptr_t bias, uintptr_t headers, size_t count)
{
    hd_loaded_image image = {.bias = bias, .headers = headers, .header_count = (uint32_t)count};
    read_segments(&image, (const Elf64_Phdr *)headers);
    return image;
}

bool hd_elf_describe_from_segments(hd_loaded_image *image, uintptr_t headers, size_t count)
{
    if (count > HD_COUNT(segments) || !hd_peek_copy(segments, headers, count * sizeof *segments))
        return false;
    image->headers = headers;
    image->header_count = (uint32_t)count;
    read_segments(image, segments);
    for (size_t i = 0; i < count && image->build_id_size == 0; i++) {
        if (segments[i].p_type == PT_NOTE)
            find_build_id(image, &segments[i]);
    }
    return image->extent.start < image->extent.end;
}

bool hd_elf_describe_from_header(hd_loaded_image *image, uintptr_t header)
{
    Elf64_Ehdr file;
    if (!hd_peek_copy(&file, header, sizeof file) || memcmp(file.e_ident, ELFMAG, SELFMAG) != 0 ||
        file.e_phentsize != sizeof *segments ||
        !hd_elf_describe_from_segments(image, header + file.e_phoff, file.e_phnum))
        return false;
    image->entry = image->bias + file.e_entry;
    if (image->mark_count == 0) /* where the section table is follows the size of the file */
        hd_elf_mark(image, header + offsetof(Elf64_Ehdr, e_shoff));
    return true;
}

hd_address_range hd_elf_first_mapping(const hd_loaded_image *image, uintptr_t page_size)
{
    for (const Elf64_Phdr *segment = segments; segment < segments + image->header_count;
         segment++) {
        uintptr_t start = image->bias + segment->p_vaddr;
        if (segment->p_type == PT_LOAD)
            return (hd_address_range){start & -page_size,
                                      (start + segment->p_filesz + page_size - 1) & -page_size};
    }
    return (hd_address_range){0};
}

static hd_address_range find_segment(const hd_loaded_image *image, uintptr_t address, uint32_t type,
                                     uint32_t flags)
{
    const Elf64_Phdr *segment = (const Elf64_Phdr *)image->headers;
    for (uint32_t i = 0; i < image->header_count; i++, segment++) {
        uintptr_t start = image->bias + segment->p_vaddr;
        if (segment->p_type == type && (segment->p_flags & flags) == flags &&
            address - start < segment->p_memsz)
            return (hd_address_range){start, start + segment->p_memsz};
    }
    return (hd_address_range){0};
}

hd_address_range hd_loaded_image_segment(const hd_loaded_image *image, uintptr_t address)
{
    return find_segment(image, address, PT_LOAD, PF_R);
}

hd_address_range hd_loaded_image_code(const hd_loaded_image *image, uintptr_t address)
{
    return find_segment(image, address, PT_LOAD, PF_R | PF_X);
}

bool hd_loaded_image_is_constant(const hd_loaded_image *image, uintptr_t address)
{
    return find_segment(image, address, PT_GNU_RELRO, 0).end != 0;
}

static uintptr_t nth_dynamic_value(const hd_loaded_image *image, int64_t tag, size_t index)
{
    hd_address_range segment = hd_loaded_image_segment(image, image->key);
    for (const Elf64_Dyn *entry = (const Elf64_Dyn *)image->key;
         hd_address_range_holds(segment, (uintptr_t)entry, sizeof *entry) && entry->d_tag;
         entry++) {
        if (entry->d_tag == tag && index-- == 0)
            return entry->d_un.d_val;
    }
    return 0;
}

static uintptr_t dynamic_value(const hd_loaded_image *image, int64_t tag)
{
    return nth_dynamic_value(image, tag, 0);
}

/* glibc has added the bias to a table's address, unless the dynamic section is read-only. */
static const void *dynamic_table(const hd_loaded_image *image, int64_t tag)
{
    uintptr_t address = dynamic_value(image, tag);
    return (const void *)(address && address < image->bias ? address + image->bias : address);
}

bool hd_elf_mentions(const hd_loaded_image *image, const char *name)
{
    const char *names = dynamic_table(image, DT_STRTAB);
    return names && memmem(names, dynamic_value(image, DT_STRSZ), name, strlen(name) + 1);
}

static const char *dynamic_name(const hd_loaded_image *image, int64_t tag, size_t index)
{
    const char *names = dynamic_table(image, DT_STRTAB);
    uintptr_t offset = nth_dynamic_value(image, tag, index);
    return names && offset ? names + offset : NULL;
}

const char *hd_elf_soname(const hd_loaded_image *image)
{
    return dynamic_name(image, DT_SONAME, 0);
}

const char *hd_elf_needed(const hd_loaded_image *image, size_t index)
{
    return dynamic_name(image, DT_NEEDED, index);
}

/* The symbols among which a definition of `name` would be: one chain of GNU's hash table, whose
 * last entry is odd, or with the older table all symbols. */
static void find_candidates(const hd_loaded_image *image, const char *name, uint32_t *first,
                            uint32_t *end)
{
    const struct {
        uint32_t buckets, first_symbol, filter_words, shift;
        uint64_t filter[];
    } *table = dynamic_table(image, DT_GNU_HASH);
    const uint32_t *older = dynamic_table(image, DT_HASH);
    *first = 0;
    *end = !table && older ? older[1] : 0;
    if (!table || !table->buckets)
        return;
    uint32_t hash = 5381;
    for (; *name; name++)
        hash = 33 * hash + (unsigned char)*name;
    const uint32_t *buckets = (const uint32_t *)(table->filter + table->filter_words);
    const uint32_t *chains = buckets + table->buckets;
    *first = *end = buckets[hash % table->buckets];
    while (*first && !(chains[(*end)++ - table->first_symbol] & 1))
        continue;
}

hd_address_range hd_elf_definition(const hd_loaded_image *image, const char *name)
{
    const Elf64_Sym *symbols = dynamic_table(image, DT_SYMTAB);
    const char *names = dynamic_table(image, DT_STRTAB);
    uint32_t i, end;
    for (find_candidates(image, name, &i, &end); symbols && names && i < end; i++) {
        uintptr_t start = image->bias + symbols[i].st_value;
        if (symbols[i].st_shndx != SHN_UNDEF && strcmp(names + symbols[i].st_name, name) == 0)
            return (hd_address_range){start, start + symbols[i].st_size};
    }
    return (hd_address_range){0};
}

/* The loader protects only the whole pages. */
static bool is_sealed(const hd_loaded_image *image, uintptr_t address)
{
    return address < (find_segment(image, address, PT_GNU_RELRO, 0).end & -getauxval(AT_PAGESZ));
}

bool hd_elf_next_reference(const hd_loaded_image *image, hd_elf_filter filter, size_t *cursor,
                           hd_elf_reference *found)
{
    const Elf64_Sym *symbols = dynamic_table(image, DT_SYMTAB);
    const char *names = dynamic_table(image, DT_STRTAB);
    const Elf64_Rela *data = dynamic_table(image, DT_RELA);
    const Elf64_Rela *calls = filter.includes_calls ? dynamic_table(image, DT_JMPREL) : NULL;
    size_t data_count = data ? dynamic_value(image, DT_RELASZ) / sizeof *data : 0;
    size_t count = data_count + (calls ? dynamic_value(image, DT_PLTRELSZ) / sizeof *calls : 0);
    /* The relative relocations come first, and name no symbol. */
    size_t relative = dynamic_value(image, DT_RELACOUNT);
    for (size_t i = HD_MAX(*cursor, relative); symbols && names && i < count; i++) {
        const Elf64_Rela *relocation = i < data_count ? &data[i] : &calls[i - data_count];
        const Elf64_Sym *symbol = &symbols[ELF64_R_SYM(relocation->r_info)];
        uintptr_t place = image->bias + relocation->r_offset;
        if (symbol->st_shndx != SHN_UNDEF || !symbol->st_name || place % sizeof place != 0)
            continue;
        *found = (hd_elf_reference){.name = names + symbol->st_name,
                                    .word = (uintptr_t *)place,
                                    .is_weak = ELF64_ST_BIND(symbol->st_info) == STB_WEAK,
                                    .is_call = i >= data_count};
        if (filter.is_wanted(found) && find_segment(image, place, PT_LOAD, PF_W).end) {
            found->is_sealed = is_sealed(image, place);
            *cursor = i + 1;
            return true;
        }
    }
    return false;
}

/* The first routine of a constructor or destructor array that starts within `range`, or 0. */
static uintptr_t routine_within(const hd_loaded_image *image, int64_t array_tag, int64_t size_tag,
                                hd_address_range range)
{
    uintptr_t array = image->bias + dynamic_value(image, array_tag);
    size_t size = dynamic_value(image, size_tag);
    if (!hd_address_range_holds(hd_loaded_image_segment(image, array), array, size))
        return 0;
    const uintptr_t *routines = (const uintptr_t *)array;
    for (size_t i = 0; i < size / sizeof *routines; i++) {
        if (hd_address_range_holds(range, routines[i], 1))
            return routines[i];
    }
    return 0;
}

bool hd_loaded_image_in_toolchain_stub(const hd_loaded_image *image, uintptr_t address)
{
    /* aarch64's vDSO is a few plain functions, linked without their unwind data. */
    if (image->extent.start == getauxval(AT_SYSINFO_EHDR))
        return true;
    uintptr_t offset = address - image->bias;
    if (offset - dynamic_value(image, DT_INIT) < HD_INIT_SIZE ||
        offset - dynamic_value(image, DT_FINI) < HD_FINI_SIZE)
        return true;

    /* crtbegin.o holds two helpers, then a destructor, then a constructor. */
    hd_address_range near = {address - DESTRUCTOR_STUB_SIZE, address + HD_BEFORE_DESTRUCTOR_STUB};
    uintptr_t destructor = routine_within(image, DT_FINI_ARRAY, DT_FINI_ARRAYSZ, near);
    if (!destructor)
        return false;
    near = (hd_address_range){destructor, destructor + DESTRUCTOR_STUB_SIZE};
    uintptr_t constructor = routine_within(image, DT_INIT_ARRAY, DT_INIT_ARRAYSZ, near);
    return constructor && address < constructor + CONSTRUCTOR_STUB_SIZE;
}
