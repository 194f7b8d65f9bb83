/* Finds unwind data in a Mach-O image: a compact word for most functions, and DWARF for the rest.
 * Needs no header of macOS, so that it can be tested anywhere. */
#include "core/os/darwin/macho_image.h"
#include "core/unwind/darwin/compact_frame.h"
#include "core/unwind/rule.h"

static bool find_entry(const hd_loaded_image *image, uintptr_t address, hd_compact_entry *entry)
{
    hd_macho macho = hd_macho_of(image);
    return hd_compact_find(hd_macho_section_bytes(&macho, "__TEXT", "__unwind_info"),
                           address - image->headers, entry) &&
           hd_address_range_holds(hd_loaded_image_code(image, address),
                                  image->headers + entry->start, 1);
}

bool hd_fde_find(hd_fde *fde, const hd_loaded_image *image, uintptr_t address)
{
    hd_macho macho = hd_macho_of(image);
    hd_cursor entries = hd_macho_section_bytes(&macho, "__TEXT", "__eh_frame");
    hd_address_range section = {(uintptr_t)entries.at, (uintptr_t)entries.end};
    hd_compact_entry entry;
    if (find_entry(image, address, &entry) && entry.encoding != 0) {
        if (!hd_compact_is_dwarf(entry.encoding))
            return false;
        if (hd_fde_read(fde, section, section.start + hd_compact_field(entry.encoding, 0, 24),
                        address))
            return true;
    }
    /* The offset may not fit its field, and gcc's output is often linked without compact data. */
    while (!entries.failed) {
        if (hd_fde_read_next(fde, section, &entries, address))
            return true;
    }
    return false;
}

static bool has_tail_call(hd_address_range function)
{
    uintptr_t pc = function.start;
    return hd_code_next_exit(function, &pc).kind != HD_TARGET_NONE;
}

/* Only a tail call is reason to leave the function: past one that never returns, the code that
 * follows is another function's. */
static bool read_code(hd_address_range code, hd_address_range function, uintptr_t pc,
                      hd_frame_layout *layout)
{
    if (!function.end)
        return hd_code_layout(code, pc, layout);
    return hd_compact_prologue(function, pc, layout) || hd_code_layout(function, pc, layout) ||
           hd_compact_tail_call(function, pc, layout) ||
           (has_tail_call(function) && hd_code_layout(code, pc, layout));
}

hd_rule hd_rule_from_system(__attribute__((unused)) hd_cfi *cfi, const hd_loaded_image *image,
                            uintptr_t address, uintptr_t pc)
{
    if (hd_macho_image_starts_threads(image, address))
        return HD_RULE_ROOT;
    hd_address_range code = hd_loaded_image_code(image, address);
    hd_compact_entry entry;
    hd_frame_layout body, here;
    if (!find_entry(image, address, &entry))
        return HD_RULE_NONE;
    /* clang leaves epilogues out of its DWARF here, and the walker knows only those that return. */
    if (hd_compact_is_dwarf(entry.encoding) && pc == address &&
        hd_compact_tail_call(code, pc, &here))
        return hd_rule_from_layout(&here);
    if (!hd_compact_layout(entry.encoding, code, image->headers + entry.start, &body))
        return HD_RULE_NONE;
    /* A caller is in its body, but a frame that was interrupted may be anywhere. */
    hd_rule rule = HD_RULE_NONE;
    if (pc == address && read_code(code, hd_macho_image_function(image, pc), pc, &here))
        rule = hd_rule_from_layout(&here);
    return rule != HD_RULE_NONE ? rule : hd_rule_from_layout(&body);
}
