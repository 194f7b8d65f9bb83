/* The agents of this process, and which code is whose. Signal-safe, except where it says otherwise.
 * A file agent_<name>.c below this folder defines `const heddle_agent hd_agent_<name>`. */
#pragma once

#include "core/unwind/modules.h"
#include "heddle/agent.h"

/* Plug-ins first, then NULL. */
extern const heddle_agent *hd_agents[];

/* At start-up. */
void hd_agents_add(const heddle_agent *agent);
void hd_agents_add_built_in(void);

#define HD_AGENTS_CALL(hook, ...)                                       \
    for (const heddle_agent *const *agent = hd_agents; *agent; agent++) \
        if ((*agent)->hook)                                             \
    (*agent)->hook(__VA_ARGS__)

/* The agent whose runtime holds this code, or NULL. */
const heddle_agent *hd_agent_of_frame(hd_frame frame, uintptr_t address);
const heddle_agent *hd_agent_of_address(uintptr_t address);

/* Has any agent claimed code in this frame's module? */
bool hd_frame_may_have_agent(hd_frame frame);

/* Is it in a library that runtimes themselves call, such as libc, or in heddle? */
bool hd_frame_is_system(hd_frame frame);

/* From now on the module's frames stay physical. */
void hd_agents_disown(const hd_module *module);
bool hd_agents_disowned(const hd_module *module);

heddle_module hd_module_for_agents(const hd_module *module);
