#include "host/attach/find/ranks.h"

#include "host/attach/find/announcement.h"

static void free_process(void *data)
{
    hd_rank_process *process = data;
    g_free(process->host);
    g_free(process->problem);
    g_free(process);
}

GPtrArray *hd_rank_processes_new(void)
{
    return g_ptr_array_new_with_free_func(free_process);
}

void hd_rank_processes_add(GPtrArray *processes, int32_t rank, pid_t pid, const char *host)
{
    hd_rank_process added = {rank, pid, g_strdup(host), NULL};
    g_ptr_array_add(processes, g_memdup2(&added, sizeof added));
}

static int by_rank(const void *a, const void *b)
{
    return (*(hd_rank_process *const *)a)->rank - (*(hd_rank_process *const *)b)->rank;
}

void hd_rank_processes_sort(GPtrArray *processes)
{
    g_ptr_array_sort(processes, by_rank);
}

hd_ranks *hd_ranks_new(void)
{
    hd_ranks *ranks = g_new(hd_ranks, 1);
    *ranks = (hd_ranks){.processes = hd_rank_processes_new(),
                        .problems = g_ptr_array_new_with_free_func(g_free),
                        .announcements =
                            g_ptr_array_new_with_free_func((GDestroyNotify)hd_announcement_free)};
    return ranks;
}

void hd_ranks_free(hd_ranks *ranks)
{
    g_ptr_array_unref(ranks->announcements);
    g_ptr_array_unref(ranks->processes);
    g_ptr_array_unref(ranks->problems);
    g_strfreev(ranks->shell.words);
    g_free(ranks);
}

void hd_ranks_keep(hd_ranks *ranks, const hd_rank_set *wanted)
{
    gsize count;
    g_autofree gpointer *all = g_ptr_array_steal(ranks->processes, &count);
    for (gsize i = 0; i < count; i++) {
        if (!wanted || hd_rank_set_contains(wanted, ((hd_rank_process *)all[i])->rank))
            g_ptr_array_add(ranks->processes, all[i]);
        else
            free_process(all[i]);
    }
}

static void clear_host(void *host)
{
    g_ptr_array_unref(((hd_host_ranks *)host)->processes);
}

GArray *hd_ranks_by_host(const hd_ranks *ranks)
{
    GArray *hosts = g_array_new(FALSE, FALSE, sizeof(hd_host_ranks));
    g_array_set_clear_func(hosts, clear_host);
    g_autoptr(GHashTable) by_name = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < ranks->processes->len; i++) {
        hd_rank_process *process = HD_RANK_PROCESS(ranks->processes, i);
        if (!process->host || process->problem)
            continue;
        GPtrArray *processes = g_hash_table_lookup(by_name, process->host);
        if (!processes) {
            processes = g_ptr_array_new();
            g_hash_table_insert(by_name, process->host, processes);
            g_array_append_vals(hosts, &(hd_host_ranks){process->host, processes}, 1);
        }
        g_ptr_array_add(processes, process);
    }
    return hosts;
}

json_t *hd_json_ranks(const GPtrArray *processes)
{
    json_t *rows = json_array();
    for (guint i = 0; i < processes->len; i++) {
        const hd_rank_process *process = g_ptr_array_index(processes, i);
        json_array_append_new(rows, json_pack("[ii]", process->rank, process->pid));
    }
    return rows;
}

GPtrArray *hd_ranks_from_json(const json_t *rows)
{
    GPtrArray *processes = hd_rank_processes_new();
    for (size_t i = 0; i < json_array_size(rows); i++) {
        int rank, pid;
        if (json_unpack(json_array_get(rows, i), "[ii]", &rank, &pid) == 0 && rank >= 0 && pid > 0)
            hd_rank_processes_add(processes, rank, pid, NULL);
    }
    return processes;
}
