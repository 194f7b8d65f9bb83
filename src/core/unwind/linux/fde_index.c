/* Finds unwind data in an ELF image, where .eh_frame is the only kind. */
#include "core/unwind/rule.h"

#include <string.h>

/* The last entry that starts at or before `address`, by the sorted table of .eh_frame_hdr. */
static uintptr_t search_table(hd_cursor table, uintptr_t base, uintptr_t address)
{
    struct {
        int32_t function, entry;
    } row;
    uintptr_t found = 0;
    for (size_t low = 0, high = hd_cursor_left(&table) / sizeof row; low < high;) {
        size_t middle = low + (high - low) / 2;
        memcpy(&row, table.at + middle * sizeof row, sizeof row);
        if (base + (uintptr_t)row.function <= address) {
            found = base + (uintptr_t)row.entry;
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return found;
}

bool hd_fde_find(hd_fde *fde, const hd_loaded_image *image, uintptr_t address)
{
    hd_cursor index =
        hd_fde_cursor(hd_loaded_image_segment(image, image->unwind_index), image->unwind_index);
    uint8_t version = hd_cursor_byte(&index);
    uint8_t section_encoding = hd_cursor_byte(&index);
    uint8_t count_encoding = hd_cursor_byte(&index);
    uint8_t table_encoding = hd_cursor_byte(&index);
    uintptr_t start = hd_fde_read_pointer(&index, section_encoding);
    if (index.failed || version != 1)
        return false;
    hd_address_range segment = hd_loaded_image_segment(image, start);

    if (count_encoding != HD_POINTER_OMITTED &&
        table_encoding == (HD_POINTER_FROM_INDEX | HD_POINTER_S4)) {
        hd_cursor table = hd_cursor_take(&index, 8 * hd_fde_read_number(&index, count_encoding));
        return hd_fde_read(fde, segment, search_table(table, image->unwind_index, address),
                           address);
    }
    /* The linker leaves the table out if it could not understand one of its inputs. */
    for (hd_cursor section = hd_fde_cursor(segment, start); !section.failed;) {
        if (hd_fde_read_next(fde, segment, &section, address))
            return true;
    }
    return false;
}

hd_rule hd_rule_from_system(hd_cfi *cfi, const hd_loaded_image *image, uintptr_t address,
                            uintptr_t pc)
{
    (void)cfi, (void)image, (void)address, (void)pc;
    return HD_RULE_NONE;
}
