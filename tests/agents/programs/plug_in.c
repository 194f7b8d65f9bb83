/* Plug-in agents, good and bad, chosen by macros. The good ones take the example scheduler's frames
 * for their runtime's. */
#include <heddle/agent.h>
#include <stdlib.h>
#include <string.h>

#ifndef VERSION
#define VERSION HEDDLE_AGENT_VERSION
#endif

#ifdef CRASHES
__attribute__((constructor)) static void crash(void)
{
    abort();
}
#elif defined(EXITS)
__attribute__((constructor)) static void leave_at_once(void)
{
    exit(0);
}
#endif

static bool module_loaded(const heddle_module *module)
{
    return strcmp(module->name, "libscheduler.so") == 0;
}

static bool map(__attribute__((unused)) const heddle_run *run, heddle_mapping *mapping)
{
    mapping->frames[mapping->count++].name = "first";
    mapping->frames[mapping->count++].name = "second";
#ifdef PUZZLED
    return false;
#else
    return true;
#endif
}

const heddle_agent heddle_agent_definition = {
    .version = VERSION, .name = "test", .module_loaded = module_loaded, .map = map};
