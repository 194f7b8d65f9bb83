/* The job's model, row by row. */
#include "host/store/finding_codec.h"
#include "host/store/step_tables.h"
#include "host/store/writer.h"

#include <inttypes.h>

void hd_writer_add_run(hd_writer *writer, const hd_run *run, const hd_job *job)
{
    g_autofree char *id = g_strdup_printf("%016" PRIx64, run->id);
    HD_WRITE_ROW(writer, "run", HD_TEXT(id), HD_INT(run->finished), HD_INT(run->with_source),
                 HD_TEXT(HD_VERSION), HD_INT(run->start_epoch_ns), HD_INT(job->wall_ns),
                 job->exit_status == HD_EXIT_UNKNOWN ? HD_TEXT(NULL) : HD_INT(job->exit_status),
                 HD_INT(job->ranks));
    for (int i = 0; run->command[i]; i++)
        HD_WRITE_ROW(writer, "arguments", HD_INT(i), HD_TEXT(run->command[i]));
}

static void write_functions(hd_writer *writer, const hd_paths *paths)
{
    g_autoptr(GHashTable) modules = g_hash_table_new(g_str_hash, g_str_equal);
    for (hd_id id = 1; id < paths->functions->len; id++) {
        const hd_function *function = hd_paths_function(paths, id);
        guint module = GPOINTER_TO_UINT(g_hash_table_lookup(modules, function->module));
        if (!module) {
            module = g_hash_table_size(modules) + 1;
            g_hash_table_insert(modules, (gpointer)function->module, GUINT_TO_POINTER(module));
            HD_WRITE_ROW(writer, "modules", HD_INT(module), HD_TEXT(function->module));
        }
        HD_WRITE_ROW(writer, "functions", HD_INT(id), HD_TEXT(function->name), HD_INT(module),
                     HD_INT(function->kind));
    }
}

static void write_paths(hd_writer *writer, const hd_paths *paths)
{
    for (hd_id id = 1; id < paths->files->len; id++)
        HD_WRITE_ROW(writer, "files", HD_INT(id), HD_TEXT(hd_paths_file(paths, id)));
    write_functions(writer, paths);
    for (hd_id id = 1; id < paths->sites->len; id++) {
        const hd_site *site = hd_paths_site(paths, id);
        HD_WRITE_ROW(writer, "sites", HD_INT(id), HD_INT(site->function), HD_INT(site->file),
                     HD_INT(site->line), HD_INT(site->inlined));
    }
    for (hd_id id = 1; id < paths->paths->len; id++) {
        const hd_path *path = hd_paths_path(paths, id);
        HD_WRITE_ROW(writer, "paths", HD_INT(id), HD_INT(path->parent), HD_INT(path->site));
    }
}

static void write_costs(hd_writer *writer, const hd_job *job)
{
    for (hd_metric_id id = 0; id < job->metrics->len; id++) {
        const hd_metric *metric = hd_metric_at(job->metrics, id);
        HD_WRITE_ROW(writer, "metrics", HD_INT(id), HD_TEXT(metric->name), HD_TEXT(metric->words),
                     HD_TEXT(metric->source), HD_INT(metric->unit), HD_INT(metric->kind));
    }
    for (guint i = 0; i < job->costs->len; i++) {
        const hd_cost *cost = hd_cost_at(job->costs, i);
        hd_cell cells[3 + HD_BASIC_METRICS] = {HD_INT(cost->path), HD_INT(cost->physical),
                                               HD_INT(cost->state)};
        for (int metric = 0; metric < HD_BASIC_METRICS; metric++)
            cells[3 + metric] = HD_INT(cost->values[metric]);
        hd_writer_row(writer, "costs", cells, G_N_ELEMENTS(cells));
    }
}

static void write_process(hd_writer *writer, uint32_t id, const hd_process *process)
{
    const uint64_t *state_ns = process->state_ns, *use_ns = process->account.ns;
    const hd_load *load = &process->load;
    HD_WRITE_ROW(
        writer, "processes", HD_INT(id), HD_INT(process->rank), HD_INT(process->pid),
        HD_TEXT(process->host), HD_TEXT(process->program), HD_INT(process->start_ns),
        HD_INT(process->end_ns), HD_INT(process->ending), HD_INT(process->ending_signal),
        HD_INT(process->threads), HD_INT(process->samples.total), HD_INT(process->samples.complete),
        HD_INT(process->samples.lost), HD_INT(state_ns[HD_STATE_WORK]),
        HD_INT(state_ns[HD_STATE_OVERHEAD]), HD_INT(state_ns[HD_STATE_IDLE]),
        HD_INT(state_ns[HD_STATE_MPI]), HD_INT(state_ns[HD_STATE_BLOCKED]), HD_INT(process->cpu_ns),
        HD_INT(process->own_ns), HD_INT(process->step), HD_INT(load->workers),
        HD_INT(load->runtime_ns), HD_INT(load->useful_ns), HD_INT(load->most_useful_ns),
        HD_INT(load->own_ns), HD_INT(load->busiest_own_ns), HD_INT(load->runnable_ns),
        HD_INT(load->preempted_ns), HD_INT(process->monitor_ns), HD_INT(use_ns[HD_TIME_COMPUTING]),
        HD_INT(use_ns[HD_TIME_KERNEL]), HD_INT(use_ns[HD_TIME_IO]), HD_INT(use_ns[HD_TIME_MPI]),
        HD_INT(use_ns[HD_TIME_WAITING]), HD_INT(use_ns[HD_TIME_RUNTIME]),
        HD_INT(use_ns[HD_TIME_NO_PROCESSOR]), HD_INT(use_ns[HD_TIME_ASLEEP]),
        HD_INT(load->transfer_ns), HD_INT(load->unknown_workers));
}

void hd_writer_add_job(hd_writer *writer, const hd_run *run, const hd_job *job)
{
    hd_writer_add_run(writer, run, job);
    write_paths(writer, job->paths);
    write_costs(writer, job);
    for (guint i = 0; i < job->processes->len; i++)
        write_process(writer, i, &g_array_index(job->processes, hd_process, i));
    g_autoptr(GByteArray) findings = hd_findings_pack(job->findings);
    HD_WRITE_ROW(writer, "findings", HD_BLOB(findings->data, findings->len));
    hd_steps_write(writer, job);
    for (guint i = 0; i < job->notices->len; i++)
        HD_WRITE_ROW(writer, "notices", HD_TEXT(g_ptr_array_index(job->notices, i)));
}

void hd_writer_add_profile(hd_writer *writer, uint32_t process, hd_metric_kind kind,
                           hd_buffer packed)
{
    if (hd_buffer_size(&packed))
        HD_WRITE_ROW(writer, kind == HD_METRIC_EXACT ? "exact_profiles" : "profiles",
                     HD_INT(process), HD_BLOB(packed.next, hd_buffer_size(&packed)));
}
