#include "core/os/darwin/macho_image.h"

#include "core/base/attributes.h"
#include "core/os/macho_functions.h"

#include <string.h>

#define HEADER_BYTES_MAX (256 << 10)

static hd_address_range in_memory(const hd_macho *macho, hd_address_range range)
{
    if (range.start == range.end)
        return (hd_address_range){0};
    return (hd_address_range){range.start + macho->bias, range.end + macho->bias};
}

static hd_address_range extent_of(const hd_macho *macho)
{
    hd_address_range extent = {macho->base, macho->base};
    hd_cursor commands = macho->commands;
    for (hd_macho_segment segment; hd_macho_next_segment(&commands, &segment);) {
        if (segment.readable && (!macho->in_shared_cache || segment.range.start == macho->base))
            extent.end = HD_MAX(extent.end, segment.range.end);
    }
    return in_memory(macho, extent);
}

bool hd_macho_describe(hd_loaded_image *image, uintptr_t address)
{
    static uint8_t copy[HEADER_BYTES_MAX];
    hd_macho macho;
    if (!hd_peek_copy(copy, address, HD_MACHO_HEADER_BYTES) ||
        hd_macho_header_size(copy) > sizeof copy ||
        !hd_peek_copy(copy, address, hd_macho_header_size(copy)) ||
        !hd_macho_read_loaded(&macho, copy, address))
        return false;
    *image = (hd_loaded_image){.key = address,
                               .bias = macho.bias + hd_macho_renumbering(&macho),
                               .extent = extent_of(&macho),
                               .headers = address,
                               .permanent = macho.in_shared_cache,
                               .mark_count = 2};
    const uint8_t *uuid = hd_macho_uuid(&macho), *telling = uuid ? uuid : copy + 16;
    if (uuid) {
        image->build_id_size = HD_MACHO_UUID_BYTES;
        memcpy(image->build_id, uuid, HD_MACHO_UUID_BYTES);
    }
    /* For want of a UUID, the count and the size of the commands tell it from its successor. */
    for (size_t i = 0; i < image->mark_count; i++) {
        image->marks[i].address = address + (uintptr_t)(telling - copy) + 4 * i;
        memcpy(&image->marks[i].value, telling + 4 * i, 4);
    }
    return true;
}

hd_macho hd_macho_of(const hd_loaded_image *image)
{
    hd_macho macho;
    hd_macho_read_loaded(&macho, (const void *)image->headers, image->headers);
    return macho;
}

hd_address_range hd_loaded_image_segment(const hd_loaded_image *image, uintptr_t address)
{
    hd_macho macho = hd_macho_of(image);
    hd_macho_segment segment;
    bool found = hd_macho_segment_at(&macho, address - macho.bias, &segment);
    return found ? in_memory(&macho, segment.range) : (hd_address_range){0};
}

/* The segment of the code holds constants too, so this is the section. */
hd_address_range hd_loaded_image_code(const hd_loaded_image *image, uintptr_t address)
{
    hd_macho macho = hd_macho_of(image);
    hd_macho_section section;
    bool found = hd_macho_section_at(&macho, address - macho.bias, &section) && section.holds_code;
    return found ? in_memory(&macho, section.range) : (hd_address_range){0};
}

bool hd_loaded_image_is_constant(const hd_loaded_image *image, uintptr_t address)
{
    hd_macho macho = hd_macho_of(image);
    hd_macho_segment segment;
    return hd_macho_segment_at(&macho, address - macho.bias, &segment) &&
           (!segment.writable || strstr(segment.name, "_CONST"));
}

static bool is_library(const hd_macho *macho, const char *path)
{
    hd_cursor command = hd_macho_command(macho, HD_MACHO_LIBRARY_NAME);
    uint64_t name_at = hd_cursor_unsigned(&command, 4);
    hd_cursor_take(&command, name_at - 12);
    return hd_cursor_left(&command) > strlen(path) && strcmp((const char *)command.at, path) == 0;
}

/* The system calls are a few instructions each, without unwind data. */
bool hd_loaded_image_in_toolchain_stub(const hd_loaded_image *image, uintptr_t address)
{
    hd_macho macho = hd_macho_of(image);
    hd_macho_section section;
    return is_library(&macho, "/usr/lib/system/libsystem_kernel.dylib") ||
           (hd_macho_section_at(&macho, address - macho.bias, &section) && section.holds_stubs);
}

hd_address_range hd_macho_image_function(const hd_loaded_image *image, uintptr_t address)
{
    hd_macho macho = hd_macho_of(image);
    return in_memory(&macho, hd_macho_function_at(&macho, address - macho.bias));
}

bool hd_macho_image_starts_threads(const hd_loaded_image *image, uintptr_t address)
{
    hd_macho macho = hd_macho_of(image);
    bool is_loader = macho.file_type == HD_MACHO_LOADER;
    if (!is_loader && !is_library(&macho, "/usr/lib/system/libsystem_pthread.dylib"))
        return false;
    const char *name =
        hd_macho_name_at(&macho, hd_macho_function_at(&macho, address - macho.bias).start);
    return name &&
           (is_loader ? strcmp(name, "start") == 0
                      : strcmp(name, "thread_start") == 0 || strcmp(name, "start_wqthread") == 0);
}
