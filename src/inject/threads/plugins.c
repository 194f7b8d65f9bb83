#include "inject/threads/plugins.h"

#include "core/format/agent_limits.h"
#include "core/memory/arena.h"
#include "core/os/peek.h"
#include "inject/interpose/startup.h"
#include "inject/runtime/monitor_thread.h"
#include "inject/runtime/process.h"
#include "inject/threads/origin.h"
#include "inject/threads/registry.h"
#include "inject/threads/runs.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>

static hd_storage_key keys[HD_PLUG_IN_AGENTS_MAX];
static heddle_services services[HD_PLUG_IN_AGENTS_MAX];

#define DEFINE_THREAD_DATA(number)                                              \
    static void *thread_data_##number(hd_thread *thread)                        \
    {                                                                           \
        return thread ? hd_thread_storage_if_any(thread, &keys[number]) : NULL; \
    }
DEFINE_THREAD_DATA(0)
DEFINE_THREAD_DATA(1)
DEFINE_THREAD_DATA(2)
DEFINE_THREAD_DATA(3)
static void *(*const thread_data[])(hd_thread *) = {thread_data_0, thread_data_1, thread_data_2,
                                                    thread_data_3};
_Static_assert(HD_COUNT(thread_data) == HD_PLUG_IN_AGENTS_MAX, "one for each plug-in");

void hd_plugins_clear_data(hd_thread *thread)
{
    for (hd_storage_key *key = keys; key < keys + HD_COUNT(keys); key++) {
        void *data = key->size ? hd_thread_storage(thread, key) : NULL;
        if (data)
            memset(data, 0, key->size);
    }
}

static hd_thread *this_thread(void)
{
    return hd_thread_self;
}

static bool module_at(uintptr_t address, heddle_module *module)
{
    const hd_module *found = hd_module_find(address);
    if (found)
        *module = hd_module_for_agents(found);
    return found != NULL;
}

static void notice(const char *text)
{
    if (hd_process_is_measured())
        HD_NOTICE(text);
}

static void load(const char *path, size_t number)
{
    void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    const heddle_agent *agent = library ? dlsym(library, HD_AGENT_SYMBOL) : NULL;
    if (!agent || agent->version != HEDDLE_AGENT_VERSION) {
        HD_NOTICE("the job ran without the agent ", path, ": ",
                  agent ? "it was built for another version of heddle/agent.h" : dlerror(),
                  ".\nIt must load on every host of the job.");
        return;
    }
    services[number] = (heddle_services){.origin_here = hd_origin_here,
                                         .origin_release = hd_origin_release,
                                         .allocate = hd_arena_allocate,
                                         .this_thread = this_thread,
                                         .thread_data = thread_data[number],
                                         .step = hd_run_step,
                                         .module_at = module_at,
                                         .read = hd_peek_copy,
                                         .notice = notice};
    if (agent->start && !agent->start(&services[number]))
        return;
    keys[number].size = agent->thread_data_size;
    hd_agents_add(agent);
    hd_monitor_thread_show();
}

void hd_plugins_load(void)
{
    const char *list = hd_option(HD_OPTION_AGENT);
    for (size_t number = 0; list && *list && number < HD_PLUG_IN_AGENTS_MAX; number++) {
        size_t length = strcspn(list, HD_LIST_SEPARATOR);
        char path[PATH_MAX];
        snprintf(path, sizeof path, "%.*s", (int)length, list);
        load(path, number);
        list += length + (list[length] != '\0');
    }
}
