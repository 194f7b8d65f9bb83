/* Refuses a plug-in agent that the job could not use, before the job starts. */
#include "core/format/agent_limits.h"
#include "heddle/agent.h"
#include "host/run/hooks.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define LOAD_PATIENCE_SECONDS 20

/* In a child, since loading runs the plug-in's constructors. Writes what is wrong, if anything. */
static void try_loading(const char *path, int output)
{
    alarm(LOAD_PATIENCE_SECONDS);
    void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    const heddle_agent *agent = library ? dlsym(library, HD_AGENT_SYMBOL) : NULL;
    if (!library)
        dprintf(output, "%s", dlerror());
    else if (!agent)
        dprintf(output, "it does not define " HD_AGENT_SYMBOL);
    else if (agent->version != HEDDLE_AGENT_VERSION)
        dprintf(output, "it is for version %u of the interface, and this heddle has version %d",
                agent->version, HEDDLE_AGENT_VERSION);
    _exit(0);
}

/* NULL for a good plug-in. */
static char *find_fault(const char *path)
{
    int ends[2], status = 0;
    pid_t child = pipe(ends) == 0 ? fork() : -1;
    if (child < 0)
        return g_strdup(g_strerror(errno));
    if (child == 0)
        try_loading(path, ends[1]);
    close(ends[1]);
    waitpid(child, &status, 0);
    char text[1024];
    ssize_t length = read(ends[0], text, sizeof text);
    close(ends[0]);
    if (WIFSIGNALED(status))
        return g_strdup_printf("loading it ended with the signal \"%s\"",
                               g_strsignal(WTERMSIG(status)));
    if (status != 0)
        return g_strdup_printf("loading it ended with status %d", WEXITSTATUS(status));
    return length > 0 ? g_strndup(text, (size_t)length) : NULL;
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
