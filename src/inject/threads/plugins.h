/* Loads the agents named by --agent, and serves them. */
#pragma once

#include "inject/runtime/thread.h"

/* At start-up. One that cannot be used is left out with a notice. */
void hd_plugins_load(void);

void hd_plugins_clear_data(hd_thread *thread);
