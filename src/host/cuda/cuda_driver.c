#include "host/cuda/cuda_driver.h"

#include "host/util/subprocess.h"

#include <dlfcn.h>
#include <stdint.h>

#define PATIENCE_SECONDS 30

/* From the driver's interface, so that no toolkit is needed. */
enum {
    CAPABILITY_MAJOR = 75,
    CAPABILITY_MINOR = 76
};

#define FIND(library, name, parameters) \
    int(*name) parameters = (int(*) parameters)(uintptr_t)dlsym(library, #name) /* NOLINT */

static void ask_library(void *answer)
{
    hd_cuda_driver *driver = answer;
    void *library = dlopen("libcuda.so.1", RTLD_LAZY);
    if (!library)
        return;
    FIND(library, cuDriverGetVersion, (int *));
    FIND(library, cuInit, (unsigned));
    FIND(library, cuDeviceGetCount, (int *));
    FIND(library, cuDeviceGet, (int *, int));
    FIND(library, cuDeviceGetName, (char *, int, int));
    FIND(library, cuDeviceGetAttribute, (int *, int, int));
    driver->is_present = cuDriverGetVersion && cuInit && cuDeviceGetCount && cuDeviceGet &&
                         cuDeviceGetName && cuDeviceGetAttribute;
    if (!driver->is_present)
        return;
    cuDriverGetVersion(&driver->version);
    int count = 0, handle;
    driver->result = cuInit(0);
    if (driver->result == 0)
        driver->result = cuDeviceGetCount(&count);
    for (int i = 0; i < MIN(count, HD_CUDA_DEVICES_MAX) && cuDeviceGet(&handle, i) == 0; i++) {
        hd_cuda_device *device = &driver->devices[driver->device_count++];
        int major = 0, minor = 0;
        cuDeviceGetName(device->name, sizeof device->name - 1, handle);
        cuDeviceGetAttribute(&major, CAPABILITY_MAJOR, handle);
        cuDeviceGetAttribute(&minor, CAPABILITY_MINOR, handle);
        device->capability = 10 * major + minor;
    }
}

/* In a child, since a driver starts threads, and a broken one may hang. */
hd_cuda_driver hd_cuda_driver_ask(void)
{
    hd_cuda_driver driver = {0};
    driver.has_answered =
        hd_subprocess_try(ask_library, &driver, sizeof driver, PATIENCE_SECONDS, NULL);
    return driver;
}
