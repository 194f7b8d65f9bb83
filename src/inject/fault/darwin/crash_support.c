/* macOS has no robust mutexes, and so no lifeline. */
#include "inject/fault/crash_support.h"

#include "core/os/darwin/macho_image.h"
#include "core/unwind/module_table.h"

#include <dlfcn.h>
#include <stdlib.h>

void hd_crash_prepare(hd_crash_settings *settings)
{
    settings->exception_type =
        (const void *(*)(void))(uintptr_t)dlsym(RTLD_DEFAULT, "__cxa_current_exception_type");
    dlerror();
    hd_module_hold hold;
    if (hd_module_hold_take(&hold, (uintptr_t)abort, true) != HD_HOLD_TAKEN)
        return;
    settings->abort_code = hd_macho_image_function(hold.image, (uintptr_t)abort);
    hd_module_hold_release(&hold);
}

void hd_lifeline_hold(__attribute__((unused)) pthread_mutex_t *lifeline)
{
}

void hd_lifeline_release(__attribute__((unused)) pthread_mutex_t *lifeline)
{
}
