/* `heddle info`: the driver and its GPUs, and whether a program can run on them. */
#include "built_with.h"
#include "host/cuda/cuda_obstacle.h"
#include "host/info/fact.h"
#include "host/report/json.h"

static json_t *add_devices(hd_info *info, const hd_cuda_driver *driver)
{
    json_t *devices = json_array();
    for (int i = 0; i < driver->device_count; i++) {
        const hd_cuda_device *device = &driver->devices[i];
        g_autofree char *target = g_strdup_printf("sm_%d", device->capability);
        hd_info_line(info, "GPU", "%d: %s, %s", i, device->name, target);
        json_array_append_new(
            devices, json_pack("{so ss}", "name", hd_json_text(device->name), "target", target));
    }
    return devices;
}

static json_t *add_program(hd_info *info, const hd_cuda_program *program)
{
    if (!program)
        return json_null();
    const char *runtime = program->has_shared_runtime ? "shared" : "static";
    g_autofree char *targets = hd_cuda_program_targets(program);
    g_autofree char *version = g_strdup_printf(" of CUDA %d", program->runtime_major);
    hd_info_line(info, "CUDA program", "the %s runtime%s%s%s", runtime,
                 program->runtime_major ? version : "", *targets ? ", with code for " : "",
                 targets);
    return json_pack("{ss so ss}", "runtime", runtime, "major",
                     program->runtime_major ? json_integer(program->runtime_major) : json_null(),
                     "targets", targets);
}

static void add(hd_info *info)
{
    hd_cuda_driver driver = hd_cuda_driver_ask();
    g_autoptr(hd_cuda_program) program = info->program ? hd_cuda_program_read(info->program) : NULL;
    g_autofree char *obstacle = hd_cuda_obstacle(&driver, program);
    g_autofree char *version = driver.version > 0 ? g_strdup_printf("%d.%d", driver.version / 1000,
                                                                    driver.version % 1000 / 10)
                                                  : NULL;
    hd_info_line(info, "CUDA", "%s",
                 HD_WITH_CUDA ? "kernels and copies are profiled, through CUPTI"
                              : "no GPU profiles: this heddle was built without the CUDA toolkit");
    if (version)
        hd_info_line(info, "CUDA driver", "serves CUDA %s", version);
    json_t *devices = add_devices(info, &driver), *described = add_program(info, program);
    if (obstacle) {
        g_auto(GStrv) sentences = g_strsplit(obstacle, ". ", -1);
        g_autofree char *lines = g_strjoinv(".\n", sentences);
        hd_info_line(info, "", "%s", lines);
    }
    json_object_set_new(info->json, "cuda",
                        json_pack("{sb so so so so}", "agent", HD_WITH_CUDA, "driver",
                                  hd_json_text(version), "devices", devices, "program", described,
                                  "obstacle", hd_json_text(obstacle)));
}

const hd_fact hd_fact_cuda = {.add = add};
