#include "host/util/scratch.h"

#include <ftw.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

static int remove_entry(const char *path, G_GNUC_UNUSED const struct stat *status,
                        G_GNUC_UNUSED int type, G_GNUC_UNUSED struct FTW *place)
{
    remove(path);
    return 0;
}

void hd_remove_tree(const char *path)
{
    nftw(path, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

/* A signal handler could not do this, since heddle's other threads would go on writing. */
static void guard(int lifeline, void *path)
{
    if (read(lifeline, &(char){0}, 1) == 0)
        hd_remove_tree(path);
}

/* Signals wait until the guardian is there. */
hd_scratch *hd_scratch_new(GError **error)
{
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &before);
    hd_scratch made = {.path = g_dir_make_tmp("heddle-XXXXXX", error)};
    if (made.path)
        made.guardian = hd_subprocess_guard(guard, made.path);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return made.path ? g_memdup2(&made, sizeof made) : NULL;
}

void hd_scratch_free(hd_scratch *scratch)
{
    hd_remove_tree(scratch->path);
    hd_forked_end(scratch->guardian);
    g_free(scratch->path);
    g_free(scratch);
}
