#include "host/attach/find/announcement.h"

#include "host/util/subprocess.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#define OPEN_MPI_INITIALISED 2
#define MAX_DESCRIPTORS 4096

/* The descriptor is tied to one address space, so neither an exec nor a reused id misleads it. */
typedef struct {
    int memory;
    off_t address;
} flag;

struct hd_announcement {
    GArray *flags;
    hd_forked guardian;
};

/* An Open MPI process that finds the flag set during MPI_Init waits for ever for a debugger to
 * release it, and its starter, before the launch is over, tells all ranks to do so. */
static bool would_hold_the_job(hd_variables *variables, hd_target *target)
{
    int32_t state;
    if (hd_variable_read(variables, target, "ompi_mpi_state", &state, sizeof state))
        return state < OPEN_MPI_INITIALISED;
    uint64_t table;
    return hd_variable_address(variables, target, "orte_process_info") &&
           hd_variable_read(variables, target, "MPIR_proctable", &table, sizeof table) && !table;
}

static void add_flag(GArray *flags, hd_variables *variables, pid_t pid)
{
    g_autoptr(hd_target) target = hd_target_open(pid, NULL);
    uint64_t address = target ? hd_variable_address(variables, target, "MPIR_being_debugged") : 0;
    int32_t value;
    if (!address || !hd_target_read(target, address, &value, sizeof value) || value != 0 ||
        would_hold_the_job(variables, target))
        return;
    g_autofree char *path = g_strdup_printf("/proc/self/fd/%d", target->memory);
    flag found = {open(path, O_WRONLY | O_CLOEXEC), (off_t)address};
    if (found.memory >= 0)
        g_array_append_val(flags, found);
}

static void write_flags(const GArray *flags, int32_t value)
{
    for (guint i = 0; i < flags->len; i++) {
        const flag *each = &g_array_index(flags, flag, i);
        /* It fails only for a process that has ended. */
        G_GNUC_UNUSED ssize_t written = pwrite(each->memory, &value, sizeof value, each->address);
    }
}

/* Those of the caller's pipes would keep its other children from seeing their end. */
static void close_all_but(const GArray *flags, int lifeline)
{
    long last = MIN(sysconf(_SC_OPEN_MAX), MAX_DESCRIPTORS);
    for (int descriptor = 0; descriptor < last; descriptor++) {
        bool needed = descriptor == lifeline;
        for (guint i = 0; i < flags->len; i++)
            needed |= g_array_index(flags, flag, i).memory == descriptor;
        if (!needed)
            close(descriptor);
    }
}

static void guard(int lifeline, void *flags)
{
    close_all_but(flags, lifeline);
    char byte;
    while (read(lifeline, &byte, 1) < 0 && errno == EINTR)
        continue;
    write_flags(flags, 0);
}

hd_announcement *hd_announce(hd_variables *variables, const pid_t *pids, size_t count)
{
    g_autoptr(hd_announcement) announcement = g_new(hd_announcement, 1);
    *announcement = (hd_announcement){g_array_new(FALSE, FALSE, sizeof(flag)), {-1, -1}};
    for (size_t i = 0; i < count; i++)
        add_flag(announcement->flags, variables, pids[i]);
    if (announcement->flags->len > 0)
        announcement->guardian = hd_subprocess_guard(guard, announcement->flags);
    if (announcement->guardian.pid < 0)
        return NULL;
    write_flags(announcement->flags, 1);
    return g_steal_pointer(&announcement);
}

void hd_announcement_free(hd_announcement *announcement)
{
    if (!announcement)
        return;
    write_flags(announcement->flags, 0);
    hd_forked_end(announcement->guardian);
    for (guint i = 0; i < announcement->flags->len; i++)
        close(g_array_index(announcement->flags, flag, i).memory);
    g_array_unref(announcement->flags);
    g_free(announcement);
}
