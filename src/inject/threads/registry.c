/* Signal-safe. */
#include "inject/threads/registry.h"

#include "core/base/attributes.h"
#include "core/base/string_builder.h"
#include "core/format/agent_limits.h"
#include "inject/sample/path.h"

#include <stdatomic.h>

#define HD_ENTRY(name) extern const heddle_agent name;
#include "registry/agent.inc"
#undef HD_ENTRY

static const heddle_agent *const built_in[] = {
#define HD_ENTRY(name) &(name),
#include "registry/agent.inc"
#undef HD_ENTRY
    NULL};

const heddle_agent *hd_agents[HD_PLUG_IN_AGENTS_MAX + HD_COUNT(built_in)];
static size_t agent_count;

/* For each module id: these flags, and above them a bit for each agent that has code in it. */
enum {
    HEARD_OF = 1,
    SYSTEM = 2,
    DISOWNED = 4,
    FIRST_AGENT_BIT = 3
};
static _Atomic uint16_t modules[HD_MODULE_LIMIT];
_Static_assert(HD_COUNT(hd_agents) - 1 + FIRST_AGENT_BIT <= 16, "a bit for each agent");

void hd_agents_add(const heddle_agent *agent)
{
    hd_agents[agent_count++] = agent;
}

void hd_agents_add_built_in(void)
{
    for (size_t i = 0; built_in[i]; i++)
        hd_agents_add(built_in[i]);
}

heddle_module hd_module_for_agents(const hd_module *module)
{
    return (heddle_module){module->path, hd_file_name(module->path), module->start, module->end};
}

static uint16_t introduce(uint32_t id)
{
    const hd_module *module = hd_module_by_id(id);
    if (!module)
        return 0;
    heddle_module described = hd_module_for_agents(module);
    uint16_t flags = HEARD_OF;
    if (module->code_class & (HD_CLASSES_STANDARD | HD_CLASS_LOADER | HD_CLASS_THREADING_SUPPORT) ||
        hd_frame_is_own(hd_frame_make(id, 0)))
        flags |= SYSTEM;
    for (size_t i = 0; i < agent_count; i++) {
        if (hd_agents[i]->module_loaded && hd_agents[i]->module_loaded(&described))
            flags |= 1U << (FIRST_AGENT_BIT + i);
    }
    return atomic_fetch_or(&modules[id], flags) | flags;
}

static uint16_t flags_of(hd_frame frame)
{
    uint32_t id = hd_frame_module(frame);
    if (id == HD_MODULE_NONE || id >= HD_COUNT(modules))
        return hd_kind_of_frame(frame) == HD_FRAME_MARKER ? SYSTEM : 0;
    uint16_t flags = modules[id];
    return HD_LIKELY(flags & HEARD_OF) ? flags : introduce(id);
}

const heddle_agent *hd_agent_of_frame(hd_frame frame, uintptr_t address)
{
    uint16_t flags = flags_of(frame);
    for (unsigned bits = flags & DISOWNED ? 0 : flags >> FIRST_AGENT_BIT; bits; bits &= bits - 1) {
        const heddle_agent *agent = hd_agents[__builtin_ctz(bits)];
        if (!agent->owns || agent->owns(address))
            return agent;
    }
    return NULL;
}

const heddle_agent *hd_agent_of_address(uintptr_t address)
{
    const hd_module *module = hd_module_find(address);
    return module ? hd_agent_of_frame(hd_frame_make(module->id, 0), address) : NULL;
}

bool hd_frame_may_have_agent(hd_frame frame)
{
    return flags_of(frame) >> FIRST_AGENT_BIT;
}

bool hd_frame_is_system(hd_frame frame)
{
    return flags_of(frame) & SYSTEM;
}

void hd_agents_disown(const hd_module *module)
{
    modules[module->id] |= DISOWNED;
}

bool hd_agents_disowned(const hd_module *module)
{
    return modules[module->id] & DISOWNED;
}
