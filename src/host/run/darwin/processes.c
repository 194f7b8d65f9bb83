#include "host/run/processes.h"

#include <libproc.h>
#include <sys/sysctl.h>
#include <unistd.h>

#define PROCESSES_MAX 100000 /* no process id is greater */

hd_place hd_place_here(void)
{
    hd_place here = {0};
    size_t size = sizeof here.boot_id - 1;
    if (sysctlbyname("kern.bootsessionuuid", here.boot_id, &size, NULL, 0) != 0)
        *here.boot_id = '\0';
    return here;
}

bool hd_place_is_in_sight(const hd_place *place)
{
    hd_place here = hd_place_here();
    return *here.boot_id && strcmp(here.boot_id, place->boot_id) == 0;
}

/* The kernel gives a count, and then the arguments and the environment as one list of texts. */
pid_t hd_find_by_variable(const char *setting)
{
    g_autofree pid_t *pids = g_new(pid_t, PROCESSES_MAX);
    int count = proc_listallpids(pids, PROCESSES_MAX * sizeof *pids);
    size_t capacity = (size_t)sysconf(_SC_ARG_MAX);
    g_autofree char *list = g_malloc(capacity + 1);
    for (int i = 0; i < count; i++) {
        int name[] = {CTL_KERN, KERN_PROCARGS2, pids[i]};
        size_t size = capacity;
        if (sysctl(name, G_N_ELEMENTS(name), list, &size, NULL, 0) != 0 || size < sizeof(int))
            continue;
        list[size] = '\0';
        if (hd_texts_hold(list + sizeof(int), size - sizeof(int), setting))
            return pids[i];
    }
    return count > 0 ? 0 : -1;
}
