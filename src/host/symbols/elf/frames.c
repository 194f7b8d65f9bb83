/* The bounds of functions, from the unwind tables that stripping leaves in place. */
#include "host/symbols/elf/code_ranges.h"

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <string.h>

/* Whether the entries of this CIE hold their range as two 32-bit numbers, the first relative to
 * itself. Compilers put that encoding, 'R', last in the augmentation data. */
static bool has_usual_encoding(const Dwarf_CIE *cie)
{
    return (g_str_has_suffix(cie->augmentation, "R") ||
            g_str_has_suffix(cie->augmentation, "RS")) &&
           cie->augmentation_data_size > 0 &&
           cie->augmentation_data[cie->augmentation_data_size - 1] ==
               (DW_EH_PE_pcrel | DW_EH_PE_sdata4);
}

static void add_entries(hd_ranges *frames, Elf *elf, Elf_Data *data, uint64_t address)
{
    g_autoptr(GHashTable) usual = g_hash_table_new(NULL, NULL);
    const unsigned char *identity = (const unsigned char *)elf_getident(elf, NULL);
    Dwarf_CFI_Entry entry;
    for (Dwarf_Off offset = 0, next;
         dwarf_next_cfi(identity, data, true, offset, &next, &entry) == 0; offset = next) {
        int32_t range[2];
        if (dwarf_cfi_cie_p(&entry)) {
            if (has_usual_encoding(&entry.cie))
                g_hash_table_add(usual, GSIZE_TO_POINTER(offset));
        } else if (g_hash_table_contains(usual, GSIZE_TO_POINTER(entry.fde.CIE_pointer)) &&
                   entry.fde.end - entry.fde.start >= (ptrdiff_t)sizeof range) {
            memcpy(range, entry.fde.start, sizeof range);
            uint64_t start = address + (entry.fde.start - (const uint8_t *)data->d_buf) + range[0];
            hd_ranges_add(frames, start, start + range[1], 0);
        }
    }
}

hd_ranges *hd_read_frames(Elf *elf)
{
    hd_ranges *frames = hd_ranges_new();
    GElf_Shdr header;
    Elf_Scn *section = hd_elf_section(elf, ".eh_frame", &header);
    Elf_Data *data = section ? elf_rawdata(section, NULL) : NULL;
    if (data && data->d_buf)
        add_entries(frames, elf, data, header.sh_addr);
    hd_ranges_sort(frames);
    return frames;
}
