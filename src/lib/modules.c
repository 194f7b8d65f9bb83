#include <heddle/modules.h>

#include "core/base/attributes.h"
#include "core/base/string_builder.h"
#include "lib/loaded.h"
#include "lib/platform.h"

#include <pthread.h>
#include <string.h>

#define EXECUTABLE_ID 1

static atomic_bool started;

bool hd_loaded_start(void)
{
    if (HD_UNLIKELY(!started))
        started = hd_modules_start();
    return started;
}

__attribute__((constructor)) static void start_on_load(void)
{
    hd_loaded_start();
    pthread_atfork(NULL, NULL, hd_modules_after_fork);
}

hd_loaded hd_loaded_at(uintptr_t address)
{
    if (!hd_loaded_start())
        return (hd_loaded){0};
    const hd_module *module = hd_module_find(address);
    if (!module && hd_modules_insist_on(address))
        module = hd_module_find(address);
    hd_module_hold hold;
    if (!module || hd_module_hold_take(&hold, address, true) != HD_HOLD_TAKEN)
        return (hd_loaded){0};
    hd_module_hold_release(&hold);
    return (hd_loaded){module, hold.image, hold.index};
}

void hd_loaded_build_id(const hd_module *module, char text[HD_BUILD_ID_TEXT_SIZE])
{
    for (uint32_t i = 0; i < module->build_id_size; i++) {
        *text++ = "0123456789abcdef"[module->build_id[i] >> 4];
        *text++ = "0123456789abcdef"[module->build_id[i] & 15];
    }
    *text = '\0';
}

bool hd_loaded_private_file(const char *name, char *path, size_t capacity)
{
    const hd_module *own = hd_loaded_at((uintptr_t)&started).module;
    if (!own)
        return false;
    hd_string_builder builder = hd_string_builder_start(path, capacity);
    hd_append(&builder, own->path);
    builder.length = (size_t)(hd_file_name(path) - path);
    hd_append_format(&builder, "heddle/%s", name);
    return !builder.cut;
}

HD_EXPORT const char *heddle_executable_path(void)
{
    const hd_module *executable = hd_loaded_start() ? hd_module_by_id(EXECUTABLE_ID) : NULL;
    return executable ? executable->path : NULL;
}

HD_EXPORT bool heddle_module_at(uintptr_t address, heddle_loaded_module *module)
{
    _Static_assert(sizeof module->build_id == HD_BUILD_ID_TEXT_SIZE, "room for any build id");
    hd_loaded loaded = hd_loaded_at(address);
    if (!loaded.module)
        return false;
    *module = (heddle_loaded_module){.path = loaded.module->path,
                                     .bias = loaded.module->bias,
                                     .extent = {loaded.module->start, loaded.module->end}};
    hd_loaded_build_id(loaded.module, module->build_id);
    hd_platform_ranges(loaded.image, module);
    return true;
}

HD_EXPORT size_t heddle_modules(heddle_loaded_module *modules, size_t capacity)
{
    if (!hd_loaded_start())
        return 0;
    hd_modules_drop_unloaded();
    hd_modules_refresh();
    size_t count = 0;
    const hd_module *module;
    for (uint32_t cursor = 0; (module = hd_module_next(&cursor));)
        count += count >= capacity || heddle_module_at(module->start, &modules[count]);
    return count;
}
