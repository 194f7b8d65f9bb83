/* Follows the list that dyld keeps for debuggers. dyld may be changing it, so each entry is copied
 * with a checked read and believed only if it leads to a Mach-O header. */
#include "core/os/images.h"

#include "core/os/darwin/macho_image.h"
#include "core/os/tracer.h"

#include <crt_externs.h>
#include <limits.h>
#include <mach/mach.h>
#include <stdatomic.h>

/* As in <mach-o/dyld_images.h>, which not every toolchain has. It only ever grows at the end. */
typedef struct {
    uintptr_t header, path, changed;
} image_entry;

typedef struct {
    uint32_t version, count;
    _Atomic uintptr_t entries; /* 0 while they are being changed */
    uintptr_t before_loader[2], loader_header;
    uintptr_t before_timestamp[18];
    _Atomic uint64_t timestamp;
} image_list;

#define VERSION_WITH_TIMESTAMP 15

static const image_list *list;
static _Atomic uint64_t listed_timestamp;
static char path[PATH_MAX];

void hd_loaded_images_start(void)
{
    task_dyld_info_data_t info;
    mach_msg_type_number_t count = TASK_DYLD_INFO_COUNT;
    if (task_info(mach_task_self(), TASK_DYLD_INFO, (task_info_t)&info, &count) != KERN_SUCCESS)
        return;
    const image_list *found = (const image_list *)info.all_image_info_addr;
    list = found && found->version >= VERSION_WITH_TIMESTAMP ? found : NULL;
}

bool hd_loaded_images_changed(void)
{
    return list && list->timestamp != listed_timestamp;
}

static void offer(uintptr_t header, const char *name, bool permanent,
                  void (*add)(const hd_loaded_image *, const char *))
{
    static hd_loaded_image image;
    if (!hd_macho_describe(&image, header))
        return;
    image.permanent |= permanent;
    add(&image, name);
}

void hd_loaded_images_list(bool (*known)(uintptr_t key),
                           void (*add)(const hd_loaded_image *, const char *path))
{
    if (!list)
        return;
    uintptr_t program = (uintptr_t)_NSGetMachExecuteHeader();
    if (!known(program)) {
        hd_os_own_executable(path, sizeof path);
        offer(program, path, true, add);
    }
    if (!known(list->loader_header))
        offer(list->loader_header, "/usr/lib/dyld", true, add);

    uint64_t timestamp = list->timestamp;
    uintptr_t entries = list->entries;
    for (uint32_t i = 0; entries && i < list->count; i++) {
        image_entry entry;
        if (!hd_peek_copy(&entry, entries + i * sizeof entry, sizeof entry))
            return;
        if (!known(entry.header) && hd_peek_text(path, sizeof path, entry.path) &&
            list->entries == entries && list->timestamp == timestamp)
            offer(entry.header, path, false, add);
    }
    if (entries && list->entries == entries)
        listed_timestamp = timestamp;
}

bool hd_loaded_images_list_latest(__attribute__((unused)) bool (*known)(uintptr_t key),
                                  __attribute__((unused)) void (*add)(const hd_loaded_image *,
                                                                      const char *path))
{
    return false;
}
