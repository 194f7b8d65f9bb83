#include "host/attach/find/search.h"

#include "host/attach/find/announcement.h"
#include "host/attach/find/local_ranks.h"
#include "host/attach/find/process_table.h"
#include "host/attach/find/remote_ranks.h"
#include "host/attach/find/slurm_job.h"
#include "host/attach/read/target_module.h"

#include <string.h>

#define DEFAULT_TIMEOUT_NS (10 * UINT64_C(1000000000))

typedef struct {
    hd_ranks *ranks;
    hd_pid_tree *tree;
    hd_variables *variables;
    GError *table_error; /* why the starter gave no table */
} search;

static void announce(hd_ranks *ranks, hd_variables *variables, bool to_ranks)
{
    g_autoptr(GArray) pids = g_array_new(FALSE, FALSE, sizeof(pid_t));
    if (ranks->starter)
        g_array_append_val(pids, ranks->starter);
    for (guint i = 0; to_ranks && i < ranks->processes->len; i++) {
        if (!HD_RANK_PROCESS(ranks->processes, i)->host)
            g_array_append_val(pids, HD_RANK_PROCESS(ranks->processes, i)->pid);
    }
    g_ptr_array_add(ranks->announcements, hd_announce(variables, (pid_t *)pids->data, pids->len));
    if (ranks->starter)
        hd_mpir_await_breakpoint(variables, ranks->starter);
}

void hd_ranks_announce(hd_ranks *ranks)
{
    g_autoptr(hd_variables) variables = hd_variables_new();
    announce(ranks, variables, true);
}

/* A program that uses MPI without a launcher may have MPIR's variables, and a daemon below it. */
static bool is_mpi_process(search *self, pid_t pid)
{
    g_autoptr(hd_target) target = hd_target_open(pid, NULL);
    return target && (hd_target_has_mpi(target) ||
                      hd_variable_address(self->variables, target, "ompi_mpi_state"));
}

static pid_t find_starter(search *self, pid_t root)
{
    g_autoptr(GArray) family = hd_pid_tree_below(self->tree, root);
    for (guint i = 0; i < family->len; i++) {
        pid_t pid = g_array_index(family, pid_t, i);
        g_autofree char *program = hd_process_program(pid);
        if (hd_program_is_shell(program) || strcmp(program, "salloc") == 0)
            continue;
        if (hd_program_is_launcher(program))
            return pid;
        if (is_mpi_process(self, pid))
            return 0;
        if (hd_mpir_is_starter(self->variables, pid))
            return pid;
    }
    return 0;
}

static bool is_this_host(const char *host)
{
    const char *own = g_get_host_name();
    size_t shorter = MIN(strlen(own), strlen(host));
    bool same_start = g_ascii_strncasecmp(own, host, shorter) == 0;
    char next = (strlen(own) > shorter ? own : host)[shorter];
    return strcmp(host, "localhost") == 0 || (same_start && (next == '\0' || next == '.'));
}

/* A rank that was found below the launcher is here, whatever the table calls its host. */
static void use_table(search *self, const GPtrArray *table)
{
    hd_ranks *ranks = self->ranks;
    g_autoptr(GHashTable) known = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < ranks->processes->len; i++)
        g_hash_table_add(known, GINT_TO_POINTER(HD_RANK_PROCESS(ranks->processes, i)->rank));
    for (guint i = 0; i < table->len; i++) {
        const hd_rank_process *row = HD_RANK_PROCESS(table, i);
        /* A remote shell would take a name with a leading dash for an option. */
        if (g_hash_table_contains(known, GINT_TO_POINTER(row->rank)) || row->host[0] == '-')
            continue;
        if (is_this_host(row->host))
            hd_rank_processes_add(ranks->processes, row->rank,
                                  hd_program_of_rank(self->tree, row->pid), NULL);
        else
            hd_rank_processes_add(ranks->processes, row->rank, row->pid, row->host);
    }
    hd_confirm_remote_ranks(ranks);
}

static bool read_mpir_table(search *self, GPtrArray *table)
{
    pid_t starter = self->ranks->starter;
    if (hd_mpir_read_table(self->variables, starter, table))
        return true;
    /* Some starters fill the table only once they know of a tool. */
    announce(self->ranks, self->variables, false);
    return hd_mpir_read_table(self->variables, starter, table);
}

static bool serves_pmix_tools(search *self)
{
    g_autoptr(hd_target) target = hd_target_open(self->ranks->starter, NULL);
    return target && hd_variable_address(self->variables, target, "PMIx_server_init");
}

static void ask_starter(search *self, hd_find_method method)
{
    hd_ranks *ranks = self->ranks;
    bool any = method == HD_FIND_BY_ANY;
    g_autoptr(GPtrArray) table = hd_rank_processes_new();
    bool has_table = (any || method == HD_FIND_BY_MPIR) && read_mpir_table(self, table);
    if (!has_table && (method == HD_FIND_BY_PMIX || (any && serves_pmix_tools(self))))
        hd_pmix_read_table(ranks->starter, ranks->timeout_ns, table, &self->table_error);

    if (table->len > 0)
        use_table(self, table);
    else if (any || method == HD_FIND_BY_PROC)
        hd_find_ranks_of_proxies(ranks, self->tree);
    else if (method == HD_FIND_BY_MPIR)
        hd_fail(&self->table_error, "it has no MPIR table");
}

/* Of two entries for one rank, the one found first stays. */
static void put_in_order(hd_ranks *ranks)
{
    GPtrArray *processes = ranks->processes;
    hd_rank_processes_sort(processes);
    for (guint i = processes->len - 1; i > 0; i--) {
        if (HD_RANK_PROCESS(processes, i)->rank == HD_RANK_PROCESS(processes, i - 1)->rank)
            g_ptr_array_remove_index(processes, i);
    }
    ranks->size = MAX(ranks->size, HD_RANK_PROCESS(processes, processes->len - 1)->rank + 1);
}

static bool fail_without_ranks(const search *self, GError **error)
{
    const hd_ranks *ranks = self->ranks;
    g_autofree char *program = hd_process_program(ranks->starter);
    g_autoptr(GError) refusal = NULL;
    g_autoptr(hd_target) target = hd_target_open(ranks->starter, &refusal);
    if (!target)
        return hd_fail(error, "cannot read %s (process %d): %s", program, ranks->starter,
                       refusal->message);
    if (ranks->problems->len > 0)
        return hd_fail(error, "%s", (const char *)g_ptr_array_index(ranks->problems, 0));
    return hd_fail(error,
                   "found no rank of %s (process %d)%s%s.\n"
                   "If the job is still starting, try again; or give the id of a rank itself.",
                   program, ranks->starter, self->table_error ? ": " : "",
                   self->table_error ? self->table_error->message : "");
}

static bool find(search *self, pid_t pid, const hd_find_options *options, GError **error)
{
    hd_ranks *ranks = self->ranks;
    ranks->starter = find_starter(self, pid);
    if (!hd_remote_shell_choose(&ranks->shell, ranks->starter, options->remote_shell, self->tree,
                                self->variables, error))
        return false;
    if (!ranks->starter || options->method <= HD_FIND_BY_PROC)
        ranks->size = hd_find_local_ranks(self->tree, pid, ranks->processes);
    bool all_here = ranks->size > 0 && ranks->processes->len == (guint)ranks->size;
    if (ranks->starter && !all_here)
        ask_starter(self, options->method);

    ranks->launched = ranks->processes->len > 0;
    if (!ranks->launched && ranks->starter)
        return fail_without_ranks(self, error);
    if (!ranks->launched)
        hd_find_plain_programs(self->tree, pid, ranks->processes);
    if (self->table_error && ranks->processes->len < (guint)ranks->size)
        g_ptr_array_add(ranks->problems, g_strdup_printf("cannot list ranks on other hosts: %s.",
                                                         self->table_error->message));
    put_in_order(ranks);
    return true;
}

static hd_ranks *find_job(const hd_find_options *options, GError **error)
{
    g_autoptr(hd_ranks) ranks = hd_ranks_new();
    ranks->timeout_ns = options->timeout_ns ? options->timeout_ns : DEFAULT_TIMEOUT_NS;
    if ((options->remote_shell &&
         !hd_remote_shell_choose(&ranks->shell, 0, options->remote_shell, NULL, NULL, error)) ||
        !hd_find_slurm_job(ranks, options->job, error))
        return NULL;
    put_in_order(ranks);
    return g_steal_pointer(&ranks);
}

hd_ranks *hd_ranks_find(pid_t pid, const hd_find_options *options, GError **error)
{
    if (options->job)
        return find_job(options, error);
    pid_t process = (pid_t)hd_process_number(pid, "Tgid");
    if (process <= 0) {
        hd_fail(error,
                "there is no process %d.\nLook its id up with `ps x`, on the host of the job's "
                "launcher.",
                pid);
        return NULL;
    }
    g_autoptr(hd_ranks) ranks = hd_ranks_new();
    ranks->timeout_ns = options->timeout_ns ? options->timeout_ns : DEFAULT_TIMEOUT_NS;
    g_autoptr(hd_pid_tree) tree = hd_pid_tree_read();
    g_autoptr(hd_variables) variables = hd_variables_new();
    search self = {ranks, tree, variables, NULL};
    bool found = find(&self, process, options, error);
    g_clear_error(&self.table_error);
    return found ? g_steal_pointer(&ranks) : NULL;
}
