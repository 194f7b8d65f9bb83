#include "host/checks/helper_programs.h"

#include "core/base/classifier.h"
#include "core/base/string_builder.h"

#include <string.h>

static const char *executable_of(const hd_merged_process *merged)
{
    hd_records modules = hd_segment_image_table(merged->image, HD_KIND_MODULE, HD_OWNER_PROCESS,
                                                sizeof(hd_module_record));
    for (uint32_t i = 0; i < modules.count; i++) {
        const char *path = hd_segment_image_text(
            merged->image, ((const hd_module_record *)modules.records)[i].path);
        if (strcmp(hd_file_name(path), merged->process->program) == 0)
            return path;
    }
    return "";
}

const char *hd_job_subject(const hd_job *job, char **command)
{
    g_autoptr(GHashTable) programs = g_hash_table_new(g_str_hash, g_str_equal);
    const char *program = NULL;
    for (guint i = 0; i < job->processes->len; i++) {
        program = g_array_index(job->processes, hd_process, i).program;
        g_hash_table_add(programs, (gpointer)program);
    }
    for (guint word = g_strv_length(command); word-- > 0;) {
        if (g_hash_table_contains(programs, hd_file_name(command[word])))
            return hd_file_name(command[word]);
    }
    return g_hash_table_size(programs) == 1 ? program : NULL;
}

bool hd_process_is_helper(const hd_merged_process *merged, const char *subject)
{
    return g_strcmp0(subject, merged->process->program) != 0 &&
           !hd_segment_image_mpi(merged->image) &&
           hd_classify_module(executable_of(merged)) != HD_CLASS_USER;
}

bool hd_path_is_all_systems(const hd_paths *paths, hd_id path)
{
    for (; path; path = hd_paths_path(paths, path)->parent) {
        const char *module = hd_path_function(paths, path)->module;
        if (*module == '/' && hd_classify_module(module) == HD_CLASS_USER)
            return false;
    }
    return true;
}

void hd_explain_helpers(hd_job *job, const GPtrArray *programs)
{
    if (!programs->len)
        return;
    g_autoptr(GString) list = g_string_new(NULL);
    for (guint i = 0; i < programs->len; i++)
        g_string_append_printf(list, "%s%s", i ? ", " : "", (const char *)programs->pdata[i]);
    hd_job_notice(job,
                  "findings in the system's programs that the job started are left out: %s.\n"
                  "To check one, make it the command.",
                  list->str);
}
