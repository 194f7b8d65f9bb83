#include "host/cuda/unchecked_cuda.h"

#include "core/base/classifier.h"
#include "core/base/string_builder.h"
#include "core/os/task.h"
#include "host/cuda/cuda_obstacle.h"
#include "host/model/rank_set.h"

#include <string.h>

typedef struct {
    const char *name; /* of the program */
    hd_rank_set *ranks;
    bool is_program, ran_here, has_notice;
} holder_entry;

struct hd_unchecked_cuda {
    GHashTable *holds_cuda; /* by path */
    GTree *holders;         /* by path */
};

static void free_entry(gpointer data)
{
    g_array_unref(((holder_entry *)data)->ranks);
    g_free(data);
}

static int by_text(gconstpointer first, gconstpointer second, G_GNUC_UNUSED gpointer unused)
{
    return strcmp(first, second);
}

hd_unchecked_cuda *hd_unchecked_cuda_new(void)
{
    hd_unchecked_cuda *unchecked = g_new(hd_unchecked_cuda, 1);
    *unchecked = (hd_unchecked_cuda){g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
                                     g_tree_new_full(by_text, NULL, g_free, free_entry)};
    return unchecked;
}

void hd_unchecked_cuda_free(hd_unchecked_cuda *unchecked)
{
    g_hash_table_unref(unchecked->holds_cuda);
    g_tree_unref(unchecked->holders);
    g_free(unchecked);
}

static bool program_holds_cuda(const char *path)
{
    g_autoptr(hd_cuda_program) program = hd_cuda_program_read(path);
    return program != NULL;
}

static bool library_holds_cuda(const char *path)
{
    return hd_classify_module(path) == HD_CLASS_GPU_DRIVER || hd_file_has_kernels(path);
}

static bool ask_once(hd_unchecked_cuda *unchecked, const char *path, bool (*holds)(const char *))
{
    gpointer answer;
    if (!g_hash_table_lookup_extended(unchecked->holds_cuda, path, NULL, &answer)) {
        answer = GINT_TO_POINTER(holds(path));
        g_hash_table_insert(unchecked->holds_cuda, g_strdup(path), answer);
    }
    return answer != NULL;
}

const char *hd_unchecked_cuda_holder(hd_unchecked_cuda *unchecked, hd_segment_image *image,
                                     const char *program)
{
    if (ask_once(unchecked, program, program_holds_cuda))
        return program;
    hd_records modules =
        hd_segment_image_table(image, HD_KIND_MODULE, HD_OWNER_PROCESS, sizeof(hd_module_record));
    for (uint32_t i = 0; i < modules.count; i++) {
        const char *path =
            hd_segment_image_text(image, ((const hd_module_record *)modules.records)[i].path);
        if (*path == '/' && ask_once(unchecked, path, library_holds_cuda))
            return path;
    }
    return "";
}

void hd_unchecked_cuda_add(hd_unchecked_cuda *unchecked, const hd_process *process,
                           const char *holder, bool is_program, bool has_notice)
{
    holder_entry *entry = g_tree_lookup(unchecked->holders, holder);
    if (!entry) {
        entry = g_new(holder_entry, 1);
        *entry = (holder_entry){process->program, hd_rank_set_new(), is_program, true, true};
        g_tree_insert(unchecked->holders, g_strdup(holder), entry);
    }
    char host[sizeof((hd_segment_header *)NULL)->host];
    hd_os_host_name(host, sizeof host);
    entry->ran_here &= strcmp(host, process->host) == 0;
    entry->has_notice &= has_notice;
    hd_rank_set_add(entry->ranks, process->rank);
}

static void add_finding(hd_job *job, const holder_entry *entry, const char *obstacle)
{
    hd_finding *finding = hd_finding_new(HD_FINDING_CUDA_ERROR, entry->ranks, NULL, NULL);
    hd_finding_say(finding, "CUDA cannot run %s here.\n%s", entry->name, obstacle);
    finding->check_rule = g_strdup("cannot-start");
    finding->count = 1;
    g_ptr_array_add(job->findings, finding);
}

typedef struct {
    hd_job *job;
    bool others_were_checked;
} explaining;

static gboolean explain(gpointer path, gpointer data, gpointer context)
{
    const holder_entry *entry = data;
    hd_job *job = ((explaining *)context)->job;
    bool others_were_checked = ((explaining *)context)->others_were_checked;
    g_autoptr(hd_cuda_program) program = hd_cuda_program_read(path);
    /* A library has kernels for other GPUs too, which it would never launch here. */
    if (program && !entry->is_program)
        g_array_set_size(program->code, 0);
    g_autofree char *obstacle = NULL;
    if (entry->ran_here) {
        hd_cuda_driver driver = hd_cuda_driver_ask();
        obstacle = hd_cuda_obstacle(&driver, program);
    }
    /* A job that succeeds may well be meant to do without CUDA, a library may lie unused, and the
     * program's calls of a shared runtime would have been seen. */
    bool is_static = entry->is_program && program && !program->has_shared_runtime;
    if (obstacle && job->exit_status > 0 && is_static)
        add_finding(job, entry, obstacle);
    if (!obstacle && (entry->has_notice || (others_were_checked && job->exit_status == 0)))
        return FALSE;
    g_autofree char *ranks = hd_rank_set_format(entry->ranks);
    hd_job_notice(
        job, "no CUDA call of %s was checked%s%s: it made none, or CUDA could not start.\n%s%s",
        entry->name, others_were_checked ? " in rank " : "", others_were_checked ? ranks : "",
        obstacle ? obstacle : "If it made any, `heddle info PROGRAM` on its host says why.",
        is_static ? "\nWith nvcc -cudart shared, calls are checked without a driver too." : "");
    return FALSE;
}

bool hd_unchecked_cuda_explain(hd_unchecked_cuda *unchecked, hd_job *job, bool others_were_checked)
{
    g_tree_foreach(unchecked->holders, explain, &(explaining){job, others_were_checked});
    return g_tree_nnodes(unchecked->holders) > 0;
}
