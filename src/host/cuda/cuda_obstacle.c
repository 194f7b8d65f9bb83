#include "host/cuda/cuda_obstacle.h"

#include "core/format/cuda.h"

static char *missing_code(const hd_cuda_driver *driver, const hd_cuda_program *program)
{
    for (int i = 0; i < driver->device_count; i++) {
        const hd_cuda_device *device = &driver->devices[i];
        if (hd_cuda_program_runs_on(program, device->capability,
                                    driver->version > 0 ? driver->version : INT_MAX))
            continue;
        if (hd_cuda_program_runs_on(program, device->capability, INT_MAX))
            return g_strdup(hd_cuda_advice(HD_CUDA_PTX_TOO_NEW));
        g_autofree char *targets = hd_cuda_program_targets(program);
        return g_strdup_printf(
            "The program has kernels with no code for GPU %d, which is sm_%d: it "
            "was built for %s. Rebuild it with nvcc -arch=sm_%d.",
            i, device->capability, targets, device->capability);
    }
    return NULL;
}

char *hd_cuda_obstacle(const hd_cuda_driver *driver, const hd_cuda_program *program)
{
    if (!driver->has_answered)
        return g_strdup(
            "The NVIDIA driver crashed or hung as it started. See if nvidia-smi works.");
    int needed = program ? program->runtime_major : 0;
    if (!driver->is_present || (driver->version > 0 && driver->version / 1000 < needed)) {
        char words[256];
        hd_string_builder text = hd_string_builder_start(words, sizeof words);
        hd_cuda_spell_unfit_driver(&text, driver->version, needed);
        return g_strdup(words);
    }
    if (hd_cuda_advice(driver->result))
        return g_strdup(hd_cuda_advice(driver->result));
    if (driver->result != 0)
        return g_strdup_printf(
            "The NVIDIA driver cannot start: it gives error %d. See if nvidia-smi works.",
            driver->result);
    return program ? missing_code(driver, program) : NULL;
}
