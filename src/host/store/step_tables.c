#include "host/store/step_tables.h"

#include "host/model/rank_set.h"

void hd_steps_write(hd_writer *writer, const hd_job *job)
{
    for (uint32_t number = 1; number <= job->steps->len; number++) {
        const hd_job_step *step = hd_job_step_at(job, number);
        HD_WRITE_ROW(writer, "steps", HD_INT(number), HD_INT(step->start_ns), HD_INT(step->wall_ns),
                     step->exit_status == HD_EXIT_UNKNOWN ? HD_TEXT(NULL)
                                                          : HD_INT(step->exit_status),
                     HD_INT(step->ranks));
        for (int i = 0; step->command[i]; i++)
            HD_WRITE_ROW(writer, "step_arguments", HD_INT(number), HD_INT(i),
                         HD_TEXT(step->command[i]));
        for (guint i = 0; i < step->notices->len; i++)
            HD_WRITE_ROW(writer, "step_notices", HD_INT(number), HD_TEXT(step->notices->pdata[i]));
    }
}

static bool load_step(sqlite3_stmt *row, void *context)
{
    hd_job *job = context;
    uint32_t number = job->steps->len + 1;
    g_auto(GStrv) command =
        hd_find_texts(sqlite3_db_handle(row),
                      "SELECT text FROM step_arguments WHERE step = ? ORDER BY position", number);
    if (!command)
        return false;
    hd_job_step *step = hd_job_steps_add(job->steps, command);
    step->start_ns = hd_column_count(row, 1);
    step->wall_ns = hd_column_count(row, 2);
    if (sqlite3_column_type(row, 3) != SQLITE_NULL)
        step->exit_status = sqlite3_column_int(row, 3);
    step->ranks = sqlite3_column_int(row, 4);
    return hd_column_count(row, 0) == number && step->ranks > 0 && step->ranks <= job->ranks;
}

static bool load_notice(sqlite3_stmt *row, void *context)
{
    hd_job *job = context;
    uint64_t number = hd_column_count(row, 0);
    if (number < 1 || number > job->steps->len)
        return false;
    g_ptr_array_add(hd_job_step_at(job, (uint32_t)number)->notices,
                    g_strdup(hd_column_text(row, 1)));
    return true;
}

static bool assign_processes(hd_job *job)
{
    for (guint i = 0; i < job->processes->len; i++) {
        const hd_process *process = &g_array_index(job->processes, hd_process, i);
        if (process->step > MAX(job->steps->len, 1) ||
            (process->step == 0) != (process->rank == HD_NO_RANK))
            return false;
        if (!process->step || !job->steps->len)
            continue;
        hd_job_step *step = hd_job_step_at(job, process->step);
        if (!step->processes)
            step->first_process = i;
        if (i != step->first_process + step->processes++ || process->rank >= step->ranks)
            return false;
    }
    return true;
}

static bool assign_findings(hd_job *job)
{
    for (guint i = 0; i < job->findings->len; i++) {
        hd_finding *finding = job->findings->pdata[i];
        if (finding->step > job->steps->len)
            return false;
        if (finding->step)
            g_ptr_array_add(hd_job_step_at(job, finding->step)->findings, finding);
    }
    return true;
}

/* The job has each notice of its steps once, with the steps that gave it. */
static void gather_notices(hd_job *job)
{
    g_autoptr(GPtrArray) texts = g_ptr_array_new();
    g_autoptr(GHashTable) givers =
        g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)g_array_unref);
    for (uint32_t number = 1; number <= job->steps->len; number++) {
        const GPtrArray *own = hd_job_step_at(job, number)->notices;
        for (guint i = 0; i < own->len; i++) {
            if (!g_hash_table_contains(givers, own->pdata[i])) {
                g_hash_table_insert(givers, own->pdata[i], hd_rank_set_new());
                g_ptr_array_add(texts, own->pdata[i]);
            }
            hd_rank_set_add(g_hash_table_lookup(givers, own->pdata[i]), (int32_t)number);
        }
    }
    job->notices_of_steps = texts->len;
    for (guint i = 0; i < texts->len; i++) {
        const hd_rank_set *steps = g_hash_table_lookup(givers, texts->pdata[i]);
        g_autofree char *list = hd_rank_set_format(steps);
        g_ptr_array_add(job->notices,
                        g_strdup_printf("in step%s %s, %s", hd_rank_set_size(steps) > 1 ? "s" : "",
                                        list, (const char *)texts->pdata[i]));
    }
}

bool hd_steps_load(sqlite3 *database, hd_job *job)
{
    if (!hd_each_row(database,
                     "SELECT step, start_ns, wall_ns, exit, ranks FROM steps ORDER BY step",
                     load_step, job) ||
        !hd_each_row(database, "SELECT step, text FROM step_notices ORDER BY rowid", load_notice,
                     job))
        return false;
    gather_notices(job);
    return assign_processes(job) && assign_findings(job);
}
