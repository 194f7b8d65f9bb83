#include "host/checks/lasting_arrays.h"

#include "host/checks/check_findings.h"
#include "host/symbols/elf/allocatables.h"
#include "host/util/reading.h"

static bool give_benefit_of_doubt(hd_job *job, const char *module)
{
    hd_job_notice(job,
                  "single blocks that %s lost are not reported, as they may be the variables of a "
                  "Fortran main program.\nTo tell, build it with -g.",
                  module);
    return true;
}

static bool is_lasting(hd_merge *merge, hd_id site_id, hd_frame frame, GError **error)
{
    const hd_paths *paths = merge->job->paths;
    const hd_site *site = hd_paths_site(paths, site_id);
    const char *module = hd_paths_function(paths, site->function)->module;
    Dwarf *dwarf = hd_merge_frame_dwarf(merge, frame);
    Dwarf_Die unit;
    /* A unit that has lines but is not found lacks .debug_aranges, so it is not gfortran's. */
    if (!dwarf || !dwarf_addrdie(dwarf, hd_frame_offset(frame), &unit))
        return !site->line && hd_file_has_fortran(module, error) &&
               give_benefit_of_doubt(merge->job, module);
    return hd_call_may_fill_allocatable(&unit, module, hd_frame_offset(frame), error);
}

bool hd_leak_is_lasting_array(GHashTable *answers, hd_merge *merge, hd_segment_image *image,
                              const hd_fault_record *record)
{
    hd_records nodes =
        hd_segment_image_table(image, HD_KIND_NODE, HD_OWNER_PROCESS, sizeof(hd_node_record));
    if (!record->is_lone_leak || record->path >= nodes.count)
        return false;
    hd_id path = hd_merge_fault_path(merge, record->path);
    if (!path)
        return false;
    hd_id site = hd_paths_path(merge->job->paths, path)->site;
    gpointer answer;
    if (!g_hash_table_lookup_extended(answers, GUINT_TO_POINTER(site), NULL, &answer)) {
        hd_frame frame = ((const hd_node_record *)nodes.records)[record->path].frame;
        g_autoptr(GError) error = NULL;
        answer = GUINT_TO_POINTER(is_lasting(merge, site, frame, &error));
        merge->met_passing_failure |= hd_failure_may_pass(error);
        g_hash_table_insert(answers, GUINT_TO_POINTER(site), answer);
    }
    return answer != NULL;
}
