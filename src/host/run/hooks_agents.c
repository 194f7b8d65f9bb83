/* Refuses a plug-in agent that the job could not use, before the job starts. */
#include "core/format/agent_limits.h"
#include "heddle/agent.h"
#include "host/run/hooks.h"
#include "host/util/subprocess.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>

#define LOAD_PATIENCE_SECONDS 20

typedef struct {
    const char *path;
    char fault[1024]; /* empty if nothing is wrong */
} trial;

static void try_loading(void *data)
{
    trial *self = data;
    void *library = dlopen(self->path, RTLD_NOW | RTLD_LOCAL);
    const heddle_agent *agent = library ? dlsym(library, HD_AGENT_SYMBOL) : NULL;
    if (!agent)
        g_strlcpy(self->fault, library ? "it does not define " HD_AGENT_SYMBOL : dlerror(),
                  sizeof self->fault);
    else if (agent->version != HEDDLE_AGENT_VERSION)
        snprintf(self->fault, sizeof self->fault,
                 "it is for version %u of the interface, and this heddle has version %d",
                 agent->version, HEDDLE_AGENT_VERSION);
}

/* NULL for a good plug-in. A child loads the plug-in, since loading runs its constructors. */
static char *find_fault(const char *path)
{
    trial loading = {.path = path};
    int status;
    if (hd_subprocess_try(try_loading, &loading, sizeof loading, LOAD_PATIENCE_SECONDS, &status))
        return *loading.fault ? g_strdup(loading.fault) : NULL;
    if (status < 0)
        return g_strdup(g_strerror(errno));
    if (WIFSIGNALED(status))
        return g_strdup_printf("loading it ended with the signal \"%s\"",
                               g_strsignal(WTERMSIG(status)));
    return g_strdup_printf("loading it ended with status %d", WEXITSTATUS(status));
}

static bool add_agent(GPtrArray *paths, const char *typed, GError **error)
{
    g_autofree char *path = realpath(typed, NULL);
    g_autofree char *fault = path ? find_fault(path) : g_strdup(g_strerror(errno));
    if (fault) {
        g_autofree char *name = hd_printable(typed), *cause = hd_printable(fault);
        return hd_fail(error,
                       "cannot use the agent %s: %s.\n"
                       "Give the path of a shared library built with this heddle's heddle/agent.h.",
                       name, cause);
    }
    if (!g_ptr_array_find_with_equal_func(paths, path, g_str_equal, NULL))
        g_ptr_array_add(paths, g_steal_pointer(&path));
    return paths->len <= HD_PLUG_IN_AGENTS_MAX ||
           hd_fail(error, "more than %d agents are given.\nLeave some out.", HD_PLUG_IN_AGENTS_MAX);
}

/* The paths become absolute, since the job may change its folder. */
static bool check(hd_launch *launch, GError **error)
{
    char **option = &launch->options[HD_OPTION_AGENT];
    if (!*option)
        return true;
    g_auto(GStrv) typed = g_strsplit(*option, HD_LIST_SEPARATOR, -1);
    g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
    for (char **path = typed; *path; path++) {
        if (!add_agent(paths, *path, error))
            return false;
    }
    g_ptr_array_add(paths, NULL);
    g_free(*option);
    *option = g_strjoinv(HD_LIST_SEPARATOR, (char **)paths->pdata);
    return true;
}

const hd_run_hooks hd_hooks_agents = {.check = check};
