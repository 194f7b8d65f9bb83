#include "host/attach/find/local_ranks.h"

#include "host/attach/find/ranks.h"
#include "host/attach/read/target_module.h"

/* The ranks of one launch. Hydra gives no world a name, but each has its own outermost launcher. */
typedef struct {
    uint64_t name;
    pid_t launcher;
    int32_t size;
    GPtrArray *processes;
} world;

typedef struct {
    pid_t pid, launcher;
} visit;

bool hd_process_is_launcher(pid_t pid)
{
    g_autofree char *program = hd_process_program(pid);
    g_autofree char *command = g_strdup_printf("/proc/%d/cmdline", pid);
    return hd_program_is_launcher(program) || hd_python_runs_launcher(program, command);
}

static bool is_shell(pid_t pid)
{
    g_autofree char *program = hd_process_program(pid);
    return hd_program_is_shell(program);
}

pid_t hd_program_of_rank(hd_pid_tree *tree, pid_t first)
{
    g_autoptr(GArray) family = hd_pid_tree_below(tree, first);
    pid_t program = 0;
    for (guint i = 0; family->len > 1 && i < family->len; i++) {
        pid_t pid = g_array_index(family, pid_t, i);
        g_autoptr(hd_target) target = hd_target_open(pid, NULL);
        if (!target || is_shell(pid))
            continue;
        if (hd_target_has_mpi(target))
            return pid;
        program = program ? program : pid;
    }
    return program ? program : first;
}

/* A script that runs a launcher may itself have a rank, from the scheduler. A rank that starts
 * Open MPI without a launcher has a daemon below it, and is still the program. */
static bool leads_to_launcher(hd_pid_tree *tree, pid_t pid)
{
    g_autoptr(GArray) family = hd_pid_tree_below(tree, pid);
    guint considered = is_shell(pid) ? family->len : 1;
    for (guint i = 0; i < considered; i++) {
        if (hd_process_is_launcher(g_array_index(family, pid_t, i)))
            return true;
    }
    return false;
}

static world *world_for(GArray *worlds, const hd_placement *placement, pid_t launcher)
{
    for (guint i = 0; i < worlds->len; i++) {
        world *known = &g_array_index(worlds, world, i);
        bool same = known->name == placement->world && known->launcher == launcher;
        for (guint k = 0; same && k < known->processes->len; k++)
            same = HD_RANK_PROCESS(known->processes, k)->rank != placement->rank;
        if (same)
            return known;
    }
    world added = {placement->world, launcher, placement->ranks, hd_rank_processes_new()};
    g_array_append_val(worlds, added);
    return &g_array_index(worlds, world, worlds->len - 1);
}

static void find_worlds(hd_pid_tree *tree, pid_t root, GArray *worlds)
{
    g_autoptr(GArray) visits = g_array_new(FALSE, FALSE, sizeof(visit));
    g_array_append_vals(visits, &(visit){root, 0}, 1);
    for (guint i = 0; i < visits->len; i++) {
        visit at = g_array_index(visits, visit, i);
        hd_placement placement;
        if (hd_process_placement(at.pid, &placement) && !leads_to_launcher(tree, at.pid)) {
            hd_rank_processes_add(world_for(worlds, &placement, at.launcher)->processes,
                                  placement.rank, hd_program_of_rank(tree, at.pid), NULL);
            continue;
        }
        if (!at.launcher && hd_process_is_launcher(at.pid))
            at.launcher = at.pid;
        g_autoptr(GArray) children = hd_pid_tree_children(tree, at.pid);
        for (guint k = 0; k < children->len; k++)
            g_array_append_vals(visits, &(visit){g_array_index(children, pid_t, k), at.launcher},
                                1);
    }
}

int32_t hd_find_local_ranks(hd_pid_tree *tree, pid_t root, GPtrArray *processes)
{
    g_autoptr(GArray) worlds = g_array_new(FALSE, FALSE, sizeof(world));
    find_worlds(tree, root, worlds);
    int64_t end = 0;
    bool sizes_known = true;
    for (guint i = 0; i < worlds->len; i++) {
        world *each = &g_array_index(worlds, world, i);
        int64_t start = end;
        end += each->size;
        sizes_known &= each->size > 0;
        for (guint k = 0; k < each->processes->len; k++) {
            const hd_rank_process *process = HD_RANK_PROCESS(each->processes, k);
            hd_rank_processes_add(processes, (int32_t)MIN(start + process->rank, INT32_MAX - 1),
                                  process->pid, NULL);
            end = MAX(end, start + process->rank + 1);
        }
        g_ptr_array_unref(each->processes);
    }
    return sizes_known ? (int32_t)MIN(end, INT32_MAX) : 0;
}

void hd_find_plain_programs(hd_pid_tree *tree, pid_t root, GPtrArray *processes)
{
    g_autoptr(GArray) visits = g_array_new(FALSE, FALSE, sizeof(pid_t));
    g_array_append_val(visits, root);
    for (guint i = 0; i < visits->len; i++) {
        pid_t pid = g_array_index(visits, pid_t, i);
        g_autoptr(GArray) children = hd_pid_tree_children(tree, pid);
        if (is_shell(pid))
            g_array_append_vals(visits, children->data, children->len);
        else
            hd_rank_processes_add(processes, (int32_t)processes->len, pid, NULL);
    }
    if (processes->len == 0)
        hd_rank_processes_add(processes, 0, root, NULL);
}
