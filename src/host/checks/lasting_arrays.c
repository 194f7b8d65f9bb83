#include "host/checks/lasting_arrays.h"

#include "host/checks/check_findings.h"
#include "host/merge/source_file.h"
#include "host/symbols/elf/allocatables.h"

#include <string.h>

#define LABEL_COLUMNS 5

static bool is_fixed_form(const char *path)
{
    return g_regex_match_simple("\\.(f|for|ftn|f77|fpp)$", path, G_REGEX_CASELESS, 0);
}

/* A line less its comment and, in fixed form, its mark of continuation, which `is_marked` tells. */
static char *code_of(const char *line, bool is_fixed, bool *is_marked)
{
    *is_marked =
        is_fixed && strspn(line, " ") == LABEL_COLUMNS && !strchr("0\t\r\n", line[LABEL_COLUMNS]);
    if (*is_marked)
        line += LABEL_COLUMNS + 1;
    else if (is_fixed && strchr("cC*", *line))
        return g_strdup("");
    return g_strstrip(g_strndup(line, strcspn(line, "!\n")));
}

static const char *next_line(const char *line)
{
    const char *end = strchr(line, '\n');
    return end ? end + 1 : NULL;
}

/* The line and those that are joined to it. NULL if the source cannot be read. */
static char *source_statement(const char *path, uint32_t line)
{
    struct stat status;
    size_t size;
    g_autofree char *text = path ? hd_source_file_read(path, &size, &status) : NULL;
    GString *statement = g_string_new(NULL);
    bool is_fixed = text && is_fixed_form(path), goes_on = false;
    uint32_t number = 0;
    for (const char *start = text; start; start = next_line(start)) {
        bool is_marked;
        g_autofree char *code = code_of(start, is_fixed, &is_marked);
        number++;
        if (!*code)
            continue;
        if (!goes_on && !is_marked) {
            if (number > line)
                break;
            g_string_truncate(statement, 0);
        }
        g_string_append(statement, code);
        goes_on = g_str_has_suffix(code, "&");
    }
    return g_string_free(statement, !text || number < line);
}

static bool give_benefit_of_doubt(hd_job *job, const char *module)
{
    hd_job_notice(job,
                  "single blocks that %s lost are not reported, as they may be the variables of a "
                  "Fortran main program.\nTo tell, build it with -g and keep its source in place.",
                  module);
    return true;
}

static bool is_lasting(hd_merge *merge, hd_id site_id, hd_frame frame)
{
    const hd_paths *paths = merge->job->paths;
    const hd_site *site = hd_paths_site(paths, site_id);
    const char *module = hd_paths_function(paths, site->function)->module;
    Dwarf *dwarf = hd_merge_frame_dwarf(merge, frame);
    Dwarf_Die unit;
    /* A unit that has lines but is not found lacks .debug_aranges, so it is not gfortran's. */
    if (!dwarf || !dwarf_addrdie(dwarf, hd_frame_offset(frame), &unit))
        return !site->line && hd_file_has_fortran(module) &&
               give_benefit_of_doubt(merge->job, module);
    if (!hd_unit_has_arrays(&unit, HD_ARRAY_ALLOCATABLE))
        return false;
    if (!hd_unit_has_arrays(&unit, HD_ARRAY_POINTER))
        return true;
    g_autofree char *line = source_statement(hd_paths_file(paths, site->file), site->line);
    return line ? !hd_line_allocates_pointer(&unit, line)
                : give_benefit_of_doubt(merge->job, module);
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
        answer = GUINT_TO_POINTER(is_lasting(merge, site, frame));
        g_hash_table_insert(answers, GUINT_TO_POINTER(site), answer);
    }
    return answer != NULL;
}
