/* PLT stubs. Linkers order them as they like, so each is named by the slot that it jumps through.
 */
#include "host/symbols/elf/code_ranges.h"

#include "core/os/a64_decode.h"

#include <string.h>

#define SLOT_SIZE 8
#define USUAL_STUB_SIZE 16
#define JUMP_SIZE 6

static const char *const stub_sections[] = {".plt", ".plt.sec", ".plt.got"};

static void add_slots(hd_ranges *slots, Elf *elf, const char *section_name,
                      const hd_ranges *functions)
{
    GElf_Shdr header;
    Elf_Scn *section = hd_elf_section(elf, section_name, &header);
    Elf_Data *data = section ? elf_getdata(section, NULL) : NULL;
    if (!data)
        return;
    hd_elf_symbols symbols = hd_elf_symbols_of(elf, elf_getscn(elf, header.sh_link));
    GElf_Rela relocation;
    for (int i = 0; gelf_getrela(data, i, &relocation); i++) {
        GElf_Sym symbol;
        const char *name = hd_elf_symbol(&symbols, GELF_R_SYM(relocation.r_info), &symbol);
        uint64_t type = GELF_R_TYPE(relocation.r_info);
        if (type == R_X86_64_IRELATIVE || type == R_AARCH64_IRELATIVE) {
            const hd_range *resolver = hd_ranges_find(functions, relocation.r_addend);
            name = resolver ? hd_range_name(resolver) : NULL;
        }
        if (name)
            hd_ranges_add(slots, relocation.r_offset, relocation.r_offset + SLOT_SIZE,
                          (uintptr_t)name);
    }
}

/* The slot of the `jmp *slot(%rip)` in a stub, or 0. */
static uint64_t slot_of(const uint8_t *code, size_t size, uint64_t address)
{
    const uint8_t *jump = memmem(code, size, "\xff\x25", 2);
    if (!jump || (size_t)(jump - code) + JUMP_SIZE > size)
        return 0;
    int32_t distance;
    memcpy(&distance, jump + 2, sizeof distance);
    return address + (jump - code) + JUMP_SIZE + distance;
}

static void add_x86_stubs(hd_ranges *stubs, Elf *elf, const char *section_name,
                          const hd_ranges *slots)
{
    GElf_Shdr header;
    hd_cursor code = hd_elf_contents(elf, section_name, &header);
    if (!hd_cursor_left(&code))
        return;
    size_t size = header.sh_entsize == SLOT_SIZE ? SLOT_SIZE : USUAL_STUB_SIZE;
    for (size_t offset = 0; offset + size <= hd_cursor_left(&code); offset += size) {
        uint64_t address = header.sh_addr + offset;
        const hd_range *slot = hd_ranges_find(slots, slot_of(code.at + offset, size, address));
        if (slot)
            hd_ranges_add(stubs, address, address + size, slot->value);
    }
}

/* Branch protection makes them longer, so each is taken up to its jump. */
static void add_aarch64_stubs(hd_ranges *stubs, Elf *elf, const hd_ranges *slots)
{
    GElf_Shdr header;
    hd_cursor code = hd_elf_contents(elf, ".plt", &header);
    for (size_t offset = 0, size; offset < hd_cursor_left(&code); offset += size) {
        uint32_t words[HD_A64_STUB_WORDS] = {0};
        memcpy(words, code.at + offset, MIN(sizeof words, hd_cursor_left(&code) - offset));
        uint64_t address = header.sh_addr + offset;
        uint64_t slot_address = hd_a64_stub_slot(words, address);
        const hd_range *slot = slot_address ? hd_ranges_find(slots, slot_address) : NULL;
        size = HD_A64_SIZE;
        if (!slot)
            continue;
        for (size_t i = 0; hd_a64_decode_word(words[i], 0).kind != HD_A64_JUMP_COMPUTED; i++)
            size += HD_A64_SIZE;
        hd_ranges_add(stubs, address, address + size, slot->value);
    }
}

bool hd_may_be_stub(Elf *elf, uint64_t address)
{
    GElf_Shdr header;
    for (size_t i = 0; i < G_N_ELEMENTS(stub_sections); i++) {
        if (hd_elf_section(elf, stub_sections[i], &header) &&
            address - header.sh_addr < header.sh_size)
            return true;
    }
    return false;
}

hd_ranges *hd_read_stubs(Elf *elf, const hd_ranges *functions)
{
    hd_ranges *stubs = hd_ranges_new();
    GElf_Ehdr header;
    if (!elf || !gelf_getehdr(elf, &header))
        return stubs;

    g_autoptr(GArray) slots = hd_ranges_new();
    add_slots(slots, elf, ".rela.plt", functions);
    add_slots(slots, elf, ".rela.dyn", functions);
    hd_ranges_sort(slots);
    if (header.e_machine == EM_AARCH64) {
        add_aarch64_stubs(stubs, elf, slots);
    } else if (header.e_machine == EM_X86_64) {
        for (size_t i = 0; i < G_N_ELEMENTS(stub_sections); i++)
            add_x86_stubs(stubs, elf, stub_sections[i], slots);
    }
    hd_ranges_sort(stubs);
    return stubs;
}
