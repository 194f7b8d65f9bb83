/* What a run and its recording need from this machine. Each thing is tried, not inferred. */
#include "core/job/live.h"
#include "host/info/fact.h"
#include "host/report/json.h"
#include "host/run/program.h"
#include "host/run/system.h"
#include "host/util/installation.h"

#include <errno.h>
#include <sys/statvfs.h>
#include <unistd.h>

#define ENOUGH_LIVE_BYTES (1 << 20)

static void add_installation(hd_info *info)
{
    g_autofree char *library = hd_own_library(HD_PRELOAD_NAME);
    bool found = access(library, R_OK) == 0;
    json_object_set_new(info->json, "version", json_string(HD_VERSION));
    json_object_set_new(info->json, "library", hd_json_text(found ? library : NULL));
    hd_info_line(info, "heddle", "%s, with %s%s", HD_VERSION, library,
                 found ? "" : "\nThat library is missing, so `heddle run` cannot work.");
}

static void add_live_folder(hd_info *info)
{
    const char *folder = hd_live_folder(g_getenv(HD_VARIABLE_LIVE));
    struct statvfs space;
    bool writable = access(folder, W_OK | X_OK) == 0 && statvfs(folder, &space) == 0;
    const char *obstacle = writable ? NULL : g_strerror(errno);
    uint64_t free_bytes = writable ? (uint64_t)space.f_bavail * space.f_frsize : 0;
    if (writable && free_bytes < ENOUGH_LIVE_BYTES)
        obstacle = "it is full";
    json_object_set_new(info->json, "live_folder",
                        json_pack("{sosbsI}", "path", hd_json_text(folder), "usable", !obstacle,
                                  "free_bytes", (json_int_t)free_bytes));
    g_autofree char *size = g_format_size(free_bytes);
    if (obstacle)
        hd_info_line(
            info, "live data",
            "%s cannot be used: %s.\nheddle will rely on checkpoints. Set " HD_VARIABLE_LIVE
            " to another local folder.",
            folder, obstacle);
    else
        hd_info_line(info, "live data", "%s has %s free, so a profile survives SIGKILL.", folder,
                     size);
}

static void add_program(hd_info *info)
{
    g_autoptr(GError) obstacle = NULL;
    bool can_sample = hd_program_check(info->program, &obstacle);
    json_object_set_new(info->json, "program",
                        json_pack("{sosbso}", "path", hd_json_text(info->program), "can_sample",
                                  can_sample, "obstacle",
                                  hd_json_text(can_sample ? NULL : obstacle->message)));
    if (can_sample)
        hd_info_line(info, "program", "%s can be sampled.", info->program);
    else
        hd_info_line(info, "program", "%s", obstacle->message);
}

static void add(hd_info *info)
{
    add_installation(info);
    hd_add_sampling_facts(info);
    add_live_folder(info);
    hd_add_symbol_facts(info);
    if (info->program)
        add_program(info);
}

const hd_fact hd_fact_machine = {.add = add};
